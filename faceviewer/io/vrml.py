"""VRML 1.0 (GavabDB) and 2.0 (BU-3DFE, CASIA): every mesh of the scene, where it is placed."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from faceviewer.geometry import apply, rigid, rotation_of, unit
from faceviewer.io.failures import BadContent, not_a
from faceviewer.io.limits import check_count, read_bytes
from faceviewer.io.meshes import check_indices, fan
from faceviewer.io.parts import Part, join
from faceviewer.io.text import as_text
from faceviewer.io.textures import find_beside
from faceviewer.io.vrml_syntax import Node, parse
from faceviewer.scan import Scan

_MOST_VISITS = 100_000  # USE can repeat a node without end.
_GEOMETRY = ("IndexedFaceSet", "PointSet")
_PICTURES = ("ImageTexture", "PixelTexture", "Texture2")


@dataclass
class _State:
    """What a VRML 1.0 shape inherits from the nodes before it, or a 2.0 shape from above it."""

    transform: np.ndarray
    coordinates: Node | None = None
    uv: Node | None = None
    picture: Node | None = None
    material: Node | None = None
    colour_per_vertex: bool = False


def read(path: Path) -> Scan:
    text = as_text(read_bytes(path))
    version = re.match(rb"\s*#VRML\s+V?([12])", text, re.IGNORECASE)
    if not version:
        raise not_a("a VRML file")
    return join(_Scene(path.parent, version[1] == b"1").parts(parse(text), _State(np.eye(4))))


class _Scene:
    def __init__(self, folder: Path, is_version_1: bool) -> None:
        self.folder, self.is_version_1, self.visits = folder, is_version_1, 0
        self.points: dict[tuple[Node, bytes], np.ndarray] = {}
        self.uv: dict[Node, np.ndarray] = {}
        self.pictures: dict[Node, Path | bytes | None] = {}

    def parts(self, node: Node, state: _State, depth: int = 0) -> Iterator[Part]:
        self.visits += 1
        check_count(self.visits, "nodes", _MOST_VISITS)
        if node.kind == "Separator" or not self.is_version_1:
            state = replace(state)
        match node.kind:
            case "PROTO":
                return
            case "Transform" | "Translation" | "Rotation" | "Scale" | "MatrixTransform":
                # Minolta's software, which wrote GavabDB, halves millimetres in its top node.
                is_top = self.is_version_1 and depth <= 2
                state.transform = state.transform @ _transform(node, ignore_even_scale=is_top)
            case "Shape":
                look = node.child("Appearance") or node
                state.picture = next((n for n in look.children if n.kind in _PICTURES), None)
            case "Coordinate3":
                state.coordinates = node
            case "Texture2":
                state.picture = node
            case "TextureCoordinate2":
                state.uv = node
            case "Material":
                state.material = node
            case "MaterialBinding":
                state.colour_per_vertex = node.texts.get("value", b"").startswith(b"PER_VERTEX")
            case kind if kind in _GEOMETRY:
                yield from self._part(node, state)
                return
        # Of several levels of detail, the first is the finest.
        for child in node.children[:1] if node.kind == "LOD" else node.children:
            yield from self.parts(child, state, depth + 1)

    def _part(self, shape: Node, state: _State) -> Iterator[Part]:
        coordinates = shape.child("Coordinate") or state.coordinates
        if coordinates is None:
            return
        key = coordinates, state.transform.tobytes()
        if key not in self.points:
            points = _rows(coordinates, "point", 3)
            is_moved = not np.array_equal(state.transform, np.eye(4))
            self.points[key] = apply(state.transform, points) if is_moved else points
        points = self.points[key]
        triangles = _triangles(shape, "coordIndex")
        triangles = np.empty((0, 3), int) if triangles is None else triangles
        check_indices(triangles, len(points))
        part = Part(points, triangles, _colours(shape, state, len(points), triangles))

        uv = shape.child("TextureCoordinate") or state.uv
        if uv and state.picture:
            if state.picture not in self.pictures:
                self.pictures[state.picture] = _picture(state.picture, self.folder)
            part = replace(
                part,
                uv=self.uv.setdefault(uv, _rows(uv, "point", 2)),
                uv_corners=_triangles(shape, "texCoordIndex", "textureCoordIndex"),
                picture=self.pictures[state.picture],
            )
        yield part


def _rows(node: Node, key: str, width: int) -> np.ndarray:
    values = node.numbers.get(key, np.empty(0))
    if len(values) % width:
        raise BadContent(f"the numbers of its {node.kind} node do not come in sets of {width}")
    return values.reshape(-1, width)


def _triangles(shape: Node, *keys: str) -> np.ndarray | None:
    """Cut up the polygons of an index field, each closed by -1 but perhaps the last."""
    indices = next((shape.numbers[key] for key in keys if key in shape.numbers), None)
    if indices is None or len(indices) < 3:
        return None
    indices = np.nan_to_num(indices, copy=False, nan=2**31).clip(-1, 2**31 - 1).astype(np.int32)
    ends = np.flatnonzero(indices < 0)
    sizes = np.diff(ends, prepend=-1, append=len(indices)) - 1
    return fan(indices[indices >= 0], sizes[sizes > 0])


def _colours(shape: Node, state: _State, count: int, triangles: np.ndarray) -> np.ndarray | None:
    if (node := shape.child("Color")) and shape.texts.get("colorPerVertex") != b"FALSE":
        table = _rows(node, "color", 3)
    elif state.material and state.colour_per_vertex:
        table = _rows(state.material, "diffuseColor", 3)
    else:
        return None
    corners = _triangles(shape, "colorIndex", "materialIndex")
    if corners is None or corners.shape != triangles.shape or corners.max(initial=0) >= len(table):
        return table if len(table) == count else None
    colours = np.full((count, 3), 0.8)
    colours[triangles] = table[corners]
    return colours


def _picture(node: Node, folder: Path) -> Path | bytes | None:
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


def _transform(node: Node, ignore_even_scale: bool) -> np.ndarray:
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
