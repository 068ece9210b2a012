"""The menus, and what their entries do."""

from __future__ import annotations

from functools import partial

from PySide6.QtCore import QObject, QPoint
from PySide6.QtWidgets import QMenu, QMenuBar, QStackedWidget, QWidget

from faceviewer.core.errors import FaceviewerError
from faceviewer.core.folders import MANUAL
from faceviewer.io.reading import stem_of
from faceviewer.ui.panels import dialogs
from faceviewer.ui.panels.choosing import ask_scan_folder, ask_scans
from faceviewer.ui.panels.exporting import export_folder, export_scan
from faceviewer.ui.panels.live import CameraMenu
from faceviewer.ui.panels.pictures import Picture, save_picture
from faceviewer.ui.shell.help import show_about, show_shortcuts
from faceviewer.ui.shell.manual import ManualWindow
from faceviewer.ui.shell.project_menu import ProjectCommands
from faceviewer.ui.shell.settings_dialog import (
    SettingsDialog,
    load_settings_file,
    save_settings_file,
)
from faceviewer.ui.shell.workspaces import WORKSPACES
from faceviewer.ui.state.app_state import AppState
from faceviewer.ui.state.jobs import TURN_S, Job
from faceviewer.ui.state.last_work import LastWork
from faceviewer.ui.state.open_scan import short_name
from faceviewer.ui.state.project import ProjectState
from faceviewer.ui.widgets.icons import set_icon
from faceviewer.ui.widgets.makers import action
from faceviewer.ui.widgets.theme import theme


