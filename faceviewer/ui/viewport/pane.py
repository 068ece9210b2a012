"""One renderer of the viewport: its layers and its projection."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import product
from typing import Any

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QPainter, QPolygonF
from vtkmodules.vtkCommonMath import vtkMatrix4x4
from vtkmodules.vtkRenderingCore import vtkLight, vtkRenderer

from faceviewer.core.geometry import apply, rotation_in, scale_of
from faceviewer.ui.viewport.camera import Camera
from faceviewer.ui.viewport.part import Part, Tier
from faceviewer.ui.viewport.picking import pick
from faceviewer.ui.viewport.scene import PIVOT_MM, Scene
from faceviewer.ui.widgets.theme import colours

# Draped parts move this far towards the viewer. In a parallel projection nothing shifts on
# screen, yet they clear the scan's noise, and the nose still hides what lies behind it.
LIFT_MM = {Tier.TINT: 3.0, Tier.LINE: 4.0, Tier.GLASS: 0.0}
EYE_DISTANCE_MM = 2500.0
HEAD_DEPTH_MM = 280.0  # either side of a face's middle: room for a turned head and shoulders


class Pane:
    def __init__(self, renderer: vtkRenderer, layers: Iterable[Any]) -> None:
        self.renderer = renderer
        self.scene: Scene | None = None
        self.camera = Camera()
        self.rect = QRectF(0, 0, 1, 1)
        self.moving = False
        self.revision = self.scan_revision = 0  # they count changes to anything, and to the scan
        self.from_registered = np.eye(4)
        self._parts: list[Part] = []
        self._matrices = {tier: vtkMatrix4x4() for tier in Tier}
        self.layers = {kind.name: kind(self) for kind in layers}
        renderer.GetActiveCamera().ParallelProjectionOn()
        renderer.AddLight(vtkLight())  # or VTK gives the shader of `lighting` no normals

    def add_part(self, tier: Tier) -> Part:
        part = Part(tier)
        part.actor.SetUserMatrix(self._matrices[tier])
        self._parts = sorted([*self._parts, part], key=lambda p: p.tier)
        actors = self.renderer.GetViewProps()
        self.renderer.AddActor(part.actor)
        actors.RemoveAllItems()  # re-adding through the renderer would drop their GPU buffers
        for each in self._parts:
            actors.AddItem(each.actor)
        return part

    def show(self, scene: Scene | None) -> bool:
        """Take a scene, and tell whether it needs a new frame in 3-D."""
        before = self.scene
        has_turned = not (
            scene
            and before
            and np.array_equal(scene.pose, before.pose)
            and np.array_equal(scene.surface_pose, before.surface_pose)
        )
        self.scene = scene
        if scene and scene.analysis and scene.analysis.registration:
            self.from_registered = scene.pose @ np.linalg.inv(scene.analysis.registration.transform)
        rebuilt = {name for name, layer in self.layers.items() if layer.follow(scene)}
        is_new = bool(rebuilt) or (has_turned and scene is not None)
        self.revision += is_new
        self.scan_revision += has_turned or "scan" in rebuilt
        return is_new

    def aim(self, camera: Camera, pixel_ratio: float, oversampling: int = 1) -> None:
        """Bring VTK up to date with the camera, the pose and the theme."""
        self.camera = camera
        _, up, towards = camera.axes
        eye = self.renderer.GetActiveCamera()
        eye.SetFocalPoint(*camera.centre_mm)
        eye.SetPosition(camera.centre_mm + EYE_DISTANCE_MM * towards)
        eye.SetViewUp(up)
        eye.SetParallelScale(self.rect.height() / 2 / self.pixels_per_mm)
        scene = self.scene
        if scene and scene.analysis and scene.analysis.registration and not scene.with_room:
            face_mm = EYE_DISTANCE_MM + (camera.centre_mm - PIVOT_MM) @ towards
            eye.SetClippingRange(max(face_mm - HEAD_DEPTH_MM, 1), max(face_mm, 1) + HEAD_DEPTH_MM)
        else:
            eye.SetClippingRange(1, 2 * EYE_DISTANCE_MM)
        ground = QColor(colours().canvas)
        self.renderer.SetBackground(ground.redF(), ground.greenF(), ground.blueF())
        if self.scene is None:
            return
        self._matrices[Tier.SCAN].DeepCopy(self.scene.surface_pose.ravel().tolist())
        for tier, lift_mm in LIFT_MM.items():
            matrix = self.from_registered.copy()
            matrix[:3, 3] += lift_mm * towards
            self._matrices[tier].DeepCopy(matrix.ravel().tolist())
        pixels_per_unit = self.pixels_per_mm * scale_of(self.scene.pose)
        for part in self._parts:
            look = part.actor.GetProperty()
            if part.tier is Tier.SCAN:  # its width is the spacing of its points
                size = np.clip(1.9 * part.width * pixels_per_unit * pixel_ratio, 2, 60)
                look.SetPointSize(size * oversampling)
            else:
                look.SetLineWidth(part.width * pixel_ratio * oversampling)
                look.SetPointSize(part.width * pixel_ratio * oversampling)

    def paint(self, painter: QPainter) -> None:
        for layer in self.layers.values():
            if self.scene and layer.is_on(self.scene):
                painter.save()
                painter.setClipRect(self.rect)
                layer.paint(painter, self.scene)
                painter.restore()

    def overlaid_rect(self) -> QRectF:
        """Return where on screen the layers other than the scan's draw, as last aimed."""
        parts = (p for name, layer in self.layers.items() if name != "scan" for p in layer.parts)
        rect = QRectF()
        for part in parts:
            if part.actor.GetVisibility():
                corners = product(*np.reshape(part.actor.GetBounds(), (3, 2)))
                box = QPolygonF([self.to_screen(np.array(c)) for c in corners]).boundingRect()
                rect |= box.adjusted(
                    -part.width - 2, -part.width - 2, part.width + 2, part.width + 2
                )
        return rect

    @property
    def dot_pixels(self) -> float:
        """The size of the largest dot that is drawn, as last aimed."""
        shown = (part for part in self._parts if part.actor.GetVisibility())
        dotted = (part for part in shown if part.mapper.GetInput().GetNumberOfVerts())
        return max((part.actor.GetProperty().GetPointSize() for part in dotted), default=0)

    @property
    def pixels_per_mm(self) -> float:
        return self.camera.pixels_per_mm(self.rect.width(), self.rect.height())

    def to_screen(self, view_mm: np.ndarray) -> QPointF:
        x, y, _ = self.camera.axes @ (view_mm - self.camera.centre_mm) * self.pixels_per_mm
        return self.rect.center() + QPointF(x, -y)

    def file_to_screen(self, point: np.ndarray) -> QPointF:
        assert self.scene is not None
        return self.to_screen(apply(self.scene.pose, point))

    def registered_to_screen(self, point_mm: np.ndarray) -> QPointF:
        return self.to_screen(apply(self.from_registered, point_mm))

    def from_screen(self, position: QPointF) -> np.ndarray:
        """Return the point under `position` that is as far away as the camera's centre."""
        offset = (position - self.rect.center()) / self.pixels_per_mm
        return self.camera.centre_mm + np.array([offset.x(), -offset.y(), 0]) @ self.camera.axes

    def pick(self, position: QPointF) -> np.ndarray | None:
        """Return the scan's point under `position`, in the file's coordinates."""
        if (scene := self.scene) is None or not len(scene.surface.still.points):
            return None
        origin = apply(np.linalg.inv(scene.surface_pose), self.from_screen(position))
        axes = self.camera.axes @ rotation_in(scene.surface_pose)
        point = pick(scene.surface.still, origin, axes)
        return point if point is None or scene.shift is None else apply(scene.shift, point)

    def opacities(self, points_mm: Sequence[np.ndarray]) -> list[float]:
        """Return how strongly to paint registered points: faintly, where the face hides them."""
        depth = self.scene.analysis.depth if self.scene and self.scene.analysis else None
        if depth is None or not points_mm:
            return [1.0] * len(points_mm)
        towards = self.camera.axes[2] @ self.from_registered[:3, :3]
        sight = np.array(points_mm)[:, None] + np.arange(6.0, 120, 3)[:, None] * towards
        hidden = (depth.sample(sight[..., :2]) > sight[..., 2] + 3).any(axis=1)
        return np.where(hidden, 0.22, 1.0).tolist()
