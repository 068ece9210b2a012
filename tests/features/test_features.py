"""Features of surfaces whose answers are known."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from faceviewer import analyse
from faceviewer.analysis import maps
from faceviewer.core.problems import Cause
from faceviewer.features import curves
from faceviewer.features.curves import contour_problems, geodesic_distances, trace_contour
from faceviewer.features.depth import Cell, DepthImage
from faceviewer.features.depth_fitting import fit_cells
from faceviewer.features.keypoints import (
    cast_rays,
    depth_for_nose,
    depth_within_scan,
    find_keypoints,
)
from faceviewer.features.regions import cut_regions, region_problems
from faceviewer.model.synthetic import synthetic_scan

GRID = DepthImage.blank(1.0)
X, Y = np.meshgrid(GRID.x_mm, GRID.y_mm)
R = np.hypot(X, Y)
CONE = -R / 2
DOME = np.where(R < 60, np.sqrt(np.maximum(80**2 - R**2, 0)) - 80, np.nan)


def image(z, filled=False):
    cells = np.where(filled, Cell.FILLED, np.isfinite(z))
    return DepthImage(z.astype(np.float32), cells.astype(np.uint8), 1.0)


def keypoints_of(depth, depth_mm=12, manual=None, mirrors=False):
    return find_keypoints(depth, depth_mm, manual or {}, mirrors)


def reported(problems):
    return [(problem.keypoint, problem.cause) for problem in problems]


@given(st.floats(3, 30))
def test_a_cone_has_a_round_contour_with_keypoints_anticlockwise_from_x(depth_mm):
    contour = trace_contour(image(CONE), depth_mm)
    assert contour.closed
    assert np.linalg.norm(contour.points_mm[:, :2], axis=1) == pytest.approx(2 * depth_mm, abs=0.1)
    keypoints, problems = keypoints_of(image(CONE), depth_mm)
    assert problems == []
    for number, keypoint in enumerate(keypoints[1:]):
        direction = np.array([2 * np.cos(number * np.pi / 4), 2 * np.sin(number * np.pi / 4), -1])
        assert keypoint.position_mm == pytest.approx(depth_mm * direction, abs=0.1)


def test_the_first_crossing_is_the_keypoint_and_a_lip_beyond_is_no_problem():
    keypoints, problems = keypoints_of(image(np.where(np.hypot(X, Y + 45) < 8, -5, CONE)))
    assert keypoints[7].position_mm == pytest.approx((0, -24, -12), abs=0.1)
    assert problems == []


def test_a_ray_that_never_sinks_enough_gives_no_keypoint():
    ridged = image(np.where((np.abs(X) < 4) & (Y > 0), np.maximum(CONE, -9), CONE))
    keypoints, problems = keypoints_of(ridged)
    assert keypoints[3].position_mm is None
    assert reported(problems) == [(4, Cause.RAY_MISSES)]
    assert "sinks only about 9.0 mm" in problems[0].message
    assert keypoints_of(ridged, depth_for_nose(cast_rays(ridged), 12))[1] == []


def test_a_ray_that_leaves_the_scan_gives_no_keypoint_and_an_open_contour():
    cut = image(np.where(X > 20, np.nan, CONE))
    keypoints, problems = keypoints_of(cut)
    assert reported(problems) == [(2, Cause.RAY_MISSES)]
    assert [p.cause for p in contour_problems(trace_contour(cut, 12))] == [Cause.OPEN_CONTOUR]
    assert [region.number for region in cut_regions(cut, keypoints, 25, 15)] == [1, *range(3, 10)]


def test_half_a_face_gives_its_own_keypoints_and_the_rest_mirrored_under_one_problem():
    half = image(np.where(X > -2, np.nan, CONE))  # like a profile, it stops short of the tip
    assert [k.position_mm is not None for k in keypoints_of(half)[0]] == [True] + [False] * 8
    keypoints, problems = keypoints_of(half, mirrors=True)
    for keypoint, true in zip(keypoints, keypoints_of(image(CONE))[0], strict=True):
        assert keypoint.position_mm == pytest.approx(true.position_mm, abs=0.3)
    assert [keypoint.number for keypoint in keypoints if keypoint.inferred] == [2, 3, 9]
    assert reported(problems) == [(2, Cause.MIRRORED_KEYPOINT)]
    assert problems[0].message.startswith("c2, c3, c9:")


def test_a_keypoint_on_filled_in_depth_is_inferred():
    keypoints, _ = keypoints_of(image(CONE, filled=np.hypot(X + 24, Y) < 8))
    assert [keypoint.number for keypoint in keypoints if keypoint.inferred] == [6]


def test_the_depth_within_a_scan_is_one_that_every_ray_meets():
    cut = image(np.where(X > 20, np.nan, CONE))
    depth_mm = depth_within_scan(keypoints_of(cut)[0])
    assert 9 < depth_mm < 10
    assert all(k.position_mm is not None for k in keypoints_of(cut, depth_mm)[0])


def test_a_scrap_at_the_scans_edge_is_not_taken_for_the_contour():
    z = np.where(X > 0, np.nan, CONE)
    z[(X == 0) & (Y == -3)] = -20
    assert np.hypot(*trace_contour(image(z), 12).points_mm[:, :2].T) == pytest.approx(24, abs=0.1)


def test_grazing_and_filled_keypoints_are_told_apart():
    shelf = np.where((np.abs(X) < 4) & (Y > 0), np.maximum(CONE, -12.1), CONE)
    problems = keypoints_of(image(shelf, filled=np.hypot(X + 24, Y) < 8))[1]
    assert reported(problems) == [(4, Cause.RAY_GRAZES), (6, Cause.FILLED_KEYPOINT)]


def test_a_manual_keypoint_is_draped_and_its_region_can_be_off_the_scan():
    depth = image(np.where((X > 41) | (Y > 31), np.nan, CONE))
    keypoints, _ = keypoints_of(depth, manual={3: (40, 30)})
    assert keypoints[2].manual
    assert keypoints[2].position_mm == pytest.approx((40, 30, -25))
    regions = cut_regions(depth, keypoints, 25, 15.6)
    assert [r.depths_mm.size for r in regions] == [1600] + [625] * 8
    assert reported(region_problems(regions)) == [(3, Cause.REGION_OFF_SCAN)]


def test_geodesics_on_a_sphere_are_arcs():
    inner = R < 55
    arcs = 80 * np.arcsin(R[inner] / 80)
    assert geodesic_distances(image(DOME))[inner] == pytest.approx(arcs, abs=1.0)


def test_geodesics_go_round_a_barrier():
    mouth = (np.abs(X) <= 30) & (np.abs(Y + 40) <= 2)
    distances = geodesic_distances(image(0 * X), mouth)
    assert GRID.sample(np.array([0, -80]), distances) == pytest.approx(102, abs=4)
    assert np.isnan(distances[mouth]).all()


def test_iso_radius_curves_lie_on_their_sphere():
    (curve,) = curves.iso_radius_curves(image(DOME), [40])
    assert np.linalg.norm(curve, axis=1) == pytest.approx(40, abs=0.1)


def test_the_curvature_of_a_sphere():
    assert maps.mean_curvature(image(DOME))[R < 45] == pytest.approx(1 / 80, rel=0.03)


def test_depth_is_that_of_the_front_layer():
    xy = np.random.default_rng(0).uniform(-30, 30, (8000, 2))
    slope = np.column_stack([xy, xy @ (0.5, -0.2)])
    z = fit_cells(GRID, np.concatenate([slope, slope - (0, 0, 40)]), 1.6)
    assert z[R < 25] == pytest.approx((0.5 * X - 0.2 * Y)[R < 25], abs=0.2)
    assert np.isnan(z[R > 50]).all()


def test_a_hole_is_filled_but_stays_marked():
    depth = analyse(synthetic_scan(101, holes=[(35, -10, 10)])).depth
    middle = np.array([35.0, -10])
    assert not depth.is_measured(middle)
    whole = analyse(synthetic_scan(101)).depth
    assert depth.sample(middle) == pytest.approx(whole.sample(middle), abs=3)
