"""The command line. Only the command that is run is imported, so that --help is instant."""

from __future__ import annotations

import difflib
import io
import multiprocessing
import sys
from collections.abc import Sequence
from pathlib import Path
from pkgutil import resolve_name
from typing import Annotated

import typer

from faceviewer import __version__
from faceviewer.cli.options import command
from faceviewer.cli.output import NOTHING_DONE, say
from faceviewer.core.errors import FaceviewerError

# Name: the function in this package, and its help.
COMMANDS = {
    "view": ("view:view", 'Open the window. The word "view" may be left out.'),
    "inspect": (
        "inspect:inspect",
        "Register scans, and print each one's pose, keypoints and problems.",
    ),
    "track": ("track:track", "Follow the face through a clip, and print each frame's pose."),
    "enroll": ("enroll:enroll", "Add scans to a gallery file, which is created if need be."),
    "identify": (
        "identify:identify",
        'Search a gallery for each scan, and name its person or say "no match".',
    ),
    "compare": ("compare:compare", "Measure between two scans, and tell if they are one person."),
    "evaluate": (
        "evaluate:evaluate",
        "Measure recognition: CMC, ROC, open set, and results by condition.",
    ),
    "export": (
        "export:export",
        "Write each registered scan, with its transform, depth image and more.",
    ),
    "landmarks": ("export:landmarks", "Compare our landmarks with a file's, or write them."),
    "errors": ("errors:errors", "Score each scan against known landmarks or poses, worst first."),
    "fit-model": ("fit_model:fit_model", "Fit a face model to your own scans."),
    "settings": ("stores:show_settings", "Print the settings in use as TOML, to save and edit."),
    "manual": ("manual:manual", "List the manual's pages, and where their files are."),
    "gallery list": ("gallery:list_people", "List the people in a gallery file."),
    "gallery audit": ("enroll:audit", "Find two faces under one name, and one face under two."),
    "gallery rename": ("gallery:rename", "Rename a person."),
    "gallery move": ("gallery:move", "Give one scan to another person."),
    "gallery remove": (
        "gallery:remove",
        "Erase people or scans, from the gallery file, and empty the cache.",
    ),
    "project save": ("project:save", "Write a project file of paths and settings."),
    "project show": ("project:show_project", "Print a project, and what is missing of it."),
    "project forget": ("project:forget", "Forget the work that the window would reopen."),
    "cache info": ("stores:cache_info", "Print where the cache is, and its size."),
    "cache clear": ("stores:cache_clear", "Delete all that is cached of any scan."),
    "corrections list": ("stores:list_corrections", "List the scans that have corrections."),
    "corrections clear": (
        "stores:clear_corrections",
        "Delete the corrections of scans. This cannot be undone.",
    ),
}
GROUPS = {
    "gallery": "List, audit, rename and remove the people and scans of a gallery file.",
    "project": "Save or show a project file, or forget the window's last work.",
    "cache": "Show or clear what is cached of scans.",
    "corrections": "List or delete saved manual corrections.",
}
SHARED = ("--settings", "--preset", "--project")
FIRST_WORDS = [*dict.fromkeys(name.split()[0] for name in COMMANDS)]


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command and exit: 0 done, 1 some scan failed, 2 wrong usage or nothing done."""
    multiprocessing.freeze_support()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        words = _command_first(list(sys.argv[1:] if arguments is None else arguments))
        _application(words)(words, prog_name="faceviewer")
    except (FaceviewerError, OSError) as error:
        say(f"Error: {error}")
        sys.exit(NOTHING_DONE)


def _command_first(words: list[str]) -> list[str]:
    """Let settings come before the command, and let `view` go unsaid."""
    place = 0
    while place < len(words) and words[place].partition("=")[0] in SHARED:
        place += 1 if "=" in words[place] else 2
    if place < len(words) and words[place] in FIRST_WORDS:
        end = place + (2 if words[place] in GROUPS else 1)
        return [*words[place:end], *words[:place], *words[end:]]
    for word in words[place : place + 1]:
        if (
            (close := difflib.get_close_matches(word, FIRST_WORDS, n=1))
            and word[0] != "-"
            and not Path(word).exists()
        ):
            raise FaceviewerError(f"{word} does not exist. Did you mean the command {close[0]}?")
    return words if words[:1] in (["--help"], ["-h"], ["--version"]) else ["view", *words]


def _application(words: list[str]) -> typer.Typer:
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
    groups = {name: group(about) for name, about in GROUPS.items()}
    for name, (target, about) in COMMANDS.items():
        *outer, inner = name.split()
        is_run = words[: len(outer) + 1] == [*outer, inner]
        function = command(resolve_name(f"{__name__}.{target}")) if is_run else lambda: None
        (groups[outer[0]] if outer else application).command(inner, help=about)(function)
    for name, inner_group in groups.items():
        application.add_typer(inner_group, name=name)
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

    With no command, the window opens, on a scan, a project, the last work or the demo:

    \b
      faceviewer [SCAN] [--gallery G] [--matcher NAME] [--workspace NAME] [--screenshot PNG]

    Every command takes --settings FILE.toml, --preset NAME and --project FILE.project. Exit
    status: 0 done, 1 some scan failed (the rest were done), 2 wrong usage or nothing could be done.
    """
