"""The iso-depth contour about the nose."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from faceviewer.features.curves import iso_depth_curves
from faceviewer.features.depth import DepthImage
from faceviewer.problems import Cause, Problem, Stage


@dataclass(frozen=True, eq=False)
class Contour:
    """Where the plane z = -`depth_mm` cuts the face.

    `points_mm` (N, 3) is the curve nearest the nose tip, and is empty if the plane cuts nothing.
    `others` are the remaining curves, such as about the lips or the brow.
    """

    depth_mm: float
    points_mm: np.ndarray
    closed: bool
    others: tuple[np.ndarray, ...]


def trace_contour(depth: DepthImage, depth_mm: float) -> Contour:
    curves = iso_depth_curves(depth, [depth_mm])
    curves.sort(key=lambda curve: np.linalg.norm(curve[:, :2], axis=1).min())
    if not curves:
        return Contour(depth_mm, np.empty((0, 3)), False, ())
    closed = bool(np.allclose(curves[0][0], curves[0][-1]))
    return Contour(depth_mm, curves[0], closed, tuple(curves[1:]))


def contour_problems(contour: Contour) -> list[Problem]:
    if contour.closed:
        return []
    found = len(contour.points_mm) > 0
    fault = "runs off the scan instead of closing" if found else "does not cut the scan"
    return [
        Problem(
            Stage.CONTOUR,
            Cause.OPEN_CONTOUR,
            f"The {contour.depth_mm:.3g} mm contour {fault}.",
            "Try a shallower contour, or check the pose and the nose tip.",
            where_mm=tuple(contour.points_mm[0].tolist()) if found else (0, 0, 0),
        )
    ]
