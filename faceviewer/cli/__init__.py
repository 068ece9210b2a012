"""The command line. Commands import what they need when they run, so that --help is instant."""

from __future__ import annotations

import io
import multiprocessing
import sys
from collections.abc import Callable, Sequence
from typing import Annotated

import typer

from faceviewer import __version__
from faceviewer.cli import evaluate, export, fit_model, gallery, identify, inspect, stores, view
from faceviewer.cli.options import command
from faceviewer.cli.output import NOTHING_DONE, say
from faceviewer.errors import FaceviewerError

Commands = dict[str, Callable[..., int | None]]

COMMANDS: Commands = {
    "view": view.view,
    "inspect": inspect.inspect,
    "enroll": gallery.enroll,
    "identify": identify.identify,
    "evaluate": evaluate.evaluate,
    "export": export.export,
    "landmarks": export.landmarks,
    "fit-model": fit_model.fit_model,
    "settings": stores.show_settings,
}
GROUPS: dict[str, tuple[str, Commands]] = {
    "gallery": (
        "List, audit, rename and remove the people and scans of a gallery file.",
        {
            "list": gallery.list_people,
            "audit": gallery.audit,
            "rename": gallery.rename,
            "move": gallery.move,
            "remove": gallery.remove,
        },
    ),
    "cache": (
        "Show or clear what is cached of scans.",
        {"info": stores.cache_info, "clear": stores.cache_clear},
    ),
    "corrections": (
        "List or delete saved manual corrections.",
        {"list": stores.list_corrections, "clear": stores.clear_corrections},
    ),
}


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command and exit: 0 done, 1 some scan failed, 2 wrong usage or nothing done."""
    multiprocessing.freeze_support()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    words = _command_first(list(sys.argv[1:] if arguments is None else arguments))
    try:
        _application()(words, prog_name="faceviewer")
    except (FaceviewerError, OSError) as error:
        say(f"Error: {error}")
        sys.exit(NOTHING_DONE)


def _command_first(words: list[str]) -> list[str]:
    """Let settings come before the command, and let `view` go unsaid."""
    place = 0
    while place < len(words) and words[place].partition("=")[0] in ("--settings", "--preset"):
        place += 1 if "=" in words[place] else 2
    if place < len(words) and words[place] in (*COMMANDS, *GROUPS):
        end = place + (2 if words[place] in GROUPS else 1)
        return [*words[place:end], *words[:place], *words[end:]]
    return words if words[:1] in (["--help"], ["-h"], ["--version"]) else ["view", *words]


def _application() -> typer.Typer:
    def group(about: str | None = None) -> typer.Typer:
        # Rich's help and tracebacks are slow to load, and the latter would print scans' data.
        return typer.Typer(
            help=about,
            no_args_is_help=True,
            add_completion=False,
            rich_markup_mode=None,
            pretty_exceptions_enable=False,
            context_settings={"help_option_names": ["-h", "--help"], "terminal_width": 96},
        )

    application = group()
    application.callback(help=_root.__doc__)(_root)
    for name, function in COMMANDS.items():
        application.command(name)(command(function))
    for name, (about, functions) in GROUPS.items():
        application.add_typer(inner := group(about), name=name)
        for inner_name, function in functions.items():
            inner.command(inner_name)(command(function))
    return application


def _show_version(asked: bool) -> None:
    if asked:
        print(f"faceviewer {__version__}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Inspect, register and recognise 3-D face scans.

    With no command, the window opens, on the demo or on a scan:

    \b
      faceviewer [SCAN] [--gallery G] [--workspace NAME] [--screenshot PNG]

    Every command takes --settings FILE.toml and --preset paper. Exit status: 0 done, 1 some scan
    failed (the rest were done), 2 wrong usage or nothing could be done.
    """
