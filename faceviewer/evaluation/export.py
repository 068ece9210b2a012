"""Write a study's report, plots, tables and scores."""

from __future__ import annotations

import base64
import io
import json
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import asdict
from datetime import date
from functools import cache, partial
from pathlib import Path

import jinja2
import numpy as np
from matplotlib.colors import LightSource
from PIL import Image

from faceviewer import __version__
from faceviewer.core.errors import FaceviewerError
from faceviewer.core.settings import Settings
from faceviewer.evaluation import tables
from faceviewer.evaluation.charts import Chart, all_charts
from faceviewer.evaluation.drawing import PLOT_FORMATS, draw
from faceviewer.evaluation.latex import latex_of
from faceviewer.evaluation.records import SCORE_FILES, study_record
from faceviewer.evaluation.results import Evaluation
from faceviewer.evaluation.study import Study
from faceviewer.evaluation.tables import Row, Table
from faceviewer.gallery.members import face_of
from faceviewer.io.atomic import check_targets, replacing, write_bytes, write_text
from faceviewer.io.tables import write_table
from faceviewer.pipeline.progress import DEFAULT_BATCH, Batch, ProgressMeter
from faceviewer.pipeline.result import ScanResult

EXPORT_PARTS = ("report", "plots", "tables", "scores")
TABLE_ENDINGS = (".csv", ".tex")
MAX_PICTURED, MAX_LISTED = 24, 500  # of a matcher's mistakes, in the report


def export_study(
    study: Study,
    folder: Path | str,
    parts: Collection[str] = EXPORT_PARTS,
    batch: Batch = DEFAULT_BATCH,
    *,
    faces: bool = False,
    overwrite: bool = False,
) -> list[Path]:
    """Write a study into a folder.

    Parameters
    ----------
    study : Study
    folder : path
    parts : collection of {"report", "plots", "tables", "scores"}
    batch : Batch
    faces : bool
        Put pictures of the worst mistakes in the report.
    overwrite : bool
        Unless set, nothing is written if any of the files exists.

    Returns
    -------
    list of Path

    Examples
    --------
    >>> study = fv.run_study(fv.plan_experiment("gallery", "probes"))
    >>> fv.export_study(study, "results", ["tables"])[0].name
    'results.json'
    """
    if unknown := set(parts) - set(EXPORT_PARTS):
        raise FaceviewerError(f"{min(unknown)!r} is not one of {', '.join(EXPORT_PARTS)}.")
    writers: dict[Path, Callable[[Path], object]] = {}

    def plan(name: str, ending: str, writer: Callable[[Path], object], inside: str = "") -> None:
        stem = re.sub(r"[\W_]+", "-", name.casefold()).strip("-")[:80]
        while (path := Path(folder, inside, stem + ending)) in writers:
            stem += "-2"
        writers[path] = writer

    charts = all_charts(study) if {"report", "plots"} & set(parts) else []
    drawn = cache(partial(draw, formats=PLOT_FORMATS if "plots" in parts else ["svg"]))

    def write_page(path: Path) -> None:
        plots = ((chart, drawn(chart)["svg"]) for chart in charts)
        write_text(path, report_html(study, faces, batch.check, plots))

    def write_drawn(chart: Chart, path: Path) -> None:
        write_bytes(path, drawn(chart)[path.suffix[1:]])

    if "tables" in parts:
        plan("results", ".json", partial(_write_record, study))
        for table in _tables(study):
            for ending in TABLE_ENDINGS:
                plan(table.name, ending, partial(save_table, table), "tables")
    for chart in charts if "plots" in parts else ():
        for file_format in PLOT_FORMATS:
            plan(chart.name, f".{file_format}", partial(write_drawn, chart), "plots")
    for run in study.matchers if "scores" in parts else ():
        for name, lines_of in SCORE_FILES.items():
            writer = partial(_write_lines, lines_of(run), batch)
            plan(f"{run.label} {Path(name).stem}", Path(name).suffix, writer, "scores")
    if "report" in parts:  # Last, when its plots are drawn.
        plan("report", ".html", write_page)

    check_targets(writers, overwrite, [study.source] if study.source else study.experiment.inputs)
    meter = ProgressMeter(batch, "Exporting", len(writers))
    for path, write in writers.items():
        write(path)
        meter.advance()
    return list(writers)


def write_report(
    study: Study, path: Path | str, faces: bool = False, batch: Batch = DEFAULT_BATCH
) -> None:
    write_text(path, report_html(study, faces, batch.check))


def write_plot(chart: Chart, path: Path | str) -> None:
    """Save a chart in the format that `path` ends in."""
    file_format = Path(path).suffix.lower().lstrip(".")
    if file_format not in PLOT_FORMATS:
        raise FaceviewerError(f"{path} must end in .png, .svg or .pdf.")
    write_bytes(path, draw(chart, [file_format])[file_format])


def save_table(table: Table, path: Path) -> None:
    """Save a table as CSV or LaTeX, as `path` ends."""
    if path.suffix.lower() not in TABLE_ENDINGS:
        raise FaceviewerError(f"{path} must end in .csv or .tex.")
    if path.suffix.lower() == ".tex":
        write_text(path, latex_of(table))
    else:
        write_table(path, *table.flattened())


def _tables(study: Study) -> list[Table]:
    every = [
        tables.comparison_table(study.all_evaluations),
        *tables.experiment_tables(study),
        tables.disagreement_table(study),
        tables.threshold_probe_table(study),
        *tables.factor_tables(study),
        tables.profile_table(study),
        tables.variance_table(study),
        tables.probe_table(study.matchers),
        tables.failed_gallery_table(study.matchers),
    ]
    return [table for table in every if table.rows]


def _write_record(study: Study, path: Path) -> None:
    write_text(path, json.dumps(study_record(study), allow_nan=False, indent=1) + "\n")


def _write_lines(chunks: Iterable[str], batch: Batch, path: Path) -> None:
    with (
        replacing(path) as partial_file,
        partial_file.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file,
    ):
        for chunk in chunks:
            batch.check()
            file.write(chunk)


def report_html(
    study: Study,
    faces: bool = False,
    check: Callable[[], object] = tuple,
    drawn: Iterable[tuple[Chart, bytes]] | None = None,
) -> str:
    """Return one self-contained HTML page. With `faces`, it pictures each matcher's worst mistakes.

    `check` is called often, and may raise to stop the work. `drawn` gives the study's charts
    with their SVG, if the caller has them.
    """
    plots = {}
    for chart, svg in drawn or ((c, draw(c, ["svg"])["svg"]) for c in all_charts(study)):
        check()
        plots[chart.name] = (chart.title, _data_url("svg+xml", svg))
    mistakes, point = [], study.operating_point
    for run in study.matchers:
        trios = list(_trios(run, check)) if faces and not run.source else []
        mistakes.append((run.label, tables.probe_table([run], mistakes_only=True), trios))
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
        paired=tables.paired_tables(study),
        disagreements=tables.disagreement_table(study),
        sweeps=tables.sweep_tables(study),
        threshold=point and tables.threshold_table(point),
        pair_rates=point and tables.pair_rates_in_words(point),
        threshold_errors=tables.threshold_probe_table(study),
        profile=tables.profile_table(study),
        variance=tables.variance_table(study),
        mistakes=mistakes,
        failed_gallery=tables.failed_gallery_table(study.matchers),
        settings=_settings_table(study),
        max_listed=MAX_LISTED,
    )


def _trios(run: Evaluation, check: Callable[[], object]) -> Iterator[list[tuple[str | None, ...]]]:
    for index in run.mistakes[:MAX_PICTURED]:
        check()
        found = run.outcome(index)
        roles = f"Probe, {found.verdict}", "Nearest other", "Own"
        trio = zip(roles, (found.probe, found.rival, found.own), strict=True)
        yield [(role, e.subject, _portrait(e, run.settings)) for role, e in trio if e]


def _settings_table(study: Study) -> Table:
    used = [asdict(run.settings) for run in study.matchers]
    rows = tuple(Row((name, *(str(s[name]) or "built in" for s in used))) for name in used[0])
    return Table("settings", "Settings", ("", *(run.label for run in study.matchers)), rows)


def _portrait(entry: ScanResult, settings: Settings) -> str | None:
    try:
        depth = face_of(entry, settings).depth
    except FaceviewerError:
        return None
    off_face = np.isnan(depth.z_mm)
    filled = np.where(off_face, np.nanmin(depth.z_mm), depth.z_mm)
    light = LightSource(315, 55).hillshade(filled, dx=depth.pixel_mm, dy=depth.pixel_mm)
    file = io.BytesIO()
    Image.fromarray((np.dstack([light, ~off_face]) * 255).astype(np.uint8)).save(file, "png")
    return _data_url("png", file.getvalue())


def _data_url(kind: str, image: bytes) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(image).decode()}"
