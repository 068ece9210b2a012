"""A 3-D scan as it stands in its file."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import numpy as np

Units = Literal["mm", "cm", "m"]


@dataclass(frozen=True, eq=False)
class Scan:
    """A mesh or a point cloud, in the file's own coordinates.

    Attributes
    ----------
    points : ndarray of shape (N, 3)
        Finite floats.
    triangles : ndarray of shape (M, 3)
        Indices into `points`, of either winding; empty for a point cloud.
    colours : ndarray of shape (N, 3) or None
        8-bit RGB.
    units : str or None
        Set only where the format defines them; otherwise registration works them out.
    """

    points: np.ndarray
    triangles: np.ndarray = field(default_factory=lambda: np.empty((0, 3), np.int32))
    colours: np.ndarray | None = None
    units: Units | None = None
    source: Path | None = None
