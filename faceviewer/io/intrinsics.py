"""A depth camera's intrinsics, and the side file that states them."""

from __future__ import annotations

import json
import math
import os
import re
from pathlib import Path
from typing import Any

import numpy as np

from faceviewer.core.frames import Intrinsics
from faceviewer.io.failures import FormatError, ReadError, read_errors
from faceviewer.io.text import read_text

_ADVICE = (
    'Put a file such as {"fx": 365, "fy": 365, "cx": 256, "cy": 212, "depth_unit_mm": 1} beside '
    "it, named intrinsics.json or like the picture."
)

# Keys are compared in lower case and without underscores.
_Fields = dict[str, Any]
_MATRIX_KEYS = ("intrinsicmatrix", "cameramatrix", "camk", "k", "intrinsics", "intrinsic")
_SCALE_KEYS = ("depthscale", "depthunits", "depthunit", "depthfactor", "depthshift")
_DISTORTION_KEY = re.compile(r"coeffs|d|dist|distcoeffs?|.*distortion(?!model).*")
_DISTORTION_TERMS = ("k1", "k2", "p1", "p2", "k3", "k4", "k5", "k6")
_BROWN_CONRADY = ("", "brownconrady", "plumbbob", "radtan", "opencv", "rationalpolynomial")
_FISHEYE = re.compile(r"kannala|fisheye|equidistant|ftheta")
_UNITS_MM = {"mm": 1, "millimeter": 1, "cm": 10, "m": 1000, "meter": 1000}


def intrinsics_files(picture: Path) -> list[Path]:
    """List the files that may hold a picture's intrinsics, its own first."""
    candidates = (picture.with_suffix(".json"), picture.with_name("intrinsics.json"))
    return list(filter(os.path.isfile, dict.fromkeys(candidates)))


def states_camera(path: Path) -> bool:
    try:
        return _has_camera(load_fields(path))
    except ReadError:
        return False


def read_intrinsics(picture: Path) -> Intrinsics:
    return intrinsics_in(intrinsics_files(picture))


def intrinsics_in(paths: list[Path]) -> Intrinsics:
    """Read the first file that states a camera. A frame's own may state only its unit."""
    unit_mm = None
    for path in paths:
        fields = load_fields(path)
        with read_errors(path):
            try:
                unit_mm = unit_mm or _unit_mm(fields)
                if _has_camera(fields) or path == paths[-1]:
                    return _intrinsics(fields, unit_mm)
            except (ValueError, LookupError, TypeError, ArithmeticError):
                cause = "fx, fy, cx or cy is missing, or a value is not a number"
                raise FormatError(cause, _ADVICE) from None
    raise FormatError("it is a depth picture, and no camera intrinsics are stated for it", _ADVICE)


def intrinsics_fields(intrinsics: Intrinsics) -> dict[str, float]:
    """Return a lens as its side file states it."""
    fields = {name: float(getattr(intrinsics, name)) for name in ("fx", "fy", "cx", "cy", "skew")}
    return fields | dict(zip(_DISTORTION_TERMS, map(float, intrinsics.distortion), strict=False))


def load_fields(path: Path) -> _Fields:
    """Read a side file, with its keys in lower case and without underscores."""

    def normalise_keys(fields: _Fields) -> _Fields:
        return {_normalised(key): value for key, value in fields.items() if value is not None}

    with read_errors(path):
        try:
            fields = json.loads(read_text(path), object_hook=normalise_keys)
        except ValueError:
            raise FormatError("it is not JSON", _ADVICE) from None
    if not isinstance(fields, dict):
        return {}
    inner = fields.get("intrinsics")
    return fields | inner if isinstance(inner, dict) and "data" not in inner else fields


def _normalised(name: object) -> str:
    return re.sub(r"[-_ ]", "", str(name).lower())


def _has_camera(fields: _Fields) -> bool:
    return any(key in fields for key in ("fx", "fy", *_MATRIX_KEYS))


def _numbers(value: Any) -> np.ndarray:
    """OpenCV and ROS wrap an array's numbers in an object, as its "data"."""
    return np.array(value["data"] if isinstance(value, dict) else value, float).ravel()


def _intrinsics(fields: _Fields, unit_mm: float | None) -> Intrinsics:
    if "fx" in fields:
        centre = ("ppx", "ppy") if "ppx" in fields else ("cx", "cy")
        fx, fy, cx, cy = (float(fields[key]) for key in ("fx", "fy", *centre))
        skew = float(fields.get("skew", 0))
    else:
        matrix = _numbers([fields[key] for key in _MATRIX_KEYS if key in fields][0]).reshape(3, 3)
        matrix = matrix.T if np.tril(matrix, -1).any() else matrix  # Open3D stores columns.
        if np.tril(matrix, -1).any() or matrix[2, 2] != 1:
            cause = "its matrix is not a pinhole camera's, by rows or by columns"
            raise FormatError(cause, _ADVICE)
        (fx, skew, cx), (_, fy, cy), _ = matrix.tolist()
    distortion = _distortion(fields)
    rows, columns = (fields.get(key, fields.get(f"image{key}")) for key in ("height", "width"))
    shape = None if rows is None or columns is None else (int(rows), int(columns))
    if not all(0 < value < math.inf for value in (fx, fy, 1 if unit_mm is None else unit_mm)):
        raise FormatError("fx, fy and the depth unit must be above zero", _ADVICE)
    return Intrinsics(fx, fy, cx, cy, skew, distortion, unit_mm, shape)


def _distortion(fields: _Fields) -> tuple[float, ...]:
    model = _normalised(fields.get("distortionmodel", fields.get("model", ""))).rpartition(".")[2]
    terms = np.array([fields.get(name, 0) for name in _DISTORTION_TERMS], float)
    advice = "Undistort the picture, and state the intrinsics that it then has."
    for key in filter(_DISTORTION_KEY.fullmatch, fields):
        value = fields[key]
        if isinstance(value, dict) and set(value) <= set(_DISTORTION_TERMS):
            value = [value.get(name, 0) for name in _DISTORTION_TERMS]
        try:
            listed = np.trim_zeros(_numbers(value), "b")
        except (ValueError, LookupError, TypeError):
            listed = None
        if value == "none" or (listed is not None and len(listed) == 0):
            continue
        is_another_kind = re.search("lookup|inverse|radial|tangential", key)
        if listed is None or is_another_kind or len(listed) > len(terms):
            raise FormatError(f"the lens distortion in its {key[:40]} is not supported", advice)
        terms[: len(listed)] = listed
    if _FISHEYE.search(model) or (terms.any() and model not in (*_BROWN_CONRADY, "pinhole")):
        written = fields.get("distortionmodel", fields.get("model"))
        raise FormatError(f"the lens distortion model {written!s:.40} is not supported", advice)
    return tuple(terms.tolist())


def _unit_mm(fields: _Fields) -> float | None:
    if "depthunitmm" in fields:
        return float(fields["depthunitmm"])
    for key in (*_SCALE_KEYS, "unit", "units"):
        name = _normalised(fields.get(key)).removesuffix("s").replace("metre", "meter")
        if name in _UNITS_MM:
            return _UNITS_MM[name]
        if key in fields and key in _SCALE_KEYS:
            # Steps a metre in Open3D, metres a step in RealSense, millimetres a step in BOP.
            scale = float(fields[key])
            return 1000 / scale if scale >= 100 else 1000 * scale if scale <= 0.01 else scale
    return None
