import shutil

import pytest
from PySide6.QtCore import QPointF, Qt

from faceviewer.core.settings import PRESETS
from faceviewer.ui.panels import dialogs
from tests.people import NOSE_TIP_MM
from tests.pipeline.samples import samples  # noqa: F401
from tests.ui.driving import click, open_scan, press

# ruff: noqa: F811 (the imported fixture is named again as an argument)

WRONG = {"Ada": (0, 0), "Ben": (40, 0), "Cyd": (15, 30)}  # the truth's tip in mm, and its yaw


@pytest.fixture
def folder(samples, tmp_path):
    (folder := tmp_path / "scans").mkdir()
    x, y, z = NOSE_TIP_MM
    lines = ["file,nose_tip_x,nose_tip_y,nose_tip_z,yaw,pitch,roll", "noise.ply,0,0,0,0,0,0"]
    shutil.copy(samples / "noise.ply", folder)
    for name, (off_mm, yaw) in WRONG.items():
        shutil.copy(samples / "gallery" / name / "neutral.ply", folder / f"{name}.ply")
        lines.append(f"{name}.ply,{x + off_mm},{y},{z},{yaw},0,0")
    (folder / "secret.csv").write_text("\n".join(lines))
    return folder


def cells(panel, column=0):
    return [panel.model.index(n, column).data() for n in range(panel.model.rowCount())]


def opened(window):
    return window.state.document.current.path.stem


def sort_by(panel, column):
    header = panel.table.horizontalHeader()
    click(header.viewport(), QPointF(header.sectionViewportPosition(column) + 25, 10))


def test_errors_are_sorted_and_lead_to_their_scans(window, folder):
    inspect = open_scan(window, folder)
    panel = inspect.browser.errors
    assert inspect.browser.offer.isVisible() and not inspect.references.pairs
    click(inspect.browser.offer)
    assert cells(panel) == ["noise", "Ben", "Cyd", "Ada"]
    assert (cells(panel, 1)[0], panel.failed.value.text()) == ("failed", "1 of 4")
    click(panel.worst)
    assert opened(window) == "Ben"
    assert inspect.references.pairs[0].error_mm == pytest.approx(float(cells(panel, 1)[1]), abs=0.1)
    press(window, "Down")
    assert opened(window) == "Cyd"
    middle = min(x for x, _ in panel.histogram.bars)
    click(panel.histogram.viewport(), panel.histogram.chart.vb.mapViewToScene(QPointF(middle, 0.5)))
    assert opened(window) == "Ada"
    click(panel.failed)
    assert opened(window) == "noise"

    sort_by(panel, 3)
    assert (panel.measures.current, cells(panel)[:2]) == ("pose_deg", ["noise", "Cyd"])
    sort_by(panel, 3)
    assert cells(panel)[2:] == ["Cyd", "noise"]
    click(panel.table.viewport(), QPointF(panel.table.visualRect(panel.model.index(2, 1)).center()))
    assert opened(window) == "Cyd" and window.width() == 1366

    press(window, "Ctrl+H")
    tips = [panel.model.index(n, 0).data(Qt.ItemDataRole.ToolTipRole) for n in range(4)]
    shown = " ".join([*cells(panel), *tips, panel.source.text(), panel.notes.text()])
    assert not [word for word in (*WRONG, "noise", "secret") if word in shown]


def test_errors_follow_corrections_and_settings(window, folder):
    panel, document = open_scan(window, folder).browser.errors, window.state.document
    press(window, "E")
    sort_by(panel, 3)
    click(panel.worst)
    before = cells(panel, 3)
    document.correct("Turn", nudge_deg=(-30.0, 0.0, 0.0))
    window.wait_until_drawn()
    assert cells(panel)[1] == "Cyd (manual)" and float(cells(panel, 3)[1]) < 5 < float(before[1])
    document.change_settings(PRESETS["paper"])
    window.wait_until_drawn()
    assert len(cells(panel)) == 4 and cells(panel, 3)[2:] != before[2:]


def test_a_manifest_can_be_chosen_and_a_bad_one_is_explained(window, folder, monkeypatch):
    elsewhere = (folder / "secret.csv").rename(folder.parent / "truth.csv")
    (bad := folder.parent / "bad.csv").write_text("file,subject\nAda.ply,Ada")
    browser = open_scan(window, folder).browser
    assert not browser.offer.isVisible()
    press(window, "E")
    for path, is_refused in ((bad, True), (elsewhere, False)):
        monkeypatch.setattr(dialogs, "ask_files", lambda *_, path=path: [path])
        click(browser.errors.choose)
        assert ("no columns" in browser.errors.empty.text.text()) == is_refused
    assert browser.errors.table.isVisible() and len(cells(browser.errors)) == 4
