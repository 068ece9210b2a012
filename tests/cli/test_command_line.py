import json
import re
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import faceviewer as fv
from faceviewer.cli import COMMANDS, main
from faceviewer.core.geometry import apply
from faceviewer.io.ply import write_ply
from faceviewer.registration.result import LANDMARK_NAMES
from tests.people import frame_with

DOCS = Path(__file__).parents[2] / "docs"
EVERY_COMMAND = [name.split() for name in COMMANDS]


@pytest.fixture
def run(capsys, samples, monkeypatch):
    """Run a command in the samples' folder."""
    monkeypatch.chdir(samples)

    def run(*words):
        with pytest.raises(SystemExit) as stop:
            main([str(word) for word in words])
        out, err = capsys.readouterr()
        lines = out.splitlines() if "--json" in words else []
        records = [json.loads(line, parse_constant=pytest.fail) for line in lines]
        return SimpleNamespace(status=stop.value.code, out=out, err=err, records=records)

    return run


@pytest.mark.parametrize(
    ("line", "shown", "spared"),
    [("--help", "evaluate", "numpy"), ("gallery list g", "Person", "scipy")],
)
def test_a_quick_command_loads_nothing_heavy(tmp_path, line, shown, spared):
    fv.GalleryFile(tmp_path / "g", create=True)
    words = [tmp_path / word if word == "g" else word for word in line.split()]
    command = [sys.executable, "-X", "importtime", "-m", "faceviewer", *words]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "typer" in loaded and shown in done.stdout
    assert not loaded & {"PySide6", "vtkmodules", "numba", spared}


@pytest.mark.parametrize("words", EVERY_COMMAND, ids=" ".join)
def test_every_command_takes_settings_and_is_in_the_manual(run, words):
    options = set(re.findall(r"(?m)^  (--[a-z-]+)", run(*words, "--help").out))
    manual = (DOCS / "commands.md").read_text(encoding="utf-8")
    assert {"--settings", "--preset"} <= options
    assert f"faceviewer {' '.join(words)}" in manual
    assert not [option for option in options if option not in manual]


def test_inspect_prints_a_line_for_each_scan_failed_ones_too(run):
    done = run("inspect", "stranger.ply", "broken.ply", "noise.ply", "--json")
    good, broken, noise = done.records
    assert done.status == 1
    assert (good["file"], good["status"], good["problems"]) == ("stranger.ply", "ok", [])
    assert set(good["landmarks"]) == set(LANDMARK_NAMES)
    tip = apply(np.array(good["transform"]), np.array(good["landmarks"]["nose_tip"]))
    assert tip == pytest.approx([0, 0, 0], abs=1e-3)
    assert list(good["variance_deg"]) == ["xz", "yz", "xy"]
    assert np.shape(good["keypoints"]) == (9, 3)
    for record in (broken, noise):
        assert (record["status"], record["transform"]) == ("failed", None)
        assert record["keypoints"] == [None] * 9
        assert all(record["problems"][0][field] for field in ("stage", "message", "advice"))
        assert record["problems"][0]["message"].count(record["file"]) == 1
    assert len(run("inspect", "stranger.ply", "broken.ply", "noise.ply").out.splitlines()) == 3


def test_a_file_name_cannot_steer_the_terminal(run):
    assert "\x1b" not in run("inspect", "stranger.ply", "\x1b[2J.ply").out


def test_settings_apply_over_the_preset_in_any_position(run, tmp_path):
    (tmp_path / "s.toml").write_text("iso_depth_mm = 7")
    done = run(
        "--preset", "paper", "inspect", "stranger.ply", "--settings", tmp_path / "s.toml", "--json"
    )
    assert done.records[0]["keypoints"][1][2] == pytest.approx(-7, abs=0.01)
    (tmp_path / "s.toml").write_text(run("settings", "--preset", "paper").out)
    assert fv.load_settings(tmp_path / "s.toml") == fv.PRESETS["paper"]


@pytest.mark.usefixtures("home")
def test_commands_say_when_they_use_corrections(run):
    fv.save_corrections(fv.scan_key(fv.read_scan("stranger.ply")), fv.Corrections(iso_depth_mm=7))
    used = run("inspect", "stranger.ply", "--json")
    assert used.records[0]["corrected"] and "manual corrections for 1 scan" in used.err
    assert not run("inspect", "stranger.ply", "--json", "--no-corrections").records[0]["corrected"]
    listed = run("corrections", "list", "stranger.ply", "probes", "--json").records
    assert listed == [{"file": "stranger.ply", "iso_depth_mm": 7}]
    assert "1 scan" in run("corrections", "clear", "stranger.ply").out
    assert run("inspect", "stranger.ply").err == ""
    run("cache", "clear")
    assert run("cache", "info").out.startswith("0.0 MB")


