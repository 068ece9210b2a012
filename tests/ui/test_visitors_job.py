"""Scan me now: enrolling and recognising visitors in Present."""

import contextvars
import os
import tempfile
import threading
from pathlib import Path

import pytest
from PySide6.QtTest import QTest

from faceviewer.core.errors import CameraError
from faceviewer.core.settings import Settings
from faceviewer.datasets import cameras
from faceviewer.gallery.file import GalleryFile
from faceviewer.gallery.visitors import MIN_ENROLLED_FRAMES, Reception
from faceviewer.pipeline import live
from faceviewer.ui.panels import dialogs
from tests.ui.conftest import PATIENCE_MS
from tests.ui.driving import press
from tests.ui.searching import click_button, own_scans, words_on_show
from tests.ui.test_camera_job import SteppedCamera, files_in, number_on_show

NAME = "<b>Nia</b> Webb"


class Booth:
    """The live page, before a camera that gives a frame only when asked."""

    def __init__(self, window, qtbot, source):
        self.window, self.qtbot, self.source = window, qtbot, source
        self.state, self.visitors = window.state, window.state.visitors
        self.page = window.workspace.live

    @property
    def title(self):
        return self.page.title.text()

    def wait(self, check):
        self.qtbot.waitUntil(lambda: bool(check()), timeout=PATIENCE_MS)

    def film(self, frames=1):
        for _ in range(frames):
            self.source.allowed += 1
            self.wait(lambda: number_on_show(self.state.camera) == self.source.allowed - 1)

    def film_until(self, title):
        for _ in range(30):
            self.film()
            self.wait(lambda: not any(v.is_running for v in self.state.recomputer.values))
            if self.title == title:
                return
        pytest.fail(f"The page says {self.title!r}, not {title!r}.")

    def ask(self, name):
        self.wait(lambda: self.visitors.reception.value)
        self.page.desk.setFocus()
        press(self.window, "Return")
        QTest.keyClicks(self.window.focusWidget(), name)
        press(self.window, "Return")

    def enrol(self, name):
        self.ask(name)
        self.film(22)
        self.wait(lambda: not self.visitors.is_enrolling)

    def leave_and_return(self, title):
        press(self.window, "W")
        self.film_until("Nobody in view")
        press(self.window, "B")
        self.film_until(title)


@pytest.fixture
def booth(window, qtbot, monkeypatch):
    source = SteppedCamera()

    def open_camera(name):
        if name != "simulated":
            raise CameraError("No RealSense camera is connected.")
        return source

    monkeypatch.setattr(cameras, "open_camera", open_camera)
    window.show_workspace("present")
    click_button(window, "Scan me now")
    assert "No RealSense camera" in words_on_show(window) and not window.banner.isVisible()
    click_button(window, "Simulated camera (synthetic people)")
    window.activateWindow()
    assert QTest.qWaitForWindowActive(window)
    booth = Booth(window, qtbot, source)
    booth.film(2)
    yield booth
    source.close()


def test_a_visitor_is_named_on_return_and_nothing_is_written_until_they_are_saved(
    window, booth, tmp_path, tmp_path_factory, monkeypatch
):
    scratch, chosen = tmp_path_factory.mktemp("temp"), tmp_path_factory.mktemp("chosen")
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    home = Path(os.environ["FACEVIEWER_HOME"])
    before = files_in(home, tmp_path)
    booth.ask(NAME)
    booth.film(10)
    assert booth.title == "Enrolling…" and 30 < booth.page.desk.progress.value() < 70
    booth.film(12)
    booth.wait(lambda: booth.visitors.badges)
    booth.film(8)
    assert "Now walk away and come back" in words_on_show(window) and not booth.visitors.answer

    booth.leave_and_return(NAME)
    assert booth.state.camera.sitting.frames < MIN_ENROLLED_FRAMES  # so none was enrolled
    booth.film_until(NAME)
    first, *_, last = booth.page.plot.readings
    assert last.is_named and last.evidence > 1 and last.after_s > first.after_s
    words = words_on_show(window)
    assert "in memory only" in words and "people are synthetic" in words and "Camera on" in words
    press(window, "H")
    assert booth.title == "Visitor 1" and "Nia" not in words_on_show(window)
    press(window, "H", "N")
    booth.film_until("Not recognised")
    assert "Nia" not in booth.page.body.text()
    assert not any(reading.is_named for reading in booth.page.plot.readings)
    booth.state.preferences.save()
    assert files_in(home, tmp_path) == before and not any(scratch.iterdir())
    assert not any("Nia" in ini.read_text() for ini in tmp_path.rglob("*.ini"))

    desk, path = booth.page.desk, chosen / "visitors.gallery"
    monkeypatch.setattr(dialogs, "ask_new_file", lambda *_: path)
    desk.save_menu.aboutToShow.emit()
    desk.save_menu.actions()[-1].trigger()
    booth.wait(lambda: desk.list.item(0).text().endswith("saved"))
    click_button(window, "Forget")
    booth.film_until("Who is first?")
    assert not desk.list.count() and list(GalleryFile(path).people()) == [NAME]


