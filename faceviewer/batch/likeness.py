"""Know a scan again after it was moved, turned, rounded, or saved in another format or unit."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from faceviewer.scan import Scan

# Rounding to text moves a spread by a smaller share; two captures of one face differ by far more.
SAME_SPREAD = 1e-5


class Likeness(NamedTuple):
    """A number of points or triangles, and their spread along their principal axes.

    The spreads are scaled by a power of ten, so that units do not matter. Galleries store these,
    so the recipe must never change.
    """

    parts: int
    least: float
    middle: float
    most: float


def likenesses_of(scan: Scan) -> tuple[Likeness, ...]:
    """Describe the points, and a mesh's triangles too: formats drop or split a mesh's points."""
    axes = np.array(scan.points.T, float, order="C")
    axes -= axes.mean(axis=1, keepdims=True)
    found = [_likeness(len(scan.points), axes @ axes.T / len(scan.points))]
    if len(scan.triangles):
        shares = np.bincount(scan.triangles.ravel(), minlength=len(scan.points))
        weighted = axes * (shares / scan.triangles.size)
        centre = weighted.sum(axis=1)
        found.append(_likeness(len(scan.triangles), weighted @ axes.T - np.outer(centre, centre)))
    return tuple(found)


def are_alike(likeness: Likeness, others: Sequence[Likeness] | np.ndarray) -> np.ndarray:
    """Tell which of `others` describe the same capture."""
    ours = np.array(likeness)
    leeway = SAME_SPREAD * ours * (0, 1, 1, 1)
    return (np.abs(np.reshape(others, (-1, 4)) - ours) <= leeway).all(axis=1)


def _likeness(parts: int, covariance: np.ndarray) -> Likeness:
    spreads = np.sqrt(np.abs(np.linalg.eigvalsh(covariance)))
    return Likeness(parts, *(spreads / 10 ** np.floor(np.log10(spreads[-1]))).tolist())
