"""The commands that write a scan's results, and compare its landmarks with a file's."""

from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import mean
from typing import Annotated, Any, Literal

from typer import Option

from faceviewer.analysis.landmarks import (
    compare_landmarks,
    landmarks_of,
    off_surface_warning,
    registration_of,
    surface_distances,
)
from faceviewer.analysis.stages import Analysis
from faceviewer.cli.options import Json, Overwrite, Paths
from faceviewer.cli.output import NOTHING_DONE, counted
from faceviewer.cli.tally import Tally
from faceviewer.core.errors import FaceviewerError
from faceviewer.core.problems import Cause, Problem, Stage
from faceviewer.core.settings import Settings
from faceviewer.datasets.grouping import scans_in
from faceviewer.io.atomic import Contents
from faceviewer.io.export import PARTS, export_names
from faceviewer.io.landmarks import (
    find_landmark_file,
    landmark_file_text,
    landmark_files_beside,
    read_landmarks,
)
from faceviewer.pipeline.batch import analyse_files
from faceviewer.pipeline.exporting import Output, export_scans, request_of, write_outputs
from faceviewer.pipeline.progress import Batch
from faceviewer.pipeline.result import ScanResult

Report = dict[str, Any]
MAX_LABELS_SHOWN = 12


def export(
    paths: Paths,
    out: Annotated[Path, Option(metavar="FOLDER", help="Where to write.")],
    settings: Settings,
    batch: Batch,
    parts: Annotated[
        str | None,
        Option(
            metavar="NAMES",
            help="By commas: scan, transform, depth, contour, keypoints, curves, landmarks; and, "
            "only if named, mesh and coefficients.",
        ),
    ] = None,
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> int:
    tally, is_any_done = Tally(as_json), False
    wanted = [part.strip().lower() for part in parts.split(",")] if parts else PARTS
    with closing(export_scans(paths, out, wanted, settings, batch, overwrite)) as results:
        for done in results:
            is_any_done |= not done.failed
            written = [str(path) for path in done.value.files] if done.value else []
            words = (
                f"{counted(len(written), 'file')} in {Path(written[0]).parent}" if written else ""
            )
            tally.scan(done, words, written=written)
    status = tally.finish()
    return status if is_any_done else NOTHING_DONE


def landmarks(
    paths: Paths,
    settings: Settings,
    batch: Batch,
    against: Annotated[
        Path | None,
        Option(metavar="FILE", help="Landmarks for one scan. Default: the file beside each scan."),
    ] = None,
    out: Annotated[Path | None, Option(metavar="FOLDER", help="Write ours here.")] = None,
    ending: Annotated[
        Literal["csv", "pp", "mrk.json"], Option("--format", help="Of the files written.")
    ] = "csv",
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> int:
    files, tally = scans_in(paths), Tally(as_json)
    if against is not None and len(files) > 1:
        raise FaceviewerError("--against holds one scan's landmarks, so give just that scan.")

    theirs, task = (
        {path: against or find_landmark_file(path) for path in files},
        "Finding landmarks",
    )
    if out is None:
        actions = {path: partial(_compare, theirs[path]) for path in files}
        for done in analyse_files(files, settings, batch, task=task, actions=actions):
            _show_landmarks(tally, done, theirs[done.path], done.value)
        return tally.finish()

    outputs = {}
    for path, name in export_names(files).items():
        target = out / f"{name}.{ending}"
        make = partial(_compare_and_write, theirs[path], target)
        outputs[path] = Output([target], make, list(filter(None, [theirs[path]])))
    request = request_of(paths, [ending])
    with closing(write_outputs(outputs, out, request, settings, batch, overwrite, task)) as results:
        for done in results:
            _show_landmarks(tally, done, theirs[done.path], done.value and done.value.report)
    return tally.finish()


def _show_landmarks(
    tally: Tally, done: ScanResult, theirs: Path | None, report: Report | None
) -> None:
    fields: Report = {"landmarks": {}, "errors_mm": {}, "unpaired": [], **(report or {})}
    ours, errors, unpaired = fields["landmarks"], fields["errors_mm"], fields["unpaired"]
    words, problems = counted(len(ours), "landmark") if ours else "", done.problems
    if errors:
        each = ", ".join(f"{name} {error:.1f}" for name, error in errors.items())
        words += f", {mean(errors.values()):.1f} mm from {theirs} on average ({each})"
    elif ours and theirs:
        words += f"; none pairs with those in {theirs}"
    elif ours and (exports := landmark_files_beside(done.path)):
        words += f"; {exports[0]} is our own export, so only --against compares with it"
    if unpaired:
        more = f" and {len(unpaired) - MAX_LABELS_SHOWN:,} more" * (
            len(unpaired) > MAX_LABELS_SHOWN
        )
        words += f"; not paired: {', '.join(unpaired[:MAX_LABELS_SHOWN])}{more}"
    if warning := fields.pop("off_surface", ""):
        advice = "Check that they are this scan's, in its units and axes (RAS or LPS)."
        problems = (Problem(Stage.READING, Cause.LANDMARKS_OFF_SCAN, warning, advice), *problems)
    tally.scan(replace(done, problems=problems), words, against=theirs and str(theirs), **fields)


def _compare(theirs: Path | None, analysis: Analysis) -> Report:
    ours = {name: position.tolist() for name, position in landmarks_of(analysis).items()}
    if theirs is None:
        return {"landmarks": ours}
    positions = read_landmarks(theirs, analysis.scan)
    pairs, distances = (
        compare_landmarks(analysis, positions),
        surface_distances(analysis.scan, positions),
    )
    mm_per_unit = registration_of(analysis).mm_per_unit
    return {
        "landmarks": ours,
        "errors_mm": {pair.label: pair.error_mm for pair in pairs if pair.error_mm is not None},
        "unpaired": [pair.label for pair in pairs if pair.error_mm is None],
        "off_surface": off_surface_warning(distances, mm_per_unit, str(theirs)),
    }


def _compare_and_write(
    theirs: Path | None, target: Path, analysis: Analysis
) -> tuple[Contents, Report]:
    report = _compare(theirs, analysis)
    return {target: landmark_file_text(target.name, report["landmarks"])}, report
