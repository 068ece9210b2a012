"""Binary glTF, read by trimesh once its table of contents is known to be within the limits."""

from __future__ import annotations

import io
import json
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import trimesh

from faceviewer.geometry import apply
from faceviewer.io.failures import BadContent, cut_short, not_a
from faceviewer.io.limits import MAX_TRIANGLES, check_count, check_unpacked, read_bytes
from faceviewer.io.parts import Part, join
from faceviewer.scan import Scan

_HEADER = struct.Struct("<4sIII4s")
_MOST_NODES = 10_000


def read(path: Path) -> Scan:
    data = read_bytes(path)
    _check(data)
    return join(_parts(trimesh.load_scene(io.BytesIO(data), file_type="glb", process=False)))


def _check(data: bytes) -> None:
    if len(data) < _HEADER.size or not data.startswith(b"glTF"):
        raise not_a("a GLB file")
    _, _, size, contents_size, _ = _HEADER.unpack_from(data)
    if len(data) < size:
        raise cut_short()
    contents = json.loads(data[_HEADER.size : _HEADER.size + contents_size])
    for extension in contents.get("extensionsRequired", ()):
        if extension.endswith("_compression"):
            raise BadContent(f"it is packed with {extension}", "Export it without compression.")
    accessors, nodes = contents.get("accessors", ()), contents.get("nodes", ())
    for accessor in accessors:
        check_count(accessor["count"], "values", 3 * MAX_TRIANGLES)
    # An accessor with no data behind it is made as zeros.
    check_unpacked(64 * sum(a["count"] for a in accessors if "bufferView" not in a))
    check_count(len(nodes), "parts", _MOST_NODES)
    children = [child for node in nodes for child in node.get("children", ())]
    roots = {root for scene in contents.get("scenes", ()) for root in scene.get("nodes", ())}
    if len(set(children)) < len(children) or not roots.isdisjoint(children):
        raise BadContent("its parts do not form a tree")


def _parts(scene: trimesh.Scene) -> Iterator[Part]:
    for node in scene.graph.nodes_geometry:
        transform, name = scene.graph[node]
        mesh: Any = scene.geometry[name]
        if not isinstance(mesh, trimesh.Trimesh | trimesh.PointCloud):
            continue
        points, visual = np.asarray(mesh.vertices), mesh.visual
        if not np.array_equal(transform, np.eye(4)):
            points = apply(transform, points)
        triangles = np.asarray(getattr(mesh, "faces", np.empty((0, 3), int)))
        yield Part(points, triangles, *_look(visual))


def _look(visual: Any) -> tuple[np.ndarray | None, np.ndarray | None, None, bytes | None]:
    """Return a part's colours, uv, uv corners and undecoded picture."""
    if visual.kind != "texture":
        has_colours = visual.kind == "vertex" and len(visual.vertex_colors)
        return np.asarray(visual.vertex_colors) if has_colours else None, None, None, None
    picture = getattr(getattr(visual.material, "baseColorTexture", None), "fp", None)
    colours = visual.vertex_attributes.get("color")
    return colours, visual.uv, None, picture.getvalue() if picture else None
