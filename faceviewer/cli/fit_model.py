"""The fit-model command."""

from pathlib import Path
from typing import Annotated

from typer import Option

from faceviewer.batch.progress import Progress
from faceviewer.cli.options import Manifest, Overwrite, Paths, scans_in
from faceviewer.cli.output import ProgressLine, say, show


def fit_model(
    paths: Paths,
    out: Annotated[Path, Option(metavar="FILE", help="The model to write.")],
    manifest: Manifest = None,
    calibration: Annotated[
        Path | None, Option(metavar="FOLDER", help="Other people's scans, to set the thresholds.")
    ] = None,
    seed: Annotated[
        int, Option(min=0, metavar="N", help="The same seed gives the same model.")
    ] = 0,
    overwrite: Overwrite = False,
) -> None:
    """Fit a face model to your own scans."""
    from faceviewer.batch.labelling import grouped
    from faceviewer.io.atomic import check_targets

    check_targets([out], overwrite, [*scans_in(paths), *([manifest] if manifest else [])])
    grouping = grouped(paths, manifest)
    others = grouped(calibration).scans if calibration else ()
    for note in grouping.notes:
        say(note)

    from faceviewer.model import training

    line = ProgressLine()

    def report(done: int, total: int) -> None:
        line(Progress("Fitting", done, total))

    training.fit_model(grouping.scans, out, calibration=others, seed=seed, progress=report)
    show(f"Wrote {out}. To use it, set model to that path in a settings file.")
