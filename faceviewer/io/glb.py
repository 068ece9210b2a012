"""Binary glTF 2.0: the default scene, with its morph targets and skins as they stand at rest."""

from __future__ import annotations

import json
import re
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
from pybase64 import b64decode

from faceviewer.core.geometry import apply, rotation_of, unit
from faceviewer.core.scan import Scan
from faceviewer.io.failures import FormatError, check_end, not_a, unsupported
from faceviewer.io.limits import MAX_TRIANGLES, check_count, check_unpacked, read_bytes
from faceviewer.io.meshes import Submesh, merge_submeshes
from faceviewer.io.polygons import unstripify
from faceviewer.io.textures import find_beside

_MAX_NODES = 10_000
_POINTS, _TRIANGLES, _STRIP, _FAN = 0, 4, 5, 6  # The modes between are lines.
_IGNORABLE_EXTENSIONS = re.compile(r"KHR_mesh_quantization|\w+_(materials|texture|lights)_\w+")
_GEOMETRY_EXTENSIONS = ("EXT_mesh_gpu_instancing", "KHR_node_visibility")
_GltfObject = dict[str, Any]

_HEADER, _CHUNK = struct.Struct("<4sII"), struct.Struct("<I4s")
_COMPONENTS = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}


def read(path: Path) -> Scan:
    document = _Glb(read_bytes(path))
    required = document.contents.get("extensionsRequired", ())
    used = document.contents.get("extensionsUsed", ())
    for name in (*required, *(name for name in used if name in _GEOMETRY_EXTENSIONS)):
        if name.endswith("_compression"):
            raise FormatError(f"it is packed with {name}", "Export it without compression.")
        if not _IGNORABLE_EXTENSIONS.fullmatch(name):
            raise unsupported(f"the extension {name[:60]}")
    return merge_submeshes(_GltfScene(document, path.parent).parts())


