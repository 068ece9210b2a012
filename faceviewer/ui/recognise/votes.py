"""The votes of the paper's four classifiers."""

from __future__ import annotations

from collections import Counter

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from faceviewer.ui.icons import drawing
from faceviewer.ui.painting import RIGHT, draw_text
from faceviewer.ui.recognise.gallery_state import GalleryState
from faceviewer.ui.recognise.names import Names
from faceviewer.ui.recognise.search_state import SearchState
from faceviewer.ui.recognise.words import distance_in_words
from faceviewer.ui.theme import colours, font
from faceviewer.ui.widgets import STRETCH, column, label, row
from faceviewer.ui.workbench import Workbench

CLASSIFIERS, LINE, NAME_WIDTH, SCORE_WIDTH, MARK_WIDTH = 4, 19, 120, 34, 19
ABOUT = (
    "Whom each of the four classifiers of the paper's ssd matcher puts first.\n"
    "Each picks someone even for a stranger, so a vote alone is no match."
)
SCORES = "\nThe number is the chosen candidate's score: 0 is identical, 1 is the gallery's average."


class VotesView(QWidget):
    """`scored` adds each classifier's score for the chosen candidate."""

    def __init__(self, bench: Workbench, scored: bool = False) -> None:
        super().__init__()
        self._search = bench.shared(SearchState)
        self._scored = scored
        self.heading = label("Votes of ssd's classifiers", "heading")
        self.tally = label(role="heading" if scored else "small")
        self.table = _Table(bench, scored)
        self.setToolTip(ABOUT + SCORES * scored)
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
            self.heading.setText(f"ssd scores of no. {self._search.chosen + 1}")
            tally = tally and f"Votes: {tally}"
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
            chosen = finding.candidates[self._search.chosen].subject
            scores = vote.scores_of(chosen, "classifier") if self._scored else {}
            line = QRectF(0, 0, self.width(), self.height() / len(vote.votes))
            for classifier, subject in vote.votes.items():
                draw_text(painter, line, classifier, c.muted, 12)
                words = line.adjusted(NAME_WIDTH, 0, -MARK_WIDTH * bool(finding.match), 0)
                if classifier in scores:
                    draw_text(painter, words, distance_in_words(scores[classifier]), c.text, 12)
                    words.adjust(SCORE_WIDTH, 0, 0, 0)
                agrees = subject == finding.match
                tone = c.text if agrees else c.muted
                draw_text(painter, words, self._names.of(subject), tone, 12, RIGHT)
                if finding.match:
                    mark = drawing("check", c.ok) if agrees else drawing("x", c.warning)
                    mark.render(painter, QRectF(line.right() - 13, line.center().y() - 6.5, 13, 13))
                line.translate(0, line.height())
