"""Recognise: compare the open scan with any candidate, and look after the gallery."""

from __future__ import annotations

from PySide6.QtCore import QModelIndex
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QStackedWidget, QWidget

from faceviewer.ui.recognise.candidates import CandidateList
from faceviewer.ui.recognise.compare_view import CompareView
from faceviewer.ui.recognise.gallery_state import GalleryState
from faceviewer.ui.recognise.people_view import PeopleView
from faceviewer.ui.recognise.picker import GalleryPicker, MatcherChoice
from faceviewer.ui.recognise.portraits import Portraits
from faceviewer.ui.recognise.search_state import SearchState
from faceviewer.ui.recognise.summary import Waiting, limit_in_words, ranking_heading
from faceviewer.ui.widgets import STRETCH, Segments, column, frame, label, row
from faceviewer.ui.workbench import Workbench

PANEL_WIDTH = 300
SIDES = (12, 0, 12, 0)


class RecogniseWorkspace(QWidget):
    def __init__(self, bench: Workbench) -> None:
        super().__init__()
        self._state, self._search = bench.shared(GalleryState), bench.shared(SearchState)
        self.tabs = Segments({"compare": "Compare", "people": "People"})
        self.picker, self.matcher = GalleryPicker(bench), MatcherChoice(bench)
        self.matcher.setFixedHeight(self.picker.sizeHint().height())
        self.candidates = CandidateList(bench.shared(Portraits), 60)
        self.waiting, self.compare, self.people = (
            Waiting(bench),
            CompareView(bench),
            PeopleView(bench),
        )
        self._heading, self._limit = label(role="heading"), label(role="small")
        self._ranking = frame(
            column(
                row(self._heading, STRETCH, self._limit, margins=(12, 4, 12, 0)),
                row(self.candidates, margins=(4, 0, 4, 0)),
                spacing=4,
            )
        )
        self._sides, self._pages = QStackedWidget(), QStackedWidget()
        for side in (self._ranking, self.people.person):
            self._sides.addWidget(side)
        for page in (self.waiting, self.compare, self.people):
            self._pages.addWidget(page)
        choices = row(self.picker, self.matcher, spacing=6, margins=SIDES)
        tabs = row(self.tabs, margins=SIDES)
        panel = frame(
            column(choices, tabs, self._sides, spacing=10, margins=(0, 12, 0, 0)), "panel"
        )
        panel.setFixedWidth(PANEL_WIDTH)
        rule = frame(row(), "rule")
        rule.setFixedWidth(1)
        self.setLayout(row(panel, rule, frame(row(self._pages), "canvas"), spacing=0))

        self.tabs.chosen.connect(self.show_page)
        self.candidates.selectionModel().currentChanged.connect(self._choose)
        self._search.changed.connect(self._refresh)
        self._search.chose.connect(lambda: self.show_page("compare"))
        self._state.listed.connect(self._offer_enrolment)
        self._offer_enrolment()
        self._refresh()

    def pictures(self) -> dict[str, QWidget]:
        return {"Faces": self.compare.view, "Comparison": self.compare}

    def show_page(self, name: str) -> None:
        self.tabs.set_current(name)
        self._refresh()
        (self.candidates if name == "compare" else self.people.grid).setFocus()

    def showEvent(self, event: QShowEvent) -> None:
        self.show_page(self.tabs.current)

    def _offer_enrolment(self) -> None:
        if self._state.roster and not self._state.roster.people:
            self.show_page("people")

    def _choose(self, index: QModelIndex) -> None:
        if index.isValid() and index.row() != self._search.chosen:
            self._search.choose(index.row())

    def _refresh(self) -> None:
        finding, is_comparing = self._search.finding, self.tabs.current == "compare"
        self.candidates.show_finding(finding)
        self.candidates.select(self._search.chosen)
        self._heading.setText(ranking_heading(finding) if finding and finding.candidates else "")
        self._limit.setText(limit_in_words(finding) if finding else "")
        self._sides.setCurrentWidget(self._ranking if is_comparing else self.people.person)
        result = self.compare if finding else self.waiting
        self._pages.setCurrentWidget(result if is_comparing else self.people)
