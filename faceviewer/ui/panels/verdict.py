"""The result of the search: in plain words, and as a ranked list of candidates."""

from __future__ import annotations

from PySide6.QtWidgets import QWidget

from faceviewer.gallery.search import Search
from faceviewer.ui.panels.cards import Card, CardList
from faceviewer.ui.panels.waiting import activity_in_words
from faceviewer.ui.state.app_state import AppState
from faceviewer.ui.widgets.controls import ElidedLabel, Glyph
from faceviewer.ui.widgets.layout import STRETCH, column, row
from faceviewer.ui.widgets.makers import label
from faceviewer.ui.widgets.words import distance_in_words

NOT_YOUR_GALLERY = "This scan was compared with the demo's synthetic people, not your own gallery."


class VerdictView(QWidget):
    """`role` is that of the headline's label."""

    def __init__(self, state: AppState, role: str, icon_size: int) -> None:
        super().__init__()
        self._state, self._gallery = state, state.gallery
        self._glyph = Glyph("search", size=icon_size)
        self.headline, self.detail = ElidedLabel(role=role), label(role="muted", wrap=True)
        layout = row(self._glyph, column(self.headline, self.detail, spacing=1), spacing=12)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        for signal in (self._gallery.search.changed, state.names_switched):
            signal.connect(self._refresh)
        state.jobs.changed.connect(self._follow_activity)
        self._refresh()

    def _follow_activity(self) -> None:
        if self._gallery.search.value is None:
            self._refresh()

    def _refresh(self) -> None:
        finding = self._gallery.search.value
        if finding is None:
            mark, words = ("search", "faint"), activity_in_words(self._state)
        elif finding.identification is None:
            mark, words = ("circle-x", "failed"), ("Cannot be matched", finding.reason)
        elif finding.match is None:
            is_demo = self._state.gallery.is_stand_in
            headline = "No match in the demo" if is_demo else "No match"
            mark, words = ("circle-minus", "warning"), (headline, self._reason(finding))
        else:
            headline = self._state.person_name(finding.match)
            mark, words = ("circle-check", "ok"), (headline, self._reason(finding))
        self._glyph.set_icon(*mark)
        self.headline.setText(words[0])
        self.detail.setText(words[1])

    def _reason(self, finding: Search) -> str:
        assert finding.identification is not None
        if self._state.gallery.is_stand_in:
            return NOT_YOUR_GALLERY
        if finding.is_enrolled and finding.match:
            return "Match: this very scan is in the gallery."
        reason = finding.identification.verdict.removeprefix("No match: ")
        return reason[:1].upper() + reason[1:]


SIDES = (12, 0, 12, 0)  # the margins of a side panel


class Ranking(QWidget):
    """Everyone in the gallery, nearest first. Only a match is written in full strength."""

    def __init__(self, state: AppState, row_height: int) -> None:
        super().__init__()
        self._gallery, self._state = state.gallery, state
        self._finding: Search | None = None
        self.cards = CardList(state.portraits, "Candidates, nearest first", row_height)
        self.cards.setMinimumHeight(2 * row_height)
        self.heading, self._limit = label(role="heading"), label(role="small")
        self._limit.setToolTip(
            "The matcher's distance has no unit; smaller is more alike.\n"
            "Beyond the limit, nobody is named."
        )
        top = row(self.heading, STRETCH, self._limit, margins=SIDES)
        self.setLayout(column(top, row(self.cards, margins=(4, 0, 4, 0)), spacing=4))
        self._gallery.search.changed.connect(self._follow)
        self._gallery.chose.connect(lambda: self.cards.select(self._gallery.chosen))
        state.names_switched.connect(self._list)
        self._follow()

    def _follow(self) -> None:
        if self._gallery.search.value is not self._finding:
            self._finding = self._gallery.search.value
            self._list()
            self.cards.scrollToTop()

    def _list(self) -> None:
        finding = self._finding
        found = finding.identification if finding else None
        candidates = found.candidates if found else ()
        self.cards.show_cards([self._state.person_name(c.subject) for c in candidates], self._card)
        self.cards.select(self._gallery.chosen)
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
            tip=self._state.unless_hidden(f"Nearest scan: {entry.name}", ""),
        )
