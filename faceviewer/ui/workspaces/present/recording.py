"""Saves the walk-through as an animated GIF."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from pathlib import Path
from queue import Empty, SimpleQueue

import numpy as np
from PIL import Image
from PySide6.QtGui import QImage

from faceviewer.io.atomic import replacing
from faceviewer.ui.state.jobs import Job
from faceviewer.ui.workspaces.present.story import Step

WIDTH_PIXELS = 1280
FRAME_MS, HOLD_MS = 60, 2600
POLL_S = 0.05

FrameGrabber = Callable[[Step, float], QImage | None]


def record(job: Job, capture: FrameGrabber, steps: list[Step], path: Path) -> None:
    """Write each step's motion, then a pause to read it.

    `capture` is called on the window's thread, for one frame at a time, and again for as long as
    it returns None.
    """
    counts = {step: max(1, step.motion_ms // FRAME_MS) for step in steps}
    total = sum(counts.values())

    def frames() -> Iterator[Image.Image]:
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


def _captured(job: Job, capture: FrameGrabber, step: Step, share: float) -> Image.Image:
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
    image = image.convertToFormat(QImage.Format.Format_RGBX8888)
    pixels = np.array(image.constBits()).reshape(image.height(), image.width(), 4)[..., :3]
    # Fading rounds the ground up or down by a level, which 256 colours would turn into bands.
    ground = pixels[0, 0].astype(np.int16)
    pixels[(np.abs(pixels - ground) <= 2).all(axis=2)] = ground
    return Image.fromarray(pixels)


def _palette_of(*pictures: Image.Image) -> Image.Image:
    """One palette to a step keeps its colours from flickering."""
    width, height = pictures[0].size
    sheet = Image.new("RGB", (width, height * len(pictures)))
    for place, picture in enumerate(pictures):
        sheet.paste(picture, (0, place * height))
    small = sheet.resize((width // 3, sheet.height // 3), Image.Resampling.NEAREST)
    # The commonest colours keep the skin smooth, and the most different keep small marks true.
    methods = (Image.Quantize.MEDIANCUT, Image.Quantize.MAXCOVERAGE)
    halves = [small.quantize(128, method).getpalette() or [] for method in methods]
    palette = Image.new("P", (1, 1))
    palette.putpalette(halves[0] + halves[1])
    return palette
