"""The side panel of Inspect: who the open scan is, and the gallery's CMC curve."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QModelIndex, Qt
from PySide6.QtWidgets import QStackedWidget, QWidget

from faceviewer.evaluation.charts import cmc_chart
from faceviewer.evaluation.results import Evaluation
from faceviewer.ui.panels.choosing import ask_probes
from faceviewer.ui.panels.picker import SearchChoices
from faceviewer.ui.panels.verdict import SIDES, Ranking, VerdictView
from faceviewer.ui.panels.votes import VotesView
from faceviewer.ui.panels.waiting import Waiting
from faceviewer.ui.plots.chart import ChartPlot
from faceviewer.ui.state.app_state import AppState
from faceviewer.ui.widgets.layout import STRETCH, column, frame, row
from faceviewer.ui.widgets.makers import button, label


class MatchPanel(QWidget):
    def __init__(self, state: AppState) -> None:
        super().__init__()
        self._state = state
        self._gallery = state.gallery
        self.choices, self.verdict = SearchChoices(state), VerdictView(state, "title", 24)
        self.ranking, self.votes = Ranking(state, 44), VotesView(state)
        self.accuracy, self.waiting = AccuracyView(state), Waiting(state)
        cards = self.ranking.cards
        cards.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        cards.viewport().setCursor(Qt.CursorShape.PointingHandCursor)

        verdict, votes = row(self.verdict, margins=SIDES), row(self.votes, margins=SIDES)
        self.whose = label("This is the fused scan's match, not the frame's.", "small", wrap=True)
        self.whose.setContentsMargins(*SIDES)
        layout = column(self.whose, verdict, self.ranking, votes, spacing=10)
        layout.setStretch(2, 1)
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
        self._gallery.search.changed.connect(self._refresh)
        self.waiting.changed.connect(self._refresh)
        state.document.shown_changed.connect(self._refresh)
        self._refresh()

    def _compare(self, index: QModelIndex) -> None:
        self._gallery.choose(index.row())
        self._state.show_workspace("recognise")

    def _refresh(self) -> None:
        finding = self._gallery.search.value
        is_ready = self._gallery.opened.value is not None and not self.waiting.needs_user
        self._pages.setCurrentWidget(self.result if is_ready else self.waiting)
        self.whose.setVisible(self._state.document.frame is not None)
        self.votes.setHidden(finding is not None and not finding.candidates)


class AccuracyView(QWidget):
    """The CMC curve of the probe set, or the way to get one."""

    def __init__(self, state: AppState) -> None:
        super().__init__()
        self._gallery = state.gallery
        self._state = state
        self.plot = ChartPlot()
        self._plotted: list[Evaluation] = []
        self.plot.setMinimumHeight(124)
        self.about, self.excuse = label(role="small"), label(role="small", wrap=True)
        self.choose = button("Choose probes…", partial(ask_probes, state), "folder-open")
        self._offer = frame(column(self.excuse, row(self.choose, STRETCH), STRETCH, margins=SIDES))
        heading = label("CMC", "heading")
        heading.setToolTip(
            "<qt>Cumulative match characteristic: how often a probe's own person is among the "
            "first so many candidates. A probe is a scan that is tried against the gallery.</qt>"
        )
        top = row(heading, STRETCH, self.about, margins=SIDES)
        self.setLayout(
            column(top, row(self.plot.key, margins=SIDES), self.plot, self._offer, spacing=2)
        )
        self._gallery.tested.connect(self._refresh)
        state.names_switched.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        gallery = self._gallery
        runs = [run for run in (gallery.accuracy.value, gallery.rival.value) if run]
        self.setHidden(gallery.opened.value is None)
        self.plot.setVisible(bool(runs))
        self.plot.key.setVisible(bool(runs))
        self._offer.setHidden(bool(runs))
        self.about.clear()
        if runs:
            counts, kind = runs[0].counts, "synthetic " * gallery.is_synthetic
            first, tried = counts["rank1_hits"], counts["member_probes"]
            self.about.setText(f"{first:,} of {tried:,} {kind}probes at rank 1")
            if runs != self._plotted:
                self.plot.set_chart(replace(cmc_chart(runs), pick=None))
        self._plotted = runs
        self.choose.setHidden(gallery.is_testing)
        advice = "Other scans of the same people show how often the matcher is right."
        excuse = self._state.of_trouble(gallery.probe_trouble) or advice
        self.excuse.setText("Matching the probes…" if gallery.is_testing else excuse)
