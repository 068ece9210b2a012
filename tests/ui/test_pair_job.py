"""Two scans compared in the window, with the mouse and keys."""

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtTest import QTest

from faceviewer.io.ply import write_ply
from faceviewer.ui.panels import dialogs
from faceviewer.ui.panels.choosing import use_matcher
from tests.people import scan_of
from tests.pipeline.test_comparing_scans import FOREHEAD, place_of, with_bump
from tests.ui.driving import LEFT, analysis, click, colour_at, drag, press


def click_row(window, name, held=Qt.KeyboardModifier.NoModifier):
    browser = window.workspace.browser
    row = next(n for n, entry in enumerate(browser.scans.rows) if entry.path.stem == name)
    at = browser.list.visualRect(browser.scans.index(row)).center()
    QTest.mouseClick(browser.list.viewport(), LEFT, held, at)
    window.wait_until_drawn()


def test_two_listed_scans_are_measured_cut_swapped_and_saved(window, tmp_path, monkeypatch):
    scans = {"before": scan_of(1), "after": with_bump(scan_of(1), 3), "other": scan_of(2)}
    for name, scan in scans.items():
        write_ply(tmp_path / "scans" / f"{name}.ply", scan)
    window.state.open_paths([tmp_path / "scans"])
    window.wait_until_drawn()
    click_row(window, "before")
    click_row(window, "after", Qt.KeyboardModifier.ControlModifier)
    page = window.workspace.pair_page
    view = page.view
    assert page.isVisible() and page.headline.text() == "Same person"
    assert window.state.document.current.path.stem == "before"

    x, y = place_of(analysis(window), FOREHEAD)
    click(view.overlay, view.panes[1].to_screen(np.array([x, y, 0])))
    assert np.abs(np.subtract(page.crossing_mm, (x, y))).max() <= 2
    assert 2.6 < float(page.here.text().removesuffix(" mm")) < 3.1
    beside = np.array([x + 4, y + 4, 0])
    red, _, blue = colour_at(view, view.panes[2].to_screen(beside))
    assert red > blue + 50
    press(window, "X")
    red, _, blue = colour_at(view, view.panes[2].to_screen(beside))
    assert blue > red + 50 and page.here.text().startswith("−")

    level = page.sections["y"].plot.section.at_mm
    press(window, "Ctrl+Shift+Down", "X")
    assert page.sections["y"].plot.section.at_mm == level - 10
    drag(view.overlay, QPointF(60, 200), QPointF(110, 200))
    assert [pane.camera.yaw_deg for pane in view.panes] == [-20] * 3

    monkeypatch.setattr(dialogs, "ask_folder", lambda title: tmp_path / "out")
    press(window, "Ctrl+Shift+E", "Ctrl+H")
    assert f"y,0.0,{level - 10}" in (tmp_path / "out/comparison.curves.csv").read_text()
    assert not [pane for pane in view.panes if ".ply" in pane.scene.caption]

    click_row(window, "other")
    assert page.headline.text() == "Different people"
    use_matcher(window.state, "pca")
    window.wait_until_drawn()
    assert page.headline.text() == "Cannot tell" and "without a gallery" in page.reason.text()
    press(window, "Esc")
    assert window.workspace.canvas.isVisible() and not page.isVisible()


def test_the_menu_asks_for_files_and_a_bad_one_withdraws_the_verdict(window, tmp_path, monkeypatch):
    files = [tmp_path / name for name in ("a.ply", "b.ply", "broken.ply")]
    write_ply(files[0], scan_of(1))
    write_ply(files[1], scan_of(1, 1))
    files[2].write_text("ply")
    window.show_workspace("recognise")
    press(window, "Ctrl+D")
    page = window.workspace.pair_page
    assert page.waiting.isVisible() and page.waiting.title.text() == "Choose A and B"
    monkeypatch.setattr(dialogs, "ask_files", lambda *_, **__: files[:2])
    click(page.choosers[0])
    assert page.headline.text() == "Same person" and page.view.isVisible()
    monkeypatch.setattr(dialogs, "ask_files", lambda *_, **__: files[2:])
    click(page.choosers[1])
    assert page.headline.text() == "Compare two scans" and not page.save.isEnabled()
    assert "broken.ply" in page.waiting.text.text()
