import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from faceviewer.core import geometry

angles = st.tuples(st.floats(-179, 179), st.floats(-85, 85), st.floats(-179, 179))
seeds = st.integers(0, 10_000)


@pytest.mark.parametrize(
    ("turn", "start", "end"), [((90, 0, 0), 2, 0), ((0, 90, 0), 2, 1), ((0, 0, 90), 0, 1)]
)
def test_each_turn_carries_the_documented_axis_to_the_next(turn, start, end):
    assert geometry.turn(*turn)[:, start] == pytest.approx(np.eye(3)[end])


@given(angles)
def test_angles_rebuild_their_rotation(turn):
    rotation = geometry.turn(*turn)
    assert geometry.turn(*geometry.angles_of(rotation)) == pytest.approx(rotation, abs=1e-6)


@given(seeds)
def test_rotation_vectors_agree_with_scipy(seed):
    vectors = np.random.default_rng(seed).normal(size=(5, 3)) * [[0], [1e-9], [0.1], [1], [3]]
    assert geometry.rotation_of(vectors) == pytest.approx(Rotation.from_rotvec(vectors).as_matrix())


@given(angles, seeds)
def test_superimposing_finds_the_motion(turn, seed):
    points = np.random.default_rng(seed).normal(size=(8, 3))
    motion = geometry.rigid(geometry.turn(*turn), np.array([3.0, -2, 9]))
    assert geometry.superimpose(points, geometry.apply(motion, points)) == pytest.approx(motion)


def test_superimposing_never_mirrors():
    points = np.random.default_rng(0).normal(size=(8, 3))
    assert np.linalg.det(geometry.superimpose(points, points * (-1, 1, 1))) == pytest.approx(1)


def test_the_angle_between_transforms_ignores_scale():
    scaled = geometry.rigid(1000 * geometry.turn(yaw_deg=40))
    assert geometry.angle_between_deg(scaled, geometry.turn(yaw_deg=15)) == pytest.approx(25)
