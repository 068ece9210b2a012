import json
import random

import numpy as np
import pytest
from numpy.testing import assert_allclose

from faceviewer.core.errors import FaceviewerError
from faceviewer.core.scan import Scan
from faceviewer.io.atomic import WouldOverwriteError
from faceviewer.io.failures import ReadError
from faceviewer.io.landmarks import (
    WRITABLE_SUFFIXES,
    find_landmark_file,
    read_landmarks,
    write_landmarks,
)
from tests.io.test_bad_files import ROUNDS, damaged

TIP, CHIN = [1.5, -20.0, 45.0], [1.0, -100.0, 20.0]
CONTROL_POINTS = [
    {"label": "Nose tip", "position": [1000 * value for value in TIP]},
    {"label": "ear", "position": "", "positionStatus": "undefined"},
    {"label": "Chin", "position": [1000 * value for value in CHIN], "positionStatus": "defined"},
]
MENPO = {
    "landmarks": {"points": [TIP, [None] * 3, CHIN]},
    "labels": [{"label": "Nose tip", "mask": [0]}, {"label": "Chin", "mask": [2]}],
}
FILES = {
    "a.lm3": "# 3D Landmark File\r\n*\r\nA note\r\n\r\n2 landmarks:\r\n"
    "Nose tip\r\n1.5 -20 45\r\nChin\r\n1 -100 20\r\n",
    "a.pp": '<!DOCTYPE PickedPoints>\n<PickedPoints><point name="Nose tip" z="45" x="1.5" y="-20"/>'
    '<point name="ear" x="0" y="0" z="0" active="0"/>'
    '<point x="1" y="-100" z="20" active="1" name="Chin"/></PickedPoints>',
    "a.mrk.json": json.dumps(
        {"markups": [{"coordinateUnits": ["um", "UCUM", "µm"], "controlPoints": CONTROL_POINTS}]}
    ),
    "a.fcsv": "# Markups fiducial file version = 4.11\n# CoordinateSystem = LPS\n"
    "# columns = id,x,y,z,ow,ox,oy,oz,vis,sel,lock,label,desc,associatedNodeID\n"
    'p1,1.5,-20,45,0,0,0,1,1,1,0,"Nose tip",,\np2,1,-100,20,0,0,0,1,1,1,0,Chin,,\n',
    "5.fcsv": "# columns = id,x,y,z,ow,ox,oy,oz,vis,sel,lock,label,desc,associatedNodeID\n"
    "1,1.5,-20,45,0,0,0,1,1,1,0,Nose tip,,,2,0\n2,0,0,0,0,0,0,1,1,1,0,ear,,,0,0\n"
    "3,1,-100,20,0,0,0,1,1,1,0,Chin,,,2,0\n",
    "slicer.csv": "label,l,p,s,defined\nNose tip,1.5,-20,45,1\near,0,0,0,0\nChin,1,-100,20,1\n",
    "2.ljson": json.dumps({"version": 2, **MENPO}),
    "3.ljson": json.dumps({"version": 3, "groups": {"face": MENPO}}),
    "a.csv": "name,x,y,z\nNose tip,1.5,-20,45\near,,,\nChin,1,-100,20\n",
    "b.CSV": "\ufeffPoints\n\nZ (mm);Label;X (mm);Y (mm)\n45;Nose tip;1,5;-20\n;;;\n20;Chin;1;-100",
    "c.csv": "Nose tip\t1,5\t-20\t45\nChin\t1\t-100\t20\n",
}


@pytest.mark.parametrize("name", FILES)
def test_every_format_gives_the_same_points(name, save):
    landmarks = read_landmarks(save(name, FILES[name]))
    assert {label: list(p) for label, p in landmarks.items()} == {"Nose tip": TIP, "Chin": CHIN}


@pytest.mark.parametrize("name", FILES)
def test_a_damaged_file_gives_sound_points_or_a_message(name, save):
    rng = random.Random(name)
    for _ in range(ROUNDS):
        try:
            landmarks = read_landmarks(save(name, damaged(FILES[name].encode(), rng)))
        except ReadError as error:
            assert name in error.message and error.__cause__ is None
        else:
            assert np.isfinite(np.stack(list(landmarks.values()))).all()


