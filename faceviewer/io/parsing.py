"""Compiled loops that find numbers in bytes. They ignore the locale.

Numba does not notice when a function that another file calls has changed, so every compiled
parser lives here.
"""

from __future__ import annotations

import numpy as np
from numba import njit

from faceviewer.io.failures import BadContent, cut_short
from faceviewer.io.limits import MAX_POINTS
from faceviewer.io.meshes import places_within
from faceviewer.io.text import line_at

# These loops allocate nothing, and counting references to their arrays would triple their time.
_compiled = njit(cache=True, nogil=True, error_model="numpy", _nrt=False)
_inlined = njit(cache=True, nogil=True, error_model="numpy", _nrt=False, forceinline=True)

_FULL = 10**17
_POWERS = 10.0 ** np.arange(309)
_LF, _CR, _SPACE, _HASH, _PLUS, _COMMA, _MINUS, _POINT, _SLASH, _ZERO, _NINE = b"\n\r #+,-./09"
_BACKSLASH, _LOWER, _E, _F, _I, _M, _N, _T, _U, _V = b"\\ efimntuv"
_TAB, _QUOTE = b'\t"'
_VERTEX = np.frombuffer(b"vertex", np.uint8)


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


@_inlined
def _byte(text: np.ndarray, i: int) -> int:
    return text[np.uint64(i)]  # An unsigned index spares the test for a negative one.


@_inlined
def _ends_line(byte: int) -> bool:
    return byte in (_LF, _CR)


@_inlined
def _line_end(text: np.ndarray, i: int) -> int:
    while not _ends_line(_byte(text, i)):
        i += 1
    return i


@_inlined
def _skip_blanks(text: np.ndarray, i: int) -> int:
    while _byte(text, i) <= _SPACE and not _ends_line(_byte(text, i)):
        i += 1
    return i


@_inlined
def _digits(text: np.ndarray, i: int, value: int) -> tuple[int, int, int]:
    """Append the digits at `i` to `value`; also return their end and how many did not fit."""
    dropped = 0
    while _ZERO <= _byte(text, i) <= _NINE:
        if value < _FULL:
            value = value * 10 + (_byte(text, i) - _ZERO)
        else:
            dropped += 1
        i += 1
    return value, i, dropped


@_compiled
def _not_finite(text: np.ndarray, i: int) -> int:
    """Return the end of "nan", "inf", "nan(ind)", "#QNAN" or "#IND00" at `i`, or -1."""
    if i + 3 >= len(text):
        return -1
    a, b, c = text[i] | _LOWER, text[i + 1] | _LOWER, text[i + 2] | _LOWER
    is_word = (a == _N and b == ord("a") and c == _N) or (a == _I and b == _N and c == _F)
    if not (is_word or (text[i] == _HASH and text[i - 1] == _POINT)):
        return -1
    start = i
    while text[i] > _SPACE and text[i] != _COMMA and text[i] != ord(";"):
        i += 1
    return i if i - start in (3, 8, 9) or not is_word else -1


@_inlined
def _number(text: np.ndarray, i: int, mark: int) -> tuple[float, int]:
    """Return the number at `i` and its end, or an end of -1. `mark` is a second decimal mark."""
    negative = _byte(text, i) == _MINUS
    if negative or _byte(text, i) == _PLUS:
        i += 1
    start = i
    digits, i, exponent = _digits(text, i, 0)
    size = i - start
    if _byte(text, i) == _POINT or _byte(text, i) == mark:
        point = i + 1
        digits, i, dropped = _digits(text, point, digits)
        size, exponent = size + i - point, exponent + dropped + point - i
        if i == point and _byte(text, i) == _HASH:
            return np.nan, _not_finite(text, i)
    if size == 0:
        return np.nan, _not_finite(text, start)
    if _byte(text, i) | _LOWER == _E:
        down = _byte(text, i + 1) == _MINUS
        start = i + 2 if down or _byte(text, i + 1) == _PLUS else i + 1
        power, i, _ = _digits(text, start, 0)
        if i == start:
            return np.nan, -1
        exponent += -power if down else power
    scale = _POWERS[np.uint64(min(abs(exponent), 308))]
    value = digits / scale if exponent < 0 else digits * scale
    if _MINUS <= _byte(text, i) <= _NINE or _byte(text, i) == mark:
        return np.nan, -1  # "1.2.3" is not two numbers.
    return -value if negative else value, i


