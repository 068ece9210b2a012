"""The votes of the paper's four classifiers."""

from __future__ import annotations

import math
from collections import Counter

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from faceviewer.ui.icons import drawing
from faceviewer.ui.painting import RIGHT, draw_text
from faceviewer.ui.recognise.finding import Finding
from faceviewer.ui.recognise.gallery_state import GalleryState
from faceviewer.ui.recognise.names import Names
from faceviewer.ui.recognise.search_state import SearchState
from faceviewer.ui.recognise.words import distance_in_words
from faceviewer.ui.theme import colours, font
from faceviewer.ui.widgets import STRETCH, ElidedLabel, column, label, row
from faceviewer.ui.workbench import Workbench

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

    def __init__(self, bench: Workbench, scored: bool = False) -> None:
        super().__init__()
        self._search = bench.shared(SearchState)
        self._bench, self._scored = bench, scored
        self.heading = ElidedLabel("Votes of ssd's classifiers", "heading")
        self.tally = label(role="heading" if scored else "small")
        self.table = _Table(bench, scored)
        self.setToolTip(SCORES if scored else ABOUT)
        self.setLayout(column(row(self.heading, STRETCH, self.tally), self.table, spacing=4))
        for signal in (self._search.voted, self._search.chose, bench.names_switched):
            signal.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        finding, vote = self._search.finding, self._search.vote
        votes = vote.votes if vote else {}
        tally = "nearest only" if votes else ""
        if votes and finding and finding.match:
            tally = f"{Counter(votes.values())[finding.match]} of {len(votes)} agree"
        if self._scored:
            rank, names = self._search.chosen, self._bench.shared(Names)
            chosen = finding.candidates[rank].subject if finding and finding.candidates else None
            self.heading.setText(f"ssd on {names.of(chosen)}" if chosen else "ssd")
            tally = tally and f"{list(votes.values()).count(chosen or '')} of {len(votes)} votes"
        self.tally.setText(tally)
        self.table.update()


class _Table(QWidget):
    def __init__(self, bench: Workbench, scored: bool) -> None:
        super().__init__()
        self._state, self._search = bench.shared(GalleryState), bench.shared(SearchState)
        self._names, self._scored = bench.shared(Names), scored
        self.setMinimumHeight(CLASSIFIERS * LINE)

    def paintEvent(self, event: QPaintEvent) -> None:
        finding, vote, c = self._search.finding, self._search.vote, colours()
        if not (finding and finding.candidates):
            return
        with QPainter(self) as painter:
            if not (vote and vote.votes):
                trouble = vote.refusal if vote else self._state.voters_trouble
                excuse = self._names.of_trouble(trouble) or "Counting…"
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
        self, painter: QPainter, box: QRectF, classifier: str, finding: Finding, vote: Finding
    ) -> None:
        subject, c = vote.votes[classifier], colours()
        agrees, words = (
            subject == finding.match,
            box.adjusted(0, 0, -MARK_WIDTH * bool(finding.match), 0),
        )
        draw_text(painter, words, self._names.of(subject), c.text if agrees else c.muted, 12, RIGHT)
        if finding.match:
            mark = drawing("check", c.ok) if agrees else drawing("x", c.warning)
            mark.render(painter, QRectF(box.right() - 13, box.center().y() - 6.5, 13, 13))

    def _paint_score(
        self, painter: QPainter, box: QRectF, classifier: str, finding: Finding, vote: Finding
    ) -> None:
        """All of a row is about the chosen candidate."""
        chosen, c = finding.candidates[self._search.chosen].subject, colours()
        score = vote.scores_of(chosen, "classifier").get(classifier, math.nan)
        draw_text(painter, box, distance_in_words(score), c.text, 12)
        is_first = vote.votes[classifier] == chosen
        words, tone = ("first", c.ok) if is_first else ("not first", c.muted)
        draw_text(painter, box, words, tone, 12, RIGHT)