class Commands(QObject):
    """The actions of the main window."""

    def __init__(
        self,
        window: QWidget,
        state: AppState,
        workspaces: QStackedWidget,
        project: ProjectState,
        last_work: LastWork,
    ) -> None:
        super().__init__(window)
        self._window, self._state, self._workspaces = window, state, workspaces
        history = state.document.history
        add = partial(action, window)
        self.undo = add("Undo", history.undo, "Ctrl+Z", "undo-2")
        self.redo = add("Redo", history.redo, "Ctrl+Shift+Z Ctrl+Y", "redo-2")
        self.picture = add("Save picture…", self._ask_view_picture, "Ctrl+P", "camera")
        self.switch_theme = add("Light or dark theme", self._switch_theme, "Ctrl+T", "sun")
        self.export = add("Export this scan…", partial(export_scan, state), "Ctrl+E")
        self.export_all = add("Export the browser's scans…", partial(export_folder, state))
        self.menu_bar = QMenuBar()
        self.manual: ManualWindow | None = None

        file = self.menu_bar.addMenu("&File")
        file.addAction(add("Open scan…", partial(ask_scans, state), "Ctrl+O"))
        file.addAction(add("Open folder…", partial(ask_scan_folder, state), "Ctrl+Shift+O"))
        file.addAction(add("Compare two scans", state.compare_scans, "Ctrl+D"))
        self.recent = file.addMenu("Open recent")
        file.addAction(add("Open the demo", state.open_demo))
        file.addAction(add("Open the demo's clip", state.open_demo_clip))
        self.cameras = CameraMenu(state, window)
        file.addMenu(self.cameras)
        file.addSeparator()
        self.project = ProjectCommands(window, file, project, last_work)
        file.addSeparator()
        file.addActions([self.export, self.export_all, self.picture])
        whole = partial(self._ask_picture, window)
        self.window_picture = add("Save picture of the window…", whole, "Ctrl+Shift+P")
        file.addAction(self.window_picture)
        file.addSeparator()
        file.addAction(add("Quit", window.close, "Ctrl+Q"))
        file.aboutToShow.connect(self._refresh_file_menu)

        edit = self.menu_bar.addMenu("&Edit")
        edit.addActions([self.undo, self.redo])
        edit.addSeparator()
        self.settings = add("Settings…", lambda: SettingsDialog(state, window).open(), "Ctrl+,")
        edit.addAction(self.settings)
        edit.addAction(add("Load settings…", partial(load_settings_file, state)))
        edit.addAction(add("Save settings…", partial(save_settings_file, state)))

        self.view = self.menu_bar.addMenu("&View")
        for number, (name, page) in enumerate(WORKSPACES.items(), 1):
            show = partial(state.show_workspace, name)
            self.view.addAction(add(page.title, show, f"Ctrl+{number}"))
        self.view.addSeparator()
        self.hide_names = add("Hide names", keys="Ctrl+H", checked=state.names_hidden)
        self.hide_names.toggled.connect(state.set_names_hidden)
        state.names_switched.connect(self._refresh_names)
        self.view.addActions([self.switch_theme, self.hide_names])

        about = self.menu_bar.addMenu("&Help")
        about.addAction(add("Manual", self._show_manual, "Shift+F1"))
        about.addAction(add("Mouse and keys", partial(show_shortcuts, window), "F1"))
        about.addAction(add("About faceviewer", partial(show_about, window)))

        history.indexChanged.connect(self._refresh_history)
        self._refresh_history()
        self._refresh_theme_icon()

    def _refresh_history(self) -> None:
        history = self._state.document.history
        for command, verb, text in (
            (self.undo, "Undo", history.undoText()),
            (self.redo, "Redo", history.redoText()),
        ):
            command.setEnabled(bool(text))
            command.setText(f"{verb} {text[:1].lower()}{text[1:]}".strip())
            command.setToolTip(f"{command.text()}  ({command.shortcut().toString()})")

    def _show_manual(self) -> None:
        """Open it on the page about the workspace, or bring it to the front as it is."""
        try:
            self.manual = self.manual or ManualWindow(self._window)
        except FaceviewerError as error:
            self._state.report_error(str(error))
            return
        page = WORKSPACES[self._state.workspace].manual_page
        if self.manual.isVisible():
            self.manual.bring_forward()
        else:
            self.manual.show_page(MANUAL / page)

    def _refresh_names(self) -> None:
        self.hide_names.setChecked(self._state.names_hidden)

    def _refresh_file_menu(self) -> None:
        self.recent.clear()
        for path in self._state.recent:
            title = short_name(path).replace("&", "&&")
            self.recent.addAction(title, partial(self._state.open_paths, [path]))
        self.recent.setEnabled(not self.recent.isEmpty())
        self.recent.addSeparator()
        self.recent.addAction("Forget these", partial(self._state.preferences.set, "recent", []))

    def _switch_theme(self) -> None:
        """Take input between the two halves of the work, and show nothing until both are done."""

        def finish(_: None) -> None:
            theme().changed.emit()
            self._refresh_theme_icon()
            self._window.setUpdatesEnabled(True)

        self._window.setUpdatesEnabled(False)
        theme().restyle("light" if theme().name == "dark" else "dark")
        self._state.preferences.set("theme", theme().name)
        self._state.jobs.submit("theme", lambda job: job.pause(TURN_S), finish)

    def _refresh_theme_icon(self) -> None:
        set_icon(self.switch_theme, "sun" if theme().name == "dark" else "moon")

    def _ask_view_picture(self) -> None:
        """Offer the views that the workspace lists in `pictures()`, or else take all of it."""
        workspace = self._workspaces.currentWidget() or self._window
        views: dict[str, QWidget] = getattr(workspace, "pictures", dict)()
        views = {title: view for title, view in views.items() if view.isVisible()}
        if not views:
            self._ask_picture(workspace)
            return
        menu = QMenu(self._window)
        for title, view in {**views, "Whole workspace": workspace}.items():
            menu.addAction(f"{title}…", partial(self._ask_picture, view))
        menu.setActiveAction(menu.actions()[0])
        corner = workspace.mapToGlobal(workspace.rect().topRight())
        menu.exec(corner - QPoint(menu.sizeHint().width() + 8, 0))
        menu.deleteLater()

    def _ask_picture(self, view: QWidget) -> None:
        state, current = self._state, self._state.document.shown
        stem = state.name_of(current.path, stem_of(current.path)) if current else "faceviewer"
        name = f"{stem} view.png"
        if path := dialogs.ask_new_file("Save picture", name, "Pictures (*.png *.jpg)"):
            picture = Picture(view)

            def save(job: Job) -> str:
                for done, step in enumerate(picture.steps):
                    job.progress(done, len(picture.steps))
                    job.pause(TURN_S)
                    job.wait(job.ask(step))
                save_picture(image := picture.image, path)
                return f"Saved {path.name}, {image.width()} × {image.height()} pixels."

            state.jobs.submit(f"picture {path}", save, state.notify, title="Saving the picture")
