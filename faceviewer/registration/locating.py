"""Find the face at its true scale: quick tries first, harder ones only while in doubt."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from faceviewer.corrections import Corrections
from faceviewer.geometry import rigid, superimpose
from faceviewer.model.face_model import FaceModel
from faceviewer.problems import Stage
from faceviewer.registration.cloud import FEWEST_POINTS, resample
from faceviewer.registration.fitting import (
    SurfaceFit,
    covers_on,
    fit_surface,
    missed_nose_mm,
    nose_of,
)
from faceviewer.registration.judging import Evidence, weigh
from faceviewer.registration.result import LANDMARK_NAMES, MM_PER_UNIT
from faceviewer.registration.search import Effort, Pose, Search
from faceviewer.scan import Scan
from faceviewer.timing import timed

HUMAN_SIZES = (0.66, 1.4)  # of the average face; outside this, the file has no known unit
RADII_MM = (28.0, 900.0)  # typical distance from a scan's middle: a tight crop, a whole scene
SWEPT_RADII_MM = (75, 98, 58, 127, 165, 44, 215, 280, 34, 365, 475)  # likeliest first
SIZE_STEP = 1.3
QUICK_SCALES = 5
CLEAR_SCORE, PROMISING_SCORE = 0.05, 0.036
LAST_TRIES = 3
BARE_STRAIN, EASY_STRAIN = 0.8, 1.25
STRAIN_COST, TIP_WORTH = 0.05, 0.12
LEAST_MISS_MM = 3.0
COARSEST_SPACING_MM = 12.0
HINT_REACH_MM = 25.0
_HINTED = [LANDMARK_NAMES.index(n) for n in ("nose_tip", "eye_outer_right", "eye_outer_left")]


class View:
    """A scan taken to millimetres by one guess at its scale, about its own middle."""

    def __init__(
        self, scan: Scan, middle: np.ndarray, mm_per_unit: float, model: FaceModel
    ) -> None:
        self.mm_per_unit, self._model = mm_per_unit, model
        self.transform = rigid(mm_per_unit * np.eye(3), middle)
        self.cloud = resample(scan.points, scan.triangles, middle, mm_per_unit)
        self.strays = np.empty((0, 3), np.float32)
        if self.usable:
            self.cloud, self.strays = self.cloud.without_strays()

    @property
    def usable(self) -> bool:
        enough = len(self.cloud.points) >= FEWEST_POINTS
        return enough and self.cloud.spacing_mm <= COARSEST_SPACING_MM

    @cached_property
    def search(self) -> Search:
        return Search(self.cloud, self._model)

    def place(self, points: object) -> np.ndarray:
        return np.asarray(points) * self.mm_per_unit + self.transform[:3, 3]


@dataclass(frozen=True, eq=False)
class Attempt:
    view: View
    fit: SurfaceFit
    evidence: Evidence


class Locator:
    """The search for the face in one scan. `units` are the stated ones, if any."""

    def __init__(
        self,
        scan: Scan,
        model: FaceModel,
        units: str | None,
        hints: Corrections,
        seconds: dict[Stage, float],
    ) -> None:
        self._scan, self._model, self._units, self._hints = scan, model, units, hints
        self._seconds = seconds
        sample = scan.points[:: 1 + len(scan.points) // 2000]
        self._middle = np.median(sample, axis=0).astype(float)
        self._radius = float(np.quantile(np.linalg.norm(sample - self._middle, axis=1), 0.6)) or 1.0
        self._views: dict[float, View] = {}

    @cached_property
    def likely_scales(self) -> list[float]:
        """The known units under which the scan has a plausible size, likeliest first."""
        if self._units:
            return [MM_PER_UNIT[self._units]]
        scales = [s for s in MM_PER_UNIT.values() if RADII_MM[0] < s * self._radius < RADII_MM[1]]
        return sorted(scales, key=lambda scale: abs(np.log(scale * self._radius / 130)))

    def view(self, mm_per_unit: float) -> View:
        if mm_per_unit not in self._views:
            self._views[mm_per_unit] = View(self._scan, self._middle, mm_per_unit, self._model)
        return self._views[mm_per_unit]

    def fallback_view(self) -> View:
        """The scan at its likeliest scale, for when no face was found to tell it."""
        return self.view((self.likely_scales or [SWEPT_RADII_MM[0] / self._radius])[0])

    def locate(self) -> Attempt | None:
        """Return the best fit, face or not; None if nothing could even be tried."""
        best = None
        for view, pose in self._starts():
            attempt = self._fit_patiently(view, pose)
            if self._near_hint(attempt) and (
                not best or attempt.evidence.merit > best.evidence.merit
            ):
                best = attempt
            if best and best.evidence.is_sure:
                break
        return self._at_true_scale(best) if best and best.evidence.is_face else best

    def _starts(self) -> Iterator[tuple[View, Pose]]:
        if self._hints.nose_tip and self._hints.eye_corners:
            yield from self._start_at_three_points(self._hints.nose_tip, *self._hints.eye_corners)
            return
        unpromising: list[tuple[View, Pose]] = []
        for view, effort, least_score in self._looks():
            for pose in self._poses(view, effort)[:2]:
                if pose.score > least_score:
                    yield view, pose
                else:
                    unpromising.append((view, pose))
            unpromising = sorted(unpromising, key=lambda start: -start[1].score)[:LAST_TRIES]
        yield from unpromising

    def _looks(self) -> Iterator[tuple[View, Effort, float]]:
        """Yield views, how hard to look at each, and the score worth a fit; cheapest first.

        The likeliest unit comes first, then a glance at every other scale, then closer looks.
        """
        for view in map(self.view, self.likely_scales[:1]):
            yield view, Effort.GLANCE, CLEAR_SCORE
            yield view, Effort.USUAL, PROMISING_SCORE
        sized = [s * step for s in self.likely_scales[:1] for step in (SIZE_STEP, 1 / SIZE_STEP)]
        swept = [] if self._units else [radius / self._radius for radius in SWEPT_RADII_MM]
        tried = [*sized, *self.likely_scales]
        swept = [s for s in swept if all(abs(np.log(s / t)) > 0.1 for t in tried)]
        for scale in [*swept[:QUICK_SCALES], *sized]:
            yield self.view(scale), Effort.GLANCE, CLEAR_SCORE
        for view in map(self.view, self.likely_scales[:1]):
            yield view, Effort.HARD, PROMISING_SCORE
        for scale in [*self.likely_scales[1:], *sized, *swept]:
            yield self.view(scale), Effort.USUAL, PROMISING_SCORE

    def _poses(self, view: View, effort: Effort) -> list[Pose]:
        if not view.usable:
            return []
        if self._hints.nose_tip is None:
            return view.search.anywhere(effort)
        tip = view.place(self._hints.nose_tip)
        poses = view.search.at_nose(tip) if effort is Effort.USUAL else view.search.anywhere(effort)
        return [pose for pose in poses if np.linalg.norm(pose.shift - tip) < HINT_REACH_MM]

    def _start_at_three_points(self, *points: tuple[float, ...]) -> Iterator[tuple[View, Pose]]:
        average = self._model.landmark_mean_mm[_HINTED]
        spread = np.sqrt(np.var(points, axis=0).sum())
        if spread > 0:
            view = self.view(float(np.sqrt(average.var(axis=0).sum()) / spread))
            start = superimpose(average, view.place(points))
            if view.usable:
                yield view, Pose(start[:3, :3], start[:3, 3])

    def _fit(
        self, view: View, pose: Pose, covered: np.ndarray | None = None, nose_mm: float = 0
    ) -> Attempt:
        with timed(self._seconds, Stage.REGISTRATION):
            fit = fit_surface(view.cloud, self._model, pose, covered, nose_mm)
        return Attempt(view, fit, weigh(fit, view.search, self._model))

    def _fit_patiently(self, view: View, pose: Pose) -> Attempt:
        """A strained fit may be paying for a poor start, or bending to something over the face."""
        first = self._fit(view, pose)
        attempts, evidence = [first], first.evidence
        if evidence.is_face and evidence.strain > EASY_STRAIN:
            attempts.append(self._fit(view, self._pose_of(first)))
        if evidence.strain > BARE_STRAIN and evidence.likeness > PROMISING_SCORE:
            covers = covers_on(first.fit.cloud, self._model, pose)
            attempts += [self._fit(view, pose, covered) for covered in covers]
        if evidence.lacks_nose:  # it is missing or covered, or too long for the fit to reach
            attempts.append(self._fit(view, pose, nose_of(self._model)))
            if (missed_mm := missed_nose_mm(attempts[-1].fit, self._model)) > LEAST_MISS_MM:
                base = self._pose_of(attempts[-1])
                attempts.append(self._fit(view, base, nose_mm=missed_mm))
        return max(attempts, key=_appeal)

    def _pose_of(self, attempt: Attempt, zoom: float = 1.0) -> Pose:
        tip = attempt.fit.rotation @ self._model.landmarks(attempt.fit.coefficients)[0]
        size = attempt.evidence.size * zoom
        return Pose(attempt.fit.rotation, (tip + attempt.fit.shift) * zoom, size)

    def _near_hint(self, attempt: Attempt) -> bool:
        if self._hints.nose_tip is None or self._hints.eye_corners:
            return True
        gap = self._pose_of(attempt).shift - attempt.view.place(self._hints.nose_tip)
        return bool(np.linalg.norm(gap) < HINT_REACH_MM)

    def _at_true_scale(self, attempt: Attempt) -> Attempt:
        """Refit in the unit that gives the face a human size or, failing that, at average size."""
        average_scale = attempt.view.mm_per_unit / attempt.evidence.size
        human = (
            s for s in MM_PER_UNIT.values() if HUMAN_SIZES[0] < s / average_scale < HUMAN_SIZES[1]
        )
        scale = MM_PER_UNIT[self._units] if self._units else next(human, average_scale)
        if scale == attempt.view.mm_per_unit:
            return attempt
        view = self.view(scale)
        if not view.usable:
            return attempt
        pose = self._pose_of(attempt, scale / attempt.view.mm_per_unit)
        return self._fit_patiently(view, pose)


def _appeal(attempt: Attempt) -> float:
    """Choose between fits from one start."""
    found = attempt.evidence
    tip_worth = TIP_WORTH * max(0, found.tip_coverage - 0.4)  # less is met by chance, on a rim
    return found.likeness - STRAIN_COST * found.strain + tip_worth
