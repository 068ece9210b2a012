"""The geodesic distance matrix between corresponding points, with the mouth cut open."""

from __future__ import annotations

from functools import lru_cache

import numpy as np

from faceviewer.analysis.face import Face
from faceviewer.core.errors import CannotMatchError
from faceviewer.features.geodesics import geodesic_matrix
from faceviewer.matching.lengths import MIN_OVERLAP, LengthMatcher, lip_ellipse
from faceviewer.matching.matcher import Template, mean_of_known
from faceviewer.model.face_model import FaceModel
from faceviewer.model.grid import GRID

STRIDE = 2
SAMPLES = np.s_[::4, 2::6]  # of the grid's lattice: symmetric, and on multiples of `STRIDE`
BLUR_CELLS = 1.5  # noise would lengthen every path
MEAN_LENGTH_MM = 90.0  # every face is scaled to this, which is about the average face's


class GeodesicMatcher(LengthMatcher):
    """Compares geodesic distance matrices directly, entry by entry.

    A spectrum would be needed only if the points came in no order, and it cannot leave out those
    that a scan lacks. Here the fitted model says which point is which. Each length is averaged with
    its mirror image, which so stands in where one side is missing. Size is left out.
    """

    needs_lead = True  # people unlike the model's can lie close together
    nuisances = 32  # skin does stretch, in about as many ways as a face has expressions

    def measure(self, face: Face) -> Template:
        vertices, twins = _samples(self.model)
        matrix = geodesic_matrix(
            cut_surface(face, self.model), np.argwhere(GRID.inside)[vertices], STRIDE
        )
        matrix *= MEAN_LENGTH_MM / matrix.mean()
        seen = np.isfinite(face.offsets_mm[GRID.neighbours[:, vertices]]).mean(axis=0) > 0.5
        matrix[~np.outer(seen, seen)] = np.nan
        lengths = mean_of_known(matrix.ravel()[twins], axis=0)
        if (known := np.isfinite(lengths)).mean() < MIN_OVERLAP:
            raise CannotMatchError("Too little skin was scanned to measure distances along it.")
        return {"lengths": np.where(known, lengths, np.nan).astype(np.float32)}


def cut_surface(face: Face, model: FaceModel) -> np.ndarray:
    """Return the scan's surface, expression and all, as an image (rows, columns, 3) of the grid.

    The fitted face spans the holes. The lips are NaN, so paths go round a mouth, open or shut.
    """
    surface = GRID.displaced(model.shape(face.coefficients), face.offsets_mm, BLUR_CELLS)
    image = np.full((GRID.rows, GRID.columns, 3), np.nan)
    image[GRID.inside] = np.where(_lips(model)[:, None], np.nan, surface)
    return image


def _lips(model: FaceModel) -> np.ndarray:
    centre, semi_axes = lip_ellipse(model)
    return np.linalg.norm((model.mean_mm[:, :2] - centre) / semi_axes, axis=1) < 1


@lru_cache(maxsize=2)
def _samples(model: FaceModel) -> tuple[np.ndarray, np.ndarray]:
    """Return P vertices on bare skin, and the flat indices (2, L) of mirror twins in a (P, P)."""
    bare = (model.occlusion_prior < 0.5) & ~_lips(model)
    vertices = np.intersect1d(GRID.index[SAMPLES], np.flatnonzero(bare & bare[GRID.mirrored]))
    pairs = np.array(np.triu_indices(len(vertices), 1))
    mirrored = np.sort(np.searchsorted(vertices, GRID.mirrored[vertices])[pairs], axis=0)
    twins = (len(vertices), 1) @ np.array([pairs, mirrored])
    return vertices, twins[:, twins[0] <= twins[1]]
