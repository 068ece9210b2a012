"""Questions to the user. File dialogs start in the folder that was used last."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QFileDialog, QMainWindow, QMessageBox, QWidget

from faceviewer.ui.state.preferences import Preferences


def file_filter(title: str, suffixes: Iterable[str]) -> str:
    return f"{title} ({' '.join(f'*{suffix}' for suffix in suffixes)})"


def ask_files(title: str, kinds: str, several: bool = False) -> list[Path]:
    mode = QFileDialog.FileMode.ExistingFiles if several else QFileDialog.FileMode.ExistingFile
    dialog = _dialog(title, mode)
    dialog.setNameFilter(f"{kinds};;All files (*)")
    dialog.setOption(QFileDialog.Option.HideNameFilterDetails)
    return _answer(dialog)


def ask_folder(title: str) -> Path | None:
    dialog = _dialog(title, QFileDialog.FileMode.Directory)
    dialog.setOption(QFileDialog.Option.ShowDirsOnly)
    return next(iter(_answer(dialog)), None)


def ask_new_file(title: str, name: str, kinds: str) -> Path | None:
    """Ask where to save. The dialog itself asks before it names a file that exists."""
    dialog = _dialog(title, QFileDialog.FileMode.AnyFile)
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setNameFilter(kinds)
    dialog.setDefaultSuffix(Path(name).suffix)
    dialog.selectFile(name)
    return next(iter(_answer(dialog)), None)


def confirm(question: str, detail: str, yes: str) -> bool:
    """Ask before something that cannot be undone. The default is to cancel."""
    box = QMessageBox(owner())
    box.setWindowTitle("faceviewer")
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setText(f"{question}\n\n{detail}")
    agree = box.addButton(yes, QMessageBox.ButtonRole.DestructiveRole)
    box.setDefaultButton(box.addButton(QMessageBox.StandardButton.Cancel))
    box.exec()
    box.deleteLater()
    return box.clickedButton() is agree


def confirm_overwrite(paths: Sequence[Path]) -> bool:
    names = [str(path) for path in paths[:6]] + ["…"] * (len(paths) > 6)
    question = "Replace this file?" if len(paths) == 1 else f"Replace these {len(paths):,} files?"
    return confirm(question, "" if _are_names_hidden() else "\n".join(names), "Replace")


def may_show_names() -> bool:
    """Ask first, if names are hidden, before a dialog that cannot do without them."""
    detail = "The next dialog lists files and folders, whose names may be people's."
    return not _are_names_hidden() or confirm("Names are hidden.", detail, "Show the dialog")


def _are_names_hidden() -> bool:
    return Preferences().get("names_hidden", False)


def _dialog(title: str, mode: QFileDialog.FileMode) -> QFileDialog:
    dialog = QFileDialog(owner(), title, Preferences().get("folder", ""))
    dialog.setFileMode(mode)
    return dialog


def _answer(dialog: QFileDialog) -> list[Path]:
    is_answered = may_show_names() and dialog.exec()
    paths = [Path(name) for name in dialog.selectedFiles()] if is_answered else []
    dialog.deleteLater()
    if paths:
        Preferences().set("folder", str(paths[0].parent))
    return paths


def owner() -> QWidget | None:
    """Return the window for a dialog to sit on, even if another program has the focus."""
    shown = (
        w for w in QApplication.topLevelWidgets() if isinstance(w, QMainWindow) and w.isVisible()
    )
    return QApplication.activeModalWidget() or next(shown, None)
