"""What a user does in an open window, timed."""

from __future__ import annotations

import gc
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import median

import psutil
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QSlider, QStyle

from benchmarks.window.meters import Watch, wait_for
from faceviewer.core.project import Project, Relabelling, StudySetup
from faceviewer.core.settings import PRESETS
from faceviewer.io.export import PARTS
from faceviewer.storage.project_file import save_project
from faceviewer.ui.panels import dialogs, exporting
from faceviewer.ui.shell.app import LOAD_AFTER_MS, open_window
from faceviewer.ui.shell.launch import start_qt
from faceviewer.ui.state.app_state import AppState
from faceviewer.ui.viewport.layers import LAYERS
from faceviewer.ui.workspaces.inspect.maps import CURVES, SCALES

WINDOW = (1366, 768)
SLIDER_STEPS = 15
HANDLE_PIXELS = 14


class Session:
    def __init__(self) -> None:
        start_qt()
        self.state = AppState(PRESETS["default"])
        self.window = open_window(self.state, "inspect")
        self.window.showNormal()
        self.window.resize(*WINDOW)
        self.watch = Watch(self.window)
        self.document, self.inspect = self.state.document, self.window.workspace
        QTest.qWait(LOAD_AFTER_MS)
        self.window.wait_until_drawn()

    def until_shown(self, act: Callable[[], object], rest: bool = True) -> float:
        """Time `act` until the analysis that it asks for is on screen."""
        before = self.document.current
        seconds = self.watch.seconds_to_draw(act, lambda: self.document.current is not before)
        if rest:
            self.window.wait_until_drawn()
        return seconds

    def open(self, path: Path) -> float:
        return self.until_shown(partial(self.state.open_paths, [path]))

    def stall_of(self, act: Callable[[], object]) -> tuple[float, float]:
        """Return how long `act` and its jobs take, and their longest stall."""
        self.watch.take_stall_s()
        seconds = self.watch.seconds_to_draw(act, lambda: self.state.jobs.idle)
        self.window.wait_until_drawn()
        return seconds, self.watch.take_stall_s()

    def slide(self, slider: QSlider) -> float:
        """Drag a slider's handle with the mouse, and time each step to the screen."""
        self.window.wait_until_drawn()
        ends, room = (slider.minimum(), slider.maximum()), slider.width() - HANDLE_PIXELS
        x = QStyle.sliderPositionFromValue(*ends, slider.value(), room) + HANDLE_PIXELS // 2
        start = slider.mapTo(self.window, QPoint(x, slider.height() // 2))
        target, left = self.window.windowHandle(), Qt.MouseButton.LeftButton
        QTest.mousePress(target, left, pos=start)
        places = [start + QPoint(2 * step, 0) for step in range(1, SLIDER_STEPS + 1)]
        times = [self.until_shown(partial(QTest.mouseMove, target, at), False) for at in places]
        QTest.mouseRelease(target, left, pos=places[-1])
        return median(times)

    def turn(self, frames: int) -> float:
        viewport = self.inspect.canvas.viewport
        self.window.wait_until_drawn()
        return self.watch.frame_s(
            lambda step: viewport.set_camera(replace(viewport.camera, yaw_deg=2.0 * step)), frames
        )


def one_size(folder: str, frames: int) -> dict[str, float]:
    """Open, step, correct and turn scans of one size. The first scan only warms up."""
    session, (first, *others) = Session(), sorted(Path(folder).iterdir())
    inspect, watch = session.inspect, session.watch
    session.open(first)
    watch.take_stall_s()
    figures = {"open_s": median(map(session.open, others)), "stall_s": watch.take_stall_s()}
    inspect.tabs.setCurrentWidget(inspect.correct)
    figures["depth_s"] = session.slide(inspect.correct.lengths["iso_depth_mm"].slider)
    figures["nudge_s"] = session.slide(inspect.correct.nudges["Yaw"].slider)
    inspect.correct.reset_all.click()

    layers = frozenset(layer.name for layer in LAYERS if layer.title)
    inspect.viewing.update(beside="none", layers=frozenset())
    figures["plain_frame_s"] = session.turn(frames)
    inspect.viewing.update(layers=layers, curves=frozenset(CURVES))
    figures["frame_s"] = session.turn(frames)
    viewport = inspect.canvas.viewport
    figures |= {"width": viewport.width(), "height": viewport.height()}
    session.window.close()
    return figures


def stepping(folder: str) -> dict[str, float]:
    session = Session()
    session.open(Path(folder))
    browser = session.inspect.browser
    browser.step(-len(browser.scans.rows))
    session.window.wait_until_drawn()
    steps = [session.until_shown(partial(browser.step, 1)) for _ in browser.scans.rows[1:]]
    session.window.close()
    return {"next_s": median(steps)}


def features(folder: str) -> dict[str, tuple[float, float]]:
    """Use each feature once, on a scan that is open."""
    session = Session()
    viewing, commands = session.inspect.viewing, session.window.commands
    first, second, *_ = sorted(Path(folder).iterdir())
    session.open(first)
    with tempfile.TemporaryDirectory() as out:
        dialogs.ask_folder = lambda *_: Path(out)
        exporting.ask_parts = lambda _: list(PARTS)
        dialogs.ask_new_file = lambda *_: Path(out, "picture.png")
        acts = {
            **{
                f"Colour by {n.replace('_', ' ')}": partial(viewing.update, colouring=n)
                for n in SCALES
            },
            "All four families of curves": partial(viewing.update, curves=frozenset(CURVES)),
            "Depth image": partial(viewing.update, beside="depth"),
            "Compare with the paper": partial(viewing.update, beside="compare"),
            "Switch the theme": commands.switch_theme.trigger,
            "Export the scan": commands.export.trigger,
            "Save a 4K picture": commands.window_picture.trigger,
            "Compare two scans": partial(session.inspect.pair.choose, second),
            "Close the comparison": session.inspect.pair.close,
        }
        figures = {title: session.stall_of(act) for title, act in acts.items()}
    session.window.close()
    return figures


def demo_features() -> dict[str, tuple[float, float]]:
    """Use the features that need a gallery or a clip, on the demo's."""
    session = Session()
    state = session.state
    acts = {
        "Open the demo": state.open_demo,
        "Go to Recognise": partial(state.show_workspace, "recognise"),
        "Go to Evaluate, which runs": partial(state.show_workspace, "evaluate"),
        "Go to Present": partial(state.show_workspace, "present"),
        "Open the demo's clip": state.open_demo_clip,
        "Go to a frame of the clip": partial(state.playhead.seek, 24),
        "Switch the theme, with all four workspaces": session.window.commands.switch_theme.trigger,
    }
    figures = {title: session.stall_of(act) for title, act in acts.items()}
    session.window.close()
    return figures


def reviewed_project(folder: str) -> dict[str, tuple[float, float]]:
    """Open and save a project whose review gives every scan of `folder` another subject."""
    session, scans = Session(), sorted(Path(folder).rglob("*.ply"))
    review = tuple(Relabelling(scan, f"{scan.parent.name}b") for scan in scans)
    setup = StudySetup("first-neutral", database=Path(folder), reviewed=review)
    with tempfile.TemporaryDirectory() as out:
        path, whose = Path(out, "reviewed.project"), f"project of {len(scans):,} reviewed scans"
        save_project(path, Project("evaluate", evaluation=setup))
        acts = {
            f"Open a {whose}": partial(session.state.open_paths, [path]),
            f"Save a {whose}": partial(session.window.project.save, path),
        }
        figures = {title: session.stall_of(act) for title, act in acts.items()}
    session.window.close()
    return figures


def browsing(folder: str) -> dict[str, float]:
    session = Session()
    browser, watch = session.inspect.browser, session.watch
    start = time.perf_counter()
    opening = partial(session.state.open_paths, [Path(folder)])
    figures = {"listed_s": watch.seconds_to_draw(opening, lambda: browser.scans.rows)}
    wait_for(lambda: session.state.jobs.idle)
    figures |= {"done_s": time.perf_counter() - start, "stall_s": watch.take_stall_s()}
    session.window.wait_until_drawn()
    bar = browser.list.verticalScrollBar()
    figures["scroll_s"] = watch.frame_s(lambda n: bar.setValue(bar.maximum() * (n + 1) // 41), 40)
    figures["sort_s"] = watch.frame_s(lambda _: browser.order.trigger(), 6)
    figures["find_s"] = watch.frame_s(lambda n: browser.search.setText(f"person 0{n}"), 6)
    session.window.close()
    return figures


def in_turn(folder: str, count: int) -> dict[str, float]:
    """Open `count` scans, and weigh the process after a tenth of them and after all."""
    session, paths, weights = Session(), sorted(Path(folder).iterdir()), []
    for number in range(count):
        session.open(paths[number % len(paths)])
        if number + 1 in (count // 10, count // 2, count):
            gc.collect()
            weights.append(psutil.Process().memory_info().rss)
    session.window.close()
    return dict(zip(("early", "half", "late"), weights, strict=True))
