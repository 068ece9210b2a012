"""The votes of the paper's four classifiers."""

from __future__ import annotations

import math
from collections import Counter

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from faceviewer.gallery.search import Search
from faceviewer.ui.state.app_state import AppState
from faceviewer.ui.widgets.controls import ElidedLabel
from faceviewer.ui.widgets.icons import drawing
from faceviewer.ui.widgets.layout import STRETCH, column, row
from faceviewer.ui.widgets.makers import label
from faceviewer.ui.widgets.painting import RIGHT, draw_text
from faceviewer.ui.widgets.theme import colours, font
from faceviewer.ui.widgets.words import distance_in_words

CLASSIFIERS, LINE, NAME_WIDTH, MARK_WIDTH = 4, 19, 120, 19
ABOUT = (
    "Whom each of the four classifiers of the paper's ssd matcher puts first.\n"
    "Each picks someone even for a stranger, so a vote alone is no match."
)
SCORES = (
    "The chosen candidate's score from each of ssd's classifiers, and whether it is their best.\n"
    "0 is identical, and 1 is the gallery's average."
)


class VotesView(QWidget):
    """Whom each classifier puts first or, if `scored`, how each rates the chosen candidate."""

    def __init__(self, state: AppState, scored: bool = False) -> None:
        super().__init__()
        self._gallery = state.gallery
        self._state, self._scored = state, scored
        self.heading = ElidedLabel("Votes of ssd's classifiers", "heading")
        self.tally = label(role="heading" if scored else "small")
        self.table = _Table(state, scored)
        self.setToolTip(SCORES if scored else ABOUT)
        self.setLayout(column(row(self.heading, STRETCH, self.tally), self.table, spacing=4))
        for signal in (self._gallery.voted, self._gallery.chose, state.names_switched):
            signal.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        finding, vote = self._gallery.search.value, self._gallery.vote.value
        votes = vote.votes if vote else {}
        tally = "nearest only" if votes else ""
        if votes and finding and finding.match:
            tally = f"{Counter(votes.values())[finding.match]} of {len(votes)} agree"
        if self._scored:
            rank, names = self._gallery.chosen, self._state
            chosen = finding.candidates[rank].subject if finding and finding.candidates else None
            self.heading.setText(f"ssd on {names.person_name(chosen)}" if chosen else "ssd")
            tally = tally and f"{list(votes.values()).count(chosen or '')} of {len(votes)} votes"
        self.tally.setText(tally)
        self.table.update()


class _Table(QWidget):
    def __init__(self, state: AppState, scored: bool) -> None:
        super().__init__()
        self._gallery = state.gallery
        self._state, self._scored = state, scored
        self.setMinimumHeight(CLASSIFIERS * LINE)

    def paintEvent(self, event: QPaintEvent) -> None:
        finding, vote, c = self._gallery.search.value, self._gallery.vote.value, colours()
        if not (finding and finding.candidates):
            return
        with QPainter(self) as painter:
            if not (vote and vote.votes):
                trouble = vote.reason if vote else self._gallery.voters.error
                excuse = self._state.of_trouble(trouble) or "Counting…"
                painter.setFont(font(12))
                painter.setPen(QColor(c.muted))
                painter.drawText(self.rect(), Qt.TextFlag.TextWordWrap, excuse)
                return
            line = QRectF(0, 0, self.width(), self.height() / len(vote.votes))
            for classifier in vote.votes:
                draw_text(painter, line, classifier, c.muted, 12)
                paint = self._paint_score if self._scored else self._paint_vote
                paint(painter, line.adjusted(NAME_WIDTH, 0, 0, 0), classifier, finding, vote)
                line.translate(0, line.height())

    def _paint_vote(
        self, painter: QPainter, box: QRectF, classifier: str, finding: Search, vote: Search
    ) -> None:
        subject, c = vote.votes[classifier], colours()
        agrees, words = (
            subject == finding.match,
            box.adjusted(0, 0, -MARK_WIDTH * bool(finding.match), 0),
        )
        draw_text(
            painter,
            words,
            self._state.person_name(subject),
            c.text if agrees else c.muted,
            12,
            RIGHT,
        )
        if finding.match:
            mark = drawing("check", c.ok) if agrees else drawing("x", c.warning)
            mark.render(painter, QRectF(box.right() - 13, box.center().y() - 6.5, 13, 13))

    def _paint_score(
        self, painter: QPainter, box: QRectF, classifier: str, finding: Search, vote: Search
    ) -> None:
        """All of a row is about the chosen candidate."""
        chosen, c = finding.candidates[self._gallery.chosen].subject, colours()
        score = vote.scores_of(chosen, "classifier").get(classifier, math.nan)
        draw_text(painter, box, distance_in_words(score), c.text, 12)
        is_first = vote.votes[classifier] == chosen
        words, tone = ("first", c.ok) if is_first else ("not first", c.muted)
        draw_text(painter, box, words, tone, 12, RIGHT)
