"""What to say while there is no result."""

from __future__ import annotations

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QSizePolicy, QStackedWidget

from faceviewer.core.settings import Settings
from faceviewer.ui.panels import choosing
from faceviewer.ui.panels.choosing import ask_scans
from faceviewer.ui.panels.editing import Editor
from faceviewer.ui.state.app_state import AppState
from faceviewer.ui.widgets.controls import EmptyState
from faceviewer.ui.widgets.makers import button
from faceviewer.ui.widgets.words import NOBODY

DEFAULT_MATCHER = Settings.matcher


def activity_in_words(state: AppState) -> tuple[str, str]:
    """Say what a search is waiting for, and how far that has come."""
    counts = {job.lane: f"{job.done:,} of {job.total:,}" for job in state.jobs.titled if job.total}
    if state.jobs.is_running("demo"):
        return "Making the demo…", counts.get("demo", "")
    if state.gallery.is_loading:
        return "Reading the gallery…", counts.get(state.gallery.opened.lane, "")
    return "Opening the scan…" if state.jobs.is_running("open") else "Searching…", ""


class Waiting(QStackedWidget):
    """Says what is missing for a search, and offers the next step."""

    changed = Signal()  # `needs_user`, or the words of the activity

    def __init__(self, state: AppState) -> None:
        super().__init__()
        self._state = state
        self._gallery = state.gallery
        editor = Editor(state)
        self._no_gallery = EmptyState(
            "users",
            "Choose a gallery",
            "These are the people to search: a folder with a subfolder each, or a gallery file.",
            button("Folder…", partial(choosing.ask_gallery_folder, state), primary=True),
            button("File…", partial(choosing.ask_gallery_file, state)),
            button("Demo", state.open_demo, tip="Synthetic people, and synthetic scans of them"),
        )
        self._nobody = EmptyState(
            "user-plus",
            *NOBODY,
            button("Add a folder…", editor.add_folder, primary=True),
            button("Add scans…", editor.add_files),
        )
        self._no_scan = EmptyState(
            "scan-face",
            "Open a scan",
            "It is matched against the gallery at once. A folder of probes also gives the CMC.",
            button("Open scan…", partial(ask_scans, state), primary=True),
            button("Choose probes…", partial(choosing.ask_probes, state)),
        )
        self._busy = EmptyState("search", "", "")
        use_default = partial(choosing.use_matcher, state, DEFAULT_MATCHER)
        self.use_default = button(f"Use {DEFAULT_MATCHER}", use_default, primary=True)
        again = button("Try again", self._gallery.reload)
        self._trouble = EmptyState("triangle-alert", "", "", self.use_default, again)
        for page in (self._no_gallery, self._nobody, self._no_scan, self._busy, self._trouble):
            self.addWidget(page)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self._shown: object = None
        for signal in (
            self._gallery.changed,
            self._gallery.search.changed,
            state.jobs.changed,
            state.names_switched,
        ):
            signal.connect(self._refresh)
        self._refresh()

    @property
    def needs_user(self) -> bool:
        return self.currentWidget() is not self._busy

    def _page(self) -> EmptyState:
        gallery_state, jobs = self._gallery, self._state.jobs
        # A gallery that was asked for at launch is held back until the first scan is open.
        is_starting = self._state.document.current is None and jobs.is_running("open")
        if is_starting or jobs.is_running("demo") or gallery_state.is_loading:
            return self._busy
        if gallery_state.roster is None:
            return self._no_gallery
        if not gallery_state.roster.people:
            return self._nobody
        if gallery_state.trouble or self._gallery.search.error:
            return self._trouble
        return self._busy if self._state.document.current else self._no_scan

    def _refresh(self) -> None:
        page, matcher = self._page(), self._state.document.settings.matcher
        title, count = activity_in_words(self._state)
        self._busy.title.setText(title)
        self._busy.text.setText(count)
        trouble = self._gallery.trouble or self._gallery.search.error
        self._trouble.title.setText(f"No search with {matcher}")
        self._trouble.text.setText(self._state.of_trouble(trouble))
        self.use_default.setHidden(matcher == DEFAULT_MATCHER)
        self.setCurrentWidget(page)
        if (page, title, count) != self._shown:
            self._shown = page, title, count
            self.changed.emit()
