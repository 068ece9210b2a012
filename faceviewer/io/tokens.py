"""Compiled steps through text as bytes: blanks, lines and numbers. They ignore the locale."""

from __future__ import annotations

import zlib
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numba import njit

LF, CR, SPACE, HASH, PLUS, COMMA, MINUS, POINT, SLASH, ZERO, NINE = b"\n\r #+,-./09"
LOWER = 0x20  # the bit that makes a letter lower case
_E, _F, _I, _N, _BACKSLASH = b"efin\\"
_FULL = 10**17
_POWERS = 10.0 ** np.arange(309)
_EDITION = zlib.crc32(Path(__file__).with_suffix(".py").read_bytes())


def compiled(function: Callable[..., Any], **options: Any) -> Any:
    """Compile a loop that allocates nothing. Counting references would triple its time."""
    # Numba's cache watches only a function's own file, so its name records this file's state.
    function.__qualname__ += f"_{_EDITION:x}"
    usual: dict[str, Any] = {"cache": True, "nogil": True, "error_model": "numpy", "_nrt": False}
    return njit(function, **usual | options)


inlined = partial(compiled, forceinline=True)


@inlined
def byte_at(text: np.ndarray, i: int) -> int:
    return text[np.uint64(i)]  # An unsigned index spares the test for a negative one.


@inlined
def ends_line(byte: int) -> bool:
    return byte in (LF, CR)


@inlined
def line_end(text: np.ndarray, i: int) -> int:
    while not ends_line(byte_at(text, i)):
        i += 1
    return i


@inlined
def skip_blanks(text: np.ndarray, i: int) -> int:
    while byte_at(text, i) <= SPACE and not ends_line(byte_at(text, i)):
        i += 1
    return i


@inlined
def skip_gap(text: np.ndarray, i: int) -> int:
    """Skip blanks, and the line ends that a backslash continues over."""
    i = skip_blanks(text, i)
    return _skip_continuations(text, i) if byte_at(text, i) == _BACKSLASH else i


@compiled
def _skip_continuations(text: np.ndarray, i: int) -> int:
    while byte_at(text, i) == _BACKSLASH:
        i = line_end(text, i)
        if i + 1 == len(text):
            break
        is_pair = byte_at(text, i) == CR and byte_at(text, i + 1) == LF and i + 2 < len(text)
        i = skip_blanks(text, i + 1 + is_pair)
    return i


@inlined
def _digits(text: np.ndarray, i: int, value: int) -> tuple[int, int, int]:
    """Append the digits at `i` to `value`; also return their end and how many did not fit."""
    dropped = 0
    while ZERO <= byte_at(text, i) <= NINE:
        if value < _FULL:
            value = value * 10 + (byte_at(text, i) - ZERO)
        else:
            dropped += 1
        i += 1
    return value, i, dropped


@compiled
def _not_finite(text: np.ndarray, i: int) -> int:
    """Return the end of "nan", "inf", "nan(ind)", "#QNAN" or "#IND00" at `i`, or -1."""
    if i + 3 >= len(text):
        return -1
    a, b, c = text[i] | LOWER, text[i + 1] | LOWER, text[i + 2] | LOWER
    is_word = (a == _N and b == ord("a") and c == _N) or (a == _I and b == _N and c == _F)
    if not (is_word or (text[i] == HASH and text[i - 1] == POINT)):
        return -1
    start = i
    while text[i] > SPACE and text[i] != COMMA and text[i] != ord(";"):
        i += 1
    return i if i - start in (3, 8, 9) or not is_word else -1


@inlined
def number_at(text: np.ndarray, i: int, mark: int) -> tuple[float, int]:
    """Return the number at `i` and its end, or an end of -1. `mark` is a second decimal mark."""
    negative = byte_at(text, i) == MINUS
    if negative or byte_at(text, i) == PLUS:
        i += 1
    start = i
    digits, i, exponent = _digits(text, i, 0)
    size = i - start
    if byte_at(text, i) == POINT or byte_at(text, i) == mark:
        point = i + 1
        digits, i, dropped = _digits(text, point, digits)
        size, exponent = size + i - point, exponent + dropped + point - i
        if i == point and byte_at(text, i) == HASH:
            return np.nan, _not_finite(text, i)
    if size == 0:
        return np.nan, _not_finite(text, start)
    if byte_at(text, i) | LOWER == _E:
        down = byte_at(text, i + 1) == MINUS
        start = i + 2 if down or byte_at(text, i + 1) == PLUS else i + 1
        power, i, _ = _digits(text, start, 0)
        if i == start:
            return np.nan, -1
        exponent += -power if down else power
    scale = _POWERS[np.uint64(min(abs(exponent), 308))]
    value = digits / scale if exponent < 0 else digits * scale
    if MINUS <= byte_at(text, i) <= NINE or byte_at(text, i) == mark:
        return np.nan, -1  # "1.2.3" is not two numbers.
    return -value if negative else value, i


@compiled
def fill_row(text: np.ndarray, i: int, out: np.ndarray, row: int) -> tuple[bool, int]:
    """Fill a row from the rest of a line; return whether it had enough numbers, and their end."""
    for column in range(out.shape[1]):
        i = skip_gap(text, i)
        out[row, column], end = number_at(text, i, COMMA) if byte_at(text, i) > HASH else (0.0, -1)
        if end < 0:
            return False, i
        i = end
    return True, i
