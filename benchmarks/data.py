"""Simulated suites for the benchmarks, made once and kept in a folder."""

from __future__ import annotations

import argparse
import csv
import subprocess
import sys
import tempfile
from pathlib import Path


def arguments(description: str | None) -> argparse.ArgumentParser:
    """Return a parser of the options that every benchmark takes."""
    parser = argparse.ArgumentParser(description=description)
    kept = Path(tempfile.gettempdir(), "faceviewer-benchmarks")
    parser.add_argument("--data", type=Path, default=kept, help="where generated inputs are kept")
    parser.add_argument("--quick", action="store_true", help="small sizes, as a smoke test")
    return parser


def accuracy_options(description: str | None, real_scans: Path) -> argparse.Namespace:
    """Parse those, and the options of the benchmarks that measure accuracy."""
    parser = arguments(description)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--real", type=Path, default=real_scans, help="the real scans' folder")
    return parser.parse_args()


def suite(
    data: Path, name: str, seed: int = 0, subjects: int | None = None, population: str = "usual"
) -> Path:
    """Return the folder of a simulated database."""
    label = "-".join(str(part) for part in (f"{name}{seed}", subjects, population) if part)
    folder = data / label.removesuffix("-usual")
    if not (folder / "truth.csv").exists():
        options = ["--seed", seed, "--subjects", subjects or 0, "--population", population]
        simulate("make_scans", name, folder, *options)
    return folder


def simulate(module: str, *options: object) -> None:
    command = [sys.executable, "-m", f"benchmarks.scanner.{module}", *map(str, options)]
    subprocess.run(command, check=True, stdout=sys.stderr)


def truth_of(folder: Path) -> list[dict[str, str]]:
    with (folder / "truth.csv").open(newline="") as stream:
        return list(csv.DictReader(stream))
