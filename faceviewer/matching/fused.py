"""The default: search by fitted identity, then confirm the nearest on the surfaces themselves."""

from __future__ import annotations

import numpy as np

from faceviewer.face import Face
from faceviewer.matching.matcher import Comparer, Labelled, Scores, Template
from faceviewer.matching.resting import COMPARED, resting_surface, surface_misfit
from faceviewer.matching.statistical import StatisticalMatcher

SHORT_LIST_DISTANCE = 0.46  # far above any threshold, so nobody is named unconfirmed
LONGEST_SHORT_LIST = 40
MISFIT_TO_DISTANCE = 0.3  # puts the surfaces' misfit on the scale of the identity distance


class FusedMatcher(StatisticalMatcher):
    """The geometric mean of the identity distance and the surfaces' misfit.

    The short list is set by distance, not rank, so a pair scores the same in any gallery. The
    second look sees detail that the model lacks, which is what tells apart people unlike its own.
    """

    def measure(self, face: Face) -> Template:
        surface = np.array(resting_surface(face, self.model))[:, COMPARED]
        # Stored as a difference from the average face, which half precision holds well.
        surface[0] -= self.model.mean_mm[COMPARED]
        return super().measure(face) | {"surface": surface.astype(np.float16)}

    def prepare(self, gallery: Labelled, training: Labelled) -> Comparer:
        search = super().prepare(gallery, training)
        average = np.zeros((2, len(COMPARED), 3), np.float32)
        average[0] = self.model.mean_mm[COMPARED]

        def compare(probe: Template) -> Scores:
            identity = search(probe).distances
            near = np.flatnonzero(identity < SHORT_LIST_DISTANCE)
            distances = np.maximum(identity, SHORT_LIST_DISTANCE)
            for scan in near[np.argsort(identity[near], kind="stable")[:LONGEST_SHORT_LIST]]:
                enrolled = gallery[0][scan]
                sized = bool(probe["true_size"] and enrolled["true_size"])
                surfaces = (average + template["surface"] for template in (probe, enrolled))
                misfit = surface_misfit(next(surfaces), next(surfaces), self.model, sized)
                if np.isfinite(misfit):
                    distances[scan] = np.sqrt(identity[scan] * MISFIT_TO_DISTANCE * misfit)
            return Scores(distances)

        return compare


MATCHER = FusedMatcher
