"""The options that commands share."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from faceviewer.batch.progress import Batch
from faceviewer.cli.output import ProgressLine
from faceviewer.errors import FaceviewerError
from faceviewer.settings import MATCHER_NAMES, PRESETS, Settings

# Paths are not checked here: an unreadable scan is one failure, not wrong usage.
Paths = Annotated[
    list[Path], Argument(metavar="PATH...", readable=False, help="Scans, or folders to search.")
]
GalleryFilePath = Annotated[Path, Argument(metavar="GALLERY_FILE")]
Json = Annotated[bool, Option("--json", help="Print only JSON on standard output.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace files that exist.")]
Manifest = Annotated[
    Path | None, Option(metavar="CSV", help="Each scan's file and subject, and any conditions.")
]
Matcher = Annotated[str | None, Option(metavar="NAME", help=", ".join(MATCHER_NAMES) + ".")]


def with_matcher(settings: Settings, matcher: str | None) -> Settings:
    return settings if matcher is None else replace(settings, matcher=matcher.strip().lower())


def scans_in(paths: list[Path]) -> list[Path]:
    """Find the scans. A missing file among others stays in, to be reported as failed."""
    from faceviewer.batch.labelling import require_scans
    from faceviewer.io import find_scans

    if not any(path.exists() for path in paths):
        raise FaceviewerError(f"{paths[0]} does not exist.")
    found = find_scans(paths)
    require_scans(found, paths)
    return found


def command(function: Callable[..., int | None]) -> Callable[..., None]:
    """Give a function the options behind its `settings` and `batch`, and exit with its result."""
    own = inspect.signature(function).parameters
    makers: dict[str, Callable[..., object]] = {"settings": _settings}
    if "batch" in own:
        makers["batch"] = _batch

    @functools.wraps(function)
    def run(**values: Any) -> None:
        for name, make in makers.items():
            made = make(**{key: values.pop(key) for key in inspect.signature(make).parameters})
            if name in own:
                values[name] = made
        try:
            raise typer.Exit(function(**values) or 0)
        finally:
            ProgressLine.clear()

    parameters = [parameter for name, parameter in own.items() if name not in makers]
    parameters += [
        p for make in makers.values() for p in inspect.signature(make).parameters.values()
    ]
    run.__signature__ = inspect.Signature(  # type: ignore[attr-defined]
        [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in parameters]
    )
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


def _settings(
    settings_file: Annotated[
        Path | None, Option("--settings", metavar="FILE.toml", help="Settings, over the preset's.")
    ] = None,
    preset: Annotated[
        str, Option(metavar="NAME", help="paper: the paper's registration and its ssd matcher.")
    ] = "default",
) -> Settings:
    if (base := PRESETS.get(preset.lower())) is None:
        raise FaceviewerError(f"There is no preset {preset!r}. Choose {' or '.join(PRESETS)}.")
    if settings_file is None:
        return base
    from faceviewer.settings_file import load_settings

    return load_settings(settings_file, base)


def _batch(
    no_corrections: Annotated[
        bool, Option("--no-corrections", help="Ignore saved manual corrections.")
    ] = False,
    no_cache: Annotated[
        bool, Option("--no-cache", help="Neither read nor write the cache.")
    ] = False,
    workers: Annotated[
        int | None, Option(min=1, metavar="N", help="Processes to use. Default: one a core.")
    ] = None,
) -> Batch:
    return Batch(
        ProgressLine(), workers=workers, corrections=not no_corrections, cache=not no_cache
    )
