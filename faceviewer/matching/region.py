"""Many overlapping regions, each realigned, compared on measured cells only."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from faceviewer.analysis.face import Face
from faceviewer.matching.explanation import Explanation, explanation_of, point_to_plane, realigned
from faceviewer.matching.matcher import (
    Comparator,
    LabelledTemplates,
    Matcher,
    Scores,
    Template,
    mean_of_known,
    stacked,
)
from faceviewer.matching.surfaces import face_cells, in_oval, rigid_jacobian, surface_at

CELLS = face_cells(3.0)
CENTRES = face_cells(18.0)
RADIUS_MM = 27.0
MIN_OVERLAP = 0.45
MAX_RESIDUAL_MM = 12.0
KEPT_SHARE = 0.4  # an expression spoils some regions, so only the best are pooled
_INSIDE = (np.linalg.norm(CELLS[:, None] - CENTRES, axis=2) < RADIUS_MM).astype(np.float32)


class RegionMatcher(Matcher):
    """An ensemble of overlapping regions, each aligned by one step of point-to-plane ICP.

    Each region's RMS residual is divided by its median between impostors. The best are fused at
    score level, by `settings.region_fusion`.
    """

    @property
    def variant(self) -> str:
        return "region-product" if self.settings.region_fusion == "product" else "region-sum"

    def calibration(self, kind: str) -> np.ndarray | None:
        """Borda's count exaggerates whoever is first, so a lead under it means nothing."""
        is_ranked = self.settings.region_fusion == "borda"
        return None if is_ranked and kind == "leads" else super().calibration(kind)

    def measure(self, face: Face) -> Template:
        return {"surface": surface_at(face.depth, CELLS).astype(np.float16)}

    def learn_weights(self, enrolled: Sequence[Face], probes: Sequence[Face]) -> np.ndarray:
        """Return each region's median impostor distance (R,), in mm."""
        surfaces = stacked([self.measure(face) for face in dict.fromkeys(enrolled)], "surface")
        rows = [region_distances(surface, surfaces[:, 0]) for surface in surfaces[:40]]
        return np.ma.median(np.ma.masked_invalid(np.concatenate(rows)), axis=0).filled(1)

    def prepare(self, gallery: LabelledTemplates, training: LabelledTemplates) -> Comparator:
        depths = np.array([template["surface"][0] for template in gallery[0]], np.float32)
        medians = 1.0 if self.weights is None else self.weights

        def compare(probe: Template) -> Scores:
            distances = region_distances(probe["surface"].astype(np.float32), depths) / medians
            return Scores(pool(distances, self.settings.region_fusion))

        return compare

    def explain(self, probe: Face, enrolled: Face) -> Explanation:
        xy, residuals, jacobian = point_to_plane(probe, enrolled)
        discs = in_oval(xy) & (np.linalg.norm(xy - CENTRES[:, None], axis=2) < RADIUS_MM)
        layers = [realigned(residuals, jacobian, disc) for disc in discs]
        return explanation_of(probe, mean_of_known(np.array(layers), axis=0))


def region_distances(surface: np.ndarray, depths: np.ndarray) -> np.ndarray:
    """Return each region's RMS point-to-plane residual after a linearised rigid alignment.

    The alignment is a projection, so a whole gallery takes three matrix products.

    Parameters
    ----------
    surface, depths : ndarray of shapes (3, C) and (G, C)
        The probe's `surface_at` the `CELLS`, and the gallery's depths there, in mm.

    Returns
    -------
    ndarray of shape (G, R)
        In mm; NaN where too little of a region is shared.
    """
    jacobian, normal_z = rigid_jacobian(CELLS, surface)
    masked = _INSIDE.T[:, :, None] * jacobian
    normal = masked.transpose(0, 2, 1) @ masked + np.diag([50, 50, 50, 0.02, 0.02, 0.02])
    axes = (np.linalg.inv(np.linalg.cholesky(normal)) @ masked.transpose(0, 2, 1)).astype("f4")
    residuals = (depths - surface[0]) * normal_z.astype(np.float32)
    shared = np.isfinite(residuals)
    residuals = np.where(shared, np.clip(residuals, -MAX_RESIDUAL_MM, MAX_RESIDUAL_MM), 0)
    explained = (residuals @ axes.reshape(-1, len(CELLS)).T).reshape(len(depths), -1, 6)
    squares = np.maximum(residuals**2 @ _INSIDE - (explained**2).sum(axis=2), 0)
    counts = shared @ _INSIDE
    enough = counts >= MIN_OVERLAP * _INSIDE.sum(axis=0)
    return np.where(enough, np.sqrt(squares / np.maximum(counts, 1)), np.nan)


def pool(distances: np.ndarray, fusion: str) -> np.ndarray:
    """Fuse the best regions of (G, R) distances by the sum rule, product rule or Borda count.

    A count of ranks cannot tell that even the nearest person is far, so the sum is added to it:
    that breaks ties, and lets the sum's threshold serve.
    """
    known = np.isfinite(distances)
    kept = np.arange(distances.shape[1]) < np.ceil(KEPT_SHARE * known.sum(axis=1, keepdims=True))

    def mean_of_best(values: np.ndarray) -> np.ndarray:
        return mean_of_known(np.where(kept, np.sort(values, axis=1), np.nan), axis=1)

    if fusion == "product":
        return np.exp(mean_of_best(np.log(distances + 1e-6)))
    if fusion == "borda":
        ranks = np.where(known, distances.argsort(axis=0).argsort(axis=0), np.nan)
        return kept.shape[1] * mean_of_best(ranks) + mean_of_best(distances)
    return mean_of_best(distances)
