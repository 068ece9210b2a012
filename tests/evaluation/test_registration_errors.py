import math
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import faceviewer as fv
from faceviewer.core.geometry import rigid, turn
from faceviewer.datasets.truth import MATRIX, ScanTruth
from faceviewer.io.ply import write_ply

TIP = np.array([0.01, 0.02, -0.9])  # in metres
THEIR_FRONTAL = turn(pitch_deg=7)


def result(name, pose, wrong_deg=0.0, off_mm=0.0, subject="ada"):
    """A scan of a head in `pose`, registered with these errors."""
    transform = rigid(1000 * turn(wrong_deg) @ THEIR_FRONTAL @ pose.T, TIP)
    marks = {"nose_tip": TIP + (off_mm / 1000, 0, 0), "chin": TIP - (0, 0.07, 0)}
    summary = fv.ScanSummary("key", (), transform=transform, landmarks=marks)
    return fv.ScanResult(Path(name).absolute(), subject, summary=summary)


def truth_of(results, poses):
    marks = {"pronasale": TIP, "chin": TIP - (0, 0.07, 0)}
    return fv.Truth({r.path: ScanTruth(marks, p) for r, p in zip(results, poses, strict=True)})


@pytest.fixture
def scored():
    poses = [turn(10 * n, -4 * n) for n in range(7)]
    results = [result(f"{n}.ply", pose) for n, pose in enumerate(poses[:5])]
    results.append(result("bad.ply", poses[5], wrong_deg=40, off_mm=30))
    results.append(fv.ScanResult(Path("failed.ply").absolute(), "ada", status=fv.Status.FAILED))
    return [*results, result("unknown.ply", np.eye(3))], truth_of(results, poses)


def test_errors_are_in_millimetres_and_failures_rank_worst(scored):
    errors = fv.score_registration(*scored)
    ranked = errors.ranked("nose_tip_mm")
    assert [ranked[n].result.name for n in (0, 1, -1)] == ["failed.ply", "bad.ply", "unknown.ply"]
    assert (ranked[1].nose_tip_mm, ranked[1].landmarks_mm) == pytest.approx((30, 15))
    spread = errors.distribution("nose_tip_mm")
    assert (spread.count, len(spread.failed), spread.worst) == (7, 1, pytest.approx(30))
    assert errors.notes == ("Scans of which nothing is known: 1.",)
    mostly_failed = fv.score_registration(scored[0][5:], scored[1])
    assert mostly_failed.distribution("nose_tip_mm").median == math.inf


def test_the_shared_offset_is_no_error_and_an_outlier_does_not_move_it(scored):
    errors = fv.score_registration(*scored)
    assert errors.offset_deg == pytest.approx(7, abs=0.01)
    assert errors.distribution("pose_deg").values == pytest.approx([40, 0, 0, 0, 0, 0], abs=0.01)
    assert fv.score_registration(*scored, "truth").scans[0].pose_deg == pytest.approx(7)
    alone = fv.score_registration(scored[0][:1], scored[1])
    assert (alone.frontal, alone.scans[0].pose_deg) == ("truth", pytest.approx(7))


def test_a_person_is_measured_from_their_most_frontal_scan():
    poses = [turn(30), turn(2), turn(3), turn(-40)]
    wrong = zip("abcd", poses, (5, 2, 20, 21), ("ada", "ada", "ben", "ben"), strict=True)
    results = [result(name, pose, deg, subject=who) for name, pose, deg, who in wrong]
    errors = fv.score_registration(results, truth_of(results, poses), "person")
    assert [s.pose_deg and round(s.pose_deg, 3) for s in errors.scans] == [3, None, None, 1]


@pytest.fixture
def folder(tmp_path):
    for name in ("ada/1.ply", "ben/1.ply"):
        write_ply(tmp_path / name, fv.Scan(np.array([[10.0, 20, 30], [11, 20, 30], [10, 21, 30]])))
    return tmp_path


def test_angles_and_a_matrix_mean_the_same(folder):
    pose = Rotation.from_euler("YXZ", (60, -25, 10), degrees=True).as_matrix()
    rows = [
        ["Path", "Yaw (deg)", "Pitch", "Roll", *MATRIX],
        ["ada\\1.ply", "60,0", "25", "10", *[""] * 9],
        ["ben/1.ply", "", "", "", *map(str, pose.ravel())],
    ]
    (folder / "poses.csv").write_text("\n".join(map(";".join, rows)))
    truth = fv.read_truth(folder)
    assert [np.allclose(known.rotation, pose) for known in truth.scans.values()] == [True, True]
    (folder / "more.csv").write_text("file,yaw,pitch,roll\nada/1.ply,0,0,0")
    assert fv.read_truth(folder).manifest is None


def test_files_beside_fill_in_and_a_bad_one_spoils_only_its_scan(folder):
    (folder / "truth.csv").write_text("file,yaw,pitch,roll\nada/1.ply,0,0,0")
    fv.write_landmarks(folder / "ada/1.mrk.json", {"prn": np.array([-10.0, -20, 30])})  # RAS
    (folder / "ben/1.pp").write_text("<PickedPoints")
    ada, ben = fv.read_truth(folder).scans.values()
    assert ada.landmarks["prn"].tolist() == [10, 20, 30] and ada.rotation is not None
    assert "1.pp cannot be read" in ben.trouble


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("file,n_y,n_z,yaw,pitch,roll\nada/1.ply,0,0,0,0,0", "no column n_x"),
        ("file,subject\nada/1.ply,ada", "no columns of landmarks or poses"),
        ("file,yaw,pitch,roll\n1.ply,0,0,0", "lists none of the scans"),
        ("file,yaw,pitch,roll\nada/1.ply,left,0,0", "line 2 has 'left'"),
        ("file,yaw,pitch,roll\nada/1.ply,0,0,0\nada/1.ply,1,0,0", "lines 2 and 3"),
        (f"file,{','.join(MATRIX)}\nada/1.ply,-1,0,0,0,1,0,0,0,1", "not a rotation"),
    ],
)
def test_a_bad_manifest_is_refused_with_its_cause(folder, text, message):
    (folder / "truth.csv").write_text(text)
    with pytest.raises(fv.FaceviewerError, match=message):
        fv.read_truth(folder, folder / "truth.csv")
