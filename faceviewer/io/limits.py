"""The largest input that is read, and the reading of bytes within those limits."""

from __future__ import annotations

import io
import os
import stat
from pathlib import Path

from isal import igzip, igzip_lib

from faceviewer.io.failures import FormatError, truncated

MAX_POINTS = 20_000_000
MAX_TRIANGLES = 2 * MAX_POINTS
MAX_FILE_BYTES = 2_000_000_000
MAX_UNPACKED_BYTES = 500_000_000
MAX_SIDE_FILE_BYTES = 200_000_000  # manifests, landmarks, materials
MAX_FRAMES = 200_000  # of a clip: nearly two hours at 30 a second
MAX_LANDMARKS = 10_000

MAKE_SMALLER = "If it is not damaged, crop it to the head or thin it out, in MeshLab for example."
_GZIP_MAGIC = b"\x1f\x8b\x08"


def check_count(count: int, what: str = "points", limit: int = MAX_POINTS) -> None:
    """Refuse a count before anything of that size is allocated."""
    if count < 0:
        raise FormatError(f"it claims {count:,} {what}")
    if count > limit:
        raise FormatError(f"it claims {count:,} {what}, past the limit of {limit:,}", MAKE_SMALLER)


def check_frame_count(count: int) -> None:
    if count > MAX_FRAMES:
        cause = f"it has more than the limit of {MAX_FRAMES:,} frames"
        raise FormatError(cause, "Split it into shorter clips.")


def check_unpacked(size: int, limit: int = MAX_UNPACKED_BYTES) -> None:
    if size > limit:
        cause = f"it unpacks to more than the limit of {limit / 1e6:,.0f} MB"
        raise FormatError(cause, "If it is a real scan, save it without compression.")


def check_file(path: Path, limit: int = MAX_FILE_BYTES) -> None:
    """Refuse what is empty, too large, or would block a read, as a pipe does."""
    status = path.stat()
    if stat.S_ISDIR(status.st_mode):
        os.scandir(path).close()  # A search lists a folder that it cannot enter; this says why.
    if not stat.S_ISREG(status.st_mode):
        raise FormatError("it is not an ordinary file", "Choose a file.")
    if status.st_size == 0:
        raise FormatError("it is empty", "Copy or export it again.")
    if status.st_size > limit:
        size = f"its {status.st_size / 1e6:,.0f} MB are past the limit of {limit / 1e6:,.0f} MB"
        raise FormatError(size, "Check that it is the right file, or save a smaller one.")


def read_bytes(path: Path, limit: int = MAX_FILE_BYTES) -> bytes:
    """Return a file's contents, unpacked if they are under gzip."""
    check_file(path, limit)
    data = path.read_bytes()
    if data.startswith(_GZIP_MAGIC):
        return _unpack(data, min(limit, MAX_UNPACKED_BYTES))
    return data


def read_head(path: Path, size: int = 1 << 14) -> bytes:
    """Return the start of what `read_bytes` would, without reading the rest."""
    check_file(path)
    with path.open("rb") as file:
        is_packed = file.peek(3).startswith(_GZIP_MAGIC)
        return (igzip.open(file) if is_packed else file).read(size)


def _unpack(data: bytes, limit: int) -> bytes:
    pieces, size = [], 0
    try:
        with igzip.open(io.BytesIO(data)) as stream:
            while piece := stream.read(1 << 24):
                size += len(piece)
                check_unpacked(size, limit)
                pieces.append(piece)
    except EOFError:
        raise truncated() from None
    except (OSError, igzip_lib.IsalError):  # type: ignore[misc]  # its stub is wrong
        raise FormatError("its packed data is damaged", "Copy or download it again.") from None
    return b"".join(pieces)
