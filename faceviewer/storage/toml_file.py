"""What settings files and project files share: TOML, a version, and errors that name the file."""

from __future__ import annotations

import difflib
import tomllib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from faceviewer.core.errors import FaceviewerError


@contextmanager
def reading_toml(path: Path, kind: str, max_mb: int, example: str) -> Iterator[dict[str, Any]]:
    """Yield a file's table. Any `FaceviewerError` about it is made to name the file."""
    try:
        with path.open("rb") as file:
            content = file.read(max_mb * 1_000_000 + 1)
        if len(content) > max_mb * 1_000_000:
            raise FaceviewerError(f"It is over {max_mb} MB, so it is not a {kind} file.")
        yield tomllib.loads(content.decode("utf-8-sig"))
    except OSError as error:
        raise FaceviewerError(f"{path} cannot be read: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise FaceviewerError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        message = f"{path} is not valid TOML: {error}. Lines look like {example}."
        raise FaceviewerError(message) from error
    except FaceviewerError as error:
        raise FaceviewerError(f"{path}: {error}") from error


def check_version(version: object, newest: int) -> None:
    if type(version) is not int or version < 1:
        raise FaceviewerError(f"version is {version!r}, but must be the bare number {newest}.")
    if version > newest:
        raise FaceviewerError("It was saved by a newer faceviewer. Update faceviewer to use it.")


def check_name(name: str, known: Collection[str], kind: str) -> None:
    if name not in known:
        close = difflib.get_close_matches(name, known, n=1)
        hint = f"Did you mean {close[0]}?" if close else f"They are: {', '.join(known)}."
        raise FaceviewerError(f"There is no {kind} {name!r}. {hint}")
