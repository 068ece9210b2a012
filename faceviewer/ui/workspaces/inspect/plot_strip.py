"""The plots under the view: the three variance curves, or the selected keypoint's ray."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property, partial

import numpy as np
from PySide6.QtCore import QAbstractAnimation, QVariantAnimation
from PySide6.QtWidgets import QFrame, QSizePolicy, QStackedLayout, QWidget

from faceviewer.analysis.stages import Analysis
from faceviewer.registration.variance import PLANES
from faceviewer.ui.plots.ray import RayPlot
from faceviewer.ui.plots.variance import NEAR_REACH_DEG, VariancePlot, is_limited
from faceviewer.ui.plots.variance_key import VarianceLegend, VarianceTitle
from faceviewer.ui.state.app_state import AppState
from faceviewer.ui.widgets.controls import ElidedLabel
from faceviewer.ui.widgets.icons import set_icon
from faceviewer.ui.widgets.layout import column, frame, row
from faceviewer.ui.widgets.makers import action, tool_button
from faceviewer.ui.workspaces.inspect.look import Look, Viewing
from faceviewer.ui.workspaces.inspect.stages import how_inferred

SWEEP_MS = 2200  # for each plane
MIN_HEIGHT, MIN_PAIR_HEIGHT = 150, 176
RAY_NOTE = "Depth behind the nose tip, against distance from it along the keypoint's ray"
NO_CURVES = "There are no variance curves until a nose tip is found."
CURVE_TIP = (
    "<qt>How widely the points about the nose tip spread along {0} (solid) and {1} (dashed) as "
    "they turn: their variance, in mm². The dot is the angle that the sweep picks, and its level "
    'the paper\'s "designated variance". The upright line is the angle of the pose that is used.'
    " Where the roll is repaired, xy is of the nose's ridge alone.<br>Drag to turn the face.</qt>"
)


class AnalysisPlots(QWidget):
    """One analysis's three curves, or the ray of its selected keypoint."""

    def __init__(self, viewing: Viewing) -> None:
        super().__init__()
        self.heading = ElidedLabel(role="heading")
        self.plots = {plane: VariancePlot(plane) for plane in PLANES}
        self.titles = {plane: VarianceTitle(plane) for plane in PLANES}
        self.ray_title = ElidedLabel(role="strong")
        curves = row(spacing=2)
        for plane, plot in self.plots.items():
            plot.setToolTip(CURVE_TIP.format(*plane))
            plot.dragged.connect(partial(viewing.show_stage, plane))
            curves.addLayout(column(row(4, self.titles[plane], spacing=0), plot, spacing=0), 1)
        self._pages = QStackedLayout()
        self._pages.addWidget(frame(curves))
        self._ray_page = column(row(4, self.ray_title, spacing=0), spacing=0)
        self._pages.addWidget(frame(self._ray_page))
        self.heading.setContentsMargins(4, 0, 0, 0)
        self.setLayout(column(self.heading, frame(self._pages), spacing=0))
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)

    @cached_property
    def ray(self) -> RayPlot:
        """Made when first needed, to spare start-up."""
        plot = RayPlot()
        self._ray_page.addWidget(plot)
        return plot

    @property
    def shows_ray(self) -> bool:
        return self._pages.currentIndex() == 1

    def show_analysis(self, analysis: Analysis | None, look: Look, heading: str = "") -> None:
        self.heading.setText(heading)
        self.heading.setVisible(bool(heading))
        for index, (plane, plot) in enumerate(self.plots.items()):
            if analysis and analysis.sweep and analysis.registration:
                curve = analysis.sweep.curves[index]
                used_deg = analysis.registration.angles_deg[index]
                plot.set_curve(curve, used_deg)
                self.titles[plane].show_angles((curve.picked_deg, used_deg))
            else:
                plot.set_curve(None)
                self.titles[plane].show_angles(None)
            plot.set_cursor(look.sweep_deg if look.stage == plane else None)

        keypoints = analysis.keypoints if analysis else ()
        keypoint = next((k for k in keypoints if k.number == look.keypoint), None)
        if analysis and analysis.contour and keypoint and keypoint.ray:
            self.ray.set_ray(keypoint, analysis.contour.depth_mm)
            how = how_inferred(analysis, keypoint)
            title = f"c{keypoint.number}, on the {keypoint.ray.angle_deg:g}° ray"
            self.ray_title.setText(title + f", is inferred: {how}" * bool(how))
            self.ray_title.setToolTip(self.ray_title.text())
        self._pages.setCurrentIndex(int(bool(keypoint and keypoint.ray)))


