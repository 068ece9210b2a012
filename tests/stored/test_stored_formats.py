"""Files as each format wrote them, of synthetic people. Never remake them: they must open."""

import shutil
from pathlib import Path

import pytest

import faceviewer as fv


@pytest.fixture(params=["format-1"])
def stored(request, tmp_path, monkeypatch):
    folder = shutil.copytree(Path(__file__).parent / request.param, tmp_path / "stored")
    monkeypatch.setenv("FACEVIEWER_HOME", str(folder))
    return folder


@pytest.mark.parametrize("settings", [fv.Settings(), fv.Settings(pixel_mm=1.5)])
def test_a_gallery_still_names_its_people(stored, settings):
    gallery = fv.open_gallery(stored / "people.gallery", settings)
    assert sorted(gallery.people) == ["Synthetic A", "Synthétic B"]
    probe = fv.Face.of(fv.analyse(fv.read_scan(stored / "probe.ply"), settings))
    assert gallery.identify(probe).match == "Synthétic B"


def test_settings_keep_their_values(stored):
    settings = fv.load_settings(stored / "settings.toml")
    assert (settings.crop, settings.iso_depth_mm, settings.matcher) == ("sphere", 14, "region")


def test_corrections_are_found_by_their_scan(stored):
    found = fv.load_corrections(fv.scan_key(fv.read_scan(stored / "probe.ply")))
    eyes = ((-45, 35, -930), (40, 35, -945))
    assert found == fv.Corrections((0, 0, -900), eyes, (1, 2, 3), ((2, (11, 0.5)),), 9, 24, 15)
