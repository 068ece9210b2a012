"""The paper's generic-model variant: regions at fixed places of the fitted face model."""

from __future__ import annotations

import numpy as np

from faceviewer.face import Face
from faceviewer.geometry import apply
from faceviewer.matching.ssd import SsdMatcher

# On the average face, in the order c1 to c9: the tip, the wings and flanks of the nose, its
# bridge, and the upper lip.
PLACES_MM = np.array(
    [(0, 0), (24, 0), (20, 20), (0, 30), (-20, 20), (-24, 0), (-15, -15), (0, -19), (15, -15)]
)


class FixedSsdMatcher(SsdMatcher):
    def centres_mm(self, face: Face) -> np.ndarray:
        apart = np.linalg.norm(self.model.mean_mm[:, None, :2] - PLACES_MM, axis=2)
        places = self.model.shape(face.coefficients)[apart.argmin(axis=0)]
        return apply(face.from_model, places)[:, :2]


MATCHER = FixedSsdMatcher