def test_bu3dfe_rows_get_labels(save):
    rows = "".join(f"{700 + i}\t\t{i}\t\t2.5\t\t3\r\n" for i in range(83))
    points = read_landmarks(save("a.bnd", rows))
    assert len(points) == 83 and list(points["outer eye corner B"]) == [12, 2.5, 3]
    pose = read_landmarks(save("a.pse", "".join(rows.splitlines(True)[:8]) + "n 0 0 1\n"))
    assert len(pose) == 8 and list(pose["nose wing A"]) == [4, 2.5, 3]


def test_a_formatted_spreadsheet_with_a_total(save):
    path = save("a.csv", 'name,x,y,z\nchin\0,1,2,"-1,474.5"\nTotal,1,2,"-1,474.5"\n')
    assert {k: v.tolist() for k, v in read_landmarks(path).items()} == {"chin": [1, 2, -1474.5]}


def test_repeated_labels_lose_no_point(save):
    assert list(read_landmarks(save("a.csv", "eye,1,2,3\neye,4,5,6\n"))) == ["eye", "eye (2)"]


@pytest.mark.parametrize("name", ["a.tps", "a.txt"])
def test_tps_gives_the_scan_s_specimen_at_its_scale(name, save):
    specimen = "LM3=2\n15 -200 450\n-1 -1 -1\nCURVES=1\nPOINTS=1\n7 7 7\nID=%s\nSCALE=%s\n"
    path = save(name, specimen % ("ada", 1) + specimen % ("bo.ply", "0,1"))
    landmarks = read_landmarks(path, Scan(np.zeros((1, 3)), source=save("bo.ply")))
    assert_allclose(list(landmarks.values()), [TIP])
    with pytest.raises(ReadError, match="several specimens"):
        read_landmarks(path)


def test_slicer_points_in_voxels_are_refused(save):
    with pytest.raises(ReadError, match="IJK"):
        read_landmarks(save("a.fcsv", FILES["a.fcsv"].replace("LPS", "IJK")))


@pytest.mark.parametrize("name", ["a.fcsv", "slicer.csv"])
def test_slicer_points_are_taken_as_ras_when_that_fits_the_scan(name, save):
    path = save(name, FILES[name])
    for signs in ((1, 1, 1), (-1, -1, 1)):
        scan = Scan(np.array([TIP, CHIN]) * signs + 0.3)
        assert_allclose(read_landmarks(path, scan)["Chin"], np.multiply(CHIN, signs))


@pytest.mark.parametrize("header", ["file,chin_x,chin_y,chin_z", "file,x,y,z"])
def test_a_table_of_many_scans_gives_the_open_one(header, save):
    path = save("all.csv", f"{header}\na/1.ply,1,1,1\nb/1.ply,2,2,2\n")
    (position,) = read_landmarks(path, Scan(np.zeros((1, 3)), source=save("b/1.ply"))).values()
    assert list(position) == [2, 2, 2]
    with pytest.raises(ReadError, match="several scans"):
        read_landmarks(path)
    with pytest.raises(ReadError, match="file column"):
        read_landmarks(path, Scan(np.zeros((1, 3)), source=save("c/1.ply")))


@pytest.mark.parametrize("suffix", WRITABLE_SUFFIXES)
def test_written_landmarks_read_back(suffix, tmp_path):
    landmarks = {'=<Şule> & "co", 顔': np.array([0.10441234, -1e-7, 1234.56789]), "c1": np.zeros(3)}
    path = tmp_path / f"a{suffix}"
    write_landmarks(path, landmarks)
    back = read_landmarks(path)
    assert list(back) == list(landmarks)
    assert_allclose(list(back.values()), list(landmarks.values()))
    with pytest.raises(WouldOverwriteError):
        write_landmarks(path, landmarks)
    with pytest.raises(FaceviewerError, match="is an input"):
        write_landmarks(path, landmarks, overwrite=True, inputs=[path])


def test_the_landmark_file_beside_a_scan_is_found(save):
    cropped, raw = save("F0001_NE00WH_F3D.bnd"), save("F0001_NE00WH_RAW.pse")
    assert find_landmark_file(cropped.with_suffix(".wrl")) == cropped
    assert find_landmark_file(raw.with_suffix(".wrl")) == raw
    assert find_landmark_file(save("points.csv")) is None
