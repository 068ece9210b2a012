"""Saving and opening a project, and reopening the last work."""

import shutil
from dataclasses import replace
from pathlib import Path

import pytest

import faceviewer as fv
from faceviewer.storage.last_work import load_last_work, save_last_work
from faceviewer.ui.panels import dialogs
from faceviewer.ui.state.gallery import FolderChoice
from tests.ui.driving import click, press
from tests.ui.searching import own_scans, words_on_show
from tests.ui.test_launch import python

PCA = fv.Settings(matcher="pca")
# Says what was reopened, changes a setting, and ends as in a power cut once that is written down.
CRASH = """
import os
from PySide6.QtCore import QTimer
from faceviewer import Settings
from faceviewer.cli import main
from faceviewer.storage.last_work import load_last_work
from faceviewer.ui.shell.window import MainWindow

def show(self, show=MainWindow.show):
    document = self.state.document
    def change():
        print(document.current.path.name, document.settings.matcher, flush=True)
        document.change_settings(Settings(matcher="region"))
    def check():
        if load_last_work().settings.matcher == "region":
            os._exit(9)
    show(self)
    document.opened.connect(change)
    QTimer(self, interval=100, timeout=check).start()

MainWindow.show = show
main([])
"""


@pytest.fixture
def work(tmp_path):
    folder = shutil.copytree(own_scans(), tmp_path / "work")
    gallery, probes = folder / "gallery", folder / "probes"
    return fv.Project("inspect", (probes,), probes / "Cyrus/second.ply", gallery, settings=PCA)


def open_project(window, project, path):
    fv.save_project(path, project)
    window.state.open_paths([path])
    window.wait_until_drawn()


def test_work_is_saved_moved_and_opened_again(window, work, tmp_path, monkeypatch):
    state, folder = window.state, work.gallery.parent
    state.document.change_settings(PCA)
    state.open_paths([work.current])
    grouping = fv.group_scans([work.gallery]).with_subject([work.gallery / "Ada/first.ply"], "Eve")
    state.gallery.load(FolderChoice(work.gallery, grouping), FolderChoice(work.scans[0]))
    press(window, "Ctrl+3")
    press(window, "Ctrl+R")
    rank1 = state.study.study.matchers[0].rank1
    monkeypatch.setattr(dialogs, "ask_new_file", lambda *_: folder / "study.project")
    press(window, "Ctrl+S")
    assert "study.project" in window.windowTitle()

    open_project(window, fv.Project(), tmp_path / "empty.project")
    assert not (state.document.current or state.gallery.roster or state.study.study)
    assert window.status.notes.settings.isHidden()

    moved = folder.rename(tmp_path / "moved")
    monkeypatch.setattr(dialogs, "ask_files", lambda *_: [moved / "study.project"])
    press(window, "Ctrl+L")
    assert state.document.current.path == moved / "probes/Cyrus/second.ply"
    assert "Eve" in state.gallery.roster.people and "Ada" not in state.gallery.roster.people
    assert window.header.tabs.current == "evaluate"
    assert [(run.label, run.rank1) for run in state.study.study.matchers] == [("pca", rank1)]
    assert "Settings: matcher pca" in words_on_show(window) and "pca" in window.banner.message
    assert window.project.project == fv.load_project(moved / "study.project")


def test_what_is_missing_is_said_and_kept(window, work, tmp_path):
    gone = [tmp_path / name for name in ("Zed", "Zed.ply", "gone.gallery", "database")]
    setup = fv.StudySetup("roles", database=gone[3], variants=("pca",))
    project = replace(
        work, scans=(*work.scans, gone[0]), current=gone[1], gallery=gone[2], evaluation=setup
    )
    open_project(window, project, tmp_path / "a.project")
    assert all(str(path) in window.banner.message for path in gone)
    assert len(window.workspace.browser.scans.rows) == 4
    press(window, "Ctrl+3", "Ctrl+1", "Ctrl+S")
    assert fv.load_project(tmp_path / "a.project") == project and not gone[2].exists()

    press(window, "Ctrl+H")
    click(window.status.notes.missing)
    assert not any(word in words_on_show(window) for word in ("Zed", "a.project"))
    window.state.open_paths([work.current])
    window.wait_until_drawn()
    assert window.status.notes.missing.text().strip() == "3 missing"

    (tmp_path / "newer.project").write_text("version = 2")
    window.state.open_paths([tmp_path / "newer.project"])
    window.wait_until_drawn()
    assert "newer faceviewer" in window.banner.message
    assert window.state.document.current.path == work.current


def test_the_last_work_holds_no_camera_scan_and_can_be_forgotten(window, work, qtbot):
    state = window.state
    window.last_work.start()
    window.project.replace_work(work)
    qtbot.waitUntil(lambda: bool(state.gallery.roster) and load_last_work() == work, timeout=60_000)
    state.document.adopt(replace(state.document.current, path=Path("Nia"), in_memory=True))
    assert window.project.project == work

    state.note_erasure()
    qtbot.waitUntil(lambda: load_last_work() == fv.Project(settings=PCA))
    window.commands.project.remember.trigger()
    state.document.change_settings(fv.Settings())
    window.close()
    assert load_last_work() is None


def test_work_that_was_set_aside_outlasts_an_idle_start(window, work):
    work = replace(work, settings=fv.Settings(matcher="texture", pixel_mm=2, smoothing_mm=2))
    save_last_work(work)
    window.last_work.start(set_aside=work)
    window.last_work.close()
    assert load_last_work() == work
    window.commands.project.reopen.trigger()
    assert window.project.project == work
    assert "matcher texture (keeps pictures of faces)" in window.status.notes.settings.text()


def test_a_start_reopens_the_work_and_a_crash_loses_none(qapp, work):
    save_last_work(work := replace(work, scans=(), gallery=None))
    done = python("-c", CRASH)
    assert (done.returncode, done.stdout.split()) == (9, ["second.ply", "pca"]), done.stderr
    assert load_last_work() == replace(work, settings=fv.Settings(matcher="region"))
