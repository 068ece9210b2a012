"""The pictures of present.md. `make_pictures.py` calls this, with the demo open."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Qt

from docs.make_pictures import save
from faceviewer.analysis.disturb import Disturbance
from faceviewer.ui.shell.window import MainWindow
from faceviewer.ui.widgets.theme import theme
from faceviewer.ui.workspaces.present.story import Step

ANIMATION_WIDTH = 760


def make_pictures(window: MainWindow, folder: Path) -> None:
    _recognise(window, folder)
    _present(window, folder)
    _live(window, folder)
    window.show_workspace("inspect")


def _recognise(window: MainWindow, folder: Path) -> None:
    window.show_workspace("recognise")
    recognise = window.workspace
    recognise.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)  # nothing is hovered
    window.wait_until_drawn()
    recognise.ranking.cards.select(2)
    save(window, folder / "recognise.png", recognise)
    recognise.ranking.cards.select(0)
    recognise.show_page("people")
    theme().apply("light")
    save(window, folder / "people.png", recognise)
    theme().apply("dark")
    recognise.show_page("compare")


def _present(window: MainWindow, folder: Path) -> None:
    size = window.size()
    window.show_workspace("present")
    present = window.workspace
    window.wait_until_drawn()
    present.set_full_screen(False)
    for bar in (window.header, window.status):
        bar.setHidden(True)
    window.resize(size)
    window.wait_until_drawn()
    present.save_animation(folder / "walk-through.gif", ANIMATION_WIDTH)
    window.wait_until_drawn()
    window.banner.hide()
    present.go_to(Step.RESULT)
    present.trial.set_disturbance(Disturbance(turn_deg=-30, noise_mm=0.1, glasses=True))
    save(window, folder / "present-harder.png", present)
    present.trial.reset()


def _live(window: MainWindow, folder: Path) -> None:
    present, camera, visitors = window.workspace, window.state.camera, window.state.visitors

    def wait_for(happened: Callable[[], object]) -> None:
        while not happened():
            if visitors.refusal or not camera.is_on:
                raise RuntimeError(visitors.refusal or "The camera stopped.")
            window.wait_until_drawn()

    camera.start("simulated")
    wait_for(lambda: camera.sitting and camera.sitting.frames > 10 and visitors.reception.value)
    visitors.enrol("Synthetic guest")
    wait_for(lambda: visitors.badges)
    present.live.cues.leave.trigger()
    wait_for(lambda: camera.sight.moment.tracked.transform is None)
    present.live.cues.come_back.trigger()
    wait_for(lambda: len(visitors.readings) > 3 and visitors.readings[-1].after_s > 3)
    save(window, folder / "present-live.png", present)
    present.set_live(False)
