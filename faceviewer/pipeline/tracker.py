"""Follow whoever is before a camera, tell one person from the next, and merge each one's frames."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from faceviewer.analysis.stages import analyse_scan
from faceviewer.core.frames import Frame
from faceviewer.core.geometry import angle_between_deg
from faceviewer.core.problems import Cause, Problem, Stage, Status
from faceviewer.core.scan import Capture
from faceviewer.core.threads import one_thread
from faceviewer.matching.matcher import Template
from faceviewer.model.face_model import load_model
from faceviewer.pipeline.sitter import MIN_AGREEMENT, SETTINGS, Sitter, template_of
from faceviewer.pipeline.tracking import MAX_ABSENCE_S, TrackedFrame, scan_of_frame
from faceviewer.registration.detection import HEAD_CENTRE_MM
from faceviewer.registration.fusion import Measurement
from faceviewer.registration.gauss_newton import FitState
from faceviewer.registration.quality import no_face
from faceviewer.registration.result import LANDMARK_NAMES, FaceFit
from faceviewer.registration.tracking import (
    TrackedFit,
    extrapolated,
    registered_transform,
)

FULL_AGREEMENT, FULL_COVERAGE, MIN_WHOLE_COVERAGE = 0.9, 0.7, 0.3
# Set on real frames: one camera's errors make strangers alike, to a log ratio of 9. Between these
# two, a face is kept apart but not reported as another person.
SAME_LOG_RATIO, OTHER_LOG_RATIO = np.log(50_000), np.log(50)
MAX_SITTERS = 8
THOROUGH_EVERY = 15  # of a clip's frames in a row with no face, one gets the whole search
# A scene with no face is not searched again until this share of it has moved by this much.
MOVED_SHARE, MOVED, EMPTY_STEP = 0.002, 0.05, 4
EXTRA_FITS, MAX_JUMP_MM, MAX_JUMP_DEG, VERIFIED_EVERY = 2, 13.0, 13.0, 60
# Live, a search waits this long for someone to stop walking, or they are gone when it ends.
WALKING_SHARE, MAX_WAIT_S = 0.01, 0.5
RETRY_S = 3.0  # or until this much later, in case a face that keeps still was missed
FACE_STAGES = (Stage.NOSE_TIP, Stage.REGISTRATION)


class Tracker:
    """Takes a source's frames in order. Its memory does not grow with them.

    Each fit starts from the last. When a frame no longer fits, or differs from the frames before
    by more than they did, the face is sought anew. It then joins an earlier person's scan only on
    strong evidence.

    Attributes
    ----------
    sitters : list of Sitter
        The people seen for longest, and the latest.
    current : Sitter or None
        Whoever is being followed.
    """

    def __init__(self, is_live: bool = False) -> None:
        self.sitters: list[Sitter] = []
        self.current: Sitter | None = None
        self._is_live, self._people, self._misses, self._seen_s = is_live, 0, 0, 0.0
        self._recent: list[FitState] = []
        self._idle = _IdleScene()

    def step(self, frame: Frame) -> TrackedFrame:
        if frame.fault:
            unread = Problem(Stage.READING, Cause.UNREADABLE, frame.fault, "", Status.FAILED)
            return TrackedFrame(frame.number, frame.time_s, (unread,))
        with one_thread():
            tracked = self._followed(frame) or self._sought(frame)
        if self._is_live and tracked.person is None and frame.time_s > self._seen_s + MAX_ABSENCE_S:
            self.forget()
        return tracked

    def verify(self) -> None:
        """Check the current person's latest frames. Unlike a live camera, a clip may be cut."""
        if self.current and not self._is_live:
            self.current.verify()

    def forget(self) -> None:
        """Drop all that was merged, so that whoever is in view starts afresh."""
        self.sitters, self.current = [], None

    def _followed(self, frame: Frame) -> TrackedFrame | None:
        if (sitter := self.current) is None:
            return None
        if not (self._is_live or sitter.seen % VERIFIED_EVERY or sitter.verify()):
            return None
        starts = [extrapolated(*self._recent)] if len(self._recent) == 2 else []
        for start in (*starts, self._recent[-1]):
            latest = start
            for _ in range(1 + EXTRA_FITS):  # after dropped frames, the head may have moved far
                fit, measured = sitter.fit(frame, latest)
                if sitter.is_unchanged(fit, measured):
                    if self._is_live or _is_near(fit, start):
                        return self._merged(frame, sitter, fit, measured, is_checked=False)
                    break
                latest = fit
        return None

    def _sought(self, frame: Frame) -> TrackedFrame:
        self.verify()
        last = registered_transform(self._recent[-1], load_model()) if self._recent else None
        self.current, self._recent = None, []
        if (known := self._idle.problems_if_still(frame)) is not None:
            return TrackedFrame(frame.number, frame.time_s, known)
        if self._is_live and self._idle.is_walking(frame):
            return TrackedFrame(frame.number, frame.time_s, (no_face("the scene is moving"),))
        is_hasty = self._is_live or self._misses % THOROUGH_EVERY > 0
        analysis = analyse_scan(scan_of_frame(frame, Capture(last, is_hasty)), SETTINGS)
        problems = tuple(p for p in analysis.problems if p.stage in FACE_STAGES)
        found = TrackedFrame(frame.number, frame.time_s, problems)
        if not ((registration := analysis.registration) and registration.fit):
            self._misses += 1
            self._idle.note_empty(frame, problems)
            return found
        self._misses, self._idle = 0, _IdleScene()
        landmarks = {name: mark.position for name, mark in registration.landmarks.items()}
        confidence = registration.confidence.score
        found = replace(
            found, transform=registration.transform, landmarks=landmarks, confidence=confidence
        )
        if (template := template_of(analysis)) is None:
            return found
        sitter = self._recognised(template, registration.fit)
        sitter.problems = (
            tuple(p for p in problems if p.cause in (Cause.SEVERAL_FACES, Cause.UNCLEAR_FACE))
            or sitter.problems
        )
        fit, measured = sitter.fit(frame, sitter.start_at(registration.fit))
        if fit.agreement < MIN_AGREEMENT:
            return replace(found, person=sitter.number)
        return replace(
            self._merged(frame, sitter, fit, measured, is_checked=True), problems=problems
        )

    def _recognised(self, template: Template, fit: FaceFit) -> Sitter:
        """Return the earlier person whom this surely is, or else a new one."""
        ratios = {sitter: sitter.log_ratio(template) for sitter in self.sitters}
        if ratios and ratios[best := max(ratios, key=ratios.__getitem__)] > SAME_LOG_RATIO:
            return best
        new, self._people = Sitter(self._people, fit, template), self._people + 1
        new.others = {each.number for each, ratio in ratios.items() if ratio < OTHER_LOG_RATIO}
        longest = sorted(self.sitters, key=lambda sitter: sitter.seen)[1 - MAX_SITTERS :]
        self.sitters = [*longest, new]
        return new

    def _merged(
        self, frame: Frame, sitter: Sitter, fit: TrackedFit, measured: Measurement, is_checked: bool
    ) -> TrackedFrame:
        sitter.add(fit, measured, is_checked)
        if not (is_checked or self._is_live):
            sitter.keep_for_check(frame, fit)
        self.current, self._recent, self._seen_s = sitter, [*self._recent[-1:], fit], frame.time_s
        model = load_model()
        places = fit.to_scan(model.landmarks(fit.coefficients))
        return TrackedFrame(
            frame.number,
            frame.time_s,
            problems=() if fit.coverage >= MIN_WHOLE_COVERAGE else (_partial(fit.coverage),),
            transform=registered_transform(fit, model),
            landmarks=dict(zip(LANDMARK_NAMES, places, strict=True)),
            confidence=min(fit.agreement / FULL_AGREEMENT, fit.coverage / FULL_COVERAGE, 1),
            person=sitter.number,
            is_fused=True,
        )


