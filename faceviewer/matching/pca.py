"""Eigenfaces on depth images."""

from __future__ import annotations

import numpy as np

from faceviewer.errors import CannotMatchError
from faceviewer.face import Face
from faceviewer.geometry import unit
from faceviewer.matching.explanation import Explanation, differences, explanation_of
from faceviewer.matching.matcher import (
    Comparer,
    Labelled,
    Matcher,
    Scores,
    Template,
    mean_of_known,
    stacked,
)
from faceviewer.matching.surfaces import completed, face_cells, in_oval

CELLS = face_cells(3.0)
MOST_EIGENFACES = 60
MOST_TRAINING_SCANS = 1500
FEWEST_TRAINING_SCANS = 3


class PcaMatcher(Matcher):
    """The cosine distance between whitened eigenface weights, fitted to the measured cells."""

    trains = True

    def measure(self, face: Face) -> Template:
        return {"depths": face.depth.sample(CELLS, completed(face.depth)).astype(np.float16)}

    def prepare(self, gallery: Labelled, training: Labelled) -> Comparer:
        if len(training[0]) < FEWEST_TRAINING_SCANS:
            raise CannotMatchError(
                f"Eigenfaces need at least {FEWEST_TRAINING_SCANS} scans to learn from. "
                "Enrol more, or use the fused matcher."
            )
        samples = stacked(training[0][:: 1 + len(training[0]) // MOST_TRAINING_SCANS], "depths")
        mean = mean_of_known(samples, axis=0)
        samples = np.where(np.isfinite(samples), samples - mean, 0)
        _, sizes, eigenfaces = np.linalg.svd(samples, full_matrices=False)
        count = min(MOST_EIGENFACES, len(samples) - 1)
        eigenfaces = eigenfaces[:count] * sizes[:count, None] / np.sqrt(len(samples))

        def weights_of(template: Template) -> np.ndarray:
            gaps = template["depths"] - mean
            known = np.isfinite(gaps)
            seen = eigenfaces[:, known]
            return unit(np.linalg.solve(seen @ seen.T + 30 * np.eye(count), seen @ gaps[known]))

        enrolled = np.array([weights_of(template) for template in gallery[0]])
        return lambda probe: Scores(np.maximum(1 - enrolled @ weights_of(probe), 0))

    def explain(self, probe: Face, enrolled: Face) -> Explanation:
        xy, gaps, _ = differences(probe, enrolled)
        return explanation_of(
            probe, np.where(in_oval(xy), gaps, np.nan).reshape(probe.depth.z_mm.shape)
        )


MATCHER = PcaMatcher
