"""The nine regions, as a tint draped over the skin."""

from __future__ import annotations

from weakref import WeakKeyDictionary

import numpy as np
import pyvista as pv
from pyqtgraph.functions import create_qpolygonf, ndarray_from_qpolygonf
from PySide6.QtCore import Qt
from PySide6.QtGui import QImage, QPainter, QPen, QPolygonF

from faceviewer.analysis.stages import Analysis
from faceviewer.features.depth import DepthImage
from faceviewer.features.regions import Region
from faceviewer.ui.viewport.layers.base import Layer
from faceviewer.ui.viewport.layers.keypoints import ToScreen, draw_name
from faceviewer.ui.viewport.part import Tier
from faceviewer.ui.viewport.scene import Scene
from faceviewer.ui.widgets.theme import INK, REGION_COLOURS, faded

TEXELS = 448
SHEET_STEP_MM = 2.0
PETAL_LINE_MM, CENTRE_LINE_MM, CASING_MM = 0.8, 1.5, 0.35
CENTRE_NAME_DEG = 112.5  # between two rays
RING = np.array([(np.cos(angle), np.sin(angle)) for angle in np.linspace(0, 2 * np.pi, 121)])
RIM = RING[::2]
LIES_UNDER = (1, 2, 3, 4, -7, -6, -5)  # a petal, under those whose numbers are this much greater
# The last picture, since two panes may show one flower.
_painted: WeakKeyDictionary[Analysis, dict[object, np.ndarray]] = WeakKeyDictionary()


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
        # A mirrored petal lies on the mirror image, where the scan has nothing to drape it on.
        is_mirrored = np.isnan(analysis.depth.sample(centres)).any()
        depth = analysis.depth.mirror_completed if is_mirrored else analysis.depth
        sheet = _sheet(depth, low, side, centres, radii)
        if sheet.n_cells:
            self.part(Tier.TINT).show(sheet)
            self.part(Tier.TINT).set_picture(_petals(analysis, low, side, scene))

    def paint(self, painter: QPainter, scene: Scene) -> None:
        if scene.analysis and scene.analysis.regions:
            centre_mm, scale = scene.analysis.regions[0].centre_mm, self.pane.pixels_per_mm
            painter.setOpacity(self.pane.opacities([centre_mm])[0])
            to_screen, every = self.pane.registered_to_screen, "keypoints" not in scene.layers
            name_regions(painter, scene.analysis, to_screen, scale, every)


def _sheet(
    depth: DepthImage, low: np.ndarray, side: float, centres: np.ndarray, radii: np.ndarray
) -> pv.PolyData:
    """Return a grid lying on the face, under the discs only."""
    count = int(side / SHEET_STEP_MM) + 2
    uv = np.stack(np.meshgrid(*[np.linspace(0, 1, count)] * 2), axis=-1).reshape(-1, 2)
    points = depth.drape(low + side * uv)
    gaps = np.hypot(points[:, :1] - centres[:, 0], points[:, 1:2] - centres[:, 1]) - radii
    wanted = np.isfinite(points[:, 2]) & (gaps.min(axis=1) < 1.5 * SHEET_STEP_MM + 1)
    corner = np.arange(count**2).reshape(count, count)[:-1, :-1].ravel()
    quads = corner[:, None] + [0, 1, count + 1, count]
    sheet = pv.PolyData.from_regular_faces(np.nan_to_num(points), quads[wanted[quads].all(axis=1)])
    sheet.active_texture_coordinates = uv
    return sheet


def _petals(analysis: Analysis, low: np.ndarray, side: float, scene: Scene) -> np.ndarray:
    look = scene.keypoint, bool(scene.scale)
    if look not in _painted.get(analysis, ()):
        _painted.clear()
        _painted[analysis] = {look: _paint_petals(analysis, low, side, scene)}
    return _painted[analysis][look]


def _paint_petals(analysis: Analysis, low: np.ndarray, side: float, scene: Scene) -> np.ndarray:
    image = QImage(TEXELS, TEXELS, QImage.Format.Format_ARGB32_Premultiplied)
    image.fill(Qt.GlobalColor.transparent)
    with QPainter(image) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.scale(TEXELS / side, -TEXELS / side)
        painter.translate(-low[0], -low[1] - side)
        # A tint would falsify colours that are read against a scale.
        draw_flower(painter, analysis, scene.keypoint, fill=0 if scene.scale else 0.6)
    image.convertTo(QImage.Format.Format_RGBA8888)
    return np.array(image.constBits()).reshape(TEXELS, TEXELS, 4)


