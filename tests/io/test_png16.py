import io
import struct
import zlib

import numpy as np
import pytest
from PIL import Image

from faceviewer.io.png16 import decode_png16


def png_of(lines):
    def chunk(kind, body):
        return struct.pack(">I", len(body)) + kind + body + zlib.crc32(kind + body).to_bytes(4)

    header = struct.pack(">II5B", lines.shape[1] // 2, len(lines), 16, 0, 0, 0, 0)
    packed = zlib.compress(lines.tobytes())
    chunks = (b"IHDR", header), (b"IDAT", packed[:9]), (b"IDAT", packed[9:]), (b"IEND", b"")
    return b"\x89PNG\r\n\x1a\n" + b"".join(chunk(*each) for each in chunks)


@pytest.mark.parametrize("spread", [3, 256])  # Small values make ties for the Paeth filter.
def test_every_filter_decodes_as_in_pillow(spread):
    rng = np.random.default_rng(0)
    lines = rng.integers(spread, size=(200, 61), dtype="u1")
    lines[:, 0] = rng.integers(5, size=200)
    data = png_of(lines)
    assert np.array_equal(decode_png16(data), Image.open(io.BytesIO(data)))


def test_a_damaged_picture_is_left_to_pillow():
    lines = np.random.default_rng(0).integers(5, size=(20, 41), dtype="u1")
    data = png_of(lines)
    flipped = data[:120] + bytes([data[120] ^ 1]) + data[121:]
    for damaged in (data[:30], data[:-40], flipped, png_of(lines + 5)):
        assert decode_png16(damaged) is None
