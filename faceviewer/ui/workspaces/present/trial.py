"""The open scan as the presenter has disturbed it, and what the gallery makes of that."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np
from PySide6.QtCore import QObject, Signal

from faceviewer.analysis.disturb import UNDISTURBED, Disturbance, disturb, head_turn, scanner_frame
from faceviewer.analysis.stages import Analysis
from faceviewer.core.geometry import apply
from faceviewer.core.scan import Scan
from faceviewer.evaluation.lookalike import LookAlike, look_alike
from faceviewer.evaluation.summary import Summary, summarise
from faceviewer.gallery.search import OpenGallery, Search
from faceviewer.pipeline.source import analyse
from faceviewer.ui.panels.comparison import enrolled_scene, mask_surface
from faceviewer.ui.state.app_state import AppState
from faceviewer.ui.state.derived import Derived, Plan
from faceviewer.ui.state.document import OpenScan
from faceviewer.ui.state.jobs import Job
from faceviewer.ui.viewport.framing import head_points
from faceviewer.ui.viewport.scene import PIVOT_MM, Scene
from faceviewer.ui.viewport.surface import Surface, prepare_surface
from faceviewer.ui.widgets.theme import COVERED, SKIN, rgb_of

SETTLE_S = 0.1


@dataclass(frozen=True, eq=False)
class Take:
    """One version of the open scan. `frame` puts any version before the scanner.

    With a `look_alike`, that stands in for the scan of `opened`, and `imitated` is its model.
    """

    opened: OpenScan
    disturbance: Disturbance
    scan: Scan
    surface: Surface
    frame: np.ndarray
    rgb: np.ndarray | None = None
    look_alike: LookAlike | None = None
    imitated: Scene | None = None

    @property
    def likeness(self) -> float | None:
        return self.look_alike.likeness if self.look_alike else None

    @cached_property
    def head(self) -> np.ndarray:
        """What the camera frames. Only a registered scan has it."""
        assert self.opened.analysis.registration is not None
        return head_points(self.opened.surface, self.opened.analysis.registration)


@dataclass(frozen=True, eq=False)
class TrialResult:
    """A take's own analysis, its search once there is a gallery, and the face that it matched.

    `mended` is the face as it is compared: cropped, with spikes removed and small holes filled.
    """

    analysis: Analysis
    mended: Scene | None
    finding: Search | None = None
    matched: Scene | None = None


class Trial(QObject):
    """`take` may lag a moving slider. `outcome` is None unless it is of exactly what is wanted."""

    changed = Signal()

    def __init__(self, state: AppState, parent: QObject) -> None:
        super().__init__(parent)
        self._document, self._gallery, self._sync = (
            state.document,
            state.gallery,
            state.recomputer.sync,
        )
        self._wanted: dict[OpenScan | None, Disturbance] = {}
        self._likeness: dict[OpenScan | None, float | None] = {}
        self._active = False
        self._untouched = lru_cache(maxsize=1)(_untouched)
        self._rescan = Derived(state.recomputer, self._plan_rescan, follows=True)
        self._outcome = Derived(state.recomputer, self._plan_outcome)
        self._wants_summary = False
        self.summary = Derived(state.recomputer, self._plan_summary, has_error_view=True)
        self.summary.changed.connect(self.changed)
        self._rescan.changed.connect(self._follow_rescan)
        self._outcome.changed.connect(self.changed)

    @property
    def disturbance(self) -> Disturbance:
        """Another scan starts undisturbed."""
        return (
            self._wanted.get(self._document.loaded, UNDISTURBED)
            if self.can_disturb
            else UNDISTURBED
        )

    @property
    def likeness(self) -> float | None:
        """Of the look-alike who takes the scan's place; None if there is none."""
        return self._likeness.get(self._document.loaded) if self.can_disturb else None

    @property
    def take(self) -> Take | None:
        opened = self._document.current if self._active else None
        return (self._rescan.value or self._untouched(opened)) if opened else None

    @property
    def outcome(self) -> TrialResult | None:
        return self._outcome.value

    @property
    def can_disturb(self) -> bool:
        current = self._document.current
        return bool(current and current.analysis.registration)

    @property
    def finding(self) -> Search | None:
        return self.outcome.finding if self.outcome else None

    def set_active(self, active: bool) -> None:
        """Work only while on show."""
        self._active = active
        self._sync(self.changed)

    def ask_for_summary(self) -> None:
        """It searches for every probe again, so it waits until it is needed."""
        self._wants_summary = True
        self._sync()

    def set_disturbance(self, disturbance: Disturbance) -> None:
        if self.can_disturb and disturbance != self.disturbance:
            self._wanted = {self._document.loaded: disturbance}
            self._sync(self.changed)

    def set_likeness(self, likeness: float | None) -> None:
        if self.can_disturb and likeness != self.likeness:
            self._likeness = {self._document.loaded: likeness}
            self._sync(self.changed)

    def reset(self) -> None:
        self._wanted, self._likeness = {}, {}
        self._sync(self.changed)

    @property
    def raw_pose(self) -> np.ndarray:
        """As the scanner sees it. The turn follows its slider before the new take is there."""
        assert self.take is not None
        take, wanted_deg = self.take, self.disturbance.turn_deg
        pose = head_turn(wanted_deg - take.disturbance.turn_deg) @ take.frame
        if registration := take.opened.analysis.registration:
            middle = apply(np.linalg.inv(registration.transform), PIVOT_MM)
            pose[:3, 3] += PIVOT_MM - apply(head_turn(wanted_deg) @ take.frame, middle)
        return pose

    @property
    def frontal_pose(self) -> np.ndarray:
        """As the take's own analysis has it; until that is there, with the turn undone."""
        assert self.take is not None
        take = self.take
        registration = (self.outcome or take.opened).analysis.registration
        if registration is None:
            return self.raw_pose
        if self.outcome:
            return registration.transform
        turned = head_turn(take.disturbance.turn_deg) @ take.frame
        return registration.transform @ np.linalg.inv(turned) @ take.frame

    def _plan_rescan(self) -> Plan[Take]:
        opened, wanted = self._document.current, self.disturbance
        likeness, gallery = self.likeness, self._gallery.opened.value
        if not (self._active and opened):
            return None
        if likeness is not None and gallery:
            found = self._gallery.search.value

            def work(_: Job) -> Take:
                match = (found or gallery.search(opened.analysis)).match
                # With no match, the nearest person would tell the audience whom the scan resembles.
                return _imitating(opened, gallery, match or gallery.people[0], likeness, wanted)

            return ((opened, gallery), wanted, likeness), work
        if wanted == UNDISTURBED:
            return None
        return (opened, wanted), lambda _: _rescanned(opened, wanted)

    def _follow_rescan(self) -> None:
        if self._rescan.error:
            self._wanted, self._likeness = {}, {}
        self._sync(self.changed)

    def _plan_summary(self) -> Plan[Summary]:
        gallery, run = self._gallery.opened.value, self._gallery.accuracy.value
        if not (self._active and self._wants_summary and gallery) or self._gallery.is_testing:
            return None
        return (gallery, run), lambda job: summarise(gallery, run, job.batch())

    def _plan_outcome(self) -> Plan[TrialResult]:
        take, gallery = self.take, self._gallery.opened.value
        if take is None or (take.disturbance, take.likeness) != (self.disturbance, self.likeness):
            return None
        return (take.opened, take, gallery), lambda job: _search(job, take, gallery)


