"""Detect each face and its true scale: cheap searches first, thorough ones only while in doubt."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import islice

import numpy as np

from faceviewer.core.cancelling import check_cancelled
from faceviewer.core.corrections import Corrections
from faceviewer.core.geometry import superimpose, unit
from faceviewer.core.problems import Stage, timed
from faceviewer.core.scan import Scan
from faceviewer.model.face_model import FaceModel
from faceviewer.registration.hypotheses import Hypothesis, fit_hypothesis
from faceviewer.registration.result import LANDMARK_NAMES, MM_PER_UNIT
from faceviewer.registration.scene import VOLUME_RADIUS_MM, ScaledScan, SearchVolume
from faceviewer.registration.search import Effort, Pose

MIN_SIZE, MAX_SIZE = 0.66, 1.4  # of the average face; outside this, the file has no known unit
MIN_RADIUS_MM, MAX_RADIUS_MM = 28.0, 9000.0  # about a scan's middle: a tight crop, a whole hall
SWEPT_RADII_MM = (75, 98, 58, 127, 165, 44, 215, 280, 34, 365, 475)  # likeliest first
SIZE_STEP = 1.3
QUICK_SCALES = 5
HIGH_AGREEMENT, FAIR_AGREEMENT = 0.3, 0.23  # the normal agreement at which a pose earns a fit
LOW_AGREEMENT = 0.19  # flat faces, seen by a noisy camera, are little like the average one
MIN_AGREEMENT = 0.12
FAINT_AGREEMENT = 0.09  # a wall or a ball gets less, and a profile more even from a quick search
DECISIVE_FIT_SCORE = 0.45  # below it, a second pose from the same search may fit better
MAX_FALLBACK_FITS = 6
HEADS_AT_OTHER_SCALES = 2
MAX_HINT_ERROR_MM = 25.0
HEAD_CENTRE_MM = np.array([0.0, 10.0, -90.0])  # in the model's frame
SAME_HEAD_MM, SAME_TIP_MM = 110.0, 8.0
RESTART_OFFSET_MM, MIN_GAIN = np.array([0.0, 14.0, 0.0]), 0.05
MIN_LEAD_MM = 80.0  # two people side by side differ by this much through posture alone
MIN_AXIS_COSINE = 0.7
_SCALES = tuple(MM_PER_UNIT.values())
_HINTED = [LANDMARK_NAMES.index(n) for n in ("nose_tip", "eye_outer_right", "eye_outer_left")]


class FaceDetector:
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
        self._origin = np.median(sample, axis=0).astype(float)
        self._radius = float(np.quantile(np.linalg.norm(sample - self._origin, axis=1), 0.6)) or 1.0
        self._scenes: dict[float, ScaledScan] = {}

    @cached_property
    def likely_scales(self) -> list[float]:
        """The known units under which the scan has a plausible size, likeliest first."""
        if self._units:
            return [MM_PER_UNIT[self._units]]
        scales = [s for s in _SCALES if MIN_RADIUS_MM < s * self._radius < MAX_RADIUS_MM]
        return sorted(scales, key=lambda scale: abs(np.log(scale * self._radius / 130)))

    def scene(self, mm_per_unit: float) -> ScaledScan:
        if mm_per_unit not in self._scenes:
            self._scenes[mm_per_unit] = ScaledScan(
                self._scan, self._origin, mm_per_unit, self._model
            )
        return self._scenes[mm_per_unit]

    def fallback_scene(self) -> ScaledScan:
        """The scan at its likeliest scale, for when no face was found to tell it."""
        return self.scene((self.likely_scales or [SWEPT_RADII_MM[0] / self._radius])[0])

    def detect(self) -> Hypothesis | None:
        """Return the first sure fit, or else the best, face or not; None if none could be tried."""
        best = None
        for scene, poses in self._starts():
            for pose in poses:
                found = self._fit(scene, pose)
                if not (found and self._near_hint(found)):
                    continue
                if not best or found.quality.rank > best.quality.rank:
                    best = found
                if best.quality.fit_score > DECISIVE_FIT_SCORE:
                    break
            if best and best.quality.is_sure:
                break
        if not (best and best.quality.is_face):
            return best
        best = self._escape_local_minimum(self._at_true_scale(best))
        has_unit = best.volume.scene.mm_per_unit in _SCALES
        is_credible = has_unit or self._hints.nose_tip or best.quality.is_face_at_any_scale
        return best if is_credible else None

    def close(self) -> None:
        """Let go of the volumes, which would keep the scan in memory until a garbage collection."""
        for scene in self._scenes.values():
            scene.forget_volumes()

    def others(self, first: Hypothesis) -> list[Hypothesis]:
        """Return the faces besides `first`, looking at each head that no face accounts for."""
        scene, faces, towards = first.volume.scene, [first], towards_scanner([first])

        def is_new(centre_mm: np.ndarray) -> bool:
            distances = (np.linalg.norm(centre_mm - _head_of(face.pose)) for face in faces)
            return bool(min(distances) > SAME_HEAD_MM * first.quality.size)

        for number, centre_mm in enumerate(scene.heads.centres_mm):
            if not (is_new(centre_mm) and (volume := scene.head_volume(number)).usable):
                continue
            # To miss a face in front of the first would be to name a bystander.
            is_rival = (_head_of(first.pose) - centre_mm) @ towards < MIN_LEAD_MM
            for effort in (Effort.NORMAL, Effort.THOROUGH):
                poses = volume.search.anywhere(effort)
                pose = next((pose for pose in poses if is_new(_head_of(pose))), None)
                if pose is None or pose.score < (MIN_AGREEMENT if is_rival else LOW_AGREEMENT):
                    break
                found = self._fit(scene, pose) if pose.score > LOW_AGREEMENT else None
                if found and found.quality.is_face and is_new(_head_of(found.pose)):
                    faces.append(found)
                    break
        return faces[1:]

    def _starts(self) -> Iterator[tuple[ScaledScan, list[Pose]]]:
        """Yield the poses worth a fit, one search at a time, and none twice."""
        if self._hints.nose_tip and self._hints.eye_corners:
            yield from self._start_at_three_points(self._hints.nose_tip, *self._hints.eye_corners)
            return
        if (face_at := self._scan.capture.face_at) is not None and not self._hints.nose_tip:
            scene, to_scan = self.fallback_scene(), np.linalg.inv(face_at)
            yield scene, [Pose(to_scan[:3, :3], scene.from_file(to_scan[:3, 3]))]
        proposed: dict[Pose, ScaledScan] = {}
        tried: set[Pose] = set()
        for volume, effort, min_agreement in self._schedule():
            poses = self._poses(volume, effort)
            proposed |= dict.fromkeys(poses[:3], volume.scene)
            poses = [pose for pose in poses[:2] if pose not in tried and pose.score > min_agreement]
            tried.update(poses)
            yield volume.scene, poses
        if self._scan.capture.is_hasty:
            return
        likeliest = self.fallback_scene()
        left = (
            pose for pose, scene in proposed.items() if scene is likeliest and pose not in tried
        )
        for pose in sorted(left, key=lambda pose: -pose.score)[:MAX_FALLBACK_FITS]:
            if pose.score > MIN_AGREEMENT:
                yield likeliest, [pose]

    def _schedule(self) -> Iterator[tuple[SearchVolume, Effort, float]]:
        """Yield volumes, the effort for each, and the agreement worth a fit; cheapest first.

        The likeliest unit is searched ever harder, and then every other scale. A volume in which
        a search finds nothing faintly like a face gets no harder one.
        """
        likeliest = self.likely_scales[:1]
        for volume in self._volumes(likeliest):
            if not volume.scene.is_wide:
                yield volume, Effort.QUICK, HIGH_AGREEMENT
            yield volume, Effort.NORMAL, FAIR_AGREEMENT
        for volume in self._volumes(likeliest):
            yield volume, Effort.NORMAL, LOW_AGREEMENT
        if self._scan.capture.is_hasty:
            return
        for volume in self._promising(self._volumes(likeliest), Effort.NORMAL):
            yield volume, Effort.THOROUGH, FAIR_AGREEMENT
        for volume in self._promising(self._volumes(likeliest, 1), Effort.NORMAL):
            yield volume, Effort.HIGH_RELIEF, LOW_AGREEMENT
        sized = [s * step for s in likeliest for step in (SIZE_STEP, 1 / SIZE_STEP)]
        swept = [] if self._units else [radius / self._radius for radius in SWEPT_RADII_MM]
        tried = [*sized, *self.likely_scales]
        swept = [s for s in swept if all(abs(np.log(s / t)) > 0.1 for t in tried)]
        for volume in self._volumes([*swept[:QUICK_SCALES], *sized], HEADS_AT_OTHER_SCALES):
            yield volume, Effort.QUICK, HIGH_AGREEMENT
        for volume in self._volumes(self.likely_scales[1:]):
            yield volume, Effort.NORMAL, FAIR_AGREEMENT
        others = self._volumes([*sized, *swept], HEADS_AT_OTHER_SCALES)
        for volume in self._promising(others, Effort.QUICK):
            yield volume, Effort.NORMAL, FAIR_AGREEMENT
        for scene in map(self.scene, likeliest):
            if scene.is_wide and self._hints.nose_tip is None:  # a face need not be on a head
                yield scene.whole, Effort.NORMAL, FAIR_AGREEMENT

    def _promising(self, volumes: Iterator[SearchVolume], effort: Effort) -> Iterator[SearchVolume]:
        """Yield the volumes in which that search finds a faint likeness; all, if given a hint."""
        for volume in volumes:
            if self._hints.nose_tip is not None or any(
                pose.score > FAINT_AGREEMENT for pose in self._poses(volume, effort)
            ):
                yield volume

    def _volumes(self, scales: list[float], limit: int | None = None) -> Iterator[SearchVolume]:
        for scene in map(self.scene, scales):
            if self._hints.nose_tip is None:
                yield from islice(scene.volumes(), limit)
            else:
                yield scene.about(scene.from_file(self._hints.nose_tip), VOLUME_RADIUS_MM)

    def _poses(self, volume: SearchVolume, effort: Effort) -> list[Pose]:
        check_cancelled()
        if not volume.usable:
            return []
        if self._hints.nose_tip is None:
            return volume.search.anywhere(effort)
        search, tip = volume.search, volume.scene.from_file(self._hints.nose_tip)
        poses = search.at_nose(tip) if effort is Effort.NORMAL else search.anywhere(effort)
        return [p for p in poses if np.linalg.norm(p.translation - tip) < MAX_HINT_ERROR_MM]

    def _start_at_three_points(
        self, *points: tuple[float, ...]
    ) -> Iterator[tuple[ScaledScan, list[Pose]]]:
        average = self._model.landmark_mean_mm[_HINTED]
        rms = np.sqrt(np.var(points, axis=0).sum())
        if rms > 0:
            scene = self.scene(float(np.sqrt(average.var(axis=0).sum()) / rms))
            start = superimpose(average, scene.from_file(points))
            yield scene, [Pose(start[:3, :3], start[:3, 3])]

    def _fit(self, scene: ScaledScan, pose: Pose) -> Hypothesis | None:
        with timed(self._seconds, Stage.REGISTRATION):
            return fit_hypothesis(scene, pose)

    def _near_hint(self, found: Hypothesis) -> bool:
        if self._hints.nose_tip is None or self._hints.eye_corners:
            return True
        gap = found.pose.translation - found.volume.scene.from_file(self._hints.nose_tip)
        return bool(np.linalg.norm(gap) < MAX_HINT_ERROR_MM)

    def _at_true_scale(self, found: Hypothesis) -> Hypothesis:
        """Refit in the unit that gives the face a human size or, failing that, at average size."""
        used, pose, quality = found.volume.scene.mm_per_unit, found.pose, found.quality
        average_scale = used / pose.scale
        human = (s for s in _SCALES if MIN_SIZE < s / average_scale < MAX_SIZE)
        scale = MM_PER_UNIT[self._units] if self._units else next(human, average_scale)
        if scale == used:
            return found
        k = scale / used
        zoomed = Pose(pose.rotation, pose.translation * k, pose.scale * k, quality.start_agreement)
        refit = self._fit(self.scene(scale), zoomed)
        return refit if refit and (refit.quality.is_face or not quality.is_sure) else found

    def _escape_local_minimum(self, found: Hypothesis) -> Hypothesis:
        """Try rival starts against a fit that may have slid down a flat nose or an open mouth."""
        if not found.quality.may_be_local_minimum or self._hints.nose_tip is not None:
            return found
        pose, volume = found.pose, found.volume
        higher = replace(pose, translation=pose.to_scan(RESTART_OFFSET_MM))
        elsewhere = (
            rival
            for rival in volume.search.anywhere(Effort.HIGH_RELIEF)[:1]
            if SAME_TIP_MM < np.linalg.norm(rival.translation - pose.translation) < SAME_HEAD_MM
        )
        rivals = filter(None, (self._fit(volume.scene, start) for start in (*elsewhere, higher)))
        better = [r for r in rivals if r.quality.fit_score > found.quality.fit_score + MIN_GAIN]
        return max(better, key=lambda rival: rival.quality.rank, default=found)


def _head_of(pose: Pose) -> np.ndarray:
    return pose.to_scan(HEAD_CENTRE_MM)


def towards_scanner(faces: list[Hypothesis]) -> np.ndarray:
    """Return the direction in which the scanner lies from these faces.

    Files do not say where the scanner was, but the skin that it saw faces it. Scanners look along
    an axis of their files, so that direction is snapped to one if it is near.
    """
    towards = unit(np.sum([face.fit.rotation @ face.fit.sensor.direction for face in faces], 0))
    if np.abs(towards).max() > MIN_AXIS_COSINE:
        return np.sign(towards) * np.eye(3)[np.abs(towards).argmax()]
    return towards


def behind_nearest_mm(faces: list[Hypothesis]) -> np.ndarray:
    """Return how much further from the scanner each face is than the nearest."""
    nearness = np.array([face.pose.translation for face in faces]) @ towards_scanner(faces)
    return nearness.max() - nearness
