"""What the pipeline made of one scan, whatever went wrong."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from faceviewer.analysis.face import Face
from faceviewer.core.errors import CannotMatchError, FaceviewerError
from faceviewer.core.problems import Cause, Problem, Stage, Status
from faceviewer.datasets.labels import LabelledScan
from faceviewer.io.failures import ScanReadError
from faceviewer.pipeline.summary import ScanSummary

NO_SUMMARY = ScanSummary("", ())


@dataclass(frozen=True, eq=False, kw_only=True)
class ScanResult(LabelledScan):
    """A `LabelledScan`, analysed.

    Attributes
    ----------
    index : int
        Its place among the scans given.
    problems : tuple of Problem
        The worst gives the `status`.
    summary : ScanSummary
        Empty for a scan in a gallery file.
    face, template, value
        Only if asked for, and None for a failed scan. `value` is what an action returned.

    Examples
    --------
    >>> (result,) = fv.analyse_files(["absent.ply"])
    >>> result.failed, result.reason
    (True, 'absent.ply cannot be read: there is no such file.')
    """

    index: int = 0
    problems: tuple[Problem, ...] = ()
    summary: ScanSummary = field(default=NO_SUMMARY, repr=False)
    face: Face | None = field(default=None, repr=False)
    template: dict[str, np.ndarray] | None = field(default=None, repr=False)
    value: Any = field(default=None, repr=False)

    @classmethod
    def of(cls, scan: LabelledScan, summary: ScanSummary | None = None, **more: Any) -> Self:
        """Extend a record with a `summary` of its analysis, and any `more` fields."""
        values = vars(scan).copy()
        if summary is not None:
            told = ("key", "status", "confidence", "corrected", "signatures", "problems")
            values |= {name: getattr(summary, name) for name in told} | {"summary": summary}
        return cls(**values | more)

    def failing(self, problem: Problem) -> Self:
        """Return this result, failed for one more problem."""
        return replace(
            self,
            status=Status.FAILED,
            problems=(*self.problems, problem),
            template=None,
            value=None,
        )

    @property
    def reason(self) -> str:
        """What made the scan fail, in words."""
        return " ".join(p.message for p in self.problems if p.severity is Status.FAILED)


def problem_of(error: Exception, path: Path) -> Problem:
    """Turn what went wrong with one scan of a batch into a problem of that scan."""
    match error:
        case CannotMatchError():
            advice = "Inspect the scan, or try another matcher."
            return Problem(Stage.MATCHING, Cause.CANNOT_MATCH, str(error), advice, Status.FAILED)
        case ScanReadError():
            words = error.message, error.advice
        case FaceviewerError():
            words = str(error), "Then run this again."
        case MemoryError():
            words = f"Memory ran out on {path}.", "Thin or crop the scan."
        case ChildProcessError():
            advice = "The file may be damaged, or too large for the memory."
            words = f"The process that worked on {path} died.", advice
        case _:
            fault = f"{type(error).__name__}: {error}"
            words = f"{path} met a fault in faceviewer ({fault}).", "Please report it."
    return Problem(Stage.READING, Cause.UNREADABLE, *words, Status.FAILED)
