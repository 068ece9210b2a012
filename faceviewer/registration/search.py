"""Find where the average face could lie on a scan."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum
from functools import lru_cache

import numpy as np

from faceviewer.geometry import rotation_of, unit
from faceviewer.model.face_model import FaceModel
from faceviewer.model.grid import FINE_GRID, GRID
from faceviewer.registration.cloud import Cloud
from faceviewer.registration.voting import SAMPLE_SPACING_MM, PairTable, build_table, vote

FACE_CENTRE_MM = np.array([0.0, 5.0, -30.0], np.float32)
SEARCH_SPACING_MM = 3.5
MOST_SAMPLES = 40_000  # two square metres of surface
MOST_VOTERS = 1_500
TOLERANCES_MM = (10.0, 7.0, 5.0, 4.0, 3.0)
# The face that is searched for may grow, flatten, deepen and widen; one deviation of each is:
SIZE_SD, RELIEF_SD, DEPTH_SD, WIDTH_SD = 0.1, 0.25, 0.12, 0.05
STIFFNESS = 15.0
# The model's average is a bold face, and cameras blur; but a long nose in profile needs a bolder.
FLATTENING, SHARPENING = 0.15, -0.1
PLAIN_VARIANCE = 0.005  # of the slopes; keeps a nearly featureless surface from correlating
JUDGES = GRID.every(3)  # the grid is densest about the nose and eyes, where a fit is best judged
NORMAL_POINTS = 11
FEATURE_SIZE_MM = 12.0


class Effort(Enum):
    """One sample in how many votes, how many proposals are tried, and how flat a face is sought."""

    GLANCE = 23, 3, FLATTENING
    USUAL = 10, 10, FLATTENING
    HARD = 4, 24, FLATTENING
    BOLD = 3, 32, SHARPENING


@dataclass(frozen=True, eq=False)
class Pose:
    """A point of the model lies on the scan at `size * rotation @ point + shift`."""

    rotation: np.ndarray
    shift: np.ndarray
    size: float = 1.0
    score: float = 0.0


@dataclass(frozen=True, eq=False)
class _Target:
    """The face that is searched for, at `JUDGES`.

    `modes` (M, J, 3) are the ways in which it may bend, and `blur` (J, J) takes its features away.
    """

    table: PairTable
    points: np.ndarray
    normals: np.ndarray
    modes: np.ndarray
    blur: np.ndarray


@lru_cache(maxsize=4)
def _target(model: FaceModel, flattening: float) -> _Target:
    exact = GRID.normals(model.mean_mm)
    relief = _relief(model.fine_mean_mm)
    fine = model.fine_mean_mm - flattening * relief
    mean = fine[FINE_GRID.every(2)]
    # Normals are taken as on a scan, so that both are smoothed alike.
    normals = Cloud(fine).thinned(SEARCH_SPACING_MM).normals_at(mean, NORMAL_POINTS)
    normals = normals * np.sign(np.einsum("vi,vi->v", normals, exact))[:, None]
    face = Cloud(mean)
    samples = np.unique(face.nearest(face.thinned(SAMPLE_SPACING_MM).points)[1])
    points, arms = mean[JUDGES], mean[JUDGES] - FACE_CENTRE_MM
    apart = np.linalg.norm(points[:, None] - points, axis=2)
    modes = [
        arms * SIZE_SD,
        relief[FINE_GRID.every(2)][JUDGES] * RELIEF_SD,
        arms * (0, 0, DEPTH_SD),
        arms * (WIDTH_SD, 0, 0),
    ]
    return _Target(
        build_table(mean[samples], normals[samples]),
        points,
        normals[JUDGES],
        np.array(modes),
        np.exp(-0.5 * (apart / FEATURE_SIZE_MM) ** 2),
    )


def _relief(fine_mm: np.ndarray) -> np.ndarray:
    """Return how the features (F, 3) stand out from a featureless head."""
    x, y, z = fine_mm.T
    middle = np.exp(-((x / 60) ** 4) - (y / 75) ** 4)
    plain = np.column_stack([np.ones_like(x), y, x * x, y * y, x**4, x * x * y, y**3]).astype(float)
    weights = np.linalg.lstsq(plain * middle[:, None], z * middle)[0]
    return np.outer((z - plain @ weights) * middle, (0, 0, 1)).astype(np.float32)


class Search:
    """The search of one scan at one scale."""

    def __init__(self, cloud: Cloud, model: FaceModel) -> None:
        self._model, self._target = model, _target(model, FLATTENING)
        self._cloud = cloud.thinned(SEARCH_SPACING_MM)
        self._spacing_mm = max(cloud.spacing_mm, SEARCH_SPACING_MM)
        samples = self._cloud.thinned(SAMPLE_SPACING_MM).points
        self._samples = Cloud(samples[:: 1 + len(samples) // MOST_SAMPLES].copy())
        self._normals = self._cloud.normals_at(self._samples.points, NORMAL_POINTS)
        self._found: dict[Effort, list[Pose]] = {}

    def anywhere(self, effort: Effort) -> list[Pose]:
        """Return the likeliest poses, best first."""
        if effort not in self._found:
            self._found[effort] = self._vote(effort)
        return self._found[effort]

    def _vote(self, effort: Effort) -> list[Pose]:
        points, (stride, count, flattening) = self._samples.points, effort.value
        target = _target(self._model, flattening)
        stride = max(min(stride, len(points) // 60), 1 + len(points) // MOST_VOTERS)
        rotations, shifts, votes = vote(target.table, points, self._normals, stride)
        leaders = _leaders(rotations, shifts, votes, count)
        return self._settle(target, rotations[leaders], shifts[leaders])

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
        return self._settle(self._target, rotations, np.tile(tip, (len(rotations), 1)))

    def _settle(self, target: _Target, rotations: np.ndarray, shifts: np.ndarray) -> list[Pose]:
        """Slide the average face from each start onto the scan; return distinct poses by merit."""
        arms, bends = target.points - FACE_CENTRE_MM, np.zeros((len(shifts), len(target.modes)))
        bending = np.einsum("mvi,vi->vm", target.modes, target.normals)
        slopes = np.column_stack([np.cross(arms, target.normals), target.normals, bending])
        damping = np.diag([300, 300, 300, 0.3, 0.3, 0.3, *[STIFFNESS] * len(target.modes)])
        centres = shifts + rotations @ FACE_CENTRE_MM
        for tolerance in (*TOLERANCES_MM, 0):
            shapes = arms + np.tensordot(bends, target.modes, 1)
            placed = shapes @ rotations.transpose(0, 2, 1) + centres[:, None]
            reach = max(tolerance, self._spacing_mm)
            gaps = (self._cloud.around(placed, 2.5 * max(reach, 4))[0] - placed) @ rotations
            heights = np.einsum("hvi,vi->hv", gaps, target.normals)
            aside_mm2 = np.einsum("hvi,hvi->hv", gaps, gaps) - heights**2
            weights = np.exp(-aside_mm2 / reach**2 - 0.5 * (heights / max(tolerance, 4.0)) ** 2)
            if not tolerance:
                break
            weighted = weights[:, None] * slopes.T
            pull = weighted @ heights[..., None]
            pull[:, 6:, 0] -= STIFFNESS * bends
            step = np.linalg.solve(weighted @ slopes + damping, pull)[..., 0]
            centres = centres + np.einsum("hij,hj->hi", rotations, step[:, 3:6])
            rotations = rotations @ rotation_of(step[:, :3])
            bends = np.clip(bends + step[:, 6:], -2.2, 2.2)

        scores = self.likeness(placed, rotations, weights)
        sizes = 1 + SIZE_SD * bends[:, 0]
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
        """Correlate the scan's normals with a face's, once both have lost their overall curve.

        A correlation asks for the pattern of nose, eye sockets and lips, not for their depth, so
        a flat face scores like a bold one. It is scaled down for the part that is not seen.

        `placed` (H, J, 3) are the judged vertices on the scan, and `weights` (H, J) how well each
        lies on it; an expression has `bent` (J, 3) their normals. A whole face scores 0.4 to 0.8;
        a skull, a shoulder or an ear under 0.3.
        """
        slopes, on_scan = np.zeros(placed.shape), weights > 0.01
        slopes[on_scan] = self._normals[self._samples.nearest(placed[on_scan])[1]]
        slopes, normals = slopes @ rotations, unit(self._target.normals + bent)
        slopes *= np.sign(np.einsum("hvi,vi->hv", slopes, normals))[..., None]
        both = np.concatenate([slopes, np.broadcast_to(normals, slopes.shape)], axis=2)
        blur = self._target.blur
        both -= blur @ (weights[..., None] * both) / (weights @ blur + 1e-3)[..., None]
        scan, face = both[..., :3], both[..., 3:]
        shared, of_scan, of_face = (
            np.einsum("hv,hvi,hvi->h", weights, a, b)
            for a, b in ((scan, face), (scan, scan), (face, face))
        )
        seen = weights.mean(axis=1)
        floor = PLAIN_VARIANCE * weights.sum(axis=1) + 1e-6
        return shared / np.sqrt((of_scan + floor) * (of_face + floor)) * np.sqrt(seen)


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
