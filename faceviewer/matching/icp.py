"""The baseline: rigid iterative closest point (ICP) between each pair of scans."""

from __future__ import annotations

import numpy as np

from faceviewer.analysis.face import Face
from faceviewer.core.errors import CannotMatchError
from faceviewer.matching.matcher import Comparator, LabelledTemplates, Matcher, Scores, Template
from faceviewer.matching.projective_icp import aligned_residuals
from faceviewer.matching.surfaces import face_cells, in_oval, mirror_filled

PIXEL_MM = 1.5
TARGET_CELLS = np.dstack(np.meshgrid(np.arange(-44, 45), np.arange(-56, 57))) * PIXEL_MM
TARGET_SCALE = 1.12  # wider than the probe's oval, so that its rim has something to meet
MOVING_CELLS = face_cells(5.0)
MIN_POINTS = 30
KEPT_SHARE = 0.75  # of the residuals; the rest are taken for expression, hair and spikes


class IcpMatcher(Matcher):
    """The trimmed RMS distance in mm that is left after ICP of the probe onto a scan."""

    version = 2
    pairwise = True

    @property
    def variant(self) -> str:
        """A model that was fitted for the untrimmed RMS has a threshold that is too lax."""
        return "icp/trimmed"

    def measure(self, face: Face) -> Template:
        depth = face.depth
        moving = depth.drape(MOVING_CELLS)[depth.is_measured(MOVING_CELLS)]
        moving = moving[np.isfinite(moving[:, 2])]
        target = depth.sample(TARGET_CELLS, mirror_filled(depth))
        target[~in_oval(TARGET_CELLS / TARGET_SCALE)] = np.nan
        if min(len(moving), np.isfinite(target).sum()) < MIN_POINTS:
            raise CannotMatchError("Too little of the face was measured to align it.")
        return {"moving": moving.astype(np.float16), "target": target.astype(np.float16)}

    def prepare(self, gallery: LabelledTemplates, training: LabelledTemplates) -> Comparator:
        targets = [template["target"].astype(np.float32) for template in gallery[0]]

        def compare(probe: Template) -> Scores:
            moving = probe["moving"].astype(float)
            residuals = (aligned_residuals(moving, target, PIXEL_MM) for target in targets)
            return Scores(np.array([_trimmed_rms(each) for each in residuals]))

        return compare


def _trimmed_rms(residuals_mm: np.ndarray) -> float:
    if len(residuals_mm) < MIN_POINTS:
        return np.inf
    squares = np.sort(residuals_mm**2)[: int(KEPT_SHARE * len(residuals_mm))]
    return float(np.sqrt(squares.sum() / len(squares)))
