"""Make the manual's pictures, by driving the real window on the synthetic demo.

    python -m docs.make_pictures [--only demo inspect compare cameras debug evaluate present]

With no desktop, put `xvfb-run -s "-screen 0 1600x1000x24"` in front.
"""

from __future__ import annotations

import argparse
import os
import tempfile
from pathlib import Path

from PIL import Image
from PySide6.QtCore import QRect
from PySide6.QtWidgets import QWidget

from faceviewer.core.problems import Cause
from faceviewer.core.settings import PRESETS
from faceviewer.datasets.demo import write_demo
from faceviewer.ui.panels.pictures import picture_of, save_picture
from faceviewer.ui.shell.app import open_window
from faceviewer.ui.shell.launch import start_qt
from faceviewer.ui.shell.window import MainWindow
from faceviewer.ui.state.app_state import AppState
from faceviewer.ui.viewport.camera import VIEWS, Camera
from faceviewer.ui.widgets.theme import theme
from faceviewer.ui.workspaces.inspect.look import Look

FOLDER = Path(__file__).parent / "pictures"
SIZE = (1440, 860)


def save(window: MainWindow, path: Path, *parts: QWidget) -> None:
    """Save the window, or the rectangle around some of its `parts`."""
    window.wait_until_drawn()
    area = QRect() if parts else window.rect()
    for part in parts:
        area |= part.rect().translated(part.mapTo(window, part.rect().topLeft()))
    save_picture(picture_of(window, 1).copy(area), path)


def shrink(path: Path) -> None:
    """Drop the last bit of each colour, which nobody sees and PNG cannot pack."""
    with Image.open(path) as picture:
        picture.convert("RGB").point(lambda level: level & 0xFE).save(path, optimize=True)


def look(window: MainWindow, camera: Camera | None = None, **choices: object) -> None:
    inspect = window.workspaces["inspect"]
    inspect.viewing.update(**vars(Look()) | choices)
    if camera:
        inspect.canvas.viewport.set_camera(camera)
    else:
        inspect.canvas.look_from("front")


def show(window: MainWindow, scan: Path) -> None:
    window.state.document.open(scan)
    window.wait_until_drawn()


def demo(window: MainWindow, folder: Path) -> None:
    look(window)
    window.workspaces["inspect"].browser.list.scrollToTop()
    save(window, folder / "demo.png")


def inspect(window: MainWindow, folder: Path) -> None:
    parts = window.workspaces["inspect"]
    parts.tabs.setCurrentWidget(parts.problems)
    look(window, stage="xz", sweep_deg=-50.0)
    save(window, folder / "inspect-sweep.png", parts.toolbar, parts.plots)
    look(window, beside="compare")
    save(window, folder / "inspect-paper.png", parts.toolbar, parts.plots)
    theme().apply("light")
    look(window, stage="refined", colouring="distance_to_average", curves=frozenset({"profile"}))
    save(window, folder / "inspect-colour.png", parts.toolbar, parts.canvas)
    theme().apply("dark")
    shape = {"curves": frozenset({"iso_geodesic"}), "layers": frozenset({"symmetry_plane"})}
    look(window, Camera(-28, 6), beside="depth", **shape)
    save(window, folder / "inspect-curves.png", parts.toolbar, parts.canvas)


def compare(window: MainWindow, folder: Path) -> None:
    parts, people = window.workspaces["inspect"], write_demo()
    smiling = min(people.probes.glob("*/smiling.ply"))
    show(window, people.gallery / smiling.parent.name / "enrolled.ply")
    parts.pair.choose(smiling)
    parts.pair_page.move_sections(0, -12)
    save(window, folder / "compare.png", parts.pair_page)
    parts.pair.close()


def cameras(window: MainWindow, folder: Path) -> None:
    parts, state = window.workspaces["inspect"], window.state
    look(window)
    state.open_demo_clip()
    window.wait_until_drawn()
    state.playhead.seek(24)
    save(window, folder / "inspect-clip.png", parts.toolbar, parts.plots)
    state.open_camera("simulated")
    while state.camera.is_on and not (state.camera.sitting and state.camera.sitting.frames > 10):
        window.wait_until_drawn()
    save(window, folder / "inspect-camera.png", parts.toolbar, parts.plots, parts.camera_panel)
    state.camera.close()


def debug(window: MainWindow, folder: Path) -> None:
    parts, state = window.workspaces["inspect"], window.state
    look(window)
    parts.tabs.setCurrentWidget(parts.problems)
    show(window, write_demo().failing_probe)
    parts.browser.list.scrollToTop()
    card = next(c for c in parts.problems.cards if c.problem.cause is Cause.MIRRORED_KEYPOINT)
    card.click()
    save(window, folder / "debug-problem.png", parts)

    card.buttons[0].click()
    parts.problems.mend.click()
    save(window, folder / "debug-corrected.png", parts)
    state.document.history.undo()

    show(window, next(write_demo().failing_probe.parent.glob("smiling.*")))
    flowers, layers = frozenset({"same", "other"}), frozenset()
    look(window, VIEWS["nose"], beside="none", flowers=flowers, layers=layers)
    save(window, folder / "debug-flowers.png", parts.canvas)


def evaluate(window: MainWindow, folder: Path) -> None:
    window.show_workspace("evaluate")
    save(window, folder / "evaluate.png", window.workspace)
    window.show_workspace("inspect")


def present(window: MainWindow, folder: Path) -> None:
    from docs.present_pictures import make_pictures

    look(window)
    make_pictures(window, folder)


CHAPTERS = {
    each.__name__: each for each in (demo, inspect, compare, cameras, debug, evaluate, present)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=CHAPTERS, default=CHAPTERS)
    parser.add_argument("--out", type=Path, default=FOLDER)
    parser.add_argument("--home", help="a folder that keeps the analysed demo between runs")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["FACEVIEWER_HOME"] = options.home or scratch  # never the user's own settings
        start_qt()
        state = AppState(PRESETS["default"])
        window = open_window(state, "inspect")
        window.resize(*SIZE)
        state.open_demo()
        window.wait_until_drawn()
        # The first analysis also loads the compiled code, which would show in its stages' times.
        show(window, write_demo().failing_probe)
        for name in options.only:
            show(window, write_demo().first_probe)
            CHAPTERS[name](window, options.out)
        window.close()
        state.jobs.close(patience_s=10)
    for path in options.out.glob("*.png"):
        shrink(path)


if __name__ == "__main__":
    main()