class _GltfScene:
    def __init__(self, document: _Glb, folder: Path) -> None:
        self._document, self._folder = document, folder
        self._pictures: dict[int, Path | bytes | None] = {}
        contents = document.contents
        nodes = contents.get("nodes", ())
        check_count(len(nodes), "parts", _MAX_NODES)
        children = {child for node in nodes for child in node.get("children", ())}
        roots = [number for number in range(len(nodes)) if number not in children]
        self._transforms = self._world_transforms(roots)
        if contents.get("scenes"):
            roots = document.item("scenes", contents.get("scene", 0)).get("nodes", [])
        self._scene_nodes = list(self._world_transforms(roots))

    def parts(self) -> Iterator[Submesh]:
        for number in self._scene_nodes:
            node = self._document.item("nodes", number)
            if "mesh" not in node:
                continue
            mesh, placed = self._document.item("meshes", node["mesh"]), {}
            weights = node.get("weights") or mesh.get("weights") or []
            for primitive in mesh["primitives"]:
                attributes, mode = primitive["attributes"], primitive.get("mode", _TRIANGLES)
                if "POSITION" in attributes and mode in (_POINTS, _TRIANGLES, _STRIP, _FAN):
                    key = repr((attributes, primitive.get("targets")))
                    if key not in placed:
                        placed[key] = self._points(number, primitive, weights)
                    triangles = self._triangles(primitive, mode, len(placed[key]))
                    colours = attributes.get("COLOR_0")
                    colours = None if colours is None else self._document.array(colours)
                    yield Submesh(placed[key], triangles, colours, *self._texture(primitive))

    def _world_transforms(self, roots: list[int]) -> dict[int, np.ndarray]:
        """Return the world transform of each node at or below `roots`, depth first."""
        transforms: dict[int, np.ndarray] = {}
        stack = [(root, np.eye(4)) for root in reversed(roots)]
        while stack:
            number, parent = stack.pop()
            if number in transforms:
                raise FormatError("its parts do not form a tree")
            node = self._document.item("nodes", number)
            transforms[number] = parent @ _local_transform(node)
            stack += [(child, transforms[number]) for child in node.get("children", [])[::-1]]
        return transforms

    def _points(self, number: int, primitive: _GltfObject, weights: list[float]) -> np.ndarray:
        document, attributes = self._document, primitive["attributes"]
        points = document.array(attributes["POSITION"])
        check_count(len(points))
        if points.shape[1] != 3:
            raise FormatError("its positions are not of the type VEC3")
        for weight, target in zip(weights, primitive.get("targets", ()), strict=False):
            if weight and "POSITION" in target:
                points = points + weight * document.array(target["POSITION"]).astype(float)
        skin = document.item("nodes", number).get("skin")
        if skin is not None and "JOINTS_0" in attributes:
            return self._skinned(points, document.item("skins", skin), attributes)
        transform = self._transforms[number]
        return points if np.array_equal(transform, np.eye(4)) else apply(transform, points)

    def _skinned(
        self, points: np.ndarray, skin: _GltfObject, attributes: _GltfObject
    ) -> np.ndarray:
        """Linear blend skinning. The joints place the mesh; its own node does not."""
        document = self._document
        matrices = np.array([self._transforms[joint] for joint in skin["joints"]])
        if "inverseBindMatrices" in skin:
            inverse_bind = document.array(skin["inverseBindMatrices"])[: len(matrices)]
            matrices = matrices @ inverse_bind.reshape(-1, 4, 4).mT
        skinned = np.zeros(points.shape)
        for name in (name for name in attributes if name.startswith("JOINTS_")):
            all_weights = document.array(attributes[name.replace("JOINTS", "WEIGHTS")])
            all_joints = document.array(attributes[name])
            for joints, weights in zip(all_joints.T, all_weights.T, strict=True):
                moved = np.einsum("nij,nj->ni", matrices[joints, :3, :3], points)
                skinned += weights[:, None] * (moved + matrices[joints, :3, 3])
        return skinned

    def _triangles(self, primitive: _GltfObject, mode: int, point_count: int) -> np.ndarray:
        if mode == _POINTS:
            return np.empty((0, 3), np.int32)
        indices = primitive.get("indices")
        corners = np.arange(point_count) if indices is None else self._document.array(indices)[:, 0]
        if mode == _STRIP:
            return unstripify(corners, np.array([len(corners)]))
        if mode == _FAN:
            return np.stack(np.broadcast_arrays(corners[:1], corners[1:-1], corners[2:]), axis=1)
        return corners.reshape(-1, 3)

    def _texture(
        self, primitive: _GltfObject
    ) -> tuple[np.ndarray | None, None, Path | bytes | None]:
        """Return the uv, uv corners and undecoded picture of the base colour."""
        document = self._document
        try:
            material = document.item("materials", primitive["material"])
            use = material["pbrMetallicRoughness"]["baseColorTexture"]
            texture = document.item("textures", use["index"])
            source = texture.get("extensions", {}).get("EXT_texture_webp", texture)["source"]
            uv = document.array(primitive["attributes"][f"TEXCOORD_{use.get('texCoord', 0)}"])
            if source not in self._pictures:
                self._pictures[source] = self._picture(document.item("images", source))
        except LookupError:
            return None, None, None  # The shape is still worth showing.
        if change := use.get("extensions", {}).get("KHR_texture_transform"):
            rotation = rotation_of(np.array([0, 0, change.get("rotation", 0)]))[:2, :2]
            uv = (uv * change.get("scale", 1)) @ rotation + change.get("offset", 0)
        return np.c_[uv[:, 0], 1.0 - uv[:, 1]], None, self._pictures[source]  # glTF's v runs down.

    def _picture(self, image: _GltfObject) -> Path | bytes | None:
        if "bufferView" in image:
            return bytes(self._document.view(image["bufferView"]))
        uri = image["uri"]
        return (
            _uri_data(uri) if uri.startswith("data:") else find_beside(self._folder, unquote(uri))
        )


