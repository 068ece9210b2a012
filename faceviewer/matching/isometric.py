"""Iso-geodesic curves about the nose tip: skin bends with expression, but hardly stretches."""

from __future__ import annotations

import numpy as np
from skimage.draw import polygon2mask

from faceviewer.analysis.face import Face
from faceviewer.core.errors import CannotMatchError
from faceviewer.core.geometry import apply
from faceviewer.features.curves import geodesic_distances
from faceviewer.matching.lengths import MIN_OVERLAP, LengthMatcher, lip_ellipse
from faceviewer.matching.matcher import Template
from faceviewer.matching.surfaces import mirror_filled
from faceviewer.model.face_model import FaceModel

LEVELS_MM = np.arange(12.0, 85.0, 6.0)
RADIAL_LINES = 40
CHORD_STEPS = (3, 8, 20)  # in radial lines
_ANGLES = (np.arange(RADIAL_LINES) + 0.5) * 2 * np.pi / RADIAL_LINES
_RADII_MM = np.arange(2.0, 90.0)


class IsometricMatcher(LengthMatcher):
    """Compares descriptors of iso-geodesic curves.

    The curves are sampled on radial lines. The descriptor holds only lengths, so pose does not
    matter: to the nose tip, of second differences between curves, and of chords along each.
    """

    nuisances = 8  # such as a slip of the tip

    def measure(self, face: Face) -> Template:
        curves = geodesic_curves(face, self.model)
        chords = [curves - np.roll(curves, step, axis=1) for step in CHORD_STEPS]
        bends = np.diff(curves, n=2, axis=0, prepend=np.nan, append=np.nan)
        lengths = np.linalg.norm([curves, bends, *chords], axis=-1).ravel()
        if np.isfinite(lengths).mean() < MIN_OVERLAP:
            raise CannotMatchError(
                "Too little skin about the nose tip was scanned to trace curves."
            )
        return {"lengths": lengths.astype(np.float32)}


def geodesic_curves(face: Face, model: FaceModel) -> np.ndarray:
    """Return where each radial line meets each curve, (levels, lines, 3); NaN if unmeasured."""
    depth = face.depth.mirror_completed
    distances = geodesic_distances(depth, mouth_mask(face, model))
    directions = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])
    along = depth.sample(directions[:, None] * _RADII_MM[:, None], distances)
    radii = np.full((len(LEVELS_MM), RADIAL_LINES), np.nan)
    for line, geodesic_mm in enumerate(along):
        known = np.isfinite(geodesic_mm)
        if known.any():
            outwards = np.maximum.accumulate(geodesic_mm[known])
            radii[:, line] = np.interp(LEVELS_MM, outwards, _RADII_MM[known], np.nan, np.nan)
    xy = radii[..., None] * directions
    usable = np.isfinite(depth.sample(xy, mirror_filled(face.depth) + distances))
    return np.where(usable[..., None], depth.drape(xy), np.nan)


def mouth_mask(face: Face, model: FaceModel) -> np.ndarray:
    """Cut out the lips, open or shut, so that paths to the chin always go round them."""
    centre, semi_axes = lip_ellipse(model)
    around = np.linspace(0, 2 * np.pi, 16, endpoint=False)
    ring = centre + semi_axes * np.column_stack([np.cos(around), np.sin(around)])
    vertices = np.linalg.norm(model.mean_mm[:, None, :2] - ring, axis=2).argmin(axis=0)
    lips = apply(face.from_model, model.shape(face.coefficients)[vertices])
    return polygon2mask(face.depth.z_mm.shape, np.column_stack(face.depth.to_pixels(lips)))
