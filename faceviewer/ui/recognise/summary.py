"""The verdict, the classifiers' votes, and what to say while there is no result."""

from __future__ import annotations

from collections import Counter
from functools import partial

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QStackedWidget, QWidget

from faceviewer.ui.commands import ask_scans
from faceviewer.ui.icons import drawing
from faceviewer.ui.painting import RIGHT, draw_text
from faceviewer.ui.recognise import choosing
from faceviewer.ui.recognise.finding import Finding, verdict_of
from faceviewer.ui.recognise.gallery_state import GalleryState
from faceviewer.ui.recognise.search_state import SearchState
from faceviewer.ui.recognise.words import distance_in_words
from faceviewer.ui.theme import colours, font
from faceviewer.ui.widgets import ElidedLabel, EmptyState, Glyph, button, column, label, row
from faceviewer.ui.workbench import Workbench

CLASSIFIERS, LINE = 4, 19


def ranking_heading(finding: Finding) -> str:
    return "Candidates" if finding.match else "Nearest, none a match"


def limit_in_words(finding: Finding) -> str:
    found = finding.identification
    return f"distance, limit {distance_in_words(found.threshold)}" if found else ""


class VerdictView(QWidget):
    """`role` is that of the headline's label."""

    def __init__(self, role: str, icon_size: int) -> None:
        super().__init__()
        self._glyph = Glyph("circle-check", "ok", icon_size)
        self.headline, self.detail = ElidedLabel(role=role), label(role="muted", wrap=True)
        layout = row(self._glyph, column(self.headline, self.detail, spacing=1), spacing=12)
        layout.setStretch(1, 1)
        self.setLayout(layout)

    def show_finding(self, finding: Finding) -> None:
        verdict = verdict_of(finding)
        self._glyph.set_icon(verdict.icon, verdict.tone)
        self.headline.setText(verdict.headline)
        self.detail.setText(verdict.detail)


class VotesView(QWidget):
    """Whom each of the paper's four classifiers puts first."""

    def __init__(self, bench: Workbench) -> None:
        super().__init__()
        self._state, self._search = bench.shared(GalleryState), bench.shared(SearchState)
        self.setFixedHeight((CLASSIFIERS + 1) * LINE + 4)
        self.setToolTip(
            "The four classifiers of the paper's ssd matcher.\n"
            "Each always picks its nearest person, even for a stranger, so a vote is no match."
        )
        self._search.voted.connect(self.update)

    @property
    def votes(self) -> dict[str, str]:
        vote = self._search.vote
        return dict(vote.identification.scores.votes) if vote and vote.identification else {}

    def paintEvent(self, event: QPaintEvent) -> None:
        finding, vote, votes, c = self._search.finding, self._search.vote, self.votes, colours()
        match = finding.match if finding else None
        line = QRectF(0, 0, self.width(), LINE)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            draw_text(painter, line, "Classifiers' votes", c.muted, 12, bold=True)
            if not votes:
                excuse = (vote.refusal if vote else self._state.voters_trouble) or "Counting…"
                painter.setFont(font(12))
                painter.drawText(
                    self.rect().adjusted(0, 23, 0, 0), Qt.TextFlag.TextWordWrap, excuse
                )
                return
            assert vote and vote.identification
            count = max(Counter(votes.values()).values())
            tally = f"{count} of {len(votes)} agree"
            tally = tally if vote.identification.scores.majority else "no majority"
            draw_text(painter, line, tally if match else "nearest only", c.muted, 11, RIGHT)
            line.translate(0, 4)
            for classifier, subject in votes.items():
                line.translate(0, LINE)
                draw_text(painter, line, classifier[:1].upper() + classifier[1:], c.muted, 12)
                place = line.adjusted(122, 0, -19 if match else 0, 0)
                draw_text(
                    painter, place, subject, c.text if subject == match else c.muted, 12, RIGHT
                )
                if match:
                    mark = drawing("check", c.ok) if subject == match else drawing("x", c.warning)
                    mark.render(painter, QRectF(line.right() - 13, line.top() + 3, 13, 13))


class Waiting(QStackedWidget):
    """Says what is missing for a search, and offers the next step."""

    def __init__(self, bench: Workbench) -> None:
        super().__init__()
        self._bench = bench
        self._state, self._search = bench.shared(GalleryState), bench.shared(SearchState)
        self._no_gallery = EmptyState(
            "users",
            "Choose a gallery",
            "These are the people to search: a folder with a subfolder each, or a gallery file.",
            button("Folder…", partial(choosing.ask_gallery_folder, bench), primary=True),
            button("File…", partial(choosing.ask_gallery_file, bench)),
            button("Demo", bench.open_demo),
        )
        self._no_scan = EmptyState(
            "scan-face",
            "Open a scan",
            "It is matched against the gallery at once.",
            button("Open scan…", partial(ask_scans, bench), primary=True),
        )
        self._busy = EmptyState("search", "", "")
        again = button("Try again", self._state.reload)
        self._trouble = EmptyState("triangle-alert", "No search was made", "", again)
        for page in (self._no_gallery, self._no_scan, self._busy, self._trouble):
            self.addWidget(page)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        for signal in (self._state.changed, self._search.changed, bench.jobs.changed):
            signal.connect(self._refresh)
        self._refresh()

    @property
    def needs_user(self) -> bool:
        return self.currentWidget() is not self._busy

    def _refresh(self) -> None:
        state, jobs = self._state, self._bench.jobs
        page, title = self._busy, "Searching…"
        if jobs.is_running("demo"):
            title = "Making the demo…"
        elif state.is_loading:
            title = "Reading the gallery…"
        elif state.roster is None:
            page = self._no_gallery
        elif trouble := state.trouble or self._search.trouble:
            page = self._trouble
            page.text.setText(trouble)
        elif self._bench.document.current is None and not jobs.is_running("open"):
            page = self._no_scan
        self._busy.title.setText(title)
        self.setCurrentWidget(page)
