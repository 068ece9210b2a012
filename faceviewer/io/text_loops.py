"""The compiled parsers of text. They ignore the locale, and need a final line feed to stop them.

They share one file because numba's cache notices changes only in a function's own.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from numba import njit, types

from faceviewer.core.compiled import kernel

LF, CR, SPACE, HASH, PLUS, COMMA, MINUS, POINT, SLASH, ZERO, NINE = b"\n\r #+,-./09"
LOWER = 0x20  # the bit that makes a letter lower case
_E, _F, _I, _N, _O, _T, _V, _BACKSLASH = b"efinotv\\"
_TAB, _QUOTE = b'\t"'
_VERTEX = np.frombuffer(b"vertex", np.uint8)
_OBJ_OTHER_KEYS = tuple(b"umcb")  # usemtl, mtllib, and the starts of what is refused
_MAX_MANTISSA = 10**17
_POWERS = 10.0 ** np.arange(309)


# The address and length of bytes that the caller keeps alive. Were the helpers passed an array,
# counting its references would triple the loops' time.
_Span = tuple[Any, int]

inlined = njit(cache=True, nogil=True, error_model="numpy", forceinline=True)


@njit(cache=True, nogil=True, forceinline=True, locals={"start": types.CPointer(types.uint8)})
def _span_of(data: np.ndarray) -> _Span:
    start = data.ctypes
    return start, len(data)


@inlined
def _byte_at(text: _Span, i: int) -> int:
    return text[0][i]


@inlined
def _ends_line(byte: int) -> bool:
    return byte in (LF, CR)


@inlined
def _line_end(text: _Span, i: int) -> int:
    while not _ends_line(_byte_at(text, i)):
        i += 1
    return i


@inlined
def _skip_blanks(text: _Span, i: int) -> int:
    while _byte_at(text, i) <= SPACE and not _ends_line(_byte_at(text, i)):
        i += 1
    return i


@inlined
def _skip_gap(text: _Span, i: int) -> int:
    """Skip blanks, and the line ends that a backslash continues over."""
    i = _skip_blanks(text, i)
    return _skip_continuations(text, i) if _byte_at(text, i) == _BACKSLASH else i


@kernel
def _skip_continuations(text: _Span, i: int) -> int:
    while _byte_at(text, i) == _BACKSLASH:
        i = _line_end(text, i)
        if i + 1 == text[1]:
            break
        is_pair = _byte_at(text, i) == CR and _byte_at(text, i + 1) == LF and i + 2 < text[1]
        i = _skip_blanks(text, i + 1 + is_pair)
    return i


@inlined
def _digits(text: _Span, i: int, value: int) -> tuple[int, int, int]:
    """Append the digits at `i` to `value`; also return their end and how many did not fit."""
    dropped = 0
    while ZERO <= _byte_at(text, i) <= NINE:
        if value < _MAX_MANTISSA:
            value = value * 10 + (_byte_at(text, i) - ZERO)
        else:
            dropped += 1
        i += 1
    return value, i, dropped


@kernel
def _not_finite(text: _Span, start: int) -> int:
    """Return the end of "nan", "inf", "nan(ind)", "#QNAN" or "#IND00" at `start`, or -1."""
    data, size = text
    if start + 3 >= size:
        return -1
    a, b, c = data[start] | LOWER, data[start + 1] | LOWER, data[start + 2] | LOWER
    is_word = (a == _N and b == ord("a") and c == _N) or (a == _I and b == _N and c == _F)
    if not (is_word or (data[start] == HASH and start > 0 and data[start - 1] == POINT)):
        return -1
    i = start
    while data[i] > SPACE and data[i] != COMMA and data[i] != ord(";"):
        i += 1
    return i if i - start in (3, 8, 9) or not is_word else -1


@inlined
def _number_at(text: _Span, i: int, mark: int) -> tuple[float, int]:
    """Return the number at `i` and its end, or an end of -1. `mark` is a second decimal mark."""
    negative = _byte_at(text, i) == MINUS
    if negative or _byte_at(text, i) == PLUS:
        i += 1
    start = i
    digits, i, exponent = _digits(text, i, 0)
    size = i - start
    if _byte_at(text, i) == POINT or _byte_at(text, i) == mark:
        point = i + 1
        digits, i, dropped = _digits(text, point, digits)
        size, exponent = size + i - point, exponent + dropped + point - i
        if i == point and _byte_at(text, i) == HASH:
            return np.nan, _not_finite(text, i)
    if size == 0:
        return np.nan, _not_finite(text, start)
    if _byte_at(text, i) | LOWER == _E:
        down = _byte_at(text, i + 1) == MINUS
        start = i + 2 if down or _byte_at(text, i + 1) == PLUS else i + 1
        power, i, _ = _digits(text, start, 0)
        if i == start:
            return np.nan, -1
        exponent += -power if down else power
    scale = _POWERS[np.uint64(min(abs(exponent), 308))]
    value = digits / scale if exponent < 0 else digits * scale
    if MINUS <= _byte_at(text, i) <= NINE or _byte_at(text, i) == mark:
        return np.nan, -1  # "1.2.3" is not two numbers.
    return -value if negative else value, i


@kernel
def _numbers_at(text: _Span, i: int, count: int) -> tuple[int, int, float, float, float]:
    """Return how many of `count` numbers, three at most, a line has left; their end; and them."""
    x = y = z = 0.0
    for k in range(count):
        i = _skip_gap(text, i)
        value, end = _number_at(text, i, COMMA) if _byte_at(text, i) > HASH else (0.0, -1)
        x, y, z = value if k == 0 else x, value if k == 1 else y, value if k == 2 else z
        if end < 0:
            return k, i, x, y, z
        i = end
    return count, i, x, y, z


@kernel
def fill_numbers(
    data: np.ndarray, i: int, out: np.ndarray, widths: np.ndarray | None, commas_separate: bool
) -> tuple[int, int, int]:
    """Fill `out`, and `widths` with each line's count; return how full each is, and the end."""
    mark, gap = (POINT, COMMA) if commas_separate else (COMMA, SPACE)
    text, count, rows, first = _span_of(data), 0, 0, 0
    while i < len(data):
        byte = _byte_at(text, i)
        if byte <= SPACE or byte == gap:
            i += 1
            if widths is not None and _ends_line(byte) and count > first:
                widths[rows], rows, first = count - first, rows + 1, count
        elif byte == HASH:
            i = _line_end(text, i)
        elif count == len(out):
            break
        else:
            out[count], end = _number_at(text, i, mark)
            if end < 0:
                break
            count, i = count + 1, end
    return count, rows, i


