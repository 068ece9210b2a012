"""Any curves that the scene brings along."""

from __future__ import annotations

from PySide6.QtGui import QPainter

from faceviewer.ui.painting import draw_legend
from faceviewer.ui.viewport.layers.base import Layer
from faceviewer.ui.viewport.part import Tier
from faceviewer.ui.viewport.scene import Scene


class CurveLayer(Layer):
    name = "curves"
    optional = False

    def inputs(self, scene: Scene) -> tuple[object, ...]:
        return scene.curves

    def build(self, scene: Scene) -> None:
        for number, curves in enumerate(scene.curves):
            self.part(Tier.LINE, number).show_lines(curves.lines_mm, curves.colour, curves.width)

    def paint(self, painter: QPainter, scene: Scene) -> None:
        entries = [(curves.legend, curves.colour) for curves in scene.curves if curves.legend]
        draw_legend(painter, self.pane.rect, entries)
