"""Time Recognise and Present in the real window, with a gallery file of 10,000 people.

The gallery repeats the demo's people under new names, and the probes are the demo's.
"""

from __future__ import annotations

import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.data import arguments
from benchmarks.processes import empty_home
from benchmarks.report import table
from benchmarks.scaling import fill_gallery
from benchmarks.window.__main__ import SCREEN
from benchmarks.window.sessions import Session
from faceviewer.analysis.disturb import Disturbance
from faceviewer.datasets.demo import Demo, write_demo
from faceviewer.ui.panels import dialogs
from faceviewer.ui.panels.editing import Editor
from faceviewer.ui.workspaces.present.story import Step


def acts(
    session: Session, demo: Demo, gallery: Path, animation: Path
) -> Iterator[tuple[str, Callable[[], object]]]:
    """Yield what a user does, in order."""
    state, window = session.state, session.window
    workspaces: dict[str, Any] = window.workspaces
    yield "Open the gallery and match", partial(state.gallery.open, gallery)
    yield "Go to Recognise", partial(state.show_workspace, "recognise")
    recognise = workspaces["recognise"]
    other = sorted(demo.probes.rglob("*.ply"))[5]
    yield "Another probe, to its comparison", partial(state.open_paths, [other])
    yield "Another candidate", partial(recognise.ranking.cards.select, 1)
    yield "List the people", partial(recognise.show_page, "people")
    people = recognise.people
    yield "Jump to the end of the list", people.grid.scrollToBottom
    yield "Find a person", partial(people.filter.setText, "s001")
    yield "Clear the search", people.filter.clear
    yield (
        "Remove a person, and match again (target 1,000 ms)",
        partial(Editor(state).remove_people, ["s0002"]),
    )
    yield "Go to Present", partial(state.show_workspace, "present")
    present = workspaces["present"]
    for step in (Step.FLOWER, Step.SEARCH, Step.RESULT):
        yield f"Start the step {step.title}", partial(present.go_to, step)
    harder = Disturbance(30, 0.5, "mouth")
    yield "Disturb the probe, to the result", partial(present.trial.set_disturbance, harder)
    yield "Put the scan back", present.trial.reset
    yield "A look-alike, to the result", partial(present.trial.set_likeness, 0.5)
    yield "The closing page", partial(present.go_to, Step.SUMMARY)
    yield "Save the animation (target 5,000 ms)", partial(present.save_animation, animation)
    yield "Back to Inspect", partial(state.show_workspace, "inspect")


def measure(demo: Demo, gallery: Path) -> dict[str, str]:
    session = Session()
    session.open(demo.first_probe)
    cells = {}
    for title, act in acts(session, demo, gallery, gallery.with_suffix(".gif")):
        cells[title] = "{:,.0f} ms, {:,.0f} ms".format(*(1000 * s for s in session.stall_of(act)))
    session.window.close()
    return cells


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--people", type=int, help="default: 10,000")
    options = parser.parse_args()
    if sys.platform == "linux" and not {"DISPLAY", "WAYLAND_DISPLAY"} & set(os.environ):
        again = [sys.executable, "-m", "benchmarks.presenting", *sys.argv[1:]]
        sys.exit(subprocess.run(["xvfb-run", "-a", "-s", SCREEN, *again]).returncode)
    people = options.people or (32 if options.quick else 10_000)
    dialogs.confirm = lambda *_: True
    with empty_home(options.data) as scratch:
        demo = write_demo()
        fill_gallery(scratch / "people.gallery", demo.gallery, people)
        cells = measure(demo, scratch / "people.gallery")
    header = ("In the window", "Time, longest stall (target 100 ms)")
    table(f"Recognise and Present with {people:,} people", header, cells.items())


if __name__ == "__main__":
    main()
