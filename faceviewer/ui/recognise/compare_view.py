"""The probe beside the chosen candidate, where they differ, and the evidence."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFrame, QWidget

from faceviewer.ui.commands import ask_scans
from faceviewer.ui.recognise.comparison import Comparison, compare
from faceviewer.ui.recognise.difference import difference_scale
from faceviewer.ui.recognise.editing import Editor
from faceviewer.ui.recognise.gallery_state import VOTING_MATCHERS, GalleryState
from faceviewer.ui.recognise.gauge import Gauge
from faceviewer.ui.recognise.names import Names
from faceviewer.ui.recognise.probe_state import ProbeState
from faceviewer.ui.recognise.regions import RegionScores
from faceviewer.ui.recognise.search_state import SearchState
from faceviewer.ui.recognise.verdict import VerdictView
from faceviewer.ui.recognise.votes import VotesView
from faceviewer.ui.viewport.camera import Camera
from faceviewer.ui.viewport.scene import Scene, registered_pose
from faceviewer.ui.viewport.view import Viewport
from faceviewer.ui.widgets import action, button, column, frame, label, row, tool_button
from faceviewer.ui.workbench import Workbench

LANE = "recognise: compare"
FRONT = Camera(y_mm=0, reach_mm=110)
CARD_SHARES = (8, 5, 7)


class CompareView(QWidget):
    def __init__(self, bench: Workbench) -> None:
        super().__init__()
        self._bench, self._probes = bench, bench.shared(ProbeState)
        self._state, self._search = bench.shared(GalleryState), bench.shared(SearchState)
        self.comparison: Comparison | None = None
        self.verdict = VerdictView(bench, "figure", 34)
        self.view = Viewport(panes=3)
        self.view.set_camera(FRONT)
        self.regions, self.gauge = RegionScores(), Gauge()
        self.votes = VotesView(bench, scored=True)
        self.synthetic = label(role="chip")
        self._steps = [
            action(self, "Previous probe", partial(self._probes.step, -1), "P", "chevron-left"),
            action(self, "Next probe", partial(self._probes.step, 1), "N", "chevron-right"),
        ]
        home = action(self, "Face forward", partial(self.view.fly_to, FRONT), "1", "rotate-ccw")
        enrol = bench.shared(Editor).add_open_scan
        self.enrol = button("Enrol…", enrol, "user-plus", "Add this scan to the gallery")
        top = row(
            self.verdict,
            self.synthetic,
            *map(tool_button, [home, *self._steps]),
            self.enrol,
            button("Open scan…", partial(ask_scans, bench), "folder-open", "Open scan  (Ctrl+O)"),
            margins=(20, 12, 14, 12),
        )
        top.setStretch(0, 1)
        distances = column(label("Distance to each person", "heading"), self.gauge)
        distances.setStretch(1, 1)
        cards = row(
            _card(self.regions, top=6),
            _card(frame(distances)),
            _card(self.votes),
            spacing=10,
            margins=(12, 0, 12, 12),
        )
        for place, share in enumerate(CARD_SHARES):
            cards.setStretch(place, share)
        self._evidence = frame(cards, "canvas")
        layout = column(frame(top, "bar"), self.view, self._evidence, spacing=0)
        layout.setStretch(1, 1)
        self.setLayout(layout)

        self._search.changed.connect(self._refresh)
        self._search.chose.connect(self._refresh)
        for signal in (self._search.voted, self._probes.changed, bench.names_switched):
            signal.connect(self._draw)
        bench.document.settings_changed.connect(self._suit_matcher)
        self._suit_matcher()

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _suit_matcher(self) -> None:
        votes = self._bench.document.settings.matcher in VOTING_MATCHERS
        self.regions.kind.set_current("ssd" if votes else "gap")

    def _refresh(self) -> None:
        finding, rank, shown = self._search.finding, self._search.chosen, self.comparison
        if shown and shown.finding is not finding:
            shown = self.comparison = None
        self._bench.jobs.cancel(LANE)
        is_due = finding and finding.candidates and not (shown and shown.rank == rank)
        current = self._bench.document.current
        if finding and current and is_due and self.isVisible():
            self._bench.jobs.submit(
                LANE,
                lambda _: compare(finding, rank, current.surface),
                self._accept,
                on_error=self._fail,
            )
        self._draw()

    def _accept(self, comparison: Comparison | None) -> None:
        self.comparison = comparison
        self._draw()

    def _fail(self, message: str) -> None:
        self._bench.report_error(message)
        self._accept(None)

    def _draw(self) -> None:
        finding, vote, shown = self._search.finding, self._search.vote, self.comparison
        if shown and shown.finding is not finding:
            shown = None
        scores = vote.scores_of(shown.subject, "region") if vote and shown else {}
        scale = difference_scale(self._bench.document.settings.matcher)
        self.regions.show_scores(shown.regions_mm if shown else {}, scale, scores)
        has_scores = bool(self._state.voters or not self._state.voters_trouble)
        self.regions.kind.buttons["ssd"].setEnabled(has_scores)
        self.gauge.show_finding(finding, shown.rank if shown else None)
        self._evidence.setHidden(finding is not None and not finding.candidates)
        for step in self._steps:
            step.setVisible(bool(self._probes.files))
        can_enrol = self._state.roster and self._state.roster.file and finding and finding.face
        self.enrol.setVisible(bool(can_enrol and finding and not finding.is_enrolled))
        self.synthetic.setText(self._what_is_synthetic())
        self.synthetic.setVisible(bool(self.synthetic.text()))
        self.view.show_scenes(self._scenes(shown) if self.isVisible() else [])

    def _what_is_synthetic(self) -> str:
        current = self._bench.document.current
        if current and self._bench.is_synthetic(current.path):
            return "Synthetic faces" if self._state.is_synthetic else "Synthetic probe"
        return "Synthetic gallery" * self._state.is_synthetic

    def _scenes(self, shown: Comparison | None) -> list[Scene | None]:
        current, finding = self._bench.document.current, self._search.finding
        if current is None:
            return []
        names, pose = self._bench.shared(Names), registered_pose(current.surface, current.analysis)
        caption = f"Probe: {self._bench.name_of(current.path, current.name)}"
        probe = Scene(current.surface, pose, caption=caption, textured=False)
        if shown is None:
            return [probe] if finding and not finding.candidates else [probe, None, None]
        standing = "Match" if shown.subject == shown.finding.match else "Not a match"
        candidate = replace(shown.candidate, caption=f"{standing}: {names.of(shown.subject)}")
        return [probe, candidate, shown.difference]


def _card(content: QWidget, top: int = 12) -> QFrame:
    return frame(column(content, margins=(14, top, 14, 10)), "card")
