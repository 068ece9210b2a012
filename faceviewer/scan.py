"""A 3-D scan as it stands in its file."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import numpy as np

Units = Literal["mm", "cm", "m"]


@dataclass(frozen=True, eq=False)
class Texture:
    """Pictures on a mesh. They stay undecoded until `faceviewer.io.textures.unwrap` is called.

    Attributes
    ----------
    uv : ndarray of shape (T, 2)
        Places in a picture, from (0, 0) at the bottom left to (1, 1).
    corners : ndarray of shape (M, 3)
        For each triangle of the scan, indices into `uv`.
    picture_numbers : ndarray of shape (M,)
        For each triangle, an index into `pictures`, or -1 if it has none.
    pictures : tuple
        Picture files, or their contents.
    """

    uv: np.ndarray
    corners: np.ndarray
    picture_numbers: np.ndarray
    pictures: tuple[Path | bytes, ...]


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
    resampled_mm : float or None
        Set for a stored face, whose points are already clean and this far apart.
    """

    points: np.ndarray
    triangles: np.ndarray = field(default_factory=lambda: np.empty((0, 3), np.int32))
    colours: np.ndarray | None = None
    units: Units | None = None
    source: Path | None = None
    texture: Texture | None = None
    resampled_mm: float | None = None

    def __repr__(self) -> str:
        name = f"{self.source.name}, " if self.source else ""
        return f"<Scan: {name}{len(self.points):,} points, {len(self.triangles):,} triangles>"
