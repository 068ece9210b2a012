import os
import shutil
import sys
from dataclasses import replace
from pathlib import Path

import pytest

import faceviewer as fv
from faceviewer.core.project import Relabelling
from faceviewer.storage import last_work
from tests.pipeline.samples import bulky_row


def project_in(folder):
    for name in ("scans", "gallery"):
        (folder / name).mkdir(parents=True)
    (folder / "ours.npz").touch()
    return fv.Project(
        "recognise",
        scans=(folder / "scans",),
        gallery=folder / "gallery",
        reviewed=(Relabelling(folder / "gallery/a.ply", 'Zoë "Z"'),),
        settings=fv.Settings(matcher="pca", model=str(folder / "ours.npz")),
        evaluation=fv.StudySetup("roles", database=folder, variants=(), parts=True),
    )


@pytest.mark.parametrize("name", ["study.project", "projects/study.project"])
def test_a_project_survives_moving_its_folder(tmp_path, name):
    fv.save_project(tmp_path / "before" / name, project_in(tmp_path / "before"))
    (tmp_path / "before").rename(tmp_path / "after")
    loaded = fv.load_project(tmp_path / "after" / name)
    assert not loaded.missing()
    shutil.rmtree(tmp_path / "after")
    assert replace(loaded, reviewed=()) == replace(project_in(tmp_path / "after"), reviewed=())


def test_what_lies_outside_is_still_found_when_only_the_project_moves(tmp_path):
    project = project_in(tmp_path / "data")
    fv.save_project(tmp_path / "a/study.project", project)
    (tmp_path / "a").rename(tmp_path / "data/scans/deep")
    assert fv.load_project(tmp_path / "data/scans/deep/study.project") == project


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_odd_and_missing_paths_come_back_as_they_were(tmp_path):
    scans = tmp_path / os.fsdecode(b"Zo\xeb\n.ply"), tmp_path / "~", Path(r"D:\scans\a.ply")
    fv.save_project(tmp_path / "a.project", fv.Project(scans=scans))
    assert fv.load_project(tmp_path / "a.project").missing() == list(scans)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("version = 2\nlater = 1", "newer faceviewer"),
        ("", "not a project"),
        ("version = 1\ngalery = 'g'", "Did you mean gallery"),
        ("version = 1\ngallery = 3", "gallery is 3, but must be a path"),
        ("version = 1\ngallery = ''", "must be a path"),
        ("version = 1\nworkspace = 'play'", "one of inspect"),
        ("version = 1\nsettings = 'a.toml'", r"a section, \[settings\]"),
        ("version = 1\nreviewed = [{subject = 'A'}]", "has no scan"),
        ("version = 1\n[settings]\npixel_mm = 90", "from 0.5 to 2.5"),
        ("version = 1\n[evaluation]\nparts = 'yes'", "true or false"),
        ("version = 1\n[evaluation]\nvariants = ['fusd']", "Did you mean fused"),
        ("version = 1\n[settings]\nmatcher = 'mine:f'", "never runs code"),
        ("version = 1\n[settings]\nregistration = 'mine:f'", "never runs code"),
        ("version = 1\n[evaluation]\nvariants = ['mine:f']", "never runs code"),
        ("version = 1\n[evaluation]\nsweep_values = 'pca, mine:f'", "never runs code"),
        ("gallery = [", "not valid TOML"),
    ],
)
def test_a_faulty_project_is_refused_by_name_and_cause(tmp_path, text, cause):
    (tmp_path / "a.project").write_text(text)
    with pytest.raises(fv.FaceviewerError, match=f"a.project.*{cause}"):
        fv.load_project(tmp_path / "a.project")


def test_names_of_code_are_left_out_so_that_the_file_opens(tmp_path):
    setup = fv.StudySetup(variants=("pca", "mine:f"), sweep_setting="matcher", sweep_values="a:b")
    project = fv.Project(settings=fv.Settings(matcher="mine:f"), evaluation=setup)
    fv.save_project(tmp_path / "a.project", project)
    expected = fv.Project(evaluation=fv.StudySetup(variants=("pca",)))
    assert fv.load_project(tmp_path / "a.project") == expected


def test_saving_replaces_only_a_project_that_this_release_knows(tmp_path):
    fv.GalleryFile(tmp_path / "gallery.project", create=True)
    (tmp_path / "newer.project").write_text("version = 2")
    (tmp_path / "scan.ply").write_text("ply")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for path in before:
        with pytest.raises(fv.FaceviewerError, match="name"):
            fv.save_project(path, fv.Project())
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_removing_a_person_forgets_the_last_scans_but_not_the_settings(tmp_path, home):
    gallery = fv.GalleryFile(tmp_path / "people.gallery", create=True)
    gallery.add([bulky_row("Ada", 1)])
    project = replace(
        project_in(tmp_path / "Ada"), gallery=gallery.path, settings=fv.PRESETS["paper"]
    )
    last_work.save_last_work(project)
    assert last_work.load_last_work() == project
    gallery.remove_person("Ada")
    kept = fv.Project("recognise", gallery=gallery.path, settings=project.settings)
    assert last_work.load_last_work() == kept
    fv.forget_last_work()
    assert not list((home / "config").iterdir())
