"""The side file that states a depth picture's camera and unit."""

from __future__ import annotations

import json
import math
import os
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from faceviewer.io.camera import Camera
from faceviewer.io.failures import BadContent, ReadError, blaming
from faceviewer.io.text import read_text

ADVICE = (
    'Put a file such as {"fx": 365, "fy": 365, "cx": 256, "cy": 212, "depth_unit_mm": 1} beside '
    "it, named intrinsics.json or like the picture."
)

# Keys are compared in lower case and without underscores.
Stated = dict[str, Any]
_MATRIX_KEYS = ("intrinsicmatrix", "cameramatrix", "camk", "k", "intrinsics", "intrinsic")
_SCALE_KEYS = ("depthscale", "depthunits", "depthunit", "depthfactor", "depthshift")
_DISTORTION_KEY = re.compile(r"coeffs|d|dist|distcoeffs?|.*distortion(?!model).*")
_DISTORTION_TERMS = ("k1", "k2", "p1", "p2", "k3", "k4", "k5", "k6")
_BROWN_CONRADY = ("", "brownconrady", "plumbbob", "radtan", "opencv", "rationalpolynomial")
_FISHEYE = re.compile(r"kannala|fisheye|equidistant|ftheta")
_UNITS_MM = {
    "mm": 1,
    "millimeter": 1,
    "millimetre": 1,
    "cm": 10,
    "m": 1000,
    "meter": 1000,
    "metre": 1000,
}


@dataclass(frozen=True)
class Intrinsics:
    """`unit_mm` and `shape`, as (rows, columns), are None where the file does not state them."""

    camera: Camera
    unit_mm: float | None
    shape: tuple[int, int] | None


def intrinsics_files(picture: Path) -> list[Path]:
    """List the files that may hold a picture's intrinsics, its own first."""
    places = (picture.with_suffix(".json"), picture.with_name("intrinsics.json"))
    return list(filter(os.path.isfile, dict.fromkeys(places)))


def states_camera(path: Path) -> bool:
    try:
        return _has_camera(_load(path))
    except ReadError:
        return False


def read_intrinsics(picture: Path) -> Intrinsics:
    """Read the first file that states a camera. A frame's own may state only its unit."""
    paths, unit_mm = intrinsics_files(picture), None
    for path in paths:
        stated = _load(path)
        with blaming(path):
            try:
                unit_mm = unit_mm or _unit_mm(stated)
                if _has_camera(stated) or path == paths[-1]:
                    return _checked(Intrinsics(_camera(stated), unit_mm, _shape(stated)))
            except (ValueError, LookupError, TypeError, ArithmeticError):
                cause = "fx, fy, cx or cy is missing, or a value is not a number"
                raise BadContent(cause, ADVICE) from None
    raise BadContent("it is a depth picture, and no camera intrinsics are stated for it", ADVICE)


def _load(path: Path) -> Stated:
    with blaming(path):
        try:
            stated = json.loads(read_text(path), object_hook=_with_plain_keys)
        except ValueError:
            raise BadContent("it is not JSON", ADVICE) from None
    if not isinstance(stated, dict):
        return {}
    inner = stated.get("intrinsics")
    return stated | inner if isinstance(inner, dict) and "data" not in inner else stated


def _with_plain_keys(stated: Stated) -> Stated:
    return {_plain(key): value for key, value in stated.items() if value is not None}


def _plain(name: object) -> str:
    return re.sub(r"[-_ ]", "", str(name).lower())


def _has_camera(stated: Stated) -> bool:
    return any(key in stated for key in ("fx", "fy", *_MATRIX_KEYS))


def _numbers(value: Any) -> np.ndarray:
    """OpenCV and ROS wrap an array's numbers in an object, as its "data"."""
    return np.array(value["data"] if isinstance(value, dict) else value, float).ravel()


def _camera(stated: Stated) -> Camera:
    if "fx" in stated:
        centre = ("ppx", "ppy") if "ppx" in stated else ("cx", "cy")
        fx, fy, cx, cy = (float(stated[key]) for key in ("fx", "fy", *centre))
        camera = Camera(fx, fy, cx, cy, float(stated.get("skew", 0)))
    else:
        matrix = _numbers([stated[key] for key in _MATRIX_KEYS if key in stated][0]).reshape(3, 3)
        matrix = matrix.T if np.tril(matrix, -1).any() else matrix  # Open3D stores columns.
        if np.tril(matrix, -1).any() or matrix[2, 2] != 1:
            raise BadContent("its matrix is not a pinhole camera's, by rows or by columns", ADVICE)
        (fx, skew, cx), (_, fy, cy), _ = matrix.tolist()
        camera = Camera(fx, fy, cx, cy, skew)
    return replace(camera, distortion=_distortion(stated))


def _distortion(stated: Stated) -> tuple[float, ...]:
    model = _plain(stated.get("distortionmodel", stated.get("model", ""))).rpartition(".")[2]
    terms = np.array([stated.get(name, 0) for name in _DISTORTION_TERMS], float)
    advice = "Undistort the picture, and state the intrinsics that it then has."
    for key in filter(_DISTORTION_KEY.fullmatch, stated):
        value = stated[key]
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
            raise BadContent(f"the lens distortion in its {key[:40]} is not supported", advice)
        terms[: len(listed)] = listed
    if _FISHEYE.search(model) or (terms.any() and model not in (*_BROWN_CONRADY, "pinhole")):
        written = stated.get("distortionmodel", stated.get("model"))
        raise BadContent(f"the lens distortion model {written!s:.40} is not supported", advice)
    return tuple(terms.tolist())


def _unit_mm(stated: Stated) -> float | None:
    if "depthunitmm" in stated:
        return float(stated["depthunitmm"])
    for key in (*_SCALE_KEYS, "unit", "units"):
        if (name := _plain(stated.get(key)).removesuffix("s")) in _UNITS_MM:
            return _UNITS_MM[name]
        if key in stated and key in _SCALE_KEYS:
            # Steps a metre in Open3D, metres a step in RealSense, millimetres a step in BOP.
            scale = float(stated[key])
            return 1000 / scale if scale >= 100 else 1000 * scale if scale <= 0.01 else scale
    return None


def _shape(stated: Stated) -> tuple[int, int] | None:
    rows, columns = (stated.get(key, stated.get(f"image{key}")) for key in ("height", "width"))
    return None if rows is None or columns is None else (int(rows), int(columns))


def _checked(intrinsics: Intrinsics) -> Intrinsics:
    camera, unit_mm = intrinsics.camera, 1 if intrinsics.unit_mm is None else intrinsics.unit_mm
    if not all(0 < value < math.inf for value in (camera.fx, camera.fy, unit_mm)):
        raise BadContent("fx, fy and the depth unit must be above zero", ADVICE)
    return intrinsics