@kernel
def fill_stl_corners(data: np.ndarray, out: np.ndarray) -> tuple[int, int]:
    """Fill `out` (C, 3) from the "vertex" lines; return their count, and a bad offset or -1."""
    text = _span_of(data)
    i = count = in_facet = 0
    while i < len(data):
        i, matched = _skip_blanks(text, i), 0
        while matched < 6 and _byte_at(text, i + matched) | LOWER == _VERTEX[matched]:
            matched += 1
        if matched == 6 and count < len(out):
            found, i, out[count, 0], out[count, 1], out[count, 2] = _numbers_at(text, i + 6, 3)
            if found < 3:
                return count, i
            count, in_facet = count + 1, in_facet + 1
        elif _byte_at(text, i) > SPACE:
            if in_facet not in (0, 3):
                return count, i
            in_facet = 0
        i = _line_end(text, i) + 1
    return count, -1


@kernel
def fill_point_rows(
    data: np.ndarray, i: int, marks: tuple, slots: np.ndarray, out: np.ndarray, ragged: bool
) -> tuple[int, int]:
    """Fill `out` from delimited lines; return the rows filled and the start of a malformed line.

    `marks` are the separator, where a space means any blanks, and the decimal mark. `slots` gives
    each cell's column in `out`, or -1. If `ragged`, a row may have further cells.
    """
    text, (separator, mark), rows = _span_of(data), marks, 0
    while i < len(data):
        line, cell, found, needed = i, 0, 0, 0
        if rows == len(out):
            return rows, line
        for column in range(out.shape[1]):
            out[rows, column] = np.nan
        while True:
            i = _skip_padding(text, i, separator)
            if _ends_line(_byte_at(text, i)) or (cell == 0 and _byte_at(text, i) == HASH):
                break
            quoted = _byte_at(text, i) == _QUOTE
            if quoted:
                i = _skip_padding(text, i + 1, separator)
            empty = _byte_at(text, i) == (_QUOTE if quoted else separator)
            if cell >= len(slots) and not empty:
                if ragged:
                    break
                return rows, line
            if not empty and slots[cell] >= 0:
                own_mark = POINT if mark == separator and not quoted else mark
                out[rows, slots[cell]], i = _number_at(text, i, own_mark)
                if i < 0:
                    return rows, line
                found, needed = found + 1, needed + (slots[cell] < 3)
            elif not empty:
                found += 1
                while not _ends_cell(_byte_at(text, i), _QUOTE if quoted else separator):
                    i += 1
            if quoted and _byte_at(text, i) == _QUOTE:
                i += 1
            end, i = i, _skip_padding(text, i, separator)
            if _byte_at(text, i) == separator:
                i += 1
            elif not (_ends_line(_byte_at(text, i)) or (separator == SPACE and i > end)):
                return rows, line
            cell += 1
        if needed == 3:
            rows += 1
        elif found and (separator == SPACE or cell + 1 < len(slots)):
            return rows, line
        i = _line_end(text, i) + 1
    return rows, len(data)


