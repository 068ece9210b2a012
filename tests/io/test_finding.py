import errno
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from faceviewer.datasets.finding import find_scans
from faceviewer.io.failures import ScanReadError
from faceviewer.io.reading import read_scan
from tests.io import samples

CLOUD = np.random.default_rng(0).uniform(1, 9, (1500, 3))
DEPTH = np.full((120, 160), 500, np.uint16)
FAILING = {
    "empty.csv": (b"", "it is empty"),
    "blank.csv": (b"\xef\xbb\xbf\r\n", "it is empty"),
    "header.csv": (b"x,y,z\n", "not an x, y and z"),
    "units.csv": (samples.lines("%.1f mm;%.1f mm;%.1f mm", CLOUD).replace(" ", ""), "units"),
    "wide.csv": (samples.lines("%f,%f,%f", CLOUD).encode("utf-16"), "not UTF-8"),
    "short.npy": (samples.npy(CLOUD)[:999], "cut short"),
    "depth.png": (samples.picture(DEPTH), "no camera intrinsics"),
    "depth.npy": (samples.npy(DEPTH), "no camera intrinsics"),
    "depth.csv": (samples.lines(",".join(["%d"] * 160), DEPTH), "no intrinsics"),
}


@pytest.mark.parametrize("name", FAILING)
def test_a_scan_that_cannot_be_read_is_found_so_that_it_fails(name, save):
    content, cause = FAILING[name]
    sound, path = save("a.ply"), save(name, content)
    assert find_scans(path.parent) == [sound, path]
    with pytest.raises(ScanReadError, match=cause):
        read_scan(path)


def test_side_files_are_not_taken_for_damaged_scans(save):
    mesh = save("a.obj")
    for name in ("a.csv", "notes.txt", "logo.tif"):
        save(name, b"")
    save("a.png", samples.picture(DEPTH))
    save("model.npz", samples.npz(mean=CLOUD, basis=CLOUD))
    save("notes.npy", samples.npy(np.array([{}], object)))
    save("log.txt", "read 3 files in 2 s\n" * 1500)
    assert find_scans(mesh.parent) == [mesh]


def test_a_folder_that_cannot_be_entered_is_found_so_that_it_fails(save, tmp_path, monkeypatch):
    sound, barred, scandir = save("ada/1.ply"), save("bo/1.ply").parent, os.scandir

    def refuse(path):  # Permissions would not stop an administrator.
        if Path(path) == barred:
            raise PermissionError(errno.EACCES, "Permission denied", str(path))
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refuse)
    assert find_scans(tmp_path) == [sound, barred]
    with pytest.raises(ScanReadError, match="permission denied"):
        read_scan(barred)


@pytest.mark.skipif(os.name == "nt", reason="links need a privilege on Windows")
def test_a_link_to_a_folder_that_is_gone_is_found(tmp_path):
    (tmp_path / "bo").symlink_to(tmp_path / "other disk")
    assert find_scans(tmp_path) == [tmp_path / "bo"]


def test_a_cloud_with_many_named_columns_is_a_scan(save):
    header = "x,y,z,label," + ",".join(f"f{i}" for i in range(40))
    path = save("a.csv", f"{header}\n" + samples.lines("%f,%f,%f,1" + ",-0.1234567" * 40, CLOUD))
    assert find_scans(path.parent) == [path]
    assert len(read_scan(path).points) == 1500


def test_finding_scans_loads_no_heavy_library(save, tmp_path):
    save("a.csv", "1.5,2.5,3.5\n" * 2000)
    save("b.pgm", b"P5 1 1 65535 ab")
    np.save(tmp_path / "c.npy", np.ones((2000, 3)))
    program = (
        "import sys, faceviewer.datasets.demo; from faceviewer import group_scans;"
        "assert group_scans(sys.argv[1], 'Ada').scans;"
        "print([name for name in ('numba', 'scipy') if name in sys.modules])"
    )
    assert subprocess.check_output([sys.executable, "-c", program, tmp_path]).strip() == b"[]"
