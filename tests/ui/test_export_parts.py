from PySide6.QtCore import QPoint, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from faceviewer.io.export import PARTS
from faceviewer.io.protection import FOLDER_TABLE
from faceviewer.ui.panels import dialogs
from tests.ui.driving import LEFT, open_scan, scan_file


def answer(window, command, toggled, key):
    """Click some of the dialog's boxes and press a key. Returns what it first offered."""
    offered = []

    def choose():
        dialog = QApplication.activeModalWidget()
        offered.extend(dialog.parts)
        for name in toggled:
            QTest.mouseClick(box := dialog.boxes[name], LEFT, pos=QPoint(8, box.height() // 2))
        QTest.keyClick(dialog, key)

    QTimer.singleShot(0, choose)
    command.trigger()
    window.wait_until_drawn()
    return offered


def test_the_parts_are_chosen_and_remembered(window, tmp_path, monkeypatch):
    open_scan(window, scan_file(tmp_path / "scans").parent)
    out, commands = tmp_path / "out", window.commands
    monkeypatch.setattr(dialogs, "ask_folder", lambda _: out)
    answer(window, commands.export, ["mesh"], Qt.Key.Key_Escape)
    assert not out.exists()

    assert answer(window, commands.export_all, [*PARTS, "mesh"], Qt.Key.Key_Return) == [*PARTS]
    assert {f.name for f in out.iterdir()} == {
        "face.mesh.ply",
        "face.coefficients.csv",
        FOLDER_TABLE,
    }
    first, out = out, tmp_path / "one"
    assert answer(window, commands.export, [], Qt.Key.Key_Return) == ["mesh", "coefficients"]
    assert (out / "face.mesh.ply").read_bytes() == (first / "face.mesh.ply").read_bytes()