def test_enroll_identify_and_manage(run, tmp_path):
    gallery = tmp_path / "people.gallery"
    done = run("enroll", gallery, "gallery")
    assert done.status == 0
    assert "Grouping by folders: 4 scans of 4 people\n  Ada: neutral.ply" in done.out
    assert run("enroll", gallery, "probes/Ben", "broken.ply", "--subject", "Ben").status == 1

    done = run("identify", gallery, "probes/Ada", "stranger.ply", "noise.ply", "--top", 3, "--json")
    assert (done.status, [record["match"] for record in done.records]) == (1, ["Ada", None, None])
    assert [len({c["subject"] for c in r["candidates"]}) for r in done.records] == [3, 3, 0]
    distances = [candidate["distance"] for candidate in done.records[0]["candidates"]]
    assert distances == sorted(distances)
    assert "no match" in run("identify", "gallery", "stranger.ply").out

    for words in (
        ["rename", "Ada", "Ava"],
        ["move", 3, "Ava"],
        ["remove", "Dee"],
        ["remove", "--scan", 2],
    ):
        assert run("gallery", words[0], gallery, *words[1:]).status == 0
    people = run("gallery", "list", gallery, "--json").records
    assert people == [{"subject": "Ava", "scans": 2}, {"subject": "Ben", "scans": 1}]
    assert "turned.ply" in run("gallery", "list", gallery, "--scans").out


def test_evaluate_prints_one_object_as_the_api_does(run, tmp_path):
    probes = shutil.copytree("probes", tmp_path / "probes")
    shutil.copy("broken.ply", probes / "Ada")
    done = run("evaluate", "gallery", probes, "--compare", "pca", "--json")
    (record,) = done.records
    same = fv.evaluate("gallery", probes)
    assert (done.status, record["rank1"], record["cmc"]) == (1, 0.8, [0.8] * 4)
    assert (record["eer"], record["vr_at_far_0.001"]) == (same.eer, same.vr_at_far)
    assert record["counts"] == same.counts
    assert [failure["file"] for failure in record["failed"]] == [str(probes / "Ada/broken.ply")]
    assert [other["matcher"] for other in record["compared"]] == ["pca"]
    assert "Too few pairs" in done.err
    assert re.search(r"Rank-1 +100%", run("evaluate", "gallery", "probes").out)


def test_export_and_landmarks(run, tmp_path):
    words = ("export", "probes", "--out", tmp_path, "--parts", "scan,transform")
    assert run(*words).status == 0
    assert len(list(tmp_path.glob("*/turned.registered.ply"))) == 4
    assert (run(*words).status, run(*words, "--overwrite").status) == (2, 0)
    assert run("landmarks", "stranger.ply", "--out", tmp_path, "--format", "pp").status == 0
    done = run("landmarks", "stranger.ply", "--against", tmp_path / "stranger.pp", "--json")
    assert done.records[0]["errors_mm"]["nose_tip"] == pytest.approx(0, abs=0.01)


def test_with_no_command_the_window_opens(run, monkeypatch):
    calls = []
    monkeypatch.setattr("faceviewer.cli.view.launch", lambda start: calls.append(start) or 0)
    assert run().status == 0
    run("--preset=paper", "--workspace", "present", "stranger.ply", "--gallery", "gallery")
    named = fv.Project("present", settings=fv.PRESETS["paper"])
    assert [(start.scan, start.gallery, start.project) for start in calls] == [
        (None, None, fv.Project()),
        (Path.cwd() / "stranger.ply", Path("gallery"), named),
    ]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("inspect", "Missing argument"),
        ("inspect nowhere --json", "does not exist"),
        ("inspect stranger.ply --preset best", "default, variance, paper"),
        ("inspect stranger.ply --settings none.toml", "cannot be read"),
        ("inspct", "Did you mean the command inspect"),
        ("identify none.gallery stranger.ply --json", "no gallery at"),
        ("identify gallery stranger.ply --matcher best", "one of fused"),
        ("identify gallery stranger.ply --top 0", "--top"),
        ("identify stranger.ply probes --matcher ssd", "at least two"),
        ("identify broken.ply probes", "No scan of the gallery"),
        ("enroll stranger.ply probes", "named like a scan"),
        ("enroll gallery probes", "is a folder"),
        ("evaluate gallery --json", "leaves no probes"),
        ("evaluate . --protocol best", "leave-one-out"),
        ("evaluate gallery probes --scores", "--out"),
        ("gallery remove none.gallery", "names or --scan"),
        ("fit-model gallery --out gallery/Ada/neutral.ply --overwrite", "is an input"),
    ],
)
def test_when_nothing_can_be_done_it_says_why_and_exits_2(run, line, cause):
    done = run(*line.split())
    assert done.status == 2 and cause in done.err
    assert not done.records