def _untouched(opened: OpenScan) -> Take:
    registration = opened.analysis.registration
    frame = scanner_frame(registration) if registration else opened.surface.framing
    return Take(opened, UNDISTURBED, opened.scan, opened.surface, frame)


def _rescanned(opened: OpenScan, wanted: Disturbance) -> Take:
    disturbed, rgb = disturb(opened.analysis, wanted), None
    if wanted.occludes:
        rgb = np.array([rgb_of(SKIN), rgb_of(COVERED)], np.uint8)[disturbed.on_cover.astype(int)]
    surface = prepare_surface(disturbed.scan)
    return Take(opened, wanted, disturbed.scan, surface, _untouched(opened).frame, rgb)


def _imitating(
    opened: OpenScan, gallery: OpenGallery, person: str, likeness: float, wanted: Disturbance
) -> Take:
    double = look_alike(gallery, person, likeness)
    stand_in = OpenScan.of(opened.path, analyse(double.scan, gallery.settings))
    take = _untouched(stand_in) if wanted == UNDISTURBED else _rescanned(stand_in, wanted)
    imitated = Scene(mask_surface(gallery.face(double.entry).depth), np.eye(4))
    return replace(take, look_alike=double, imitated=imitated)


def _search(job: Job, take: Take, gallery: OpenGallery | None) -> TrialResult:
    """A disturbed scan is analysed from nothing, with no hint from the original."""

    analysis = take.opened.analysis
    if take.disturbance != UNDISTURBED:
        job.pause(SETTLE_S)
        analysis = analyse(take.scan, analysis.settings)
    if gallery is None or gallery.settings != analysis.settings:
        return TrialResult(analysis, _mended(analysis))
    job.check()
    finding = gallery.search(analysis)
    matched = enrolled_scene(finding, 0) if finding.match else None
    return TrialResult(analysis, _mended(analysis), finding, matched)


def _mended(analysis: Analysis) -> Scene | None:
    if analysis.registration is None or analysis.depth is None:
        return None
    # The depth image is in the registered frame already, so its layers need no turning.
    in_place = replace(analysis, registration=replace(analysis.registration, transform=np.eye(4)))
    return Scene(mask_surface(analysis.depth), np.eye(4), in_place)
