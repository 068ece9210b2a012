"""The side panel of Inspect: who the open scan is, and the gallery's CMC curve."""

from __future__ import annotations

from functools import partial

from PySide6.QtCore import QModelIndex, Qt
from PySide6.QtWidgets import QStackedWidget, QWidget

from faceviewer.ui.plots.cmc import CmcPlot
from faceviewer.ui.recognise.candidates import SIDES, Ranking
from faceviewer.ui.recognise.choosing import ask_probes
from faceviewer.ui.recognise.gallery_state import GalleryState
from faceviewer.ui.recognise.names import Names
from faceviewer.ui.recognise.picker import SearchChoices
from faceviewer.ui.recognise.probe_state import ProbeState
from faceviewer.ui.recognise.search_state import SearchState
from faceviewer.ui.recognise.verdict import VerdictView
from faceviewer.ui.recognise.votes import VotesView
from faceviewer.ui.recognise.waiting import Waiting
from faceviewer.ui.widgets import STRETCH, button, column, frame, label, row
from faceviewer.ui.workbench import Workbench


class MatchPanel(QWidget):
    def __init__(self, bench: Workbench) -> None:
        super().__init__()
        self._bench = bench
        self._state, self._search = bench.shared(GalleryState), bench.shared(SearchState)
        self.choices, self.verdict = SearchChoices(bench), VerdictView(bench, "title", 24)
        self.ranking, self.votes = Ranking(bench, 44), VotesView(bench)
        self.accuracy, self.waiting = AccuracyView(bench), Waiting(bench)
        cards = self.ranking.cards
        cards.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        cards.viewport().setCursor(Qt.CursorShape.PointingHandCursor)

        verdict, votes = row(self.verdict, margins=SIDES), row(self.votes, margins=SIDES)
        layout = column(verdict, self.ranking, votes, spacing=10)
        layout.setStretch(1, 1)
        self.result = frame(layout)
        self._pages = QStackedWidget()
        self._pages.addWidget(self.waiting)
        self._pages.addWidget(self.result)
        layout = column(self.choices, self._pages, self.accuracy, spacing=10, margins=(0, 10, 0, 4))
        layout.setStretch(1, 7)
        layout.setStretch(2, 3)
        self.setLayout(layout)

        cards.clicked.connect(self._compare)
        cards.activated.connect(self._compare)
        self._search.changed.connect(self._refresh)
        self.waiting.changed.connect(self._refresh)
        self._refresh()

    def _compare(self, index: QModelIndex) -> None:
        self._search.choose(index.row())
        self._bench.show_workspace("recognise")

    def _refresh(self) -> None:
        finding = self._search.finding
        is_ready = self._state.gallery is not None and not self.waiting.needs_user
        self._pages.setCurrentWidget(self.result if is_ready else self.waiting)
        self.votes.setHidden(finding is not None and not finding.candidates)


class AccuracyView(QWidget):
    """The CMC curve of the probe set, or the way to get one."""

    def __init__(self, bench: Workbench) -> None:
        super().__init__()
        self._state, self._probes = bench.shared(GalleryState), bench.shared(ProbeState)
        self._names = bench.shared(Names)
        self.plot = CmcPlot("", "")
        self.plot.setMinimumHeight(96)
        self.about, self.excuse = label(role="small"), label(role="small", wrap=True)
        self.choose = button("Choose probes…", partial(ask_probes, bench), "folder-open")
        self._offer = frame(column(self.excuse, row(self.choose, STRETCH), STRETCH, margins=SIDES))
        heading = label("CMC", "heading")
        heading.setToolTip("The percentage of probes whose person is within each rank")
        top = row(heading, STRETCH, self.about, margins=SIDES)
        self.setLayout(column(top, self.plot, self._offer, spacing=2))
        self._probes.changed.connect(self._refresh)
        bench.names_switched.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        state, probes, accuracy = self._state, self._probes, self._probes.accuracy
        self.setHidden(state.gallery is None)
        self.plot.setHidden(accuracy is None)
        self._offer.setHidden(accuracy is not None)
        runs = ((state.gallery, accuracy), (state.voters, probes.rival))
        self.plot.set_curves({used.settings.matcher: run.cmc for used, run in runs if used and run})
        kind = "synthetic " * state.is_synthetic
        about = accuracy and f"{accuracy.first:,} of {accuracy.tried:,} {kind}probes at rank 1"
        self.about.setText(about or "")
        self.choose.setHidden(probes.is_coming)
        advice = "Other scans of the same people show how often the matcher is right."
        excuse = self._names.of_trouble(probes.trouble) or advice
        self.excuse.setText("Matching the probes…" if probes.is_coming else excuse)
