import numpy as np
import pytest

from faceviewer.core.corrections import NO_CORRECTIONS, Corrections
from faceviewer.core.errors import FaceviewerError
from faceviewer.core.scan import Scan, scan_key
from faceviewer.storage.corrections import corrected_keys, load_corrections, save_corrections

POINTS = np.arange(12.0).reshape(4, 3)
EVERYTHING = Corrections(
    (1, 2, 3), ((4, 5, 6), (7, 8, 9)), (0.5, 0, -1), ((2, (10.5, -3)),), 9, 20, 11
)


@pytest.fixture(autouse=True)
def store(tmp_path, monkeypatch):
    monkeypatch.setenv("FACEVIEWER_HOME", str(tmp_path))
    return tmp_path / "data" / "corrections"


def test_the_key_follows_the_points_alone():
    key = scan_key(Scan(POINTS))
    assert (
        key == "c1cf690a555ad32239ae5a66622c76e2"
    )  # users' files hold keys, so this may never change
    assert scan_key(Scan(POINTS[::-1].astype("f4"), np.array([[0, 1, 2]]))) == key
    assert scan_key(Scan(POINTS + np.eye(4, 3) / 1000)) != key


def test_corrections_come_back_and_empty_ones_delete():
    save_corrections("ab", EVERYTHING)
    assert (load_corrections("ab"), corrected_keys()) == (EVERYTHING, ["ab"])
    assert load_corrections("cd") == NO_CORRECTIONS
    save_corrections("ab", NO_CORRECTIONS)
    assert corrected_keys() == []


def test_numpy_numbers_are_saved():
    save_corrections("ab", Corrections(nose_tip=tuple(np.float32([1, 2, 3]))))
    assert load_corrections("ab").nose_tip == (1, 2, 3)


def test_format_one_opens(store):
    store.mkdir(parents=True)
    (store / "ab.json").write_text(
        '{"version": 1, "nose_tip": [1, 2, 3], "eye_corners": [[4, 5, 6], [7, 8, 9]],'
        '"nudge_deg": [0.5, 0, -1], "keypoints": [[2, [10.5, -3]]], "iso_depth_mm": 9,'
        '"centre_radius_mm": 20, "petal_radius_mm": 11}'
    )
    assert load_corrections("ab") == EVERYTHING


@pytest.mark.parametrize(("text", "cause"), [('{"version": 2}', "newer"), ("[", "cannot be read")])
def test_newer_and_damaged_files_are_reported_and_never_replaced(store, text, cause):
    store.mkdir(parents=True)
    (store / "ab.json").write_text(text)
    with pytest.raises(FaceviewerError, match=cause):
        load_corrections("ab")
    with pytest.raises(FaceviewerError, match=cause):
        save_corrections("ab", EVERYTHING)
    assert (store / "ab.json").read_text() == text
