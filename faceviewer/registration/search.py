"""Global registration of the average face: PPF voting, pose clustering, then a quick ICP."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum
from functools import lru_cache

import numpy as np

from faceviewer.core.geometry import rotation_of, unit
from faceviewer.model.face_model import FaceModel
from faceviewer.model.grid import FINE_GRID, GRID
from faceviewer.registration.cloud import Cloud
from faceviewer.registration.ppf import SAMPLE_SPACING_MM, PairTable, build_table, vote

FACE_CENTRE_MM = np.array([0.0, 5.0, -30.0], np.float32)
SEARCH_SPACING_MM = 3.5
MAX_SAMPLES = 40_000  # two square metres of surface
MAX_REFERENCE_POINTS = 1_500
SIGMAS_MM = (10.0, 7.0, 5.0, 4.0, 3.0)
# The face that is searched for may grow, flatten, deepen and widen. Standard deviations:
SIZE_SD, RELIEF_SD, DEPTH_SD, WIDTH_SD = 0.1, 0.25, 0.12, 0.05
PRIOR_WEIGHT = 15.0
# The model's average has high relief, and cameras blur; but a long nose in profile needs higher.
FLATTENING, SHARPENING = 0.15, -0.1
VARIANCE_FLOOR = 0.005  # of the normals; keeps a nearly featureless surface from correlating
SCORED_VERTICES = GRID.every(3)  # densest about the nose and eyes, which tell most
NORMAL_POINTS = 11
FEATURE_SIZE_MM = 12.0


class Effort(Enum):
    """The stride of reference points, how many poses are refined, and how flat a face is sought."""

    QUICK = 23, 3, FLATTENING
    NORMAL = 10, 10, FLATTENING
    THOROUGH = 4, 24, FLATTENING
    HIGH_RELIEF = 3, 32, SHARPENING


@dataclass(frozen=True, eq=False)
class Pose:
    """A point of the model lies on the scan at `scale * rotation @ point + translation`."""

    rotation: np.ndarray
    translation: np.ndarray
    scale: float = 1.0
    score: float = 0.0  # the normal agreement

    def to_scan(self, point: np.ndarray) -> np.ndarray:
        return self.translation + self.scale * self.rotation @ point


@dataclass(frozen=True, eq=False)
class _SearchModel:
    """The face that is searched for, at `SCORED_VERTICES`.

    `modes` (M, J, 3) are its linear deformations, and `blur` (J, J) is a Gaussian low-pass filter.
    """

    table: PairTable
    points: np.ndarray
    normals: np.ndarray
    modes: np.ndarray
    blur: np.ndarray


@lru_cache(maxsize=4)
def _search_model(model: FaceModel, flattening: float) -> _SearchModel:
    exact = GRID.normals(model.mean_mm)
    relief = _relief(model.fine_mean_mm)
    fine = model.fine_mean_mm - flattening * relief
    mean = fine[FINE_GRID.every(2)]
    # Normals are taken as on a scan, so that both are smoothed alike.
    normals = Cloud(fine).downsampled(SEARCH_SPACING_MM).normals_at(mean, NORMAL_POINTS)
    normals = normals * np.sign(np.einsum("vi,vi->v", normals, exact))[:, None]
    face = Cloud(mean)
    samples = np.unique(face.nearest(face.downsampled(SAMPLE_SPACING_MM).points)[1])
    points, centred = mean[SCORED_VERTICES], mean[SCORED_VERTICES] - FACE_CENTRE_MM
    distances = np.linalg.norm(points[:, None] - points, axis=2)
    modes = [
        centred * SIZE_SD,
        relief[FINE_GRID.every(2)][SCORED_VERTICES] * RELIEF_SD,
        centred * (0, 0, DEPTH_SD),
        centred * (WIDTH_SD, 0, 0),
    ]
    return _SearchModel(
        build_table(mean[samples], normals[samples]),
        points,
        normals[SCORED_VERTICES],
        np.array(modes),
        np.exp(-0.5 * (distances.astype(float) / FEATURE_SIZE_MM) ** 2),
    )


def _relief(fine_mm: np.ndarray) -> np.ndarray:
    """Return how the features (F, 3) stand out from a featureless head."""
    x, y, z = fine_mm.T
    middle = np.exp(-((x / 60) ** 4) - (y / 75) ** 4)
    design = np.column_stack([np.ones_like(x), y, x * x, y * y, x**4, x * x * y, y**3]).astype(
        float
    )
    weights = np.linalg.lstsq(design * middle[:, None], z * middle)[0]
    return np.outer((z - design @ weights) * middle, (0, 0, 1)).astype(np.float32)


class PoseSearch:
    """The search of one scan at one scale."""

    def __init__(self, cloud: Cloud, model: FaceModel) -> None:
        self._model, self._target = model, _search_model(model, FLATTENING)
        self._cloud = cloud.downsampled(SEARCH_SPACING_MM)
        self._spacing_mm = max(cloud.spacing_mm, SEARCH_SPACING_MM)
        samples = self._cloud.downsampled(SAMPLE_SPACING_MM).points
        self._samples = Cloud(samples[:: 1 + len(samples) // MAX_SAMPLES].copy())
        self._normals = self._cloud.normals_at(self._samples.points, NORMAL_POINTS)
        self._found: dict[Effort, list[Pose]] = {}

    def anywhere(self, effort: Effort) -> list[Pose]:
        """Return the likeliest poses, best first."""
        if effort not in self._found:
            self._found[effort] = self._vote(effort)
        return self._found[effort]

    def _vote(self, effort: Effort) -> list[Pose]:
        points, (stride, count, flattening) = self._samples.points, effort.value
        target = _search_model(self._model, flattening)
        stride = max(min(stride, len(points) // 60), 1 + len(points) // MAX_REFERENCE_POINTS)
        rotations, translations, votes = vote(target.table, points, self._normals, stride)
        peaks = _cluster_peaks(rotations, translations, votes, count)
        return self._refine(target, rotations[peaks], translations[peaks])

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
        return self._refine(self._target, rotations, np.tile(tip, (len(rotations), 1)))

    def _refine(
        self, target: _SearchModel, rotations: np.ndarray, translations: np.ndarray
    ) -> list[Pose]:
        """Run point-to-plane ICP (Welsch loss) from H starts at once; return the distinct poses."""
        centred = target.points - FACE_CENTRE_MM
        coefficients = np.zeros((len(translations), len(target.modes)))
        of_modes = np.einsum("mvi,vi->vm", target.modes, target.normals)
        jacobian = np.column_stack([np.cross(centred, target.normals), target.normals, of_modes])
        damping = np.diag([300, 300, 300, 0.3, 0.3, 0.3, *[PRIOR_WEIGHT] * len(target.modes)])
        centres = translations + rotations @ FACE_CENTRE_MM
        for sigma in (*SIGMAS_MM, 0):
            shapes = centred + np.tensordot(coefficients, target.modes, 1)
            posed = shapes @ rotations.transpose(0, 2, 1) + centres[:, None]
            radius = max(sigma, self._spacing_mm)
            nearest = self._cloud.approximate_nearest(posed, 2.5 * max(radius, 4))[..., 0, :]
            offsets = (nearest - posed) @ rotations
            residuals = np.einsum("hvi,vi->hv", offsets, target.normals)
            tangential_mm2 = np.einsum("hvi,hvi->hv", offsets, offsets) - residuals**2
            weights = np.exp(-tangential_mm2 / radius**2 - 0.5 * (residuals / max(sigma, 4.0)) ** 2)
            if not sigma:
                break
            weighted = weights[:, None] * jacobian.T
            gradient = weighted @ residuals[..., None]
            gradient[:, 6:, 0] -= PRIOR_WEIGHT * coefficients
            step = np.linalg.solve(weighted @ jacobian + damping, gradient)[..., 0]
            centres = centres + np.einsum("hij,hj->hi", rotations, step[:, 3:6])
            rotations = rotations @ rotation_of(step[:, :3])
            coefficients = np.clip(coefficients + step[:, 6:], -2.2, 2.2)

        scores = self.normal_agreement(posed, rotations, weights)
        scales = 1 + SIZE_SD * coefficients[:, 0]
        translations = centres - scales[:, None] * (rotations @ FACE_CENTRE_MM)
        order = np.argsort(-scores, kind="stable")
        repeats = np.tril(_similar(rotations[order], translations[order]), -1).any(axis=1)
        return [
            Pose(rotations[h], translations[h], float(scales[h]), float(scores[h]))
            for h in order[~repeats]
        ]

    def normal_agreement(
        self,
        posed: np.ndarray,
        rotations: np.ndarray,
        weights: np.ndarray,
        normal_changes: np.ndarray | float = 0,
    ) -> np.ndarray:
        """Return the normalised cross-correlation of the scan's and a face's high-passed normals.

        A correlation asks for the pattern of nose, eye sockets and lips, not for their depth, so
        a flat face scores like a deep one. It is scaled by the root of the share that is seen.

        Parameters
        ----------
        posed, rotations, weights : ndarray of shapes (H, J, 3), (H, 3, 3) and (H, J)
            For each of H poses: `SCORED_VERTICES` on the scan, the rotation, and inlier weights.
        normal_changes : ndarray of shape (J, 3), optional
            What an expression adds to the face's normals.

        Returns
        -------
        ndarray of shape (H,)
            0.4 to 0.8 for a whole face; under 0.3 for a skull, a shoulder or an ear.
        """
        observed, on_scan = np.zeros(posed.shape, np.float32), weights > 0.01
        observed[on_scan] = self._normals[self._samples.nearest(posed[on_scan])[1]]
        observed, normals = observed @ rotations, unit(self._target.normals + normal_changes)
        observed *= np.sign(np.einsum("hvi,vi->hv", observed, normals))[..., None]
        both = np.concatenate([observed, np.broadcast_to(normals, observed.shape)], axis=2)
        blur = self._target.blur
        both -= blur @ (weights[..., None] * both) / (weights @ blur + 1e-3)[..., None]
        scan, face = both[..., :3], both[..., 3:]
        shared, of_scan, of_face = (
            np.einsum("hv,hvi,hvi->h", weights, a, b)
            for a, b in ((scan, face), (scan, scan), (face, face))
        )
        seen = weights.mean(axis=1)
        floor = VARIANCE_FLOOR * weights.sum(axis=1) + 1e-6
        return shared / np.sqrt((of_scan + floor) * (of_face + floor)) * np.sqrt(seen)


def _similar(rotations: np.ndarray, translations: np.ndarray) -> np.ndarray:
    centres = translations + rotations @ FACE_CENTRE_MM
    flat = rotations.reshape(-1, 9)
    squares = np.einsum("hi,hi->h", centres, centres)
    near = squares[:, None] + squares - 2 * centres @ centres.T < 14**2
    return near & (flat @ flat.T > 1 + 2 * np.cos(np.radians(25)))


def _cluster_peaks(
    rotations: np.ndarray, translations: np.ndarray, votes: np.ndarray, count: int
) -> list[int]:
    """Pick up to `count` poses by their cluster's votes, with non-maximum suppression."""
    similar = _similar(rotations, translations)
    support = similar.astype(float) @ votes**2 + votes**2 + 1
    peaks: list[int] = []
    while len(peaks) < count and support.any():
        peaks.append(int(support.argmax()))
        support[similar[peaks[-1]]] = 0
    return peaks
