"""A line for each scan of a command, and the command's exit status."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from faceviewer.cli.output import SOME_FAILED, say_corrected, show, show_json
from faceviewer.core.problems import Cause, Problem, Status, overall_status
from faceviewer.pipeline.result import ScanResult


class Tally:
    """Prints a line for each scan, and keeps what the closing words and exit status need."""

    def __init__(self, as_json: bool = False) -> None:
        self.as_json = as_json
        self.failed = self.corrected = 0

    def scan(self, result: ScanResult, words: str, **fields: Any) -> None:
        """Print one scan: `words` for people, `fields` as JSON."""
        path, problems, corrected = result.path, result.problems, result.corrected
        status = overall_status(problems)
        self.failed += status is Status.FAILED
        self.corrected += corrected
        if self.as_json:
            listed = [record_of(problem, path) for problem in problems]
            known = {"file": str(path), "status": status, "problems": listed}
            show_json(known | fields | {"corrected": corrected})
        else:
            worst = [p for p in problems if p.severity is status is not Status.OK]
            doubts = [f"{p.message.removeprefix(f'{path} ')} {p.advice}" for p in worst[:1]]
            doubts += [f"(--json lists {len(worst) - 1} more)"] * (len(worst) > 1)
            doubts += [p.message for p in problems if p.cause is Cause.INCOMPLETE_FILES][:3]
            marks = ["(corrected by hand)"] * corrected
            show("  ".join(filter(None, [f"{status:<7}", str(path), words, *marks, *doubts])))

    def finish(self) -> int:
        say_corrected(self.corrected)
        return SOME_FAILED if self.failed else 0


def record_of(problem: Problem, path: Path) -> dict[str, str]:
    """A failure's message names its file, so that it can be passed on alone."""
    is_unnamed = problem.severity is Status.FAILED and path.name not in problem.message
    return {
        "stage": problem.stage,
        "message": f"{path}: " * is_unnamed + problem.message,
        "advice": problem.advice,
        "severity": problem.severity,
    }
