"""Find each face at its true scale: quick tries first, harder ones only while in doubt."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import islice

import numpy as np

from faceviewer.corrections import Corrections
from faceviewer.geometry import superimpose
from faceviewer.model.face_model import FaceModel
from faceviewer.problems import Stage
from faceviewer.registration.attempts import Attempt, attempt_fit
from faceviewer.registration.choosing import MIN_LEAD_MM, towards_scanner
from faceviewer.registration.result import LANDMARK_NAMES, MM_PER_UNIT
from faceviewer.registration.scene import HEAD_REACH_MM, Scene, View
from faceviewer.registration.search import Effort, Pose
from faceviewer.scan import Scan
from faceviewer.timing import timed

HUMAN_SIZES = (0.66, 1.4)  # of the average face; outside this, the file has no known unit
RADII_MM = (28.0, 9000.0)  # typical distance from a scan's middle: a tight crop, a whole hall
SWEPT_RADII_MM = (75, 98, 58, 127, 165, 44, 215, 280, 34, 365, 475)  # likeliest first
SIZE_STEP = 1.3
QUICK_SCALES = 5
CLEAR_SCORE, PROMISING_SCORE = 0.3, 0.23
FAINT_SCORE = 0.19  # flat faces, seen by a noisy camera, are little like the average one
HOPELESS_SCORE = 0.12
UNRIVALLED_MERIT = 0.45  # below it, a second pose from the same look may fit better
LAST_TRIES = 6
HEADS_AT_OTHER_SCALES = 2
HINT_REACH_MM = 25.0
HEAD_CENTRE_MM = np.array([0.0, 10.0, -90.0])  # in the model's frame
SAME_HEAD_MM, SAME_TIP_MM = 110.0, 8.0
SLIDE_MM, MIN_GAIN = np.array([0.0, 14.0, 0.0]), 0.05
_HINTED = [LANDMARK_NAMES.index(n) for n in ("nose_tip", "eye_outer_right", "eye_outer_left")]


class Locator:
    """The search for faces in one scan. `units` are the stated ones, if any."""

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
        self._scenes: dict[float, Scene] = {}

    @cached_property
    def likely_scales(self) -> list[float]:
        """The known units under which the scan has a plausible size, likeliest first."""
        if self._units:
            return [MM_PER_UNIT[self._units]]
        scales = [s for s in MM_PER_UNIT.values() if RADII_MM[0] < s * self._radius < RADII_MM[1]]
        return sorted(scales, key=lambda scale: abs(np.log(scale * self._radius / 130)))

    def scene(self, mm_per_unit: float) -> Scene:
        if mm_per_unit not in self._scenes:
            self._scenes[mm_per_unit] = Scene(self._scan, self._middle, mm_per_unit, self._model)
        return self._scenes[mm_per_unit]

    def fallback_scene(self) -> Scene:
        """The scan at its likeliest scale, for when no face was found to tell it."""
        return self.scene((self.likely_scales or [SWEPT_RADII_MM[0] / self._radius])[0])

    def locate(self) -> Attempt | None:
        """Return the first sure fit, or else the best, face or not; None if none could be tried."""
        best = None
        for scene, poses in self._starts():
            for pose in poses:
                attempt = self._fit(scene, pose)
                if not (attempt and self._near_hint(attempt)):
                    continue
                if not best or attempt.evidence.rank > best.evidence.rank:
                    best = attempt
                if best.evidence.merit > UNRIVALLED_MERIT:
                    break
            if best and best.evidence.is_sure:
                break
        if not (best and best.evidence.is_face):
            return best
        best = self._challenged(self._at_true_scale(best))
        has_unit = best.view.scene.mm_per_unit in MM_PER_UNIT.values()
        is_credible = has_unit or self._hints.nose_tip or best.evidence.is_face_at_any_scale
        return best if is_credible else None

    def release(self) -> None:
        """Let go of the views, which would keep the scan in memory until a garbage collection."""
        for scene in self._scenes.values():
            scene.forget_views()

    def others(self, first: Attempt) -> list[Attempt]:
        """Return the faces besides `first`, looking at each head that no face accounts for."""
        scene, faces, towards = first.view.scene, [first], towards_scanner([first])

        def is_new(centre_mm: np.ndarray) -> bool:
            apart = (np.linalg.norm(centre_mm - _head_of(face.pose)) for face in faces)
            return bool(min(apart) > SAME_HEAD_MM * first.evidence.size)

        for number, centre_mm in enumerate(scene.heads.centres_mm):
            if not (is_new(centre_mm) and (view := scene.head_view(number)).usable):
                continue
            # To miss a face in front of the first would be to name a bystander.
            is_rival = (_head_of(first.pose) - centre_mm) @ towards < MIN_LEAD_MM
            for effort in (Effort.USUAL, Effort.HARD):
                pose = next((p for p in view.search.anywhere(effort) if is_new(_head_of(p))), None)
                if pose is None or pose.score < (HOPELESS_SCORE if is_rival else FAINT_SCORE):
                    break
                attempt = self._fit(scene, pose) if pose.score > FAINT_SCORE else None
                if attempt and attempt.evidence.is_face and is_new(_head_of(attempt.pose)):
                    faces.append(attempt)
                    break
        return faces[1:]

    def _starts(self) -> Iterator[tuple[Scene, list[Pose]]]:
        """Yield the poses worth a fit, one look at a time, and none twice."""
        if self._hints.nose_tip and self._hints.eye_corners:
            yield from self._start_at_three_points(self._hints.nose_tip, *self._hints.eye_corners)
            return
        proposed: dict[Pose, Scene] = {}
        tried: set[Pose] = set()
        for view, effort, least_score in self._looks():
            poses = self._poses(view, effort)
            proposed |= dict.fromkeys(poses[:3], view.scene)
            poses = [pose for pose in poses[:2] if pose not in tried and pose.score > least_score]
            tried.update(poses)
            yield view.scene, poses
        last = sorted((pose for pose in proposed if pose not in tried), key=lambda p: -p.score)
        yield from ((proposed[pose], [pose]) for pose in last[:LAST_TRIES])

    def _looks(self) -> Iterator[tuple[View, Effort, float]]:
        """Yield views, how hard to look at each, and the score worth a fit; cheapest first.

        The likeliest unit comes first, then a glance at every other scale, then closer looks.
        """
        likeliest = self.likely_scales[:1]
        for view in self._views(likeliest):
            if not view.scene.is_wide:
                yield view, Effort.GLANCE, CLEAR_SCORE
            yield view, Effort.USUAL, PROMISING_SCORE
        for view in self._views(likeliest):
            yield view, Effort.USUAL, FAINT_SCORE
        sized = [s * step for s in likeliest for step in (SIZE_STEP, 1 / SIZE_STEP)]
        swept = [] if self._units else [radius / self._radius for radius in SWEPT_RADII_MM]
        tried = [*sized, *self.likely_scales]
        swept = [s for s in swept if all(abs(np.log(s / t)) > 0.1 for t in tried)]
        for view in self._views([*swept[:QUICK_SCALES], *sized], HEADS_AT_OTHER_SCALES):
            yield view, Effort.GLANCE, CLEAR_SCORE
        for view in self._views(likeliest):
            yield view, Effort.HARD, PROMISING_SCORE
        for view in self._views(likeliest, 1):
            yield view, Effort.BOLD, FAINT_SCORE
        for view in self._views(self.likely_scales[1:]):
            yield view, Effort.USUAL, PROMISING_SCORE
        for view in self._views([*sized, *swept], HEADS_AT_OTHER_SCALES):
            yield view, Effort.USUAL, PROMISING_SCORE
        for scene in map(self.scene, likeliest):
            if scene.is_wide and self._hints.nose_tip is None:  # a face need not be on a head
                yield scene.whole, Effort.USUAL, PROMISING_SCORE

    def _views(self, scales: list[float], most: int | None = None) -> Iterator[View]:
        for scene in map(self.scene, scales):
            if self._hints.nose_tip is None:
                yield from islice(scene.views(), most)
            else:
                yield scene.about(scene.place(self._hints.nose_tip), HEAD_REACH_MM)

    def _poses(self, view: View, effort: Effort) -> list[Pose]:
        if not view.usable:
            return []
        if self._hints.nose_tip is None:
            return view.search.anywhere(effort)
        tip = view.scene.place(self._hints.nose_tip)
        poses = view.search.at_nose(tip) if effort is Effort.USUAL else view.search.anywhere(effort)
        return [pose for pose in poses if np.linalg.norm(pose.shift - tip) < HINT_REACH_MM]

    def _start_at_three_points(
        self, *points: tuple[float, ...]
    ) -> Iterator[tuple[Scene, list[Pose]]]:
        average = self._model.landmark_mean_mm[_HINTED]
        spread = np.sqrt(np.var(points, axis=0).sum())
        if spread > 0:
            scene = self.scene(float(np.sqrt(average.var(axis=0).sum()) / spread))
            start = superimpose(average, scene.place(points))
            yield scene, [Pose(start[:3, :3], start[:3, 3])]

    def _fit(self, scene: Scene, pose: Pose) -> Attempt | None:
        with timed(self._seconds, Stage.REGISTRATION):
            return attempt_fit(scene, pose)

    def _near_hint(self, attempt: Attempt) -> bool:
        if self._hints.nose_tip is None or self._hints.eye_corners:
            return True
        gap = attempt.pose.shift - attempt.view.scene.place(self._hints.nose_tip)
        return bool(np.linalg.norm(gap) < HINT_REACH_MM)

    def _at_true_scale(self, attempt: Attempt) -> Attempt:
        """Refit in the unit that gives the face a human size or, failing that, at average size."""
        used, pose = attempt.view.scene.mm_per_unit, attempt.pose
        average_scale = used / pose.size
        human = (
            s for s in MM_PER_UNIT.values() if HUMAN_SIZES[0] < s / average_scale < HUMAN_SIZES[1]
        )
        scale = MM_PER_UNIT[self._units] if self._units else next(human, average_scale)
        if scale == used:
            return attempt
        zoom = scale / used
        zoomed = Pose(
            pose.rotation, pose.shift * zoom, pose.size * zoom, attempt.evidence.start_likeness
        )
        refit = self._fit(self.scene(scale), zoomed)
        return (
            refit if refit and (refit.evidence.is_face or not attempt.evidence.is_sure) else attempt
        )

    def _challenged(self, attempt: Attempt) -> Attempt:
        """Try rival starts against a fit that may have slid down a flat nose or an open mouth."""
        if not attempt.evidence.may_have_slid or self._hints.nose_tip is not None:
            return attempt
        pose, view = attempt.pose, attempt.view
        higher = replace(pose, shift=pose.shift + pose.size * pose.rotation @ SLIDE_MM)
        elsewhere = (
            rival
            for rival in view.search.anywhere(Effort.BOLD)[:1]
            if SAME_TIP_MM < np.linalg.norm(rival.shift - pose.shift) < SAME_HEAD_MM
        )
        rivals = filter(None, (self._fit(view.scene, start) for start in (*elsewhere, higher)))
        better = [r for r in rivals if r.evidence.merit > attempt.evidence.merit + MIN_GAIN]
        return max(better, key=lambda rival: rival.evidence.rank, default=attempt)


def _head_of(pose: Pose) -> np.ndarray:
    return pose.shift + pose.size * pose.rotation @ HEAD_CENTRE_MM
