"""Two compared scans as a figure and as files."""

from __future__ import annotations

import os
import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure

from faceviewer.analysis.difference import Section, SurfaceDifference
from faceviewer.core.errors import FaceviewerError
from faceviewer.core.folders import is_synthetic
from faceviewer.evaluation.drawing import COLOURS
from faceviewer.figures.faces import PRINT_DPI, SCREEN_DPI, new_figure, saved, show_face
from faceviewer.io.atomic import commit, stage, staging_folder
from faceviewer.io.export import part_contents
from faceviewer.io.protection import check_outputs
from faceviewer.io.tables import table_text
from faceviewer.pipeline.comparing import SIGN, ScanComparison

UNMEASURED = (0.5, 0.51, 0.54)
CAPTION_LETTERS = 140  # in a line
FORMATS = ("png", "pdf")


def export_comparison(
    comparison: ScanComparison,
    folder: str | os.PathLike[str],
    *,
    x_mm: float = 0.0,
    y_mm: float = 0.0,
    limit_mm: float | None = None,
    overwrite: bool = False,
) -> list[Path]:
    """Write the figure as PNG and PDF, the sections as CSV and the map as TIFF; all or none.

    Parameters
    ----------
    comparison : ScanComparison
    folder : path
    x_mm, y_mm : float
        Where the two sections cross, from A's nose tip.
    limit_mm : float, optional
        The end of the colour scale. By default it suits the distances.
    overwrite : bool
        Without it, an existing file raises `WouldOverwriteError`. A scan is never replaced.

    Returns
    -------
    list of Path

    Examples
    --------
    >>> both = fv.compare("gallery/Ada/neutral.ply", "scan.ply")
    >>> [path.name for path in fv.export_comparison(both, "out", y_mm=30)]
    ['comparison.png', 'comparison.pdf', 'comparison.curves.csv', 'comparison.distance.tif']
    """
    if (found := comparison.difference) is None:
        raise FaceviewerError(" ".join(["There is nothing to save.", *comparison.notes]))
    if limit_mm is not None and not 0 < limit_mm < np.inf:
        raise FaceviewerError(f"The colour scale must end above 0 mm, not at {limit_mm:g}.")
    endings = (*FORMATS, "curves.csv", "distance.tif")
    *pictures, curves, distances = targets = [Path(folder, f"comparison.{e}") for e in endings]
    sources = [each.scan.source for each in (comparison.a, comparison.b) if each.scan.source]
    check_outputs(targets, overwrite, inputs=sources)
    sections = found.section("x", x_mm), found.section("y", y_mm)
    files = draw_comparison(
        found, sections, limit_mm, _caption(comparison, sources), FORMATS, PRINT_DPI
    )
    as_depth = replace(comparison.a, depth=replace(found.a, z_mm=found.distance_mm))
    contents = {
        **dict(zip(pictures, files, strict=True)),
        curves: _table(found, sections),
        **part_contents({"depth": distances}, as_depth),
    }
    with staging_folder(Path(folder)) as staging:
        return commit(stage(contents, staging), overwrite)


def draw_comparison(
    found: SurfaceDifference,
    sections: Sequence[Section],
    limit_mm: float | None = None,
    caption: str = "",
    formats: Sequence[str] = ("png",),
    dpi: int = SCREEN_DPI,
) -> list[bytes]:
    """Return both faces, the map and the sections at some x and some y, in each format."""
    with new_figure(10, 6.6) as figure:
        axes = figure.subplot_mosaic("ABD;XYY", height_ratios=(1.15, 1))
        show_face(axes["A"], found.a, "A")
        show_face(axes["B"], found.b, "B, aligned to A")
        _show_map(figure, axes["D"], found, limit_mm or found.limit_mm)
        for section in sections:
            _show_section(axes[section.axis.upper()], section)
            for name in "ABD":
                mark = axes[name].axvline if section.axis == "x" else axes[name].axhline
                mark(section.at_mm, color="#2B3240", linewidth=0.6, linestyle="--")
        figure.supxlabel(caption, x=0.01, ha="left", fontsize=9)
        return saved(figure, formats, dpi)


def _caption(comparison: ScanComparison, sources: Iterable[Path]) -> str:
    """It holds no name, so that the figure can be shared."""
    measures = " ".join(f"{title}: {value}." for title, value in comparison.measures)
    verdict = f"By the {comparison.a.settings.matcher} matcher: {comparison.verdict}"
    synthetic = ["Made with the demo's synthetic faces."] * any(map(is_synthetic, sources))
    lines = [verdict, measures, " ".join([SIGN, *comparison.notes, *synthetic])]
    return "\n".join(textwrap.fill(line, CAPTION_LETTERS) for line in lines if line)


def _show_map(figure: Figure, axes: Axes, found: SurfaceDifference, limit_mm: float) -> None:
    scale = ScalarMappable(Normalize(-limit_mm, limit_mm), "coolwarm")
    rgb = scale.to_rgba(found.distance_mm)[..., :3]
    rgb[np.isnan(found.distance_mm)] = UNMEASURED
    show_face(axes, found.a, "Signed distance", rgb)
    figure.colorbar(scale, ax=axes, label="B outside A (mm)", extend="both", shrink=0.85)


def _show_section(axes: Axes, section: Section) -> None:
    is_profile = section.axis == "x"
    colours = COLOURS[2:4]  # neither is on the map's scale
    for letter, colour, z_mm in zip("AB", colours, (section.a_mm, section.b_mm), strict=True):
        line = (z_mm, section.along_mm) if is_profile else (section.along_mm, z_mm)
        axes.plot(*line, "-" if letter == "A" else "--", color=colour, linewidth=1.3, label=letter)
    across, up = "zy" if is_profile else "xz"
    axes.set(xlabel=f"{across} (mm)", ylabel=f"{up} (mm)")
    axes.set_aspect("equal", "datalim")
    axes.set_title(f"Section at {section.axis} = {section.at_mm:zg} mm", loc="left", weight="bold")
    axes.legend(loc="upper left")


def _table(found: SurfaceDifference, sections: Iterable[Section]) -> str:
    rows = (
        [each.axis, *row]
        for each in sections
        for row in np.c_[each.xy_mm, each.a_mm, each.b_mm, found.at(each.xy_mm)].round(3).tolist()
    )
    return table_text(["section", "x_mm", "y_mm", "a_z_mm", "b_z_mm", "distance_mm"], rows)
