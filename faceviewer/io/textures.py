"""Find a scan's pictures, and make them ready to draw."""

from __future__ import annotations

import io
import math
import os
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

import numpy as np

from faceviewer.core.scan import Scan, Texture
from faceviewer.io.failures import Notice
from faceviewer.io.limits import MAX_TEXTURE_PIXELS

MAX_ATLAS_SIDE = 4096  # pixels; every graphics driver takes this
UNTEXTURED_RGB = (200, 200, 200)
_PICTURE_FORMATS = ("PNG", "JPEG", "BMP", "PPM", "TIFF", "TGA", "WEBP", "GIF", "SGI")


@dataclass(frozen=True, eq=False)
class Unwrapped:
    """A scan cut along its seams, so that each vertex has one place in one picture.

    Attributes
    ----------
    vertices : ndarray of shape (V,)
        Indices into the scan's points, and into anything else that is given per point.
    triangles : ndarray of shape (M, 3)
        Indices into `vertices`, in the order of the scan's triangles.
    uv : ndarray of shape (V, 2)
        From (0, 0) at the bottom left of `image` to (1, 1).
    image : ndarray of shape (rows, columns, 3)
        8-bit RGB, top row first.
    """

    vertices: np.ndarray
    triangles: np.ndarray
    uv: np.ndarray
    image: np.ndarray


def find_beside(folder: Path, name: str) -> Path | None:
    """Find a file that a scan names, though it was written on another machine or in another case.

    Only `folder` and its surroundings are searched: an absolute path could be a network share.
    """
    written = PureWindowsPath(name.strip().strip('"'))
    candidates = [folder / written.name]
    if not written.anchor:
        candidates.insert(0, folder.joinpath(*written.parts))
    for candidate in candidates:
        if os.path.isfile(candidate):  # noqa: PTH113 (never raises)
            return candidate
    for candidate in candidates:
        if os.path.isdir(candidate.parent) and os.access(candidate.parent, os.R_OK):  # noqa: PTH112
            for other in candidate.parent.iterdir():
                if _folded(other.name) == _folded(candidate.name) and other.is_file():
                    return other
    return None


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def missing_file_notices(folder: Path, names: Iterable[str]) -> list[Notice]:
    """Word a notice for each picture or material library that is named and cannot be found."""
    notices = []
    for name in dict.fromkeys(names):
        if find_beside(folder, name) is None:
            shown = name.encode(errors="surrogateescape").decode(errors="replace")
            why = "is not named in UTF-8" if "\N{REPLACEMENT CHARACTER}" in shown else "is missing"
            message = f"{shown[:200]} {why}, so the shape is bare."
            notices.append(Notice(message, "Put it beside the scan, named as the file names it."))
    return notices


def make_texture(
    uv: np.ndarray,
    corners: np.ndarray,
    pictures: Sequence[Path | bytes | None],
    numbers: np.ndarray | int = 0,
) -> Texture | None:
    """Make a valid `Texture`. A triangle with a missing picture or a wrong index has none."""
    if len(uv) == 0 or not any(pictures):
        return None
    found = {picture: i for i, picture in enumerate(dict.fromkeys(filter(None, pictures)))}
    renumbered = np.array([found[p] if p else -1 for p in pictures] + [-1], np.int32)
    numbers = np.asarray(numbers)
    numbers = np.where((numbers >= 0) & (numbers < len(pictures)), numbers, -1).astype(int)
    numbers = np.broadcast_to(renumbered[numbers], len(corners))
    if len(corners) and not (corners.min() >= 0 and corners.max() < len(uv)):
        valid = ((corners >= 0) & (corners < len(uv))).all(axis=1)
        corners, numbers = np.where(np.c_[valid], corners, 0), np.where(valid, numbers, -1)
    if numbers.max(initial=-1) < 0:
        return None
    return Texture(uv, corners.astype(np.int32, copy=False), numbers, tuple(found))


def unwrap(scan: Scan) -> Unwrapped | None:
    """Decode a scan's pictures into one image. None if it has none that can be decoded."""
    texture = scan.texture
    if texture is None:
        return None
    has_untextured = bool((texture.picture_numbers < 0).any())
    tiles_across = math.ceil(math.sqrt(len(texture.pictures) + has_untextured))
    pictures = [_decode(p, max(MAX_ATLAS_SIDE // tiles_across, 1)) for p in texture.pictures]
    if all(picture is None for picture in pictures):
        return None
    image, boxes = _pack_atlas(pictures + [None] * has_untextured, tiles_across)

    tiles = np.repeat(texture.picture_numbers % len(boxes), 3)
    points, uv_indices = scan.triangles.ravel(), texture.corners.ravel()
    order = np.lexsort((tiles, points.astype(np.int64) * len(texture.uv) + uv_indices))
    differs = np.ones(len(order), bool)
    differs[1:] = np.any([np.diff(key[order]) != 0 for key in (points, uv_indices, tiles)], axis=0)
    triangles = np.empty(len(order), np.int32)
    triangles[order] = np.cumsum(differs) - 1
    kept = order[differs]

    uv = np.nan_to_num(texture.uv[uv_indices[kept]], posinf=0, neginf=0)
    uv = np.where(np.abs(uv - 0.5) < 0.51, uv.clip(0, 1), uv % 1)
    box = boxes[tiles[kept]]
    uv = (box[:, :2] + uv * box[:, 2:]).astype(np.float32)
    return Unwrapped(points[kept], triangles.reshape(-1, 3), uv, image)


def point_colours(scan: Scan) -> np.ndarray | None:
    """Return 8-bit RGB for each point (N, 3): from the texture, else the scan's own, else None."""
    mesh = unwrap(scan)
    if mesh is None:
        return scan.colours
    rows, columns = mesh.image.shape[:2]
    row = ((1 - mesh.uv[:, 1]) * rows).astype(int).clip(0, rows - 1)
    column = (mesh.uv[:, 0] * columns).astype(int).clip(0, columns - 1)
    colours = np.full((len(scan.points), 3), UNTEXTURED_RGB, np.uint8)
    colours[mesh.vertices] = mesh.image[row, column]
    return colours


def _decode(picture: Path | bytes, max_side: int) -> np.ndarray | None:
    from PIL import Image  # spares reading a mesh, whose pictures stay undecoded

    source = io.BytesIO(picture) if isinstance(picture, bytes) else picture
    try:
        with Image.open(source, formats=_PICTURE_FORMATS) as image:
            if image.width * image.height > MAX_TEXTURE_PIXELS:
                return None
            image.thumbnail((max_side, max_side))
            return np.asarray(image.convert("RGB"))
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        return None  # The shape is still worth showing.


def _pack_atlas(pictures: list[np.ndarray | None], across: int) -> tuple[np.ndarray, np.ndarray]:
    """Lay pictures out in a grid. Also return each one's left, bottom, width and height in uv."""
    height, width = np.max([p.shape[:2] for p in pictures if p is not None], axis=0)
    down = math.ceil(len(pictures) / across)
    image = np.full((down * height, across * width, 3), UNTEXTURED_RGB, np.uint8)
    boxes = []
    for number, picture in enumerate(pictures):
        top, left = number // across * height, number % across * width
        if picture is None:
            boxes.append((left + width / 2, len(image) - top - height / 2, 0, 0))
        else:
            rows, columns = picture.shape[:2]
            image[top : top + rows, left : left + columns] = picture
            boxes.append((left, len(image) - top - rows, columns, rows))
    return image, np.array(boxes) / np.tile(image.shape[1::-1], 2)
