"""A scan at one guess of its scale, and the volumes of it that are searched for a face."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from faceviewer.core.compiled import kernel
from faceviewer.core.geometry import rigid
from faceviewer.core.scan import Scan
from faceviewer.model.face_model import FaceModel
from faceviewer.registration.cloud import (
    MIN_POINTS,
    Cloud,
    in_millimetres,
    resample,
    smallest_eigenvector,
    within,
)
from faceviewer.registration.search import PoseSearch
from faceviewer.registration.voxel_grid import voxelise

MAX_SPACING_MM = 12.0
MAX_SUBSAMPLE_POINTS = 150_000  # a face that fills 1% of a picture keeps enough to be found
BUST_AREA_MM2 = 200_000.0  # a head and shoulders; anything larger is searched head by head
VOLUME_RADIUS_MM = 175.0  # from a head's centre, which hair and the neck pull far from the face

PATCH_MM = 16.0
MIN_PATCH_POINTS = 4
MAX_THICKNESS_MM = 6.5  # thicker is a cloud of noise, such as a far wall, and no surface
HEAD_RADIUS_MM = 70.0
HOUGH_BIN_MM = 28.0
MIN_VOTES = 5.0  # whole heads get 6 to 45
MIN_SEPARATION_MM = 100.0
MAX_HEADS = 12
_MATRIX = [4, 7, 8, 7, 5, 9, 8, 9, 6]  # the second moments among `_moments`, row by row


class SearchVolume:
    """Part of a `scene`, or all of it, evenly resampled."""

    def __init__(self, scene: ScaledScan, cloud: Cloud, is_clean: bool = False) -> None:
        self.scene, self.cloud = scene, cloud
        self.outliers = np.empty((0, 3), np.float32)
        if self.usable and not is_clean:
            self.cloud, self.outliers = self.cloud.without_outliers()

    @property
    def usable(self) -> bool:
        enough = len(self.cloud.points) >= MIN_POINTS
        return enough and self.cloud.spacing_mm <= MAX_SPACING_MM

    @cached_property
    def search(self) -> PoseSearch:
        return PoseSearch(self.cloud, self.scene.model)


class ScaledScan:
    """A scan taken to millimetres, about an `origin` amid it. `transform` does that."""

    def __init__(
        self, scan: Scan, origin: np.ndarray, mm_per_unit: float, model: FaceModel
    ) -> None:
        self.mm_per_unit, self.model = mm_per_unit, model
        self.transform = rigid(mm_per_unit * np.eye(3), origin)
        self._scan, self._origin = scan, origin
        self._head_volumes: dict[int, SearchVolume] = {}

    def from_file(self, points: object) -> np.ndarray:
        return np.asarray(points) * self.mm_per_unit + self.transform[:3, 3]

    @cached_property
    def whole(self) -> SearchVolume:
        return self._volume(self._scan.points, self._scan.triangles)

    @cached_property
    def heads(self) -> Heads:
        return find_heads(self._subsample)

    @property
    def is_wide(self) -> bool:
        return self.heads.area_mm2 > BUST_AREA_MM2

    def volumes(self) -> Iterator[SearchVolume]:
        """Yield the places to search, likeliest first."""
        if self.is_wide:
            yield from map(self.head_volume, range(len(self.heads.centres_mm)))
        else:
            yield self.whole

    def forget_volumes(self) -> None:
        self._head_volumes.clear()
        vars(self).pop("whole", None)

    def head_volume(self, number: int) -> SearchVolume:
        """Return a head's subsampled points, which are good enough to search but not to fit."""
        if number not in self._head_volumes:
            near = within(self._subsample, self.heads.centres_mm[number], VOLUME_RADIUS_MM)
            self._head_volumes[number] = SearchVolume(self, Cloud(self._subsample[near]))
        return self._head_volumes[number]

    def about(self, centre_mm: np.ndarray, radius_mm: float) -> SearchVolume:
        """Return a volume in full detail that holds all within `radius_mm` of a place."""
        if not self.is_wide:
            return self.whole
        points, triangles = self._scan.points, self._scan.triangles
        centre = self._origin + centre_mm / self.mm_per_unit
        near = within(points, centre, radius_mm / self.mm_per_unit)
        kept = np.empty(len(triangles), bool)
        _mark_inside(np.require(triangles, np.int32, ("C", "W")), near, kept)
        numbers = np.cumsum(near, dtype=np.int32) - 1
        triangles = numbers[triangles.compress(kept, axis=0)]
        return self._volume(points.compress(near, axis=0), triangles)

    @cached_property
    def _subsample(self) -> np.ndarray:
        points = self._scan.points[:: 1 + len(self._scan.points) // MAX_SUBSAMPLE_POINTS]
        return in_millimetres(points, self._origin, self.mm_per_unit)

    def _volume(self, points: np.ndarray, triangles: np.ndarray) -> SearchVolume:
        if self._scan.resampled_mm:  # a second resampling would move the paper's tip and pose
            spacing_mm = self._scan.resampled_mm * self.mm_per_unit
            cloud = Cloud(self.from_file(points).astype(np.float32), spacing_mm)
            return SearchVolume(self, cloud, is_clean=True)
        return SearchVolume(self, resample(points, triangles, self._origin, self.mm_per_unit))


@kernel
def _mark_inside(triangles: np.ndarray, near: np.ndarray, kept: np.ndarray) -> None:
    for t in range(len(triangles)):
        kept[t] = near[triangles[t, 0]] and near[triangles[t, 1]] and near[triangles[t, 2]]


@dataclass(frozen=True, eq=False)
class Heads:
    """The centres (H, 3) of likely heads, likeliest first, and about the whole scene's area."""

    centres_mm: np.ndarray
    area_mm2: float


def find_heads(points_mm: np.ndarray) -> Heads:
    """Find head-shaped places among points (N, 3), by a Hough transform for spheres.

    Each patch of curved surface votes for a centre one head's radius behind it. A wall votes for
    nothing, and the votes of an edge or a limb come from too few directions. The scanner's place
    is not needed, so a point cloud or a mesh of a room serves as well as a depth picture.
    """
    patches = voxelise(points_mm, PATCH_MM)
    area_mm2 = len(patches.keys) * PATCH_MM**2 / 1.5  # a surface cuts most voxels aslant
    means, dense = patches.centroids(), np.flatnonzero(patches.sums[:, 3] >= MIN_PATCH_POINTS)
    share = np.minimum(patches.sums[:, 3:] / 3, 1)  # so that dust hardly counts
    moments = patches.neighbourhood_sums(share * _moments(means.astype(float)), dense)
    inwards, weights = np.empty((len(dense), 3)), np.empty(len(dense))
    _inward_normals(moments, means[dense], inwards, weights)
    voting = weights > 0.1
    if not voting.any():
        return Heads(np.empty((0, 3)), area_mm2)

    bins = voxelise(means[dense[voting]] + HEAD_RADIUS_MM * inwards[voting], HOUGH_BIN_MM)
    directions = np.zeros((len(bins.keys), 10))
    np.add.at(directions, bins.voxel_of, weights[voting, None] * _moments(inwards[voting]))
    around = bins.neighbourhood_sums(np.hstack([directions, bins.sums]), np.arange(len(directions)))
    around = around[around[:, 0] > 3 * MIN_VOTES]
    eigenvalues = np.linalg.eigvalsh(around[:, _MATRIX].reshape(-1, 3, 3)).clip(0)
    votes = np.sqrt(eigenvalues[:, 0] * eigenvalues[:, 1])  # high only if directions are diverse
    centres = around[:, 10:13] / around[:, 13:]

    best: list[int] = []
    while len(best) < MAX_HEADS and votes.max(initial=0) >= MIN_VOTES:
        best.append(int(votes.argmax()))
        votes[np.linalg.norm(centres - centres[best[-1]], axis=1) < MIN_SEPARATION_MM] = 0
    return Heads(centres[best], area_mm2)


def _moments(vectors: np.ndarray) -> np.ndarray:
    x, y, z = vectors.T
    return np.column_stack([np.ones_like(x), x, y, z, x * x, y * y, z * z, x * y, x * z, y * z])


@kernel
def _inward_normals(
    moments: np.ndarray, points: np.ndarray, inwards: np.ndarray, weights: np.ndarray
) -> None:
    """Give each patch its normal on the hollow side, and a weight for being a curved sheet."""
    for i in range(len(points)):
        count = moments[i, 0]
        x, y, z = moments[i, 1] / count, moments[i, 2] / count, moments[i, 3] / count
        xx, yy = moments[i, 4] / count - x * x, moments[i, 5] / count - y * y
        zz, xy = moments[i, 6] / count - z * z, moments[i, 7] / count - x * y
        xz, yz = moments[i, 8] / count - x * z, moments[i, 9] / count - y * z
        u, v, w = smallest_eigenvector(xx, yy, zz, xy, xz, yz)
        variance = xx * u * u + yy * v * v + zz * w * w + 2 * (xy * u * v + xz * u * w + yz * v * w)
        rise_mm = (x - points[i, 0]) * u + (y - points[i, 1]) * v + (z - points[i, 2]) * w
        sign = 1.0 if rise_mm > 0 else -1.0
        inwards[i, 0], inwards[i, 1], inwards[i, 2] = sign * u, sign * v, sign * w
        thin = min(max((MAX_THICKNESS_MM - np.sqrt(abs(variance))) / 2, 0.0), 1.0)
        weights[i] = min(abs(rise_mm), 1.0) * thin * min(max(count / 4 - 1, 0.0), 1.0)
