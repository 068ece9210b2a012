from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from benchmarks.scanner.heads import ellipsoid
from faceviewer import PRESETS, Corrections, Scan, Settings, Status, analyse
from faceviewer.core.geometry import angle_between_deg, apply, rigid, turn
from faceviewer.core.problems import Cause, Stage
from faceviewer.model.synthetic import SCANNER_OFFSET_MM, synthetic_scan
from faceviewer.registration.result import LANDMARK_NAMES

TIP = np.array(SCANNER_OFFSET_MM)


@pytest.fixture(scope="module")
def frontal():
    return analyse(synthetic_scan(101))


def causes(analysis):
    return {problem.cause for problem in analysis.problems}


def tip_error(analysis, mm_per_unit=1):
    return np.linalg.norm(analysis.registration.nose_tip * mm_per_unit - TIP)


def test_a_frontal_face_is_left_frontal_with_its_nose_at_the_origin(frontal):
    found = frontal.registration
    assert frontal.status is Status.OK
    assert tip_error(frontal) < 2
    assert apply(found.transform, found.nose_tip) == pytest.approx(0, abs=1e-6)
    assert angle_between_deg(found.transform, np.eye(3)) < 3
    assert found.confidence.coverage > 0.9
    assert found.confidence.fit_mm < 0.5
    assert found.confidence.symmetry_mm < 2


def test_landmarks_are_on_the_named_sides(frontal):
    found = frontal.registration
    marks = {name: apply(found.transform, m.position) for name, m in found.landmarks.items()}
    assert tuple(marks) == LANDMARK_NAMES
    assert marks["eye_outer_left"][0] > marks["eye_inner_left"][0] > 0 > marks["mouth_right"][0]
    assert marks["nasion"][1] > 0 > marks["subnasale"][1] > marks["chin"][1]


@settings(max_examples=8)
@given(st.integers(0, 10_000))
def test_any_rotation_and_offset_gives_the_same_frame(frontal, seed):
    rng = np.random.default_rng(seed)
    motion = rigid(Rotation.random(random_state=rng).as_matrix(), rng.normal(0, 1e4, 3))
    moved = analyse(replace(frontal.scan, points=apply(motion, frontal.scan.points)))
    back = moved.registration.transform @ motion
    assert angle_between_deg(back, frontal.registration.transform) < 0.7
    assert np.linalg.norm(apply(back, frontal.registration.nose_tip)) < 1


def test_the_same_scan_gives_the_same_result(frontal):
    again = analyse(frontal.scan)
    assert np.array_equal(again.registration.transform, frontal.registration.transform)
    assert np.array_equal(again.depth.z_mm, frontal.depth.z_mm, equal_nan=True)


@pytest.mark.parametrize(
    "pose", [{"yaw_deg": 80}, {"pitch_deg": -35}, {"expression": "surprise"}, {"spikes": 60}]
)
def test_hard_scans(pose):
    assert tip_error(analyse(synthetic_scan(102, **pose))) < 4


def test_a_very_long_nose_is_followed_to_its_end():
    scan = synthetic_scan(102)
    x, y, z = (scan.points - TIP).T
    longer = 16 * np.exp(-((x / 13) ** 2) - (y / 20) ** 2) * np.clip(1 + z / 22, 0, 1)
    points = (scan.points - TIP + np.outer(longer, (0, 0, 1))) @ turn(pitch_deg=25).T
    found = analyse(replace(scan, points=points)).registration
    assert np.linalg.norm(found.nose_tip - turn(pitch_deg=25) @ (0, 0, 16)) < 4


def test_bare_points_reversed_triangles_and_few_points(frontal):
    points, triangles = frontal.scan.points, frontal.scan.triangles
    few = np.random.default_rng(0).permutation(points)[:2000]
    for scan in (Scan(points), Scan(points, triangles[:, ::-1]), Scan(few)):
        assert tip_error(analyse(scan)) < 3


def test_the_far_side_of_a_profile_is_inferred():
    analysis = analyse(synthetic_scan(102, yaw_deg=80))
    marks = analysis.registration.landmarks
    assert marks["eye_outer_right"].measured
    assert not marks["eye_outer_left"].measured
    assert analysis.status is Status.WARNING


