"""VRML 1.0 (GavabDB) and 2.0 (BU-3DFE, CASIA): every mesh of the scene, where it is placed."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from faceviewer.core.geometry import apply, rigid, rotation_of, unit
from faceviewer.core.scan import Scan
from faceviewer.io.failures import FormatError, Notice, not_a, read_errors, truncated, unsupported
from faceviewer.io.limits import check_count, read_bytes, read_head
from faceviewer.io.meshes import Submesh, check_indices, merge_submeshes
from faceviewer.io.polygons import split_at_negatives, triangulate
from faceviewer.io.text import as_text, leading_numbers, line_at, read_numbers
from faceviewer.io.textures import find_beside, missing_file_notices

_MAX_VISITS = 100_000  # USE can repeat a node without end.
_GEOMETRY = ("IndexedFaceSet", "PointSet", "ElevationGrid")
_UNSUPPORTED = re.compile(
    r"Box|Cube|Cone|Cylinder|Sphere|Extrusion|FaceSet|QuadMesh|VertexProperty|RotationXYZ"
    r"|(Indexed)?Triangle\w*Set|\w*Nurbs\w*Surface|Geo(ElevationGrid|Coordinate|Location|LOD)"
)
_INLINES = ("Inline", "WWWInline")
_PICTURES = ("ImageTexture", "PixelTexture", "Texture2")
_PICTURE_NAME = re.compile(rb'(?:ImageTexture|Texture2)\s*\{[^{}"]{0,200}"([^"]+)"')
_ALL_CHILDREN = -3  # as a VRML 1.0 Switch's choice
_MAX_TOKENS = 1_000_000  # A run of numbers counts as one.
_MAX_NESTING = 100
_WORD_FIELDS = ("colorPerVertex", "value", "filename", "name")
_TOKEN = re.compile(
    rb'(?:[\s,]|#[^\r\n]*+)*+(?:(?P<number>[-+.\d])|(?P<text>"(?:[^"\\]|\\.)*+")'
    rb'|(?P<mark>[][{}])|(?P<word>[^][{}\s,#"]++)(?P<opens>(?:[\s,]|#[^\r\n]*+)*+\{)?|$)',
    re.DOTALL,
)
_NOT_FINITE = re.compile(rb"nan|inf", re.IGNORECASE)
_DECIMAL_COMMAS = re.compile(rb"(?:-?\d+,\d+(?:[eE][-+]?\d+)?\s+){2}-?\d+,\d[^]]*")
_PIXELS = re.compile(rb"(?:[\s,]*+(?:0[xX][0-9a-fA-F]++|\d++))++")


@dataclass
class _TraversalState:
    """What a VRML 1.0 shape inherits from the nodes before it, or a 2.0 shape from above it."""

    transform: np.ndarray
    files: tuple[Path, ...] = ()  # the scan, and each Inline on the way here
    is_version_1: bool = False
    coordinates: _VrmlNode | None = None
    uv: _VrmlNode | None = None
    picture: _VrmlNode | None = None
    material: _VrmlNode | None = None
    colour_per_vertex: bool = False


def read(path: Path) -> Scan:
    return merge_submeshes(_VrmlScene().parts_of_file(path, _TraversalState(np.eye(4))))


def notices(path: Path) -> list[Notice]:
    names = [n.decode(errors="surrogateescape") for n in _PICTURE_NAME.findall(read_head(path))]
    return missing_file_notices(path.parent, names)


class _VrmlScene:
    def __init__(self) -> None:
        self.visits = 0
        self.roots: dict[Path, tuple[_VrmlNode, bool]] = {}
        self.prototypes: dict[str, _VrmlNode] = {}
        self.points: dict[tuple[_VrmlNode, bytes], np.ndarray] = {}
        self.uv: dict[_VrmlNode, np.ndarray] = {}
        self.pictures: dict[_VrmlNode, Path | bytes | None] = {}

    def parts_of_file(
        self, path: Path, outer: _TraversalState, depth: int = 0
    ) -> Iterator[Submesh]:
        if path not in self.roots:
            text = as_text(read_bytes(path))
            version = re.match(rb"\s*#VRML\s+V?([12])", text, re.IGNORECASE)
            if not version:
                raise not_a("a VRML file")
            self.roots[path] = _parse(text), version[1] == b"1"
        root, is_version_1 = self.roots[path]
        state = _TraversalState(outer.transform, (*outer.files, path), is_version_1)
        return self._parts(root, state, depth)

    def _parts(self, node: _VrmlNode, state: _TraversalState, depth: int) -> Iterator[Submesh]:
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
                state.transform = state.transform @ _transform_of(node, ignore_uniform_scale=is_top)
            case "Shape":
                appearance = node.child("Appearance") or node
                state.picture = next((n for n in appearance.children if n.kind in _PICTURES), None)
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
        check_count(self.visits, "nodes", _MAX_VISITS)

    def _may_draw(self, node: _VrmlNode) -> bool:
        """Tell whether there may be geometry in a node, or in the prototypes that it uses."""
        stack, seen = [node], set()
        while stack:
            self._visit()
            if (node := stack.pop()) not in seen:
                seen.add(node)
                if node.kind in (*_GEOMETRY, *_INLINES, "Coordinate", "Shape", "EXTERNPROTO"):
                    return True
                stack += [*node.children, *filter(None, [self.prototypes.get(node.kind)])]
        return False

    def _inline(self, node: _VrmlNode, state: _TraversalState, depth: int) -> Iterator[Submesh]:
        name = (node.texts.get("url") or node.texts.get("name", b"")).decode(errors="replace")
        if not name:
            return
        path = find_beside(state.files[-1].parent, name)
        if path is None:
            cause = f"its Inline node needs {name[:200]}, which is not beside it"
            raise FormatError(cause, "Copy that file into the same folder.")
        if any(map(path.samefile, state.files)):
            raise FormatError(f"its Inline nodes lead back to {path.name}")
        with read_errors(path):
            yield from self.parts_of_file(path, state, depth + 2)

    def _part(self, shape: _VrmlNode, state: _TraversalState) -> Iterator[Submesh]:
        if shape.kind == "ElevationGrid":
            shape = _as_face_set(shape)
        if shape.child("VertexProperty") or shape.child("GeoCoordinate"):
            raise unsupported("coordinates in a VertexProperty or GeoCoordinate node")
        coordinates = shape.child("Coordinate") or state.coordinates
        if coordinates is None:
            if "coordIndex" in shape.numbers:
                raise FormatError(f"its {shape.kind} has no Coordinate node")
            return
        key = coordinates, state.transform.tobytes()
        if key not in self.points:
            points = _rows_of(coordinates, "point", 3)
            is_moved = not np.array_equal(state.transform, np.eye(4))
            self.points[key] = apply(state.transform, points) if is_moved else points
        points = self.points[key]
        faces, colours = _FaceSet(shape, points), None
        check_indices(faces.triangles, len(points))
        if (node := shape.child("Color")) and shape.texts.get("colorPerVertex") != b"FALSE":
            colours = faces.vertex_colours(_rows_of(node, "color", 3))
        elif state.material and state.colour_per_vertex:
            colours = faces.vertex_colours(_rows_of(state.material, "diffuseColor", 3))
        part = Submesh(points, faces.triangles, colours)

        uv = shape.child("TextureCoordinate") or state.uv
        if shape.kind == "PointSet":
            part = _chosen_points(shape, part)
        elif uv and state.picture:
            if state.picture not in self.pictures:
                self.pictures[state.picture] = _picture_of(state.picture, state.files[-1].parent)
            table = self.uv.setdefault(uv, _rows_of(uv, "point", 2))
            corners = faces.indices("texCoordIndex", "textureCoordIndex")
            part = replace(part, uv=table, uv_corners=corners, picture=self.pictures[state.picture])
        yield part


def _drawn_children(node: _VrmlNode) -> list[_VrmlNode]:
    match node.kind:
        case "LOD":
            return node.children[:1]  # the finest
        case "Switch":
            choice = node.number("whichChoice", node.number("whichChild", -1))
            return [c for i, c in enumerate(node.children) if choice in (i, _ALL_CHILDREN)]
        case "Script":
            return []
    return [child for child, slot in zip(node.children, node.slots, strict=True) if slot != "proxy"]


def _chosen_points(point_set: _VrmlNode, part: Submesh) -> Submesh:
    """A VRML 1.0 PointSet may take only some of the coordinates."""
    start, count = point_set.number("startIndex", 0), point_set.number("numPoints", -1)
    if start == 0 and count < 0:
        return part
    numbers = np.arange(len(part.points))
    chosen = (numbers >= start) & ((count < 0) | (numbers < start + count))
    colours = None if part.colours is None else part.colours[chosen]
    return Submesh(part.points[chosen], np.empty((0, 3), np.int32), colours)


def _rows_of(node: _VrmlNode, key: str, width: int) -> np.ndarray:
    values = node.numbers.get(key, np.empty(0))
    if len(values) % width:
        raise FormatError(f"the numbers of its {node.kind} node do not come in sets of {width}")
    return values.reshape(-1, width)


class _FaceSet:
    """The triangles of a face set, which its other index fields are cut to match."""

    def __init__(self, shape: _VrmlNode, points: np.ndarray) -> None:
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


def _as_face_set(grid: _VrmlNode) -> _VrmlNode:
    """Return the IndexedFaceSet that an ElevationGrid stands for."""
    heights = grid.numbers.get("height", np.empty(0))
    columns, rows = grid.number("xDimension", 0), grid.number("zDimension", 0)
    if not (columns >= 1 and rows * columns == len(heights) and rows % 1 == columns % 1 == 0):
        raise FormatError("its ElevationGrid does not have xDimension times zDimension heights")
    row, column = np.divmod(np.arange(len(heights)), int(columns))
    x, z = column * grid.number("xSpacing", 1), row * grid.number("zSpacing", 1)
    first = np.flatnonzero((row < rows - 1) & (column < columns - 1))
    quads = np.c_[first[:, None] + [0, columns, columns + 1, 1], np.full(len(first), -1)]
    coordinates = _VrmlNode("Coordinate", {"point": np.c_[x, heights, z].ravel()})
    children = [coordinates, *grid.children]
    return _VrmlNode("IndexedFaceSet", {"coordIndex": quads.ravel()}, grid.texts, children)


def _picture_of(node: _VrmlNode, folder: Path) -> Path | bytes | None:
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


def _transform_of(node: _VrmlNode, ignore_uniform_scale: bool) -> np.ndarray:
    def numbers(default: list[float], *keys: str) -> np.ndarray:
        values = next((node.numbers[key] for key in keys if key in node.numbers), default)
        if len(values) != len(default):
            raise FormatError(f"the {keys[0]} of a {node.kind} node is not {len(default)} numbers")
        return np.array(values, float)

    def rotation(key: str) -> np.ndarray:
        axis_and_angle = numbers([0, 0, 1, 0], key)
        return rotation_of(unit(axis_and_angle[:3]) * axis_and_angle[3])

    if node.kind == "MatrixTransform":
        return numbers(np.eye(4).ravel().tolist(), "matrix").reshape(4, 4).T
    scale, axes = numbers([1, 1, 1], "scale", "scaleFactor"), rotation("scaleOrientation")
    if ignore_uniform_scale and np.ptp(scale) == 0:
        scale = np.ones(3)
    centre = numbers([0, 0, 0], "center")
    transform = rigid(rotation("rotation") @ (axes * scale) @ axes.T, centre)
    transform[:3, 3] += centre + numbers([0, 0, 0], "translation")
    return transform


@dataclass(eq=False)
class _VrmlNode:
    """A node. `children` holds every node inside it, in order, and `slots` the field of each."""

    kind: str
    numbers: dict[str, np.ndarray] = field(default_factory=dict)
    texts: dict[str, bytes] = field(default_factory=dict)
    children: list[_VrmlNode] = field(default_factory=list)
    slots: list[str] = field(default_factory=list)
    latest_field: str = ""

    def child(self, kind: str) -> _VrmlNode | None:
        return next((child for child in self.children if child.kind == kind), None)

    def add_child(self, child: _VrmlNode) -> None:
        self.children.append(child)
        self.slots.append(self.latest_field)

    def number(self, key: str, default: float) -> float:
        return next(iter(self.numbers.get(key, ())), default)


def _parse(text: bytes) -> _VrmlNode:
    """Return a "Group" that holds the file's top nodes.

    A PROTO or EXTERNPROTO becomes a node of that kind, with the text "name".
    """
    stack, named = [_VrmlNode("Group")], {}
    position, key, label, in_list = 0, "", None, False
    for _ in range(_MAX_TOKENS):
        token = _TOKEN.match(text, position)
        if token is None:
            raise truncated()
        node, kind, position = stack[-1], token.lastgroup, token.end()
        if kind is None:
            if len(stack) > 1:
                raise truncated()
            return node
        if kind == "number" or (in_list and _NOT_FINITE.fullmatch(token["word"] or b"")):
            position = _read_values(text, token.start(kind), node, key, in_list)
        elif kind == "text":
            node.texts.setdefault(key, token[kind][1:-1])
        elif token[kind] == b"{" and node.kind == "PROTO":
            key, in_list = "", False  # Its node has been open since its name.
        elif kind == "opens" or token[kind] == b"{":
            stack.append(_VrmlNode((token["word"] or b"").decode(errors="replace")))
            node.add_child(stack[-1])
            key, in_list = "", False
        elif token[kind] == b"}":
            if len(stack) == 1:
                raise FormatError(f"{line_at(text, position - 1)} closes a node that is not open")
            # A name is known only once its node is closed, so no node can contain itself.
            if "DEF" in (closed := stack.pop()).texts:
                named[closed.texts["DEF"]] = closed
            key, in_list = "", False
        elif kind == "mark":
            in_list = token[kind] == b"["
        elif key in ("PROTO", "EXTERNPROTO"):
            node.add_child(_VrmlNode(key, texts={"name": token[kind]}))
            stack += node.children[-1:] if key == "PROTO" else []
            key = ""
        elif key == "USE":
            if token[kind] in named:
                node.add_child(named[token[kind]])
            elif node.kind != "Script":  # which may name a node that it is inside
                where = line_at(text, position - 1)
                raise FormatError(f"{where} uses a name with no DEF before it")
            key = ""
        elif key == "DEF":
            label, key = token[kind], ""
        elif key in _WORD_FIELDS and key not in node.texts:
            node.texts[key] = token[kind]
        else:
            key = token[kind].decode(errors="replace")
            node.latest_field = node.latest_field if key in ("DEF", "USE") else key
        check_count(len(stack), "levels of nesting", _MAX_NESTING)
        if label is not None and stack[-1] is not node:
            stack[-1].texts["DEF"], label = label, None
    raise FormatError(f"it has more than the limit of {_MAX_TOKENS:,} nodes and fields")


def _read_values(text: bytes, start: int, node: _VrmlNode, key: str, in_list: bool) -> int:
    """Store the run of numbers at `start` as a field, and return its end."""
    if key == "image" and (pixels := _PIXELS.match(text, start)):
        node.texts[key] = pixels[0]
        return pixels.end()
    if key == "point" and (written := _DECIMAL_COMMAS.match(text, start)):
        node.numbers[key] = read_numbers(re.sub(rb",(?!\d)", b" ", written[0]) + b"\n")
        return written.end()
    values, end = leading_numbers(text, start, len(text) if in_list else 16, commas=True)
    is_geometry = key in ("point", "coordIndex", "height")
    if is_geometry and in_list and text[end : end + 1] != b"]":
        if end == len(text):
            raise truncated()
        raise FormatError(f"{line_at(text, end)} holds something other than numbers")
    node.numbers[key] = values
    return max(end, start + 1)
