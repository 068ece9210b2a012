"""The probe beside the chosen candidate, where they differ, and the evidence."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFrame, QWidget

from faceviewer.ui.panels.choosing import ask_scans
from faceviewer.ui.panels.comparison import Comparison, compare
from faceviewer.ui.panels.editing import Editor
from faceviewer.ui.panels.gauge import Gauge
from faceviewer.ui.panels.verdict import VerdictView
from faceviewer.ui.panels.votes import VotesView
from faceviewer.ui.state.app_state import AppState
from faceviewer.ui.state.derived import Derived, Plan
from faceviewer.ui.state.gallery import VOTING_MATCHERS
from faceviewer.ui.viewport.camera import Camera
from faceviewer.ui.viewport.framing import framed, head_points
from faceviewer.ui.viewport.keys import add_camera_keys
from faceviewer.ui.viewport.scene import Scene, registered_pose
from faceviewer.ui.viewport.view import Viewport
from faceviewer.ui.widgets.colour_scale import difference_scale
from faceviewer.ui.widgets.layout import column, frame, row
from faceviewer.ui.widgets.makers import action, button, label, tool_button
from faceviewer.ui.workspaces.recognise.regions import RegionScores
from faceviewer.ui.workspaces.recognise.textures import TexturesView

FRONT = Camera(y_mm=0, reach_mm=110)
CARD_SHARES = (8, 5, 7)


class CompareView(QWidget):
    def __init__(self, state: AppState) -> None:
        super().__init__()
        self._state, self._gallery = state, state.gallery
        self._comparison = Derived(state.recomputer, self._plan, follows=True)
        self.verdict = VerdictView(state, "figure", 34)
        self.view = Viewport(panes=3)
        self._framed: Path | None = None
        add_camera_keys(self, self.view)
        self.regions, self.gauge = RegionScores(), Gauge()
        self.votes = VotesView(state, scored=True)
        self.textures = TexturesView()
        self.synthetic = label(role="chip")
        self._steps = [
            action(
                self, "Previous probe", partial(self._gallery.step_probe, -1), "P", "chevron-left"
            ),
            action(self, "Next probe", partial(self._gallery.step_probe, 1), "N", "chevron-right"),
        ]
        home = action(
            self, "Face forward", lambda: self.view.fly_to(self._front()), "1", "rotate-ccw"
        )
        enrol = Editor(state).add_open_scan
        self.enrol = button("Enrol…", enrol, "user-plus", "Add this scan to the gallery")
        top = row(
            self.verdict,
            self.synthetic,
            *map(tool_button, [home, *self._steps]),
            self.enrol,
            button("Open scan…", partial(ask_scans, state), "folder-open", "Open scan  (Ctrl+O)"),
            margins=(20, 12, 14, 12),
        )
        top.setStretch(0, 1)
        distances = column(label("Distance to each person", "heading"), self.gauge)
        distances.setStretch(1, 1)
        cards = row(
            _card(self.regions, top=6),
            _card(frame(distances)),
            _card(frame(column(self.votes, self.textures))),
            spacing=10,
            margins=(12, 0, 12, 12),
        )
        for place, share in enumerate(CARD_SHARES):
            cards.setStretch(place, share)
        self._evidence = frame(cards, "canvas")
        layout = column(frame(top, "bar"), self.view, self._evidence, spacing=0)
        layout.setStretch(1, 1)
        self.setLayout(layout)

        for signal in (
            self._comparison.changed,
            self._gallery.voted,
            self._gallery.tested,
            state.names_switched,
        ):
            signal.connect(self._draw)
        state.document.settings_changed.connect(self._suit_matcher)
        self._suit_matcher()

    def showEvent(self, event: QShowEvent) -> None:
        self._state.recomputer.sync()
        self._draw()

    def _suit_matcher(self) -> None:
        settings = self._state.document.settings
        self.regions.kind.set_current("ssd" if settings.matcher in VOTING_MATCHERS else "gap")
        self.votes.setHidden(settings.reads_colour)
        self.textures.setHidden(not settings.reads_colour)

    @property
    def comparison(self) -> Comparison | None:
        return self._comparison.value

    def _plan(self) -> Plan[Comparison]:
        finding, rank, current = (
            self._gallery.search.value,
            self._gallery.chosen,
            self._state.document.current,
        )
        inputs = finding and (finding.gallery, finding.analysis), rank
        is_wanted = self.isVisible() or inputs == self._comparison.inputs
        if not (is_wanted and finding and finding.candidates and current):
            return None
        return inputs, lambda _: compare(finding, rank, current.surface)

    def _draw(self) -> None:
        finding, vote, shown = self._gallery.search.value, self._gallery.vote.value, self.comparison
        scores = vote.scores_of(shown.subject, "region") if vote and shown else {}
        scale = difference_scale(self._state.document.settings.matcher)
        self.regions.show_scores(shown.regions_mm if shown else {}, scale, scores)
        has_scores = bool(self._gallery.voters.value or not self._gallery.voters.error)
        self.regions.kind.buttons["ssd"].setEnabled(has_scores)
        self.textures.show_comparison(shown)
        self.gauge.show_finding(finding, shown.rank if shown else None)
        self._evidence.setHidden(finding is not None and not finding.candidates)
        for step in self._steps:
            step.setVisible(bool(self._gallery.probe_files))
        can_enrol = self._gallery.roster and self._gallery.roster.file and finding and finding.face
        self.enrol.setVisible(bool(can_enrol and finding and not finding.is_enrolled))
        self.synthetic.setText(self._what_is_synthetic())
        self.synthetic.setVisible(bool(self.synthetic.text()))
        current = self._state.document.current
        if current and self.isVisible() and current.path != self._framed:
            self._framed = current.path
            self.view.set_camera(self._front())
        self.view.show_scenes(self._scenes(shown) if self.isVisible() else [])

    def _front(self) -> Camera:
        current = self._state.document.current
        if current is None or (registration := current.analysis.registration) is None:
            return FRONT
        return framed(FRONT, head_points(current.surface, registration), [registration.transform])

    def _what_is_synthetic(self) -> str:
        current = self._state.document.current
        if current and current.is_synthetic:
            return "Synthetic faces" if self._gallery.is_synthetic else "Synthetic probe"
        return "Synthetic gallery" * self._gallery.is_synthetic

    def _scenes(self, shown: Comparison | None) -> list[Scene | None]:
        current, finding = self._state.document.current, self._gallery.search.value
        if current is None:
            return []
        names, pose = self._state, registered_pose(current.surface, current.analysis)
        caption = f"Probe: {self._state.name_of(current.path, current.name)}"
        probe = Scene(current.surface, pose, caption=caption, textured=False)
        if shown is None:
            return [probe] if finding and not finding.candidates else [probe, None, None]
        standing = "Match" if shown.subject == shown.finding.match else "Not a match"
        candidate = replace(
            shown.candidate, caption=f"{standing}: {names.person_name(shown.subject)}"
        )
        return [probe, candidate, shown.difference]


def _card(content: QWidget, top: int = 12) -> QFrame:
    return frame(column(content, margins=(14, top, 14, 10)), "card")
