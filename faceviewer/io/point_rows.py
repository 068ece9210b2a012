"""The compiled loop over the delimited lines of a point list."""

from __future__ import annotations

import numpy as np

from faceviewer.io.tokens import (
    HASH,
    POINT,
    SPACE,
    byte_at,
    compiled,
    ends_line,
    inlined,
    line_end,
    number_at,
)

_TAB, _QUOTE = b'\t"'


@compiled
def point_rows(
    text: np.ndarray,
    i: int,
    separator: int,
    mark: int,
    slots: np.ndarray,
    out: np.ndarray,
    is_ragged: bool,
) -> tuple[int, int]:
    """Fill `out` from delimited lines; return the rows filled and the start of a line that is odd.

    `slots` gives each cell's column in `out`, or -1. A `separator` of a space means any blanks.
    If `is_ragged`, a row may have further cells.
    """
    rows = 0
    while i < len(text):
        line, cell, found, needed = i, 0, 0, 0
        if rows == len(out):
            return rows, line
        for column in range(out.shape[1]):
            out[rows, column] = np.nan
        while True:
            i = _skip_padding(text, i, separator)
            if ends_line(byte_at(text, i)) or (cell == 0 and byte_at(text, i) == HASH):
                break
            quoted = byte_at(text, i) == _QUOTE
            if quoted:
                i = _skip_padding(text, i + 1, separator)
            empty = byte_at(text, i) == (_QUOTE if quoted else separator)
            if cell >= len(slots) and not empty:
                if is_ragged:
                    break
                return rows, line
            if not empty and slots[cell] >= 0:
                own_mark = POINT if mark == separator and not quoted else mark
                out[rows, slots[cell]], i = number_at(text, i, own_mark)
                if i < 0:
                    return rows, line
                found, needed = found + 1, needed + (slots[cell] < 3)
            elif not empty:
                found += 1
                while not _ends_cell(byte_at(text, i), _QUOTE if quoted else separator):
                    i += 1
            if quoted and byte_at(text, i) == _QUOTE:
                i += 1
            end, i = i, _skip_padding(text, i, separator)
            if byte_at(text, i) == separator:
                i += 1
            elif not (ends_line(byte_at(text, i)) or (separator == SPACE and i > end)):
                return rows, line
            cell += 1
        if needed == 3:
            rows += 1
        elif found and (separator == SPACE or cell + 1 < len(slots)):
            return rows, line
        i = line_end(text, i) + 1
    return rows, len(text)


@inlined
def _skip_padding(text: np.ndarray, i: int, separator: int) -> int:
    while byte_at(text, i) == SPACE or (byte_at(text, i) == _TAB and separator != _TAB):
        i += 1
    return i


@inlined
def _ends_cell(byte: int, separator: int) -> bool:
    return byte == separator or ends_line(byte) or (separator == SPACE and byte == _TAB)
