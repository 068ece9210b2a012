"""The record of an unfinished export, from which the same export resumes."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from faceviewer.core.problems import Problem
from faceviewer.io.atomic import writing

FileState = list[int] | None


def state_of(path: Path) -> FileState:
    """Return a file's size and time, which a rename keeps and an edit does not."""
    try:
        status = path.stat()
    except OSError:
        return None
    return [status.st_size, status.st_mtime_ns]


@dataclass(frozen=True)
class JournalEntry:
    """One scan's files, by their paths below the export's folder, and what they were made from.

    Attributes
    ----------
    inputs : list
        The states of the scan and its side files.
    key, corrections : str
        The scan's key, and a digest of the corrections that were saved for it.
    report
        What the export had to say about the scan.
    """

    name: str
    files: dict[str, FileState]
    inputs: list[FileState]
    key: str
    corrections: str
    corrected: bool
    problems: tuple[Problem, ...]
    report: Any


class Journal:
    """A line of JSON for each scan, written before its files are moved into place."""

    def __init__(self, path: Path) -> None:
        self.path = path
        lines = path.read_bytes().splitlines() if os.path.isfile(path) else []  # noqa: PTH113
        self.entries = list(_entries(lines))

    def add(self, entry: JournalEntry) -> None:
        with writing(self.path):
            self.path.touch(0o600)
            with self.path.open("a", encoding="ascii") as file:
                file.write("\n" + json.dumps(asdict(entry)))  # never joined to a line cut short

    def remove(self) -> None:
        if os.path.lexists(self.path):
            with writing(self.path):
                self.path.unlink()


def _entries(lines: list[bytes]) -> Iterable[JournalEntry]:
    for line in lines:
        try:
            stored = json.loads(line)
            yield JournalEntry(
                **stored | {"problems": tuple(map(Problem.from_record, stored["problems"]))}
            )
        except (ValueError, LookupError, TypeError):
            continue  # cut short, so its files were never moved