def draw_flower(painter: QPainter, analysis: Analysis, selected: int | None, fill: float) -> None:
    """Paint the regions, in millimetres of the registered frame.

    Nine blended tints would make mud. So each petal lies over the next, as in a rose, and shows
    its own round edge; its hidden part keeps a fine line. R1, which they all but cover, is a bold
    ring on top. The selected disc is filled whole, and an inferred keypoint's is dashed.
    """
    inferred = {keypoint.number for keypoint in analysis.keypoints if keypoint.inferred}
    rims = {r.number: r.centre_mm[:2] + r.radius_mm * RIM for r in analysis.regions}
    discs = {number: _polygon(rim) for number, rim in rims.items()}

    def paint(number: int, covers: list[Region], width_mm: float, tint: float, ink: float) -> None:
        colour, shown, bare = REGION_COLOURS[number - 1], discs[number], np.ones(len(RIM), bool)
        for cover in covers:
            shown = shown.subtracted(discs[cover.number]) if tint else shown
            bare &= np.hypot(*(rims[number] - cover.centre_mm[:2]).T) > cover.radius_mm - 0.01
        if tint:
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(faded(colour, tint / 3 if number in inferred else tint))
            painter.drawPolygon(shown)
        arcs = _arcs(rims[number], bare)
        for shade, wide_mm in ((INK, width_mm + 2 * CASING_MM), (colour, width_mm)):
            pen = QPen(faded(shade, ink), wide_mm, c=Qt.PenCapStyle.FlatCap)
            if number in inferred:
                pen.setDashPattern([3 / wide_mm, 2 / wide_mm])
            painter.setPen(pen)
            for arc in arcs:
                painter.drawPolyline(arc)

    petals = [region for region in analysis.regions if region.number > 1]
    ink = 0.4 if selected in discs else 1.0
    for petal in petals:
        painter.setPen(QPen(faded(REGION_COLOURS[petal.number - 1], 0.9 * ink), 0))
        painter.drawPolyline(discs[petal.number])
    for petal in petals:
        covers = [other for other in petals if other.number - petal.number in LIES_UNDER]
        paint(petal.number, covers, PETAL_LINE_MM, fill * ink, ink)
    if 1 in discs:
        paint(1, [], CENTRE_LINE_MM, 0, ink)
    if selected in discs:
        paint(selected, [], CENTRE_LINE_MM, fill, 1)


def name_regions(
    painter: QPainter, analysis: Analysis, to_screen: ToScreen, pixels_per_mm: float, every: bool
) -> None:
    """Name R1 on its ring, and beside each petal too if `every`."""
    pixels = int(np.clip(3 * pixels_per_mm, 9, 18))
    for region in analysis.regions:
        keypoint = analysis.keypoints[region.number - 1]
        if (ray := keypoint.ray) is None or every:
            angle = np.radians(ray.angle_deg if ray else CENTRE_NAME_DEG)
            reach_mm = region.radius_mm + (1.4 * pixels / pixels_per_mm if ray else 0)
            place = region.centre_mm + reach_mm * np.array([np.cos(angle), np.sin(angle), 0])
            if ray is None and analysis.depth:
                place[2] = np.nan_to_num(analysis.depth.sample(place[:2]))
            name = f"R{region.number}"
            draw_name(painter, to_screen(place), name, region.number, keypoint.inferred, pixels)


def _arcs(rim: np.ndarray, bare: np.ndarray) -> list[QPolygonF]:
    """Return the runs of a closed `rim` that are `bare`, each reaching under what covers it."""
    padded = np.zeros(len(bare) + 2, bool)
    padded[1:-1] = bare | bare[np.arange(-1, len(bare) - 1)]
    ends = np.flatnonzero(padded[1:] != padded[:-1]).reshape(-1, 2)
    return [_polygon(rim[start:stop]) for start, stop in ends.tolist()]


def _polygon(points: np.ndarray) -> QPolygonF:
    polygon = create_qpolygonf(len(points))
    ndarray_from_qpolygonf(polygon)[:] = points
    return polygon
