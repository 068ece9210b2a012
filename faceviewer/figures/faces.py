"""What the pictures of faces share: a lit depth image, the style, and saving to memory."""

from __future__ import annotations

import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LightSource, to_rgb
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from faceviewer.evaluation.drawing import STYLE
from faceviewer.features.depth import DepthImage

SKIN = to_rgb("#E8D8CA")
LIGHT = LightSource(azdeg=320, altdeg=55)
AMBIENT = 0.3
SCREEN_DPI, PRINT_DPI = 130, 250


@contextmanager
def new_figure(width_in: float, height_in: float) -> Iterator[Figure]:
    """Yield a figure in the style of the evaluation's charts. Save it inside the block."""
    with matplotlib.rc_context(STYLE):
        yield Figure(figsize=(width_in, height_in), layout="constrained")


def saved(figure: Figure, formats: Sequence[str], dpi: int) -> list[bytes]:
    """Return a file in each format. It is laid out once, which takes as long as drawing it."""
    ConstrainedLayoutEngine().execute(figure)
    figure.set_layout_engine(None)
    files = [io.BytesIO() for _ in formats]
    for file, file_format in zip(files, formats, strict=True):
        figure.savefig(file, format=file_format, dpi=dpi)
    return [file.getvalue() for file in files]


def show_face(axes: Axes, depth: DepthImage, title: str, rgb: np.ndarray | None = None) -> None:
    """Draw a depth image from the front, lit, or else flat in the colours `rgb` of its cells."""
    if rgb is None:
        light = LIGHT.hillshade(depth.z_mm, dx=depth.pixel_mm, dy=depth.pixel_mm)
        rgb = (AMBIENT + (1 - AMBIENT) * light)[..., None] * SKIN
    is_drawn = np.isfinite(depth.z_mm + rgb[..., 0])
    right, top = depth.x_mm[-1] + depth.pixel_mm / 2, depth.y_mm[0] + depth.pixel_mm / 2
    axes.imshow(np.dstack([np.nan_to_num(rgb), is_drawn]), extent=(-right, right, -top, top))
    axes.set(xlabel="x (mm)", ylabel="y (mm)")
    axes.set_title(title, loc="left", fontweight="bold")
    axes.grid(False)
