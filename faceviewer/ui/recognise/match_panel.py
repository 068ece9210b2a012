"""The side panel of Inspect: who the open scan is, and the gallery's CMC curve."""

from __future__ import annotations

from functools import partial

from PySide6.QtCore import QModelIndex, Qt
from PySide6.QtWidgets import QStackedWidget, QWidget

from faceviewer.ui.plots.cmc import CmcPlot
from faceviewer.ui.recognise.candidates import CandidateList
from faceviewer.ui.recognise.choosing import ask_probes
from faceviewer.ui.recognise.gallery_state import GalleryState
from faceviewer.ui.recognise.picker import GalleryPicker, MatcherChoice
from faceviewer.ui.recognise.portraits import Portraits
from faceviewer.ui.recognise.search_state import SearchState
from faceviewer.ui.recognise.summary import (
    VerdictView,
    VotesView,
    Waiting,
    limit_in_words,
    ranking_heading,
)
from faceviewer.ui.widgets import STRETCH, button, column, frame, label, row
from faceviewer.ui.workbench import Workbench

SIDES = (12, 0, 12, 0)


class MatchPanel(QWidget):
    def __init__(self, bench: Workbench) -> None:
        super().__init__()
        self._bench, self._search = bench, bench.shared(SearchState)
        self.picker, self.matcher = GalleryPicker(bench), MatcherChoice(bench)
        self.matcher.setFixedHeight(self.picker.sizeHint().height())
        self.verdict = VerdictView("title", 24)
        self.candidates = CandidateList(bench.shared(Portraits), 46)
        self.candidates.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.candidates.setSelectionMode(CandidateList.SelectionMode.NoSelection)
        self.candidates.viewport().setCursor(Qt.CursorShape.PointingHandCursor)
        self.votes = VotesView(bench)
        self.accuracy = AccuracyView(bench)
        self._heading, self._limit = label(role="heading"), label(role="small")
        self._ranking = frame(
            column(
                row(self._heading, STRETCH, self._limit, margins=SIDES),
                row(self.candidates, margins=(4, 0, 4, 0)),
                2,
                row(self.votes, margins=SIDES),
                spacing=3,
            )
        )
        policy = self._ranking.sizePolicy()
        policy.setRetainSizeWhenHidden(True)
        self._ranking.setSizePolicy(policy)
        layout = column(row(self.verdict, margins=SIDES), self._ranking, spacing=10)
        layout.setStretch(1, 1)
        self.result, self.waiting = frame(layout), Waiting(bench)
        self._pages = QStackedWidget()
        self._pages.addWidget(self.waiting)
        self._pages.addWidget(self.result)
        choices = row(self.picker, self.matcher, spacing=6, margins=SIDES)
        layout = column(choices, self._pages, self.accuracy, spacing=10, margins=(0, 10, 0, 4))
        layout.setStretch(1, 8)
        layout.setStretch(2, 3)
        self.setLayout(layout)
        self.candidates.clicked.connect(self._compare)
        self.candidates.activated.connect(self._compare)
        self._search.changed.connect(self._refresh)
        self._refresh()

    def _compare(self, index: QModelIndex) -> None:
        self._search.choose(index.row())
        self._bench.show_workspace("recognise")

    def _refresh(self) -> None:
        finding = self._search.finding
        self.candidates.show_finding(finding)
        self._pages.setCurrentWidget(self.result if finding else self.waiting)
        if finding:
            self.result.setEnabled(self._search.is_current)
            self.verdict.show_finding(finding)
            self._ranking.setVisible(bool(finding.candidates))
            self._heading.setText(ranking_heading(finding))
            self._limit.setText(limit_in_words(finding))


class AccuracyView(QWidget):
    """The CMC curve of the probe set, or the way to get one."""

    def __init__(self, bench: Workbench) -> None:
        super().__init__()
        self._state = bench.shared(GalleryState)
        self.plot = CmcPlot("", "")
        self.plot.setMinimumHeight(96)
        self.about, self.excuse = label(role="small"), label(role="small", wrap=True)
        self.choose = button("Choose probes…", partial(ask_probes, bench), "folder-open")
        self._offer = frame(column(self.excuse, row(self.choose, STRETCH), STRETCH, margins=SIDES))
        heading = label("CMC", "heading")
        heading.setToolTip("The percentage of probes whose person is within each rank")
        top = row(heading, STRETCH, self.about, margins=SIDES)
        self.setLayout(column(top, self.plot, self._offer, spacing=2))
        self._state.accuracy_changed.connect(self._refresh)
        self._state.changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        state, accuracy = self._state, self._state.accuracy
        self.setHidden(state.gallery is None)
        self.plot.setHidden(accuracy is None)
        self._offer.setHidden(accuracy is not None)
        self.plot.set_curves({"Identified": accuracy.cmc} if accuracy else {})
        kind = "synthetic " * state.is_synthetic
        about = accuracy and f"{accuracy.first:,} of {accuracy.tried:,} {kind}probes at rank 1"
        self.about.setText(about or "")
        is_coming = state.probes is not None and not state.accuracy_trouble
        self.choose.setHidden(is_coming)
        advice = "Other scans of the same people show how often the matcher is right."
        self.excuse.setText(
            "Matching the probes…" if is_coming else state.accuracy_trouble or advice
        )
