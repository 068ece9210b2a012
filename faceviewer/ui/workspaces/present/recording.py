"""Saves the walk-through as an animated GIF."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import BinaryIO

import numpy as np
from PIL import GifImagePlugin, Image
from PySide6.QtGui import QImage

from faceviewer.io.atomic import replacing
from faceviewer.ui.state.jobs import Job
from faceviewer.ui.workspaces.present.story import Step

WIDTH_PIXELS = 1280
FRAME_MS, HOLD_MS = 60, 2600
RETRY_S = 0.05
GROUND_LEVELS = 2

FrameGrabber = Callable[[Step, float], QImage | None]


def record(job: Job, capture: FrameGrabber, steps: list[Step], path: Path) -> None:
    """Write each step's motion, then a pause to read it.

    `capture` is called on the window's thread, for one frame at a time, and again for as long as
    it returns None.
    """
    counts = {step: max(1, step.motion_ms // FRAME_MS) for step in steps}
    moments = [
        (step, number / count)
        for step, count in counts.items()
        for number in dict.fromkeys([*_key_frames(count), *range(1, count)])
    ]
    frames = _captured(job, capture, moments)
    with replacing(path) as temporary, temporary.open("wb") as file:
        gif = _GifWriter(file)
        for count in counts.values():
            early = {number: next(frames) for number in _key_frames(count)}
            palette = _palette_of(*map(_image_of, early.values()))
            for number in range(1, count + 1):
                frame = early[number] if number in early else next(frames)
                gif.add(frame, palette, HOLD_MS if number == count else FRAME_MS)
        gif.finish()
        job.check()


def _key_frames(count: int) -> list[int]:
    """A step's middle and last frames are drawn first, since they give its palette."""
    return sorted({(count + 1) // 2, count})


def _captured(
    job: Job, capture: FrameGrabber, moments: list[tuple[Step, float]]
) -> Iterator[np.ndarray]:
    """Yield RGBX frames (rows, columns, 4). The window draws the next while one is written."""
    questions = [partial(capture, *moment) for moment in moments]
    answer = job.ask(questions[0])
    for number, question in enumerate(questions, 1):
        while (image := job.wait(answer)) is None:
            job.pause(RETRY_S)
            answer = job.ask(question)
        job.progress(number, len(questions))
        if number < len(questions):
            answer = job.ask(questions[number])
        image = image.convertToFormat(QImage.Format.Format_RGBX8888)
        yield np.array(image.constBits()).reshape(image.height(), image.width(), 4)


class _GifWriter:
    """Writes frames as they come, and of each only the rectangle that has changed."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._last: tuple[np.ndarray, Image.Image] | None = None

    def add(self, frame: np.ndarray, palette: Image.Image, duration_ms: int) -> None:
        box = (0, 0, frame.shape[1], frame.shape[0])
        if self._last and self._last[1] is palette:
            changed = (frame.view(np.uint32) != self._last[0].view(np.uint32))[..., 0]
            box = Image.fromarray(changed).getbbox() or (0, 0, 1, 1)
        part = _image_of(frame, box).quantize(palette=palette, dither=Image.Dither.NONE)
        if self._last is None:
            self._file.writelines(GifImagePlugin.getheader(part, info={"loop": 0})[0])
        options = {"duration": duration_ms, "include_color_table": True}
        self._file.writelines(GifImagePlugin.getdata(part, box[:2], **options))
        self._last = frame, palette

    def finish(self) -> None:
        self._file.write(b";")


def _image_of(frame: np.ndarray, box: tuple[int, int, int, int] | None = None) -> Image.Image:
    left, top, right, bottom = box or (0, 0, frame.shape[1], frame.shape[0])
    pixels, ground = frame[top:bottom, left:right].copy(), frame[0, 0]
    # Fading rounds the ground up or down by a level, which 256 colours would turn into bands.
    lowest = np.tile(ground - np.uint8(GROUND_LEVELS), (right - left, 1))
    is_near = (pixels - lowest <= 2 * GROUND_LEVELS).view(np.uint32) == 0x01010101  # all four
    np.copyto(pixels.view(np.uint32), ground.view(np.uint32), where=is_near)
    return Image.frombytes("RGB", (right - left, bottom - top), pixels.data, "raw", "RGBX")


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
