"""A stored face behaves as its file does, under any settings and corrections."""

import numpy as np
import pytest

import faceviewer as fv
from faceviewer.core.geometry import angle_between_deg, angles_of, apply, rotation_in, turn
from faceviewer.io.ply import write_ply
from faceviewer.model.synthetic import synthetic_scan
from faceviewer.pipeline.stored import face_under

PAPER = fv.PRESETS["paper"]


@pytest.fixture
def ada(samples):
    return samples / "gallery/Ada/neutral.ply"


def correct(path, corrections):
    fv.save_corrections(fv.scan_key(fv.read_scan(path)), corrections)


@pytest.mark.parametrize("settings", [fv.Settings(smoothing_mm=1.01), fv.Settings(pixel_mm=2)])
def test_corrections_last_through_a_rebuild(home, samples, ada, tmp_path, settings):
    tip = tuple(fv.analyse(ada).registration.nose_tip + (2, 1, 0))
    hand = fv.Corrections(tip, None, (20, 0, 0), ((3, (9, 9)),), iso_depth_mm=8, petal_radius_mm=9)
    correct(ada, hand)
    fv.enroll(tmp_path / "g", samples / "gallery")
    correct(ada, fv.Corrections())
    stored = fv.open_gallery(tmp_path / "g", settings).face(0)
    direct = fv.Face.of(fv.analyse(ada, settings, hand))
    assert angle_between_deg(stored.rotation, direct.rotation) < 0.2
    assert stored.keypoints_mm == pytest.approx(direct.keypoints_mm, abs=0.2)
    assert (stored.doubtful, *stored.radii_mm) == (True, 25, 9)


def test_corrections_can_be_ignored_and_withdrawn(home, samples, ada, tmp_path):
    def run(gallery, corrections=True):
        settings, batch = fv.Settings(matcher="region"), fv.Batch(corrections=corrections)
        found = fv.evaluate(gallery, samples / "probes", settings, batch)
        return found.counts["corrected_scans"], found.own_distances[0]

    _, plain = run(samples / "gallery")
    correct(ada, fv.Corrections(nudge_deg=(20, 0, 0)))
    _, nudged = run(samples / "gallery")
    assert abs(nudged - plain) > 0.2 * plain
    fv.enroll(path := tmp_path / "g", samples / "gallery")
    for _ in range(2):  # built, then stored
        assert run(path) == (1, pytest.approx(nudged, rel=0.05))
        assert run(path, corrections=False) == (0, pytest.approx(plain, rel=0.05))
    correct(ada, fv.Corrections())
    assert [each.outcome for each in fv.enroll(path, samples / "gallery")][:2] == [
        "updated",
        "known",
    ]
    assert run(path) == (0, pytest.approx(plain, rel=0.05))


@pytest.mark.parametrize("is_said", [True, False])
def test_a_nudge_that_mends_the_papers_pose_leaves_the_default_alone(is_said):
    scan = synthetic_scan(2, pitch_deg=25)
    default, paper = (fv.analyse(scan, s).registration.transform for s in (fv.Settings(), PAPER))
    assert angle_between_deg(default, paper) > 8
    nudge = fv.Corrections(nudge_deg=angles_of(rotation_in(default) @ rotation_in(paper).T))
    nudge = nudge.under(PAPER.pose_method) if is_said else nudge
    for settings in (fv.Settings(), PAPER):
        analysis = fv.analyse(scan, settings, nudge)
        assert angle_between_deg(analysis.registration.transform, default) < 0.1
        assert bool(analysis.corrections) == (settings is PAPER)
    stored = face_under(fv.Face.of(fv.analyse(scan, corrections=nudge)), PAPER)
    assert angle_between_deg(stored.rotation, default) < 1


def test_the_paper_sees_a_stored_face_as_it_sees_the_file():
    """A hand in front of the chest is the paper's nose tip, and lies beyond the face."""
    face = synthetic_scan(1).points
    x, y = np.mgrid[-40:40:1.5, -40:40:1.5].reshape(2, -1)
    hand = np.column_stack([x, y - 160, 30 - (x**2 + 2 * y**2) / 90]) @ turn(5).T
    scan = fv.Scan(np.concatenate([face, hand + face[face[:, 2].argmax()]]))
    analysis = fv.analyse(scan, PAPER)
    direct, stored = fv.Face.of(analysis), face_under(fv.Face.of(fv.analyse(scan)), PAPER)
    assert angle_between_deg(stored.rotation, direct.rotation) < 0.5
    assert np.nanmedian(np.abs(stored.depth.z_mm - direct.depth.z_mm)) < 0.2
    assert analysis.registration.confidence.score < 0.01


@pytest.mark.parametrize("is_moved", [False, True])
def test_a_cropped_copy_is_not_matched_with_its_original(samples, ada, tmp_path, is_moved):
    analysis = fv.analyse(ada)
    points = analysis.scan.points
    points = points[np.linalg.norm(points - analysis.registration.nose_tip, axis=1) < 75]
    if is_moved:
        points = (apply(analysis.registration.transform, points) @ turn(20, 10).T).round(2) / 1000
    write_ply(tmp_path / "probes/Ada/cropped.ply", fv.Scan(points))
    fv.enroll(tmp_path / "g", samples / "gallery")
    probes = [*fv.group_scans(tmp_path / "probes").scans, *fv.group_scans(samples / "probes").scans]
    for gallery in (samples / "gallery", tmp_path / "g"):
        run = fv.evaluate(gallery, probes)
        assert (run.counts["self_pairs"], run.counts["rank1_hits"]) == (1, 4)
        assert any("cropped" in note for note in run.notes)
