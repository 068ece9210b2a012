import csv
import itertools
import json
import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from faceviewer.analysis.landmarks import compare_landmarks, landmarks_of
from faceviewer.core.errors import FaceviewerError
from faceviewer.core.geometry import apply
from faceviewer.core.scan import Scan
from faceviewer.datasets.finding import find_scans
from faceviewer.io.atomic import WouldOverwriteError
from faceviewer.io.export import PARTS, export_analysis, export_names
from faceviewer.io.landmarks import read_landmarks
from faceviewer.io.reading import read_scan
from faceviewer.model.synthetic import synthetic_scan
from faceviewer.pipeline.source import analyse
from tests.io.samples import POINTS


@pytest.fixture(scope="module")
def analysis():
    """A turned face in metres, so that the file's frame and the registered one differ fully."""
    scan = synthetic_scan(3, yaw_deg=20)
    return analyse(replace(scan, points=scan.points / 1000, units=None, source=Path("ada.ply")))


def test_the_exported_parts_agree_with_each_other(analysis, tmp_path):
    files = dict(zip(PARTS, export_analysis(analysis, tmp_path), strict=True))
    assert find_scans(tmp_path) == [tmp_path / "ada.registered.ply"]
    transform = np.array(json.loads(files["transform"].read_text())["transform"])
    registered = read_scan(files["scan"])
    assert_allclose(registered.points, apply(transform, analysis.scan.points), atol=1e-3)
    assert_array_equal(registered.triangles, analysis.scan.triangles)

    landmarks, keypoints = read_landmarks(files["landmarks"]), read_landmarks(files["keypoints"])
    assert_allclose(apply(transform, landmarks["nose_tip"]), 0, atol=1e-3)
    assert list(keypoints) == [f"c{number}" for number in range(1, 10)]
    assert_allclose(apply(transform, landmarks["c5"]), keypoints["c5"], atol=1e-3)

    with Image.open(files["depth"]) as image:
        grid, depth = json.loads(image.tag_v2[270]), np.asarray(image)
    x, y, z = keypoints["c5"]
    row, column = (grid["top_y_mm"] - y, x - grid["left_x_mm"]) / np.array(grid["pixel_mm"])
    assert depth[round(row), round(column)] == pytest.approx(z, abs=1.5)

    contour = np.loadtxt(files["contour"], delimiter=",", skiprows=1)
    assert_allclose(contour[contour[:, 0] == 0, 1:], analysis.contour.points_mm, atol=1e-3)
    curves = list(csv.DictReader(files["curves"].read_text().splitlines()))
    variances = [float(row["variance_mm2"]) for row in curves if row["plane"] == "yz"]
    assert_allclose(variances, analysis.sweep.curves[1].variances_mm2, atol=1e-3)


def test_nothing_is_replaced_without_asking(analysis, tmp_path, save):
    theirs = save("ada.curves.csv", "theirs")
    with pytest.raises(WouldOverwriteError):
        export_analysis(analysis, tmp_path)
    assert list(tmp_path.iterdir()) == [theirs]
    export_analysis(analysis, tmp_path, parts=["curves"], overwrite=True)
    assert theirs.read_text().startswith("plane,")


def test_an_input_is_never_replaced(analysis, tmp_path, save):
    scan = replace(analysis.scan, source=save("a.registered.ply"))
    with pytest.raises(FaceviewerError, match="is an input"):
        export_analysis(replace(analysis, scan=scan), tmp_path, "a", overwrite=True)


def test_ctrl_c_leaves_a_whole_set_or_none(analysis, tmp_path, monkeypatch):
    def interrupt_third(owner, name):
        real, calls = getattr(owner, name), itertools.count(1)

        def call(*arguments):
            if next(calls) == 3:
                raise KeyboardInterrupt
            return real(*arguments)

        monkeypatch.setattr(owner, name, call)

    for owner, name, count in ((os, "fsync", 0), (Path, "replace", len(PARTS))):
        interrupt_third(owner, name)
        with pytest.raises(KeyboardInterrupt):
            export_analysis(analysis, tmp_path)
        assert len(list(tmp_path.iterdir())) == count


def test_export_names_never_collide():
    scans = [Path("db", name) for name in ("a/x.ply", "b/x.ply", "b/x.obj", "b/X.OBJ", "y.abs.gz")]
    assert list(export_names(scans).values()) == ["a/x", "b/x.ply", "b/x.obj", "b/X.OBJ_", "y"]


def test_a_scan_without_a_face_exports_nothing(tmp_path):
    with pytest.raises(FaceviewerError, match="No face"):
        export_analysis(analyse(Scan(POINTS)), tmp_path)
    assert not list(tmp_path.iterdir())


def test_errors_are_in_millimetres_whoever_is_called_left(analysis):
    ours = landmarks_of(analysis)
    theirs = {
        "Nose tip": ours["nose_tip"] + (0.003, 0, 0.004),
        "Outer left eye corner": ours["eye_outer_right"] + (0, 0.02, 0),
        "mouth_left": ours["mouth_right"],
        "7": ours["chin"] + (0.002, 0, 0),
        "8": ours["chin"] + (0.004, 0, 0),
        "Nose saddle left": ours["nasion"],
    }
    pairs = compare_landmarks(analysis, theirs)
    assert [(pair.ours, pair.paired_by) for pair in pairs] == [
        ("nose_tip", "name"), ("eye_outer_right", "name"), ("mouth_left", "name"),
        ("chin", "distance"), (None, None), (None, None),
    ]  # fmt: skip
    assert [pairs[i].error_mm for i in (0, 1, 3)] == pytest.approx([5, 20, 2])
    assert pairs[2].error_mm > 30
