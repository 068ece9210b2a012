"""One person before a camera: their merged frames, and whether a new frame shows them too."""

from __future__ import annotations

from copy import copy
from typing import NamedTuple

import numpy as np

from faceviewer.analysis.face import Face
from faceviewer.analysis.stages import Analysis, analyse_scan
from faceviewer.core.frames import Frame
from faceviewer.core.problems import Problem, Status, casts_doubt
from faceviewer.core.scan import Capture, Scan
from faceviewer.core.settings import Settings
from faceviewer.matching.evidence import log_ratio_of
from faceviewer.matching.function import get_matcher
from faceviewer.matching.matcher import Template
from faceviewer.model.face_model import load_model
from faceviewer.pipeline.tracking import SEVERAL_PEOPLE, scan_of_frame
from faceviewer.registration.fusion import FusedSurface, Measurement
from faceviewer.registration.gauss_newton import FitState
from faceviewer.registration.result import FaceFit
from faceviewer.registration.tracking import TrackedFit, registered_transform, state_of

SETTINGS = Settings()  # a clip gives the same scan under any settings
MIN_AGREEMENT, MAX_FALL = 0.5, 0.2  # below the first, or after the second, a face is sought anew
CHANGE_FACTOR, CHANGE_MM, CHANGE_PER_NOISE = 1.3, 0.08, 0.6
# A change too slight to show in one noisy frame builds up as drift over a few.
DRIFT_GAIN, DRIFT_FACTOR, DRIFT_MM = 0.3, 0.65, 0.1
CONTINUED_LOG_RATIO, MIN_TELLING_COVERAGE = 6.0, 0.6  # a profile need only not rule the person out
MAX_UNCHECKED = 8  # frames kept for a check; more would find a later sure one, but take memory
MIN_SMOOTHING = 0.1  # of what is usual, by each frame
REPEATED_SHARE = 0.6  # of a frame's error variance, which more frames do not lessen


class _Unchecked(NamedTuple):
    """A frame that was merged on continuity alone, and the surface just after it."""

    frame: Frame
    fit: TrackedFit
    surface: FusedSurface


