"""What commands print. Results go to standard output; all else goes to standard error."""

from __future__ import annotations

import json
import math
import re
import shutil
import sys
import time
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import Any

from faceviewer.batch.progress import Progress
from faceviewer.problems import Cause, Problem, Status, overall_status

SOME_FAILED, NOTHING_DONE = 1, 2
LOG_EVERY_S = 5.0
BAR_CELLS = 20

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


class ProgressLine:
    """Shows progress: a bar on a terminal, and elsewhere a line every few seconds."""

    _on_show = False

    def __init__(self) -> None:
        self._logged_at = time.monotonic()

    def __call__(self, progress: Progress) -> None:
        if sys.stderr.isatty():
            filled = "#" * (BAR_CELLS * progress.done // max(progress.total, 1))
            line = f"[{filled:<{BAR_CELLS}}] {progress}"[: shutil.get_terminal_size().columns - 1]
            print(f"\r{line}\x1b[K", end="", file=sys.stderr, flush=True)
            ProgressLine._on_show = True
        elif time.monotonic() - self._logged_at >= LOG_EVERY_S:
            self._logged_at = time.monotonic()
            say(str(progress))

    @classmethod
    def clear(cls) -> None:
        if cls._on_show:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)
            cls._on_show = False


class Tally:
    """Prints a line for each scan, and keeps what the closing words and exit status need."""

    def __init__(self, as_json: bool = False) -> None:
        self.as_json = as_json
        self.failed = self.corrected = 0

    def scan(
        self, path: Path, problems: Sequence[Problem], corrected: bool, words: str, **fields: Any
    ) -> None:
        """Print one scan: `words` for people, `fields` as JSON."""
        status = overall_status(problems)
        self.failed += status is Status.FAILED
        self.corrected += corrected
        if self.as_json:
            listed = [_record_of(problem, path) for problem in problems]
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


def _record_of(problem: Problem, path: Path) -> dict[str, str]:
    """A failure's message names its file, so that it can be passed on alone."""
    is_unnamed = problem.severity is Status.FAILED and path.name not in problem.message
    return {
        "stage": problem.stage,
        "message": f"{path}: " * is_unnamed + problem.message,
        "advice": problem.advice,
        "severity": problem.severity,
    }


def say_corrected(count: int) -> None:
    if count:
        say(f"Used manual corrections for {counted(count, 'scan')}; --no-corrections ignores them.")


def counted(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def show(line: str = "") -> None:
    ProgressLine.clear()
    print(_harmless(line), flush=True)


def say(line: str) -> None:
    ProgressLine.clear()
    print(_harmless(line), file=sys.stderr, flush=True)


def show_json(record: object) -> None:
    """Print one line of strict JSON, with null for what is not a finite number."""
    ProgressLine.clear()
    print(json.dumps(_strict(record), allow_nan=False), flush=True)


def show_table(
    header: Sequence[str], rows: Iterable[Sequence[str]], numeric: Collection[int] = ()
) -> None:
    """Print columns that line up, without ever cutting or wrapping a cell."""
    from rich.cells import cell_len

    lines = [[_harmless(cell) for cell in line] for line in (header, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        gaps = [" " * (width - cell_len(cell)) for cell, width in zip(line, widths, strict=True)]
        cells = (gaps[i] + c if i in numeric else c + gaps[i] for i, c in enumerate(line))
        show("  ".join(cells).rstrip())


def _harmless(text: str) -> str:
    """Keep a name from breaking a line or steering the terminal."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)


def _strict(value: Any) -> Any:
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, dict):
        return {key: _strict(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [_strict(inner) for inner in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
