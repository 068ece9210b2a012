"""Recognise: compare the open scan with any candidate, and look after the gallery."""

from __future__ import annotations

from functools import cached_property

from PySide6.QtCore import QModelIndex
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QStackedWidget, QWidget

from faceviewer.ui.panels.picker import SearchChoices
from faceviewer.ui.panels.verdict import SIDES, Ranking
from faceviewer.ui.panels.waiting import Waiting
from faceviewer.ui.state.app_state import AppState
from faceviewer.ui.widgets.controls import Segments
from faceviewer.ui.widgets.layout import column, frame, row
from faceviewer.ui.widgets.makers import action
from faceviewer.ui.workspaces.recognise.compare_view import CompareView
from faceviewer.ui.workspaces.recognise.people_view import PeopleView

PANEL_WIDTH = 300


class RecogniseWorkspace(QWidget):
    def __init__(self, state: AppState) -> None:
        super().__init__()
        self._state = state
        self._gallery = state.gallery
        self.tabs = Segments({"compare": "Compare", "people": "People"})
        self.tabs.buttons["compare"].setToolTip("The open scan beside a candidate  (Ctrl+G)")
        self.tabs.buttons["people"].setToolTip("List, add, rename and remove people  (Ctrl+G)")
        self.choices, self.ranking = SearchChoices(state), Ranking(state, 60)
        self.waiting = Waiting(state)
        self.compare = CompareView(state)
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
        self._gallery.chose.connect(lambda: self.show_page("compare"))
        self._gallery.search.changed.connect(self._refresh)
        self.waiting.changed.connect(self._refresh)
        self._gallery.listed.connect(self._offer_enrolment)
        self._offer_enrolment()
        self._refresh()

    @cached_property
    def people(self) -> PeopleView:
        """Made when first needed, so that Recognise opens sooner."""
        people = PeopleView(self._state)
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
        if self._gallery.roster and not self._gallery.roster.people:
            self.show_page("people")

    def _choose(self, index: QModelIndex) -> None:
        if index.isValid() and index.row() != self._gallery.chosen:
            self._gallery.choose(index.row())

    def _refresh(self) -> None:
        is_comparing = self.tabs.current == "compare"
        self._sides.setCurrentWidget(self.ranking if is_comparing else self.people.person)
        is_ready = self._state.document.current is not None and not self.waiting.needs_user
        result = self.compare if is_ready else self.waiting
        self._pages.setCurrentWidget(result if is_comparing else self.people)