def test_identify_says_how_strong_a_match_is_or_why_there_is_none(run):
    member, stranger = run("identify", "gallery", "probes/Ada", "stranger.ply", "--json").records
    assert (member["outcome"], member["strength"]) == ("match", "very strong")
    assert (stranger["outcome"], stranger["strength"]) == ("unknown", None)
    assert member["likelihood_ratio"] > 1e6 > 1 > stranger["likelihood_ratio"]
    assert "no match (unknown person)" in run("identify", "gallery", "stranger.ply").out


def test_two_faces_side_by_side_are_listed_and_neither_is_enrolled(run, tmp_path):
    scan = tmp_path / "Ada" / "two.ply"
    write_ply(scan, frame_with({0: (-110, 0, -700), 1: (130, 0, -705)}))
    (record,) = run("inspect", scan, "--json").records
    assert (record["status"], len(record["faces"])) == ("warning", 2)
    assert record["sensor"]["noise_mm"] > 0.4
    assert run("identify", "gallery", scan, "--json").records[0]["match"] is None
    done = run("enroll", tmp_path / "people.gallery", scan, "--subject", "Ada")
    assert done.status == 2
    assert "unclear which to enrol" in done.out
    assert not fv.GalleryFile(tmp_path / "people.gallery").scans()


def test_a_contradiction_is_held_back_confirmed_and_found_by_the_audit(run, tmp_path):
    gallery = tmp_path / "people.gallery"
    run("enroll", gallery, "gallery")
    assert run("gallery", "audit", gallery).status == 0
    wrong = ["enroll", gallery, "stranger.ply", "--subject", "Ada"]
    done = run(*wrong)
    assert done.status == 2 and "held back" in done.out and "--confirm" in done.err
    assert run("identify", gallery, "stranger.ply", "--json").records[0]["match"] is None
    assert run(*wrong, "--confirm").status == 0
    done = run("gallery", "audit", gallery, "--json")
    (found,) = done.records
    assert (done.status, found["kind"]) == (1, "different face")
    assert {found["scan"]["id"], found["other"]["id"]} == {1, 5}


def test_the_commands_say_that_a_stored_face_was_corrected(run, home, tmp_path):
    gallery, key = tmp_path / "g", fv.scan_key(fv.read_scan("gallery/Ada/neutral.ply"))
    fv.save_corrections(key, fv.Corrections(nudge_deg=(4, 0, 0)))
    run("enroll", gallery, "gallery")
    for words in (["gallery", "list", gallery], ["gallery", "list", gallery, "--scans"]):
        assert run(*words).out.count("corrected by hand") == 1
    for options, is_used in (([], True), (["--no-corrections"], False)):
        done = run("identify", gallery, "probes/Ada", "--json", *options)
        assert done.records[0]["candidates"][0]["corrected"] is is_used
        assert ("manual corrections" in done.err) is is_used


@pytest.mark.parametrize("whole_file", [False, True])
@pytest.mark.parametrize("depth_mm", [16, 20, 30])
def test_a_stated_iso_depth_is_used(run, tmp_path, depth_mm, whole_file):
    text = run("settings").out if whole_file else "iso_depth_mm = 12.0"
    (path := tmp_path / "s.toml").write_text(text.replace("_mm = 12.0", f"_mm = {depth_mm}"))
    (record,) = run("inspect", "stranger.ply", "--settings", path, "--json").records
    depths_mm = [-point[2] for point in record["keypoints"][1:] if point]
    assert depths_mm == pytest.approx([depth_mm] * max(len(depths_mm), 4))
    assert record["iso_depth_mm"] == depth_mm


def test_a_home_that_cannot_be_written_stops_no_inspection(run, tmp_path, monkeypatch):
    (tmp_path / "a file").touch()
    monkeypatch.setenv("FACEVIEWER_HOME", str(tmp_path / "a file" / "home"))
    for options in (["--no-cache"], []):
        assert run("inspect", "stranger.ply", *options).status == 0
