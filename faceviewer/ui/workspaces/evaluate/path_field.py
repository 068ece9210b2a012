"""A field that holds one folder or file."""

from __future__ import annotations

import os
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QLineEdit, QWidget

from faceviewer.ui.panels import dialogs
from faceviewer.ui.widgets.layout import row
from faceviewer.ui.widgets.makers import action, label, plain_tip, tool_button

TITLE_WIDTH = 62


class PathField(QWidget):
    """Type, browse or drop. `file_kinds` is a dialog's filter, if a file will do."""

    changed = Signal()

    def __init__(self, title: str, hint: str, folders: bool = True, file_kinds: str = "") -> None:
        super().__init__()
        self.path: Path | None = None
        self._names_hidden = False
        self._title, self._file_kinds = title, file_kinds
        self.text = QLineEdit(placeholderText=hint)
        self.text.setAcceptDrops(False)
        self.text.setAccessibleName(title)
        self.text.editingFinished.connect(self._take_typed)
        name = label(title, "muted")
        name.setFixedWidth(TITLE_WIDTH)
        layout = row(name, self.text, spacing=2)
        for wanted, words, ask, icon in (
            (file_kinds, "Choose a file…", self._ask_file, "file"),
            (folders, "Choose a folder…", self._ask_folder, "folder-open"),
        ):
            if wanted:
                layout.addWidget(tool_button(action(self, words, ask, icon=icon)))
        self.setLayout(layout)
        self.setAcceptDrops(True)

    def set_path(self, path: Path | None) -> None:
        is_new, self.path = path != self.path, path
        self._show()
        if is_new:
            self.changed.emit()

    def set_names_hidden(self, hidden: bool) -> None:
        self._names_hidden = hidden
        self._show()

    def _show(self) -> None:
        text = "" if self.path is None else "Hidden" if self._names_hidden else str(self.path)
        self.text.setText(text)
        self.text.setToolTip(text and plain_tip(text))
        self.text.setReadOnly(self._names_hidden)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()[:1]):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        self.set_path(Path(event.mimeData().urls()[0].toLocalFile()))

    def _take_typed(self) -> None:
        if self.text.isModified():
            typed = self.text.text().strip().strip('"')
            self.set_path(Path(os.path.expanduser(typed)) if typed else None)  # noqa: PTH111

    def _ask_folder(self) -> None:
        self.set_path(dialogs.ask_folder(self._title) or self.path)

    def _ask_file(self) -> None:
        self.set_path(next(iter(dialogs.ask_files(self._title, self._file_kinds)), self.path))
