"""The menus, and what their entries do."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QPoint, Qt
from PySide6.QtWidgets import QApplication, QMenu, QMenuBar, QWidget

from faceviewer.io import SCAN_SUFFIXES
from faceviewer.io.reading import stem_of
from faceviewer.ui import dialogs
from faceviewer.ui.exporting import export_folder, export_scan
from faceviewer.ui.help import show_about, show_shortcuts
from faceviewer.ui.icons import set_icon
from faceviewer.ui.loading import short_name
from faceviewer.ui.pictures import picture_of, save_picture
from faceviewer.ui.registry import WORKSPACES
from faceviewer.ui.settings_dialog import SettingsDialog, load_settings_file, save_settings_file
from faceviewer.ui.theme import theme
from faceviewer.ui.widgets import action
from faceviewer.ui.workbench import Workbench

if TYPE_CHECKING:
    from faceviewer.ui.window import MainWindow


def ask_scans(bench: Workbench) -> None:
    kinds = dialogs.file_filter("Scans", [*SCAN_SUFFIXES, ".gz"])
    if paths := dialogs.ask_files("Open scans", kinds, several=True):
        bench.open_paths(paths)


def ask_scan_folder(bench: Workbench) -> None:
    if folder := dialogs.ask_folder("Open a folder of scans"):
        bench.open_paths([folder])


class Commands(QObject):
    """The actions of the main window."""

    def __init__(self, window: MainWindow) -> None:
        super().__init__(window)
        self._window, self._bench = window, window.bench
        bench, history = window.bench, window.bench.document.history
        add = partial(action, window)
        self.undo = add("Undo", history.undo, "Ctrl+Z", "undo-2")
        self.redo = add("Redo", history.redo, "Ctrl+Shift+Z Ctrl+Y", "redo-2")
        self.picture = add("Save picture…", self._ask_view_picture, "Ctrl+P", "camera")
        self.switch_theme = add("Light or dark theme", self._switch_theme, "Ctrl+T", "sun")
        self.export = add("Export this scan…", partial(export_scan, bench), "Ctrl+E")
        self.export_all = add("Export the browser's scans…", partial(export_folder, bench))
        self.menu_bar = QMenuBar()

        file = self.menu_bar.addMenu("&File")
        file.addAction(add("Open scan…", partial(ask_scans, bench), "Ctrl+O"))
        file.addAction(add("Open folder…", partial(ask_scan_folder, bench), "Ctrl+Shift+O"))
        self.recent = file.addMenu("Open recent")
        file.addAction(add("Open the demo", bench.open_demo))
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
        edit.addAction(add("Settings…", lambda: SettingsDialog(bench, window).open(), "Ctrl+,"))
        edit.addAction(add("Load settings…", partial(load_settings_file, bench)))
        edit.addAction(add("Save settings…", partial(save_settings_file, bench)))

        self.view = self.menu_bar.addMenu("&View")
        for number, (name, page) in enumerate(WORKSPACES.items(), 1):
            show = partial(bench.show_workspace, name)
            self.view.addAction(add(page.title, show, f"Ctrl+{number}"))
        self.view.addSeparator()
        self.hide_names = add("Hide names", keys="Ctrl+H", checked=bench.names_hidden)
        self.hide_names.toggled.connect(bench.set_names_hidden)
        bench.names_switched.connect(self._refresh_names)
        self.view.addActions([self.switch_theme, self.hide_names])

        about = self.menu_bar.addMenu("&Help")
        about.addAction(add("Mouse and keys", partial(show_shortcuts, window), "F1"))
        about.addAction(add("About faceviewer", partial(show_about, window)))

        history.indexChanged.connect(self._refresh_history)
        self._refresh_history()
        self._refresh_theme_icon()

    def _refresh_history(self) -> None:
        history = self._bench.document.history
        for command, verb, text in (
            (self.undo, "Undo", history.undoText()),
            (self.redo, "Redo", history.redoText()),
        ):
            command.setEnabled(bool(text))
            command.setText(f"{verb} {text[:1].lower()}{text[1:]}".strip())
            command.setToolTip(f"{command.text()}  ({command.shortcut().toString()})")

    def _refresh_names(self) -> None:
        self.hide_names.setChecked(self._bench.names_hidden)

    def _refresh_file_menu(self) -> None:
        self.recent.clear()
        for path in self._bench.recent:
            title = short_name(path).replace("&", "&&")
            self.recent.addAction(title, partial(self._bench.open_paths, [path]))
        self.recent.setEnabled(not self.recent.isEmpty())
        self.recent.addSeparator()
        self.recent.addAction("Forget these", partial(self._bench.preferences.set, "recent", []))

    def _switch_theme(self) -> None:
        theme().apply("light" if theme().name == "dark" else "dark")
        self._bench.preferences.set("theme", theme().name)
        self._refresh_theme_icon()

    def _refresh_theme_icon(self) -> None:
        set_icon(self.switch_theme, "sun" if theme().name == "dark" else "moon")

    def _ask_view_picture(self) -> None:
        """Offer the views that the workspace lists in `pictures()`, or else take all of it."""
        workspace = self._window.workspace
        views: dict[str, QWidget] = getattr(workspace, "pictures", dict)()
        views = {title: view for title, view in views.items() if view.isVisible()}
        if not views:
            self._ask_picture(workspace)
            return
        menu = QMenu(self._window)
        for title, view in {**views, "Whole workspace": workspace}.items():
            menu.addAction(f"{title}…", partial(self._ask_picture, view))
        menu.setActiveAction(menu.actions()[0])
        corner = self._window.mapToGlobal(self._window.header.geometry().bottomRight())
        menu.exec(corner - QPoint(menu.sizeHint().width() + 8, 0))
        menu.deleteLater()

    def _ask_picture(self, view: QWidget) -> None:
        bench, current = self._bench, self._bench.document.current
        stem = bench.name_of(current.path, stem_of(current.path)) if current else "faceviewer"
        name = f"{stem} view.png"
        if path := dialogs.ask_new_file("Save picture", name, "Pictures (*.png *.jpg)"):
            QApplication.setOverrideCursor(Qt.CursorShape.WaitCursor)
            try:
                image = picture_of(view)
            finally:
                QApplication.restoreOverrideCursor()
            news = f"Saved {path.name}, {image.width()} × {image.height()} pixels."
            bench.jobs.submit(
                f"picture {path}",
                lambda _: save_picture(image, path),
                lambda _: bench.notify(news),
                title="Saving the picture",
            )
