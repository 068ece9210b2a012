"""To the commands, a clip is one scan."""

# ruff: noqa: F811

from pathlib import Path

import pytest

import faceviewer as fv
from faceviewer.datasets.simulated_camera import SimulatedCamera
from tests.cli.test_command_line import run  # noqa: F401


@pytest.fixture
def clips(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for seed, (folder, person) in enumerate(
        [("gallery/Ada", 0), ("gallery/Ben/take.1", 1), ("probes/Ben/beard", 1)]
    ):
        fv.record(SimulatedCamera(person, paced=False, seed=seed), Path("clips", folder), frames=3)


def test_clips_are_enrolled_identified_and_exported(run, clips):
    assert run("enroll", "people.gallery", "clips/gallery").status == 0
    enrolled = fv.GalleryFile("people.gallery").scans()
    assert [(scan.subject, scan.name) for scan in enrolled] == [("Ada", "Ada"), ("Ben", "take.1")]
    (found,) = run("identify", "people.gallery", "clips/probes", "--json").records
    assert (Path(found["file"]), found["match"]) == (Path("clips/probes/Ben/beard"), "Ben")
    assert run("export", "clips/gallery", "--out", "out", "--parts", "transform").status == 0
    written = {path.as_posix() for path in Path("out").rglob("*.json")}
    assert written == {"out/Ada.transform.json", "out/Ben/take.1.transform.json"}


def test_track_prints_each_frame_in_order_as_inspect_would(run, clips):
    tracked = run("track", "clips/gallery/Ada", "--json")
    first = sorted(Path("clips/gallery/Ada").glob("*.png"))[0]
    (alone,) = run("inspect", str(first), "--json").records
    assert tracked.status == 0
    assert [(r["frame"], r["status"]) for r in tracked.records] == [(n, "ok") for n in range(3)]
    assert tracked.records[0]["landmarks"].keys() == alone["landmarks"].keys()
    for name, place in alone["landmarks"].items():
        assert tracked.records[0]["landmarks"][name] == pytest.approx(place, abs=2)
    first.write_bytes(b"")
    damaged = run("track", "clips/gallery/Ada", "--json")
    assert (damaged.status, [r["status"] for r in damaged.records]) == (1, ["failed", "ok", "ok"])
    assert run("track", "clips").status == 2
