"""The fit-model command."""

from pathlib import Path
from typing import Annotated

from typer import Option

from faceviewer.cli.options import Manifest, Overwrite, Paths
from faceviewer.cli.output import say, show
from faceviewer.core.settings import Settings
from faceviewer.datasets.grouping import grouped, scans_in
from faceviewer.io.atomic import write_bytes
from faceviewer.io.protection import check_outputs
from faceviewer.pipeline.progress import Batch
from faceviewer.training import fit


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
    check_outputs(
        [out], overwrite, [*scans_in(paths), *filter(None, [manifest, settings.model_path])]
    )
    grouping = grouped(paths, manifest)
    others = grouped(calibration).scans if calibration else ()
    for note in grouping.notes:
        say(note)

    model = fit.fit_model(grouping.scans, others, seed, settings, batch)
    write_bytes(out, model.to_bytes(), overwrite=overwrite)
    show(f"Wrote {out}. To use it, set model to that path in a settings file.")
