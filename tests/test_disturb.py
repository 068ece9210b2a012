import numpy as np
import pytest

from faceviewer.analysis.disturb import COVERS_MM, Disturbance, disturb, head_turn, scanner_frame
from faceviewer.analysis.stages import Analysis
from faceviewer.core.corrections import NO_CORRECTIONS
from faceviewer.core.errors import FaceviewerError
from faceviewer.core.geometry import angle_between_deg, apply, turn
from faceviewer.core.scan import Scan
from faceviewer.core.settings import Settings
from faceviewer.model.synthetic import synthetic_scan
from faceviewer.pipeline.source import analyse


def registered(scan):
    return scan, analyse(scan, Settings()).registration


def analysed(face):
    return Analysis(face[0], Settings(), NO_CORRECTIONS, face[1])


@pytest.fixture(scope="module")
def face():
    return registered(synthetic_scan(3))


def test_undisturbed_keeps_nearly_every_point_where_it_was(face):
    points = disturb(analysed(face), Disturbance()).scan.points
    before, after = ({*map(tuple, some.round(4))} for some in (face[0].points, points))
    assert len(after - before) < 5
    assert len(after) > 0.95 * len(before)


@pytest.mark.parametrize("turn_deg", [-60, 30])
def test_a_turn_is_what_registration_then_finds(face, turn_deg):
    _, found = registered(disturb(analysed(face), Disturbance(turn_deg)).scan)
    frame = scanner_frame(face[1])
    expected = face[1].transform @ np.linalg.inv(head_turn(turn_deg) @ frame) @ frame
    assert angle_between_deg(found.transform, expected) < 3
    assert angle_between_deg(found.transform, face[1].transform) == pytest.approx(
        abs(turn_deg), abs=3
    )


@pytest.mark.parametrize("as_cloud", [False, True])
def test_a_turn_loses_the_far_cheek(face, as_cloud):
    scan, registration = face
    scan = Scan(scan.points) if as_cloud else scan
    frame = scanner_frame(registration)
    points = disturb(analysed((scan, registration)), Disturbance(80)).scan.points
    x_mm = apply(np.linalg.inv(head_turn(80)) @ frame, points)[:, 0]
    assert (x_mm > 30).sum() < 0.2 * (x_mm < -30).sum()


def test_noise_is_in_millimetres_whatever_the_units_and_axes(face):
    lying_in_metres = Scan(face[0].points @ turn(pitch_deg=90).T / 1000, face[0].triangles)
    scan, registration = registered(lying_in_metres)
    clean, noisy = (
        disturb(analysed((scan, registration)), Disturbance(noise_mm=mm)).scan for mm in (0, 2)
    )
    errors_mm = apply(registration.transform, noisy.points) - apply(
        registration.transform, clean.points
    )
    assert errors_mm.std(axis=0) == pytest.approx([0, 0, 2], abs=0.25)


@pytest.mark.parametrize("cover", COVERS_MM)
def test_a_cover_is_scanned_in_place_of_the_skin(face, cover):
    covered = disturb(analysed(face), Disturbance(cover=cover))
    x, y, *half = COVERS_MM[cover]
    xy_mm = apply(face[1].transform, covered.scan.points)[:, :2]
    behind = np.linalg.norm((xy_mm - (x, y)) / half, axis=1) < 0.7
    assert behind.sum() > 500
    assert covered.on_cover[behind].all()
    assert covered.scan.triangles.max() == len(xy_mm) - 1


def test_a_mask_stands_off_the_nose_mouth_and_chin_and_leaves_the_eyes(face):
    masked = disturb(analysed(face), Disturbance(mask=True))
    points = apply(face[1].transform, masked.scan.points)
    for name in ("nose_tip", "mouth_left", "mouth_right", "chin", "eye_outer_left", "nasion"):
        place = apply(face[1].transform, face[1].landmarks[name].position)
        near = np.linalg.norm(points[:, :2] - place[:2], axis=1) < 2.5
        is_covered = name not in ("eye_outer_left", "nasion")
        assert masked.on_cover[near].mean() == is_covered, name
        assert (points[near, 2].mean() > place[2] + 2) == is_covered, name


@pytest.mark.parametrize("as_cloud", [False, True])
def test_glasses_have_a_frame_and_lenses_that_shift_and_lose_the_skin(face, as_cloud):
    scan = Scan(face[0].points) if as_cloud else face[0]
    worn = disturb(analysed((scan, face[1])), Disturbance(glasses=True))
    frame = apply(face[1].transform, worn.scan.points[worn.on_cover])
    assert np.ptp(frame[:, 0]) > 120 and frame[:, 1].min() > 0
    turned = disturb(analysed((scan, face[1])), Disturbance(60, glasses=True))
    to_scanner = scanner_frame(face[1])
    arms = apply(np.linalg.inv(head_turn(60)) @ to_scanner, turned.scan.points[turned.on_cover])
    assert np.ptp(arms[:, 2]) > 80
    depths = {(x, y): z for x, y, z in scan.points.round(2).tolist()}
    skin = worn.scan.points[~worn.on_cover].round(2)
    shifts = np.array([depths.get((x, y), np.nan) - z for x, y, z in skin.tolist()])
    height = apply(face[1].transform, skin)[:, 1]
    assert np.nanmax(np.abs(shifts[height < 0])) < 0.02
    assert (shifts > 0.3).sum() > 500
    assert np.median(shifts[shifts > 0.3]) == pytest.approx(0.8, abs=0.1)
    assert len(skin) < len(disturb(analysed((scan, face[1])), Disturbance()).scan.points) - 100


@pytest.mark.parametrize("wrong", [{"turn_deg": np.nan}, {"noise_mm": -1}, {"cover": "ears"}])
def test_nonsense_is_refused(wrong):
    with pytest.raises(FaceviewerError):
        Disturbance(**wrong)
