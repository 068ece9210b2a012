"""Files as each format wrote them, of synthetic people. Never remake them: they must open."""

import shutil
from pathlib import Path

import pytest

import faceviewer as fv
from faceviewer.core.geometry import angle_between_deg, turn


@pytest.fixture(params=["format-1"])
def stored(request, tmp_path, monkeypatch):
    folder = shutil.copytree(Path(__file__).parent / request.param, tmp_path / "stored")
    monkeypatch.setenv("FACEVIEWER_HOME", str(folder))
    return folder


@pytest.mark.parametrize("stored", ["format-1", "gallery-2"], indirect=True)
@pytest.mark.parametrize("settings", [fv.Settings(), fv.Settings(pixel_mm=1.5)])
def test_a_gallery_still_names_its_people(stored, settings):
    gallery = fv.open_gallery(stored / "people.gallery", settings)
    assert sorted(gallery.people) == ["Synthetic A", "Synthétic B"]
    probe = fv.Face.of(fv.analyse(Path(__file__).parent / "format-1/probe.ply", settings))
    assert gallery.identify(probe).match == "Synthétic B"


def test_a_face_is_stored_under_the_names_that_galleries_hold(stored):
    face = fv.Face.of(fv.analyse(stored / "probe.ply"))
    assert set(face.to_arrays()) == {
        "ambiguous", "cells", "coefficients", "confidence", "corrections", "doubtful",
        "fingerprint", "from_model", "guides_mm", "identity_spread", "keypoints_mm", "offsets_mm",
        "patch_mm", "pixel_mm", "points_mm", "radii_mm", "rotation", "sensor", "spacing_mm",
        "status", "true_size", "z_mm", "min_noise_mm",
    }  # fmt: skip


def test_settings_keep_their_values(stored):
    settings = fv.load_settings(stored / "settings.toml")
    assert (settings.crop, settings.iso_depth_mm, settings.matcher) == ("sphere", 14, "region")


def test_corrections_are_found_by_their_scan(stored):
    found = fv.load_corrections(fv.scan_key(fv.read_scan(stored / "probe.ply")))
    eyes = ((-45, 35, -930), (40, 35, -945))
    assert found == fv.Corrections((0, 0, -900), eyes, (1, 2, 3), ((2, (11, 0.5)),), 9, 24, 15)


@pytest.mark.parametrize("stored", ["corrections-2"], indirect=True)
def test_each_registration_keeps_its_own_nudge(stored):
    found = fv.load_corrections("0123456789abcdef0123456789abcdef")
    default, paper = (found.under(fv.PRESETS[name].pose_method) for name in ("default", "paper"))
    assert (default.nudge_deg, default.keypoints) == ((1, 2, 3), ())
    assert (paper.nudge_deg, paper.keypoints) == ((-12, 4, 0), ((2, (11, 0.5)),))
    assert default.iso_depth_mm == paper.iso_depth_mm == 9


@pytest.mark.parametrize("stored", ["format-1-corrected"], indirect=True)
@pytest.mark.parametrize("settings", [fv.Settings(), fv.Settings(smoothing_mm=1.01)])
def test_a_stored_face_keeps_its_corrections(stored, settings):
    """It was nudged by 8° of yaw, with c2 moved to (14, 1) and a contour 9 mm deep."""
    gallery = fv.GalleryFile(stored / "people.gallery")
    face, plain = (gallery.face(1, settings, corrections) for corrections in (True, False))
    assert angle_between_deg(face.rotation, turn(8) @ plain.rotation) < 0.5
    assert face.keypoints_mm[1, :2] == pytest.approx((14, 1))
    assert face.keypoints_mm[2:, 2] == pytest.approx([-9] * 7)
    assert fv.open_gallery(gallery.path, settings).entries[0].corrected


@pytest.mark.parametrize("stored", ["project-1"], indirect=True)
def test_a_project_keeps_its_paths_and_choices(stored):
    project = fv.load_project(stored / "study.project")
    setup, scan = project.evaluation, stored / "probes/b.ply"
    assert (project.workspace, project.current, project.run_evaluation) == ("evaluate", scan, True)
    assert (project.settings.matcher, project.settings.iso_depth_mm) == ("region", 14)
    assert [path.relative_to(stored).as_posix() for path in project.missing()] == [
        "probes", "probes/b.ply", "people.gallery", "ours.npz", "all", "all.csv", "training",
        "theirs.csv", "coarse.toml",
    ]  # fmt: skip
    assert [each.subject for each in project.reviewed] == ["Synthétic B", ""]
    assert (setup.source, setup.variants) == (stored / "all", ("fused", "paper"))
    assert (setup.sweep_setting, setup.sweep_values) == ("smoothing_mm", "0, 1, 2")
    assert (setup.parts, setup.baseline, setup.corrections) == (True, True, False)
    assert (setup.score_kind, setup.reviewed[0].role) == ("similarity", "probe")
