"""The side file that says how a depth picture's pixels become points."""

from __future__ import annotations

import json
import math
import os
from pathlib import Path
from typing import Any

import numpy as np

from faceviewer.io.failures import BadContent, blaming
from faceviewer.io.text import read_text

_ADVICE = (
    'Put a file such as {"fx": 365, "fy": 365, "cx": 256, "cy": 212, "depth_unit_mm": 1} beside '
    "it, named intrinsics.json or like the picture."
)


def find_intrinsics(picture: Path) -> Path | None:
    places = (picture.with_suffix(".json"), picture.with_name("intrinsics.json"))
    return next(filter(os.path.isfile, places), None)


def unproject(depth: np.ndarray, picture: Path) -> np.ndarray:
    """Turn the values (rows, columns) of `picture` into x, y and z planes in millimetres.

    The camera is at the origin and looks along -z, with +y up. Zero is no measurement: NaN.
    """
    path = find_intrinsics(picture)
    if path is None:
        raise BadContent("it is a picture, and no camera intrinsics are stated for it", _ADVICE)
    with blaming(path):
        try:
            stated = json.loads(read_text(path))
            fx, fy, cx, cy = _camera(stated)
            unit_mm = _unit_mm(stated)
        except (ValueError, LookupError, TypeError, AttributeError):
            raise BadContent("fx, fy, cx or cy is missing or is not JSON", _ADVICE) from None
        if not all(0 < value < math.inf for value in (fx, fy, unit_mm)):
            raise BadContent("fx, fy and the depth unit must be above zero", _ADVICE)
        size = stated.get("height", depth.shape[0]), stated.get("width", depth.shape[1])
        if size != depth.shape:
            cause = f"the intrinsics are for a picture of {size[1]} × {size[0]} pixels"
            raise BadContent(cause, "State those of the depth camera at this size.")
    away = np.where(depth > 0, depth * unit_mm, np.nan)
    row, column = np.indices(depth.shape, sparse=True)
    return np.stack([(column - cx) / fx * away, (cy - row) / fy * away, -away])


def _camera(stated: dict[str, Any]) -> list[float]:
    if "intrinsic_matrix" in stated:  # Open3D, columns first
        return [float(stated["intrinsic_matrix"][i]) for i in (0, 4, 6, 7)]
    centre = ("ppx", "ppy") if "ppx" in stated else ("cx", "cy")
    return [float(stated[key]) for key in ("fx", "fy", *centre)]


def _unit_mm(stated: dict[str, Any]) -> float:
    if "depth_unit_mm" in stated:
        return float(stated["depth_unit_mm"])
    # Steps a metre in Open3D, metres a step in RealSense, millimetres a step in BOP.
    scale = float(stated.get("depth_scale", 1))
    return 1000 / scale if scale >= 100 else 1000 * scale if scale <= 0.01 else scale
