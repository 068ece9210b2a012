"""Where the app finds its resources and manual, and keeps things that only their owner can read."""

from __future__ import annotations

import contextlib
import os
from pathlib import Path

import platformdirs

# A wheel or a bundle has them inside the package; a checkout, beside it.
_PACKAGE = Path(__file__).parents[1]
RESOURCES = (_PACKAGE if (_PACKAGE / "resources").is_dir() else _PACKAGE.parent) / "resources"
MANUAL = RESOURCES.with_name("docs")
REMEMBERED_PATHS = ("recent", "folder")


def cache_folder() -> Path:
    """For what can be made again."""
    return _private("cache", platformdirs.user_cache_path("faceviewer", appauthor=False))


def data_folder() -> Path:
    """For users' own work."""
    return _private("data", platformdirs.user_data_path("faceviewer", appauthor=False))


def config_folder() -> Path:
    """For preferences."""
    return _private("config", platformdirs.user_config_path("faceviewer", appauthor=False))


def preferences_file() -> Path:
    return config_folder() / "window.ini"


def is_synthetic(path: Path) -> bool:
    """Tell whether a file or folder belongs to the demo."""
    return path.absolute().is_relative_to(cache_folder().absolute())


def forget_paths() -> None:
    """Drop the paths of scans that the window remembers, since they may hold a person's name."""
    path, starts = preferences_file(), tuple(f"{key}=".encode() for key in REMEMBERED_PATHS)
    if os.path.isfile(path):  # noqa: PTH113 (never raises)
        lines = path.read_bytes().splitlines(keepends=True)
        if (kept := [line for line in lines if not line.startswith(starts)]) != lines:
            path.write_bytes(b"".join(kept))


def _private(kind: str, usual: Path) -> Path:
    home = os.environ.get("FACEVIEWER_HOME")
    folder = Path(home, kind) if home else usual
    with contextlib.suppress(OSError):  # only those who write there need it
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder
