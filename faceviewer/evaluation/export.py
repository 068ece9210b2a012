"""Write a study's report, plots, tables and scores."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Collection, Iterable
from functools import cache, partial
from pathlib import Path

from faceviewer.batch.progress import DEFAULT_BATCH, Batch, Meter
from faceviewer.errors import FaceviewerError
from faceviewer.evaluation import tables
from faceviewer.evaluation.charts import Chart, all_charts
from faceviewer.evaluation.drawing import PLOT_FORMATS, draw
from faceviewer.evaluation.records import study_record
from faceviewer.evaluation.report import report_html
from faceviewer.evaluation.score_files import SCORE_FILES
from faceviewer.evaluation.study import Study
from faceviewer.io.atomic import check_targets, replacing, write_bytes, write_text
from faceviewer.io.tables import write_table

EXPORT_PARTS = ("report", "plots", "tables", "scores")


def export_study(
    study: Study,
    folder: Path | str,
    parts: Collection[str] = EXPORT_PARTS,
    batch: Batch = DEFAULT_BATCH,
    *,
    faces: bool = False,
    overwrite: bool = False,
) -> list[Path]:
    """Write `parts` into `folder`, and return the files.

    Unless `overwrite`, nothing is written if any of them exists. `faces` puts pictures of the
    worst mistakes in the report.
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
            plan(table.name, ".csv", partial(_write_table, table), "tables")
    for chart in charts if "plots" in parts else ():
        for file_format in PLOT_FORMATS:
            plan(chart.name, f".{file_format}", partial(write_drawn, chart), "plots")
    for run in study.matchers if "scores" in parts else ():
        for name, lines_of in SCORE_FILES.items():
            writer = partial(_write_lines, lines_of(run), batch)
            plan(f"{run.label} {Path(name).stem}", Path(name).suffix, writer, "scores")
    if "report" in parts:  # Last, when its plots are drawn.
        plan("report", ".html", write_page)

    check_targets(writers, overwrite, study.experiment.inputs)
    meter = Meter(batch, "Exporting", len(writers))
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


def _tables(study: Study) -> list[tables.Table]:
    every = [
        tables.comparison_table(study.all_evaluations),
        *tables.factor_tables(study),
        tables.profile_table(study),
        tables.variance_table(study),
        tables.probe_table(study.matchers),
        tables.failed_gallery_table(study.matchers),
    ]
    return [table for table in every if table.rows]


def _write_record(study: Study, path: Path) -> None:
    write_text(path, json.dumps(study_record(study), allow_nan=False, indent=1) + "\n")


def _write_table(table: tables.Table, path: Path) -> None:
    write_table(path, *table.flattened())


def _write_lines(chunks: Iterable[str], batch: Batch, path: Path) -> None:
    with (
        replacing(path) as partial_file,
        partial_file.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file,
    ):
        for chunk in chunks:
            batch.check()
            file.write(chunk)
