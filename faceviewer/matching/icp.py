"""The survey's baseline: iterative closest point (ICP) between each pair of scans."""

from __future__ import annotations

from functools import lru_cache

import numpy as np
from pykdtree.kdtree import KDTree

from faceviewer.analysis.face import Face
from faceviewer.core.errors import CannotMatchError
from faceviewer.core.geometry import apply, superimpose
from faceviewer.matching.matcher import Comparator, LabelledTemplates, Matcher, Scores, Template
from faceviewer.matching.surfaces import face_cells, mirror_filled

MAX_ITERATIONS = 25
TARGET_CELLS = face_cells(1.5) * 1.12  # wider, so that the probe's rim has something to meet
MOVING_CELLS = face_cells(5.0)
MIN_POINTS = 30


class IcpMatcher(Matcher):
    """The RMS distance in mm that is left after point-to-point ICP of the probe onto a scan."""

    pairwise = True

    def measure(self, face: Face) -> Template:
        depth = face.depth
        moving = depth.drape(MOVING_CELLS)[depth.is_measured(MOVING_CELLS)]
        target = np.column_stack([TARGET_CELLS, depth.sample(TARGET_CELLS, mirror_filled(depth))])
        template = {"moving": moving, "target": target}
        template = {k: v[np.isfinite(v[:, 2])].astype(np.float16) for k, v in template.items()}
        if min(map(len, template.values())) < MIN_POINTS:
            raise CannotMatchError("Too little of the face was measured to align it.")
        return template

    def prepare(self, gallery: LabelledTemplates, training: LabelledTemplates) -> Comparator:
        @lru_cache(maxsize=1000)
        def target(scan: int) -> tuple[np.ndarray, KDTree]:
            points = gallery[0][scan]["target"].astype(float)
            return points, KDTree(points)

        def compare(probe: Template) -> Scores:
            moving = probe["moving"].astype(float)
            return Scores(np.array([icp_rms(moving, *target(s)) for s in range(len(gallery[0]))]))

        return compare


def icp_rms(moving: np.ndarray, target: np.ndarray, tree: KDTree) -> float:
    """Alternate closest points in `target` (M, 3) and a rigid fit of `moving` (N, 3) to them."""
    distances, nearest = tree.query(moving)
    for _ in range(MAX_ITERATIONS):
        paired = nearest
        distances, nearest = tree.query(apply(superimpose(moving, target[paired]), moving))
        if np.array_equal(paired, nearest):  # every later iteration would be the same
            break
    return float(np.sqrt(np.mean(distances**2)))
