"""A probe beside one candidate. It touches no widget, so it runs in a job."""

from __future__ import annotations

import contextlib
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from faceviewer.correction_store import scan_key
from faceviewer.errors import FaceviewerError
from faceviewer.geometry import apply
from faceviewer.io import read_scan
from faceviewer.model.grid import lattice_triangles
from faceviewer.scan import Scan
from faceviewer.ui.recognise.difference import AT_REST, difference_scale, gaps_nearby
from faceviewer.ui.recognise.finding import Finding
from faceviewer.ui.viewport.scene import Scene
from faceviewer.ui.viewport.surface import Surface, prepare_surface

if TYPE_CHECKING:
    from faceviewer.features.depth import DepthImage

ON_THE_SKIN_MM = 6.0  # a point further from the depth image is hair, a spike or the back of a head
OVAL_MM, ROUNDNESS = (80.0, 95.0), 2.6  # cuts off the corners of the image, where the hair is
OUTLINE_BLUR_MM, OUTLINE_LEVEL = 3.0, 0.8


@dataclass(frozen=True, eq=False)
class Comparison:
    """`regions_mm` holds the RMS gap in each part of the face that was compared."""

    finding: Finding
    rank: int
    candidate: Scene
    difference: Scene
    regions_mm: dict[str, float]

    @property
    def subject(self) -> str:
        return self.finding.candidates[self.rank].subject


def compare(finding: Finding, rank: int, surface: Surface) -> Comparison:
    """Explain the match of a candidate, in colours on the probe's own `surface`."""
    probe, gallery, registration = finding.face, finding.gallery, finding.analysis.registration
    assert probe is not None and registration is not None
    explanation = gallery.matcher.explain(probe, gallery.face(finding.candidates[rank].scan))
    points_mm = apply(registration.transform, finding.analysis.scan.points)
    depth, xy_mm = probe.depth, points_mm[:, :2]
    gaps_mm = depth.sample(xy_mm, gaps_nearby(explanation.difference_mm, depth.pixel_mm))
    gaps_mm[np.abs(depth.sample(xy_mm) - points_mm[:, 2]) > ON_THE_SKIN_MM] = np.nan
    scale = difference_scale(gallery.settings.matcher)
    caption = "Difference" + ", expression set aside" * (gallery.settings.matcher in AT_REST)
    difference = Scene(
        surface, registration.transform, caption=caption, rgb=scale.rgb(gaps_mm), scale=scale
    )
    regions_mm = dict(explanation.regions_mm)
    return Comparison(finding, rank, enrolled_scene(finding, rank), difference, regions_mm)


def enrolled_scene(finding: Finding, rank: int) -> Scene:
    """Show a candidate facing forward: from its file if that is as it was, else as stored."""
    entry = finding.entry(rank)
    if entry.path and entry.summary and entry.summary.transform is not None:
        with contextlib.suppress(FaceviewerError):
            scan = read_scan(entry.path)
            if scan_key(scan) == entry.key:
                return Scene(prepare_surface(scan), entry.summary.transform, textured=False)
    return Scene(mask_surface(entry.face(finding.gallery.settings).depth), np.eye(4))


def mask_surface(depth: DepthImage) -> Surface:
    """Mesh a depth image, in the registered frame, with a smooth outline instead of its steps."""
    from scipy import ndimage

    in_oval = np.linalg.norm(depth.points_mm[..., :2] / OVAL_MM, ROUNDNESS, axis=2) < 1
    known = in_oval & np.isfinite(depth.z_mm)
    inside = ndimage.gaussian_filter(1.0 * known, OUTLINE_BLUR_MM / depth.pixel_mm, mode="constant")
    kept = known & ndimage.binary_dilation(inside > OUTLINE_LEVEL, np.ones((3, 3)))
    slopes = np.stack(np.gradient(inside), axis=-1)[kept]
    # One step of Newton's method draws each cell beyond the outline back onto it.
    shortfall = (OUTLINE_LEVEL - inside[kept]).clip(0) / ((slopes**2).sum(axis=1) + 1e-4)
    points = depth.drape(depth.to_mm(np.argwhere(kept) + shortfall[:, None] * slopes))
    points = np.where(np.isnan(points[:, 2:]), depth.points_mm[kept], points)
    numbers = np.where(kept, np.cumsum(kept).reshape(kept.shape) - 1, -1)
    return prepare_surface(Scan(points, lattice_triangles(numbers)))
