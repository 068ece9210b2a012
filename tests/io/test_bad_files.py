import gzip
import os
import pickle
import random
import re
import tracemalloc

import numpy as np
import pytest

from faceviewer.core.colours import point_colours
from faceviewer.datasets.finding import find_scans
from faceviewer.io import limits
from faceviewer.io.failures import ScanReadError
from faceviewer.io.reading import READERS, is_scan, notices_of, read_scan
from tests.io import samples
from tests.io.samples import FILES, POINTS, lines

ROUNDS = int(os.environ.get("FACEVIEWER_FUZZ_ROUNDS", 60))
XYZ = lines("%g %g %.3f", POINTS)
USE_BOMB = "#VRML V2.0 utf8\nDEF a0 Group {}\n" + "".join(
    f"DEF a{i + 1} Group {{ children [ USE a{i} USE a{i} ] }}\n" for i in range(60)
)


def damaged(data, rng):
    data = bytearray(data)
    match rng.randrange(4):
        case 0:
            del data[rng.randrange(len(data)) :]
        case 1:
            for _ in range(3):
                data[rng.randrange(len(data))] = rng.choice([rng.randrange(256), *b'\n ,-/"#{}[]'])
        case 2:
            start = rng.randrange(len(data))
            data[start : start + rng.randrange(30)] = data[:start][-rng.randrange(1, 30) :] * 2
        case _:
            numbers = [number.span() for number in re.finditer(rb"\d+", data)][:40] or [(0, 1)]
            values = [b"0", b"1", b"-1", b"99999", b"2000000000", b"9" * 30, b"1e999", b"nan", b""]
            data[slice(*rng.choice(numbers))] = rng.choice(values)
    return bytes(data)


@pytest.mark.parametrize("name", FILES)
def test_a_damaged_file_gives_a_sound_scan_or_a_message(name, save):
    whole, rng = FILES[name][0](), random.Random(name)
    for _ in range(ROUNDS):
        path = save(name, damaged(whole, rng))
        assert set(find_scans(path.parent)) <= {path}
        try:
            scan = read_scan(path)
        except ScanReadError as error:
            assert name in error.message and error.advice
            # Only a library's failure may come through as a bare "it is damaged".
            assert error.__cause__ is None or path.suffix in (".glb", ".npy", ".npz")
        else:
            assert scan.points.shape[1:] == scan.triangles.shape[1:] == (3,)
            assert len(scan.points) and np.isfinite(scan.points).all()
            assert np.isin(scan.triangles, np.arange(len(scan.points))).all()
            assert scan.colours is None or point_colours(scan).shape == scan.points.shape


@pytest.mark.parametrize(
    "name", [name for name in FILES if not name.endswith((".obj", ".xyz", ".csv", ".vtk"))]
)
def test_a_file_cut_short_is_refused(name, save):
    """OBJ and point lists state no count, so only a cut within a line shows."""
    whole = FILES[name][0]()
    with pytest.raises(ScanReadError, match="cut short"):
        read_scan(save(name, whole[: len(whole) * 4 // 5]))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.obj", b"", "it is empty"),
        ("a.obj", b"<html>404</html>", "no points"),
        ("a.obj", samples.obj() + b"f 1 2 99\n", "not among its 20"),
        ("a.obj", samples.obj() + b"f 0 1 2\n", "not among its 20"),
        ("a.obj", b"v 1 2 3\nv 1 2\n", r"line 2 \('v 1 2'\)"),
        ("a.obj", samples.obj().decode().encode("utf-16"), "not UTF-8"),
        ("a.wrl", b"<html>404</html>", "not a VRML file"),
        ("a.wrl", samples.vrml1().replace(b"4.25", b"4.x", 1), "line 16"),
        ("a.wrl", USE_BOMB, "limit of 100,000"),
        ("a.wrl", "#VRML V2.0 utf8\n" + "Group { " * 500, "levels of nesting"),
        ("a.ply", b"<html>404</html>", "not a PLY file"),
        ("a.tsb", b"x", "Export it as PLY or OBJ"),
        ("a.xyz", XYZ + "1 2\n", "line 21"),
        ("a.xyz", XYZ + "1 2 3 4 5 6\n", "line 21"),
        ("a.csv", XYZ.replace(" ", ";") + "1.5;2.5;1,200\n", "line 21"),
        ("a.csv", lines("%.1f,%.1f,%.1f", POINTS).replace(".", ","), "both its decimal mark"),
        ("a.csv", "name,age\nAda,36\n", "such as 'Ada,36', are not an x, y and z"),
        ("a.csv", "x;y;z\n1 mm;2;3\n" + XYZ.replace(" ", ";"), "line 2"),
        ("a.npy", samples.npy(np.array([{}], object)), "holds objects"),
        ("a.npy", samples.npy(np.zeros(7)), r"shape \(7,\)"),
        ("a.png", samples.picture(np.ones((4, 4), np.uint16)), "no camera intrinsics"),
        ("a.png", samples.picture(np.ones((4, 4, 3), np.uint8)), "ordinary picture"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
def test_the_message_names_the_file_and_the_cause(name, content, cause, save):
    with pytest.raises(ScanReadError, match=cause) as caught:
        read_scan(save(name, content))
    assert name in str(pickle.loads(pickle.dumps(caught.value)))


@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("little.ply", b"vertex 20"),
        ("coloured.off", b"\n20"),
        ("09001d12.abs", b"\n5"),
        ("binary.pcd", b"POINTS 20"),
        ("binary.vtk", b"POINTS 20"),
        ("inline.vtp", b'NumberOfPoints="20'),
    ],
)
def test_a_huge_count_is_refused_before_allocating(name, count, save):
    whole = FILES[name][0]()
    read_scan(save(name, whole))
    path = save(name, whole.replace(count, count + b"0" * 8, 1))
    tracemalloc.start()
    with pytest.raises(ScanReadError, match="past the limit of 20,000,000"):
        read_scan(path)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 1e6


def test_size_limits(save, monkeypatch):
    with save("large.ply").open("r+b") as sparse:
        sparse.truncate(limits.MAX_FILE_BYTES + 1)
    with pytest.raises(ScanReadError, match="limit of 2,000 MB"):
        read_scan(sparse.name)
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 1_000_000)
    with pytest.raises(ScanReadError, match="unpacks to more than the limit of 1 MB"):
        read_scan(save("bomb.abs.gz", gzip.compress(bytes(2_000_000))))


def test_what_is_not_a_file(tmp_path):
    with pytest.raises(ScanReadError, match="no such file"):
        read_scan(tmp_path / "gone.ply")
    with pytest.raises(ScanReadError, match="not an ordinary file"):
        read_scan(tmp_path)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="this system has no named pipes")
def test_a_pipe_does_not_block(tmp_path):
    for name in ("a.ply", "a.csv"):
        os.mkfifo(tmp_path / name)
    (path,) = find_scans(tmp_path)
    with pytest.raises(ScanReadError, match="not an ordinary file"):
        read_scan(path)


@pytest.mark.skipif(os.name == "nt", reason="A name cannot hold a colon there.")
@pytest.mark.parametrize("name", ["a.os:system", "os:system", ".os:system", "a.os:system.gz"])
def test_the_ending_of_a_name_never_names_code(save, monkeypatch, name):
    monkeypatch.setattr(READERS, "load", lambda name: pytest.fail(f"{name} was loaded"))
    path = save(name, samples.ply())
    assert is_scan(path) is False
    assert notices_of(path) == []
    with pytest.raises(ScanReadError, match="not a known scan format"):
        read_scan(path)
