"""One self-contained HTML page about a study."""

from __future__ import annotations

import base64
import io
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict, fields
from datetime import date

import jinja2
import numpy as np
from matplotlib.colors import LightSource
from PIL import Image

from faceviewer import __version__
from faceviewer.errors import FaceviewerError
from faceviewer.evaluation import tables
from faceviewer.evaluation.charts import Chart, all_charts
from faceviewer.evaluation.drawing import draw
from faceviewer.evaluation.results import Evaluation
from faceviewer.evaluation.study import Study
from faceviewer.evaluation.tables import Row, Table
from faceviewer.gallery.members import Entry
from faceviewer.settings import Settings

MOST_PICTURED = 24
MOST_LISTED = 500


def report_html(
    study: Study,
    faces: bool = False,
    check: Callable[[], object] = tuple,
    drawn: Iterable[tuple[Chart, bytes]] | None = None,
) -> str:
    """Return the report. With `faces`, it pictures each matcher's worst mistakes.

    `check` is called often, and may raise to stop the work. `drawn` gives the study's charts
    with their SVG, if the caller has them.
    """
    plots = {}
    for chart, svg in drawn or ((c, draw(c, ["svg"])["svg"]) for c in all_charts(study)):
        check()
        plots[chart.name] = (chart.title, _address("svg+xml", svg))
    mistakes = [
        (
            run.label,
            tables.probe_table([run], mistakes_only=True),
            list(_trios(run, check)) if faces else [],
        )
        for run in study.matchers
    ]
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("faceviewer", "evaluation"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    return templates.get_template("report.html.j2").render(
        study=study,
        counts=study.matchers[0].counts,
        version=__version__,
        today=date.today().isoformat(),
        plots=plots,
        results=tables.comparison_table([*study.matchers, *filter(None, [study.baseline])]),
        parts={name: tables.comparison_table(runs) for name, runs in study.parts.items()},
        factors=list(zip(tables.factor_summaries(study), tables.factor_tables(study), strict=True)),
        profile=tables.profile_table(study),
        variance=tables.variance_table(study),
        mistakes=mistakes,
        failed_gallery=tables.failed_gallery_table(study.matchers),
        settings=_settings_table(study),
        most_listed=MOST_LISTED,
    )


def _trios(run: Evaluation, check: Callable[[], object]) -> Iterator[list[tuple[str | None, ...]]]:
    for index in run.mistakes[:MOST_PICTURED]:
        check()
        found = run.outcome(index)
        trio = {
            f"Probe, {found.verdict}": found.probe,
            "Nearest other": found.rival,
            "Own": found.own,
        }
        yield [(role, e.subject, _portrait(e, run.settings)) for role, e in trio.items() if e]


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
