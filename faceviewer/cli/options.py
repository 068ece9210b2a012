"""The options that commands share."""

import functools
import inspect
import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from faceviewer.cli.output import ProgressLine
from faceviewer.core.errors import FaceviewerError
from faceviewer.core.registry import MATCHERS, names_code
from faceviewer.core.settings import PRESETS, Settings
from faceviewer.pipeline.progress import Batch
from faceviewer.storage.settings_file import load_settings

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
MatcherName = Annotated[
    str | None,
    Option(metavar="NAME", help=f"{', '.join(MATCHERS.built_in)}, a plug-in, or module:function."),
]


def with_matcher(settings: Settings, matcher: str | None) -> Settings:
    return settings if matcher is None else replace(settings, matcher=method_name(matcher))


def method_name(given: str) -> str:
    """Tidy a matcher's name. A module may lie in the working folder, as it may for `python -m`."""
    if not names_code(name := given.strip()):
        return name.lower()
    sys.path.append(str(Path.cwd()))  # last, so that no file there stands in for a library
    MATCHERS.load(name)  # refuses now, rather than after the other matchers' work
    return name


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
        str,
        Option(
            metavar="NAME",
            help="paper: the paper's method as it is written. variance: the same, repaired.",
        ),
    ] = "default",
) -> Settings:
    if (base := PRESETS.get(preset.lower())) is None:
        raise FaceviewerError(f"There is no preset {preset!r}. Choose one of {', '.join(PRESETS)}.")
    if settings_file is None:
        return base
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
