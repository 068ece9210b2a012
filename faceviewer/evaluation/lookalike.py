"""A synthetic stranger, morphed towards an enrolled person: a test of the threshold."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from faceviewer.analysis.face import Face
from faceviewer.analysis.wearables import angles_deg_of
from faceviewer.core.errors import FaceviewerError
from faceviewer.core.geometry import apply, scale_of
from faceviewer.core.scan import Scan
from faceviewer.core.settings import Settings
from faceviewer.gallery.search import OpenGallery
from faceviewer.model.face_model import FaceModel, load_model
from faceviewer.model.grid import GRID
from faceviewer.model.synthetic import SCANNER_OFFSET_MM, synthetic_scan
from faceviewer.pipeline.source import analyse
from faceviewer.registration.result import MM_PER_UNIT

FIRST_STRANGER = 1_000_000  # a seed of identity far beyond the demo's people


@dataclass(frozen=True, eq=False)
class LookAlike:
    """A synthetic scan of nobody, made to resemble `person`. Any name that it gets is wrong.

    Attributes
    ----------
    entry : int
        The place in `OpenGallery.entries` of the scan that was imitated.
    gap_mm : float
        Root mean square distance between the two faces' skin, aligned and with no expression.
    """

    scan: Scan
    person: str
    entry: int
    likeness: float
    gap_mm: float


def look_alike(gallery: OpenGallery, person: str, likeness: float, seed: int = 0) -> LookAlike:
    """Morph a synthetic stranger towards an enrolled person, through the face model.

    The face's size and shape move; the detail that the model cannot express stays the stranger's.
    This is no test of real twins.

    Parameters
    ----------
    gallery : OpenGallery
    person : str
        One of `gallery.people`. Their first usable scan is imitated.
    likeness : float
        From 0, the stranger, to 1, the person's own shape as far as the model has it.
    seed : int
        Chooses the stranger.

    Returns
    -------
    LookAlike

    Examples
    --------
    >>> gallery = fv.open_gallery("gallery")
    >>> double = fv.look_alike(gallery, "Ada", 0.2)
    >>> gallery.search(double.scan).match is None, double.gap_mm > 0.5
    (True, True)
    """
    from scipy.interpolate import griddata  # deferred: Present opens without it

    if not 0 <= likeness <= 1 or seed < 0:
        raise FaceviewerError("likeness must be from 0 to 1, and seed must not be negative.")
    if person not in gallery.people:
        raise FaceviewerError(f"{person!r} has no usable scan in this gallery.")
    settings, model = gallery.settings, load_model(gallery.settings.model_path)
    entry = next(i for i, scan in enumerate(gallery.entries) if scan.subject == person)
    target, (scan, stranger, to_model) = gallery.face(entry), _stranger(settings.model, seed)
    moves = likeness * (_neutral_mm(target, model) - _neutral_mm(stranger, model))

    points = apply(to_model, scan.points)
    known, wanted = angles_deg_of(model.shape(stranger.coefficients)), angles_deg_of(points)
    shifts = griddata(known, moves, wanted, "cubic")
    beyond = np.isnan(shifts[:, 0])
    shifts[beyond] = griddata(known, moves, wanted[beyond], "nearest")
    points_mm = points * scale_of(stranger.from_model) + shifts + SCANNER_OFFSET_MM
    # A gallery's settings may state the units of every file, and so of this scan too.
    made = Scan(points_mm / MM_PER_UNIT.get(settings.units, 1), scan.triangles)
    gap_mm = _gap_mm(_skin_mm(stranger, model) + moves, _skin_mm(target, model), model)
    return LookAlike(made, person, entry, likeness, gap_mm)


@lru_cache(maxsize=1)
def _stranger(model: str, seed: int) -> tuple[Scan, Face, np.ndarray]:
    """Return a scan, its face, and the transform from the scan to the model's frame."""
    analysis = analyse(synthetic_scan(FIRST_STRANGER + seed), Settings(model=model))
    face = Face.of(analysis)
    assert analysis.registration and analysis.registration.fit
    return analysis.scan, face, analysis.registration.fit.transform


def _neutral_mm(face: Face, model: FaceModel) -> np.ndarray:
    """Return the fitted face (V, 3) at its true size, with no expression."""
    return model.shape(model.neutralise(face.coefficients)) * scale_of(face.from_model)


def _skin_mm(face: Face, model: FaceModel) -> np.ndarray:
    """Add what the fit left unexplained; NaN where the scan shows no skin."""
    shape_mm = _neutral_mm(face, model)
    return shape_mm + face.offsets_mm[:, None] * GRID.normals(shape_mm)


def _gap_mm(first_mm: np.ndarray, second_mm: np.ndarray, model: FaceModel) -> float:
    """Return the RMS point-to-plane distance left by the best small rigid motion."""
    shared = np.isfinite(first_mm + second_mm).all(axis=1) & (model.occlusion_prior == 0)
    normals = GRID.normals(model.mean_mm)[shared]
    gaps = ((first_mm - second_mm)[shared] * normals).sum(axis=1)
    jacobian = np.hstack([np.cross(second_mm[shared], normals), normals])
    residuals = gaps - jacobian @ np.linalg.lstsq(jacobian, gaps, rcond=None)[0]
    return float(np.sqrt(np.mean(residuals**2)))
