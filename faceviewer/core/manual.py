"""The pages of the manual, which is installed with the app."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

from faceviewer.core.errors import FaceviewerError
from faceviewer.core.folders import MANUAL

# A page that is not named here is listed under the last heading.
SECTIONS = {
    "Walk-throughs": ("inspect", "debug", "compare", "present", "first-match"),
    "Reference": (
        "window",
        "commands",
        "api",
        "settings",
        "projects",
        "formats",
        "cameras",
        "gallery",
        "evaluation",
    ),
    "Background": ("method", "results", "benchmarks", "privacy"),
    "The project": ("install", "plugins", "contributing"),
}


class ManualPage(NamedTuple):
    section: str
    title: str
    path: Path


def manual_pages() -> list[ManualPage]:
    """List the pages in reading order, each under the title on its first line."""
    files = {path.stem: path for path in sorted(MANUAL.glob("*.md"))}
    if not files:
        raise FaceviewerError(f"The manual is missing from {MANUAL}. Install faceviewer again.")
    sections = {name: title for title, names in SECTIONS.items() for name in names}
    files |= {path.stem: path for path in MANUAL.parent.glob("CREDITS.md")}
    return [
        ManualPage(sections.get(name, [*SECTIONS][-1]), _title_of(files[name]), files[name])
        for name in dict.fromkeys([*sections, *files])
        if name in files
    ]


def _title_of(page: Path) -> str:
    return page.read_text(encoding="utf-8").partition("\n")[0].lstrip("# ")
