"""Lays out the Inspect workspace."""

from __future__ import annotations

from functools import cached_property, partial

from PySide6.QtCore import QByteArray, QObject, Qt
from PySide6.QtGui import QCloseEvent, QHideEvent, QKeyEvent, QShowEvent
from PySide6.QtWidgets import QFrame, QSplitter, QStackedLayout, QTabWidget, QWidget

from faceviewer.analysis.diagnosis import diagnose
from faceviewer.core.problems import Problem, Status
from faceviewer.ui.panels.choosing import ask_scan_folder, ask_scans
from faceviewer.ui.panels.live import CameraMenu, CameraPanel
from faceviewer.ui.state.app_state import AppState
from faceviewer.ui.state.preferences import Preferences
from faceviewer.ui.widgets.controls import EmptyState
from faceviewer.ui.widgets.layout import column, frame
from faceviewer.ui.widgets.makers import action, button
from faceviewer.ui.workspaces.inspect.browser import Browser
from faceviewer.ui.workspaces.inspect.canvas import Canvas
from faceviewer.ui.workspaces.inspect.correct_panel import CorrectPanel
from faceviewer.ui.workspaces.inspect.look import Viewing
from faceviewer.ui.workspaces.inspect.match_panel import MatchPanel
from faceviewer.ui.workspaces.inspect.pair import Pair
from faceviewer.ui.workspaces.inspect.pair_page import PairPage
from faceviewer.ui.workspaces.inspect.plot_strip import PlotStrip
from faceviewer.ui.workspaces.inspect.points_panel import PointsPanel
from faceviewer.ui.workspaces.inspect.problems_panel import ProblemsPanel
from faceviewer.ui.workspaces.inspect.references import References
from faceviewer.ui.workspaces.inspect.scan_list import ScanList
from faceviewer.ui.workspaces.inspect.scenes import Composer
from faceviewer.ui.workspaces.inspect.scoring import Scoring
from faceviewer.ui.workspaces.inspect.stage_bar import StageBar, step_of
from faceviewer.ui.workspaces.inspect.timeline import Timeline
from faceviewer.ui.workspaces.inspect.toolbar import Toolbar


class Fold(QObject):
    """Shows `panel`, on the given `side` of `owner`, while it is wanted and not folded."""

    def __init__(
        self, owner: QWidget, panel: QWidget, name: str, side: str, keys: str, memory: Preferences
    ) -> None:
        super().__init__(owner)
        self._panel, self._memory, self._key = panel, memory, f"folded/{name}"
        folded = memory.get(self._key, False)
        self.switch = action(
            owner, f"Fold the {name}", self._follow_switch, keys, f"panel-{side}", checked=folded
        )

    def set_wanted(self, wanted: bool) -> None:
        """Say whether the panel has anything to show."""
        self.switch.setEnabled(wanted)
        self._panel.setVisible(wanted and not self.switch.isChecked())

    def _follow_switch(self) -> None:
        self._memory.set(self._key, self.switch.isChecked())
        self.set_wanted(True)


IDLE = "Drop a face scan here", "PLY, OBJ, STL, VTK, the face databases' formats and more."
FIRST_TIME = "The very first launch takes some seconds longer."


class Welcome(QFrame):
    def __init__(self, state: AppState) -> None:
        super().__init__()
        self.setProperty("role", "canvas")
        self._jobs, self._camera = state.jobs, state.camera
        self.camera = button(
            "Camera", tip="Scan a face live, with a RealSense or a simulated camera"
        )
        self.camera.setMenu(CameraMenu(state, self))
        self._buttons = (
            button("Open scan…", partial(ask_scans, state), primary=True),
            button("Open folder…", partial(ask_scan_folder, state)),
            self.camera,
            button("Try the demo", state.open_demo),
        )
        self._message = EmptyState("scan-face", *IDLE, *self._buttons)
        self.setLayout(column(self._message))
        state.jobs.changed.connect(self._refresh)
        state.camera.changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        busy = ["Starting the camera"] * self._camera.is_on + [j.title for j in self._jobs.titled]
        title, text = (f"{busy[0]}…", FIRST_TIME) if busy else IDLE
        self._message.title.setText(title)
        self._message.text.setText(text)
        for choice in self._buttons:
            choice.setVisible(not busy)


