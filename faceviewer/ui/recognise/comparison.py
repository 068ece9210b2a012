"""A probe beside one candidate. It touches no widget, so it runs in a job."""

from __future__ import annotations

import contextlib
from dataclasses import dataclass

import numpy as np

from faceviewer.correction_store import scan_key
from faceviewer.errors import FaceviewerError
from faceviewer.io import read_scan
from faceviewer.ui.colour_scale import ColourScale
from faceviewer.ui.recognise.finding import Finding
from faceviewer.ui.viewport.scene import Scene
from faceviewer.ui.viewport.surface import depth_surface, prepare_surface

DIFFERENCE = ColourScale("Gap between the faces (grey: not compared)", 0, 5)


@dataclass(frozen=True, eq=False)
class Comparison:
    """`regions_mm` holds the RMS gap in each part of the face; NaN where it was not compared."""

    finding: Finding
    rank: int
    candidate: Scene
    difference: Scene
    regions_mm: dict[str, float]


def enrolled_scene(finding: Finding, rank: int) -> Scene:
    """Show a candidate facing forward: from its file if that is as it was, else as stored."""
    entry = finding.entry(rank)
    if entry.path and entry.summary and entry.summary.transform is not None:
        with contextlib.suppress(FaceviewerError):
            scan = read_scan(entry.path)
            if scan_key(scan) == entry.key:
                return Scene(prepare_surface(scan), entry.summary.transform, textured=False)
    return Scene(depth_surface(entry.face(finding.gallery.settings).depth), np.eye(4))


def compare(finding: Finding, rank: int) -> Comparison:
    probe, gallery = finding.face, finding.gallery
    assert probe is not None
    explanation = gallery.matcher.explain(probe, gallery.face(finding.candidates[rank].scan))
    gaps_mm = np.abs(explanation.difference_mm[np.isfinite(probe.depth.z_mm)])
    difference = Scene(
        depth_surface(probe.depth),
        np.eye(4),
        caption="Difference",
        rgb=DIFFERENCE.rgb(gaps_mm),
        scale=DIFFERENCE,
    )
    regions_mm = dict(explanation.regions_mm)
    return Comparison(finding, rank, enrolled_scene(finding, rank), difference, regions_mm)
