"""The evaluate command."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from faceviewer.cli.options import Json, Manifest, MatcherName, Overwrite, method_name, with_matcher
from faceviewer.cli.output import (
    SOME_FAILED,
    counted,
    say,
    say_corrected,
    show,
    show_json,
    show_table,
)
from faceviewer.core.errors import FaceviewerError
from faceviewer.core.project import Project
from faceviewer.core.registry import names_code
from faceviewer.core.settings import Settings
from faceviewer.evaluation import tables
from faceviewer.evaluation.loading import load_scores
from faceviewer.evaluation.operating_point import check_threshold
from faceviewer.evaluation.projects import carry_out, experiment_of, setup_of
from faceviewer.evaluation.protocols import plan_experiment
from faceviewer.evaluation.records import study_record
from faceviewer.evaluation.study import Study, run_study, variants_of
from faceviewer.evaluation.summary import summarise
from faceviewer.evaluation.sweep import Sweep, plan_sweep
from faceviewer.evaluation.tables import Table
from faceviewer.gallery.search import open_gallery
from faceviewer.io.atomic import check_targets
from faceviewer.pipeline.progress import Batch


def evaluate(
    settings: Settings,
    batch: Batch,
    project: Project,
    gallery: Annotated[
        Path | None,
        Argument(
            metavar="GALLERY",
            help="A gallery file or a folder. With no PROBES, a whole database or its manifest.",
        ),
    ] = None,
    probes: Annotated[Path | None, Argument(metavar="PROBES", help="A folder of scans.")] = None,
    matcher: MatcherName = None,
    protocol: Annotated[
        str | None,
        Option(metavar="NAME", help="roles, first-neutral, leave-one-out, or a database's split."),
    ] = None,
    manifest: Manifest = None,
    training: Annotated[
        Path | None, Option(metavar="PATH", help="Scans to learn from, in place of the gallery.")
    ] = None,
    compare: Annotated[
        list[str] | None,
        Option(metavar="NAMES", help="More matchers, presets or .toml files, by commas; or all."),
    ] = None,
    sweep: Annotated[
        list[str] | None,
        Option(metavar="NAME=A,B,C", help="Evaluate again at each of these values of a setting."),
    ] = None,
    threshold: Annotated[
        float | None,
        Option(metavar="SCORE", help="Show whom this threshold alone would name, miss or mistake."),
    ] = None,
    from_scores: Annotated[
        Path | None, Option(metavar="CSV", help="Evaluate a matrix of scores, in place of scans.")
    ] = None,
    scores_are: Annotated[
        str | None, Option(metavar="KIND", help="With --from-scores: distances or similarities.")
    ] = None,
    parts: Annotated[
        bool, Option("--parts", help="Evaluate each classifier and region too.")
    ] = False,
    baseline: Annotated[
        bool, Option("--baseline", help="Measure difficulty: icp on a sample.")
    ] = False,
    cluster: Annotated[
        str | None,
        Option(
            metavar="ADDRESS", help="Work on this Dask scheduler's cluster. Faces travel there."
        ),
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="FOLDER", help="Write the report, plots and tables here.")
    ] = None,
    scores: Annotated[bool, Option("--scores", help="With --out, write every score too.")] = False,
    faces: Annotated[bool, Option("--faces", help="Picture the mistakes in the report.")] = False,
    summary: Annotated[
        Path | None, Option(metavar="PDF", help="Write one page on what was and was not measured.")
    ] = None,
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> int:
    if from_scores is not None:
        for_scans = {
            "scans": gallery, "--matcher": matcher, "--protocol": protocol, "--training": training,
            "--compare": compare, "--sweep": sweep, "--parts": parts, "--baseline": baseline,
            "--faces": faces, "--summary": summary, "--cluster": cluster is not None,
            "settings": settings != Settings(),
        }  # fmt: skip
        if extra := [name for name, value in for_scans.items() if value]:
            raise FaceviewerError(f"--from-scores reads only scores. Leave out the {extra[0]}.")
    elif scores_are is not None:
        raise FaceviewerError("--scores-are describes the file of --from-scores CSV.")
    settings, swept = with_matcher(settings, matcher), _sweep_of(sweep) if sweep else None
    if threshold is not None:
        check_threshold(threshold)
    if out is None and (scores or faces):
        raise FaceviewerError("--scores and --faces write files, so they need --out FOLDER.")
    for path in (gallery, probes, training):
        if path is not None and not path.exists():
            raise FaceviewerError(f"{path} does not exist.")

    given = [name.strip() for names in compare or () for name in names.split(",") if name.strip()]
    others = [method_name(name) if names_code(name) else name for name in given]
    variants = {settings.matcher: settings} | variants_of(others, settings)
    if out is not None:
        check_targets([out / "report.html"], overwrite)  # now, rather than after an hour's work
    if summary is not None:
        from faceviewer.evaluation import summary_page  # only --summary waits for matplotlib

        summary_page.check_summary_target(summary, overwrite)
    if from_scores is not None:
        study = load_scores(from_scores, scores_are, batch, manifest=manifest)
    elif gallery is not None:
        plan = plan_experiment(
            gallery, probes, protocol=protocol, training=training, manifest=manifest
        )
        with _on(cluster, batch) as there:
            study = run_study(plan, variants, there, parts=parts, baseline=baseline, sweep=swept)
    elif project.file is not None:
        named: dict[str, Any] = {
            "protocol": protocol, "training": training, "manifest": manifest, "parts": parts,
            "baseline": baseline,
        }  # fmt: skip
        setup = replace(setup_of(project), **{name: v for name, v in named.items() if v})
        if (experiment := experiment_of(setup)) is None and (faces or summary):
            raise FaceviewerError("The project evaluates a file of scores, which has no scans.")
        is_named = matcher or compare or settings.matcher != project.settings.matcher
        with _on(cluster, batch) as there:
            chosen = variants if is_named else None
            study = carry_out(setup, experiment, settings, there, chosen, swept)
    else:
        raise FaceviewerError("Name a GALLERY and its PROBES, a database, or --from-scores CSV.")
    if threshold is not None:
        study = study.with_threshold(threshold)

    if as_json:
        show_json(study_record(study))
        for note in study.notes:
            say(note)
    else:
        _show_study(study)
    say_corrected(study.matchers[0].counts["corrected_scans"])
    if out is not None:
        from faceviewer.evaluation.export import export_study  # only --out waits for matplotlib

        wanted = ["report", "plots", "tables", *(["scores"] if scores else [])]
        written = export_study(study, out, wanted, batch, faces=faces, overwrite=overwrite)
        say(f"Wrote {len(written)} files. Start with {out / 'report.html'}.")
    if summary is not None:
        first, plan = study.matchers[0], study.experiment
        enrolled = open_gallery(plan.gallery, first.settings, batch)
        page = summarise(enrolled, first, batch, training=plan.training)
        summary_page.write_summary(page, summary, overwrite)
        say(f"Wrote {summary}.")
    runs = (*study.matchers, *study.swept)
    failed = any(entry.failed for run in runs for entry in (*run.gallery, *run.probes))
    return SOME_FAILED if failed or study.refused else 0


@contextmanager
def _on(address: str | None, batch: Batch) -> Iterator[Batch]:
    if address is None:
        yield batch
    else:
        from faceviewer.pipeline.cluster import connect_cluster  # only it waits for asyncio

        with connect_cluster(address, notify=say) as cluster:
            yield replace(batch, executor=cluster)


def _sweep_of(options: list[str]) -> Sweep:
    name, _, values = options[0].partition("=")
    if len(options) > 1 or not values:
        raise FaceviewerError("Sweep one setting, as in --sweep smoothing_mm=0,1,2.")
    sweep = plan_sweep(name, values)
    for value in sweep.values if sweep.setting == "matcher" else ():
        method_name(str(value))  # lets its module lie in the working folder
    return sweep


def _show_study(study: Study) -> None:
    counts = study.matchers[0].counts
    show(
        f"{counted(counts['probes'], 'probe')} against {counted(counts['gallery_scans'], 'scan')} "
        f"of {counted(counts['people'], 'person', 'people')} ({study.experiment.protocol}). "
        "In brackets: 95% intervals."
    )
    results = tables.comparison_table(study.all_evaluations)
    if len(results.rows) == 1:
        (row,) = results.rows
        show()
        lines = [
            [title, row.text(i), _bracketed(row.interval(i))]
            for i, title in enumerate(results.header)
        ]
        show_table(lines[0], lines[1:], numeric=[1])
    else:
        _show(results)
    more = [*tables.factor_summaries(study), *tables.experiment_tables(study)]
    for table in more:
        _show(table)
    if study.operating_point:
        show(tables.pair_rates_in_words(study.operating_point))
        if (errors := tables.threshold_probe_table(study)).rows:
            _show(errors)
    if study.baseline:
        _show(tables.profile_table(study))
    show()
    failed = {e.label: e for run in study.matchers for e in (*run.gallery, *run.probes) if e.failed}
    for label, entry in failed.items():
        show(f"Failed: {label}. {entry.reason}")
    for note in (*dict.fromkeys(table.note for table in more if table.note), *study.notes):
        show(note)
    if any(row.too_few for table in (results, *more) for row in table.rows):
        show(f"{tables.TOO_FEW} Too few trials for this figure.")


def _show(table: Table) -> None:
    columns = range(len(table.header))
    rows = (
        [f"{r.text(i)} {_bracketed(r.interval(i))}".strip() for i in columns] for r in table.rows
    )
    show()
    show(table.title)
    show_table(table.header, rows, numeric=[i for i in columns if not table.is_text(i)])


def _bracketed(interval: str) -> str:
    return interval and f"({interval})"
