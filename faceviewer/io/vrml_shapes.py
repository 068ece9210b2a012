"""What single VRML nodes mean: coordinates, faces, colours, pictures and transforms."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from faceviewer.geometry import rigid, rotation_of, unit
from faceviewer.io.failures import BadContent
from faceviewer.io.polygons import split_at_negatives, triangulate
from faceviewer.io.textures import find_beside
from faceviewer.io.vrml_syntax import Node


def rows_of(node: Node, key: str, width: int) -> np.ndarray:
    values = node.numbers.get(key, np.empty(0))
    if len(values) % width:
        raise BadContent(f"the numbers of its {node.kind} node do not come in sets of {width}")
    return values.reshape(-1, width)


class Faces:
    """The triangles of a face set, which its other index fields are cut to match."""

    def __init__(self, shape: Node, points: np.ndarray) -> None:
        self._shape, self._points = shape, points
        indices = shape.numbers.get("coordIndex", np.empty(0))
        self._corners, self._sizes = split_at_negatives(indices)
        self.triangles = triangulate(points, self._corners, self._sizes)

    def indices(self, *keys: str) -> np.ndarray | None:
        """Return the first of these fields that has an index for each corner, as triangles."""
        for key in filter(self._shape.numbers.__contains__, keys):
            values, sizes = split_at_negatives(self._shape.numbers[key])
            if np.array_equal(sizes, self._sizes):
                return triangulate(self._points, self._corners, sizes, values)
        return None

    def vertex_colours(self, table: np.ndarray) -> np.ndarray | None:
        corners = self.indices("colorIndex", "materialIndex")
        if corners is None or corners.max(initial=0) >= len(table):
            return table[: len(self._points)] if len(table) >= len(self._points) else None
        colours = np.full(self._points.shape, 0.8)
        colours[self.triangles] = table[corners]
        return colours


def as_face_set(grid: Node) -> Node:
    """Return the IndexedFaceSet that an ElevationGrid stands for."""
    heights = grid.numbers.get("height", np.empty(0))
    columns, rows = grid.number("xDimension", 0), grid.number("zDimension", 0)
    if not (columns >= 1 and rows * columns == len(heights) and rows % 1 == columns % 1 == 0):
        raise BadContent("its ElevationGrid does not have xDimension times zDimension heights")
    row, column = np.divmod(np.arange(len(heights)), int(columns))
    x, z = column * grid.number("xSpacing", 1), row * grid.number("zSpacing", 1)
    first = np.flatnonzero((row < rows - 1) & (column < columns - 1))
    quads = np.c_[first[:, None] + [0, columns, columns + 1, 1], np.full(len(first), -1)]
    coordinates = Node("Coordinate", {"point": np.c_[x, heights, z].ravel()})
    children = [coordinates, *grid.children]
    return Node("IndexedFaceSet", {"coordIndex": quads.ravel()}, grid.texts, children)


def picture_of(node: Node, folder: Path) -> Path | bytes | None:
    """Return the file that a texture node names, or the pixels that it holds as a PPM file."""
    if name := node.texts.get("url") or node.texts.get("filename"):
        return find_beside(folder, name.decode(errors="surrogateescape"))
    words = node.texts.get("image", b"").replace(b",", b" ").lower().split()
    values = [int(word[:20], 16 if b"x" in word else 10) & 0xFFFFFFFF for word in words]
    if len(values) < 4 or len(values) != 3 + values[0] * values[1] or values[2] not in (3, 4):
        return None
    width, height, channels = values[:3]
    pixels = np.array(values[3:], ">u4").view(np.uint8).reshape(height, width, 4)
    return b"P6 %d %d 255\n" % (width, height) + pixels[::-1, :, 4 - channels :][..., :3].tobytes()


def transform_of(node: Node, ignore_even_scale: bool) -> np.ndarray:
    def numbers(default: list[float], *keys: str) -> np.ndarray:
        values = next((node.numbers[key] for key in keys if key in node.numbers), default)
        if len(values) != len(default):
            raise BadContent(f"the {keys[0]} of a {node.kind} node is not {len(default)} numbers")
        return np.array(values, float)

    def turn(key: str) -> np.ndarray:
        axis_and_angle = numbers([0, 0, 1, 0], key)
        return rotation_of(unit(axis_and_angle[:3]) * axis_and_angle[3])

    if node.kind == "MatrixTransform":
        return numbers(np.eye(4).ravel().tolist(), "matrix").reshape(4, 4).T
    scale, axes = numbers([1, 1, 1], "scale", "scaleFactor"), turn("scaleOrientation")
    if ignore_even_scale and np.ptp(scale) == 0:
        scale = np.ones(3)
    centre = numbers([0, 0, 0], "center")
    transform = rigid(turn("rotation") @ (axes * scale) @ axes.T, centre)
    transform[:3, 3] += centre + numbers([0, 0, 0], "translation")
    return transform
