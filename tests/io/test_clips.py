"""Clips as folders: reading, recording, and counting as one scan."""

import json
import shutil

import numpy as np
import pytest
from PIL import Image

import faceviewer as fv
from faceviewer.core.frames import FrameSource
from faceviewer.gallery.members import is_gallery_file
from faceviewer.io import limits
from faceviewer.io.clips import is_clip
from faceviewer.io.export import export_names
from faceviewer.io.protection import check_outputs
from faceviewer.io.reading import includes_files, notices_of
from faceviewer.pipeline import batch

CAMERA = {"fx": 50, "fy": 50, "cx": 15.5, "cy": 11.5, "depth_unit_mm": 1, "fps": 10}


def save_depth(path, value, shape=(24, 32)):
    depth = np.full(shape, value, "u2")
    depth[0, 0] = 0
    if path.suffix == ".npy":
        np.save(path, depth)
    else:
        Image.fromarray(depth).save(path)


def make_clip(folder, names=("0.png", "1.png", "2.png"), **fields):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "intrinsics.json").write_text(json.dumps(CAMERA | fields))
    for place, name in enumerate(names):
        save_depth(folder / name, 500 + place)
    return folder


def depths(clip):
    return [frame.depth_mm[1, 1] for frame in clip]


def test_frames_of_any_format_come_in_the_order_of_their_numbers(tmp_path):
    names = ["f1.png", "F2.PNG", "f9.tiff", "f10.pgm", "f100.npy"]
    clip = fv.open_clip(make_clip(tmp_path, names, depth_unit_mm=2))
    assert depths(clip) == [1000, 1002, 1004, 1006, 1008]
    assert (clip[-1].number, clip[-1].time_s, clip[0].depth_mm.dtype) == (4, 0.4, np.float32)
    assert np.isnan(clip[0].depth_mm).sum() == 1
    with pytest.raises(IndexError):
        clip[5]


def test_side_files_are_not_frames(tmp_path):
    make_clip(tmp_path)
    for name in ("0.colour.png", *(f"rgb{number}.png" for number in range(5))):
        Image.new("RGB", (32, 24)).save(tmp_path / name)
    for name in ("1.depth.tif", "._2.png", "ir0.png", "ir1.png", "ir2.png"):
        save_depth(tmp_path / name, 9)
    assert depths(fv.open_clip(tmp_path)) == [500, 501, 502]
    assert fv.find_scans(tmp_path) == [tmp_path]


def test_a_frame_may_have_its_own_intrinsics_and_size(tmp_path):
    make_clip(tmp_path, width=32, height=24)
    save_depth(tmp_path / "1.png", 300, (48, 64))
    (tmp_path / "1.json").write_text('{"fx": 100, "fy": 100, "cx": 31.5, "cy": 23.5}')
    (tmp_path / "2.json").write_text('{"depth_unit_mm": 2}')
    clip = fv.open_clip(tmp_path)
    assert [frame.intrinsics.fx for frame in clip] == [50, 100, 50]
    assert depths(clip) == [500, 300, 1004]


def test_the_folder_may_state_only_the_rate(tmp_path):
    make_clip(tmp_path, ["0.png"], fx=None, fy=None)
    with pytest.raises(fv.FaceviewerError, match="intrinsics.json, fx, fy"):
        fv.open_clip(tmp_path)
    (tmp_path / "0.json").write_text(json.dumps(CAMERA))
    assert depths(fv.open_clip(tmp_path)) == [500]


@pytest.mark.parametrize("kept", [0, 20, 70])
def test_a_damaged_frame_does_not_lose_the_clip(tmp_path, kept):
    frame = make_clip(tmp_path) / "0.png"
    frame.write_bytes(frame.read_bytes()[:kept])
    bad, *good = fv.open_clip(tmp_path)
    assert "0.png cannot be read" in bad.fault and np.isnan(bad.depth_mm).all()
    assert depths(good) == [501, 502] and bad.depth_mm.shape == (24, 32)


