"""PLY, in text or binary: meshes, strips, range grids, point clouds and Gaussian splats."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from faceviewer.io.atomic import write_bytes
from faceviewer.io.failures import BadContent, Notice
from faceviewer.io.limits import check_count, read_bytes, read_head
from faceviewer.io.meshes import check_indices, make_scan
from faceviewer.io.ply_syntax import Element, read_elements, read_header
from faceviewer.io.polygons import split_at_negatives, triangle_counts, triangulate, unstrip
from faceviewer.io.textures import find_beside, make_texture, missing_among
from faceviewer.scan import Scan, Texture

_COLOUR_NAMES = ("red green blue", "diffuse_red diffuse_green diffuse_blue", "r g b")
_UV_NAMES = ("s t", "u v", "texture_u texture_v", "texture_s texture_t")
_SPHERICAL_HARMONIC_0 = 0.5 / np.sqrt(np.pi)


def read(path: Path) -> Scan:
    data = read_bytes(path)
    header = read_header(data)
    elements = read_elements(data, header)
    vertex, face, strips, grid = (
        elements.get(name, Element(name, 0))
        for name in ("vertex", "face", "tristrips", "range_grid")
    )
    points = vertex.columns("x y z")
    if points is None:
        raise BadContent("it holds no points with an x, y and z")
    colours = _colours(vertex)
    if grid.rows and not face.rows:
        return _range_scan(points, colours, grid, header.grid_columns)
    triangles = triangulate(points, *face.corners())
    if strips.rows:
        corners, sizes = strips.corners()
        closed = np.insert(corners.astype(float), np.cumsum(sizes), -1)
        triangles = np.concatenate([triangles, unstrip(*split_at_negatives(closed))])
    files = [find_beside(path.parent, name) for name in header.pictures]
    texture = _texture(vertex, face, points, triangles, files) if files else None
    return make_scan(points, triangles, colours, texture)


def notices(path: Path) -> list[Notice]:
    head = read_head(path)
    return missing_among(path.parent, read_header(head).pictures) if b"TextureFile" in head else []


def _colours(vertex: Element) -> np.ndarray | None:
    colours, harmonics = vertex.columns(*_COLOUR_NAMES), vertex.columns("f_dc_0 f_dc_1 f_dc_2")
    if colours is None and harmonics is not None:
        return (0.5 + _SPHERICAL_HARMONIC_0 * harmonics).clip(0, 1)
    return colours


def _range_scan(
    points: np.ndarray, colours: np.ndarray | None, grid: Element, columns: int
) -> Scan:
    """Each cell of Stanford's range grids lists its vertex, or none."""
    from faceviewer.io.grids import grid_scan

    check_count(grid.rows)
    vertices, sizes = grid.corners()
    if columns <= 0 or grid.rows % columns or sizes.max() > 1:
        raise BadContent("its range_grid is not rows of num_cols cells with one vertex at most")
    check_indices(vertices, len(points))
    measured = sizes.reshape(-1, columns) == 1
    cells = np.zeros(measured.shape, int)
    cells[measured] = vertices
    colours = None if colours is None else colours[cells]
    return grid_scan(np.moveaxis(points[cells], 2, 0), measured, colours=colours)


def _texture(
    vertex: Element,
    face: Element,
    points: np.ndarray,
    triangles: np.ndarray,
    pictures: list[Path | None],
) -> Texture | None:
    corners, sizes = face.corners()
    counts, per_triangle = triangle_counts(sizes), np.array(0)
    if face.rows and counts.sum() == len(triangles):
        if (numbers := face.columns("texnumber")) is not None:
            per_triangle = np.repeat(numbers[:, 0], counts)
        if np.array_equal(face.list_sizes.get("texcoord", ()), 2 * sizes):
            uv = face.values["texcoord"].reshape(-1, 2)
            uv_corners = triangulate(points, corners, sizes, np.arange(len(uv)))
            return make_texture(uv, uv_corners, pictures, per_triangle)
    per_vertex = vertex.columns(*_UV_NAMES)
    if per_vertex is None:
        return None
    return make_texture(per_vertex, triangles, pictures, per_triangle)


def ply_bytes(scan: Scan, comment: str = "") -> bytes:
    """Return a scan's points, triangles and colours as a binary PLY file."""
    header = ["ply", "format binary_little_endian 1.0", *[f"comment {comment}"] * bool(comment)]
    header += [f"element vertex {len(scan.points)}", *(f"property float {axis}" for axis in "xyz")]
    columns = [np.ascontiguousarray(scan.points, "<f4").view(np.uint8)]
    if scan.colours is not None:
        header += [f"property uchar {name}" for name in ("red", "green", "blue")]
        columns.append(scan.colours.astype(np.uint8))
    faces = np.empty(len(scan.triangles), [("size", "u1"), ("corners", "<i4", 3)])
    faces["size"], faces["corners"] = 3, scan.triangles
    header += [f"element face {len(faces)}", "property list uchar int vertex_indices"]
    text = "\n".join([*header, "end_header", ""])
    return text.encode() + np.hstack(columns).tobytes() + faces.tobytes()


def write_ply(path: Path, scan: Scan, *, overwrite: bool = True) -> None:
    """Write a scan's points, triangles and colours as binary PLY, atomically."""
    write_bytes(path, ply_bytes(scan), overwrite=overwrite)
