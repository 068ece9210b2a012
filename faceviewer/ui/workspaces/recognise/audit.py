"""Lists a gallery's contradictions, each as the two faces side by side."""

from __future__ import annotations

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QDialog

from faceviewer.gallery.contradictions import Contradiction, audit_gallery
from faceviewer.pipeline.result import ScanResult
from faceviewer.ui.panels import dialogs
from faceviewer.ui.panels.cards import Card, CardList
from faceviewer.ui.state.app_state import AppState
from faceviewer.ui.state.jobs import Job
from faceviewer.ui.widgets.layout import STRETCH, column, row
from faceviewer.ui.widgets.makers import button, label

LANE = "gallery: audit"
KINDS = {"same face": "One face under two names", "different face": "Two faces under one name"}
ADVICE = {
    "same face": "If they are one person, rename one to the other, or move the scan.",
    "different face": "Move or remove the scan that does not belong.",
}


class AuditDialog(QDialog):
    person_chosen = Signal(str)

    def __init__(self, state: AppState) -> None:
        super().__init__(dialogs.owner())
        self._state = state
        self.found: list[Contradiction] = []
        self.setWindowTitle("Check the gallery")
        self.summary = label("Checking…", "title")
        self.advice = label("Each scan's face is compared with its name.", "muted", wrap=True)
        portraits = state.portraits
        self.findings = CardList(portraits, "Contradictions", 60)
        self.findings.setFixedWidth(280)
        self.pair = CardList(portraits, "The two scans", 260, 200)
        self.pair.setSelectionMode(CardList.SelectionMode.SingleSelection)
        self.pair.setMinimumSize(440, 270)
        self.show_person = button("Go to this person", self._choose, primary=True)
        close = button("Close", self.reject)
        self.setLayout(
            column(
                self.summary,
                self.advice,
                row(self.findings, self.pair, spacing=12),
                row(STRETCH, close, self.show_person),
                spacing=10,
                margins=18,
            )
        )
        self.layout().setSizeConstraint(self.layout().SizeConstraint.SetFixedSize)  # type: ignore[union-attr]
        self.advice.setMinimumWidth(420)
        self.findings.selectionModel().currentChanged.connect(self._show_pair)
        self.pair.doubleClicked.connect(self._choose)
        self.finished.connect(self._end)
        gallery_state = state.gallery
        gallery_state.listed.connect(self.reject)
        self._show_parts()

        assert gallery_state.roster is not None
        scans, settings = gallery_state.roster.scans, state.document.settings

        def work(job: Job) -> list[Contradiction]:

            return audit_gallery(scans, settings, job.batch())

        state.jobs.submit(LANE, work, self._list, title="Checking the gallery", on_error=self._fail)

    def _list(self, found: list[Contradiction]) -> None:
        self.found = found
        self.summary.setText(f"{len(found) or 'No'} contradiction{'s' * (len(found) != 1)}")
        self.advice.setText("Every face that is clear enough to judge agrees with its name.")
        people = (
            dict.fromkeys(self._state.person_name(e.subject) for e in _pair_of(c)) for c in found
        )
        self.findings.show_cards(
            [" and ".join(names) for names in people],
            lambda place: Card(found[place].scan, KINDS[found[place].kind], "warning"),
        )
        self.findings.select(0)
        self._show_parts()

    def _fail(self, message: str) -> None:
        self.summary.setText("The gallery could not be checked")
        self.advice.setText(self._state.of_trouble(message))

    def _show_parts(self) -> None:
        for part in (self.findings, self.pair, self.show_person):
            part.setVisible(bool(self.found))
        if owner := self.parentWidget():
            self.adjustSize()
            self.move(owner.geometry().center() - self.rect().center())

    def _show_pair(self) -> None:
        found = self.found[self.findings.currentIndex().row()]
        entries = _pair_of(found)
        self.advice.setText(f"{KINDS[found.kind]}. {ADVICE[found.kind]}")
        self.pair.show_cards(
            [self._state.person_name(entry.subject) for entry in entries],
            lambda place: Card(entries[place], self._state.unless_hidden(entries[place].name, "")),
        )
        self.pair.select(0)

    def _choose(self) -> None:
        self.person_chosen.emit(self.pair.card_at(self.pair.currentIndex().row()).entry.subject)
        self.accept()

    def _end(self) -> None:
        self._state.jobs.cancel(LANE)
        self.deleteLater()


def _pair_of(found: Contradiction) -> tuple[ScanResult, ScanResult]:
    return found.scan, found.other