def test_a_late_answer_is_never_shown_on_the_next_person(window, booth, monkeypatch):
    booth.enrol("Nia")
    booth.leave_and_return("Nia")
    identify, gate, late = Reception.identify, threading.Event(), []

    def slowly(reception, moment):
        gate.wait(PATIENCE_MS / 1000)
        # In a context of its own, so that it ends with an answer although it is superseded.
        late.append(found := contextvars.Context().run(identify, reception, moment))
        return found

    monkeypatch.setattr(Reception, "identify", slowly)
    booth.film()
    press(window, "N")
    booth.film(16)
    assert booth.title == "Not sure yet" and not booth.page.plot.readings
    titles = []
    booth.visitors.changed.connect(lambda: titles.append(booth.title))
    gate.set()
    booth.wait(lambda: booth.title == "Not recognised" and any(f.match == "Nia" for f in late))
    window.wait_until_drawn()
    assert "Nia" not in titles


def test_enrolment_is_refused_with_the_reason(window, booth, monkeypatch):
    booth.ask(" ")
    assert "Type a name first" in words_on_show(window)
    booth.enrol("Nia")
    booth.ask("nia")
    assert "name is taken" in words_on_show(window)
    booth.enrol("Omar")
    assert "enrolled already" in words_on_show(window)

    booth.ask("Omar")
    press(window, "Esc")
    assert not booth.visitors.is_enrolling and window.isFullScreen()
    booth.ask("Omar")
    booth.film(4)
    press(window, "N")
    booth.film(14)
    assert "someone else stepped in" in words_on_show(window)
    booth.ask("Omar")
    with monkeypatch.context() as patch:
        patch.setattr(live, "_hint", lambda *_: live.Hint.ONE_AT_A_TIME)
        booth.film(2)
    assert "unclear which face" in words_on_show(window)
    press(window, "W")
    booth.film_until("Nobody in view")
    booth.ask("Omar")
    assert "No face is in view" in words_on_show(window)
    assert [visitor.name for visitor in booth.visitors.badges] == ["Nia"]


def test_visitors_outlast_the_gallery_the_settings_and_the_camera(window, booth, monkeypatch):
    state = booth.state
    booth.enrol("Nia")
    booth.leave_and_return("Nia")
    state.document.change_settings(Settings(matcher="pca"))
    assert booth.title != "Nia"
    booth.film_until("No search with pca")
    state.document.change_settings(Settings())
    state.gallery.open(own_scans() / "gallery")
    booth.wait(lambda: "1 visitor and 4 people on file" in booth.page.footnote.text())
    booth.film_until("Nia")

    window.show_workspace("recognise")
    assert window.status.camera.isVisible() and not booth.visitors.answer
    window.show_workspace("present")
    booth.film_until("Nia")
    booth.source.is_unplugged = True
    booth.wait(lambda: "Check its cable" in words_on_show(window))
    assert booth.title == "Scan me now" and booth.page.desk.list.count() == 1
    monkeypatch.setattr(dialogs, "confirm", lambda *_: True)
    click_button(window, "Forget all")
    assert not booth.visitors.badges


def test_the_walk_through_has_no_camera_behind_it(window, booth):
    press(window, "S")
    assert not booth.state.camera.is_open and "Choose a gallery" in words_on_show(window)
    press(window, "S")
    assert booth.page.isVisible()
