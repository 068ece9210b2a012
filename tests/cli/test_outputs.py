"""What the commands write: never over users' data, never half, and never read back as input."""

import json
import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pytest

from faceviewer.cli.tally import Tally
from faceviewer.datasets.finding import find_scans
from faceviewer.io.export import PARTS
from faceviewer.io.landmarks import write_landmarks
from faceviewer.pipeline import source
from tests.cli.test_command_line import run  # noqa: F401
from tests.io import samples as files
from tests.io.test_textures import PIXELS, TEXTURED

# ruff: noqa: F811 (the imported fixture is named again as an argument)


@pytest.fixture
def folder(samples, tmp_path):
    """Two scans, ada.ply and ben.ply."""
    (tmp_path / "d").mkdir()
    for name in ("Ada", "Ben"):
        shutil.copy(samples / "gallery" / name / "neutral.ply", tmp_path / f"d/{name.lower()}.ply")
    return tmp_path / "d"


@pytest.fixture
def read(monkeypatch):
    """The names of the scans that exports in this process have read."""
    names, read_scan = [], source.read_scan
    monkeypatch.setattr(
        source, "read_scan", lambda path: names.append(path.name) or read_scan(path)
    )
    return names


@pytest.fixture
def interrupted(run, monkeypatch):
    """Run a command, with Ctrl+C once its first scan is done."""

    def press(*_, **__):
        raise KeyboardInterrupt

    def start(*words):
        with monkeypatch.context() as patch:
            patch.setattr(Tally, "scan", press)
            assert run(*words).status != 0

    return start


@pytest.mark.parametrize("below", ["", "results"])
def test_exports_among_the_scans_are_neither_scans_nor_the_truth(below, run, folder):
    scans = find_scans(folder)
    assert run("export", folder, "--out", folder / below).status == 0
    assert run("landmarks", folder, "--out", folder / below, "--format", "pp").status == 0
    assert find_scans(folder) == scans
    records = run("landmarks", folder, "--json").records
    assert [(record["against"], record["errors_mm"]) for record in records] == [(None, {})] * 2
    assert run("export", folder, "--out", folder / below, "--overwrite").status == 0


def test_an_export_whose_source_is_not_in_the_search_is_a_scan(run, folder):
    run("export", folder / "ada.ply", "--out", folder / "results")
    (folder / "ada.ply").write_bytes(b"someone else's")
    assert folder / "results/ada.registered.ply" in find_scans(folder)


def test_their_landmarks_are_found_behind_ours_and_the_unpaired_are_named(run, folder):
    scan = folder / "ada.ply"
    run("export", scan, "--out", folder)
    assert "our own export" in run("landmarks", scan).out
    tip = np.array(run("landmarks", scan, "--json").records[0]["landmarks"]["nose_tip"])
    write_landmarks(folder / "ada.csv", {"pronasale": tip + (3, 0, 4), "columella": tip})
    (record,) = run("landmarks", scan, "--json").records
    assert record["errors_mm"] == {"pronasale": pytest.approx(5)}
    assert (record["unpaired"], record["status"]) == (["columella"], "ok")
    assert "not paired: columella" in run("landmarks", scan).out

    write_landmarks(folder / "ada.csv", {"pronasale": tip + (0, 0, 50)}, overwrite=True)
    said = run("landmarks", scan).out
    assert said.startswith("warning") and "off the surface, by up to 50 mm (pronasale)" in said


@pytest.mark.parametrize(("command", "each"), [("export", len(PARTS)), ("landmarks", 1)])
def test_an_interrupted_run_leaves_whole_sets_and_resumes(
    command, each, run, interrupted, read, folder
):
    out = folder.parent / "out"
    interrupted(command, folder, "--out", out)
    assert sorted(path.name[:3] for path in out.iterdir()) == ["ada"] * each + ["unf"]
    assert run(command, folder, "--out", out, "--preset", "paper").status == 2

    read.clear()
    done = run(command, folder, "--out", out, "--json")
    assert (done.status, len(done.records), read) == (0, 2, ["ben.ply"])
    assert sorted(path.name[:3] for path in out.iterdir()) == ["ada"] * each + ["ben"] * each


def test_resuming_redoes_a_changed_scan_and_keeps_an_edited_file(run, interrupted, read, folder):
    words = ("export", folder, "--out", folder.parent / "out")
    interrupted(*words)
    (folder / "ada.ply").write_bytes((folder / "ben.ply").read_bytes() + b"\n")
    interrupted(*words)
    assert read == ["ada.ply"] * 2

    edited = folder.parent / "out/ada.keypoints.csv"
    edited.write_text("mine")
    assert run(*words).status == 2 and edited.read_text() == "mine"


def test_stopped_workers_leave_no_hidden_files(interrupted, folder):
    interrupted("export", folder, "--out", folder.parent / "out", "--workers", 2)
    assert not list((folder.parent / "out").rglob(".*"))


def test_no_output_replaces_what_cannot_be_made_again(run, folder, monkeypatch):
    monkeypatch.setattr("faceviewer.cli.view.launch", lambda *_: 0)
    contents = {
        "depth.png": files.picture(np.ones((4, 4), np.uint16)),
        "intrinsics.json": json.dumps({"fx": 9, "fy": 9, "cx": 2, "cy": 2}).encode(),
        "ada.landmarks.csv": b"name,x,y,z\npronasale,1,2,3\n",
        "ben.pp": b"<PickedPoints/>",
        "corners.ply": TEXTURED["corners.ply"].encode(),
        "Skin.png": files.picture(PIXELS),
        "earlier.png": files.picture(PIXELS),
    }
    monkeypatch.chdir(folder)
    for name, content in contents.items():
        (folder / name).write_bytes(content)
    with closing(sqlite3.connect("people.gallery")) as database:
        database.execute("CREATE TABLE people (name)")
    before = {path: path.read_bytes() for path in folder.iterdir()}

    for words in (
        "depth.png --screenshot depth.png",
        "ada.ply --screenshot depth.png",
        "corners.ply --screenshot Skin.png",
        ". --screenshot Skin.png",
        "export ada.ply --out . --overwrite",
        "landmarks ben.ply --against ada.landmarks.csv --out . --format pp --overwrite",
        "fit-model ada.ply --overwrite --out ben.ply",
        "fit-model ada.ply --overwrite --out intrinsics.json",
        "fit-model ada.ply --overwrite --out people.gallery",
    ):
        done = run(*words.split())
        assert done.status == 2 and "never replaced" in done.err, words
    assert {path: path.read_bytes() for path in folder.iterdir()} == before
    assert run("corners.ply", "--screenshot", "earlier.png").status == 0


def test_inspect_names_a_missing_library(run, tmp_path):
    (tmp_path / "a.obj").write_text(TEXTURED["a.obj"])
    assert "my skin.mtl is missing" in run("inspect", tmp_path / "a.obj").out