@pytest.mark.parametrize(("units", "mm"), [("mm", 1), ("cm", 10), ("m", 1000)])
@pytest.mark.parametrize("size", [0.85, 1.15])
def test_known_units_are_recognised_and_true_size_is_kept(frontal, units, mm, size):
    found = analyse(replace(frontal.scan, points=frontal.scan.points * size / mm)).registration
    assert (found.units, found.mm_per_unit) == (units, pytest.approx(mm))


def test_an_arbitrary_scale_is_fitted_and_reported(frontal):
    analysis = analyse(replace(frontal.scan, points=frontal.scan.points / 77))
    assert analysis.registration.units is None
    assert analysis.registration.mm_per_unit == pytest.approx(77, rel=0.15)
    assert tip_error(analysis, 77) < 3
    assert Cause.FITTED_SCALE in causes(analysis)


def test_stated_units_are_not_second_guessed(frontal):
    assert analyse(frontal.scan, Settings(units="m")).status is Status.FAILED


def wall():
    x, y = np.meshgrid(np.arange(0, 250, 2.0), np.arange(0, 250, 2.0))
    return Scan(np.column_stack([x.ravel(), y.ravel(), 0 * x.ravel()]))


@pytest.mark.parametrize(
    ("scan", "reason"),
    [
        (wall(), "flat"),
        (Scan(*ellipsoid(np.zeros(3), (75, 110, 95))), "nothing on the surface"),
        (Scan(np.eye(3)), "only 3 points"),
        (Scan(np.ones((500, 3))), "too few"),
    ],
)
def test_what_is_no_face_fails_with_the_reason(scan, reason):
    analysis = analyse(scan)
    assert analysis.status is Status.FAILED
    assert analysis.registration is None
    assert reason in analysis.problems[0].message


def test_a_clicked_tip_chooses_between_two_faces(frontal):
    other = synthetic_scan(103, roll_deg=140).points + (300, 0, 0)
    both = Scan(np.concatenate([frontal.scan.points, other]))
    for tip, pose in ((TIP, np.eye(3)), (TIP + (300, 0, 0), turn(roll_deg=-140))):
        found = analyse(both, corrections=Corrections(tuple(tip))).registration
        assert found.nose_tip == pytest.approx(tip)
        assert angle_between_deg(found.transform, pose) < 4


def test_three_points_restart_the_fit(frontal):
    marks = frontal.registration.landmarks
    eyes = tuple(tuple(marks[f"eye_outer_{side}"].position + 3) for side in ("right", "left"))
    found = analyse(frontal.scan, corrections=Corrections(tuple(TIP), eyes)).registration
    assert found.units == "mm"
    assert angle_between_deg(found.transform, frontal.registration.transform) < 1


def test_a_tip_clicked_on_the_chin_is_never_ok(frontal):
    chin = tuple(frontal.registration.landmarks["chin"].position)
    assert analyse(frontal.scan, corrections=Corrections(chin)).status is not Status.OK


def test_the_paper_takes_the_nearest_point_and_its_sweeps(frontal):
    analysis = analyse(frontal.scan, PRESETS["paper"])
    assert analysis.registration.nose_tip[2] == pytest.approx(
        frontal.scan.points[:, 2].max(), abs=0.3
    )
    assert analysis.registration.angles_deg == pytest.approx(analysis.sweep.picked_deg, abs=1e-6)
    assert analysis.contour.depth_mm == 16


def test_the_paper_s_wrong_nose_tip_is_reported():
    analysis = analyse(synthetic_scan(101, pitch_deg=45), PRESETS["paper"])
    assert tip_error(analysis) > 20
    assert Cause.WRONG_NOSE_TIP in causes(analysis)


def test_only_later_stages_run_again(frontal):
    deeper = analyse(frontal.scan, corrections=Corrections(iso_depth_mm=8), previous=frontal)
    assert deeper.depth is frontal.depth
    assert deeper.contour.depth_mm == 8
    nudged = analyse(frontal.scan, corrections=Corrections(nudge_deg=(15, 0, 0)), previous=deeper)
    assert nudged.seconds[Stage.REGISTRATION] == frontal.seconds[Stage.REGISTRATION]
    turned = angle_between_deg(nudged.registration.transform, frontal.registration.transform)
    assert turned == pytest.approx(15)
    assert Cause.WRONG_POSE in causes(nudged)
