"""How reading fails."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from faceviewer.core.errors import FaceviewerError

EXPORT_AGAIN = "Export it again from the program that made it."


class Notice(NamedTuple):
    """Something that a scan was read without."""

    message: str
    advice: str


class FormatError(Exception):
    """Raised by a parser, which need not know the file's name. `cause` follows "cannot be read"."""

    def __init__(self, cause: str, advice: str = EXPORT_AGAIN) -> None:
        super().__init__(cause, advice)
        self.cause, self.advice = cause, advice


class ReadError(FaceviewerError):
    """A file cannot be read. `message` names it and the cause; `advice` says what to try."""

    def __init__(self, path: Path, cause: str, advice: str) -> None:
        super().__init__(path, cause, advice)
        self.path, self.cause, self.advice = path, cause, advice
        self.message = f"{path} cannot be read: {cause}."

    def __str__(self) -> str:
        return f"{self.message} {self.advice}"


class ScanReadError(ReadError):
    """A scan cannot be read."""


def truncated() -> FormatError:
    return FormatError("it is cut short", "Copy or download it again.")


def not_a(kind: str) -> FormatError:
    advice = "Check that the ending of its name is right, and that its download finished."
    return FormatError(f"it is not {kind}, whatever its name says", advice)


def unsupported(feature: str) -> FormatError:
    """Refuse a part of a format that is not implemented, and that would change the shape."""
    cause = f"it uses {feature}, which faceviewer does not read"
    return FormatError(cause, "Export the surface as triangles, in PLY or OBJ.")


def too_long() -> FormatError:
    advice = "Export it again. If it was copied as text (FTP, Git), copy it again as binary."
    return FormatError("its body is longer than its header says", advice)


def check_end(data: bytes, end: int) -> None:
    """Refuse binary data that stops before its stated `end`, or has more than padding after it."""
    if len(data) < end:
        raise truncated()
    if data[end:].strip(b"\0\r\n \x1a"):
        raise too_long()


@contextmanager
def read_errors(path: Path, error: type[ReadError] = ReadError) -> Iterator[None]:
    """Turn whatever goes wrong while reading `path` into an `error` that names it."""
    try:
        yield
    except FaceviewerError as failure:
        if isinstance(failure, ReadError) and not isinstance(failure, error):
            raise error(path, f"in {failure.path.name}, {failure.cause}", failure.advice) from None
        raise
    except FormatError as bad:
        raise error(path, bad.cause, bad.advice) from None
    except FileNotFoundError:
        raise error(path, "there is no such file", "Check its name and folder.") from None
    except MemoryError:
        raise error(path, "it does not fit in memory", "Close other programs.") from None
    except Exception as failure:  # Libraries raise anything at all on a damaged file.
        if isinstance(failure, OSError) and failure.strerror:
            advice = "Check that you may read it and that its disk is connected."
            raise error(path, failure.strerror.lower(), advice) from None
        raise error(path, f"it is damaged ({failure})", EXPORT_AGAIN) from failure
