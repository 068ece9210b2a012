"""The peer: a bare pyvistaqt window that shows one file."""

from __future__ import annotations

import time

import pyvista
from PySide6.QtWidgets import QApplication
from pyvistaqt import QtInteractor

from benchmarks.window.meters import Watch, wait_for


def show(path: str, width: int, height: int, frames: int) -> dict[str, float]:
    app = QApplication([])
    plotter = QtInteractor(auto_update=False)
    plotter.add_mesh(pyvista.read(path))
    plotter.view_xy()
    plotter.resize(width, height)
    watch, swaps = Watch(plotter), []
    plotter.frameSwapped.connect(lambda: swaps.append(time.time()))
    plotter.show()
    wait_for(lambda: swaps)

    def turn(step: int) -> None:
        plotter.camera.Azimuth(2)
        plotter.update()

    figures = {"on_screen_at": swaps[0], "frame_s": watch.frame_s(turn, frames) if frames else 0}
    plotter.close()
    app.quit()
    return figures
