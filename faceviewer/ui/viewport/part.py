"""One actor that a layer draws with."""

from __future__ import annotations

from collections.abc import Iterable
from enum import IntEnum

import numpy as np
import pyvista as pv
from PySide6.QtGui import QColor
from vtkmodules.vtkRenderingCore import vtkActor, vtkPolyDataMapper, vtkTexture


class Tier(IntEnum):
    """Parts are blended in this order, which spares VTK's slow pass for translucency."""

    SCAN = 0  # in the file's coordinates; the others are in the registered frame
    TINT = 1  # draped on the skin
    LINE = 2  # draped on the skin, over the tints
    GLASS = 3  # planes and boxes that cut through the face


class Part:
    def __init__(self, tier: Tier) -> None:
        self.tier = tier
        self.width = 1.0
        self.mapper = vtkPolyDataMapper()
        self.mapper.SetColorModeToDirectScalars()
        self.actor = vtkActor()
        self.actor.SetMapper(self.mapper)
        self.actor.ForceOpaqueOn()
        self.actor.GetProperty().SetLighting(tier is Tier.SCAN)
        self._texture = vtkTexture()
        self._texture.InterpolateOn()
        self._texture.MipmapOn()
        self.hide()

    def show(
        self, data: pv.PolyData, colour: str = "#FFFFFF", opacity: float = 1, width: float = 1
    ) -> None:
        """Draw `data`. The `width` of its lines and dots is in logical pixels."""
        self.width = width
        self.mapper.SetInputData(data)
        shade = QColor(colour)
        self.actor.GetProperty().SetColor(shade.redF(), shade.greenF(), shade.blueF())
        self.actor.GetProperty().SetOpacity(opacity)
        self.actor.VisibilityOn()

    def show_lines(
        self, lines: Iterable[np.ndarray], colour: str, width: float, opacity: float = 1
    ) -> None:
        kept = [line for line in lines if len(line) > 1]
        if not kept:
            return
        points = np.concatenate(kept)
        whole = np.isfinite(points).all(axis=1)
        joined = whole[:-1] & whole[1:]
        joined[np.cumsum([len(line) for line in kept[:-1]], dtype=int) - 1] = False
        starts = np.flatnonzero(joined)
        cells = np.column_stack([np.full(len(starts), 2), starts, starts + 1]).ravel()
        if len(cells):
            self.show(pv.PolyData(np.nan_to_num(points), lines=cells), colour, opacity, width)

    def set_picture(self, pixels: np.ndarray | None) -> None:
        """Texture the part with RGB or RGBA `pixels`, top row first."""
        if pixels is not None:
            rows, columns, channels = pixels.shape
            image = pv.ImageData(dimensions=(columns, rows, 1))
            image.point_data.set_scalars(pixels[::-1].reshape(-1, channels), "pixels")
            self._texture.SetInputData(image)
        self.actor.SetTexture(None if pixels is None else self._texture)  # type: ignore[arg-type]

    def hide(self) -> None:
        self.actor.VisibilityOff()
