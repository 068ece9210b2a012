"""Goes through the probe set, one scan at a time."""

from __future__ import annotations

from faceviewer.ui.recognise.gallery_state import GalleryState
from faceviewer.ui.workbench import Workbench


def step_probe(bench: Workbench, by: int) -> None:
    """Open the probe `by` places after the open scan, or else the first."""
    accuracy, current = bench.shared(GalleryState).accuracy, bench.document.current
    if accuracy and (files := [path.absolute() for path in accuracy.probes.files]):
        place = files.index(current.path) + by if current and current.path in files else 0
        bench.document.open(files[place % len(files)])
