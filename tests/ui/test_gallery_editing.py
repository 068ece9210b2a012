"""Looking after a gallery file in Recognise."""

import pytest
from PySide6.QtCore import Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLineEdit

from faceviewer.datasets.labels import LabelledScan
from faceviewer.gallery.enrolment import enroll
from faceviewer.gallery.file import GalleryFile
from faceviewer.storage.cache import cache_bytes
from faceviewer.ui.panels import dialogs
from tests.ui.driving import click, open_scan
from tests.ui.searching import (
    PEOPLE,
    click_button,
    click_card,
    finding,
    own_scans,
    probe_of,
    start,
    words_on_show,
)


@pytest.fixture
def gallery(tmp_path):
    enroll(tmp_path / "people.gallery", own_scans() / "gallery")
    return GalleryFile(tmp_path / "people.gallery")


def type_when_asked(name):
    def answer():
        dialog = QApplication.activeModalWidget()
        field = dialog.findChild(QLineEdit)
        QTest.keyClicks(field, name)
        field.completer().popup().hide()
        QTest.keyClick(field, Qt.Key.Key_Return)

    QTimer.singleShot(0, answer)


def test_a_new_gallery_is_enrolled_as_its_grouping_was_reviewed(window, tmp_path, monkeypatch):
    path = tmp_path / "new.gallery"
    monkeypatch.setattr(dialogs, "ask_new_file", lambda *_: path)
    monkeypatch.setattr(dialogs, "ask_folder", lambda *_: own_scans() / "gallery")
    open_scan(window, probe_of("Ada"))
    window.show_workspace("recognise")
    click_button(window, "People")
    click_button(window, "New gallery…")
    assert "Nobody is enrolled yet" in words_on_show(window) and window.width() == 1366

    click_button(window, "Add a folder…")
    review = QApplication.activeModalWidget()
    assert "4 scans of 4 people" in review.summary.text()
    assert GalleryFile(path).people() == {}
    review.table.selectRow(0)
    QTest.keyClicks(review.name, "Adaline")
    QTest.keyClick(review.name, Qt.Key.Key_Return)
    click_button(window, "Enrol")
    assert list(GalleryFile(path).people()) == window.workspace.people.grid.titles
    assert len(window.workspace.people.grid.titles) == 4
    assert finding(window).match == "Adaline"
    assert window.focusWidget() is window.workspace.people.grid


def test_a_renamed_person_is_matched_and_a_removed_one_is_not(window, gallery, monkeypatch):
    people = start(window, "recognise", gallery=gallery.path).people
    click_button(window, "People")
    QTest.keyClicks(people.filter, "cyr")
    assert people.grid.titles == ["Cyrus"] and people.count.text() == "1 of 4 people"
    people.filter.clear()
    click_card(people.grid, 2)
    type_when_asked("<i>Zed</i>")
    people.person.rename.trigger()
    window.wait_until_drawn()
    assert finding(window).match == "<i>Zed</i>"

    click_card(people.grid, people.grid.titles.index("<i>Zed</i>"))
    for agrees, left in ((False, 4), (True, 3)):
        monkeypatch.setattr(dialogs, "confirm", lambda *_, agrees=agrees: agrees)
        people.person.remove.trigger()
        window.wait_until_drawn()
        assert len(gallery.people()) == len(people.grid.titles) == left
    assert finding(window).match is None


def test_a_scan_is_enrolled_moved_and_removed(window, gallery, monkeypatch):
    recognise = start(window, "recognise", own_scans() / "stranger.ply", gallery.path)
    type_when_asked("Eve")
    click(recognise.compare.enrol)
    assert recognise.compare.verdict.headline.text() == "Eve"
    assert "this very scan" in recognise.compare.verdict.detail.text()
    assert not recognise.compare.enrol.isVisible()

    click_button(window, "People")
    click_card(recognise.people.grid, 4)
    type_when_asked("Dilys")
    click(recognise.people.person.move_scan)
    assert recognise.people.person.scans.titles == ["first.ply", "stranger.ply"]
    click_card(recognise.people.person.scans, 1)
    monkeypatch.setattr(dialogs, "confirm", lambda *_: True)
    click(recognise.people.person.remove_scan)
    assert gallery.people() == dict.fromkeys(PEOPLE, 1)


def test_saving_a_folder_over_a_gallery_loses_nobody(window, gallery, monkeypatch):
    monkeypatch.setattr(dialogs, "ask_new_file", lambda *_: gallery.path)
    start(window, "recognise", gallery=own_scans() / "probes")
    click_button(window, "People")
    click_button(window, "Save as a gallery file…")
    assert gallery.people() == dict.fromkeys(PEOPLE, 2)
    assert "was not replaced" in window.banner.text.text()


@pytest.mark.parametrize("by_window", [True, False])
def test_a_removed_person_leaves_the_screen_the_cache_and_the_recent_list(
    window, gallery, qtbot, monkeypatch, by_window
):
    people = start(window, "recognise", gallery=gallery.path, probes=own_scans() / "probes").people
    assert finding(window).match == "Cyrus" and window.state.recent and cache_bytes()
    kept = finding(window).gallery.entries[0].template
    if by_window:
        monkeypatch.setattr(dialogs, "confirm", lambda *_: True)
        click_button(window, "People")
        click_card(people.grid, 2)
        people.person.remove.trigger()
    else:
        gallery.remove_person("Cyrus")
    qtbot.waitUntil(lambda: "Cyrus" not in people.grid.titles, timeout=20_000)
    window.wait_until_drawn()
    assert finding(window).match is None and len(finding(window).candidates) == 3
    assert (window.state.recent, cache_bytes()) == ([], 0)
    assert finding(window).gallery.entries[0].template is kept  # it was not read again


@pytest.mark.parametrize("is_confirmed", [False, True])
def test_a_scan_under_a_wrong_name_is_put_to_the_user(window, gallery, monkeypatch, is_confirmed):
    asked = []
    monkeypatch.setattr(dialogs, "confirm", lambda *words: asked.append(words) or is_confirmed)
    start(window, "recognise", gallery=gallery.path)
    type_when_asked("Ada")
    click_button(window, "Enrol…")
    assert "given as Ada, is the same face as Cyrus" in asked[0][1]
    assert gallery.people()["Ada"] == 1 + is_confirmed


def test_the_check_shows_a_contradiction_and_leads_to_its_person(window, gallery):
    enroll(gallery.path, [LabelledScan(probe_of("Dilys"), "Zed")], confirmed=True)
    people = start(window, "recognise", gallery=gallery.path).people
    click_button(window, "People")
    click_button(window, "Check")
    audit = QApplication.activeModalWidget()
    assert (audit.summary.text(), audit.findings.titles) == ("1 contradiction", ["Zed and Dilys"])
    second = audit.pair.visualRect(audit.pair.model().index(1)).center()
    QTest.mouseClick(audit.pair.viewport(), Qt.MouseButton.LeftButton, pos=second)
    click_button(window, "Go to this person")
    assert people.person.subjects == ["Dilys"]


def test_a_folder_with_a_gallery_and_probes_is_matched_against_its_own(window):
    open_scan(window, own_scans())
    assert finding(window).gallery.people == tuple(PEOPLE)
    assert window.state.gallery.probes.path == own_scans() / "probes"
