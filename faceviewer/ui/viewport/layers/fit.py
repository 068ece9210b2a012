"""The fitted face model, and the points that it ignored."""

from __future__ import annotations

import numpy as np
import pyvista as pv

from faceviewer.analysis.residuals import Use
from faceviewer.model.grid import GRID
from faceviewer.registration.result import Registration
from faceviewer.ui.viewport.layers.base import Layer
from faceviewer.ui.viewport.part import Tier
from faceviewer.ui.viewport.scene import Categories, Scene
from faceviewer.ui.widgets.colour_scale import UNKNOWN_RGB, ColourScale
from faceviewer.ui.widgets.painting import LegendEntry
from faceviewer.ui.widgets.theme import COVERED, FITTED, HOLE, SKIN, SPIKE

GREY = "#" + bytes(UNKNOWN_RGB).hex()
NO_FIT = LegendEntry("The face model fits nothing here", GREY, hollow=True)
USES = {
    Use.USED: LegendEntry("Used by the fit", SKIN),
    Use.COVER: LegendEntry("Ignored as hair or a hand", COVERED),
    Use.MISFIT: LegendEntry("Ignored as a poor fit", HOLE),
    Use.BEYOND: LegendEntry("Beyond the fitted face", GREY),
}
RESIDUAL_SCALE = ColourScale("Outside the fitted face", -2, 2, "coolwarm")
USE_SCALE = Categories(
    "What the fit ignored",
    0,
    len(Use),
    entries=(*(USES[use] for use in Use), LegendEntry("Stray point, removed", SPIKE)),
)
NET_STEP = 2  # every line of the model's grid would hide the skin


def _registration(scene: Scene) -> Registration | None:
    return scene.analysis.registration if scene.analysis else None


class FittedFaceLayer(Layer):
    name, title, keys = "fitted_face", "Fitted face", "G"
    about = "The face model as fitted to this scan, as a net. Hair or a hand hides it"

    def inputs(self, scene: Scene) -> tuple[object, ...]:
        return (_registration(scene),)

    def build(self, scene: Scene) -> None:
        if (registration := _registration(scene)) and registration.fit:
            lattice = registration.from_model(registration.fit.shape_mm)[GRID.index]
            lattice[~GRID.inside] = np.nan
            lines = [*lattice[::NET_STEP], *lattice.swapaxes(0, 1)[::NET_STEP]]
            self.part(Tier.LINE).show_lines(lines, FITTED, 1.1, opacity=0.85)

    def legend(self, scene: Scene) -> list[LegendEntry]:
        registration = _registration(scene)
        return [LegendEntry("Fitted face", FITTED) if registration and registration.fit else NO_FIT]


class IgnoredLayer(Layer):
    """Completes the fit's two colourings. Strays need dots, as most belong to no triangle."""

    name = "ignored"

    def is_on(self, scene: Scene) -> bool:
        return scene.scale is RESIDUAL_SCALE or scene.scale is USE_SCALE

    def inputs(self, scene: Scene) -> tuple[object, ...]:
        return _registration(scene), scene.scale

    def build(self, scene: Scene) -> None:
        registration = _registration(scene)
        if scene.scale is USE_SCALE and registration and len(registration.spikes_mm):
            part = self.part(Tier.LINE)
            part.show(pv.PolyData(registration.spikes_mm), SPIKE, width=5)
            part.actor.GetProperty().RenderPointsAsSpheresOn()

    def legend(self, scene: Scene) -> list[LegendEntry]:
        if not ((registration := _registration(scene)) and registration.fit):
            return [NO_FIT]
        return [USES[Use.BEYOND]] if scene.scale is RESIDUAL_SCALE else []
