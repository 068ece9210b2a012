"""The commands that write a scan's results, and compare its landmarks with a file's."""

from functools import partial
from pathlib import Path
from statistics import mean
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Option

from faceviewer.batch.progress import Batch
from faceviewer.cli.options import Json, Overwrite, Paths, scans_in
from faceviewer.cli.output import NOTHING_DONE, Tally, counted
from faceviewer.errors import FaceviewerError
from faceviewer.settings import Settings

if TYPE_CHECKING:
    from faceviewer.analysis import Analysis


def export(
    paths: Paths,
    out: Annotated[Path, Option(metavar="FOLDER", help="Where to write.")],
    settings: Settings,
    batch: Batch,
    parts: Annotated[
        str | None,
        Option(
            metavar="NAMES",
            help="By commas: scan, transform, depth, contour, keypoints, curves, landmarks.",
        ),
    ] = None,
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> int:
    """Write each registered scan, with its transform, depth image and more."""
    files, tally = scans_in(paths), Tally(as_json)

    from faceviewer.batch.whole import act_on_analyses
    from faceviewer.io.export import PARTS, export_analysis, plan_exports

    wanted = [part.strip().lower() for part in parts.split(",")] if parts else PARTS
    actions = {
        path: partial(export_analysis, folder=out, name=name, parts=wanted, overwrite=overwrite)
        for path, name in plan_exports(files, out, wanted, overwrite).items()
    }
    for done in act_on_analyses(actions, settings, batch, "Exporting"):
        written = [str(path) for path in done.value or ()]
        words = f"{counted(len(written), 'file')} in {Path(written[0]).parent}" if written else ""
        tally.scan(done.path, done.problems, done.corrected, words, written=written)
    status = tally.finish()
    return NOTHING_DONE if tally.failed == len(files) else status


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
    """Compare our landmarks with a file's, or write them."""
    files, tally = scans_in(paths), Tally(as_json)
    if against is not None and len(files) > 1:
        raise FaceviewerError("--against holds one scan's landmarks, so give just that scan.")

    from faceviewer.batch.whole import act_on_analyses
    from faceviewer.io.atomic import check_targets
    from faceviewer.io.export import export_names
    from faceviewer.io.landmarks import find_landmark_file

    theirs = {path: against or find_landmark_file(path) for path in files}
    targets = (
        {p: out / f"{name}.{ending}" for p, name in export_names(files).items()} if out else {}
    )
    check_targets(targets.values(), overwrite, [*files, *filter(None, theirs.values())])
    actions = {
        path: partial(_landmarks, theirs[path], targets.get(path), overwrite) for path in files
    }
    for done in act_on_analyses(actions, settings, batch, "Finding landmarks"):
        ours, errors = done.value or ({}, {})
        words = counted(len(ours), "landmark") if ours else ""
        if errors:
            each = ", ".join(f"{name} {error:.1f}" for name, error in errors.items())
            words += (
                f", {mean(errors.values()):.1f} mm from {theirs[done.path]} on average ({each})"
            )
        elif ours and theirs[done.path]:
            words += f"; none pairs with those in {theirs[done.path]}"
        source = theirs[done.path] and str(theirs[done.path])
        fields: dict[str, Any] = {"landmarks": ours, "against": source, "errors_mm": errors}
        tally.scan(done.path, done.problems, done.corrected, words, **fields)
    return tally.finish()


def _landmarks(
    theirs: Path | None, target: Path | None, overwrite: bool, analysis: "Analysis"
) -> tuple[dict[str, Any], dict[str, float]]:
    from faceviewer.io import landmarks as files

    ours = files.landmarks_of(analysis)
    if target is not None:
        files.write_landmarks(target, ours, overwrite)
    if theirs is None:
        return ours, {}
    pairs = files.compare_landmarks(analysis, files.read_landmarks(theirs, analysis.scan))
    return ours, {pair.label: pair.error_mm for pair in pairs if pair.error_mm is not None}
