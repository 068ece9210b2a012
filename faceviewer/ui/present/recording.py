"""Saves the walk-through as an animated GIF."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING

from PySide6.QtGui import QImage

from faceviewer.io.atomic import replacing
from faceviewer.ui.jobs import Job
from faceviewer.ui.present.story import Step

if TYPE_CHECKING:
    from PIL.Image import Image

WIDTH_PIXELS = 1280
FRAME_MS, HOLD_MS = 50, 2600
POLL_S = 0.05

Capture = Callable[[Step, float], QImage | None]


def record(job: Job, capture: Capture, steps: list[Step], path: Path) -> int:
    """Write each step's motion, then a pause to read it. Return the number of frames.

    `capture` is called on the window's thread, for one frame at a time, and again for as long as
    it returns None.
    """
    counts = {step: max(1, step.motion_ms // FRAME_MS) for step in steps}
    total = sum(counts.values())

    def frames() -> Iterator[Image]:
        done = 0
        for step, count in counts.items():
            last = _captured(job, capture, step, 1)
            palette = _palette_of(_captured(job, capture, step, 0.5), last)
            for number in range(1, count + 1):
                frame = last if number == count else _captured(job, capture, step, number / count)
                frame = frame.quantize(palette=palette, dither=0)  # type: ignore[arg-type]
                frame.info["duration"] = HOLD_MS if number == count else FRAME_MS
                job.progress(done := done + 1, total)
                yield frame

    rest = frames()
    with replacing(path) as temporary:
        next(rest).save(temporary, "GIF", save_all=True, append_images=rest, loop=0, optimize=False)
        job.check()
    return total


def _captured(job: Job, capture: Capture, step: Step, share: float) -> Image:
    from PIL import Image

    answers: SimpleQueue[QImage | None] = SimpleQueue()
    image = None
    while image is None:
        job.post(lambda: answers.put(capture(step, share)))
        while True:
            job.check()
            try:
                image = answers.get(timeout=POLL_S)
                break
            except Empty:
                continue
        if image is None:
            job.cancelled.wait(POLL_S)
    image = image.convertToFormat(QImage.Format.Format_RGB888)
    size = image.width(), image.height()
    return Image.frombytes(
        "RGB", size, bytes(image.constBits()), "raw", "RGB", image.bytesPerLine()
    )


def _palette_of(*pictures: Image) -> Image:
    """One palette to a step keeps its colours from flickering."""
    from PIL import Image

    width, height = pictures[0].size
    sheet = Image.new("RGB", (width, height * len(pictures)))
    for place, picture in enumerate(pictures):
        sheet.paste(picture, (0, place * height))
    small = sheet.resize((width // 2, sheet.height // 2), Image.Resampling.NEAREST)
    return small.quantize(256, Image.Quantize.MAXCOVERAGE)
