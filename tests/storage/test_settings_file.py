from dataclasses import asdict, replace
from pathlib import Path

import pytest

from faceviewer.core.errors import FaceviewerError
from faceviewer.core.settings import PRESETS, Settings
from faceviewer.storage.settings_file import load_settings, save_settings


@pytest.fixture
def load(tmp_path):
    def load(content, *base):
        path = tmp_path / "s.toml"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_settings(path, *base)

    return load


@pytest.mark.parametrize("preset", PRESETS)
def test_saved_settings_come_back_whatever_the_base(tmp_path, preset):
    settings = replace(PRESETS[preset], pixel_mm=1.25, model=str(tmp_path / 'mö"del.npz'))
    save_settings(tmp_path / "s.toml", settings)
    for base in PRESETS.values():
        assert load_settings(tmp_path / "s.toml", base) == settings


def test_what_is_left_out_comes_from_the_base_or_the_preset(load):
    expected = replace(PRESETS["paper"], pixel_mm=2)
    assert load("pixel_mm = 2", PRESETS["paper"]) == expected
    assert load('preset = "paper"\npixel_mm = 2') == expected


def test_a_file_saved_by_notepad_reads_like_a_clean_one(load):
    text = '\ufeffPixel-MM = 2\r\n\r\ncrop = "Sphere "\r\n'
    assert load(text) == Settings(pixel_mm=2, crop="sphere")


def test_a_model_is_found_beside_the_file(load, tmp_path):
    assert load('model = "ours.npz"').model_path == tmp_path / "ours.npz"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("version = 2\nnew_thing = 1", "newer faceviewer"),
        ("pixle_mm = 1", "Did you mean pixel_mm"),
        ("pixel_mm = 1,5", "line 1"),
        ("pixel_mm = nan", "from 0.5 to 2.5"),
        ("matcher = 3", "one of fused"),
        ("[depth]\npixel_mm = 1", "no sections"),
        ("crop = 'box'\nCrop = 'sphere'", "twice"),
        ("crop = 'box'".encode("utf-16"), "UTF-8"),
    ],
)
def test_bad_files_name_the_file_and_the_cause(load, content, cause):
    with pytest.raises(FaceviewerError, match=f"s.toml.*{cause}"):
        load(content)


def test_the_manual_lists_every_setting_with_its_default():
    manual = (Path(__file__).parents[2] / "docs/settings.md").read_text(encoding="utf-8")
    for name, value in asdict(Settings()).items():
        shown = f"{value:g}" if isinstance(value, float) else f"`{value}`" if value else "Empty"
        assert f"| `{name}` | {shown} |" in manual
