"""Many overlapping regions, each realigned, compared on measured cells only."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from faceviewer.face import Face
from faceviewer.matching.explanation import Explanation, differences, explanation_of, realigned
from faceviewer.matching.matcher import (
    Comparer,
    Labelled,
    Matcher,
    Scores,
    Template,
    mean_of_known,
    stacked,
)
from faceviewer.matching.surfaces import face_cells, in_oval, rigid_slopes, surface_at

CELLS = face_cells(3.0)
CENTRES = face_cells(18.0)
RADIUS_MM = 27.0
LEAST_OVERLAP = 0.45
LARGEST_GAP_MM = 12.0
KEPT_SHARE = 0.4  # an expression spoils some regions, so only the best are pooled
_INSIDE = (np.linalg.norm(CELLS[:, None] - CENTRES, axis=2) < RADIUS_MM).astype(np.float32)


class RegionMatcher(Matcher):
    @property
    def variant(self) -> str:
        return "region-product" if self.settings.region_fusion == "product" else "region-sum"

    def measure(self, face: Face) -> Template:
        return {"surface": surface_at(face.depth, CELLS).astype(np.float16)}

    def learn_weights(self, enrolled: Sequence[Face], probes: Sequence[Face]) -> np.ndarray:
        """How far apart two people usually are in each region."""
        surfaces = stacked([self.measure(face) for face in dict.fromkeys(enrolled)], "surface")
        gaps = np.concatenate([region_gaps(surface, surfaces[:, 0]) for surface in surfaces[:40]])
        return np.ma.median(np.ma.masked_invalid(gaps), axis=0).filled(1)

    def prepare(self, gallery: Labelled, training: Labelled) -> Comparer:
        depths = np.array([template["surface"][0] for template in gallery[0]], np.float32)
        usual = 1.0 if self.weights is None else self.weights

        def compare(probe: Template) -> Scores:
            gaps = region_gaps(probe["surface"].astype(np.float32), depths) / usual
            return Scores(pool(gaps, self.settings.region_fusion))

        return compare

    def explain(self, probe: Face, enrolled: Face) -> Explanation:
        xy, gaps, slopes = differences(probe, enrolled)
        discs = (
            in_oval(xy) & (np.linalg.norm(xy - centre, axis=1) < RADIUS_MM) for centre in CENTRES
        )
        mean = mean_of_known(np.array([realigned(gaps, slopes, disc) for disc in discs]), axis=0)
        return explanation_of(
            probe, np.where(np.isinf(mean), np.nan, mean).reshape(probe.depth.z_mm.shape)
        )


def region_gaps(surface: np.ndarray, depths: np.ndarray) -> np.ndarray:
    """Return the RMS gap (G, R) of each region after realigning it; NaN where too little is shared.

    A small rigid motion changes the gaps linearly, so realigning is a projection, and a whole
    gallery is met in three matrix products.
    """
    slopes, facing = rigid_slopes(CELLS, surface)
    each = _INSIDE.T[:, :, None] * slopes
    normal = each.transpose(0, 2, 1) @ each + np.diag([50, 50, 50, 0.02, 0.02, 0.02])
    axes = (np.linalg.inv(np.linalg.cholesky(normal)) @ each.transpose(0, 2, 1)).astype(np.float32)
    gaps = (depths - surface[0]) * facing.astype(np.float32)
    shared = np.isfinite(gaps)
    gaps = np.where(shared, np.clip(gaps, -LARGEST_GAP_MM, LARGEST_GAP_MM), 0)
    moved = (gaps @ axes.reshape(-1, len(CELLS)).T).reshape(len(depths), -1, 6)
    squares = np.maximum(gaps**2 @ _INSIDE - (moved**2).sum(axis=2), 0)
    counts = shared @ _INSIDE
    enough = counts >= LEAST_OVERLAP * _INSIDE.sum(axis=0)
    return np.where(enough, np.sqrt(squares / np.maximum(counts, 1)), np.nan)


def pool(gaps: np.ndarray, fusion: str) -> np.ndarray:
    """Fuse the best of each row's regions by their sum, their product or their Borda count.

    A count of ranks cannot tell that even the nearest person is far, so the sum is added to it:
    that breaks ties, and lets the sum's threshold serve.
    """
    known = np.isfinite(gaps)
    kept = np.arange(gaps.shape[1]) < np.ceil(KEPT_SHARE * known.sum(axis=1, keepdims=True))

    def mean_of_best(values: np.ndarray) -> np.ndarray:
        return mean_of_known(np.where(kept, np.sort(values, axis=1), np.nan), axis=1)

    if fusion == "product":
        return np.exp(mean_of_best(np.log(gaps + 1e-6)))
    if fusion == "borda":
        ranks = np.where(known, gaps.argsort(axis=0).argsort(axis=0), np.nan)
        return kept.shape[1] * mean_of_best(ranks) + mean_of_best(gaps)
    return mean_of_best(gaps)


MATCHER = RegionMatcher
