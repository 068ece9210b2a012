"""Prepares a scan for drawing. It touches no widget, so it runs in a job."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pyvista as pv
from pykdtree.kdtree import KDTree
from vtkmodules.vtkFiltersCore import vtkTriangleMeshPointNormals

from faceviewer.core.colours import point_colours, unwrap
from faceviewer.core.geometry import rigid, unit
from faceviewer.core.scan import Scan

MOVING_POINTS = 20_000
STILL_POINTS = 700_000  # a screen shows no more
NORMAL_POINTS = 25_000
FRAMED_RADIUS_MM = 95.0


@dataclass(frozen=True, eq=False)
class Mesh:
    """One level of detail. `sources` gives, for each of its points, a point of the scan."""

    data: pv.PolyData
    points: np.ndarray
    triangles: np.ndarray
    sources: np.ndarray
    spacing: float


@dataclass(frozen=True, eq=False)
class Surface:
    """A scan ready to draw, in the file's coordinates.

    Attributes
    ----------
    still, moving : Mesh
        The same object unless the scan is large.
    rgb, texture
        The scan's own colour at each point, and the picture on `still`, where it has them.
    framing : ndarray of shape (4, 4)
        Centres the scan and gives it the size of a head, for when no face was found.
    """

    still: Mesh
    moving: Mesh
    rgb: np.ndarray | None
    texture: np.ndarray | None
    framing: np.ndarray

    @property
    def is_thinned(self) -> bool:
        return self.moving is not self.still


def prepare_surface(scan: Scan) -> Surface:
    points = np.ascontiguousarray(scan.points)
    if not len(points):  # a frame in which nothing was measured
        nothing = Mesh(pv.PolyData(), points, scan.triangles, np.empty(0, int), 1.0)
        return Surface(nothing, nothing, None, None, np.eye(4))
    count, spacing = len(points), _spacing(points, scan.triangles)
    if len(scan.triangles):
        normals = _mesh_normals(points, scan.triangles)
    else:
        normals = _cloud_normals(points, spacing)

    def thinned(wanted: int) -> Mesh:
        return _thinned(points, scan.triangles, normals, spacing * np.sqrt(count / wanted))

    texture = None
    if count > 1.5 * STILL_POINTS:
        still = thinned(STILL_POINTS)
    elif unwrapped := unwrap(scan):
        kept = unwrapped.vertices
        still = _mesh(points[kept], unwrapped.triangles, normals[kept], kept, spacing)
        still.data.active_texture_coordinates = unwrapped.uv
        texture = unwrapped.image
    else:
        still = _mesh(points, scan.triangles, normals, np.arange(count), spacing)
    moving = thinned(MOVING_POINTS) if count > 2 * MOVING_POINTS else still
    return Surface(still, moving, point_colours(scan), texture, _framing(points))


def _mesh(
    points: np.ndarray,
    triangles: np.ndarray,
    normals: np.ndarray,
    sources: np.ndarray,
    spacing: float,
) -> Mesh:
    data = pv.PolyData.from_regular_faces(points, triangles) if len(triangles) else _dots(points)
    data.point_data.active_normals = normals.astype(np.float32)
    return Mesh(data, points, triangles, sources, spacing)


def _dots(points: np.ndarray) -> pv.PolyData:
    return pv.PolyData(points, verts=np.append(len(points), np.arange(len(points))))


def _sample(rows: np.ndarray, count: int = 2000) -> np.ndarray:
    return rows[np.random.default_rng(0).choice(len(rows), min(count, len(rows)), replace=False)]


def _spacing(points: np.ndarray, triangles: np.ndarray) -> float:
    """Return the side of the square that each point stands for."""
    if len(triangles):
        a, b, c = points[_sample(triangles)].transpose(1, 0, 2)
        areas = np.linalg.norm(np.cross(b - a, c - a), axis=1) / 2
        typical = np.minimum(areas, np.percentile(areas, 90)).mean()
        return float(np.sqrt(typical * len(triangles) / len(points))) or 1.0
    some = _sample(points, 50_000)
    neighbours = min(9, len(some))
    reach = KDTree(some).query(_sample(some), k=neighbours)[0].reshape(-1, neighbours)[:, -1]
    return float(np.median(reach) * np.sqrt(np.pi / neighbours * len(some) / len(points))) or 1.0


def _mesh_normals(points: np.ndarray, triangles: np.ndarray) -> np.ndarray:
    normals = vtkTriangleMeshPointNormals()
    normals.SetInputData(pv.PolyData.from_regular_faces(points, triangles))
    normals.Update()
    return np.array(pv.wrap(normals.GetOutput()).point_data.active_normals)


def _cloud_normals(points: np.ndarray, spacing: float) -> np.ndarray:
    """Fit a plane around each cluster of points. The normals' signs are arbitrary."""
    _, cluster = _clusters(points, spacing * np.sqrt(max(1, len(points) / NORMAL_POINTS)))
    centres = _means(points, cluster)
    count = min(12, len(centres))
    around = centres[KDTree(centres).query(centres, k=count)[1].reshape(-1, count)]
    around -= around.mean(axis=1, keepdims=True)
    return np.linalg.eigh(around.transpose(0, 2, 1) @ around)[1][:, :, 0][cluster]


def _clusters(points: np.ndarray, size: float) -> tuple[np.ndarray, np.ndarray]:
    """Group points by cube. Return one member of each group, and each point's group."""
    keys = np.floor((points - points[0]) / size) @ [1.0, 2.0**17, 2.0**34]
    cluster = np.unique(keys, return_inverse=True)[1]
    members = np.empty(cluster.max() + 1, np.intp)
    members[cluster] = np.arange(len(points))
    return members, cluster


def _means(vectors: np.ndarray, cluster: np.ndarray) -> np.ndarray:
    sums = np.column_stack([np.bincount(cluster, axis) for axis in vectors.T])
    return sums / np.bincount(cluster)[:, None]


def _thinned(points: np.ndarray, triangles: np.ndarray, normals: np.ndarray, size: float) -> Mesh:
    members, cluster = _clusters(points, size)
    corners = cluster.astype(np.int32)[triangles]
    a, b, c = corners.T
    kept = corners[(a != b) & (b != c) & (c != a)]
    normals = unit(_means(normals, cluster)) if len(triangles) else normals[members]
    return _mesh(_means(points, cluster), kept, normals, members, size)


def _framing(points: np.ndarray) -> np.ndarray:
    low, high = np.percentile(_sample(points), [1, 99], axis=0)
    radius = np.max(high - low) / 2 or 1.0
    return rigid(np.eye(3) * FRAMED_RADIUS_MM / radius, (low + high) / 2)