class _IdleScene:
    """What the camera saw while nobody was followed, which tells when a search is worthwhile."""

    def __init__(self) -> None:
        self._empty_mm: np.ndarray | None = None  # the last scene in which no face was found
        self._problems: tuple[Problem, ...] = ()
        self._moving_mm: np.ndarray | None = None  # the last scene, while someone walks
        self._sought_s = self._moving_since_s = 0.0

    def note_empty(self, frame: Frame, problems: tuple[Problem, ...]) -> None:
        self._empty_mm, self._problems, self._sought_s = _thinned(frame), problems, frame.time_s

    def problems_if_still(self, frame: Frame) -> tuple[Problem, ...] | None:
        """Return what the last search reported, if it is recent and nothing has moved since."""
        if self._empty_mm is None or frame.time_s >= self._sought_s + RETRY_S:
            return None
        if _moved_share(self._empty_mm, _thinned(frame)) > MOVED_SHARE:
            return None
        self._moving_mm = None
        return self._problems

    def is_walking(self, frame: Frame) -> bool:
        before_mm, now_mm = self._moving_mm, _thinned(frame)
        if before_mm is None:
            before_mm, self._moving_since_s = self._empty_mm, frame.time_s
        is_walking = (
            before_mm is not None
            and _moved_share(before_mm, now_mm) > WALKING_SHARE
            and frame.time_s < self._moving_since_s + MAX_WAIT_S
        )
        self._moving_mm = now_mm if is_walking else None
        return is_walking


def _thinned(frame: Frame) -> np.ndarray:
    return frame.depth_mm[::EMPTY_STEP, ::EMPTY_STEP].copy()


def _is_near(fit: FitState, expected: FitState) -> bool:
    """A larger jump may be a cut to someone else, whom one noisy frame would not give away."""
    shift_mm = fit.to_scan(HEAD_CENTRE_MM) - expected.to_scan(HEAD_CENTRE_MM)
    is_in_place = np.linalg.norm(shift_mm) < MAX_JUMP_MM
    return bool(is_in_place) and angle_between_deg(fit.rotation, expected.rotation) < MAX_JUMP_DEG


def _moved_share(before_mm: np.ndarray, now_mm: np.ndarray) -> float:
    if before_mm.shape != now_mm.shape:
        return 1.0
    moved = np.abs(now_mm - before_mm) > MOVED * now_mm
    # Single pixels flicker on and off, so what appears counts only by its net amount.
    appeared = np.isnan(before_mm).mean() - np.isnan(now_mm).mean()
    return float(moved.mean() + abs(appeared))


def _partial(coverage: float) -> Problem:
    message = f"Only {coverage:.0%} of the face is found in the frame."
    advice = "Face the camera, with nothing over the face."
    return Problem(Stage.REGISTRATION, Cause.PARTIAL_FACE, message, advice)
