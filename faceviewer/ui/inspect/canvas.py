"""The middle of Inspect: the 3-D view, the depth image beside it, and their prompts."""

from __future__ import annotations

from functools import partial

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QWidget

from faceviewer.geometry import apply
from faceviewer.problems import Problem
from faceviewer.ui.figures import figure
from faceviewer.ui.inspect.depth_view import DepthView
from faceviewer.ui.inspect.derived import Derived
from faceviewer.ui.inspect.references import References
from faceviewer.ui.inspect.scan_list import ScanList
from faceviewer.ui.inspect.scenes import Composer, shows_depth_image
from faceviewer.ui.inspect.state import InspectState
from faceviewer.ui.inspect.tools import FaceTool, prompt_for
from faceviewer.ui.viewport.camera import VIEWS, Camera
from faceviewer.ui.viewport.view import Viewport
from faceviewer.ui.widgets import Glyph, action, button, frame, label, row, tool_button
from faceviewer.ui.workbench import Workbench

CLOSE_UP_MM = 70.0
UNFITTED_VIEW = Camera(y_mm=0, z_mm=0)


class Canvas(QWidget):
    def __init__(self, bench: Workbench) -> None:
        super().__init__()
        self._bench, self._state = bench, bench.shared(InspectState)
        self._composer = Composer(bench)
        self._had_face = True
        self._visiting = ""  # the stage of the problem that the camera has flown to
        tool = FaceTool(bench)
        self.viewport = Viewport(panes=2)
        self.depth_view = DepthView(bench, tool, self.viewport)
        self.viewport.tool = tool
        self.views = {
            name: action(
                self,
                name.capitalize(),
                partial(self.look_from, name),
                str(key),
                tip="Close up on the nose" if name == "nose" else f"{name.capitalize()} view",
            )
            for key, name in enumerate(VIEWS, 1)
        }
        self.prompt = label(role="strong")
        self._prompt_button = button("", self._answer_prompt, primary=True)
        self._prompt_bar = frame(
            row(
                Glyph("crosshair", "accent"),
                self.prompt,
                self._prompt_button,
                margins=(12, 5, 5, 5),
            ),
            "banner",
        )
        views = frame(row(*map(tool_button, self.views.values()), spacing=0, margins=2), "views")

        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setSpacing(0)
        self._panes = row(self.depth_view, self.viewport, spacing=0)
        self._panes.setStretch(0, 1)
        self._panes.setStretch(1, 1)
        grid.addLayout(self._panes, 0, 0)
        align = Qt.AlignmentFlag
        grid.addLayout(row(views, margins=7), 0, 0, align.AlignTop | align.AlignRight)
        grid.addLayout(
            row(self._prompt_bar, margins=12), 0, 0, align.AlignBottom | align.AlignHCenter
        )

        self.viewport.hovered.connect(self._read_out)
        self.depth_view.hovered.connect(self._read_out)
        bench.document.opened.connect(self.leave_close_up)
        bench.document.opened.connect(partial(self._read_out, None))
        for signal in (
            bench.document.changed,
            self._state.changed,
            bench.shared(Derived).ready,
            bench.shared(References).changed,
        ):
            signal.connect(self.refresh)
        bench.shared(ScanList).revised.connect(self._refresh_flowers)
        self.refresh()

    def refresh(self) -> None:
        opened, look = self._bench.document.current, self._state.look
        analysis = opened.analysis if opened else None
        has_face = analysis is None or analysis.registration is not None
        self.viewport.show_scenes(self._composer.scenes(opened, look) if opened else [])
        self.depth_view.setVisible(has_face and shows_depth_image(look))
        self.depth_view.show_analysis(analysis)
        if look.stage != self._visiting:
            self.leave_close_up()
        if has_face != self._had_face:
            self._had_face = has_face
            self.viewport.set_camera(VIEWS["front"] if has_face else UNFITTED_VIEW)
        self.prompt.setText(prompt_for(look) or ("" if has_face else "No face was found"))
        self._prompt_button.setText(
            "Done" if look.tool == "measure" else "Cancel" if look.tool else "Show where it is"
        )
        self._prompt_bar.setVisible(bool(self.prompt.text()))

    def _refresh_flowers(self) -> None:
        if self._state.look.flowers:
            self.refresh()

    def look_from(self, name: str) -> None:
        self._visiting = ""
        view = VIEWS[name]
        self.viewport.fly_to(view if self._had_face else view.looking_at(UNFITTED_VIEW.centre_mm))

    def fly_to(self, problem: Problem, close_up: bool) -> None:
        if problem.where_mm is None:
            self.look_from("front")
        else:
            self._visiting = self._state.look.stage
            reach_mm = CLOSE_UP_MM if close_up else None
            place = apply(self.viewport.panes[-1].from_registered, np.array(problem.where_mm))
            self.viewport.fly_to(VIEWS["front"].looking_at(place, reach_mm))

    def leave_close_up(self) -> None:
        if self._visiting:
            self.look_from("front")

    def _answer_prompt(self) -> None:
        self._state.use_tool(self._state.look.tool or "three")

    def _read_out(self, point: np.ndarray | None) -> None:
        opened, text, point_mm = self._bench.document.current, "", None
        if opened and point is not None:
            text = "In the file: " + ", ".join(figure(value, ".5g") for value in point)
            if registration := opened.analysis.registration:
                point_mm = apply(registration.transform, point)
                text = "x {}   y {}   z {} mm".format(*map(figure, point_mm)) + f"      {text}"
        self.depth_view.show_cursor(point_mm)
        self._bench.readout_changed.emit(text)
