"""Long runs of numbers in text, however they are spread over lines."""

from __future__ import annotations

import numpy as np

from faceviewer.io.failures import BadContent, cut_short
from faceviewer.io.limits import MAX_POINTS
from faceviewer.io.text import line_at
from faceviewer.io.tokens import (
    COMMA,
    HASH,
    POINT,
    SPACE,
    byte_at,
    compiled,
    line_end,
    number_at,
    skip_blanks,
)


def read_numbers(text: bytes, start: int = 0, most: int | None = None) -> np.ndarray:
    """Return the numbers from `start` to the end of `as_text` output; "#" starts a comment."""
    numbers, stop = leading_numbers(text, start, len(text) if most is None else most)
    if stop < len(text) and len(numbers) == most:
        raise BadContent(f"{line_at(text, stop)} holds more numbers than it should")
    if stop < len(text):
        raise _not_numbers(text, stop)
    return numbers


def read_number_rows(text: bytes, start: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """Return what `read_numbers` does, and how many are on each line that has any."""
    numbers = np.empty(min((len(text) - start + 1) // 2, 20 * MAX_POINTS))
    widths = np.empty(len(numbers), np.int64)
    count, rows, stop = _fill_rows(np.frombuffer(text, np.uint8), start, numbers, widths)
    if stop < len(text):
        raise _not_numbers(text, stop)
    return numbers[:count], widths[:rows]


def _not_numbers(text: bytes, stop: int) -> BadContent:
    if len(text[stop : stop + 30].split()) == 1:
        return cut_short()
    return BadContent(f"where numbers belong, {line_at(text, stop)} holds something else")


def leading_numbers(
    text: bytes, start: int, most: int, commas_separate: bool = False
) -> tuple[np.ndarray, int]:
    """Return up to `most` numbers from `start` on, and where the next thing begins.

    A comma is a decimal mark unless `commas_separate`.
    """
    assert text.endswith(b"\n")
    numbers = np.empty(min(most, (len(text) - start + 1) // 2, 20 * MAX_POINTS))
    count, stop = _fill(np.frombuffer(text, np.uint8), start, numbers, commas_separate)
    numbers.resize(count, refcheck=False)
    return numbers, stop


@compiled
def _fill(text: np.ndarray, i: int, out: np.ndarray, commas_separate: bool) -> tuple[int, int]:
    mark, gap = (POINT, COMMA) if commas_separate else (COMMA, SPACE)
    count = 0
    while i < len(text):
        byte = byte_at(text, i)
        if byte <= SPACE or byte == gap:
            i += 1
        elif byte == HASH:
            i = line_end(text, i)
        elif count == len(out):
            break
        else:
            out[count], end = number_at(text, i, mark)
            if end < 0:
                break
            count, i = count + 1, end
    return count, i


@compiled
def _fill_rows(
    text: np.ndarray, i: int, out: np.ndarray, widths: np.ndarray
) -> tuple[int, int, int]:
    count = rows = 0
    while i < len(text):
        first, i = count, skip_blanks(text, i)
        while byte_at(text, i) > SPACE and byte_at(text, i) != HASH:
            value, end = number_at(text, i, COMMA)
            if end < 0 or count == len(out):
                return count, rows, i
            out[count] = value
            count, i = count + 1, skip_blanks(text, end)
        if count > first:
            widths[rows] = count - first
            rows += 1
        i = line_end(text, i) + 1
    return count, rows, i
