"""Scans and a clean home for the tests of batches, galleries, evaluation and commands."""

from functools import cache

import numpy as np
import pytest

from faceviewer.io.ply import write_ply
from faceviewer.model.synthetic import synthetic_scan
from faceviewer.scan import Scan

PEOPLE = ("Ada", "Ben", "Cyd", "Dee")


@cache
def write_samples(folder):
    for person, name in enumerate(PEOPLE):
        write_ply(folder / "gallery" / name / "neutral.ply", synthetic_scan(person))
        write_ply(folder / "probes" / name / "turned.ply", synthetic_scan(person, 1, yaw_deg=12))
    write_ply(folder / "stranger.ply", synthetic_scan(9))
    write_ply(folder / "noise.ply", Scan(np.random.default_rng(0).uniform(0, 200, (3000, 3))))
    (folder / "broken.ply").write_bytes(b"ply\nformat ascii 1.0\nelement vertex 9")
    return folder


@pytest.fixture(scope="session")
def samples(tmp_path_factory):
    """gallery/ and probes/ of four people; stranger.ply, noise.ply and broken.ply. Read only."""
    return write_samples(tmp_path_factory.getbasetemp() / "batch samples")


@pytest.fixture
def home(tmp_path, monkeypatch):
    """An empty cache, and no corrections."""
    monkeypatch.setenv("FACEVIEWER_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture
def analysed(monkeypatch):
    """The files that batches in this process have analysed."""
    from faceviewer.batch import examine

    paths, analyse = [], examine.analyse
    monkeypatch.setattr(
        examine, "analyse", lambda scan, *rest: paths.append(scan.source) or analyse(scan, *rest)
    )
    return paths
