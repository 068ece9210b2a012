from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from faceviewer import PRESETS, Face, Scan, Settings, analyse
from faceviewer.core.geometry import angle_between_deg, angles_of, rotation_in, turn
from faceviewer.core.problems import Cause
from faceviewer.core.settings import REPAIRS
from faceviewer.model.face_model import load_model
from faceviewer.registration.variance import in_crop, sweep_problems, sweep_variances
from tests.people import NOSE_TIP_MM, scan_of

PAPER, VARIANCE = PRESETS["paper"], PRESETS["variance"]
FACE = load_model().fine_mean_mm[in_crop(load_model().fine_mean_mm, VARIANCE)]
UPRIGHT = sweep_variances(FACE, VARIANCE).rotation
FACE_LIKE = np.concatenate([np.diag([35.0, 45, 12]), -np.diag([35.0, 45, 12])])


@given(st.integers(0, 10_000), st.integers(-90, 90))
def test_curves_equal_the_variance_of_turned_points(seed, angle):
    rng = np.random.default_rng(seed)
    points = rng.normal(size=(60, 3)) @ rng.normal(0, 20, (3, 3))
    for curve, axis in zip(sweep_variances(points).curves, np.eye(3), strict=True):
        variances = (points @ turn(*axis * angle).T).var(axis=0)
        first, second = ("xyz".index(name) for name in curve.plane)
        assert curve.variances_mm2[angle + 90] == pytest.approx(variances[first])
        assert curve.complementary_mm2[angle + 90] == pytest.approx(variances[second])
        points = points @ turn(*axis * curve.picked_deg).T
        assert curve.designated_mm2 == pytest.approx(points[:, first].var())


@pytest.mark.parametrize(
    ("pose", "picked"),
    [((12.3, 0, 0), (-12.3, 0, 0)), ((0, -20.6, 0), (0, 20.6, 0)), ((0, 0, 6.3), (0, 0, -6))],
)
def test_yaw_and_pitch_are_found_to_a_tenth_and_roll_to_a_degree(pose, picked):
    sweep = sweep_variances(FACE_LIKE @ turn(*pose).T)
    assert sweep.picked_deg == pytest.approx(picked)
    assert sweep_problems(sweep) == []


def test_a_turn_past_the_sweep_is_reported():
    sweep = sweep_variances(FACE_LIKE @ turn(yaw_deg=50).T)
    assert sweep.picked_deg[0] == -31
    assert [p.cause for p in sweep_problems(sweep)] == [Cause.SWEEP_AT_LIMIT]


def test_a_round_crop_has_a_flat_roll_curve():
    (problem,) = sweep_problems(sweep_variances(FACE_LIKE * (45 / 35, 1, 1)))
    assert problem.cause is Cause.FLAT_VARIANCE
    assert "xy" in problem.message


def test_crops():
    points = np.array([[59, 79, -99], [61, 0, 0], [0, 81, 0], [0, 0, -101]])
    assert in_crop(points, PAPER).tolist() == [True, False, False, False]
    assert in_crop(points, replace(PAPER, crop="sphere")).tolist() == [False, True, False, False]
    assert in_crop(points, VARIANCE).tolist() == [False, True, True, False]


@given(st.tuples(*[st.integers(-180, 180)] * 3))
def test_the_repaired_sweeps_undo_any_turn(angles):
    turned = turn(*angles)
    sweep = sweep_variances(FACE @ turned.T, VARIANCE, turned @ turn(8, -8, 12)[:, 1])
    assert angle_between_deg(sweep.rotation @ turned, UPRIGHT) < 2
    assert sweep_problems(sweep) == []


def test_the_average_face_is_swept_to_within_three_degrees_of_frontal():
    assert angle_between_deg(UPRIGHT, np.eye(3)) < 3


def test_the_repaired_curves_peak_at_the_picked_angles():
    yaw, pitch, roll = sweep_variances(FACE @ turn(40, -35, 15).T, VARIANCE).curves
    for curve, pick in ((yaw, np.argmax), (pitch, np.argmax), (roll, np.argmin)):
        assert curve.angles_deg[pick(curve.variances_mm2)] == pytest.approx(curve.picked_deg, abs=1)


def test_area_weights_resist_a_side_that_is_sampled_more_densely():
    uneven = FACE[(FACE[:, 0] < 0) | (np.arange(len(FACE)) % 2 == 0)]
    weighted, plain = (
        angle_between_deg(sweep_variances(uneven, s).rotation, sweep_variances(FACE, s).rotation)
        for s in (VARIANCE, replace(VARIANCE, area_weights="off"))
    )
    assert weighted < plain / 2


def test_a_spike_beside_the_ridge_does_not_roll_the_face():
    spiked = np.vstack([FACE, (15, 30, 5)])
    assert angle_between_deg(sweep_variances(spiked, VARIANCE).rotation, UPRIGHT) < 0.5


@pytest.mark.parametrize("repair", REPAIRS)
@pytest.mark.parametrize("points", [np.zeros((3, 3)), np.eye(3), np.outer(range(50), (1, 0, 0))])
def test_a_crop_that_is_no_surface_still_gives_a_rotation(repair, points):
    for settings in (replace(PAPER, **{repair: "on"}), replace(VARIANCE, **{repair: "off"})):
        assert np.linalg.det(sweep_variances(points, settings).rotation) == pytest.approx(1)


@pytest.mark.parametrize("pose", [(0, 35), (0, -35), (30, 10)])
def test_the_variance_preset_registers_a_turned_head_as_it_does_a_frontal_one(pose):
    frontal = analyse(scan_of(2), VARIANCE).registration
    turned = analyse(scan_of(2, 1, yaw_deg=pose[0], pitch_deg=pose[1]), VARIANCE)
    rotation = rotation_in(turned.registration.transform)
    assert angle_between_deg(rotation @ turn(*pose), frontal.transform) < 3
    assert rotation == pytest.approx(turned.sweep.rotation)  # and not the face model's


def test_the_default_curves_peak_at_the_pose_of_the_head():
    sweep = analyse(scan_of(2, 1, pitch_deg=35)).sweep
    assert angle_between_deg(sweep.rotation @ turn(0, 35), np.eye(3)) < 5


def test_a_repair_is_made_unless_the_registration_is_the_papers():
    assert [PAPER.repairs(name) for name in REPAIRS] == [False] * 9
    assert all(settings.repairs(name) for settings in (Settings(), VARIANCE) for name in REPAIRS)
    assert PAPER.pose_method == "variance box 120 160 100"  # as stored corrections name it
    assert replace(PAPER, ridge_roll="on").pose_method != PAPER.pose_method


def without_ridge(points, low_mm, high_mm):
    x, y, _ = points.T
    return points[~((x > -16) & (x < 9) & (y > low_mm) & (y < high_mm))]


def test_a_gap_in_the_ridge_hardly_rolls_the_face():
    assert abs(angles_of(sweep_variances(without_ridge(FACE, 28, 40), VARIANCE).rotation)[2]) < 1.5


def test_a_roll_that_half_a_ridge_misleads_is_not_reported_as_good():
    analysis = analyse(Scan(without_ridge(scan_of(2).points - NOSE_TIP_MM, 22, 52)), VARIANCE)
    assert abs(analysis.registration.angles_deg[2]) > 10
    assert Face.of(analysis).doubtful
