"""The four real scans, which are not part of the project; see docs/benchmarks.md."""

from __future__ import annotations

from pathlib import Path

import numpy as np
from numpy.random import Generator

from benchmarks.scanner.heads import Head
from benchmarks.scanner.make_scans import SUITES
from benchmarks.scanner.rangefinder import measure, triangulate
from faceviewer import Analysis, Scan
from faceviewer.core.geometry import apply, turn

FOLDER = Path(__file__).parents[2] / "shared" / "real_scans"

# Each file's person, millimetres to a unit, and nose tip. The tips are model-labelled.
SCANS = {
    "meshmonk_demo_face.obj": ("meshmonk", 1, (1.3, 63.9, 212.3)),
    "fran_cut.vtk": ("fran", 1000, (0.1044, -0.1273, -0.0946)),
    "fran_cut_coarse.vtk": ("fran", 1000, (0.1044, -0.1273, -0.0946)),
    "infinite_head.ply": ("infinite", 460, (0.0019, 0.5432, 0.3267)),
}


def view_of(analysis: Analysis, yaw_deg: float, pitch_deg: float, rng: Generator) -> Scan:
    """Put a registered mesh in front of the simulated scanner."""
    assert analysis.registration is not None
    rotation, transform = turn(yaw_deg, pitch_deg), analysis.registration.transform
    points = apply(transform, analysis.scan.points) @ rotation.T
    marks = analysis.registration.landmarks
    landmarks = {name: rotation @ apply(transform, mark.position) for name, mark in marks.items()}
    head = Head(points, analysis.scan.triangles, np.zeros(len(points)), rotation, landmarks)
    sensor = SUITES["gavab"].sensor
    return Scan(*triangulate(measure(head, sensor, rng), 6 * sensor.spacing))
