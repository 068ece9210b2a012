"""Whole frames from depth cameras: finding the faces, and knowing the sensor."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage

from faceviewer import Corrections, Status, analyse
from faceviewer.core.problems import Cause, casts_doubt
from faceviewer.model.face_model import load_model
from faceviewer.model.grid import GRID
from faceviewer.model.synthetic import synthetic_scan
from faceviewer.registration.sensor import estimate_sensor
from tests.frames import frame

NEAR, FAR, BESIDE = (-110, 0, -700), (150, 20, -1050), (130, 0, -710)


def tip_error(analysis, nose):
    return np.linalg.norm(analysis.registration.nose_tip - nose)


def problem_of(analysis, cause):
    return next(problem for problem in analysis.problems if problem.cause is cause)


@pytest.mark.parametrize(
    ("camera", "distance_mm", "wall_mm"),
    [("flight", 900, 1150), ("structured", 900, 4000), ("stereo", 550, 2000), ("phone", 400, 900)],
)
def test_a_face_is_found_in_a_furnished_room(camera, distance_mm, wall_mm):
    nose = (40, -20, -distance_mm)
    analysis = analyse(frame({101: nose}, camera, wall_mm, furnished=True))
    assert tip_error(analysis, nose) < 5
    assert not casts_doubt(analysis.problems)
    assert (analysis.registration.units, len(analysis.registration.faces)) == ("mm", 1)
    assert len(analysis.regions) == 9


def test_points_at_the_camera_for_missing_depth_change_nothing():
    points = frame({101: NEAR}).points
    with_zeros = replace(synthetic_scan(0), points=np.vstack([points, 0 * points]))
    assert tip_error(analyse(replace(with_zeros, triangles=np.empty((0, 3), int))), NEAR) < 5


@pytest.mark.parametrize("people", [(101, 102), (102, 101)])
def test_the_nearest_of_two_faces_is_used_and_the_other_can_be_picked(people):
    scan = frame(dict(zip(people, (NEAR, FAR), strict=True)))
    analysis = analyse(scan)
    near, far = analysis.registration.faces
    assert tip_error(analysis, NEAR) < 5
    assert analysis.status is Status.WARNING
    assert "2 faces" in problem_of(analysis, Cause.SEVERAL_FACES).message
    assert (near.in_use, far.in_use, far.behind_mm) == (True, False, pytest.approx(350, abs=10))

    picked = analyse(scan, corrections=Corrections(nose_tip=far.nose_tip))
    assert tip_error(picked, FAR) < 5
    assert [face.in_use for face in picked.registration.faces] == [False, True]
    assert problem_of(picked, Cause.SEVERAL_FACES).severity is Status.OK


def test_two_faces_side_by_side_are_unclear():
    analysis = analyse(frame({101: NEAR, 102: BESIDE}))
    assert problem_of(analysis, Cause.UNCLEAR_FACE).severity is Status.WARNING


@pytest.mark.parametrize(("noise_mm", "blur_cells"), [(0.2, 0.3), (0.8, 0.3), (0.8, 0.7)])
def test_the_size_of_known_noise_is_estimated(noise_mm, blur_cells):
    field = ndimage.gaussian_filter(
        np.random.default_rng(0).normal(size=GRID.inside.shape), blur_cells
    )
    offsets, everywhere = noise_mm * field[GRID.inside] / field.std(), GRID.inside[GRID.inside]
    sensor = estimate_sensor(load_model().mean_mm, offsets, everywhere, everywhere, 1.3)
    assert sensor.noise_mm == pytest.approx(noise_mm, rel=0.3)
    assert (sensor.grain_mm > 1.2) == (blur_cells > 0.5)


def test_a_noisy_scan_is_less_certain_and_no_more_doubtful():
    clean, noisy = analyse(synthetic_scan(101)), analyse(frame({101: NEAR}, "stereo"))
    a, b = clean.registration.fit, noisy.registration.fit
    assert b.sensor.noise_mm > 3 * a.sensor.noise_mm
    assert np.trace(b.identity_covariance) > np.trace(a.identity_covariance)
    assert not casts_doubt(noisy.problems)


@pytest.mark.parametrize("yaw_deg", [-40, 40])
def test_the_scanner_s_direction_is_told_by_what_it_missed(yaw_deg):
    x, _, z = analyse(synthetic_scan(101, yaw_deg=yaw_deg)).registration.fit.sensor.direction
    assert np.degrees(np.arctan2(x, z)) == pytest.approx(-yaw_deg, abs=15)


def test_keypoints_are_steady_from_frame_to_frame():
    frames = [analyse(frame({101: (0, 0, -800)}, sitting=sitting)) for sitting in range(4)]
    keypoints = np.array([[k.position_mm[:2] for k in each.keypoints] for each in frames])
    assert np.sqrt(keypoints.var(axis=0).sum(axis=1).mean()) < 1
