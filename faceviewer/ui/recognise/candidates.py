"""The ranked list of candidates."""

from __future__ import annotations

from PySide6.QtWidgets import QWidget

from faceviewer.ui.recognise.cards import Card, CardList
from faceviewer.ui.recognise.finding import Finding
from faceviewer.ui.recognise.names import Names
from faceviewer.ui.recognise.portraits import Portraits
from faceviewer.ui.recognise.search_state import SearchState
from faceviewer.ui.recognise.words import distance_in_words
from faceviewer.ui.widgets import STRETCH, column, label, row
from faceviewer.ui.workbench import Workbench

SIDES = (12, 0, 12, 0)  # the margins of a side panel


class Ranking(QWidget):
    """Everyone in the gallery, nearest first. Only a match is written in full strength."""

    def __init__(self, bench: Workbench, row_height: int) -> None:
        super().__init__()
        self._search, self._names = bench.shared(SearchState), bench.shared(Names)
        self._finding: Finding | None = None
        self.cards = CardList(bench.shared(Portraits), "Candidates, nearest first", row_height)
        self.cards.setMinimumHeight(2 * row_height)
        self.heading, self._limit = label(role="heading"), label(role="small")
        self._limit.setToolTip(
            "The matcher's distance has no unit; smaller is more alike.\n"
            "Beyond the limit, nobody is named."
        )
        top = row(self.heading, STRETCH, self._limit, margins=SIDES)
        self.setLayout(column(top, row(self.cards, margins=(4, 0, 4, 0)), spacing=4))
        self._search.changed.connect(self._follow)
        self._search.chose.connect(lambda: self.cards.select(self._search.chosen))
        bench.names_switched.connect(self._list)
        self._follow()

    def _follow(self) -> None:
        if self._search.finding is not self._finding:
            self._finding = self._search.finding
            self._list()
            self.cards.scrollToTop()

    def _list(self) -> None:
        finding = self._finding
        found = finding.identification if finding else None
        candidates = found.candidates if found else ()
        self.cards.show_cards([self._names.of(c.subject) for c in candidates], self._card)
        self.cards.select(self._search.chosen)
        heading = "Candidates" if found and found.match else "Nearest, none a match"
        self.heading.setText(heading if candidates else "")
        limit = found and found.threshold > 0 and f", limit {distance_in_words(found.threshold)}"
        self._limit.setText(f"distance{limit or ''}" if candidates else "")

    def _card(self, rank: int) -> Card:
        assert self._finding is not None
        candidate, entry = self._finding.candidates[rank], self._finding.entry(rank)
        is_match = candidate.subject == self._finding.match
        return Card(
            entry,
            detail="Match" * is_match,
            tone="ok" if is_match else "muted",
            rank=rank + 1,
            figure=distance_in_words(candidate.distance),
            is_dim=not is_match,
            tip=self._names.unless_hidden(f"Nearest scan: {entry.name}", ""),
        )
