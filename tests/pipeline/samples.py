"""Scans and a clean home for the tests of batches, galleries, evaluation and commands."""

from functools import cache
from pathlib import Path

import numpy as np
import pytest

from faceviewer.core.corrections import NO_CORRECTIONS
from faceviewer.core.scan import Scan
from faceviewer.io.ply import write_ply
from faceviewer.pipeline import source
from faceviewer.pipeline.result import ScanResult
from tests.people import scan_of

PEOPLE = ("Ada", "Ben", "Cyd", "Dee")


@cache
def write_samples(folder):
    for person, name in enumerate(PEOPLE):
        write_ply(folder / "gallery" / name / "neutral.ply", scan_of(person))
        write_ply(folder / "probes" / name / "turned.ply", scan_of(person, 1, yaw_deg=12))
    write_ply(folder / "stranger.ply", scan_of(9))
    write_ply(folder / "noise.ply", Scan(np.random.default_rng(0).uniform(0, 200, (3000, 3))))
    (folder / "broken.ply").write_bytes(b"ply\nformat ascii 1.0\nelement vertex 9")
    return folder


@pytest.fixture(scope="session")
def samples(tmp_path_factory):
    """gallery/ and probes/ of four people; stranger.ply, noise.ply and broken.ply. Read only."""
    # In a folder of its own, since the folders beside one bear on whose scans it is taken to hold.
    return write_samples(tmp_path_factory.getbasetemp() / "alone" / "batch samples")


@pytest.fixture
def home(tmp_path, monkeypatch):
    """An empty cache, and no corrections."""
    monkeypatch.setenv("FACEVIEWER_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture
def analysed(monkeypatch):
    """The files that batches in this process have analysed."""

    paths, analyse = [], source.analyse_scan
    monkeypatch.setattr(
        source,
        "analyse_scan",
        lambda scan, *rest: paths.append(scan.source) or analyse(scan, *rest),
    )
    return paths


class Bulk:
    """Stands in for a face: seeded noise, which is stored as it is since it cannot be shrunk."""

    corrections, texture = NO_CORRECTIONS, None

    def __init__(self, name, size):
        self.noise = np.random.default_rng([*name.encode()]).integers(0, 256, size, "u1")

    def to_arrays(self):
        return {"noise": self.noise}


def bulky_row(name, size):
    """A row for `GalleryFile.add` whose face is `size` bytes of noise."""
    scan = ScanResult(Path("scan.ply"), name, key=name, face=Bulk(name, size))
    return scan, {"t": {"t": np.zeros(1)}}, False
