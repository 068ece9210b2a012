"""Iso-geodesic curves about the nose tip: skin bends with expression, but hardly stretches."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from skimage.draw import polygon2mask

from faceviewer.analysis.face import Face
from faceviewer.core.errors import CannotMatchError
from faceviewer.core.geometry import apply
from faceviewer.features.curves import geodesic_distances
from faceviewer.matching.matcher import (
    Comparator,
    LabelledTemplates,
    Matcher,
    Scores,
    Template,
    mean_of_known,
    stacked,
)
from faceviewer.matching.surfaces import mirror_filled
from faceviewer.model.face_model import FaceModel

LEVELS_MM = np.arange(12.0, 85.0, 6.0)
RADIAL_LINES = 40
CHORD_STEPS = (3, 8, 20)  # in radial lines
MAX_DEVIATION = 4.0
NUISANCES, MAX_NUISANCE = 8, 8.0  # directions projected out, and the deviation that they heed
MIN_OVERLAP = 0.15
_ANGLES = (np.arange(RADIAL_LINES) + 0.5) * 2 * np.pi / RADIAL_LINES
_RADII_MM = np.arange(2.0, 90.0)


class IsometricMatcher(Matcher):
    """A weighted, truncated L1 distance between descriptors of iso-geodesic curves.

    The curves are sampled on radial lines. The descriptor holds only lengths, so pose does not
    matter: to the nose tip, of second differences between curves, and of chords along each. The few
    ways in which one person's lengths change together, as when the tip slips, are projected out.
    """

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

    def learn_weights(self, enrolled: Sequence[Face], probes: Sequence[Face]) -> np.ndarray:
        """Return rows of L: within-person deviations, Fisher-like weights, then the nuisances."""
        pairs = []
        for pair in zip(enrolled, probes, strict=True):
            try:
                pairs.append([self.measure(face)["lengths"] for face in pair])
            except CannotMatchError:
                continue
        first, second = np.array(pairs).transpose(1, 0, 2)
        within = mean_of_known(np.abs(first - second), axis=0) + 0.02
        between = mean_of_known(np.abs(first - np.roll(second, len(second) // 2, axis=0)), axis=0)
        useful = np.isfinite(within) & np.isfinite(between)
        weights = np.maximum(np.where(useful, between, 0) / within - 1, 0) ** 2
        within = np.where(useful, within, 1)
        changes = _bounded((first - second) / within) * np.sqrt(weights)
        nuisances = np.linalg.svd(changes, full_matrices=False)[2][
            : min(NUISANCES, len(pairs) // 8)
        ]
        return np.vstack([within, weights, nuisances]).astype(np.float32)

    def prepare(self, gallery: LabelledTemplates, training: LabelledTemplates) -> Comparator:
        enrolled = stacked(gallery[0], "lengths")
        learned = np.ones((2, enrolled.shape[1])) if self.weights is None else self.weights
        (within, weights), nuisances = learned[:2], learned[2:]
        onto, back = nuisances * np.sqrt(weights), nuisances / np.sqrt(weights + 1e-9)

        def compare(probe: Template) -> Scores:
            changes = (enrolled - probe["lengths"]) / within
            shared, changes = np.isfinite(changes), _bounded(changes)
            deviations = np.minimum(np.abs(changes - changes @ onto.T @ back), MAX_DEVIATION)
            total = shared @ weights
            mean = np.where(shared, deviations, 0) @ weights / np.maximum(total, 1e-9)
            return Scores(np.where(total >= MIN_OVERLAP * weights.sum(), mean, np.inf))

        return compare


def _bounded(changes: np.ndarray) -> np.ndarray:
    return np.where(np.isfinite(changes), changes.clip(-MAX_NUISANCE, MAX_NUISANCE), 0)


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
    right, left = model.landmark_mean_mm[-2:, :2]
    around = np.linspace(0, 2 * np.pi, 16, endpoint=False)
    ring = (left + right) / 2 + np.column_stack([left[0] * np.cos(around), 8 * np.sin(around)])
    vertices = np.linalg.norm(model.mean_mm[:, None, :2] - ring, axis=2).argmin(axis=0)
    lips = apply(face.from_model, model.shape(face.coefficients)[vertices])
    return polygon2mask(face.depth.z_mm.shape, np.column_stack(face.depth.to_pixels(lips)))
