"""A 3-D scan as it stands in its file."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Literal

import numpy as np

from faceviewer.core.problems import Problem

Units = Literal["mm", "cm", "m"]


@dataclass(frozen=True, eq=False)
class Texture:
    """Pictures on a mesh. They stay undecoded until `faceviewer.core.colours.unwrap` is called.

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
class Capture:
    """What a camera's frames tell of a scan, beyond its points.

    Attributes
    ----------
    face_at : ndarray of shape (4, 4) or None
        From the scan's coordinates to the registered frame, as tracked. The fit starts there.
    is_hasty : bool
        Give up soon if no face is found, since another frame follows.
    frames, frames_used : int
        Of a fused scan: how many were seen, and how many were merged.
    min_noise_mm : float
        The noise to assume at least. A sensor's errors repeat, so merging hides more than it mends.
    key : str
        Names a clip by its frames, so that its corrections outlast any change to the merging.
    problems : tuple of Problem
        Such as a second person in the clip.
    """

    face_at: np.ndarray | None = None
    is_hasty: bool = False
    frames: int = 0
    frames_used: int = 0
    min_noise_mm: float = 0.0
    key: str = ""
    problems: tuple[Problem, ...] = ()


@dataclass(frozen=True, eq=False)
class Scan:
    """A mesh or a point cloud, in the file's own coordinates.

    Parameters
    ----------
    points : ndarray of shape (N, 3)
        Finite floats.
    triangles : ndarray of shape (M, 3)
        Indices into `points`, of either winding; empty for a point cloud.
    colours : ndarray of shape (N, 3) or None
        8-bit RGB.
    units : {"mm", "cm", "m"} or None
        Set only where the format defines them; otherwise registration works them out.
    source, texture : Path and Texture, or None
    resampled_mm : float or None
        Set for a stored face, whose points are already clean and this far apart.
    remarks, reading_s
        What its file went without, such as a texture, and the time that reading took.
    capture : Capture
        Set for a camera's frame, and for a scan fused from frames.

    Examples
    --------
    >>> fv.Scan(np.eye(3), np.array([[0, 1, 2]]), units="mm")
    <Scan: 3 points, 1 triangles>
    """

    points: np.ndarray
    triangles: np.ndarray = field(default_factory=lambda: np.empty((0, 3), np.int32))
    colours: np.ndarray | None = None
    units: Units | None = None
    source: Path | None = None
    texture: Texture | None = None
    resampled_mm: float | None = None
    remarks: tuple[Problem, ...] = ()
    reading_s: float = 0.0
    capture: Capture = Capture()

    @property
    def has_colour(self) -> bool:
        return self.texture is not None or self.colours is not None

    @cached_property
    def key(self) -> str:
        """Its `scan_key`, worked out once."""
        return scan_key(self)

    def __repr__(self) -> str:
        name = f"{self.source.name}, " if self.source else ""
        return f"<Scan: {name}{len(self.points):,} points, {len(self.triangles):,} triangles>"


def scan_key(scan: Scan) -> str:
    """Name a scan by its points, whatever their order and the file's name or format.

    Stored corrections and galleries hold these keys, so the recipe must never change.

    Parameters
    ----------
    scan : Scan

    Returns
    -------
    str
        32 hex digits of the SHA-256 of the sorted coordinates.

    Examples
    --------
    >>> points = np.eye(3)
    >>> fv.scan_key(fv.Scan(points)) == fv.scan_key(fv.Scan(points[::-1]))
    True
    """
    if scan.capture.key:
        return scan.capture.key
    coordinates = np.array(scan.points.T, "<f4", order="C")
    coordinates += 0.0  # -0.0 becomes 0.0
    coordinates.sort(axis=1)
    return hashlib.sha256(coordinates.data).hexdigest()[:32]
