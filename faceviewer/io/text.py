"""Files as text."""

from __future__ import annotations

import codecs
from pathlib import Path

from faceviewer.io.failures import BadContent
from faceviewer.io.limits import MAX_SIDE_FILE_BYTES, read_bytes


def read_text(path: Path) -> str:
    """Return the text of a manifest, a landmark file or the like."""
    try:
        return read_bytes(path, MAX_SIDE_FILE_BYTES).decode("utf-8-sig")
    except UnicodeDecodeError:
        raise _not_utf8() from None


def _not_utf8() -> BadContent:
    return BadContent("it is not UTF-8 text", 'Save it as UTF-8 ("CSV UTF-8" in a spreadsheet).')


def as_text(data: bytes) -> bytes:
    """Prepare text for the loops of `tokens`, which rely on a line end to stop them."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise _not_utf8()
    data = data.removeprefix(codecs.BOM_UTF8)
    return data if data.endswith(b"\n") else data + b"\n"


def line_at(text: bytes, position: int) -> str:
    """Name and quote the line that holds a byte, for a message."""
    start = max(text.rfind(b"\n", 0, position), text.rfind(b"\r", 0, position)) + 1
    number = 1 + (text.count(b"\n", 0, start) or text.count(b"\r", 0, start))
    start = max(start, position - 40)
    quoted = text[start : start + 60].splitlines()[0].decode(errors="replace").strip()
    return f"line {number:,} ({quoted!r})"
