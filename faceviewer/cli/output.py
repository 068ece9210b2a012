"""What commands print. Results go to standard output; all else goes to standard error."""

from __future__ import annotations

import json
import math
import re
import shutil
import sys
import time
from collections.abc import Collection, Iterable, Sequence
from typing import Any

from rich.cells import cell_len

from faceviewer.pipeline.progress import Progress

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