@_compiled
def _fill(text: np.ndarray, i: int, out: np.ndarray, commas_separate: bool) -> tuple[int, int]:
    mark, gap = (_POINT, _COMMA) if commas_separate else (_COMMA, _SPACE)
    count = 0
    while i < len(text):
        byte = _byte(text, i)
        if byte <= _SPACE or byte == gap:
            i += 1
        elif byte == _HASH:
            i = _line_end(text, i)
        elif count == len(out):
            break
        else:
            out[count], end = _number(text, i, mark)
            if end < 0:
                break
            count, i = count + 1, end
    return count, i


@_compiled
def _fill_row(text: np.ndarray, i: int, out: np.ndarray, row: int) -> tuple[bool, int]:
    """Fill a row from the rest of a line; return whether it had enough numbers, and their end."""
    for column in range(out.shape[1]):
        i = _skip_blanks(text, i)
        out[row, column], end = _number(text, i, _COMMA) if _byte(text, i) > _HASH else (0.0, -1)
        if end < 0:
            return False, i
        i = end
    return True, i


@_compiled
def stl_corners(text: np.ndarray, out: np.ndarray) -> tuple[int, int]:
    """Fill `out` (C, 3) from the "vertex" lines; return their count, and a bad place or -1."""
    i = count = 0
    while i < len(text):
        i, matched = _skip_blanks(text, i), 0
        while matched < 6 and _byte(text, i + matched) | _LOWER == _VERTEX[matched]:
            matched += 1
        if matched == 6 and count < len(out):
            is_whole, i = _fill_row(text, i + 6, out, count)
            if not is_whole:
                return count, i
            count += 1
        i = _line_end(text, i) + 1
    return count, -1


@_compiled
def obj_statements(
    text: np.ndarray,
    vertices: np.ndarray,
    colours: np.ndarray,
    uv: np.ndarray,
    corners: np.ndarray,
    uv_corners: np.ndarray,
    materials: np.ndarray,
) -> tuple[int, int, int, int, int, int]:
    """Fill the arrays from an OBJ file, cutting its faces into triangles.

    `materials` gets, for each line that starts "u" or "m", its place and the triangles so far.
    Returns the rows used in vertices, colours, uv, corners and materials, then the place of a
    bad statement or -1. An array that is full stops the loop as a bad statement does.
    """
    i = n_vertices = n_colours = n_uv = n_triangles = n_materials = 0
    bad = -1
    while i < len(text) and bad < 0:
        i = line = _skip_blanks(text, i)
        key = _byte(text, i)
        second = _byte(text, i + 1) if key > _SPACE else _LF
        if key == _V and (second <= _SPACE or second == _T):
            i += 2 if second == _T else 1
            if second == _T and n_uv < len(uv):
                _fill_row(text, i, uv, n_uv)
                n_uv += 1
            elif second != _T and n_vertices < len(vertices):
                is_whole, i = _fill_row(text, i, vertices, n_vertices)
                n_colours += _fill_row(text, i, colours, n_colours)[0]
                n_vertices, bad = n_vertices + 1, -1 if is_whole else line
            else:
                bad = line
        elif key == _F and second <= _SPACE:
            i, count = _skip_blanks(text, i + 1), 0
            first = first_uv = last = last_uv = 0
            while _byte(text, i) > _HASH:
                if _byte(text, i) == _BACKSLASH:
                    i = _line_end(text, i)
                    while i + 1 < len(text) and _byte(text, i) <= _SPACE:
                        i += 1
                    continue
                vertex, end = _obj_index(text, i, n_vertices)
                if end == i or n_triangles == len(corners):
                    count = 0
                    break
                place, i = -1, end
                if _byte(text, i) == _SLASH:
                    place, i = _obj_index(text, i + 1, n_uv)
                    while _MINUS <= _byte(text, i) <= _NINE:
                        i += 1
                if count == 0:
                    first, first_uv = vertex, place
                elif count >= 2:
                    _set_row(corners, n_triangles, first, last, vertex)
                    _set_row(uv_corners, n_triangles, first_uv, last_uv, place)
                    n_triangles += 1
                i, count, last, last_uv = _skip_blanks(text, i), count + 1, vertex, place
            if count == 0:
                bad = line
        elif key in (_U, _M) and n_materials < len(materials):
            materials[n_materials, 0], materials[n_materials, 1] = line, n_triangles
            n_materials += 1
        i = _line_end(text, i) + 1
    return n_vertices, n_colours, n_uv, n_triangles, n_materials, bad


@_inlined
def _set_row(array: np.ndarray, row: int, a: int, b: int, c: int) -> None:
    array[row, 0], array[row, 1], array[row, 2] = a, b, c


