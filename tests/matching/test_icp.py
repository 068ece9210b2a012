from dataclasses import replace

import numpy as np
import pytest

from faceviewer import Settings
from faceviewer.core.geometry import turn
from faceviewer.matching.function import get_matcher
from faceviewer.matching.icp import MOVING_CELLS, TARGET_CELLS
from faceviewer.model.face_model import load_model

ICP = Settings(matcher="icp")


def height_mm(xy):
    x, y = np.moveaxis(xy, -1, 0)
    return 25 * np.exp(-((x / 14) ** 2) - (y / 24) ** 2) - x**2 / 110 - y**2 / 260 - 25


def distance(moving, target=None):
    target = height_mm(TARGET_CELLS) if target is None else target
    gallery = [{"target": target}], ["a"]
    return get_matcher(ICP).prepare(gallery, gallery)({"moving": moving}).distances[0]


@pytest.fixture
def points():
    return np.column_stack([MOVING_CELLS, height_mm(MOVING_CELLS)])


def test_a_rigid_motion_is_undone_but_not_a_change_of_size(points):
    assert distance(points @ turn(6, -5, 4).T + (3, -2, 4)) < 0.03
    assert distance(points * 1.1) > 0.3


def test_a_small_cover_is_trimmed_and_noise_is_not(points):
    covered = points + (points[:, [1]] < -55) * (0, 0, 15)
    noisy = points + np.random.default_rng(0).normal(0, 1, points.shape)
    assert distance(covered) < 0.25
    assert distance(noisy) == pytest.approx(0.61, abs=0.05)  # the RMS of a normal's middle 75%


def test_scans_that_do_not_overlap_are_not_compared(points):
    left_only = np.where(TARGET_CELLS[..., 0] < -10, height_mm(TARGET_CELLS), np.nan)
    assert distance(points[points[:, 0] > 10], left_only) == np.inf


def test_an_older_models_threshold_is_not_used():
    older = replace(load_model(), matching={"icp/tails": np.array([[31, 1.0, 0.2, 0.9]])})
    assert get_matcher(ICP, older).calibration("tails") is None
