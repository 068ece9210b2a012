"""The main window: a header, one workspace at a time, and a status bar."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import cast

from PySide6.QtCore import (
    QAbstractAnimation,
    QByteArray,
    QEventLoop,
    QSize,
    Qt,
    QTimer,
    QVariantAnimation,
)
from PySide6.QtGui import (
    QAction,
    QCloseEvent,
    QDragEnterEvent,
    QDropEvent,
    QIcon,
    QKeyEvent,
    QResizeEvent,
)
from PySide6.QtWidgets import QFrame, QGridLayout, QMainWindow, QSizePolicy, QStackedWidget, QWidget

from faceviewer.core.folders import RESOURCES
from faceviewer.core.problems import Status
from faceviewer.core.project import Workspace
from faceviewer.ui.shell.menus import Commands
from faceviewer.ui.shell.status import Banner, StatusBar
from faceviewer.ui.shell.work_notes import WorkNotes, changes_in_words
from faceviewer.ui.shell.workspaces import WORKSPACES
from faceviewer.ui.state.app_state import AppState
from faceviewer.ui.state.last_work import LastWork
from faceviewer.ui.state.project import ProjectState
from faceviewer.ui.viewport.view import Viewport
from faceviewer.ui.widgets.controls import Segments
from faceviewer.ui.widgets.icons import recolour_icons, set_icon
from faceviewer.ui.widgets.layout import STRETCH, column, frame, row
from faceviewer.ui.widgets.makers import tool_button
from faceviewer.ui.widgets.theme import theme


class Header(QFrame):
    def __init__(self, state: AppState, commands: Commands) -> None:
        super().__init__()
        self.setProperty("role", "bar")
        self.tabs = Segments({name: f" {page.title} " for name, page in WORKSPACES.items()})
        for number, (name, page) in enumerate(WORKSPACES.items(), 1):
            set_icon(self.tabs.buttons[name], page.icon)
            self.tabs.buttons[name].setToolTip(f"{page.title}  (Ctrl+{number})")
        self.tabs.chosen.connect(state.show_workspace)
        commands.menu_bar.setSizePolicy(QSizePolicy.Policy.Minimum, QSizePolicy.Policy.Fixed)
        quick = (commands.undo, commands.redo, commands.picture, commands.switch_theme)

        self._switches: dict[str, QFrame] = {}
        self._right = row(STRETCH, 14, *map(tool_button, quick), spacing=4)

        grid = QGridLayout(self)
        grid.setContentsMargins(8, 6, 10, 7)
        grid.addWidget(commands.menu_bar, 0, 0, Qt.AlignmentFlag.AlignVCenter)
        grid.addWidget(self.tabs, 0, 1)
        grid.addLayout(self._right, 0, 2)
        grid.setColumnStretch(0, 1)
        grid.setColumnStretch(2, 1)

    def show_workspace(self, name: str, switches: Sequence[QAction]) -> None:
        """Mark a workspace's tab, and show the `switches` that fold its panels away."""
        self.tabs.set_current(name)
        if name not in self._switches:
            self._switches[name] = frame(row(*map(tool_button, switches), spacing=2))
            self._right.insertWidget(1, self._switches[name])
        for owner, group in self._switches.items():
            group.setVisible(owner == name)


FIRST_SIZE = QSize(1600, 1000)
FRAME_ROOM = QSize(0, 32)  # for the title bar
POLL_MS, CALM_POLLS = 15, 4


