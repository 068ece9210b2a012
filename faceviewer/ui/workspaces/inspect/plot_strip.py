"""The plots under the view: the three variance curves, or the selected keypoint's ray."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import QAbstractAnimation, QVariantAnimation
from PySide6.QtWidgets import QFrame, QStackedLayout

from faceviewer.registration.variance import PLANES
from faceviewer.ui.plots.ray import RayPlot
from faceviewer.ui.plots.variance import VariancePlot
from faceviewer.ui.state.app_state import AppState
from faceviewer.ui.widgets.controls import ElidedLabel
from faceviewer.ui.widgets.icons import set_icon
from faceviewer.ui.widgets.layout import STRETCH, column, frame, row
from faceviewer.ui.widgets.makers import action, label, tool_button
from faceviewer.ui.widgets.words import signed
from faceviewer.ui.workspaces.inspect.look import Viewing
from faceviewer.ui.workspaces.inspect.stages import sweeper_of

SWEEP_MS = 2200  # for each plane
CURVE_TIP = (
    "<qt>Variance in mm² along {0} (solid) and {1} (dashed) as the crop turns. The dot and the "
    "level line mark the designated variance that the sweep picks within the shaded range; the "
    "upright line is the angle in force. The crop is about the nose tip in use, so the curves are "
    "the paper's own only under its registration.<br>Drag to turn the face.</qt>"
)


class PlotStrip(QFrame):
    def __init__(self, state: AppState, viewing: Viewing) -> None:
        super().__init__()
        self.setProperty("role", "panel")
        self._document, self._viewing = state.document, viewing
        self.plots = {plane: VariancePlot(plane) for plane in PLANES}
        self._picks = {plane: ElidedLabel(role="small") for plane in PLANES}
        self.ray, self._ray_title = RayPlot(), ElidedLabel(role="strong")
        self.play = action(self, "Play the sweeps", self._toggle_play, "P", "play")
        self.sweep = QVariantAnimation(self, startValue=0.0, endValue=3.0, duration=3 * SWEEP_MS)
        self.sweep.valueChanged.connect(self._advance)
        self.sweep.stateChanged.connect(self._show_playing)
        self._played = self._viewing.look

        curves = row(spacing=4, margins=(6, 4, 4, 2))
        for plane, plot in self.plots.items():
            plot.setToolTip(CURVE_TIP.format(*plane))
            plot.dragged.connect(partial(self._viewing.show_stage, plane))
            title = row(label(plane, "strong"), self._picks[plane], STRETCH, margins=(10, 2, 0, 0))
            curves.addLayout(column(title, plot, spacing=0), 1)
        curves.addLayout(column(tool_button(self.play), STRETCH))
        close = action(
            self,
            "Back to the variance curves",
            partial(self._viewing.update, keypoint=None),
            icon="x",
        )
        ray_title = row(self._ray_title, STRETCH, tool_button(close), margins=(10, 0, 0, 0))
        self._pages = QStackedLayout(self)
        self._pages.addWidget(frame(curves))
        self._pages.addWidget(frame(column(ray_title, self.ray, spacing=0, margins=(6, 2, 4, 0))))
        self.setMinimumHeight(130)
        state.document.changed.connect(self._refresh)
        state.document.opened.connect(self.sweep.stop)
        self._viewing.changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        if (opened := self._document.current) is None:
            return
        analysis, look = opened.analysis, self._viewing.look
        if (look.stage, look.sweep_deg) != (self._played.stage, self._played.sweep_deg):
            self.sweep.stop()  # the user has taken over
        for index, (plane, plot) in enumerate(self.plots.items()):
            if analysis.sweep and analysis.registration:
                curve, in_force = (
                    analysis.sweep.curves[index],
                    analysis.registration.angles_deg[index],
                )
                plot.set_curve(curve, in_force)
                picked = f"{sweeper_of(analysis)} {signed(curve.picked_deg)}"
                self._picks[plane].setText(f"{picked} · in force {signed(in_force)}")
            else:
                plot.set_curve(None)
                self._picks[plane].setText("needs a nose tip")
            plot.set_cursor(look.sweep_deg if look.stage == plane else None)
        self.play.setEnabled(analysis.sweep is not None)

        keypoint = next((k for k in analysis.keypoints if k.number == look.keypoint), None)
        if keypoint and keypoint.ray and analysis.contour:
            self.ray.set_ray(keypoint, analysis.contour.depth_mm)
            ray = f"the {keypoint.ray.angle_deg:g}° ray, by distance from the nose tip"
            self._ray_title.setText(f"c{keypoint.number}: depth along {ray}")
        self._pages.setCurrentIndex(int(bool(keypoint and keypoint.ray)))

    def _toggle_play(self) -> None:
        if self.sweep.state() == QAbstractAnimation.State.Running:
            self.sweep.stop()
        else:
            self.sweep.start()

    def _show_playing(self, state: QAbstractAnimation.State) -> None:
        set_icon(self.play, "pause" if state == QAbstractAnimation.State.Running else "play")

    def _advance(self, progress: float) -> None:
        """In each plane: swing to one limit, sweep to the other, and settle on the pick."""
        index = min(int(progress), 2)
        curve = self.plots[PLANES[index]].curve
        if curve is None:
            return
        route = (0, -curve.limit_deg, curve.limit_deg, curve.picked_deg, curve.picked_deg)
        angle = float(np.interp(progress - index, (0, 0.2, 0.7, 0.88, 1), route))
        self._played = replace(self._played, stage=curve.plane, sweep_deg=angle)
        self._viewing.show_stage(curve.plane, angle)
