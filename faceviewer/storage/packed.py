"""Named arrays as bytes, with no pickle.

The layout is part of the gallery format: a little-endian 32-bit length, that many bytes of JSON
(a list of name, dtype and shape), then each array in C order, each part starting on a multiple
of 16 bytes. Unlike ``numpy.load``, reading copies nothing and takes microseconds, which
matters with 10,000 templates.
"""

from __future__ import annotations

import json
import math
from collections.abc import Mapping
from functools import lru_cache

import numpy as np

ALIGNMENT = 16


def pack(arrays: Mapping[str, np.ndarray]) -> bytes:
    """Return the arrays as one string of bytes."""
    arrays = {name: np.asarray(array) for name, array in arrays.items()}
    if any(array.dtype.hasobject for array in arrays.values()):
        raise TypeError("Arrays of objects cannot be stored.")
    header = json.dumps([[name, a.dtype.str, a.shape] for name, a in arrays.items()]).encode()
    parts = [len(header).to_bytes(4, "little") + header, *(a.tobytes() for a in arrays.values())]
    return b"".join(piece for part in parts for piece in (part, bytes(-len(part) % ALIGNMENT)))


def unpack(data: bytes) -> dict[str, np.ndarray]:
    """Return read-only views of packed arrays. Raises ValueError if `data` is damaged."""
    try:
        layout, size = _layout(data[: 4 + int.from_bytes(data[:4], "little")])
        if size != len(data):
            raise ValueError("The stored arrays have the wrong length.")
        return {name: np.ndarray(shape, dtype, data, at) for name, dtype, shape, at in layout}
    except TypeError as error:
        raise ValueError("The stored arrays are damaged.") from error


@lru_cache(maxsize=64)
def _layout(header: bytes) -> tuple[list[tuple[str, np.dtype, list[int], int]], int]:
    layout, size = [], len(header) + -len(header) % ALIGNMENT
    for name, type_name, shape in json.loads(header[4:]):
        dtype = np.dtype(type_name)
        if dtype.hasobject or min(shape, default=0) < 0:
            raise ValueError("The stored arrays are damaged.")
        layout.append((name, dtype, shape, size))
        size += dtype.itemsize * math.prod(shape)
        size += -size % ALIGNMENT
    return layout, size
