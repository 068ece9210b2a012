"""A scan at one guess of its scale, and the parts of it that are searched for a face."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from faceviewer.compute import kernel
from faceviewer.geometry import rigid
from faceviewer.model.face_model import FaceModel
from faceviewer.registration.cloud import FARTHEST_MM, FEWEST_POINTS, Cloud, resample
from faceviewer.registration.heads import Heads, find_heads
from faceviewer.registration.search import Search
from faceviewer.scan import Scan

COARSEST_SPACING_MM = 12.0
MAX_SKETCH_POINTS = 150_000  # a face that fills 1% of a picture keeps enough to be found
BUST_AREA_MM2 = 200_000.0  # a head and shoulders; anything larger is searched head by head
HEAD_REACH_MM = 175.0  # from a head's centre, which hair and the neck pull far from the face


class View:
    """Part of a `scene`, or all of it, evenly resampled."""

    def __init__(self, scene: Scene, cloud: Cloud, is_clean: bool = False) -> None:
        self.scene, self.cloud = scene, cloud
        self.strays = np.empty((0, 3), np.float32)
        if self.usable and not is_clean:
            self.cloud, self.strays = self.cloud.without_strays()

    @property
    def usable(self) -> bool:
        enough = len(self.cloud.points) >= FEWEST_POINTS
        return enough and self.cloud.spacing_mm <= COARSEST_SPACING_MM

    @cached_property
    def search(self) -> Search:
        return Search(self.cloud, self.scene.model)


class Scene:
    """A scan taken to millimetres, about its own middle. `transform` does that."""

    def __init__(
        self, scan: Scan, middle: np.ndarray, mm_per_unit: float, model: FaceModel
    ) -> None:
        self.mm_per_unit, self.model = mm_per_unit, model
        self.transform = rigid(mm_per_unit * np.eye(3), middle)
        self._scan, self._middle = scan, middle
        self._head_views: dict[int, View] = {}

    def place(self, points: object) -> np.ndarray:
        return np.asarray(points) * self.mm_per_unit + self.transform[:3, 3]

    @cached_property
    def whole(self) -> View:
        return self._view(self._scan.points, self._scan.triangles)

    @cached_property
    def heads(self) -> Heads:
        return find_heads(self._sketch)

    @property
    def is_wide(self) -> bool:
        return self.heads.area_mm2 > BUST_AREA_MM2

    def views(self) -> Iterator[View]:
        """Yield the places to search, likeliest first."""
        if self.is_wide:
            yield from map(self.head_view, range(len(self.heads.centres_mm)))
        else:
            yield self.whole

    def forget_views(self) -> None:
        self._head_views.clear()
        vars(self).pop("whole", None)

    def head_view(self, number: int) -> View:
        """Return a quick view, without triangles, that is good enough to search but not to fit."""
        if number not in self._head_views:
            near = _near(self._sketch, self.heads.centres_mm[number], HEAD_REACH_MM)
            self._head_views[number] = View(self, Cloud(self._sketch[near]))
        return self._head_views[number]

    def about(self, centre_mm: np.ndarray, radius_mm: float) -> View:
        """Return a view in full detail that holds all within `radius_mm` of a place."""
        if not self.is_wide:
            return self.whole
        points, triangles = self._scan.points, self._scan.triangles
        near = _near(
            points, self._middle + centre_mm / self.mm_per_unit, radius_mm / self.mm_per_unit
        )
        kept = np.empty(len(triangles), bool)
        _mark_inside(np.require(triangles, np.int32, ("C", "W")), near, kept)
        numbers = np.cumsum(near, dtype=np.int32) - 1
        return self._view(points.compress(near, axis=0), numbers[triangles.compress(kept, axis=0)])

    @cached_property
    def _sketch(self) -> np.ndarray:
        points = self._scan.points[:: 1 + len(self._scan.points) // MAX_SKETCH_POINTS]
        return np.clip(self.place(points), -FARTHEST_MM, FARTHEST_MM).astype(np.float32)

    def _view(self, points: np.ndarray, triangles: np.ndarray) -> View:
        if self._scan.resampled_mm:  # a second resampling would move the paper's tip and pose
            spacing_mm = self._scan.resampled_mm * self.mm_per_unit
            return View(self, Cloud(self.place(points).astype(np.float32), spacing_mm), True)
        return View(self, resample(points, triangles, self._middle, self.mm_per_unit))


def _near(points: np.ndarray, centre: np.ndarray, radius: float) -> np.ndarray:
    near = np.abs(points[:, 2] - centre[2]) < radius  # one axis first, which rules out most
    spokes = points.compress(near, axis=0) - centre
    near[near] = np.einsum("ij,ij->i", spokes, spokes) < radius**2
    return near


@kernel
def _mark_inside(triangles: np.ndarray, near: np.ndarray, kept: np.ndarray) -> None:
    for t in range(len(triangles)):
        kept[t] = near[triangles[t, 0]] and near[triangles[t, 1]] and near[triangles[t, 2]]
