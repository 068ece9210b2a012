"""A probe beside one candidate. It touches no widget, so it runs in a job."""

from __future__ import annotations

import contextlib
from dataclasses import dataclass

import numpy as np

from faceviewer.core.errors import FaceviewerError
from faceviewer.core.geometry import apply
from faceviewer.core.scan import Scan
from faceviewer.features.depth import DepthImage
from faceviewer.gallery.members import face_of
from faceviewer.gallery.search import Search
from faceviewer.io.reading import read_scan
from faceviewer.matching.multimodal import MultimodalMatcher
from faceviewer.model.grid import lattice_triangles
from faceviewer.ui.viewport.scene import Scene
from faceviewer.ui.viewport.surface import Surface, prepare_surface
from faceviewer.ui.widgets.colour_scale import NEUTRALISING_MATCHERS, difference_scale, gaps_nearby

ON_THE_SKIN_MM = 6.0  # a point further from the depth image is hair, a spike or the back of a head
OVAL_MM, ROUNDNESS = (80.0, 95.0), 2.6  # cuts off the corners of the image, where the hair is
OUTLINE_BLUR_MM, OUTLINE_LEVEL = 3.0, 0.8


@dataclass(frozen=True, eq=False)
class Comparison:
    """What the matcher made of the two.

    Attributes
    ----------
    regions_mm : dict
        The RMS gap in each part of the face that was compared.
    textures, log_ratios
        If it weighed their pictures: the probe's and the candidate's, and each kind of evidence.
    """

    finding: Search
    rank: int
    candidate: Scene
    difference: Scene
    regions_mm: dict[str, float]
    textures: tuple[np.ndarray | None, np.ndarray | None]
    log_ratios: dict[str, float]

    @property
    def subject(self) -> str:
        return self.finding.candidates[self.rank].subject


def compare(finding: Search, rank: int, surface: Surface) -> Comparison:
    """Explain the match of a candidate, in colours on the probe's own `surface`."""
    probe, gallery, analysis = finding.face, finding.gallery, finding.analysis
    assert probe and analysis and analysis.registration
    registration = analysis.registration
    matcher, scan, found = gallery.matcher, finding.candidates[rank].scan, finding.identification
    explanation = matcher.explain(probe, enrolled := gallery.face(scan))
    points_mm = apply(registration.transform, analysis.scan.points)
    depth, xy_mm = probe.depth, points_mm[:, :2]
    gaps_mm = depth.sample(xy_mm, gaps_nearby(explanation.difference_mm, depth.pixel_mm))
    gaps_mm[np.abs(depth.sample(xy_mm) - points_mm[:, 2]) > ON_THE_SKIN_MM] = np.nan
    scale = difference_scale(gallery.settings.matcher)
    caption = "Difference" + ", expression set aside" * (
        gallery.settings.matcher in NEUTRALISING_MATCHERS
    )
    difference = Scene(
        surface, registration.transform, caption=caption, rgb=scale.rgb(gaps_mm), scale=scale
    )
    return Comparison(
        finding,
        rank,
        enrolled_scene(finding, rank),
        difference,
        dict(explanation.regions_mm),
        (probe.texture, enrolled.texture),
        matcher.log_ratios(found.scores, scan)
        if found and isinstance(matcher, MultimodalMatcher)
        else {},
    )


def enrolled_scene(finding: Search, rank: int) -> Scene:
    """Show a candidate facing forward: from its file if that is as it was, else as stored."""
    entry = finding.entry(rank)
    if entry.summary.transform is not None:
        with contextlib.suppress(FaceviewerError):
            scan = read_scan(entry.path)
            if scan.key == entry.key:
                return Scene(prepare_surface(scan), entry.summary.transform, textured=False)
    return Scene(mask_surface(face_of(entry, finding.gallery.settings).depth), np.eye(4))


def mask_surface(depth: DepthImage) -> Surface:
    """Mesh a depth image, in the registered frame, with a smooth outline instead of its steps."""
    from scipy import ndimage  # start-up does without scipy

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
