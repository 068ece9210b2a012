import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from faceviewer import Settings
from faceviewer.core.geometry import turn
from faceviewer.core.problems import Cause
from faceviewer.registration.variance import in_crop, sweep_problems, sweep_variances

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
    assert in_crop(points, Settings()).tolist() == [True, False, False, False]
    assert in_crop(points, Settings(crop="sphere")).tolist() == [False, True, False, False]
