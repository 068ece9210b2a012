"""The main window: a header, one workspace at a time, and a status bar."""

from __future__ import annotations

from pathlib import Path

from PySide6.QtCore import (
    QAbstractAnimation,
    QByteArray,
    QEventLoop,
    QSize,
    QTimer,
    QVariantAnimation,
)
from PySide6.QtGui import (
    QCloseEvent,
    QDragEnterEvent,
    QDropEvent,
    QIcon,
    QResizeEvent,
)
from PySide6.QtWidgets import QMainWindow, QStackedWidget, QWidget

from faceviewer.ui.commands import Commands
from faceviewer.ui.header import Header
from faceviewer.ui.icons import recolour_icons
from faceviewer.ui.registry import WORKSPACES
from faceviewer.ui.status import Banner, StatusBar
from faceviewer.ui.theme import RESOURCES, theme
from faceviewer.ui.viewport.view import Viewport
from faceviewer.ui.widgets import column, frame
from faceviewer.ui.workbench import Workbench

FIRST_SIZE = QSize(1600, 1000)
FRAME_ROOM = QSize(0, 32)  # for the title bar
POLL_MS, CALM_POLLS = 15, 4


class MainWindow(QMainWindow):
    def __init__(self, bench: Workbench, workspace: str = "inspect") -> None:
        theme().apply("light" if bench.preferences.get("theme", "") == "light" else "dark")
        super().__init__()
        self.bench = bench
        self.workspaces: dict[str, QWidget] = {}
        self._last_refusal = ""
        self._stack = QStackedWidget()
        self.commands = Commands(self)
        self.header = Header(bench, self.commands)
        self.status = StatusBar(bench)
        self.setCentralWidget(frame(column(self.header, self._stack, spacing=0)))
        self.setStatusBar(self.status)
        self.banner = Banner(bench, self)
        self.setWindowTitle("faceviewer")
        self.setWindowIcon(QIcon(str(RESOURCES / "app.svg")))
        self.setAcceptDrops(True)
        if not self.restoreGeometry(bench.preferences.get("geometry", QByteArray())):
            self.resize(FIRST_SIZE.boundedTo(self.screen().availableSize() - FRAME_ROOM))

        bench.workspace_requested.connect(self.show_workspace)
        bench.names_switched.connect(self._name_scan)
        bench.document.opened.connect(self._name_scan)
        bench.document.opened.connect(self._withdraw_refusal)
        bench.document.failed.connect(self._note_refusal)
        theme().changed.connect(self._recolour)
        self.show_workspace(workspace)

    @property
    def workspace(self) -> QWidget:
        return self.workspaces[self.header.tabs.current]

    def show_workspace(self, name: str) -> None:
        if name not in self.workspaces:
            self.workspaces[name] = WORKSPACES[name].build(self.bench)
            self._stack.addWidget(self.workspaces[name])
        self._stack.setCurrentWidget(self.workspaces[name])
        self.header.show_workspace(name, getattr(self.workspaces[name], "panel_switches", ()))
        if not self.workspace.isAncestorOf(self.focusWidget() or self):
            self.workspace.setFocus()
        self.bench.readout_changed.emit("")

    def set_bare(self, bare: bool) -> None:
        """Hide or show everything around the workspace."""
        self.header.setVisible(not bare)
        self.status.setVisible(not bare)

    def is_drawn(self) -> bool:
        """Tell whether all jobs have delivered and all animations have ended."""
        return self.bench.jobs.idle and not any(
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
        self.bench.open_paths([Path(url.toLocalFile()) for url in urls if url.isLocalFile()])

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.banner.place()

    def closeEvent(self, event: QCloseEvent) -> None:
        self.bench.document.close()
        if not self.isFullScreen():
            self.bench.preferences.set("geometry", self.saveGeometry())
        for workspace in self.workspaces.values():
            workspace.close()
        self.bench.preferences.save()
        self.bench.jobs.close(patience_s=0)
        for view in self.findChildren(Viewport):
            view.release()

    def _name_scan(self) -> None:
        current = None if self.bench.names_hidden else self.bench.document.current
        self.setWindowTitle(f"{current.name} – faceviewer" if current else "faceviewer")

    def _withdraw_refusal(self) -> None:
        if self.banner.message == self._last_refusal:
            self.banner.hide()

    def _note_refusal(self, text: str) -> None:
        self._last_refusal = text

    def _recolour(self) -> None:
        recolour_icons(self)
