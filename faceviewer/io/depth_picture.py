"""Texas 3DFRD range images, and 16-bit depth pictures with stated intrinsics."""

from __future__ import annotations

import re
import warnings
from pathlib import Path

import numpy as np
from PIL import Image, UnidentifiedImageError

from faceviewer.io.failures import BadContent, not_a
from faceviewer.io.intrinsics import find_intrinsics, unproject
from faceviewer.io.limits import MAX_POINTS, check_count
from faceviewer.io.textures import find_beside
from faceviewer.scan import Scan

TEXAS_STEP_MM = 0.32  # of a pixel and of a grey level
_TEXAS_NAME = re.compile(r"(.*_\d{4}_\d{3}_\d{14})_Range\.png", re.IGNORECASE)
_DEPTH_MODES = ("I;16", "I;16B", "I;16L", "I", "F")


def is_scan(path: Path) -> bool:
    if _TEXAS_NAME.fullmatch(path.name):
        return True
    if find_intrinsics(path) is None:
        return False
    with _open(path) as image:
        return image.mode in _DEPTH_MODES


def read(path: Path) -> Scan:
    from faceviewer.io.grids import grid_scan  # Loads numba, which `is_scan` does without.

    texas = _TEXAS_NAME.fullmatch(path.name)
    with _open(path) as image:
        check_count(image.width * image.height)
        if not texas and image.mode not in _DEPTH_MODES:
            raise BadContent(
                "it is an ordinary picture, not a 16-bit depth picture",
                "Open the mesh that it belongs to. A Texas range image needs its original name.",
            )
        values = np.asarray(image.convert("L") if texas else image, float)
    if not texas:
        return grid_scan(unproject(values, path), units="mm")
    row, column = np.indices(values.shape)
    portrait = find_beside(path.parent, f"{texas[1]}_Portrait.png")
    xyz = TEXAS_STEP_MM * np.stack([column, -row, values])
    return grid_scan(xyz, values > 0, units="mm", picture=portrait)


def _open(path: Path) -> Image.Image:
    try:
        with warnings.catch_warnings(action="ignore"):
            return Image.open(path, formats=("PNG", "TIFF", "PPM"))
    except UnidentifiedImageError:
        raise not_a("a picture") from None
    except Image.DecompressionBombError:
        raise BadContent(f"it has more pixels than the limit of {MAX_POINTS:,}") from None