class Sitter:
    """One person before the camera, and the surface merged from their frames."""

    def __init__(self, number: int, fit: FaceFit, template: Template) -> None:
        self.number, self.surface = number, FusedSurface(load_model(), fit)
        self.first, self.noise_mm = state_of(fit), fit.sensor.noise_mm
        self.usual_change_mm = CHANGE_PER_NOISE * self.noise_mm * max(fit.sensor.grain_mm, 1)
        self.usual_agreement = 0.0
        self.seen = 0  # frames, with any that were taken out again
        self.others: set[int] = set()
        self.problems: tuple[Problem, ...] = ()
        self._template, self._template_frames = template, 1
        self._drift_mm: np.ndarray | float = 0.0
        self._checked = copy(self.surface)
        self._unchecked: list[_Unchecked] = []

    def snapshot(self) -> Sitter:
        """Return a copy that later frames leave alone."""
        frozen = copy(self)
        frozen.surface = copy(self.surface)
        return frozen

    def scan(self, surface: FusedSurface | None = None) -> Scan:
        """Return the frames so far as one scan, posed as in the first."""
        surface = surface or self.surface
        kept_share = REPEATED_SHARE + (1 - REPEATED_SHARE) / surface.frames
        capture = Capture(
            face_at=registered_transform(self.first, load_model()),
            frames=surface.frames,
            frames_used=surface.frames,
            min_noise_mm=self.noise_mm * kept_share**0.5,
            problems=self.problems,
        )
        points, triangles = surface.mesh()
        return Scan(self.first.to_scan(points), triangles, units="mm", capture=capture)

    def log_ratio(self, template: Template) -> float:
        """Return the evidence that a face is this person's."""
        if self._checked.frames >= 2 * self._template_frames:
            self._template_frames = self._checked.frames
            self._template = (
                template_of(analyse_scan(self.scan(self._checked), SETTINGS)) or self._template
            )
        compare = get_matcher(SETTINGS).prepare(([self._template], [""]), ([], []))
        return float(log_ratio_of(compare(template).distances[0]))

    def fit(self, frame: Frame, start: FitState) -> tuple[TrackedFit, Measurement]:
        fit = self.surface.follower.follow(frame, start, self.surface.tracked_offsets_mm)
        return fit, self.surface.measure(frame, fit)

    def start_at(self, found: FaceFit) -> FitState:
        """Put this face where another fit found one: nose on nose, and with its expression."""
        model, state = load_model(), state_of(found)
        coefficients = np.r_[
            self.first.coefficients[: model.identities], found.coefficients[model.identities :]
        ]
        tip = state.to_scan(model.landmarks(found.coefficients)[0])
        translation = tip - self.first.scale * state.rotation @ model.landmarks(coefficients)[0]
        return FitState(state.rotation, translation, self.first.scale, coefficients)

    def is_unchanged(self, fit: TrackedFit, measured: Measurement) -> bool:
        """Tell whether a frame fits as well, and differs as little, as the frames before did."""
        fits = fit.agreement > max(MIN_AGREEMENT, self.usual_agreement - MAX_FALL)
        limit_mm = CHANGE_FACTOR * self.usual_change_mm + CHANGE_MM
        return (
            fits
            and measured.rms(measured.changes_mm) < limit_mm
            and not self._has_drifted(measured)
        )

    def keep_for_check(self, frame: Frame, fit: TrackedFit) -> None:
        """Keep the frame that was just merged for `verify`. Older ones are thinned out."""
        kept = self._unchecked[:: 2 if len(self._unchecked) == MAX_UNCHECKED else 1]
        self._unchecked = [*kept, _Unchecked(frame, fit, copy(self.surface))]

    def verify(self) -> bool:
        """Check the frames that were merged on continuity alone, and tell whether all may stay.

        The latest whose fit is sure must still show this person. Those after it cannot be
        checked, and are taken out again; if it fails, so is every frame since the last check.
        """
        unchecked, self._unchecked, merged = self._unchecked, [], self.surface.frames
        for frame, fit, surface in reversed(unchecked):
            capture = Capture(registered_transform(fit, load_model()), is_hasty=True)
            if template := template_of(analyse_scan(scan_of_frame(frame, capture), SETTINGS)):
                log_ratio = self.log_ratio(template)
                if log_ratio > (CONTINUED_LOG_RATIO if fit.coverage > MIN_TELLING_COVERAGE else 0):
                    self._checked = surface
                elif log_ratio < 0:
                    self.problems = (SEVERAL_PEOPLE,)
                break
        self.surface = copy(self._checked)
        return self.surface.frames == merged

    def _has_drifted(self, measured: Measurement) -> bool:
        return (
            measured.rms(self._drifted(measured)) > DRIFT_FACTOR * self.usual_change_mm + DRIFT_MM
        )

    def _drifted(self, measured: Measurement) -> np.ndarray:
        return self._drift_mm + DRIFT_GAIN * (measured.changes_mm - self._drift_mm)

    def add(self, fit: TrackedFit, measured: Measurement, is_checked: bool) -> None:
        """Merge a frame. `is_checked` says that its face was just found to be this person's."""
        frames = self.surface.frames
        share = max(1 / (frames + 1), MIN_SMOOTHING)
        self.usual_agreement += share * (fit.agreement - self.usual_agreement)
        if frames:
            self.usual_change_mm += share * (
                measured.rms(measured.changes_mm) - self.usual_change_mm
            )
        self._drift_mm = 0.0 if is_checked else self._drifted(measured)
        self.surface.add(measured)
        self.seen += 1
        if is_checked:
            self._checked = copy(self.surface)


def template_of(analysis: Analysis) -> Template | None:
    if analysis.status is Status.FAILED or casts_doubt(analysis.problems):
        return None
    return get_matcher(SETTINGS).describe(Face.of(analysis))