class MainWindow(QMainWindow):
    def __init__(self, state: AppState, workspace: str = "inspect") -> None:
        theme().apply(state.preferences.theme)
        super().__init__()
        self.state = state
        self.workspaces: dict[str, QWidget] = {}
        self._last_refusal = ""
        self._stack = QStackedWidget()
        self.project = ProjectState(state)
        self.last_work = LastWork(state, self.project)
        self.commands = Commands(self, state, self._stack, self.project, self.last_work)
        self.header = Header(state, self.commands)
        self.status = StatusBar(
            state, WorkNotes(state, self.project, self.commands.settings.trigger)
        )
        self.setCentralWidget(frame(column(self.header, self._stack, spacing=0)))
        self.setStatusBar(self.status)
        self.banner = Banner(state, self)
        self.setWindowTitle("faceviewer")
        self.setWindowIcon(QIcon(str(RESOURCES / "app.svg")))
        self.setAcceptDrops(True)
        if not self.restoreGeometry(state.preferences.get("geometry", QByteArray())):
            self.resize(FIRST_SIZE.boundedTo(self.screen().availableSize() - FRAME_ROOM))

        state.workspace_requested.connect(self.show_workspace)
        state.full_screen_requested.connect(self._set_full_screen)
        state.names_switched.connect(self._name_scan)
        self.project.replaced.connect(self.mention_settings)
        self.project.changed.connect(self._name_scan)
        state.camera.changed.connect(self._name_scan)
        state.document.opened.connect(self._withdraw_refusal)
        state.document.failed.connect(self._note_refusal)
        theme().changed.connect(self._recolour)
        self.show_workspace(workspace)

    @property
    def workspace(self) -> QWidget:
        return self.workspaces[self.header.tabs.current]

    def show_workspace(self, name: str) -> None:
        if name not in self.workspaces:
            self.workspaces[name] = WORKSPACES[name].build(self.state)
            self._stack.addWidget(self.workspaces[name])
        self.state.workspace = cast(Workspace, name)
        self.commands.project.yield_save_key(name == "present")
        if name != "evaluate":
            self.state.gallery.start_searching()
        self._stack.setCurrentWidget(self.workspaces[name])
        self.header.show_workspace(name, getattr(self.workspaces[name], "panel_switches", ()))
        if not self.workspace.isAncestorOf(self.focusWidget() or self):
            self.workspace.setFocus()
        self.state.readout_changed.emit("")

    def mention_settings(self) -> None:
        """Point out settings that came with the work. Present has no status bar to show them."""
        if changes := changes_in_words(self.state.document.settings):
            self.banner.announce(f"Settings in use: {', '.join(changes)}.", Status.OK, False)

    def _set_full_screen(self, full: bool) -> None:
        """Fill the screen with the workspace alone, or put everything back."""
        flag = Qt.WindowState.WindowFullScreen
        self.setWindowState(self.windowState() | flag if full else self.windowState() & ~flag)
        self.header.setVisible(not full)
        self.status.setVisible(not full)

    def is_drawn(self) -> bool:
        """Tell whether all jobs have delivered and all animations have ended."""
        if self.state.camera.is_on:  # it never rests, so its first analysed frame will do
            return self.state.document.frame is not None or self.header.tabs.current != "inspect"
        return self.state.jobs.idle and not any(
            animation.state() == QAbstractAnimation.State.Running and animation.loopCount() > 0
            for animation in self.findChildren(QVariantAnimation)
        )

    def wait_until_drawn(self) -> None:
        """Run the event loop until the window has stayed drawn for a moment, or is closed."""
        calm = 0
        while calm < CALM_POLLS and self.isVisible():
            loop = QEventLoop()
            QTimer.singleShot(POLL_MS, loop.quit)
            loop.exec()
            calm = calm + 1 if self.is_drawn() else 0

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        urls = event.mimeData().urls()
        self.state.open_paths([Path(url.toLocalFile()) for url in urls if url.isLocalFile()])

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Esc is no shortcut here, since workspaces have their own uses for it."""
        if not (event.key() == Qt.Key.Key_Escape and self.state.document.cancel_opening()):
            super().keyPressEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.banner.place()

    def closeEvent(self, event: QCloseEvent) -> None:
        self.last_work.close()
        self.state.camera.close()
        self.state.playhead.pause()
        self.state.document.close()
        if self.commands.manual:
            self.commands.manual.close()
        if not self.isFullScreen():
            self.state.preferences.set("geometry", self.saveGeometry())
        for workspace in self.workspaces.values():
            workspace.close()
        self.state.preferences.save()
        self.state.jobs.close(patience_s=0)
        for view in self.findChildren(Viewport):
            view.release()

    def _name_scan(self) -> None:
        is_unnamed = self.state.names_hidden or self.state.camera.is_open
        current = None if is_unnamed else self.state.document.current
        file = None if self.state.names_hidden else self.project.file
        names = [each.name for each in (current, file) if each]
        self.setWindowTitle(" – ".join([*names, "faceviewer"]))

    def _withdraw_refusal(self) -> None:
        if self.banner.message == self._last_refusal:
            self.banner.hide()

    def _note_refusal(self, text: str) -> None:
        self._last_refusal = text

    def _recolour(self) -> None:
        recolour_icons(self)
