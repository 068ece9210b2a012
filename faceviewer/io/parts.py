"""Join the several meshes of a scene into one scan."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from faceviewer.io.failures import BadContent
from faceviewer.io.limits import MAX_TRIANGLES, check_count
from faceviewer.io.meshes import as_bytes, check_indices, make_scan
from faceviewer.io.textures import BARE, make_texture
from faceviewer.scan import Scan, Texture


@dataclass(frozen=True, eq=False)
class Part:
    """One mesh of a scene. Parts that hold the same `points` object share those points.

    `uv_corners` indexes `uv` as `triangles` indexes `points`, and is `triangles` if left out.
    """

    points: np.ndarray
    triangles: np.ndarray
    colours: np.ndarray | None = None
    uv: np.ndarray | None = None
    uv_corners: np.ndarray | None = None
    picture: Path | bytes | None = None


def join(found: Iterable[Part]) -> Scan:
    """Join parts, stopping as soon as they pass a limit."""
    parts, owners, starts = [], [], {}
    point_count = triangle_count = 0
    for part in found:
        check_indices(part.triangles, len(part.points))
        parts.append(part)
        if id(part.points) not in starts:
            starts[id(part.points)] = point_count
            owners.append(part)
            point_count += len(part.points)
        triangle_count += len(part.triangles)
        check_count(point_count)
        check_count(triangle_count, "triangles", MAX_TRIANGLES)
    if not parts:
        raise BadContent("it holds no mesh and no points")
    return make_scan(
        np.concatenate([part.points for part in owners], dtype=float),
        np.concatenate([p.triangles.astype(np.int32) + starts[id(p.points)] for p in parts]),
        _colours(owners),
        _texture(parts),
    )


def _colours(parts: list[Part]) -> np.ndarray | None:
    if all(part.colours is None for part in parts):
        return None
    return np.concatenate(
        [
            as_bytes(part.colours)
            if part.colours is not None and len(part.colours) == len(part.points)
            else np.full((len(part.points), 3), BARE, np.uint8)
            for part in parts
        ]
    )


def _texture(parts: list[Part]) -> Texture | None:
    tables = {id(part.uv): part.uv for part in parts if part.uv is not None and part.picture}
    if not tables:
        return None
    sizes = [len(table) for table in tables.values()]
    starts = dict(zip(tables, np.cumsum(sizes) - sizes, strict=True))
    corners = []
    for part in parts:
        own = part.triangles if part.uv_corners is None else part.uv_corners
        if id(part.uv) in starts and own.shape == part.triangles.shape:
            corners.append(own + starts[id(part.uv)])
        else:
            corners.append(np.full(part.triangles.shape, -1))
    return make_texture(
        np.concatenate(list(tables.values())),
        np.concatenate(corners),
        [part.picture for part in parts],
        np.repeat(np.arange(len(parts)), [len(part.triangles) for part in parts]),
    )