@inlined
def _skip_padding(text: _Span, i: int, separator: int) -> int:
    while _byte_at(text, i) == SPACE or (_byte_at(text, i) == _TAB and separator != _TAB):
        i += 1
    return i


@inlined
def _ends_cell(byte: int, separator: int) -> bool:
    return byte == separator or _ends_line(byte) or (separator == SPACE and byte == _TAB)


@kernel
def fill_obj(data: np.ndarray, out: tuple[np.ndarray, ...]) -> tuple[int, ...]:
    """Fill the arrays in `out` from an OBJ file, with faces as `polygons.triangulate` takes them.

    `others` gets, for each other statement that may matter, its offset and the triangles so far.
    Returns the rows used in each array, then the offset of a bad statement or -1. An array that is
    full stops the loop as a bad statement does.
    """
    vertices, colours, uv, corners, uv_corners, sizes, others = out
    i = n_vertices = n_colours = n_uv = n_corners = n_faces = n_triangles = n_others = 0
    text, bad = _span_of(data), -1
    while i < len(data) and bad < 0:
        i = line = _skip_blanks(text, i)
        key = _byte_at(text, i)
        second = _byte_at(text, i + 1) if key > SPACE else LF
        if key == _V and (second <= SPACE or second == _T):
            i += 2 if second == _T else 1
            if second == _T and n_uv < len(uv):
                _, _, uv[n_uv, 0], uv[n_uv, 1], _ = _numbers_at(text, i, 2)
                n_uv += 1
            elif second != _T and n_vertices < len(vertices):
                found, i, x, y, z = _numbers_at(text, i, 3)
                vertices[n_vertices, 0], vertices[n_vertices, 1], vertices[n_vertices, 2] = x, y, z
                n_vertices, bad = n_vertices + 1, -1 if found == 3 else line
                found, _, r, g, b = _numbers_at(text, i, 3)
                colours[n_colours, 0], colours[n_colours, 1], colours[n_colours, 2] = r, g, b
                n_colours += found == 3
            else:
                bad = line
        elif key == _F and (second <= SPACE or (second == _O and _byte_at(text, i + 2) <= SPACE)):
            i, first = _skip_gap(text, i + 1 + (second == _O)), n_corners
            while _byte_at(text, i) > HASH:
                vertex, end = _obj_index(text, i, n_vertices)
                if end == i or n_corners == len(corners):
                    n_corners = first
                    break
                uv_index, i = -1, end
                if _byte_at(text, i) == SLASH:
                    uv_index, i = _obj_index(text, i + 1, n_uv)
                    while MINUS <= _byte_at(text, i) <= NINE:
                        i += 1
                corners[np.uint64(n_corners)], uv_corners[np.uint64(n_corners)] = vertex, uv_index
                i, n_corners = _skip_gap(text, i), n_corners + 1
            if n_corners == first or n_faces == len(sizes):
                bad = line
            else:
                sizes[n_faces] = n_corners - first
                n_faces, n_triangles = n_faces + 1, n_triangles + max(n_corners - first - 2, 0)
        elif key in _OBJ_OTHER_KEYS and n_others < len(others):
            others[n_others, 0], others[n_others, 1] = line, n_triangles
            n_others += 1
        i = _line_end(text, i) + 1
    return n_vertices, n_colours, n_uv, n_corners, n_corners, n_faces, n_others, bad


@inlined
def _obj_index(text: _Span, i: int, count: int) -> tuple[int, int]:
    """OBJ counts from 1, or back from the latest of `count` when negative. None gives -1."""
    backwards, value = _byte_at(text, i) == MINUS, 0
    if backwards:
        i += 1
    while ZERO <= _byte_at(text, i) <= NINE:
        value = min(value * 10 + (_byte_at(text, i) - ZERO), 2**31 - 1)
        i += 1
    return count - value if backwards else value - 1, i
