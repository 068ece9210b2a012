"""The probe beside the chosen candidate, where they differ, and the evidence."""

from __future__ import annotations

from dataclasses import replace

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFrame, QLayout, QWidget

from faceviewer.ui.commands import ask_scans
from faceviewer.ui.recognise.comparison import Comparison, compare
from faceviewer.ui.recognise.gallery_state import GalleryState
from faceviewer.ui.recognise.gauge import Gauge
from faceviewer.ui.recognise.region_bars import RegionBars
from faceviewer.ui.recognise.search_state import SearchState
from faceviewer.ui.recognise.stepping import step_probe
from faceviewer.ui.recognise.summary import VerdictView, VotesView
from faceviewer.ui.viewport.camera import Camera
from faceviewer.ui.viewport.scene import Scene, registered_pose
from faceviewer.ui.viewport.view import Viewport
from faceviewer.ui.widgets import action, button, column, frame, label, row, tool_button
from faceviewer.ui.workbench import Workbench

LANE = "recognise: compare"
FRONT = Camera(y_mm=0, reach_mm=112)


class CompareView(QWidget):
    def __init__(self, bench: Workbench) -> None:
        super().__init__()
        self._bench = bench
        self._state, self._search = bench.shared(GalleryState), bench.shared(SearchState)
        self.comparison: Comparison | None = None
        self.verdict = VerdictView("figure", 34)
        self.view = Viewport(panes=3)
        self.view.set_camera(FRONT)
        self.regions, self.gauge, self.votes = RegionBars(), Gauge(), VotesView(bench)
        self._synthetic = label("Synthetic", "chip")
        self._steps = [
            action(self, title, lambda by=by: step_probe(bench, by), keys, icon)  # type: ignore[misc]
            for title, by, keys, icon in (
                ("Previous probe", -1, "P", "chevron-left"),
                ("Next probe", 1, "N", "chevron-right"),
            )
        ]
        home = action(self, "Face forward", lambda: self.view.fly_to(FRONT), "Home", "rotate-ccw")
        top = row(
            self.verdict,
            self._synthetic,
            *map(tool_button, [home, *self._steps]),
            button("Open scan…", lambda: ask_scans(bench), "folder-open"),
            margins=(20, 12, 14, 12),
        )
        top.setStretch(0, 1)
        cards = row(
            _card(column(label("Gap by region, in mm", "heading"), self.regions, spacing=4)),
            _card(column(label("Distance to each person", "heading"), self.gauge)),
            _card(column(self.votes)),
            spacing=10,
            margins=(12, 0, 12, 12),
        )
        for place, share in enumerate((8, 5, 5)):
            cards.setStretch(place, share)
        self._evidence = frame(cards, "canvas")
        layout = column(frame(top, "bar"), self.view, self._evidence, spacing=0)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        for signal in (self._search.changed, self._search.chose, self._state.accuracy_changed):
            signal.connect(self._refresh)

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _refresh(self) -> None:
        finding, rank, shown = self._search.finding, self._search.chosen, self.comparison
        if shown and shown.finding is not finding:
            shown = self.comparison = None
        self._bench.jobs.cancel(LANE)
        for step in self._steps:
            step.setVisible(self._state.accuracy is not None)
        is_due = finding and finding.candidates and not (shown and shown.rank == rank)
        if finding and is_due and self.isVisible():
            self._bench.jobs.submit(
                LANE, lambda _: compare(finding, rank), self._accept, on_error=self._fail
            )
        self._draw()

    def _accept(self, comparison: Comparison) -> None:
        self.comparison = comparison
        self._draw()

    def _fail(self, message: str) -> None:
        self.comparison = None
        self._bench.report_error(message)
        self._draw()

    def _draw(self) -> None:
        finding, current, shown = (
            self._search.finding,
            self._bench.document.current,
            self.comparison,
        )
        self.regions.show_regions(shown.regions_mm if shown else {})
        self.gauge.show_finding(finding, shown.rank if shown else None)
        if finding is None or current is None:
            self.view.show_scenes([None])
            return
        self.verdict.show_finding(finding)
        self._synthetic.setVisible(
            self._state.is_synthetic or self._bench.is_synthetic(current.path)
        )
        self._evidence.setVisible(bool(finding.candidates))
        pose = registered_pose(current.surface, finding.analysis)
        probe = Scene(current.surface, pose, caption=f"Probe: {current.name}", textured=False)
        if shown:
            subject = finding.candidates[shown.rank].subject
            standing = "Match" if subject == finding.match else "Not a match"
            candidate = replace(shown.candidate, caption=f"{standing}: {subject}")
            self.view.show_scenes([probe, candidate, shown.difference])
        else:
            self.view.show_scenes([probe, None, None] if finding.candidates else [probe])


def _card(layout: QLayout) -> QFrame:
    layout.setContentsMargins(14, 10, 14, 10)
    return frame(layout, "card")
