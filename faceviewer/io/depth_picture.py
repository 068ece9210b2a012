"""Texas 3DFRD range images, and 16-bit depth pictures with stated intrinsics."""

from __future__ import annotations

import os
import re
from contextlib import suppress
from pathlib import Path

import numpy as np
from PIL import Image, UnidentifiedImageError

from faceviewer.core.scan import Scan
from faceviewer.io.failures import FormatError, Notice, check_end, not_a, truncated
from faceviewer.io.grids import depth_scan, grid_scan, unit_notices
from faceviewer.io.limits import MAX_POINTS, check_count, read_bytes
from faceviewer.io.text import read_numbers
from faceviewer.io.textures import find_beside

TEXAS_STEP_MM = 0.32  # of a pixel and of a grey level
COLOUR_ENDINGS = (".colour.png", ".color.png", ".colour.jpg", ".color.jpg")
_TEXAS_NAME = re.compile(r"(.*_\d{4}_\d{3}_\d{14})_Range\.png", re.IGNORECASE)
_DEPTH_MODES = ("I;16", "I;16B", "I;16L", "I", "F")
_PGM_HEADER = re.compile(rb"P([25])" + rb"(?:\s|#[^\r\n]*+)++(\d++)" * 3 + rb"\s")
_TIFF_DESCRIPTION = 270


def is_scan(path: Path) -> bool:
    if _TEXAS_NAME.fullmatch(path.name):
        return True
    if path.name.lower().endswith(("_portrait.png", *COLOUR_ENDINGS)):
        return False
    with _open(path) as image:
        return image.mode in _DEPTH_MODES and not _is_our_export(image)


def notices(path: Path) -> list[Notice]:
    if _TEXAS_NAME.fullmatch(path.name):
        return []
    picture = _colour_picture(path)
    if picture is None or _covers(picture, path):
        return unit_notices(path)
    message = f"{picture.name} is damaged, or not of the same view, so the shape is bare."
    return [*unit_notices(path), Notice(message, "Save it aligned to the depth picture's pixels.")]


def read(path: Path) -> Scan:
    if texas := _TEXAS_NAME.fullmatch(path.name):
        with _open(path) as image:
            check_count(image.width * image.height)
            return _texas_scan(image, find_beside(path.parent, f"{texas[1]}_Portrait.png"))
    samples, picture = read_samples(path), _colour_picture(path)
    return depth_scan(samples, path, picture if picture and _covers(picture, path) else None)


def read_samples(path: Path) -> np.ndarray:
    """Return a depth picture's values (rows, columns) as they are stored."""
    with _open(path) as image:
        check_count(image.width * image.height)
        if image.mode not in _DEPTH_MODES:
            raise FormatError(
                "it is an ordinary picture, not a 16-bit depth picture",
                "Open the mesh that it belongs to. A Texas range image needs its original name.",
            )
        if _is_our_export(image):
            raise FormatError("it is an exported depth image", "Open the scan that it was made of.")
        if (frames := getattr(image, "n_frames", 1)) > 1:
            raise FormatError(f"it holds {frames:,} frames", "Save each as a file of its own.")
        is_pgm = image.format == "PPM" and image.mode == "I"
        return _pgm_samples(read_bytes(path)) if is_pgm else np.asarray(image)


def _colour_picture(depth: Path) -> Path | None:
    """Not by `find_beside`, which would list the whole folder for each frame that has none."""
    endings = (spelt for ending in COLOUR_ENDINGS for spelt in (ending, ending.upper()))
    return next(filter(os.path.isfile, map(depth.with_suffix, endings)), None)


def _covers(picture: Path, depth: Path) -> bool:
    """Tell whether a picture has a depth picture's proportions, as an aligned one does."""
    with suppress(OSError, FormatError), _open(picture, "JPEG") as colour, _open(depth) as image:
        return abs(colour.width / colour.height * image.height / image.width - 1) < 0.005
    return False


def _is_our_export(image: Image.Image) -> bool:
    return '"left_x_mm"' in str(getattr(image, "tag_v2", {}).get(_TIFF_DESCRIPTION))


def _pgm_samples(data: bytes) -> np.ndarray:
    """Return the samples as stored. Pillow would stretch them until maxval is 65535."""
    header = _PGM_HEADER.match(data)
    if not header:
        raise not_a("a PGM picture")
    columns, rows, maxval = map(int, header.groups()[1:])
    if header[1] == b"2":
        samples = read_numbers(data + b"\n", header.end(), max_count=rows * columns)
    else:
        check_end(data, header.end() + 2 * rows * columns)
        samples = np.frombuffer(data, ">u2", rows * columns, header.end())
    if len(samples) < rows * columns:
        raise truncated()
    if samples.max(initial=0) > maxval:
        cause = f"it has samples above its maxval of {maxval}"
        raise FormatError(cause, "Write each sample with its high byte first.")
    return samples.reshape(rows, columns)


def _texas_scan(image: Image.Image, portrait: Path | None) -> Scan:
    if image.mode in _DEPTH_MODES:
        raise FormatError("it has more than the 8 bits of a Texas range image", "Use the original.")
    values = np.asarray(image.convert("L"), float)
    row, column = np.indices(values.shape)
    xyz = TEXAS_STEP_MM * np.stack([column, -row, values])
    return grid_scan(xyz, values > 0, units="mm", picture=portrait)


def _open(path: Path, *more_formats: str) -> Image.Image:
    try:
        return Image.open(path, formats=("PNG", "TIFF", "PPM", *more_formats))
    except UnidentifiedImageError:
        raise not_a("a picture") from None
    except Image.DecompressionBombError:
        raise FormatError(f"it has more pixels than the limit of {MAX_POINTS:,}") from None
