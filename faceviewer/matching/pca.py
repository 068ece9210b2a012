"""Eigenfaces on depth images."""

from __future__ import annotations

import numpy as np

from faceviewer.analysis.face import Face
from faceviewer.core.errors import CannotMatchError
from faceviewer.core.geometry import unit
from faceviewer.matching.explanation import Explanation, explanation_of, point_to_plane
from faceviewer.matching.matcher import (
    Comparator,
    LabelledTemplates,
    Matcher,
    Scores,
    Template,
    mean_of_known,
    stacked,
)
from faceviewer.matching.surfaces import face_cells, in_oval, mirror_filled

CELLS = face_cells(3.0)
MAX_EIGENFACES = 60
MAX_TRAINING_SCANS = 1500
MIN_TRAINING_SCANS = 3
RIDGE_MM2 = 30  # draws the coefficients that a partial scan leaves open towards zero


class PcaMatcher(Matcher):
    """Eigenfaces: the cosine distance between whitened principal components of depth images.

    A ridge regression fits the coefficients to the measured cells, so holes need no filling.
    """

    trains = True

    def measure(self, face: Face) -> Template:
        return {"depths": face.depth.sample(CELLS, mirror_filled(face.depth)).astype(np.float16)}

    def prepare(self, gallery: LabelledTemplates, training: LabelledTemplates) -> Comparator:
        if len(training[0]) < MIN_TRAINING_SCANS:
            raise CannotMatchError(
                f"Eigenfaces need at least {MIN_TRAINING_SCANS} scans to learn from. "
                "Enrol more, or use the fused matcher."
            )
        samples = stacked(training[0][:: 1 + len(training[0]) // MAX_TRAINING_SCANS], "depths")
        mean = mean_of_known(samples, axis=0)
        samples = np.where(np.isfinite(samples), samples - mean, 0)
        _, singular_values, eigenfaces = np.linalg.svd(samples, full_matrices=False)
        count = min(MAX_EIGENFACES, len(samples) - 1)
        eigenfaces = eigenfaces[:count] * singular_values[:count, None] / np.sqrt(len(samples))

        def project(template: Template) -> np.ndarray:
            centred = template["depths"] - mean
            known = np.isfinite(centred)
            seen = eigenfaces[:, known]
            normal = seen @ seen.T + RIDGE_MM2 * np.eye(count)
            return unit(np.linalg.solve(normal, seen @ centred[known]))

        enrolled = np.array([project(template) for template in gallery[0]])
        return lambda probe: Scores(np.maximum(1 - enrolled @ project(probe), 0))

    def explain(self, probe: Face, enrolled: Face) -> Explanation:
        xy, residuals, _ = point_to_plane(probe, enrolled)
        return explanation_of(probe, np.where(in_oval(xy), residuals, np.nan))
