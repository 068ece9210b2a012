"""One analysis as a figure: the scan as it was read, and each later stage that was reached."""

from __future__ import annotations

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Circle

from faceviewer.analysis.stages import Analysis
from faceviewer.evaluation.drawing import COLOURS
from faceviewer.figures.faces import SCREEN_DPI, new_figure, saved, show_face

MAX_POINTS = 30_000


def draw_analysis(analysis: Analysis) -> bytes:
    """Return a PNG. A failed analysis shows at least its points."""
    stages = (
        (_show_points, True),
        (_show_flower, analysis.depth is not None),
        (_show_sweeps, analysis.sweep is not None),
    )
    panels = [show for show, is_reached in stages if is_reached]
    with new_figure(3.3 * len(panels), 3.5) as figure:
        for place, show in enumerate(panels, 1):
            show(figure.add_subplot(1, len(panels), place), analysis)
        return saved(figure, ["png"], SCREEN_DPI)[0]


def _show_points(axes: Axes, analysis: Analysis) -> None:
    points = analysis.scan.points[:: 1 + len(analysis.scan.points) // MAX_POINTS]
    x, y, z = points[np.argsort(points[:, 2])].T
    low, high = np.quantile(z, [0.1, 1]) if len(z) else (0, 1)
    size = np.clip(60_000 / max(len(z), 1), 2, 20)
    axes.scatter(x, y, size, z, vmin=low, vmax=high, cmap="viridis", linewidths=0)
    if analysis.registration:
        axes.plot(*analysis.registration.nose_tip[:2], "+", color="black")
    axes.set(xlabel="x (the file's units)", ylabel="y")
    axes.set_aspect("equal", "datalim")
    axes.set_title("As read, coloured by z", loc="left", fontweight="bold")
    axes.grid(False)


def _show_flower(axes: Axes, analysis: Analysis) -> None:
    assert analysis.depth is not None
    show_face(axes, analysis.depth, "Registered, with its regions")
    if analysis.contour:
        axes.plot(*analysis.contour.points_mm[:, :2].T, color="white", linewidth=1)
    for region in analysis.regions:
        x, y, _ = region.centre_mm
        axes.add_patch(Circle((x, y), region.radius_mm, fill=False, color=COLOURS[0], lw=0.6))
    for keypoint in analysis.keypoints:
        if keypoint.position_mm is not None:
            fill = "white" if keypoint.inferred else COLOURS[4]
            axes.plot(*keypoint.position_mm[:2], "o", color=COLOURS[4], mfc=fill, markersize=3.5)


def _show_sweeps(axes: Axes, analysis: Analysis) -> None:
    assert analysis.sweep is not None
    for curve, colour in zip(analysis.sweep.curves, COLOURS, strict=False):
        axes.plot(curve.angles_deg, curve.variances_mm2, color=colour, label=curve.plane)
        picked_mm2 = np.interp(curve.picked_deg, curve.angles_deg, curve.variances_mm2)
        axes.plot(curve.picked_deg, picked_mm2, "o", color=colour, markersize=4)
    axes.set(xlabel="Angle (°)", ylabel="Variance (mm²)")
    axes.set_title("Variance sweeps", loc="left", fontweight="bold")
    axes.legend()
