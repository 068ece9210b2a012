"""Know a scan again after it was moved, turned, rounded, or saved in another format or unit."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from faceviewer.core.scan import Scan

# Relative. Rounding to text changes less; two captures of one face differ by far more.
SIGNATURE_TOLERANCE = 1e-5


class MomentSignature(NamedTuple):
    """A number of points or triangles, and their standard deviations on their principal axes.

    The deviations are scaled by a power of ten, so that units do not matter. Galleries store
    these, so the recipe must never change.
    """

    size: int
    minor: float
    middle: float
    major: float


def signatures_of(scan: Scan) -> tuple[MomentSignature, ...]:
    """Describe the points, and a mesh's triangles too: formats drop or split a mesh's points."""
    axes = np.array(scan.points.T, float, order="C")
    axes -= axes.mean(axis=1, keepdims=True)
    found = [_signature(len(scan.points), axes @ axes.T / len(scan.points))]
    if len(scan.triangles):
        shares = np.bincount(scan.triangles.ravel(), minlength=len(scan.points))
        weighted = axes * (shares / scan.triangles.size)
        centre = weighted.sum(axis=1)
        found.append(_signature(len(scan.triangles), weighted @ axes.T - np.outer(centre, centre)))
    return tuple(found)


def same_capture(
    signature: MomentSignature, others: Sequence[MomentSignature] | np.ndarray
) -> np.ndarray:
    """Tell which of `others` describe the same capture."""
    ours = np.array(signature)
    tolerance = SIGNATURE_TOLERANCE * ours * (0, 1, 1, 1)
    return (np.abs(np.reshape(others, (-1, 4)) - ours) <= tolerance).all(axis=1)


def _signature(size: int, covariance: np.ndarray) -> MomentSignature:
    stds = np.sqrt(np.abs(np.linalg.eigvalsh(covariance)))
    return MomentSignature(size, *(stds / 10 ** np.floor(np.log10(stds[-1]))).tolist())
