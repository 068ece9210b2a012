"""Where the app keeps things. Only their owner can read them."""

from __future__ import annotations

import os
from pathlib import Path

import platformdirs


def cache_folder() -> Path:
    """For what can be made again."""
    return _private("cache", platformdirs.user_cache_path("faceviewer", appauthor=False))


def data_folder() -> Path:
    """For users' own work."""
    return _private("data", platformdirs.user_data_path("faceviewer", appauthor=False))


def config_folder() -> Path:
    """For preferences."""
    return _private("config", platformdirs.user_config_path("faceviewer", appauthor=False))


def _private(kind: str, usual: Path) -> Path:
    home = os.environ.get("FACEVIEWER_HOME")
    folder = Path(home, kind) if home else usual
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder
