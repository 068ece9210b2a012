"""The options that commands share."""

import functools
import inspect
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from faceviewer.cli.output import ProgressLine
from faceviewer.core.errors import FaceviewerError
from faceviewer.core.project import Project
from faceviewer.core.registry import MATCHERS, names_code
from faceviewer.core.settings import PRESETS, Settings
from faceviewer.pipeline.progress import Batch
from faceviewer.storage.project_file import load_project
from faceviewer.storage.settings_file import load_settings

MADE = ("given", "project", "settings", "batch")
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


@dataclass(frozen=True)
class Given:
    """The options that every command takes."""

    settings_file: Path | None
    preset: Settings | None
    project: Project | None

    def settings_over(self, base: Settings) -> Settings:
        base = self.preset or base
        return load_settings(self.settings_file, base) if self.settings_file else base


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
    """Give a function the options behind those of `MADE` that it takes; exit with its result."""
    own = inspect.signature(function).parameters
    makers: dict[str, Callable[..., object]] = {"given": _given}
    if "batch" in own:
        makers["batch"] = _batch

    @functools.wraps(function)
    def run(**values: Any) -> None:
        made: dict[str, Any] = {
            name: make(**{key: values.pop(key) for key in inspect.signature(make).parameters})
            for name, make in makers.items()
        }
        made["project"] = made["given"].project or Project()
        made["settings"] = made["given"].settings_over(made["project"].settings)
        values |= {name: value for name, value in made.items() if name in own}
        try:
            raise typer.Exit(function(**values) or 0)
        finally:
            ProgressLine.clear()

    parameters = [parameter for name, parameter in own.items() if name not in MADE]
    parameters += [
        p for make in makers.values() for p in inspect.signature(make).parameters.values()
    ]
    run.__signature__ = inspect.Signature(  # type: ignore[attr-defined]
        [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in parameters]
    )
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


def _given(
    settings_file: Annotated[
        Path | None, Option("--settings", metavar="FILE.toml", help="Settings, over the preset's.")
    ] = None,
    preset: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="paper: the paper's method as it is written. variance: the same, repaired.",
        ),
    ] = None,
    project_file: Annotated[
        Path | None,
        Option("--project", metavar="FILE.project", help="Take settings and paths from it."),
    ] = None,
) -> Given:
    if preset is not None and preset.lower() not in PRESETS:
        raise FaceviewerError(f"There is no preset {preset!r}. Choose one of {', '.join(PRESETS)}.")
    project = load_project(project_file) if project_file else None
    return Given(settings_file, PRESETS[preset.lower()] if preset else None, project)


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
