"""Long runs of numbers in text, however they are spread over lines."""

from __future__ import annotations

import numpy as np

from faceviewer.io.failures import BadContent, cut_short
from faceviewer.io.limits import MAX_POINTS
from faceviewer.io.text import line_at
from faceviewer.io.tokens import COMMA, HASH, POINT, SPACE, byte_at, compiled, line_end, number_at


def read_numbers(text: bytes, start: int = 0, most: int | None = None) -> np.ndarray:
    """Return the numbers from `start` to the end of `as_text` output; "#" starts a comment."""
    numbers, stop = leading_numbers(text, start, len(text) if most is None else most)
    if stop < len(text):
        if len(numbers) != most and len(text[stop : stop + 30].split()) == 1:
            raise cut_short()
        wrong = "more numbers than it should" if len(numbers) == most else "something else"
        raise BadContent(f"where numbers belong, {line_at(text, stop)} holds {wrong}")
    return numbers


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
