"""One self-contained HTML page about a study."""

from __future__ import annotations

import base64
import io
from collections.abc import Callable
from dataclasses import asdict, fields
from datetime import date

import jinja2
import numpy as np
from matplotlib.colors import LightSource
from PIL import Image

from faceviewer import __version__
from faceviewer.errors import FaceviewerError
from faceviewer.evaluation import tables
from faceviewer.evaluation.charts import all_charts
from faceviewer.evaluation.drawing import draw
from faceviewer.evaluation.study import Study
from faceviewer.evaluation.tables import Row, Table
from faceviewer.gallery.members import Entry
from faceviewer.settings import Settings

MOST_PICTURED = 40
MOST_LISTED = 500


def report_html(study: Study, faces: bool = False, check: Callable[[], object] = tuple) -> str:
    """Return the report. With `faces`, it pictures the first matcher's worst mistakes.

    `check` is called often, and may raise to stop the work.
    """
    plots = {}
    for chart in all_charts(study):
        check()
        plots[chart.name] = (chart.title, _address("svg+xml", draw(chart, "svg")))
    first, pictured = study.matchers[0], []
    for index in first.mistakes[: MOST_PICTURED if faces else 0]:
        check()
        found = first.outcome(index)
        trio = {
            f"Probe, {found.verdict}": found.probe,
            "Nearest other": found.rival,
            "Own": found.own,
        }
        pictured.append(
            [(role, e.subject, _portrait(e, first.settings)) for role, e in trio.items() if e]
        )
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("faceviewer", "evaluation"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    return templates.get_template("report.html.j2").render(
        study=study,
        counts=first.counts,
        version=__version__,
        today=date.today().isoformat(),
        plots=plots,
        results=tables.comparison_table(study.all_evaluations),
        factors=tables.factor_tables(study),
        profile=tables.profile_table(study),
        variance=tables.variance_table(study),
        mistakes=[tables.probe_table([run], mistakes_only=True) for run in study.matchers],
        failed_gallery=tables.failed_gallery_table(study.matchers),
        settings=_settings_table(study),
        pictured=pictured,
        most_listed=MOST_LISTED,
    )


def _settings_table(study: Study) -> Table:
    used = [asdict(run.settings) for run in study.matchers]
    rows = tuple(
        Row((f.name, *(str(s[f.name]) or "built in" for s in used))) for f in fields(Settings)
    )
    return Table("settings", "Settings", ("", *(run.label for run in study.matchers)), rows)


def _portrait(entry: Entry, settings: Settings) -> str | None:
    try:
        depth = entry.face(settings).depth
    except FaceviewerError:
        return None
    off_face = np.isnan(depth.z_mm)
    filled = np.where(off_face, np.nanmin(depth.z_mm), depth.z_mm)
    light = LightSource(315, 55).hillshade(filled, dx=depth.pixel_mm, dy=depth.pixel_mm)
    file = io.BytesIO()
    Image.fromarray((np.dstack([light, ~off_face]) * 255).astype(np.uint8)).save(file, "png")
    return _address("png", file.getvalue())


def _address(kind: str, image: bytes) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(image).decode()}"
