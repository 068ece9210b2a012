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
    skip_gap,
)

_F, _O, _T, _V = b"fotv"
_NOTED = tuple(b"umcb")  # usemtl, mtllib, and the starts of what is refused


@compiled
def obj_statements(
    text: np.ndarray,
    vertices: np.ndarray,
    colours: np.ndarray,
    uv: np.ndarray,
    corners: np.ndarray,
    uv_corners: np.ndarray,
    sizes: np.ndarray,
    others: np.ndarray,
) -> tuple[int, int, int, int, int, int, int, int]:
    """Fill the arrays from an OBJ file, with faces as `polygons.triangulate` takes them.

    `others` gets, for each other statement that may matter, its place and the triangles so far.
    Returns the rows used in each array, then the place of a bad statement or -1. An array that is
    full stops the loop as a bad statement does.
    """
    i = n_vertices = n_colours = n_uv = n_corners = n_faces = n_triangles = n_others = 0
    bad = -1
    while i < len(text) and bad < 0:
        i = line = skip_blanks(text, i)
        key = byte_at(text, i)
        second = byte_at(text, i + 1) if key > SPACE else LF
        if key == _V and (second <= SPACE or second == _T):
            i += 2 if second == _T else 1
            if second == _T and n_uv < len(uv):
                uv[n_uv, 0] = uv[n_uv, 1] = 0
                fill_row(text, i, uv, n_uv)
                n_uv += 1
            elif second != _T and n_vertices < len(vertices):
                is_whole, i = fill_row(text, i, vertices, n_vertices)
                n_colours += fill_row(text, i, colours, n_colours)[0]
                n_vertices, bad = n_vertices + 1, -1 if is_whole else line
            else:
                bad = line
        elif key == _F and (second <= SPACE or (second == _O and byte_at(text, i + 2) <= SPACE)):
            i, first = skip_gap(text, i + 1 + (second == _O)), n_corners
            while byte_at(text, i) > HASH:
                vertex, end = _obj_index(text, i, n_vertices)
                if end == i or n_corners == len(corners):
                    n_corners = first
                    break
                place, i = -1, end
                if byte_at(text, i) == SLASH:
                    place, i = _obj_index(text, i + 1, n_uv)
                    while MINUS <= byte_at(text, i) <= NINE:
                        i += 1
                corners[np.uint64(n_corners)], uv_corners[np.uint64(n_corners)] = vertex, place
                i, n_corners = skip_gap(text, i), n_corners + 1
            if n_corners == first or n_faces == len(sizes):
                bad = line
            else:
                sizes[n_faces] = n_corners - first
                n_faces, n_triangles = n_faces + 1, n_triangles + max(n_corners - first - 2, 0)
        elif key in _NOTED and n_others < len(others):
            others[n_others, 0], others[n_others, 1] = line, n_triangles
            n_others += 1
        i = line_end(text, i) + 1
    return n_vertices, n_colours, n_uv, n_corners, n_corners, n_faces, n_others, bad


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
