"""Recognise: compare the open scan with any candidate, and look after the gallery."""

from __future__ import annotations

from functools import cached_property

from PySide6.QtCore import QModelIndex
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QStackedWidget, QWidget

from faceviewer.ui.recognise.candidates import SIDES, Ranking
from faceviewer.ui.recognise.compare_view import CompareView
from faceviewer.ui.recognise.gallery_state import GalleryState
from faceviewer.ui.recognise.people_view import PeopleView
from faceviewer.ui.recognise.picker import SearchChoices
from faceviewer.ui.recognise.search_state import SearchState
from faceviewer.ui.recognise.waiting import Waiting
from faceviewer.ui.widgets import Segments, action, column, frame, row
from faceviewer.ui.workbench import Workbench

PANEL_WIDTH = 300


class RecogniseWorkspace(QWidget):
    def __init__(self, bench: Workbench) -> None:
        super().__init__()
        self._bench = bench
        self._state, self._search = bench.shared(GalleryState), bench.shared(SearchState)
        self.tabs = Segments({"compare": "Compare", "people": "People"})
        self.tabs.buttons["compare"].setToolTip("The open scan beside a candidate  (Ctrl+G)")
        self.tabs.buttons["people"].setToolTip("List, add, rename and remove people  (Ctrl+G)")
        self.choices, self.ranking = SearchChoices(bench), Ranking(bench, 60)
        self.waiting = Waiting(bench)
        self.compare = CompareView(bench)
        self._sides, self._pages = QStackedWidget(), QStackedWidget()
        self._sides.addWidget(self.ranking)
        for page in (self.waiting, self.compare):
            self._pages.addWidget(page)
        tabs = row(self.tabs, margins=SIDES)
        side_by_side = column(self.choices, tabs, self._sides, spacing=12, margins=(0, 12, 0, 0))
        panel, rule = frame(side_by_side, "panel"), frame(row(), "rule")
        panel.setFixedWidth(PANEL_WIDTH)
        rule.setFixedWidth(1)
        self.setLayout(row(panel, rule, frame(row(self._pages), "canvas"), spacing=0))

        action(self, "Compare, or the gallery's people", self._switch_page, "Ctrl+G")
        self.tabs.chosen.connect(self.show_page)
        self.ranking.cards.selectionModel().currentChanged.connect(self._choose)
        self._search.chose.connect(lambda: self.show_page("compare"))
        self._search.changed.connect(self._refresh)
        self.waiting.changed.connect(self._refresh)
        self._state.listed.connect(self._offer_enrolment)
        self._offer_enrolment()
        self._refresh()

    @cached_property
    def people(self) -> PeopleView:
        """Made when first needed, so that Recognise opens sooner."""
        people = PeopleView(self._bench)
        self._sides.addWidget(people.person)
        self._pages.addWidget(people)
        return people

    def pictures(self) -> dict[str, QWidget]:
        return {"Faces": self.compare.view, "Comparison": self.compare}

    def show_page(self, name: str) -> None:
        self.tabs.set_current(name)
        self._refresh()
        (self.ranking.cards if name == "compare" else self.people.grid).setFocus()

    def showEvent(self, event: QShowEvent) -> None:
        self.show_page(self.tabs.current)

    def _switch_page(self) -> None:
        self.show_page("people" if self.tabs.current == "compare" else "compare")

    def _offer_enrolment(self) -> None:
        if self._state.roster and not self._state.roster.people:
            self.show_page("people")

    def _choose(self, index: QModelIndex) -> None:
        if index.isValid() and index.row() != self._search.chosen:
            self._search.choose(index.row())

    def _refresh(self) -> None:
        is_comparing = self.tabs.current == "compare"
        self._sides.setCurrentWidget(self.ranking if is_comparing else self.people.person)
        is_ready = self._bench.document.current is not None and not self.waiting.needs_user
        result = self.compare if is_ready else self.waiting
        self._pages.setCurrentWidget(result if is_comparing else self.people)
