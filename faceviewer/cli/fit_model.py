"""The fit-model command."""

from pathlib import Path
from typing import Annotated

from typer import Option

from faceviewer.batch.progress import Batch
from faceviewer.cli.options import Manifest, Overwrite, Paths, scans_in
from faceviewer.cli.output import say, show
from faceviewer.settings import Settings


def fit_model(
    paths: Paths,
    settings: Settings,
    batch: Batch,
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
    from faceviewer.io.atomic import write_bytes
    from faceviewer.io.protection import check_outputs

    check_outputs(
        [out], overwrite, [*scans_in(paths), *filter(None, [manifest, settings.model_path])]
    )
    grouping = grouped(paths, manifest)
    others = grouped(calibration).scans if calibration else ()
    for note in grouping.notes:
        say(note)

    from faceviewer.model import training

    model = training.fit_model(grouping.scans, others, seed, settings, batch)
    write_bytes(out, model.to_bytes(), overwrite=overwrite)
    show(f"Wrote {out}. To use it, set model to that path in a settings file.")