class InspectWorkspace(QWidget):
    def __init__(self, state: AppState) -> None:
        super().__init__()
        self._state, self.viewing = state, (viewing := Viewing(state))
        scans = ScanList(state)
        self.scoring = Scoring(state, scans)
        self.references = References(state, viewing, self.scoring)
        self.pair = Pair(state)
        self.browser = Browser(state, viewing, scans, self.scoring, self.pair)
        self.toolbar = Toolbar(state, viewing)
        self.canvas = Canvas(state, viewing, Composer(state, viewing, self.references, scans))
        self.stages, self.plots = StageBar(state, viewing), PlotStrip(state, viewing)
        self.problems, self.correct = ProblemsPanel(state, viewing), CorrectPanel(state, viewing)
        self.match, self.points = MatchPanel(state), PointsPanel(state, viewing, self.references)
        self.tabs = QTabWidget(usesScrollButtons=False)
        self.tabs.addTab(self.match, "Match")
        self.tabs.addTab(self.problems, "Problems")
        self.tabs.addTab(self.correct, "Correct")
        self.tabs.addTab(self.points, "Points")
        self.tabs.tabBar().setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.tabs.setCurrentWidget(self.problems)

        self.timeline = Timeline(state)
        self.camera_panel: CameraPanel | None = None  # made when first needed, to spare start-up

        upper = column(self.toolbar, self.canvas, self.timeline, self.stages, spacing=0)
        self._down = _splitter(Qt.Orientation.Vertical, {frame(upper): 0, self.plots: 164})
        self._down.widget(0).layout().setStretch(1, 1)  # type: ignore[union-attr]
        self._side_column = column(self.tabs, margins=(0, 5, 0, 0))
        self._side = frame(self._side_column, "panel")
        self._side.setMinimumWidth(316)
        self._welcome = Welcome(state)
        self._middle = QStackedLayout()
        self._middle.addWidget(self._welcome)
        self._middle.addWidget(self._down)
        self._across = _splitter(
            Qt.Orientation.Horizontal, {self.browser: 228, frame(self._middle): 0, self._side: 328}
        )
        self.setLayout(column(self._across))
        self._splitters = {"inspect/across": self._across, "inspect/down": self._down}
        for name, splitter in self._splitters.items():
            splitter.restoreState(state.preferences.get(name, QByteArray()))

        self.folds = {
            "browser": Fold(self, self.browser, "browser", "left", "F7", state.preferences),
            "plots": Fold(self, self.plots, "plots", "bottom", "F8", state.preferences),
            "side": Fold(self, self._side, "side panel", "right", "F9", state.preferences),
        }
        self.panel_switches = [fold.switch for fold in self.folds.values()]
        action(self, "Next scan", partial(self.browser.step, 1), "Down")
        action(self, "Previous scan", partial(self.browser.step, -1), "Up")
        action(self, "Scans, or their errors", self.browser.switch_view, "E")
        on_scan = partial(action, self._down)
        on_scan("Click the nose tip", partial(self.viewing.use_tool, "nose"), "N")
        on_scan("Click three points", partial(self.viewing.use_tool, "three"), "Shift+N")
        on_scan("Next keypoint", partial(self._step_keypoint, 1), ".")
        on_scan("Previous keypoint", partial(self._step_keypoint, -1), ",")
        on_scan("Cancel, put down, or deselect", self._escape, "Esc")
        self.pair.changed.connect(self._refresh)
        self.problems.chosen.connect(self.show_problem)
        state.document.shown_changed.connect(self._refresh)
        state.gallery.switched.connect(self._show_matches)
        self.browser.scans.listed.connect(self._refresh)
        self.problems.mend.clicked.connect(self._show_corrections)
        self._refresh()
        if state.gallery.roster:
            self._show_matches()

    @cached_property
    def pair_page(self) -> PairPage:
        """Made when first needed, to spare start-up."""
        page = PairPage(self._state, self.pair)
        self._middle.addWidget(page)
        return page

    def pictures(self) -> dict[str, QWidget]:
        if self.pair.is_on:
            return {"Faces": self.pair_page.view, "Comparison": self.pair_page}
        return {
            "3-D view": self.canvas.viewport,
            "Depth image": self.canvas.depth_view,
            "Plots": self.plots,
            "Side panel": self.tabs.currentWidget(),
            "Timeline": self.timeline,
        }

    def show_problem(self, problem: Problem) -> None:
        step = step_of(problem)
        self.viewing.update(stage=step, sweep_deg=None, keypoint=problem.keypoint)
        if step == "keypoints":
            self.viewing.update(beside="depth", layers=self.viewing.look.layers | {"keypoints"})
        self.canvas.fly_to(problem, close_up=step == "keypoints")

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Left and Right are no shortcuts, so that a slider with the focus gets them first."""
        steps: dict[int, int] = {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1}
        if event.key() in steps and not self.pair.is_on:
            self.stages.step(steps[event.key()])
        else:
            super().keyPressEvent(event)

    def showEvent(self, event: QShowEvent) -> None:
        self._state.camera.analyse_frames(True)

    def hideEvent(self, event: QHideEvent) -> None:
        self._state.camera.analyse_frames(False)

    def closeEvent(self, event: QCloseEvent) -> None:
        self.viewing.remember()
        if self._state.document.shown:  # until then, some parts have had no size
            for name, splitter in self._splitters.items():
                self._state.preferences.set(name, splitter.saveState())

    def _show_matches(self) -> None:
        self.tabs.setCurrentIndex(0)
        self._refresh()

    def _show_corrections(self) -> None:
        self.tabs.setCurrentWidget(self.correct)

    def _step_keypoint(self, by: int) -> None:
        self.viewing.select_keypoint(((self.viewing.look.keypoint or 1) - 1 + by) % 9 + 1)

    def _escape(self) -> None:
        if self._state.document.cancel_opening():
            return
        if self.viewing.look.tool:
            self.viewing.use_tool("")
        else:
            self.viewing.select_keypoint(None)
            self.canvas.leave_close_up()

    def _refresh(self) -> None:
        opened = self._state.document.shown
        is_live = self._state.document.is_live
        if is_live and self.camera_panel is None:
            self.camera_panel = CameraPanel(self._state)
            self._side_column.addWidget(self.camera_panel)
        # The tabs are of the open scan, whose match must not stand beside someone else's face.
        self.tabs.setHidden(is_live)
        if self.camera_panel:
            self.camera_panel.setVisible(is_live)
        self.folds["browser"].set_wanted(
            bool(self.browser.scans.entries or (opened and not is_live))
        )
        self.folds["plots"].set_wanted(bool(opened) and not self.pair.is_on)
        if is_live:  # the camera's controls cannot be folded away
            self.folds["side"].switch.setEnabled(False)
            self._side.show()
        else:
            has_content = bool(opened or self._state.gallery.roster)
            self.folds["side"].set_wanted(has_content and not self.pair.is_on)
        for part in (self.toolbar, self.stages):
            part.setVisible(opened is not None)
        single = self._down if opened or self._state.document.preview else self._welcome
        self._middle.setCurrentWidget(self.pair_page if self.pair.is_on else single)
        self.problems.setEnabled(opened is not None)
        cards = diagnose(opened.analysis) if opened else ()
        count = sum(card.severity is not Status.OK for card in cards)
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
