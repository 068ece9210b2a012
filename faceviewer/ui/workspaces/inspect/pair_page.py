"""Two scans in linked views, with their signed distance, two sections and the verdict."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtWidgets import QComboBox, QFormLayout, QFrame, QStackedLayout

from faceviewer.analysis.difference import LIMITS_MM, Axis
from faceviewer.core.geometry import apply
from faceviewer.core.problems import Status
from faceviewer.matching.verification import Decision
from faceviewer.pipeline.comparing import MEASURES, SIGN
from faceviewer.ui.panels import dialogs
from faceviewer.ui.panels.choosing import ask_scan_files
from faceviewer.ui.panels.exporting import News, run_export
from faceviewer.ui.panels.picker import MatcherChoice
from faceviewer.ui.state.app_state import AppState
from faceviewer.ui.state.jobs import Job
from faceviewer.ui.state.open_scan import OpenScan
from faceviewer.ui.viewport.camera import VIEWS, Camera
from faceviewer.ui.viewport.keys import ArrowCommand, add_camera_keys
from faceviewer.ui.viewport.pane import Pane
from faceviewer.ui.viewport.scene import Curves, Scene, registered_pose
from faceviewer.ui.viewport.view import Tool, Viewport
from faceviewer.ui.widgets.colour_scale import ColourScale
from faceviewer.ui.widgets.controls import ElidedLabel, EmptyState, Glyph, ignore_wheel
from faceviewer.ui.widgets.layout import STRETCH, column, frame, row
from faceviewer.ui.widgets.makers import action, button, label, set_tone, tool_button
from faceviewer.ui.widgets.theme import INK
from faceviewer.ui.widgets.words import figure
from faceviewer.ui.workspaces.inspect.pair import LETTER_COLOURS, Compared, Pair
from faceviewer.ui.workspaces.inspect.pair_sections import REACH_MM, SectionCard

MARKS = {
    Decision.SAME: ("circle-check", "ok"),
    Decision.DIFFERENT: ("user-x", "accent"),
    Decision.UNDECIDED: ("circle-minus", "warning"),
}
CAMERAS = VIEWS | {"front": Camera(y_mm=-8)}  # the chin clears the colour scale
ADVICE = "Use the buttons above. In a folder's list, click one scan and Ctrl+click another."


class SectionTool(Tool):
    """A click on a face moves the sections there."""

    def __init__(self, move: Callable[[float, float], None]) -> None:
        self._move = move

    def cursor(self, pane: Pane, position: QPointF) -> Qt.CursorShape:
        return Qt.CursorShape.CrossCursor

    def click(self, pane: Pane, position: QPointF) -> None:
        if pane.scene and (point := pane.pick(position)) is not None:
            self._move(*apply(pane.scene.pose, point)[:2])


class PairPage(QFrame):
    def __init__(self, state: AppState, pair: Pair) -> None:
        super().__init__()
        self.setProperty("role", "canvas")
        self._state, self._pair = state, pair
        self._scenes: list[Scene] = []
        self.view = Viewport(panes=3)
        self.view.tool = SectionTool(self.move_sections)
        self.sections: dict[Axis, SectionCard] = {"x": SectionCard("x"), "y": SectionCard("y")}
        self.waiting = EmptyState("users", "", "")
        self._pages = QStackedLayout()
        self._pages.addWidget(self.waiting)
        self._pages.addWidget(self._lay_out_result())
        self.setLayout(column(self._lay_out_bar(), frame(self._pages), spacing=0))
        self.layout().setStretch(1, 1)  # type: ignore[union-attr]

        add_camera_keys(self, self.view)
        self.view.set_camera(CAMERAS["front"])
        for key, name in enumerate(CAMERAS, 1):
            action(self, name.capitalize(), partial(self._look_from, name), str(key))
        ArrowCommand(self, "Move the sections 1 mm", "Ctrl", partial(self._step_sections, 1))
        ArrowCommand(self, "Move them 10 mm", "Ctrl+Shift", partial(self._step_sections, 10))
        for card in self.sections.values():
            card.place.moved.connect(self._cut)
        for signal in (pair.changed, state.names_switched, self.limit.activated):
            signal.connect(self._refresh)
        self._refresh()

    @property
    def crossing_mm(self) -> tuple[float, float]:
        return self.sections["x"].place.value, self.sections["y"].place.value

    def move_sections(self, x_mm: float, y_mm: float) -> None:
        for (axis, card), at_mm in zip(self.sections.items(), (x_mm, y_mm), strict=True):
            card.place.set_value(np.clip(round(at_mm), -REACH_MM[axis], REACH_MM[axis]))
        self._cut()

    def _lay_out_bar(self) -> QFrame:
        pair = self._pair
        self._glyph, self.headline = Glyph("users", size=28), ElidedLabel(role="title")
        self.reason = label(role="muted", wrap=True)
        self.choosers = [
            button(f"Choose {letter}…", partial(self._ask, letter), tip=f"Choose the scan {letter}")
            for letter in LETTER_COLOURS
        ]
        self.swap = action(self, "Swap A and B", pair.swap, "X", "shuffle")
        self.save = action(
            self,
            "Save…",
            self._ask_folder,
            "Ctrl+Shift+E",
            "download",
            "Save figure, sections and map",
        )
        self.matcher = MatcherChoice(self._state)
        top = row(
            self._glyph,
            column(self.headline, self.reason, spacing=0),
            self.choosers[0],
            tool_button(self.swap),
            self.choosers[1],
            4,
            self.matcher,
            tool_button(self.save, with_text=True),
            tool_button(action(self, "Close the comparison", pair.close, "Esc", "x")),
            spacing=6,
            margins=(14, 8, 8, 8),
        )
        top.insertSpacing(1, 6)
        top.setStretch(2, 1)
        return frame(top, "bar")

    def _lay_out_result(self) -> QFrame:
        self.limit = QComboBox()
        self.limit.setAccessibleName("Colour scale")
        self.limit.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        ignore_wheel(self.limit)
        self.limit.addItem("Automatic", 0)
        for limit_mm in LIMITS_MM:
            self.limit.addItem(f"±{limit_mm} mm", limit_mm)
        self.notes, self.here = label(wrap=True), label(role="strong")
        self.notes.setContentsMargins(14, 6, 14, 6)
        set_tone(self.notes, "warning")
        self.measures = {title: label() for title in MEASURES}
        form = QFormLayout(horizontalSpacing=14, verticalSpacing=6)
        form.addRow(label("At the crosshair", "muted"), self.here)
        for title, value in self.measures.items():
            form.addRow(label(title, "muted"), value)
        form.addRow(label("Colour scale", "muted"), self.limit)
        figures = column(form, label(SIGN, "small", wrap=True), STRETCH, margins=(14, 10, 14, 6))
        card = frame(figures, "card")
        card.setFixedWidth(264)
        below = row(self.sections["y"], card, spacing=10, margins=(10, 0, 0, 10))
        self._below = frame(below)
        self._beside = frame(row(self.sections["x"], margins=10))
        left = column(self.notes, self.view, self._below, spacing=0)
        left.setStretch(1, 5)
        left.setStretch(2, 3)
        self._beside.setFixedWidth(260)
        return frame(row(left, self._beside, spacing=0))

    def _refresh(self) -> None:
        compared = self._pair.compared
        self.save.setEnabled(bool(compared and compared.comparison.difference))
        self.swap.setEnabled(all(self._pair.paths))
        self._pages.setCurrentIndex(int(compared is not None))
        self._scenes = self._scenes_of(compared) if compared else []
        if compared:
            self._describe(compared)
        else:
            self._excuse()
        self._cut()

    def _describe(self, compared: Compared) -> None:
        both = compared.comparison
        self._glyph.set_icon(*MARKS[both.verdict.decision])
        self.headline.setText(both.verdict.headline)
        self.reason.setText(both.verdict.reason)
        self.notes.setText(" ".join(both.notes))
        self.notes.setVisible(bool(both.notes))
        for title, value in both.measures:
            self.measures[title].setText(value)
        for part in (self._below, self._beside):
            part.setVisible(both.difference is not None)

    def _excuse(self) -> None:
        paths = dict(zip(LETTER_COLOURS, self._pair.paths, strict=True))
        if self._pair.error:
            words = "These scans were not compared", self._state.of_trouble(self._pair.error)
        elif missing := [letter for letter, path in paths.items() if path is None]:
            words = f"Choose {' and '.join(missing)}", ADVICE
        else:
            words = "Comparing…", ""
        self.waiting.title.setText(words[0])
        self.waiting.text.setText(words[1])
        self._glyph.set_icon("users", "faint")
        self.headline.setText("Compare two scans")
        self.reason.setText("Any two, with no gallery.")

    def _scenes_of(self, compared: Compared) -> list[Scene]:
        """A, B in the frame of A, and the map on A."""
        a, b = self._scene("A", compared.a), self._scene("B", compared.b)
        if (found := compared.comparison.difference) is None or compared.distances_mm is None:
            return [a, b]
        limit_mm = self.limit.currentData() or found.limit_mm
        scale = ColourScale("B outside A", -limit_mm, limit_mm, "coolwarm")
        rgb = scale.rgb(compared.distances_mm)
        aligned = replace(b, pose=found.b_to_a @ b.pose)
        mapped = replace(a, caption="Signed distance, on A", rgb=rgb, scale=scale)
        return [replace(a, layers=frozenset({"length_bar"})), aligned, mapped]

    def _scene(self, letter: str, scan: OpenScan) -> Scene:
        name = self._state.name_of(scan.path, scan.name)
        caption = f"{letter}{', synthetic' * scan.is_synthetic}: {name}"
        pose = registered_pose(scan.surface, scan.analysis)
        return Scene(scan.surface, pose, scan.analysis, caption=caption, textured=False)

    def _cut(self) -> None:
        compared, scenes, (x_mm, y_mm) = self._pair.compared, self._scenes, self.crossing_mm
        if compared and (found := compared.comparison.difference):
            sections = found.section("x", x_mm), found.section("y", y_mm)
            for section, crossing_mm in zip(sections, (y_mm, x_mm), strict=True):
                self.sections[section.axis].plot.set_section(section, crossing_mm)
            here_mm = float(found.at((x_mm, y_mm)))
            is_known = np.isfinite(here_mm)
            self.here.setText(f"{figure(here_mm, '+.2f')} mm" if is_known else "not measured")
            on_a = tuple(np.c_[each.xy_mm, each.a_mm] for each in sections)
            to_b = np.linalg.inv(found.b_to_a)
            on_b = tuple(apply(to_b, np.c_[each.xy_mm, each.b_mm]) for each in sections)
            lines = zip((on_a, on_b, on_a), (*LETTER_COLOURS.values(), INK), (2, 2, 1), strict=True)
            scenes = [replace(s, curves=(Curves(*c),)) for s, c in zip(scenes, lines, strict=True)]
        self.view.show_scenes(scenes)

    def _look_from(self, name: str) -> None:
        self.view.fly_to(CAMERAS[name])
        for card in self.sections.values():
            card.plot.show_whole()

    def _step_sections(self, step_mm: int, right: int, up: int) -> None:
        x_mm, y_mm = self.crossing_mm
        self.move_sections(x_mm + step_mm * right, y_mm + step_mm * up)

    def _ask(self, letter: str) -> None:
        """Two files, chosen together, are both scans."""
        paths = ask_scan_files(f"Choose {letter}, or both scans")
        if len(paths) > 2:
            self._state.notify("Choose one scan or two.", Status.WARNING)
        elif paths:
            is_second = (letter == "B") != self._pair.is_swapped
            if len(paths) == 2 or not is_second:
                self._state.open_paths(paths[:1])
            if len(paths) == 2 or is_second:
                self._pair.choose(paths[-1])

    def _ask_folder(self) -> None:
        compared, (x_mm, y_mm) = self._pair.compared, self.crossing_mm
        limit_mm = self.limit.currentData() or None
        if not (compared and (folder := dialogs.ask_folder("Save the comparison into"))):
            return

        def write(job: Job, overwrite: bool) -> News:
            from faceviewer.figures.comparison import export_comparison

            files = export_comparison(
                compared.comparison, folder, x_mm=x_mm, y_mm=y_mm, limit_mm=limit_mm,
                overwrite=overwrite,
            )  # fmt: skip
            return f"Saved {len(files)} files into {folder}.", Status.OK

        run_export(self._state, folder, write)
