"""Commands on projects, and what a start of the window opens."""

# ruff: noqa: F811

from dataclasses import replace

import pytest

import faceviewer as fv
from faceviewer.core.folders import config_folder
from faceviewer.core.project import Relabelling
from faceviewer.storage.last_work import save_last_work
from tests.cli.test_command_line import run  # noqa: F401


@pytest.fixture
def start(run, monkeypatch):
    """What the window would open."""
    starts = []
    monkeypatch.setattr("faceviewer.cli.view.launch", lambda start: starts.append(start) or 0)
    return lambda *words: run(*words) and starts.pop()


@pytest.fixture
def last(samples, home):
    scan, settings = samples / "probes/Ada/turned.ply", fv.Settings(iso_depth_mm=14)
    project = fv.Project("recognise", (), scan, samples / "gallery", settings=settings)
    save_last_work(replace(project, file=samples / "study.project"))
    return project


def test_commands_take_settings_and_gallery_from_a_saved_project(run, tmp_path):
    file, paths = tmp_path / "a.project", ("--gallery", "gallery", "--probes", "probes")
    assert run("project", "save", file, "lost", *paths, "--matcher", "pca").status == 0
    assert run("project", "save", file).status == 2
    shown = run("project", "show", file, "--json")
    assert shown.status == 1 and shown.records[0]["missing"] == shown.records[0]["scans"]
    assert 'matcher = "pca"' in run("settings", "--project", file).out
    assert 'matcher = "ssd"' in run("--project", file, "settings", "--preset", "paper").out
    scan = "probes/Ben/turned.ply"
    for line in (["identify", scan, "--json"], ["evaluate", "--json"]):
        spelled_out = [line[0], "gallery", *line[1:-1], *["probes"] * (line[0] == "evaluate")]
        expected = run(*spelled_out, "--matcher", "pca", "--json")
        assert expected.status == 0
        assert run(*line, "--project", file).records == expected.records


def test_a_projects_evaluation_is_run_with_its_review(run, samples, tmp_path):
    review = (Relabelling(samples / "probes/Ada/turned.ply"),)
    setup = fv.StudySetup(
        gallery=samples / "gallery",
        probes=samples / "probes",
        variants=("pca",),
        sweep_setting="false_accept_rate",
        sweep_values="0.01, 0.1",
        reviewed=review,
    )
    fv.save_project(file := tmp_path / "a.project", fv.Project(evaluation=setup))
    (record,) = run("evaluate", "--project", file, "--json").records
    study = fv.evaluate_project(fv.load_project(file))
    assert [(each.label, len(each.probes)) for each in study.matchers] == [("pca", 3)]
    assert [row["value"] for row in record["sweep"]] == [0.01, 0.1]
    assert (record["matcher"], record["rank1"]) == ("pca", study.matchers[0].rank1)


def test_a_missing_gallery_is_named_and_not_created(run, tmp_path):
    project = fv.Project(gallery=tmp_path / "gone.gallery", probes=tmp_path)
    fv.save_project(tmp_path / "a.project", project)
    for line in (["identify", "stranger.ply"], ["evaluate"]):
        done = run(*line, "--project", tmp_path / "a.project")
        assert done.status == 2 and "gone.gallery" in done.err
    assert not project.gallery.exists()


def test_what_is_named_wins_over_the_last_work(start, last, samples):
    assert start().project == last and start().project.file == samples / "study.project"
    for words, changes in {
        "--preset default": {"settings": fv.Settings()},
        "--matcher pca": {"settings": replace(last.settings, matcher="pca")},
        "--workspace present": {"workspace": "present"},
        "--gallery probes": {"gallery": None, "workspace": "inspect"},
        "stranger.ply": {"current": None, "workspace": "inspect"},
    }.items():
        fv.forget_last_work()
        save_last_work(last)
        assert start(*words.split()).project == replace(last, **changes)


def test_a_screenshot_a_fresh_start_and_a_project_ignore_the_last_work(start, last, tmp_path):
    shot, fresh = start("--screenshot", tmp_path / "a.png"), start("--fresh")
    assert shot.project == fresh.project == fv.Project()
    assert not shot.remembers and fresh.set_aside == last
    fv.save_project(tmp_path / "a.project", fv.Project("present"))
    assert start(tmp_path / "a.project").project == fv.Project("present")


def test_bad_last_work_never_keeps_the_window_shut(start, last):
    assert [start().project for _ in range(3)] == [last, last, fv.Project()]  # none got going
    assert "did not finish" in start().trouble
    (config_folder() / "last.project").write_bytes(b"\xff")
    assert start().project == fv.Project() and "not reopened" in start().trouble
