"""Simulated suites for the benchmarks, made once and kept in a folder."""

from __future__ import annotations

import argparse
import csv
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.real_frames import ARCHIVE, unpack


def arguments(description: str | None) -> argparse.ArgumentParser:
    """Return a parser of the options that every benchmark takes."""
    parser = argparse.ArgumentParser(description=description)
    kept = Path(tempfile.gettempdir(), "faceviewer-benchmarks")
    parser.add_argument("--data", type=Path, default=kept, help="where generated inputs are kept")
    parser.add_argument("--quick", action="store_true", help="small sizes, as a smoke test")
    return parser


def arguments_in_parts(description: str | None) -> argparse.ArgumentParser:
    """Return that parser for a benchmark of two parts; only `speed` needs an idle machine."""
    parser = arguments(description)
    parser.add_argument("--only", choices=("accuracy", "speed"))
    return parser


def accuracy_options(parser: argparse.ArgumentParser, real_scans: Path) -> argparse.Namespace:
    """Parse with the options of the benchmarks that read the real scans."""
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--real", type=Path, default=real_scans, help="the real scans' folder")
    return parser.parse_args()


def suite(
    data: Path, name: str, seed: int = 0, subjects: int | None = None, population: str = "usual"
) -> Path:
    """Return the folder of a simulated database of laser scans."""
    return _simulated("make_scans", data, name, seed, subjects, population)


def frames(data: Path, camera: str, seed: int, subjects: int, population: str) -> Path:
    """Return the folder of a simulated camera's frames."""
    return _simulated("make_frames", data, camera, seed, subjects, population)


def clips(data: Path, camera: str, seed: int, subjects: int, population: str, *shots: str) -> Path:
    """Return the folder of a simulated camera's clips, of 20 frames each."""
    options = "--frames", 20, "--shots", *shots
    return _simulated("make_frames", data, camera, seed, subjects, population, *options)


def real_frames(data: Path) -> Path:
    """Return the folder of the real people's frames."""
    if not (data / "real-people" / "truth.csv").exists():
        unpack(ARCHIVE, data / "real-people")
    return data / "real-people"


def _simulated(
    module: str,
    data: Path,
    name: str,
    seed: int,
    subjects: int | None,
    population: str,
    *options: object,
) -> Path:
    """The `population` is one of `unusual.POPULATIONS`, or "second" for the other face model."""
    label = "-".join(
        str(part)
        for part in (f"{name}{seed}", "-".join(map(str, options[3:])), subjects, population)
        if part
    )
    folder, model = data / label.removesuffix("-usual"), data / "second-population.npz"
    if not (folder / "truth.csv").exists():
        if population == "second" and not model.exists():
            data.mkdir(parents=True, exist_ok=True)
            simulate("second_population", model)
        people = ["--model", model] if population == "second" else ["--population", population]
        simulate(
            module, name, folder, "--seed", seed, "--subjects", subjects or 0, *people, *options
        )
    return folder


def simulate(module: str, *options: object) -> None:
    command = [sys.executable, "-m", f"benchmarks.scanner.{module}", *map(str, options)]
    subprocess.run(command, check=True, stdout=sys.stderr)


def truth_of(folder: Path) -> list[dict[str, str]]:
    with (folder / "truth.csv").open(newline="") as stream:
        return list(csv.DictReader(stream))