def _local_transform(node: _GltfObject) -> np.ndarray:
    if "matrix" in node:
        return np.array(node["matrix"], float).reshape(4, 4).T
    transform = np.diag([*node.get("scale", (1, 1, 1)), 1.0])
    if "rotation" in node:
        axis, cosine = np.array(node["rotation"][:3], float), node["rotation"][3]
        angle = 2 * np.arctan2(np.linalg.norm(axis), cosine)
        transform[:3, :3] = rotation_of(unit(axis) * angle) @ transform[:3, :3]
    transform[:3, 3] = node.get("translation", 0)
    return transform


class _Glb:
    """A GLB file. `contents` is its JSON."""

    def __init__(self, data: bytes) -> None:
        if len(data) < _HEADER.size + _CHUNK.size or not data.startswith(b"glTF"):
            raise not_a("a GLB file")
        _, version, size = _HEADER.unpack_from(data)
        if version != 2:
            raise unsupported(f"version {version} of glTF")
        check_end(data, size)
        start = _HEADER.size + _CHUNK.size
        end = start + _CHUNK.unpack_from(data, _HEADER.size)[0]
        self.contents: _GltfObject = json.loads(data[start:end].rstrip(b"\0"))
        self._binary = memoryview(data)[end + _CHUNK.size : size]
        self._buffers: dict[int, memoryview] = {}
        self._allocated_bytes = 0

    def item(self, kind: str, index: int) -> _GltfObject:
        if index < 0:
            raise IndexError(index)
        return self.contents[kind][index]

    def array(self, index: int) -> np.ndarray:
        """Return an accessor's values (count, width), with normalised integers as fractions."""
        accessor = self.item("accessors", index)
        count, width = accessor["count"], _WIDTHS[accessor["type"]]
        dtype = np.dtype(_COMPONENTS[accessor["componentType"]])
        check_count(count, "values", 3 * MAX_TRIANGLES)
        if "bufferView" in accessor:
            values = self._strided(accessor, count, width, dtype)
        else:
            self._allocated_bytes += 8 * count * width
            check_unpacked(self._allocated_bytes)
            values = np.zeros((count, width), dtype)
        if sparse := accessor.get("sparse"):
            kind = np.dtype(_COMPONENTS[sparse["indices"]["componentType"]])
            rows = self._strided(sparse["indices"], sparse["count"], 1, kind)[:, 0]
            values = values.copy()
            values[rows] = self._strided(sparse["values"], sparse["count"], width, dtype)
        if accessor.get("normalized") and dtype.kind != "f":
            return np.maximum(values / np.iinfo(dtype).max, -1)
        return values

    def view(self, index: int) -> memoryview:
        view = self.item("bufferViews", index)
        start, number = view.get("byteOffset", 0), view["buffer"]
        if number not in self._buffers:
            uri = self.item("buffers", number).get("uri")
            if uri is not None and not uri.startswith("data:"):
                raise unsupported(f"the separate buffer {uri[:200]}")
            self._buffers[number] = self._binary if uri is None else memoryview(_uri_data(uri))
        if not 0 <= start <= start + view["byteLength"] <= len(self._buffers[number]):
            raise FormatError("one of its buffer views lies outside its data")
        return self._buffers[number][start : start + view["byteLength"]]

    def _strided(self, source: _GltfObject, count: int, width: int, dtype: np.dtype) -> np.ndarray:
        row_size, start = width * dtype.itemsize, source.get("byteOffset", 0)
        stride = self.item("bufferViews", source["bufferView"]).get("byteStride") or row_size
        view = self.view(source["bufferView"])
        if stride < row_size or start < 0 or start + (count - 1) * stride + row_size > len(view):
            raise FormatError("one of its accessors lies outside its buffer view")
        return np.ndarray((count, width), dtype, view, start, (stride, dtype.itemsize))


def _uri_data(data_uri: str) -> bytes:
    return b64decode(data_uri.partition(",")[2])
