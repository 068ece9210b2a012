"""Binary glTF 2.0: the default scene, with its morph targets and skins as they stand at rest."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

import numpy as np

from faceviewer.geometry import apply, rotation_of, unit
from faceviewer.io.failures import BadContent, unsupported
from faceviewer.io.gltf_data import Document, Json, embedded
from faceviewer.io.limits import check_count, read_bytes
from faceviewer.io.parts import Part, join
from faceviewer.io.polygons import unstrip
from faceviewer.io.textures import find_beside
from faceviewer.scan import Scan

_MOST_NODES = 10_000
_POINTS, _TRIANGLES, _STRIP, _FAN = 0, 4, 5, 6  # The modes between are lines.
_HARMLESS_EXTENSIONS = re.compile(r"KHR_mesh_quantization|\w+_(materials|texture|lights)_\w+")
_SHAPING_EXTENSIONS = ("EXT_mesh_gpu_instancing", "KHR_node_visibility")


def read(path: Path) -> Scan:
    document = Document(read_bytes(path))
    required = document.contents.get("extensionsRequired", ())
    used = document.contents.get("extensionsUsed", ())
    for name in (*required, *(name for name in used if name in _SHAPING_EXTENSIONS)):
        if name.endswith("_compression"):
            raise BadContent(f"it is packed with {name}", "Export it without compression.")
        if not _HARMLESS_EXTENSIONS.fullmatch(name):
            raise unsupported(f"the extension {name[:60]}")
    return join(_Scene(document, path.parent).parts())


class _Scene:
    def __init__(self, document: Document, folder: Path) -> None:
        self._document, self._folder = document, folder
        self._pictures: dict[int, Path | bytes | None] = {}
        contents = document.contents
        nodes = contents.get("nodes", ())
        check_count(len(nodes), "parts", _MOST_NODES)
        children = {child for node in nodes for child in node.get("children", ())}
        roots = [number for number in range(len(nodes)) if number not in children]
        self._transforms = self._place(roots)
        if contents.get("scenes"):
            roots = document.item("scenes", contents.get("scene", 0)).get("nodes", [])
        self._shown = list(self._place(roots))

    def parts(self) -> Iterator[Part]:
        for number in self._shown:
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
                    yield Part(placed[key], triangles, colours, *self._texture(primitive))

    def _place(self, roots: list[int]) -> dict[int, np.ndarray]:
        """Return the world transform of each node at or below `roots`, depth first."""
        transforms: dict[int, np.ndarray] = {}
        waiting = [(root, np.eye(4)) for root in reversed(roots)]
        while waiting:
            number, parent = waiting.pop()
            if number in transforms:
                raise BadContent("its parts do not form a tree")
            node = self._document.item("nodes", number)
            transforms[number] = parent @ _local_transform(node)
            waiting += [(child, transforms[number]) for child in node.get("children", [])[::-1]]
        return transforms

    def _points(self, number: int, primitive: Json, weights: list[float]) -> np.ndarray:
        document, attributes = self._document, primitive["attributes"]
        points = document.array(attributes["POSITION"])
        check_count(len(points))
        if points.shape[1] != 3:
            raise BadContent("its positions are not of the type VEC3")
        for weight, target in zip(weights, primitive.get("targets", ()), strict=False):
            if weight and "POSITION" in target:
                points = points + weight * document.array(target["POSITION"]).astype(float)
        skin = document.item("nodes", number).get("skin")
        if skin is not None and "JOINTS_0" in attributes:
            return self._skinned(points, document.item("skins", skin), attributes)
        transform = self._transforms[number]
        return points if np.array_equal(transform, np.eye(4)) else apply(transform, points)

    def _skinned(self, points: np.ndarray, skin: Json, attributes: Json) -> np.ndarray:
        """Linear blend skinning. The joints place the mesh; its own node does not."""
        document = self._document
        matrices = np.array([self._transforms[joint] for joint in skin["joints"]])
        if "inverseBindMatrices" in skin:
            inverse_bind = document.array(skin["inverseBindMatrices"])[: len(matrices)]
            matrices = matrices @ inverse_bind.reshape(-1, 4, 4).mT
        skinned = np.zeros(points.shape)
        for name in (name for name in attributes if name.startswith("JOINTS_")):
            all_weights = document.array(attributes[name.replace("JOINTS", "WEIGHTS")])
            for joints, weights in zip(
                document.array(attributes[name]).T, all_weights.T, strict=True
            ):
                moved = np.einsum("nij,nj->ni", matrices[joints, :3, :3], points)
                skinned += weights[:, None] * (moved + matrices[joints, :3, 3])
        return skinned

    def _triangles(self, primitive: Json, mode: int, point_count: int) -> np.ndarray:
        if mode == _POINTS:
            return np.empty((0, 3), np.int32)
        indices = primitive.get("indices")
        corners = np.arange(point_count) if indices is None else self._document.array(indices)[:, 0]
        if mode == _STRIP:
            return unstrip(corners, np.array([len(corners)]))
        if mode == _FAN:
            return np.stack(np.broadcast_arrays(corners[:1], corners[1:-1], corners[2:]), axis=1)
        return corners.reshape(-1, 3)

    def _texture(self, primitive: Json) -> tuple[np.ndarray | None, None, Path | bytes | None]:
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
            turn = rotation_of(np.array([0, 0, change.get("rotation", 0)]))[:2, :2]
            uv = (uv * change.get("scale", 1)) @ turn + change.get("offset", 0)
        return np.c_[uv[:, 0], 1.0 - uv[:, 1]], None, self._pictures[source]  # glTF's v runs down.

    def _picture(self, image: Json) -> Path | bytes | None:
        if "bufferView" in image:
            return bytes(self._document.view(image["bufferView"]))
        uri = image["uri"]
        return embedded(uri) if uri.startswith("data:") else find_beside(self._folder, unquote(uri))


def _local_transform(node: Json) -> np.ndarray:
    if "matrix" in node:
        return np.array(node["matrix"], float).reshape(4, 4).T
    transform = np.diag([*node.get("scale", (1, 1, 1)), 1.0])
    if "rotation" in node:
        axis, cosine = np.array(node["rotation"][:3], float), node["rotation"][3]
        angle = 2 * np.arctan2(np.linalg.norm(axis), cosine)
        transform[:3, :3] = rotation_of(unit(axis) * angle) @ transform[:3, :3]
    transform[:3, 3] = node.get("translation", 0)
    return transform
