"""The File menu's entries for projects and the last work."""

from __future__ import annotations

from functools import partial

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QMenu, QWidget

from faceviewer.core.project import PROJECT_SUFFIX
from faceviewer.ui.panels import dialogs
from faceviewer.ui.state.last_work import LastWork
from faceviewer.ui.state.project import ProjectState
from faceviewer.ui.widgets.makers import action

PROJECTS = dialogs.file_filter("Projects", [PROJECT_SUFFIX])
SAVE_KEY = "Ctrl+S"


class ProjectCommands(QObject):
    def __init__(
        self, window: QWidget, menu: QMenu, project: ProjectState, last_work: LastWork
    ) -> None:
        super().__init__(window)
        self._project, self._last_work = project, last_work
        add = partial(action, window)
        menu.addAction(add("Open project…", self._ask_open, "Ctrl+L"))
        self.save = add("Save project", self._save, SAVE_KEY)
        menu.addActions([self.save, add("Save project as…", self._ask_save, "Ctrl+Shift+S")])
        self.reopen = add("Reopen the last work", last_work.reopen)
        self.remember = add("Remember my work", checked=last_work.is_wanted)
        self.remember.toggled.connect(last_work.set_wanted)
        menu.addActions([self.reopen, self.remember])
        menu.aboutToShow.connect(self._refresh)

    def yield_save_key(self, is_taken: bool) -> None:
        """Present saves its animation with the same key, and Qt would then obey neither."""
        self.save.setShortcut("" if is_taken else SAVE_KEY)

    def _refresh(self) -> None:
        self.reopen.setVisible(self._last_work.set_aside is not None)

    def _ask_open(self) -> None:
        for path in dialogs.ask_files("Open a project", PROJECTS):
            self._project.open(path)

    def _save(self) -> None:
        if self._project.file:
            self._project.save(self._project.file)
        else:
            self._ask_save()

    def _ask_save(self) -> None:
        if path := dialogs.ask_new_file("Save the project", f"study{PROJECT_SUFFIX}", PROJECTS):
            self._project.save(path)
