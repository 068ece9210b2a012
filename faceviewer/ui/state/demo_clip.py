"""Films the demo's clip. It touches no widget, so it runs in a job."""

from __future__ import annotations

from collections.abc import Callable
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from faceviewer.core.folders import cache_folder
from faceviewer.datasets.simulated_camera import VISITOR, SimulatedCamera
from faceviewer.io.clip_writer import ClipWriter
from faceviewer.model.face_model import load_model

FRAMES = 75
CUES = {56: VISITOR}  # by frame, who steps in


def write_demo_clip(progress: Callable[[int, int], object]) -> Path:
    """Write a clip of "Synthetic 01", and then of a stranger, to the cache unless it is there."""
    home = cache_folder() / "demo" / f"clip {load_model().fingerprint[:8]}"
    folder = home / "Synthetic 01" / "clip"
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=home) as scratch, SimulatedCamera(0, paced=False) as camera:
            writer = ClipWriter(Path(scratch) / "clip", camera.fps, is_synthetic=True)
            for frame in islice(camera, FRAMES):
                writer.add(frame)
                progress(writer.count, FRAMES)
                if frame.number in CUES:
                    camera.show(CUES[frame.number])
            writer.folder.rename(folder)
    return folder