@pytest.mark.parametrize("fps", [0, -1, "fast", True, [30], float("nan"), float("inf")])
def test_a_bad_rate_is_refused_once(tmp_path, fps):
    assert fv.find_scans(make_clip(tmp_path, fps=fps)) == [tmp_path]
    with pytest.raises(fv.FaceviewerError, match="is not a frame rate"):
        fv.open_clip(tmp_path)


def test_what_cannot_be_opened_says_why(tmp_path, monkeypatch):
    (make_clip(tmp_path / "cut") / "intrinsics.json").write_text('{"fps": 30, "fx"')
    make_clip(tmp_path / "empty", [])
    make_clip(tmp_path / "long")
    make_clip(tmp_path / "stills", fps=None)
    monkeypatch.setattr(limits, "MAX_FRAMES", 2)
    causes = {"cut": "not JSON", "empty": "no frames", "long": "limit of 2 frames"}
    for name, cause in (causes | {"stills": "not a clip", "absent": "no such"}).items():
        assert is_clip(tmp_path / name) == (name in causes)
        with pytest.raises(fv.FaceviewerError, match=cause):
            fv.open_clip(tmp_path / name)
    assert not is_clip("a\0b") and not is_clip("x" * 5000)


def test_pictures_that_are_not_numbered_stay_scans(tmp_path):
    make_clip(tmp_path, ["ada.png", "ben.png"])
    assert [path.name for path in fv.find_scans(tmp_path)] == ["ada.png", "ben.png"]


def test_a_clip_remarks_on_an_unstated_unit(tmp_path):
    assert not notices_of(make_clip(tmp_path))
    assert "No depth unit" in notices_of(make_clip(tmp_path, depth_unit_mm=None))[0].message


class Unplugged(FrameSource):
    name, fps = "Unplugged", 10.0
    lens = fv.Intrinsics(50, 51, 15, 12, 0.1, (0.1, 0.02, 0.001, 0.002, 0.03, 0, 0, 0), 0.1)
    steps = np.random.default_rng(0).integers(3000, 65000, (24, 32)).astype("f4")
    steps[3, 4] = np.nan
    frames = [
        fv.Frame(steps * np.float32(0.1), lens, 4, 0.4),
        fv.Frame(steps * np.float32(0.37), lens, 5, 0.5),
        fv.Frame(steps[:12, :16] / 4, fv.Intrinsics(25, 25, 8, 6, unit_mm=0.25), 9, 0.9),
    ]

    def __iter__(self):
        yield from self.frames
        raise fv.CameraError("The cable is out.")


def test_what_was_recorded_before_a_camera_is_lost_is_a_clip(tmp_path):
    with pytest.raises(fv.CameraError, match="cable is out. What was recorded is kept"):
        fv.record(Unplugged(), tmp_path / "take")
    clip = fv.open_clip(tmp_path / "take")
    assert [frame.time_s for frame in clip] == [0, 0.1, 0.5] and not clip.is_synthetic
    for read, written in zip(clip, Unplugged.frames, strict=True):
        got, wanted = (frame.intrinsics.unproject(frame.depth_mm) for frame in (read, written))
        np.testing.assert_allclose(got, wanted, rtol=1e-6)
        assert read.intrinsics.unit_mm == written.intrinsics.unit_mm
    assert (clip.path / "000000.png").exists()


def test_recording_stops_at_its_limit_and_replaces_nothing(tmp_path):
    assert len(fv.record(Unplugged(), tmp_path, seconds=0.3)) == 2
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for taken in (tmp_path, tmp_path / "intrinsics.json"):
        with pytest.raises(fv.FaceviewerError, match="never replaces"):
            fv.record(Unplugged(), taken, frames=1)
    assert before == {path: path.read_bytes() for path in tmp_path.iterdir()}


@pytest.mark.parametrize(
    "subjects",
    [
        {"gallery/s0001/neutral1": "s0001", "probes/s0001/beard": "s0001"},
        {"gallery/alice": "alice", "gallery/Dr. Bo": "Dr. Bo", "gallery/cy/monday": "cy"},
        {"gallery/001": "001", "gallery/002": "002"},
        {"ada/take1": "ada", "ada/take2": "ada", "ben/smile": "ben"},
    ],
)
def test_a_clip_is_one_scan_of_its_subject_however_it_is_reached(tmp_path, subjects):
    expected = {make_clip(tmp_path / name): subject for name, subject in subjects.items()}
    for given in (tmp_path, list(expected)):
        assert {scan.path: scan.subject for scan in fv.group_scans(given).scans} == expected


