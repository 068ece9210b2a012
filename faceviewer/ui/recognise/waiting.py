"""What to say while there is no result."""

from __future__ import annotations

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QSizePolicy, QStackedWidget

from faceviewer.settings import MATCHER_NAMES
from faceviewer.ui.commands import ask_scans
from faceviewer.ui.recognise import choosing
from faceviewer.ui.recognise.editing import Editor
from faceviewer.ui.recognise.gallery_state import OPEN, GalleryState
from faceviewer.ui.recognise.names import Names
from faceviewer.ui.recognise.search_state import SearchState
from faceviewer.ui.recognise.words import NOBODY
from faceviewer.ui.widgets import EmptyState, button
from faceviewer.ui.workbench import Workbench

DEFAULT_MATCHER = MATCHER_NAMES[0]


def activity_in_words(bench: Workbench) -> tuple[str, str]:
    """Say what a search is waiting for, and how far that has come."""
    counts = {job.lane: f"{job.done:,} of {job.total:,}" for job in bench.jobs.titled if job.total}
    if bench.jobs.is_running("demo"):
        return "Making the demo…", counts.get("demo", "")
    if bench.shared(GalleryState).is_loading:
        return "Reading the gallery…", counts.get(OPEN, "")
    return "Opening the scan…" if bench.jobs.is_running("open") else "Searching…", ""


class Waiting(QStackedWidget):
    """Says what is missing for a search, and offers the next step."""

    changed = Signal()  # `needs_user`, or the words of the activity

    def __init__(self, bench: Workbench) -> None:
        super().__init__()
        self._bench = bench
        self._state, self._search = bench.shared(GalleryState), bench.shared(SearchState)
        editor = bench.shared(Editor)
        self._no_gallery = EmptyState(
            "users",
            "Choose a gallery",
            "These are the people to search: a folder with a subfolder each, or a gallery file.",
            button("Folder…", partial(choosing.ask_gallery_folder, bench), primary=True),
            button("File…", partial(choosing.ask_gallery_file, bench)),
            button("Demo", bench.open_demo, tip="Synthetic people, and synthetic scans of them"),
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
            button("Open scan…", partial(ask_scans, bench), primary=True),
            button("Choose probes…", partial(choosing.ask_probes, bench)),
        )
        self._busy = EmptyState("search", "", "")
        use_default = partial(choosing.use_matcher, bench, DEFAULT_MATCHER)
        self.use_default = button(f"Use {DEFAULT_MATCHER}", use_default, primary=True)
        again = button("Try again", self._state.reload)
        self._trouble = EmptyState("triangle-alert", "", "", self.use_default, again)
        for page in (self._no_gallery, self._nobody, self._no_scan, self._busy, self._trouble):
            self.addWidget(page)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self._shown: object = None
        for signal in (
            self._state.changed,
            self._search.changed,
            bench.jobs.changed,
            bench.names_switched,
        ):
            signal.connect(self._refresh)
        self._refresh()

    @property
    def needs_user(self) -> bool:
        return self.currentWidget() is not self._busy

    def _page(self) -> EmptyState:
        state, jobs = self._state, self._bench.jobs
        # A gallery that was asked for at launch is held back until the first scan is open.
        is_starting = self._bench.document.current is None and jobs.is_running("open")
        if is_starting or jobs.is_running("demo") or state.is_loading:
            return self._busy
        if state.roster is None:
            return self._no_gallery
        if not state.roster.people:
            return self._nobody
        if state.trouble or self._search.trouble:
            return self._trouble
        return self._busy if self._bench.document.current else self._no_scan

    def _refresh(self) -> None:
        page, matcher = self._page(), self._bench.document.settings.matcher
        title, count = activity_in_words(self._bench)
        self._busy.title.setText(title)
        self._busy.text.setText(count)
        trouble = self._state.trouble or self._search.trouble
        self._trouble.title.setText(f"No search with {matcher}")
        self._trouble.text.setText(self._bench.shared(Names).of_trouble(trouble))
        self.use_default.setHidden(matcher == DEFAULT_MATCHER)
        self.setCurrentWidget(page)
        if (page, title, count) != self._shown:
            self._shown = page, title, count
            self.changed.emit()
