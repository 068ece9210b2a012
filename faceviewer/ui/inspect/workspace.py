"""Lays out the Inspect workspace."""

from __future__ import annotations

from functools import partial

from PySide6.QtCore import QByteArray, Qt
from PySide6.QtGui import QCloseEvent, QKeyEvent
from PySide6.QtWidgets import QSplitter, QStackedLayout, QTabWidget, QWidget

from faceviewer.problems import Problem, Status
from faceviewer.ui.fold import Fold
from faceviewer.ui.inspect.browser import Browser
from faceviewer.ui.inspect.canvas import Canvas
from faceviewer.ui.inspect.correct_panel import CorrectPanel
from faceviewer.ui.inspect.plot_strip import PlotStrip
from faceviewer.ui.inspect.points_panel import PointsPanel
from faceviewer.ui.inspect.problems_panel import ProblemsPanel
from faceviewer.ui.inspect.stage_bar import StageBar, step_of
from faceviewer.ui.inspect.state import InspectState
from faceviewer.ui.inspect.toolbar import Toolbar
from faceviewer.ui.inspect.welcome import Welcome
from faceviewer.ui.registry import SIDE_PANELS
from faceviewer.ui.widgets import action, column, frame
from faceviewer.ui.workbench import Workbench


class InspectWorkspace(QWidget):
    def __init__(self, bench: Workbench) -> None:
        super().__init__()
        self._bench, self.state = bench, bench.shared(InspectState)
        self.browser, self.toolbar, self.canvas = Browser(bench), Toolbar(bench), Canvas(bench)
        self.stages, self.plots = StageBar(bench), PlotStrip(bench)
        self.problems, self.correct = ProblemsPanel(bench), CorrectPanel(bench)
        self.points = PointsPanel(bench)
        self.tabs = QTabWidget(usesScrollButtons=False)
        self.panels = {name: page.build(bench) for name, page in SIDE_PANELS.items()}
        for name, panel in self.panels.items():
            self.tabs.addTab(panel, SIDE_PANELS[name].title)
        self.tabs.addTab(self.problems, "Problems")
        self.tabs.addTab(self.correct, "Correct")
        self.tabs.addTab(self.points, "Points")
        self.tabs.tabBar().setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.tabs.setCurrentWidget(self.problems)

        self._down = _splitter(
            Qt.Orientation.Vertical,
            {frame(column(self.toolbar, self.canvas, self.stages, spacing=0)): 0, self.plots: 164},
        )
        self._down.widget(0).layout().setStretch(1, 1)  # type: ignore[union-attr]
        self._side = frame(column(self.tabs, margins=(0, 5, 0, 0)), "panel")
        self._side.setMinimumWidth(316)
        self._welcome = Welcome(bench)
        self._middle = QStackedLayout()
        self._middle.addWidget(self._welcome)
        self._middle.addWidget(self._down)
        self._across = _splitter(
            Qt.Orientation.Horizontal, {self.browser: 228, frame(self._middle): 0, self._side: 328}
        )
        self.setLayout(column(self._across))
        self._splitters = {"inspect/across": self._across, "inspect/down": self._down}
        for name, splitter in self._splitters.items():
            splitter.restoreState(bench.preferences.get(name, QByteArray()))

        self.folds = {
            "browser": Fold(self, self.browser, "browser", "left", "F7", bench.preferences),
            "plots": Fold(self, self.plots, "plots", "bottom", "F8", bench.preferences),
            "side": Fold(self, self._side, "side panel", "right", "F9", bench.preferences),
        }
        self.panel_switches = [fold.switch for fold in self.folds.values()]
        action(self, "Next scan", partial(self.browser.step, 1), "Down")
        action(self, "Previous scan", partial(self.browser.step, -1), "Up")
        action(self, "Click the nose tip", partial(self.state.use_tool, "nose"), "N")
        action(self, "Click three points", partial(self.state.use_tool, "three"), "Shift+N")
        action(self, "Next keypoint", partial(self._step_keypoint, 1), ".")
        action(self, "Previous keypoint", partial(self._step_keypoint, -1), ",")
        action(self, "Put down, or deselect", self._escape, "Esc")
        self.problems.chosen.connect(self.show_problem)
        bench.document.changed.connect(self._refresh)
        bench.gallery_requested.connect(self._show_matches)
        self.browser.scans.listed.connect(self._refresh)
        self.problems.mend.clicked.connect(self._show_corrections)
        self._refresh()
        if bench.gallery_source:
            self._show_matches()

    def pictures(self) -> dict[str, QWidget]:
        return {
            "3-D view": self.canvas.viewport,
            "Depth image": self.canvas.depth_view,
            "Plots": self.plots,
            "Side panel": self.tabs.currentWidget(),
        }

    def show_problem(self, problem: Problem) -> None:
        step = step_of(problem)
        self.state.update(stage=step, sweep_deg=None, keypoint=problem.keypoint)
        if step == "keypoints":
            self.state.update(beside="depth", layers=self.state.look.layers | {"keypoints"})
        self.canvas.fly_to(problem, close_up=step == "keypoints")

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Left and Right are no shortcuts, so that a slider with the focus gets them first."""
        steps: dict[int, int] = {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1}
        if event.key() in steps:
            self.stages.step(steps[event.key()])
        else:
            super().keyPressEvent(event)

    def closeEvent(self, event: QCloseEvent) -> None:
        self.state.remember()
        if self._bench.document.current:  # until then, some parts have had no size
            for name, splitter in self._splitters.items():
                self._bench.preferences.set(name, splitter.saveState())

    def _show_matches(self) -> None:
        self.tabs.setCurrentIndex(0)
        self._refresh()

    def _show_corrections(self) -> None:
        self.tabs.setCurrentWidget(self.correct)

    def _step_keypoint(self, by: int) -> None:
        self.state.select_keypoint(((self.state.look.keypoint or 1) - 1 + by) % 9 + 1)

    def _escape(self) -> None:
        if self.state.look.tool:
            self.state.use_tool("")
        else:
            self.state.select_keypoint(None)
            self.canvas.leave_close_up()

    def _refresh(self) -> None:
        opened = self._bench.document.current
        self.folds["browser"].set_wanted(bool(opened or self.browser.scans.entries))
        self.folds["plots"].set_wanted(bool(opened))
        self.folds["side"].set_wanted(bool(opened or self._bench.gallery_source))
        self._middle.setCurrentWidget(self._down if opened else self._welcome)
        self.problems.setEnabled(opened is not None)
        problems = opened.analysis.problems if opened else ()
        count = sum(problem.severity is not Status.OK for problem in problems)
        title = f"Problems {count}" if count else "Problems"
        self.tabs.setTabText(self.tabs.indexOf(self.problems), title)


def _splitter(orientation: Qt.Orientation, sizes: dict[QWidget, int]) -> QSplitter:
    """The part whose size is given as 0 takes up the room that is left."""
    splitter = QSplitter(orientation, handleWidth=1, childrenCollapsible=False)
    for index, (widget, size) in enumerate(sizes.items()):
        splitter.addWidget(widget)
        splitter.setStretchFactor(index, int(not size))
    splitter.setSizes([size or 300 for size in sizes.values()])
    return splitter
