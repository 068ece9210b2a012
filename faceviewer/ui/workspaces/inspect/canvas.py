"""The middle of Inspect: the 3-D view, the depth image beside it, and their prompts."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QGridLayout, QWidget

from faceviewer.core.geometry import apply
from faceviewer.core.problems import Problem
from faceviewer.registration.result import Registration
from faceviewer.ui.panels.live import HintBanner
from faceviewer.ui.state.app_state import AppState
from faceviewer.ui.state.open_scan import OpenScan
from faceviewer.ui.viewport.camera import CLOSE_UP_MM, VIEWS, Camera
from faceviewer.ui.viewport.framing import framed, head_points
from faceviewer.ui.viewport.keys import ArrowCommand, add_camera_keys
from faceviewer.ui.viewport.scene import Scene, raw_pose
from faceviewer.ui.viewport.view import Viewport
from faceviewer.ui.widgets.controls import Glyph
from faceviewer.ui.widgets.layout import column, frame, row
from faceviewer.ui.widgets.makers import action, button, label, tool_button
from faceviewer.ui.widgets.words import figure
from faceviewer.ui.workspaces.inspect.depth_view import DepthView
from faceviewer.ui.workspaces.inspect.following import followed
from faceviewer.ui.workspaces.inspect.look import Viewing
from faceviewer.ui.workspaces.inspect.scenes import Composer, shows_depth_image
from faceviewer.ui.workspaces.inspect.tools import FaceTool, prompt_for

UNFITTED_VIEW = Camera(y_mm=0, z_mm=0)
PREVIEW_SHRINK = np.diag([0.85, 0.85, 0.85, 1])  # lifts the chin clear of the prompt
PREVIEW_CAPTION = "A synthetic face: this person does not exist"
PREVIEW_PROMPT = "Finding the face. The very first launch takes some seconds longer."
LIVE_VIEW = Camera(y_mm=15, reach_mm=135)  # room for any head, however it turns


class Canvas(QWidget):
    def __init__(self, state: AppState, viewing: Viewing, composer: Composer) -> None:
        super().__init__()
        self._state, self._viewing = state, viewing
        self._composer = composer
        self._framed: Registration | None = None  # what `_home` was made for
        self._home = UNFITTED_VIEW
        self._visiting = ""  # the stage of the problem that the camera has flown to
        self._drawn: tuple[OpenScan | None, list[Scene]] = None, []
        self._is_live = False
        self.hint = HintBanner(state)
        self.viewport = Viewport(panes=2)
        self.tool = tool = FaceTool(state, viewing, self.viewport)
        self.depth_view = DepthView(viewing, tool, self.viewport)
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
        add_camera_keys(self, self.viewport)
        ArrowCommand(self, "Move a point 1 mm", "Ctrl", partial(tool.step, 1))
        ArrowCommand(self, "Move it 10 mm", "Ctrl+Shift", partial(tool.step, 10))
        self._place = action(self, "Place it at the crosshair", tool.place, "Return Enter")
        self.prompt = label(role="strong")
        held = QKeySequence("Ctrl+A").toString(QKeySequence.SequenceFormat.NativeText)[:-1]
        self._key_hint = label(f"or aim with {held}arrows and press Enter", "small")
        self._prompt_button = button("", self._answer_prompt, primary=True)
        self._prompt_bar = frame(
            row(
                Glyph("crosshair", "accent"),
                column(self.prompt, self._key_hint, spacing=0),
                self._prompt_button,
                margins=(12, 5, 8, 5),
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
            row(self.hint, self._prompt_bar, margins=12),
            0,
            0,
            align.AlignBottom | align.AlignHCenter,
        )

        self.viewport.hovered.connect(self._read_out)
        self.depth_view.hovered.connect(self._read_out)
        state.camera.moved.connect(self._draw)
        for source in (state.camera.changed, state.playhead.moved):
            source.connect(self._note_streaming)
        state.document.opened.connect(self._start_afresh)
        state.document.opened.connect(partial(self._read_out, None))
        for signal in (
            state.document.shown_changed,
            self._viewing.changed,
            composer.changed,
        ):
            signal.connect(self.refresh)
        self.refresh()

    def refresh(self) -> None:
        document, look = self._state.document, self._viewing.look
        if document.is_frame_due:  # the last frame stays, or colours would blink
            return
        opened = document.shown
        analysis = opened.analysis if opened else None
        has_face = analysis is None or analysis.registration is not None
        self._drawn = opened, self._composer.scenes(opened, look) if opened else []
        preview = None if opened else document.preview
        if preview:
            pose = PREVIEW_SHRINK @ preview.framing
            self._drawn = None, [Scene(preview, pose, caption=PREVIEW_CAPTION)]
        self._draw()
        self.depth_view.setVisible(has_face and not preview and shows_depth_image(look))
        self.depth_view.show_analysis(analysis)
        if look.stage != self._visiting:
            self.leave_close_up()
        if document.is_live != self._is_live:
            self._is_live = document.is_live
            self._start_afresh()
        elif not document.frame and (found := self._registration()) is not self._framed:
            is_untouched = self.viewport.camera == self._home
            if is_untouched or found is None or self._framed is None:
                self._go_home()
            self._framed = found
        if not look.tool:
            self.tool.crosshair.reset()
        self._place.setEnabled(self.tool.is_aiming)  # otherwise Enter is the focused widget's
        self._key_hint.setVisible(self.tool.is_aiming)
        is_lost = not (has_face or document.is_live)
        self.prompt.setText(prompt_for(look) or "No face was found" * is_lost)
        self._prompt_button.setVisible(bool(look.tool) or not document.frame)
        self._prompt_button.setText(
            "Done" if look.tool == "measure" else "Cancel" if look.tool else "Show where it is"
        )
        if preview:
            self.prompt.setText(PREVIEW_PROMPT)
            self._prompt_button.hide()
        self._prompt_bar.setVisible(bool(self.prompt.text()))

    def look_from(self, name: str) -> None:
        self._visiting = ""
        camera = self._camera_for(name)
        if name == "front":
            self._home = self.depth_view.home = camera
        self.viewport.fly_to(camera)

    def fly_to(self, problem: Problem, close_up: bool) -> None:
        if problem.where_mm is None:
            self.look_from("front")
        else:
            self._visiting = self._viewing.look.stage
            reach_mm = CLOSE_UP_MM if close_up else self._home.reach_mm
            place = apply(self.viewport.panes[-1].from_registered, np.array(problem.where_mm))
            self.viewport.fly_to(VIEWS["front"].looking_at(place, reach_mm))

    def leave_close_up(self) -> None:
        if self._visiting:
            self.look_from("front")

    def _note_streaming(self) -> None:
        self.viewport.set_streaming(self._state.camera.is_on or self._state.playhead.is_playing)

    def _draw(self) -> None:
        (opened, scenes), sight = self._drawn, self._state.camera.sight
        if sight and opened and opened.tracked:
            scenes = followed(scenes, opened.tracked, sight)
        self.viewport.show_scenes([replace(s, layers=s.layers | {"axes"}) for s in scenes])

    def _registration(self) -> Registration | None:
        """Return the registration before any nudge, so that a slider leaves the camera alone."""
        opened = self._state.document.shown
        analysis = opened and (opened.analysis.after_registration or opened.analysis)
        return analysis.registration if analysis else None

    def _camera_for(self, name: str) -> Camera:
        opened, view = self._state.document.shown, VIEWS[name]
        if self._state.document.is_live and name != "nose":
            return view.looking_at(LIVE_VIEW.centre_mm, LIVE_VIEW.reach_mm)
        if opened is None or (registration := opened.analysis.registration) is None:
            return view.looking_at(UNFITTED_VIEW.centre_mm)
        if name == "nose":
            return view
        poses = registration.transform, raw_pose(opened.surface, opened.analysis)
        return framed(view, head_points(opened.surface, registration), poses)

    def _start_afresh(self) -> None:
        self._visiting = ""
        self._go_home()

    def _go_home(self) -> None:
        self._framed = self._registration()
        self._home = self.depth_view.home = self._camera_for("front")
        self.viewport.set_camera(self._home)

    def _answer_prompt(self) -> None:
        self._viewing.use_tool(self._viewing.look.tool or "three")

    def _read_out(self, point: np.ndarray | None) -> None:
        opened, text, point_mm = self._state.document.shown, "", None
        if opened and point is not None:
            text = "In the file: " + ", ".join(figure(value, ".5g") for value in point)
            if registration := opened.analysis.registration:
                point_mm = apply(registration.transform, point)
                text = "x {}   y {}   z {} mm".format(*map(figure, point_mm)) + f"      {text}"
        self.depth_view.show_cursor(point_mm)
        self._state.readout_changed.emit(text)