def test_a_frame_that_is_named_is_a_scan_and_a_dot_gets_its_name(tmp_path, monkeypatch):
    clip = make_clip(tmp_path / "ada")
    assert fv.find_scans(clip / "1.png") == [clip / "1.png"]
    assert len(fv.read_scan(clip / "1.png").points) == 24 * 32 - 1
    monkeypatch.chdir(clip)
    assert [path.name for path in fv.find_scans(".")] == ["ada"]


def labelled(folder, rows, given=None):
    (folder / "list.csv").write_text("\n".join(["file,subject,role,yaw,pitch,roll", *rows]))
    grouping = fv.group_scans(folder if given is None else given, manifest=folder / "list.csv")
    assert not grouping.notes
    return {s.path.relative_to(folder).as_posix(): s.conditions["yaw"] for s in grouping.scans}


def test_a_manifest_may_list_a_clip_or_each_frame(tmp_path):
    one, two = make_clip(tmp_path / "one"), make_clip(tmp_path / "two")
    rows = [*(f"one/{n}.png,Ada,,{n}0,0,0" for n in (2, 0, 1)), "two/,Ben,,90,0,0"]
    assert labelled(tmp_path, rows) == labelled(tmp_path, rows, []) == {"one": "00", "two": "90"}
    assert labelled(tmp_path, rows, one) == {"one": "00"}
    assert labelled(tmp_path, rows, one / "1.png") == {"one/1.png": "10"}
    truth = fv.read_truth(tmp_path).scans
    assert {path: round(truth[path].rotation[0, 0], 3) for path in truth} == {one: 1, two: 0}


@pytest.mark.parametrize("labels", [["Ada,"], ["Ada,", "Ada,", "Ben,"], ["A,gallery", "A,", "A,"]])
def test_frames_that_a_manifest_tells_apart_are_not_merged(tmp_path, labels):
    make_clip(tmp_path / "one")
    rows = [f"one/{n}.png,{label},0,0,0" for n, label in enumerate(labels)]
    assert list(labelled(tmp_path, rows)) == [f"one/{n}.png" for n in range(len(labels))]


def test_any_change_to_a_clip_changes_its_stamp(tmp_path, monkeypatch):
    monkeypatch.setattr(batch, "SETTLED_S", 0)
    clip = make_clip(tmp_path)
    stamps = [batch._stamp(clip)]
    assert stamps == [batch._stamp(clip)] and not includes_files(clip)
    for change in (
        lambda: save_depth(clip / "1.png", 700, (48, 64)),
        lambda: shutil.copy(clip / "0.png", clip / "3.png"),
        (clip / "0.png").unlink,
        lambda: (clip / "2.json").write_text("{}"),
        lambda: (clip / "intrinsics.json").write_text(json.dumps(CAMERA | {"fx": 500})),
    ):
        change()
        stamps.append(batch._stamp(clip))
    assert len(set(stamps) - {None}) == 6


def test_exports_are_named_after_a_clip_and_stay_out_of_its_frames(tmp_path):
    clips = [make_clip(tmp_path / name) for name in ("take.1", "take.2")]
    assert list(export_names(clips).values()) == ["take.1", "take.2"]
    for name in ("0.png", "7.png", "intrinsics.json"):
        with pytest.raises(fv.FaceviewerError, match="Write elsewhere"):
            check_outputs([clips[0] / name], overwrite=True)


def test_a_gallery_that_is_named_like_a_recording_is_still_one(tmp_path):
    from tests.pipeline.samples import bulky_row

    gallery = tmp_path / "people.db3"
    assert is_gallery_file(gallery)
    fv.GalleryFile(gallery, create=True).add([bulky_row("Ada", 1)])
    assert is_gallery_file(gallery) and fv.find_scans(tmp_path) == []
