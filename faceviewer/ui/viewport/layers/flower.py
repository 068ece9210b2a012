"""The nine regions, as a tint draped over the skin."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pyvista as pv
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QImage, QPainter, QPen, QPolygonF

from faceviewer.features.depth import DepthImage
from faceviewer.features.regions import Region
from faceviewer.ui.viewport.layers.base import Layer
from faceviewer.ui.viewport.part import Tier
from faceviewer.ui.viewport.scene import Scene
from faceviewer.ui.widgets.theme import REGION_COLOURS, faded

TEXELS = 512
SHEET_STEP_MM = 2.0
RING = np.array([(np.cos(angle), np.sin(angle)) for angle in np.linspace(0, 2 * np.pi, 121)])


class FlowerLayer(Layer):
    name, title, keys = "flower", "Flower of regions", "F"
    about = "The regions R1 to R9 that are compared, one around each keypoint"

    def inputs(self, scene: Scene) -> tuple[object, ...]:
        return scene.analysis, scene.keypoint, scene.scale

    def build(self, scene: Scene) -> None:
        analysis = scene.analysis
        if analysis is None or analysis.depth is None or not analysis.regions:
            return
        centres = np.array([region.centre_mm[:2] for region in analysis.regions])
        radii = np.array([region.radius_mm for region in analysis.regions])
        low, high = (centres.T - radii).min(axis=1) - 2, (centres.T + radii).max(axis=1) + 2
        side = float(np.max(high - low))
        sheet = _sheet(analysis.depth, low, side, centres, radii)
        if sheet.n_cells:
            self.part(Tier.TINT).show(sheet)
            self.part(Tier.TINT).set_picture(_petals(analysis.regions, low, side, scene))


def _sheet(
    depth: DepthImage, low: np.ndarray, side: float, centres: np.ndarray, radii: np.ndarray
) -> pv.PolyData:
    """Return a grid lying on the face, under the discs only."""
    count = int(side / SHEET_STEP_MM) + 2
    uv = np.stack(np.meshgrid(*[np.linspace(0, 1, count)] * 2), axis=-1).reshape(-1, 2)
    points = depth.drape(low + side * uv)
    gaps = np.linalg.norm(points[:, None, :2] - centres, axis=2) - radii
    wanted = np.isfinite(points[:, 2]) & (gaps.min(axis=1) < 1.5 * SHEET_STEP_MM + 1)
    corner = np.arange(count**2).reshape(count, count)[:-1, :-1].ravel()
    quads = corner[:, None] + [0, 1, count + 1, count]
    sheet = pv.PolyData.from_regular_faces(np.nan_to_num(points), quads[wanted[quads].all(axis=1)])
    sheet.active_texture_coordinates = uv
    return sheet


def _petals(regions: Sequence[Region], low: np.ndarray, side: float, scene: Scene) -> np.ndarray:
    image = QImage(TEXELS, TEXELS, QImage.Format.Format_ARGB32_Premultiplied)
    image.fill(Qt.GlobalColor.transparent)
    with QPainter(image) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.scale(TEXELS / side, -TEXELS / side)
        painter.translate(-low[0], -low[1] - side)
        # A tint would falsify colours that are read against a scale.
        draw_flower(painter, regions, scene.keypoint, fill=0 if scene.scale else 0.55)
    image.convertTo(QImage.Format.Format_RGBA8888)
    return np.array(image.constBits()).reshape(TEXELS, TEXELS, 4)


def draw_flower(
    painter: QPainter, regions: Sequence[Region], selected: int | None, fill: float
) -> None:
    """Paint the regions, in millimetres of the registered frame.

    Where discs overlap, the skin takes the colour of the nearest keypoint, as nine blended tints
    would make mud. Each whole disc keeps its outline, and the selected one is filled whole.
    """
    centres = np.array([region.centre_mm[:2] for region in regions])
    for region in regions:
        colour = REGION_COLOURS[region.number - 1]
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(faded(colour, fill if selected is None else fill / 4))
        painter.drawPolygon(QPolygonF([QPointF(*xy) for xy in _own_share(region, centres)]))
    for region in regions:
        colour, chosen = REGION_COLOURS[region.number - 1], region.number == selected
        painter.setPen(QPen(faded(colour, 1 if chosen else 0.6), 0.7 if chosen else 0.35))
        painter.setBrush(faded(colour, 0.8 * fill * chosen))
        painter.drawEllipse(QPointF(*region.centre_mm[:2]), region.radius_mm, region.radius_mm)


def _own_share(region: Region, centres: np.ndarray) -> list[list[float]]:
    """Outline the part of a disc that is nearer its own centre than any other."""
    offsets = centres - region.centre_mm[:2]
    towards = RING @ offsets.T
    halfway = np.where(towards > 0, (offsets**2).sum(axis=1) / 2, np.inf) / towards.clip(1e-9)
    reach = halfway.min(axis=1).clip(max=region.radius_mm)
    return (region.centre_mm[:2] + RING * reach[:, None]).tolist()
