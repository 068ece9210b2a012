"""Find where the average face could lie on a scan."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum
from functools import lru_cache

import numpy as np

from faceviewer.geometry import rotation_of, unit
from faceviewer.model.face_model import FaceModel
from faceviewer.model.grid import GRID
from faceviewer.registration.cloud import Cloud
from faceviewer.registration.voting import SAMPLE_SPACING_MM, PairTable, build_table, vote

FACE_CENTRE_MM = np.array([0.0, 5.0, -30.0], np.float32)
SEARCH_SPACING_MM = 3.5
MOST_SAMPLES = 40_000  # two square metres of surface
MOST_VOTERS = 1_500
TOLERANCES_MM = (10.0, 7.0, 5.0, 4.0)
SIZE_STIFFNESS = 3e3
JUDGES = GRID.every(3)  # the grid is densest about the nose and eyes, where a fit is best judged
NORMAL_POINTS = 10
FEATURE_SIZE_MM = 16.0
SLOPE_TOLERANCE = np.radians(26)


class Effort(Enum):
    """One sample in how many votes, and how many proposals are tried."""

    GLANCE = 23, 3
    USUAL = 10, 10
    HARD = 4, 24


@dataclass(frozen=True, eq=False)
class Pose:
    """A point of the model lies on the scan at `size * rotation @ point + shift`."""

    rotation: np.ndarray
    shift: np.ndarray
    size: float = 1.0
    score: float = 0.0


@dataclass(frozen=True, eq=False)
class _Target:
    table: PairTable
    points: np.ndarray
    normals: np.ndarray
    plain_normals: np.ndarray


@lru_cache(maxsize=2)
def _target(model: FaceModel) -> _Target:
    mean, exact = model.mean_mm, GRID.normals(model.mean_mm)
    # Normals are taken as on a scan, so that both are smoothed alike.
    normals = Cloud(model.fine_mean_mm).thinned(SEARCH_SPACING_MM).normals_at(mean, NORMAL_POINTS)
    normals = normals * np.sign(np.einsum("vi,vi->v", normals, exact))[:, None]
    face = Cloud(mean)
    samples = np.unique(face.nearest(face.thinned(SAMPLE_SPACING_MM).points)[1])
    apart = np.linalg.norm(mean[JUDGES, None] - mean[samples], axis=2)
    plain = unit(np.exp(-0.5 * (apart / FEATURE_SIZE_MM) ** 2) @ normals[samples])
    return _Target(
        build_table(mean[samples], normals[samples]), mean[JUDGES], normals[JUDGES], plain
    )


class Search:
    """The search of one scan at one scale."""

    def __init__(self, cloud: Cloud, model: FaceModel) -> None:
        self._target = _target(model)
        self._cloud = cloud.thinned(SEARCH_SPACING_MM)
        self._spacing_mm = max(cloud.spacing_mm, SEARCH_SPACING_MM)
        samples = self._cloud.thinned(SAMPLE_SPACING_MM).points
        self._samples = Cloud(samples[:: 1 + len(samples) // MOST_SAMPLES].copy())
        self._normals = self._cloud.normals_at(self._samples.points, NORMAL_POINTS)

    def anywhere(self, effort: Effort) -> list[Pose]:
        """Return the likeliest poses, best first."""
        points, (stride, count) = self._samples.points, effort.value
        stride = max(min(stride, len(points) // 60), 1 + len(points) // MOST_VOTERS)
        rotations, shifts, votes = vote(self._target.table, points, self._normals, stride)
        leaders = _leaders(rotations, shifts, votes, count)
        return self.settle(rotations[leaders], shifts[leaders])

    def at_nose(self, tip: np.ndarray) -> list[Pose]:
        """Return the likeliest poses that put the nose at `tip`, trying every roll."""
        around = self._cloud.points[np.linalg.norm(self._cloud.points - tip, axis=1) < 45]
        if len(around) < 10:
            return []
        gaze = tip - around.mean(axis=0)
        axes = np.linalg.svd(gaze[None])[2][[1, 2, 0]]
        axes[2] *= np.sign(axes[2] @ gaze) or 1
        axes[0] = np.cross(axes[1], axes[2])
        rolls = rotation_of(np.outer(np.arange(12) * np.pi / 6, (0, 0, 1)))
        yaws = rotation_of(np.outer((-0.6, 0, 0.6), (0, 1, 0)))
        rotations = (axes.T @ rolls[:, None] @ yaws).reshape(-1, 3, 3)
        return self.settle(rotations, np.tile(tip, (len(rotations), 1)))

    def settle(self, rotations: np.ndarray, shifts: np.ndarray) -> list[Pose]:
        """Slide the average face from each start onto the scan; return distinct poses by merit."""
        target, sizes = self._target, np.ones(len(shifts))
        arms = target.points - FACE_CENTRE_MM
        slopes = np.column_stack(
            [np.cross(arms, target.normals), target.normals, (arms * target.normals).sum(axis=1)]
        )
        damping = np.diag([300, 300, 300, 0.3, 0.3, 0.3, SIZE_STIFFNESS])
        centres = shifts + rotations @ FACE_CENTRE_MM
        for tolerance in (*TOLERANCES_MM, 0):
            placed = sizes[:, None, None] * arms @ rotations.transpose(0, 2, 1) + centres[:, None]
            reach = max(tolerance, self._spacing_mm)
            gaps = (self._cloud.around(placed, 2.5 * max(reach, 4))[0] - placed) @ rotations
            heights = np.einsum("hvi,vi->hv", gaps, target.normals)
            aside_mm2 = np.einsum("hvi,hvi->hv", gaps, gaps) - heights**2
            weights = np.exp(-aside_mm2 / reach**2 - 0.5 * (heights / max(tolerance, 4.0)) ** 2)
            if not tolerance:
                break
            weighted = weights[:, None] * slopes.T
            pull = weighted @ heights[..., None]
            step = np.linalg.solve(weighted @ slopes + damping, pull)[..., 0]
            centres = centres + np.einsum("hij,hj->hi", rotations, step[:, 3:6])
            rotations = rotations @ rotation_of(step[:, :3] / sizes[:, None])
            sizes = np.clip(sizes + step[:, 6], 0.8, 1.25)

        scores = self.likeness(placed, rotations, weights)
        shifts = centres - sizes[:, None] * (rotations @ FACE_CENTRE_MM)
        order = np.argsort(-scores, kind="stable")
        repeats = np.tril(_alike(rotations[order], shifts[order]), -1).any(axis=1)
        return [
            Pose(rotations[h], shifts[h], float(sizes[h]), float(scores[h]))
            for h in order[~repeats]
        ]

    def likeness(
        self,
        placed: np.ndarray,
        rotations: np.ndarray,
        weights: np.ndarray,
        bent: np.ndarray | float = 0,
    ) -> np.ndarray:
        """Tell how much better a face explains the scan's slopes than a featureless head does.

        `placed` (H, J, 3) are the judged vertices on the scan, and `weights` (H, J) how well each
        lies on it; an expression has `bent` (J, 3) their normals. A whole face scores about 0.1;
        a skull, a shoulder or an ear under 0.04.
        """
        slopes, on_scan = np.zeros(placed.shape), weights > 0.01
        slopes[on_scan] = self._normals[self._samples.nearest(placed[on_scan])[1]]
        slopes = slopes @ rotations

        def agreement(normals: np.ndarray) -> np.ndarray:
            cosines = np.einsum("hvi,vi->hv", slopes, unit(normals + bent))
            return np.exp((cosines**2 - 1) / SLOPE_TOLERANCE**2)

        gain = agreement(self._target.normals) - 0.9 * agreement(self._target.plain_normals)
        return (weights * gain).mean(axis=1)


def _alike(rotations: np.ndarray, shifts: np.ndarray) -> np.ndarray:
    centres = shifts + rotations @ FACE_CENTRE_MM
    flat = rotations.reshape(-1, 9)
    near = np.linalg.norm(centres[:, None] - centres, axis=2) < 14
    return near & (flat @ flat.T > 1 + 2 * np.cos(np.radians(25)))


def _leaders(rotations: np.ndarray, shifts: np.ndarray, votes: np.ndarray, count: int) -> list[int]:
    """Pick the proposals with most votes, counting those of proposals like them."""
    alike = _alike(rotations, shifts)
    support = alike @ votes**2 + votes**2 + 1
    leaders: list[int] = []
    while len(leaders) < count and support.any():
        leaders.append(int(support.argmax()))
        support[alike[leaders[-1]]] = 0
    return leaders
