"""The peer for registration: Open3D's FPFH, RANSAC and ICP, onto our own average face."""

from __future__ import annotations

from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import open3d

from faceviewer.model.face_model import load_model

VOXEL_MM = 4.0
_steps = open3d.pipelines.registration


def nose_tip(path: Path) -> np.ndarray:
    """Return where the average face's nose tip lands on the scan."""
    open3d.utility.random.seed(0)
    cloud = open3d.io.read_point_cloud(str(path))
    (face, face_features), (scan, scan_features) = _average_face(), _described(cloud)
    coarse = _steps.registration_ransac_based_on_feature_matching(
        face, scan, face_features, scan_features, True, 1.5 * VOXEL_MM,
        _steps.TransformationEstimationPointToPoint(False), 3,
        [
            _steps.CorrespondenceCheckerBasedOnEdgeLength(0.9),
            _steps.CorrespondenceCheckerBasedOnDistance(1.5 * VOXEL_MM),
        ],
        _steps.RANSACConvergenceCriteria(100_000, 0.999),
    )  # fmt: skip
    to_plane = _steps.TransformationEstimationPointToPlane()
    fine = _steps.registration_icp(face, scan, 1.5 * VOXEL_MM, coarse.transformation, to_plane)
    return np.array(fine.transformation[:3, 3])


@cache
def _average_face() -> tuple[Any, Any]:
    open3d.utility.set_verbosity_level(open3d.utility.VerbosityLevel.Error)
    points = open3d.utility.Vector3dVector(load_model().fine_mean_mm.astype(float))
    return _described(open3d.geometry.PointCloud(points))


def _described(cloud: Any) -> tuple[Any, Any]:
    near = open3d.geometry.KDTreeSearchParamHybrid
    cloud = cloud.voxel_down_sample(VOXEL_MM)
    cloud.estimate_normals(near(2 * VOXEL_MM, 30))
    cloud.orient_normals_to_align_with_direction((0, 0, 1))  # a hint that we do not get
    return cloud, _steps.compute_fpfh_feature(cloud, near(5 * VOXEL_MM, 100))
