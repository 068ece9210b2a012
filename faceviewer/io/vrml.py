"""VRML 1.0 (GavabDB) and 2.0 (BU-3DFE, CASIA): every mesh of the scene, where it is placed."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from faceviewer.geometry import apply
from faceviewer.io.failures import BadContent, Notice, blaming, not_a, unsupported
from faceviewer.io.limits import check_count, read_bytes, read_head
from faceviewer.io.meshes import check_indices
from faceviewer.io.parts import Part, join
from faceviewer.io.text import as_text
from faceviewer.io.textures import find_beside, missing_among
from faceviewer.io.vrml_shapes import Faces, as_face_set, picture_of, rows_of, transform_of
from faceviewer.io.vrml_syntax import Node, parse
from faceviewer.scan import Scan

_MOST_VISITS = 100_000  # USE can repeat a node without end.
_GEOMETRY = ("IndexedFaceSet", "PointSet", "ElevationGrid")
_UNSUPPORTED = re.compile(
    r"Box|Cube|Cone|Cylinder|Sphere|Extrusion|FaceSet|QuadMesh|VertexProperty|RotationXYZ"
    r"|(Indexed)?Triangle\w*Set|\w*Nurbs\w*Surface|Geo(ElevationGrid|Coordinate|Location|LOD)"
)
_INLINES = ("Inline", "WWWInline")
_PICTURES = ("ImageTexture", "PixelTexture", "Texture2")
_PICTURE_NAME = re.compile(rb'(?:ImageTexture|Texture2)\s*\{[^{}"]{0,200}"([^"]+)"')
_ALL_CHILDREN = -3  # as a VRML 1.0 Switch's choice


@dataclass
class _State:
    """What a VRML 1.0 shape inherits from the nodes before it, or a 2.0 shape from above it."""

    transform: np.ndarray
    files: tuple[Path, ...] = ()  # the scan, and each Inline on the way here
    is_version_1: bool = False
    coordinates: Node | None = None
    uv: Node | None = None
    picture: Node | None = None
    material: Node | None = None
    colour_per_vertex: bool = False


def read(path: Path) -> Scan:
    return join(_Scene().parts_of_file(path, _State(np.eye(4))))


def notices(path: Path) -> list[Notice]:
    names = _PICTURE_NAME.findall(read_head(path))
    return missing_among(path.parent, (name.decode(errors="surrogateescape") for name in names))


class _Scene:
    def __init__(self) -> None:
        self.visits = 0
        self.roots: dict[Path, tuple[Node, bool]] = {}
        self.prototypes: dict[str, Node] = {}
        self.points: dict[tuple[Node, bytes], np.ndarray] = {}
        self.uv: dict[Node, np.ndarray] = {}
        self.pictures: dict[Node, Path | bytes | None] = {}

    def parts_of_file(self, path: Path, outer: _State, depth: int = 0) -> Iterator[Part]:
        if path not in self.roots:
            text = as_text(read_bytes(path))
            version = re.match(rb"\s*#VRML\s+V?([12])", text, re.IGNORECASE)
            if not version:
                raise not_a("a VRML file")
            self.roots[path] = parse(text), version[1] == b"1"
        root, is_version_1 = self.roots[path]
        return self._parts(root, _State(outer.transform, (*outer.files, path), is_version_1), depth)

    def _parts(self, node: Node, state: _State, depth: int) -> Iterator[Part]:
        self._visit()
        if node.kind in ("Separator", "WWWAnchor") or not state.is_version_1:
            state = replace(state)
        transform_before = state.transform
        match node.kind:
            case "PROTO" | "EXTERNPROTO":
                self.prototypes[node.texts.get("name", b"").decode(errors="replace")] = node
                return
            case kind if kind in self.prototypes:
                if self._may_draw(node):
                    raise unsupported(f"the {self.prototypes[kind].kind} {kind[:40]}")
                return
            case "Transform" | "Translation" | "Rotation" | "Scale" | "MatrixTransform":
                # Minolta's software, which wrote GavabDB, halves millimetres in its top node.
                is_top = state.is_version_1 and depth <= 2 and not self.points
                state.transform = state.transform @ transform_of(node, ignore_even_scale=is_top)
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
            case kind if kind in _INLINES:
                yield from self._inline(node, state, depth)
            case kind if kind in _GEOMETRY:
                yield from self._part(node, state)
                return
            case kind if _UNSUPPORTED.fullmatch(kind):
                raise unsupported(f"the node {kind[:40]}")
        for child in _drawn_children(node):
            yield from self._parts(child, state, depth + 1)
        if node.kind == "TransformSeparator":
            state.transform = transform_before

    def _visit(self) -> None:
        self.visits += 1
        check_count(self.visits, "nodes", _MOST_VISITS)

    def _may_draw(self, node: Node) -> bool:
        """Tell whether there may be geometry in a node, or in the prototypes that it uses."""
        waiting, seen = [node], set()
        while waiting:
            self._visit()
            if (node := waiting.pop()) not in seen:
                seen.add(node)
                if node.kind in (*_GEOMETRY, *_INLINES, "Coordinate", "Shape", "EXTERNPROTO"):
                    return True
                waiting += [*node.children, *filter(None, [self.prototypes.get(node.kind)])]
        return False

    def _inline(self, node: Node, state: _State, depth: int) -> Iterator[Part]:
        name = (node.texts.get("url") or node.texts.get("name", b"")).decode(errors="replace")
        if not name:
            return
        path = find_beside(state.files[-1].parent, name)
        if path is None:
            cause = f"its Inline node needs {name[:200]}, which is not beside it"
            raise BadContent(cause, "Copy that file into the same folder.")
        if any(map(path.samefile, state.files)):
            raise BadContent(f"its Inline nodes lead back to {path.name}")
        with blaming(path):
            yield from self.parts_of_file(path, state, depth + 2)

    def _part(self, shape: Node, state: _State) -> Iterator[Part]:
        if shape.kind == "ElevationGrid":
            shape = as_face_set(shape)
        if shape.child("VertexProperty") or shape.child("GeoCoordinate"):
            raise unsupported("coordinates in a VertexProperty or GeoCoordinate node")
        coordinates = shape.child("Coordinate") or state.coordinates
        if coordinates is None:
            if "coordIndex" in shape.numbers:
                raise BadContent(f"its {shape.kind} has no Coordinate node")
            return
        key = coordinates, state.transform.tobytes()
        if key not in self.points:
            points = rows_of(coordinates, "point", 3)
            is_moved = not np.array_equal(state.transform, np.eye(4))
            self.points[key] = apply(state.transform, points) if is_moved else points
        points = self.points[key]
        faces, colours = Faces(shape, points), None
        check_indices(faces.triangles, len(points))
        if (node := shape.child("Color")) and shape.texts.get("colorPerVertex") != b"FALSE":
            colours = faces.vertex_colours(rows_of(node, "color", 3))
        elif state.material and state.colour_per_vertex:
            colours = faces.vertex_colours(rows_of(state.material, "diffuseColor", 3))
        part = Part(points, faces.triangles, colours)

        uv = shape.child("TextureCoordinate") or state.uv
        if shape.kind == "PointSet":
            part = _chosen_points(shape, part)
        elif uv and state.picture:
            if state.picture not in self.pictures:
                self.pictures[state.picture] = picture_of(state.picture, state.files[-1].parent)
            part = replace(
                part,
                uv=self.uv.setdefault(uv, rows_of(uv, "point", 2)),
                uv_corners=faces.indices("texCoordIndex", "textureCoordIndex"),
                picture=self.pictures[state.picture],
            )
        yield part


def _drawn_children(node: Node) -> list[Node]:
    match node.kind:
        case "LOD":
            return node.children[:1]  # the finest
        case "Switch":
            choice = node.number("whichChoice", node.number("whichChild", -1))
            return [c for i, c in enumerate(node.children) if choice in (i, _ALL_CHILDREN)]
        case "Script":
            return []
    return [child for child, slot in zip(node.children, node.slots, strict=True) if slot != "proxy"]


def _chosen_points(point_set: Node, part: Part) -> Part:
    """A VRML 1.0 PointSet may take only some of the coordinates."""
    start, count = point_set.number("startIndex", 0), point_set.number("numPoints", -1)
    if start == 0 and count < 0:
        return part
    numbers = np.arange(len(part.points))
    chosen = (numbers >= start) & ((count < 0) | (numbers < start + count))
    colours = None if part.colours is None else part.colours[chosen]
    return Part(part.points[chosen], np.empty((0, 3), np.int32), colours)