class PlotStrip(QFrame):
    """`main` is of the right or only pane. `left` joins it while two registrations are compared."""

    def __init__(self, state: AppState, viewing: Viewing) -> None:
        super().__init__()
        self.setProperty("role", "panel")
        self._document, self._viewing = state.document, viewing
        self.main = AnalysisPlots(viewing)
        self.left: AnalysisPlots | None = None  # made when first needed, to spare start-up
        self.plots = self.main.plots
        self.legend, self.note = VarianceLegend(), ElidedLabel(role="small")
        self.play = action(self, "Play the sweeps", self._toggle_play, "P", "play")
        self.sweep = QVariantAnimation(self, startValue=0.0, endValue=3.0, duration=3 * SWEEP_MS)
        self.sweep.valueChanged.connect(self._advance)
        self.sweep.stateChanged.connect(self._show_playing)
        self._played = self._viewing.look

        back = partial(self._viewing.update, keypoint=None)
        self._back = tool_button(action(self, "Back to the variance curves", back, icon="x"))
        self._play = tool_button(self.play)
        top = row(4, self.legend, self.note, self._play, self._back, spacing=0)
        top.setStretch(2, 1)
        self._halves = row(spacing=14)
        self._halves.addWidget(self.main, 1)
        page = column(top, self._halves, spacing=0, margins=(8, 1, 6, 2))
        page.setStretch(1, 1)
        self.setLayout(page)
        self.setMinimumHeight(MIN_HEIGHT)
        state.document.opened.connect(self.sweep.stop)
        for signal in (state.document.shown_changed, viewing.changed, viewing.comparing.changed):
            signal.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        if (opened := self._document.shown) is None:
            return
        look, sides = self._viewing.look, self._viewing.sides
        if (look.stage, look.sweep_deg) != (self._played.stage, self._played.sweep_deg):
            self.sweep.stop()  # the user has taken over
        if sides and self.left is None:
            self.left = AnalysisPlots(self._viewing)
            self._halves.insertWidget(0, self.left, 1)
        if self.left:
            self.left.setVisible(bool(sides))
        halves = [self.left, self.main] if self.left and sides else [self.main]
        for half, side in zip(halves, sides, strict=False):
            heading = side.title if side.registered else f"{side.title}: {side.excuse}"
            half.show_analysis(side.registered, look, heading)
        if not sides:
            self.main.show_analysis(opened.analysis, look)
        self.setMinimumHeight(MIN_PAIR_HEIGHT if sides else MIN_HEIGHT)

        curves = [plot.curve for half in halves for plot in half.plots.values() if plot.curve]
        shows_ray = any(half.shows_ray for half in halves)
        self.legend.show_marks(with_range=any(map(is_limited, curves)))
        self.legend.setVisible(bool(curves) and not shows_ray)
        self.note.setVisible(shows_ray or not curves)
        self.note.setText(RAY_NOTE if shows_ray else "" if sides else NO_CURVES)
        self.play.setEnabled(self.plots[PLANES[0]].curve is not None)
        self._play.setHidden(shows_ray)
        self._back.setVisible(shows_ray)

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
        limit_deg = min(curve.limit_deg, NEAR_REACH_DEG)
        route = (0, -limit_deg, limit_deg, curve.picked_deg, curve.picked_deg)
        angle = float(np.interp(progress - index, (0, 0.2, 0.7, 0.88, 1), route))
        self._played = replace(self._played, stage=curve.plane, sweep_deg=angle)
        self._viewing.show_stage(curve.plane, angle)
