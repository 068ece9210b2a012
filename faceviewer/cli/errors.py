"""The command that scores the registration against known landmarks and poses."""

from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Option

from faceviewer.cli.options import Json, Paths
from faceviewer.cli.output import SOME_FAILED, say, say_corrected, show, show_json, show_table
from faceviewer.core.errors import FaceviewerError
from faceviewer.core.settings import Settings
from faceviewer.datasets.grouping import group_scans, scans_in
from faceviewer.datasets.labels import LabelledScan
from faceviewer.datasets.truth import Truth, lone_manifest, truth_of
from faceviewer.evaluation.registration_errors import (
    MEASURES,
    Distribution,
    Frontal,
    RegistrationErrors,
    ScanError,
    error_in_words,
    score_registration,
)
from faceviewer.pipeline.batch import analyse_files
from faceviewer.pipeline.progress import Batch

SORTS = dict(zip(("nose-tip", "landmarks", "pose"), MEASURES, strict=True))


def errors(
    paths: Paths,
    settings: Settings,
    batch: Batch,
    manifest: Annotated[
        Path | None,
        Option(metavar="CSV", help="Known landmarks or poses. Default: the one in the folder."),
    ] = None,
    frontal: Annotated[
        Frontal, Option(help="Whose frontal pose the pose error is measured from.")
    ] = "folder",
    sort: Annotated[
        Literal["nose-tip", "landmarks", "pose"] | None,
        Option(help="Worst first by this. Default: the first that is known."),
    ] = None,
    top: Annotated[int | None, Option(min=0, metavar="N", help="List only the N worst.")] = None,
    as_json: Json = False,
) -> int:
    files = scans_in(paths)
    truth = truth_of(files, manifest or lone_manifest(paths, files))
    if not truth.scans:
        raise FaceviewerError(
            "No landmarks or poses are known of these scans. Put a landmark file beside each, "
            "or name a table of them with --manifest."
        )
    scans = _with_subjects(paths, files, truth) if frontal == "person" else files
    scored = score_registration(analyse_files(scans, settings, batch, ordered=True), truth, frontal)
    spreads = {measure: scored.distribution(measure) for measure in MEASURES}
    by = SORTS[sort] if sort else max(spreads, key=lambda measure: spreads[measure].count > 0)
    listed = scored.ranked(by)[:top]

    if as_json:
        show_json(_record(truth, scored, spreads, listed))
    else:
        _show(spreads, listed)
    if truth.manifest:
        say(f"Compared with {truth.manifest}.")
    for note in scored.notes:
        say(note)
    if spreads["pose_deg"].count:
        say(scored.pose_in_words)
    say_corrected(sum(scan.result.corrected for scan in scored.scans))
    is_unread = any(known.trouble for known in truth.scans.values())
    return SOME_FAILED if is_unread or any(scan.result.failed for scan in scored.scans) else 0


def _with_subjects(paths: list[Path], files: list[Path], truth: Truth) -> list[LabelledScan]:
    """The folders are asked only about scans whose subject the manifest does not give."""
    is_told = all(known.subject for known in truth.scans.values())
    subjects = {} if is_told else {s.path: s.subject for s in group_scans(paths).scans}
    return [LabelledScan(file, subjects.get(file, "")) for file in files]


def _show(spreads: dict[str, Distribution], listed: list[ScanError]) -> None:
    known = {name: MEASURES[name] for name, spread in spreads.items() if spread.count}
    if listed:
        rows = (
            [
                *(error_in_words(getattr(scan, name), m.unit) for name, m in known.items()),
                f"{scan.result.path}  {scan.note}",
            ]
            for scan in listed
        )
        show_table([*(m.title for m in known.values()), "Scan"], rows, range(len(known)))
        show()
    totals = (
        [
            measure.title,
            f"{spreads[name].count:,}",
            f"{len(spreads[name].failed):,}",
            error_in_words(spreads[name].median, measure.unit),
            error_in_words(spreads[name].worst, measure.unit),
        ]
        for name, measure in known.items()
    )
    show_table(["", "Scans", "Failed", "Median", "Worst"], totals, range(1, 5))


def _record(
    truth: Truth,
    scored: RegistrationErrors,
    spreads: dict[str, Distribution],
    listed: list[ScanError],
) -> dict[str, Any]:
    totals = {
        name: {
            "scans": spread.count,
            "failed": len(spread.failed),
            "median": spread.median,
            "worst": spread.worst,
            "worst_file": str(spread.scans[0].result.path) if spread.scans else None,
        }
        for name, spread in spreads.items()
    }
    scans = [
        {"file": str(scan.result.path), "status": scan.result.status}
        | {name: getattr(scan, name) for name in (*MEASURES, "each_mm")}
        | {"note": scan.note or scan.result.reason, "corrected": scan.result.corrected}
        for scan in listed
    ]
    return totals | {
        "manifest": truth.manifest and str(truth.manifest),
        "frontal": scored.frontal,
        "offset_deg": scored.offset_deg,
        "notes": scored.notes,
        "scans": scans,
    }
