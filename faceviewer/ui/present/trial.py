"""The open scan as the presenter has disturbed it, and what the gallery makes of that."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QObject, Signal

from faceviewer.disturb import UNDISTURBED, Disturbance, disturb, head_turn, scanner_frame
from faceviewer.errors import FaceviewerError
from faceviewer.geometry import apply
from faceviewer.ui.jobs import Job
from faceviewer.ui.loading import OpenScan
from faceviewer.ui.recognise.comparison import enrolled_scene, mask_surface
from faceviewer.ui.recognise.finding import Finding, find
from faceviewer.ui.recognise.gallery_state import GalleryState
from faceviewer.ui.theme import COVERED, SKIN, rgb_of
from faceviewer.ui.viewport.scene import PIVOT_MM, Scene
from faceviewer.ui.viewport.surface import Surface, prepare_surface
from faceviewer.ui.workbench import Workbench

if TYPE_CHECKING:
    from faceviewer.analysis import Analysis
    from faceviewer.gallery import OpenGallery
    from faceviewer.scan import Scan

RESCAN, SEARCH = "present: rescan", "present: search"
SETTLE_S = 0.1
FEWEST_POINTS = 10


@dataclass(frozen=True, eq=False)
class Take:
    """One version of the open scan. `frame` puts any version before the scanner."""

    opened: OpenScan
    disturbance: Disturbance
    scan: Scan
    surface: Surface
    frame: np.ndarray
    rgb: np.ndarray | None = None


@dataclass(frozen=True, eq=False)
class Outcome:
    """A take's own analysis, its search once there is a gallery, and the face that it matched.

    `mended` is the face as it is compared: cropped, with spikes removed and small holes filled.
    """

    analysis: Analysis
    mended: Scene | None
    finding: Finding | None = None
    matched: Scene | None = None


class Trial(QObject):
    """`take` may lag a moving slider. `outcome` is None unless it is of exactly what is wanted."""

    changed = Signal()

    def __init__(self, bench: Workbench, parent: QObject) -> None:
        super().__init__(parent)
        self._bench, self._jobs = bench, bench.jobs
        self._state = bench.shared(GalleryState)
        self.disturbance = UNDISTURBED
        self.take: Take | None = None
        self.outcome: Outcome | None = None
        self._active = False
        bench.document.opened.connect(self._start_afresh)
        bench.document.changed.connect(self._follow_document)
        self._state.changed.connect(self._follow_gallery)

    @property
    def can_disturb(self) -> bool:
        return bool(self.take and self.take.opened.analysis.registration)

    @property
    def finding(self) -> Finding | None:
        return self.outcome.finding if self.outcome else None

    def set_active(self, active: bool) -> None:
        """Work only while on show."""
        self._active = active
        self._follow_document()

    def set_disturbance(self, disturbance: Disturbance) -> None:
        if self.can_disturb and disturbance != self.disturbance:
            self.disturbance = disturbance
            self._catch_up()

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

    def _start_afresh(self) -> None:
        self.disturbance = UNDISTURBED

    def _follow_gallery(self) -> None:
        if self.finding is None or self.finding.gallery is not self._state.gallery:
            self._catch_up()

    def _follow_document(self) -> None:
        opened = self._bench.document.current if self._active else None
        self._jobs.cancel(RESCAN)
        self.take = _untouched(opened) if opened else None
        if self.take and not self.can_disturb:
            self.disturbance = UNDISTURBED
        self._catch_up()

    def _catch_up(self) -> None:
        """Let a rescan in progress finish, so that a moving slider is followed."""
        take, wanted, gallery = self.take, self.disturbance, self._state.gallery
        self._jobs.cancel(SEARCH)
        self.outcome = None
        if take and not self._jobs.is_running(RESCAN):
            if take.disturbance != wanted:
                self._jobs.submit(
                    RESCAN, lambda _: _rescanned(take, wanted), self._adopt, on_error=self._fail
                )
            else:
                self._jobs.submit(
                    SEARCH,
                    lambda job: _search(job, take, gallery),
                    self._accept,
                    on_error=self._give_up,
                )
        self.changed.emit()

    def _adopt(self, take: Take) -> None:
        self.take = take
        self._catch_up()

    def _fail(self, message: str) -> None:
        self._bench.report_error(message)
        self.disturbance = UNDISTURBED
        self._follow_document()

    def _give_up(self, message: str) -> None:
        assert self.take is not None
        analysis, gallery = self.take.opened.analysis, self._state.gallery
        self._bench.report_error(message)
        finding = Finding(analysis, gallery, refusal=message) if gallery else None
        self._accept(Outcome(analysis, None, finding))

    def _accept(self, outcome: Outcome) -> None:
        self.outcome = outcome
        self.changed.emit()


def _untouched(opened: OpenScan) -> Take:
    registration = opened.analysis.registration
    frame = scanner_frame(registration) if registration else opened.surface.framing
    return Take(opened, UNDISTURBED, opened.scan, opened.surface, frame)


def _rescanned(take: Take, wanted: Disturbance) -> Take:
    registration = take.opened.analysis.registration
    if wanted == UNDISTURBED or registration is None:
        return _untouched(take.opened)
    disturbed = disturb(take.opened.scan, registration, wanted)
    if len(disturbed.scan.points) < FEWEST_POINTS:
        raise FaceviewerError("The scanner would see nothing of this scan from there.")
    rgb = None
    if wanted.cover:
        rgb = np.array([rgb_of(SKIN), rgb_of(COVERED)], np.uint8)[disturbed.on_cover.astype(int)]
    surface = prepare_surface(disturbed.scan)
    return replace(take, disturbance=wanted, scan=disturbed.scan, surface=surface, rgb=rgb)


def _search(job: Job, take: Take, gallery: OpenGallery | None) -> Outcome:
    """A disturbed scan is analysed from nothing, with no hint from the original."""
    from faceviewer.analysis import analyse

    analysis = take.opened.analysis
    if take.disturbance != UNDISTURBED:
        job.cancelled.wait(SETTLE_S)
        job.check()
        analysis = analyse(take.scan, analysis.settings)
    if gallery is None or gallery.settings != analysis.settings:
        return Outcome(analysis, _mended(analysis))
    job.check()
    finding = find(gallery, analysis, take.opened.key)
    matched = enrolled_scene(finding, 0) if finding.match else None
    return Outcome(analysis, _mended(analysis), finding, matched)


def _mended(analysis: Analysis) -> Scene | None:
    if analysis.registration is None or analysis.depth is None:
        return None
    # The depth image is in the registered frame already, so its layers need no turning.
    in_place = replace(analysis, registration=replace(analysis.registration, transform=np.eye(4)))
    return Scene(mask_surface(analysis.depth), np.eye(4), in_place)
