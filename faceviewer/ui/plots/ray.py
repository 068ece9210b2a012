"""Depth along one keypoint's ray, against the contour's depth."""

from __future__ import annotations

import numpy as np

from faceviewer.features.keypoints import Keypoint
from faceviewer.ui.plots.base import Plot, pen
from faceviewer.ui.widgets.theme import HOLE, REGION_COLOURS, colours, faded

NEAR_MM = 36.0  # the least of the ray that is shown


class RayPlot(Plot):
    def __init__(self) -> None:
        super().__init__()
        self.keypoint: Keypoint | None = None
        self.level_mm = 0.0
        self.chart.invertY()

    def set_ray(self, keypoint: Keypoint, level_mm: float) -> None:
        if keypoint is not self.keypoint:
            self.keypoint, self.level_mm = keypoint, level_mm
            self.redraw()

    def draw(self) -> None:
        if self.keypoint is None or (ray := self.keypoint.ray) is None:
            return
        colour, level, c = REGION_COLOURS[self.keypoint.number - 1], self.level_mm, colours()
        radii, depths = ray.radii_mm, -ray.points_mm[:, 2]
        position = self.keypoint.position_mm
        deepest = max(1.8 * level, level + 6, 0 if position is None else 4 - position[2])
        reach = 0.0 if position is None else float(np.hypot(*position[:2]))
        past = radii[depths > deepest]
        end = past[0] if len(past) else radii[np.isfinite(depths)].max(initial=0)
        farthest = min(radii[-1], max(NEAR_MM, end + 12, reach + 12))
        self.chart.setRange(xRange=(0, farthest), yRange=(-0.15 * deepest, deepest), padding=0)
        self.chart.getAxis("left").setTicks([[(v, f"{v:g} mm") for v in (0, round(level, 1))]])
        self.chart.getAxis("bottom").setTicks(
            [[(v, f"{v} mm") for v in range(10, 80, 10) if v < farthest - 2]]
        )
        self.add_line(radii[[0, -1]], np.full(2, level), pen(faded(c.text, 0.8), 1.2, dashed=True))
        self.add_text("contour depth", 0, level, c.muted, (0, 0))
        self.add_line(radii, np.where(ray.measured, depths, np.nan), pen(colour, 2.5))
        filled = np.where(ray.measured, np.nan, depths)
        self.add_line(radii, filled, pen(c.muted, 2, dashed=True))
        for gap in np.ma.clump_unmasked(np.ma.masked_invalid(filled)):
            self.add_band(radii[gap][[0, -1]], faded(HOLE, 0.16))
        if (shown := np.flatnonzero(filled < deepest)).size > 4:
            middle = shown[len(shown) // 2]
            self.add_text("filled in", radii[middle], depths[middle], c.muted, (1, 0))

        if position is not None and self.keypoint.inferred:
            self._mark_end(radii, depths, reach, farthest)
            ring = self.add_dot(reach, -position[2], c.panel, 12)
            ring.setPen(pen(colour, 2))
            self.add_text(f"  c{self.keypoint.number} (inferred)", reach, -position[2], c.text)
        elif position is not None:
            self.add_dot(reach, -position[2], colour, 12)
            self.add_text(f" c{self.keypoint.number}", reach, -position[2], c.text)
        elif np.isfinite(depths[0]):
            self._mark_miss(radii, depths, farthest)

    def _mark_end(
        self, radii: np.ndarray, depths: np.ndarray, reach: float, farthest: float
    ) -> None:
        """Shade the stretch with no scan that a mirrored keypoint lies in or beyond."""
        for gap in np.ma.clump_masked(np.ma.masked_invalid(depths)):
            start, end = radii[gap][[0, -1]]
            if start <= reach:
                self.add_band((start, min(end, farthest)), faded(colours().muted, 0.12))
                if end >= reach:
                    self.add_text(" no scan here", start, 0, colours().muted, (0, 0))

    def _mark_miss(self, radii: np.ndarray, depths: np.ndarray, farthest: float) -> None:
        off_scan = np.isnan(depths)
        at = int(off_scan.argmax()) - 1 if off_scan.any() else int(depths.argmax())
        if depths[at] >= self.level_mm:
            return
        gap = f"{self.level_mm - depths[at]:.1f} mm short"
        text = f" the scan ends here, {gap} " if off_scan.any() else f" {gap} "
        failed = colours().failed
        self.add_line(
            np.full(2, radii[at]), np.array([depths[at], self.level_mm]), pen(failed, 1.5)
        )
        self.add_dot(radii[at], depths[at], failed)
        self.add_text(text, radii[at], depths[at], failed, (float(radii[at] > 0.6 * farthest), 1))
