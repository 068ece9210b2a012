"""Virtual environments for the scripts in this folder, which need only the standard library."""

from __future__ import annotations

import hashlib
import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
OLDEST_PYTHON = (3, 11)

if sys.version_info < OLDEST_PYTHON:
    sys.exit("faceviewer needs Python 3.11 or later, and this is " + sys.version.split()[0] + ".")


def python_in(folder: Path) -> Path:
    return folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def create(folder: Path) -> Path:
    """Return the Python of the environment in `folder`, making it if there is none."""
    python = python_in(folder)
    if not python.exists() or subprocess.run([python, "-m", "pip"], capture_output=True).returncode:
        run(sys.executable, "-m", "venv", folder)
    return python


def set_up(*extras: str) -> Path:
    """Install the checkout into .venv, unless that is up to date, and return its Python."""
    folder = ROOT / ".venv"
    state = hashlib.sha256(bytes(ROOT) + (ROOT / "pyproject.toml").read_bytes()).hexdigest()
    marks = [folder / f"installed-{name}" for name in ("app", *extras)]
    if not python_in(folder).exists() or any(
        not m.exists() or m.read_text() != state for m in marks
    ):
        print(f"Installing into {folder}. The first time takes a few minutes.", file=sys.stderr)
        target = f".[{','.join(extras)}]" if extras else "."
        run(create(folder), "-m", "pip", "install", "--quiet", "--editable", target)
        for mark in marks:
            mark.write_text(state)
    return python_in(folder)


def on_virtual_display(command: Sequence[str | Path]) -> list[str | Path]:
    """On Linux, wrap a command so that its windows open on a display of their own."""
    if sys.platform != "linux":
        return list(command)
    software = ["env", "-u", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM=xcb", "LIBGL_ALWAYS_SOFTWARE=1"]
    return [*software, "xvfb-run", "-a", "-s", "-screen 0 1920x1200x24", *command]


def run(*command: str | Path) -> None:
    """Run a step in the checkout, and stop if it fails. Standard output is kept for the app."""
    if status := subprocess.run(command, cwd=ROOT, stdout=sys.stderr).returncode:
        sys.exit(f"This failed with status {status}: {' '.join(map(str, command))}")