@_inlined
def _obj_index(text: np.ndarray, i: int, count: int) -> tuple[int, int]:
    """OBJ counts from 1, or back from the latest of `count` when negative. None gives -1."""
    backwards, value = _byte(text, i) == _MINUS, 0
    if backwards:
        i += 1
    while _ZERO <= _byte(text, i) <= _NINE:
        value = min(value * 10 + (_byte(text, i) - _ZERO), 2**31 - 1)
        i += 1
    return count - value if backwards else value - 1, i


@_compiled
def point_rows(
    text: np.ndarray, i: int, separator: int, mark: int, slots: np.ndarray, out: np.ndarray
) -> tuple[int, int]:
    """Fill `out` from delimited lines; return the rows filled and the start of a line that is odd.

    `slots` gives each cell's column in `out`, or -1. A `separator` of a space means any blanks.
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
            if _ends_line(_byte(text, i)) or (cell == 0 and _byte(text, i) == _HASH):
                break
            quoted = _byte(text, i) == _QUOTE
            if quoted:
                i = _skip_padding(text, i + 1, separator)
            empty = _byte(text, i) == (_QUOTE if quoted else separator)
            if cell >= len(slots) and not empty:
                return rows, line
            if not empty and slots[cell] >= 0:
                own_mark = _POINT if mark == separator and not quoted else mark
                out[rows, slots[cell]], i = _number(text, i, own_mark)
                if i < 0:
                    return rows, line
                found, needed = found + 1, needed + (slots[cell] < 3)
            elif not empty:
                found += 1
                while not _ends_cell(_byte(text, i), _QUOTE if quoted else separator):
                    i += 1
            if quoted and _byte(text, i) == _QUOTE:
                i += 1
            end, i = i, _skip_padding(text, i, separator)
            if _byte(text, i) == separator:
                i += 1
            elif not (_ends_line(_byte(text, i)) or (separator == _SPACE and i > end)):
                return rows, line
            cell += 1
        if needed == 3:
            rows += 1
        elif found and (separator == _SPACE or cell + 1 < len(slots)):
            return rows, line
        i = _line_end(text, i) + 1
    return rows, len(text)


@_inlined
def _skip_padding(text: np.ndarray, i: int, separator: int) -> int:
    while _byte(text, i) == _SPACE or (_byte(text, i) == _TAB and separator != _TAB):
        i += 1
    return i


@_inlined
def _ends_cell(byte: int, separator: int) -> bool:
    return byte == separator or _ends_line(byte) or (separator == _SPACE and byte == _TAB)


def walk_rows(
    data: np.ndarray, start: int, rows: int, layout: list[tuple[int, int]], big_endian: bool = False
) -> tuple[np.ndarray, np.ndarray, int]:
    """Step through rows that hold lists of varying length.

    Parameters
    ----------
    data : ndarray
        Bytes, or numbers already parsed. All places and sizes count its items.
    layout
        For each of a row's P fields, the size of its count (0 if not a list) and of one value.

    Returns
    -------
    Where each field's values start (P, rows), how many there are (P, rows), and the end.
    """
    if rows * len(layout) > len(data) - start:
        raise cut_short()
    starts, counts = np.empty((2, len(layout), rows), np.int64)
    end = _walk(data, start, np.array(layout, np.int64), big_endian, starts, counts)
    if end < 0:
        raise cut_short()
    return starts, counts, end


def read_polygons(
    numbers: np.ndarray, count: int, trailing: int = 0
) -> tuple[np.ndarray, np.ndarray]:
    """Split rows of "size, corners, `trailing` other numbers" into corners and sizes."""
    if len(numbers) == count * (4 + trailing) and (numbers[:: 4 + trailing] == 3).all():
        return numbers.reshape(count, 4 + trailing)[:, 1:4].ravel(), np.full(count, 3)
    starts, sizes, _ = walk_rows(numbers.astype(float), 0, count, [(1, 1), (0, trailing)])
    return numbers[np.repeat(starts[0], sizes[0]) + places_within(sizes[0])], sizes[0]


@_compiled
def _walk(
    data: np.ndarray,
    i: int,
    layout: np.ndarray,
    big_endian: bool,
    starts: np.ndarray,
    counts: np.ndarray,
) -> int:
    for row in range(starts.shape[1]):
        for field in range(len(layout)):
            count_size, value_size = layout[field, 0], layout[field, 1]
            if i + count_size > len(data):
                return -1
            count = 0.0 if count_size else 1.0
            for k in range(count_size):
                count = count * 256 + data[i + (k if big_endian else count_size - 1 - k)]
            if not 0 <= count <= len(data):
                return -1
            starts[field, row], counts[field, row] = i + count_size, int(count)
            i += count_size + int(count) * value_size
    return i if i <= len(data) else -1
