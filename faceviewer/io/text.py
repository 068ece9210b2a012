"""Files as text, and the long runs of numbers in them."""

from __future__ import annotations

import codecs
from pathlib import Path

import numpy as np

from faceviewer.io.failures import FormatError, truncated
from faceviewer.io.limits import MAX_POINTS, MAX_SIDE_FILE_BYTES, read_bytes

_MAX_NUMBERS = 20 * MAX_POINTS
_NOT_UTF8 = "it is not UTF-8 text", 'Save it as UTF-8 ("CSV UTF-8" in a spreadsheet).'


def read_text(path: Path) -> str:
    """Return the text of a manifest, a landmark file or the like."""
    try:
        return read_bytes(path, MAX_SIDE_FILE_BYTES).decode("utf-8-sig")
    except UnicodeDecodeError:
        raise FormatError(*_NOT_UTF8) from None


def as_text(data: bytes) -> bytes:
    """Prepare text for `text_loops`, which rely on a line end to stop them."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise FormatError(*_NOT_UTF8)
    data = data.removeprefix(codecs.BOM_UTF8)
    return data if data.endswith(b"\n") else data + b"\n"


def line_at(text: bytes, position: int) -> str:
    """Name and quote the line that holds a byte, for a message."""
    start = max(text.rfind(b"\n", 0, position), text.rfind(b"\r", 0, position)) + 1
    number = 1 + (text.count(b"\n", 0, start) or text.count(b"\r", 0, start))
    start = max(start, position - 40)
    quoted = text[start : start + 60].splitlines()[0].decode(errors="replace").strip()
    return f"line {number:,} ({quoted!r})"


def read_numbers(text: bytes, start: int = 0, max_count: int | None = None) -> np.ndarray:
    """Return the numbers from `start` to the end of `as_text` output; "#" starts a comment."""
    numbers, stop = leading_numbers(text, start, len(text) if max_count is None else max_count)
    if stop < len(text) and len(numbers) == max_count:
        raise FormatError(f"{line_at(text, stop)} holds more numbers than it should")
    _check_parsed(text, stop)
    return numbers


def read_number_rows(text: bytes, start: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """Return what `read_numbers` does, and how many are on each line that has any."""
    widths = np.empty(min(len(text) // 2 + 1, _MAX_NUMBERS), np.int64)
    numbers, stop = leading_numbers(text, start, len(widths), widths=widths)
    _check_parsed(text, stop)
    return numbers, widths


def leading_numbers(
    text: bytes, start: int, max_count: int, commas: bool = False, widths: np.ndarray | None = None
) -> tuple[np.ndarray, int]:
    """Return up to `max_count` numbers from `start` on, and the offset of what follows.

    A comma is a decimal mark unless `commas` separate. `widths` is filled and cut to fit.
    """
    from faceviewer.io.text_loops import fill_numbers  # spares binary files numba

    assert text.endswith(b"\n")
    numbers = np.empty(min(max_count, (len(text) - start + 1) // 2, _MAX_NUMBERS))
    count, rows, stop = fill_numbers(np.frombuffer(text, np.uint8), start, numbers, widths, commas)
    numbers.resize(count, refcheck=False)
    if widths is not None:
        widths.resize(rows, refcheck=False)
    return numbers, stop


def _check_parsed(text: bytes, stop: int) -> None:
    if len(text[stop : stop + 30].split()) == 1:
        raise truncated()
    if stop < len(text):
        raise FormatError(f"where numbers belong, {line_at(text, stop)} holds something else")
