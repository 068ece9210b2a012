"""A scan's colour: its pictures decoded, ready to draw or to sample."""

from __future__ import annotations

import io
import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from faceviewer.core.scan import Scan, Texture

MAX_TEXTURE_PIXELS = 12_000**2
MAX_ATLAS_SIDE = 4096  # pixels; every graphics driver takes this
UNTEXTURED_RGB = (200, 200, 200)
LUMA = np.array([0.299, 0.587, 0.114], np.float32)  # of red, green and blue (ITU-R BT.601)
GAMMA = 2.2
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


def unwrap(scan: Scan) -> Unwrapped | None:
    """Decode a scan's pictures into one image. None if it has none that can be decoded."""
    texture = scan.texture
    if texture is None or not (atlas := _atlas_of(texture)):
        return None
    image, boxes = atlas
    tiles = np.repeat(texture.picture_numbers % len(boxes), 3)
    points, uv_indices = scan.triangles.ravel(), texture.corners.ravel()
    order = np.lexsort((tiles, points.astype(np.int64) * len(texture.uv) + uv_indices))
    differs = np.ones(len(order), bool)
    differs[1:] = np.any([np.diff(key[order]) != 0 for key in (points, uv_indices, tiles)], axis=0)
    triangles = np.empty(len(order), np.int32)
    triangles[order] = np.cumsum(differs) - 1
    kept = order[differs]

    uv = _in_atlas(texture.uv[uv_indices[kept]], boxes[tiles[kept]])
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


def brightness_at(scan: Scan, triangles: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return the grey level (N,), from 0 to 255, at places on a mesh; NaN where it is bare.

    Parameters
    ----------
    triangles : ndarray of shape (N,)
        Indices into the scan's triangles.
    weights : ndarray of shape (N, 3)
        Barycentric coordinates.
    """
    from scipy.ndimage import map_coordinates  # here, to spare start-up a quarter of a second

    texture = scan.texture
    if texture is None or not (atlas := _atlas_of(texture)):
        if scan.colours is None:
            return np.full(len(triangles), np.nan)
        return np.einsum("nc,nc->n", weights, scan.colours[scan.triangles[triangles]] @ LUMA)
    (image, boxes), numbers = atlas, texture.picture_numbers[triangles]
    uv = np.einsum("nc,nci->ni", weights, texture.uv[texture.corners[triangles]])
    u, v = _in_atlas(uv, boxes[numbers]).T
    places = (1 - v) * image.shape[0] - 0.5, u * image.shape[1] - 0.5
    rgb = [map_coordinates(plane, places, "f4", 1, "nearest") for plane in image.transpose(2, 0, 1)]
    return np.where(boxes[numbers, 2] > 0, LUMA @ rgb, np.nan)


def colour_parts(scan: Scan) -> Iterator[np.ndarray | bytes]:
    """Yield all that a scan's colour depends on, undecoded; nothing if it has none."""
    if scan.colours is not None:
        yield scan.colours
    if texture := scan.texture:
        yield from (texture.uv, texture.corners, texture.picture_numbers)
        for picture in texture.pictures:
            with suppress(OSError):  # as when it is decoded
                yield picture if isinstance(picture, bytes) else picture.read_bytes()


def _atlas_of(texture: Texture) -> tuple[np.ndarray, np.ndarray] | None:
    has_untextured = bool((texture.picture_numbers < 0).any())
    tiles_across = math.ceil(math.sqrt(len(texture.pictures) + has_untextured))
    pictures = [_decode(p, max(MAX_ATLAS_SIDE // tiles_across, 1)) for p in texture.pictures]
    if all(picture is None for picture in pictures):
        return None
    return _pack_atlas(pictures + [None] * has_untextured, tiles_across)


def _in_atlas(uv: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    uv = np.nan_to_num(uv, posinf=0, neginf=0)
    uv = np.where(np.abs(uv - 0.5) < 0.51, uv.clip(0, 1), uv % 1)
    return (boxes[:, :2] + uv * boxes[:, 2:]).astype(np.float32)


def _decode(picture: Path | bytes, max_side: int) -> np.ndarray | None:
    from PIL import Image  # spares reading a mesh, whose pictures stay undecoded

    source = io.BytesIO(picture) if isinstance(picture, bytes) else picture
    try:
        with Image.open(source, formats=_PICTURE_FORMATS) as image:
            if image.width * image.height > MAX_TEXTURE_PIXELS:
                return None
            is_deep = image.mode.startswith(("I", "F"))
            shown = Image.fromarray(_in_eight_bits(np.asarray(image))) if is_deep else image
            shown.thumbnail((max_side, max_side))
            return np.asarray(shown.convert("RGB"))
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        return None  # The shape is still worth showing.


def _in_eight_bits(light: np.ndarray) -> np.ndarray:
    """Expose an infrared camera's linear values, which Pillow would clip to white."""
    light = np.nan_to_num(light).clip(0)
    shares = light / (np.percentile(light, 99.5) or 1)
    return np.rint(255 * np.minimum(shares, 1) ** (1 / GAMMA)).astype(np.uint8)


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
