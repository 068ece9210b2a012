"""The compiled loop over an OBJ file's statements."""

from __future__ import annotations

import numpy as np

from faceviewer.io.tokens import (
    HASH,
    LF,
    MINUS,
    NINE,
    SLASH,
    SPACE,
    ZERO,
    byte_at,
    compiled,
    fill_row,
    inlined,
    line_end,
    skip_blanks,
)

_BACKSLASH, _F, _M, _T, _U, _V = b"\\fmtuv"


@compiled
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
        i = line = skip_blanks(text, i)
        key = byte_at(text, i)
        second = byte_at(text, i + 1) if key > SPACE else LF
        if key == _V and (second <= SPACE or second == _T):
            i += 2 if second == _T else 1
            if second == _T and n_uv < len(uv):
                fill_row(text, i, uv, n_uv)
                n_uv += 1
            elif second != _T and n_vertices < len(vertices):
                is_whole, i = fill_row(text, i, vertices, n_vertices)
                n_colours += fill_row(text, i, colours, n_colours)[0]
                n_vertices, bad = n_vertices + 1, -1 if is_whole else line
            else:
                bad = line
        elif key == _F and second <= SPACE:
            i, count = skip_blanks(text, i + 1), 0
            first = first_uv = last = last_uv = 0
            while byte_at(text, i) > HASH:
                if byte_at(text, i) == _BACKSLASH:
                    i = line_end(text, i)
                    while i + 1 < len(text) and byte_at(text, i) <= SPACE:
                        i += 1
                    continue
                vertex, end = _obj_index(text, i, n_vertices)
                if end == i or n_triangles == len(corners):
                    count = 0
                    break
                place, i = -1, end
                if byte_at(text, i) == SLASH:
                    place, i = _obj_index(text, i + 1, n_uv)
                    while MINUS <= byte_at(text, i) <= NINE:
                        i += 1
                if count == 0:
                    first, first_uv = vertex, place
                elif count >= 2:
                    _set_row(corners, n_triangles, first, last, vertex)
                    _set_row(uv_corners, n_triangles, first_uv, last_uv, place)
                    n_triangles += 1
                i, count, last, last_uv = skip_blanks(text, i), count + 1, vertex, place
            if count == 0:
                bad = line
        elif key in (_U, _M) and n_materials < len(materials):
            materials[n_materials, 0], materials[n_materials, 1] = line, n_triangles
            n_materials += 1
        i = line_end(text, i) + 1
    return n_vertices, n_colours, n_uv, n_triangles, n_materials, bad


@inlined
def _set_row(array: np.ndarray, row: int, a: int, b: int, c: int) -> None:
    array[row, 0], array[row, 1], array[row, 2] = a, b, c


@inlined
def _obj_index(text: np.ndarray, i: int, count: int) -> tuple[int, int]:
    """OBJ counts from 1, or back from the latest of `count` when negative. None gives -1."""
    backwards, value = byte_at(text, i) == MINUS, 0
    if backwards:
        i += 1
    while ZERO <= byte_at(text, i) <= NINE:
        value = min(value * 10 + (byte_at(text, i) - ZERO), 2**31 - 1)
        i += 1
    return count - value if backwards else value - 1, i
