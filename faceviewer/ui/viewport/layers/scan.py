"""The scan itself, lit like a portrait."""

from __future__ import annotations

import numpy as np
import pyvista as pv

from faceviewer.ui.viewport.layers.base import Layer
from faceviewer.ui.viewport.lighting import PHONG
from faceviewer.ui.viewport.part import Part, Tier
from faceviewer.ui.viewport.scene import Scene
from faceviewer.ui.viewport.surface import Mesh
from faceviewer.ui.widgets.theme import SKIN

ROUND_DOTS = """
    if (length(gl_PointCoord - 0.5) > 0.5) discard;
"""


class ScanLayer(Layer):
    name = "scan"
    optional = False

    def inputs(self, scene: Scene) -> tuple[object, ...]:
        return scene.surface, scene.rgb, scene.textured

    def build(self, scene: Scene) -> None:
        self._dress(self.part(Tier.SCAN, 0), scene.surface.still, scene)
        if scene.surface.is_thinned:
            self._dress(self.part(Tier.SCAN, 1), scene.surface.moving, scene)

    def follow(self, scene: Scene | None) -> bool:
        rebuilt = super().follow(scene)
        if scene and scene.surface.is_thinned:
            self.part(Tier.SCAN, 0).actor.SetVisibility(not self.pane.moving)
            self.part(Tier.SCAN, 1).actor.SetVisibility(self.pane.moving)
        return rebuilt

    def _dress(self, part: Part, mesh: Mesh, scene: Scene) -> None:
        surface, rgb = scene.surface, scene.rgb
        photographed = rgb is None and scene.textured and surface.rgb is not None
        texture = surface.texture if photographed and mesh is surface.still else None
        if photographed and texture is None:
            rgb = surface.rgb
        data = pv.PolyData()
        data.ShallowCopy(mesh.data)
        if rgb is not None:
            data.point_data.set_scalars(np.ascontiguousarray(rgb[mesh.sources]), "rgb")
        part.show(data, "#FFFFFF" if photographed else SKIN, width=mesh.spacing)
        part.set_picture(texture)

        look = part.actor.GetProperty()
        ambient = 0.5 if photographed else 0.13 if rgb is None else 0.3
        look.SetAmbient(ambient)
        look.SetDiffuse(1.08 - ambient)
        look.SetSpecular(0.04 if photographed else 0.11)
        look.SetSpecularColor(1, 1, 1)
        code = PHONG + ("" if len(mesh.triangles) else ROUND_DOTS)
        shader = part.actor.GetShaderProperty()
        shader.AddFragmentShaderReplacement("//VTK::Light::Impl", True, code, False)
