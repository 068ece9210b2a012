"""Maps to colour a scan by: (N,) values for points (N, 3) in the registered frame, NaN off it."""

from __future__ import annotations

import numpy as np
from scipy import ndimage

from faceviewer.analysis.stages import Analysis
from faceviewer.core.geometry import apply, superimpose
from faceviewer.features.depth import DepthImage
from faceviewer.features.depth_fitting import fit_cells
from faceviewer.model.face_model import load_model

CURVATURE_SCALE_MM = 2.0
ON_SURFACE_MM = 6.0


def curvature(analysis: Analysis, points_mm: np.ndarray) -> np.ndarray:
    """Return the mean curvature in 1/mm, positive where the face bulges."""
    if (depth := analysis.depth) is None:
        return np.full(len(points_mm), np.nan)
    return sample_on_skin(depth, mean_curvature(depth), points_mm)


def distance_to_average(analysis: Analysis, points_mm: np.ndarray) -> np.ndarray:
    """Return how many millimetres the skin lies outside the mean face, aligned rigidly."""
    depth, registration = analysis.depth, analysis.registration
    if depth is None or registration is None or registration.fit is None:
        return np.full(len(points_mm), np.nan)
    model = load_model(analysis.settings.model_path)
    aligned = superimpose(model.mean_mm, registration.from_model(registration.fit.shape_mm))
    average = fit_cells(DepthImage.blank(depth.pixel_mm), apply(aligned, model.fine_mean_mm), 2.5)
    return sample_on_skin(depth, (depth.z_mm - average) * facing(depth), points_mm)


def asymmetry(analysis: Analysis, points_mm: np.ndarray) -> np.ndarray:
    """Return how many millimetres the skin lies outside its mirror image in the plane x = 0."""
    if (depth := analysis.depth) is None:
        return np.full(len(points_mm), np.nan)
    measured = np.where(depth.measured, depth.z_mm, np.nan)
    normal_z = facing(depth)
    differences = (measured - measured[:, ::-1]) * np.minimum(normal_z, normal_z[:, ::-1])
    return sample_on_skin(depth, differences, points_mm)


def facing(depth: DepthImage) -> np.ndarray:
    """Return the normal's z, which turns a difference in depth into one along the normal."""
    return 1 / np.sqrt(1 + sum(slope**2 for slope in np.gradient(depth.z_mm, depth.pixel_mm)))


def mean_curvature(depth: DepthImage) -> np.ndarray:
    """Return ``H = -div(∇z / sqrt(1 + |∇z|²)) / 2`` of the smoothed depth image, in 1/mm."""
    sigma = CURVATURE_SCALE_MM / depth.pixel_mm
    z = ndimage.gaussian_filter(depth.z_mm, sigma, truncate=2)
    gradient = np.array(np.gradient(z, depth.pixel_mm))
    gradient /= np.sqrt(1 + (gradient**2).sum(axis=0))
    down, across = (np.gradient(gradient[axis], depth.pixel_mm, axis=axis) for axis in (0, 1))
    return -(down + across) / 2


def sample_on_skin(depth: DepthImage, image: np.ndarray, points_mm: np.ndarray) -> np.ndarray:
    """Sample `image` under the points that lie on the depth image's own layer."""
    xy = points_mm[:, :2]
    on_surface = np.abs(depth.sample(xy) - points_mm[:, 2]) < ON_SURFACE_MM
    return np.where(on_surface, depth.sample(xy, image), np.nan)
