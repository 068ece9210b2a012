"""Turn what goes wrong with one scan of a batch into a problem of that scan."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

from faceviewer.errors import FaceviewerError
from faceviewer.io import ScanReadError
from faceviewer.problems import Cause, Problem, Stage, Status


def problem_of(error: Exception, path: Path) -> Problem:
    match error:
        case ScanReadError():
            return _unreadable(error.message, error.advice)
        case FaceviewerError():
            return _unreadable(str(error), "Then run this again.")
        case MemoryError():
            return _unreadable(f"Memory ran out on {path}.", "Thin or crop the scan.")
    message = f"{path} met a fault in faceviewer ({type(error).__name__}: {error})."
    return _unreadable(message, "Please report it.")


def death_of(path: Path) -> Problem:
    advice = "The file may be damaged, or too large for the memory."
    return _unreadable(f"The process that worked on {path} died.", advice)


def cannot_match(error: Exception) -> Problem:
    advice = "Inspect the scan, or try another matcher."
    return Problem(Stage.MATCHING, Cause.CANNOT_MATCH, str(error), advice, Status.FAILED)


def reason_in(problems: Iterable[Problem]) -> str:
    """Return what made a scan fail, in words."""
    return " ".join(p.message for p in problems if p.severity is Status.FAILED)


def _unreadable(message: str, advice: str) -> Problem:
    return Problem(Stage.READING, Cause.UNREADABLE, message, advice, Status.FAILED)
