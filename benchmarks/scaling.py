"""Time the commands and the API, with peak memory, as scans, galleries and clips grow.

Each command has a process of its own and no cache; the API is timed in one more, once warm.
"""

from __future__ import annotations

import json
import math
import statistics
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import cycle, islice, pairwise
from pathlib import Path

import numpy as np

import faceviewer as fv
from benchmarks.data import arguments, suite
from benchmarks.processes import empty_home, measured
from benchmarks.report import table
from benchmarks.scanner.heads import EXPRESSIONS, Population
from benchmarks.scanner.make_scans import write_ply
from benchmarks.scanner.rangefinder import Sensor, measure, triangulate
from faceviewer.datasets.simulated_camera import SimulatedCamera
from faceviewer.gallery.members import template_kind
from faceviewer.matching.function import get_matcher

POINTS, PEOPLE = (10_000, 300_000, 3_000_000), (30, 1_000, 10_000)
FRAMES = (30, 300)
SEED, SUBJECTS, PROBES = 3, 30, 10
FIELD_MM = (300, 320)
BY_SCAN_ALONE = ("API `read_scan`", "API `analyse`", "API `dense_mesh`", "API `compare`")

Results = dict[str, tuple[float, float]]  # seconds and peak megabytes, by what was measured


def scan_of(data: Path, count: int) -> Path:
    """Scan one simulated head finely enough to give about `count` points."""
    path = data / f"head{SEED}-{count}.ply"
    if not path.exists():
        people, rng = Population(), np.random.default_rng(SEED)
        sitting = {"strength": 0.5, "pose": (10, -5, 3), "occluder": ""}
        head = people.sitting(people.person(rng), rng, expression=EXPRESSIONS["smile"], **sitting)
        seen = np.isfinite(measure(head, Sensor(1.0, 0.2, FIELD_MM), rng)[..., 2]).sum()
        spacing = math.sqrt(seen / count)
        grid = measure(head, Sensor(spacing, 0.2, FIELD_MM), rng)
        write_ply(path.with_suffix(".part"), *triangulate(grid, max(6 * spacing, 4)))
        path.with_suffix(".part").replace(path)
    return path


def fill_gallery(path: Path, scans: Path, people: int) -> None:
    """Enrol the scans again and again under new names, which fills the matcher's short list."""
    kind, matcher = template_kind(fv.Settings()), get_matcher(fv.Settings())
    results = fv.analyse_files(fv.find_scans(scans), templates=True, faces=True)
    stock = [(r, {kind: matcher.compacted(r.template)}) for r in results if r.template]
    fv.GalleryFile(path, create=True).add(
        [
            (replace(r, subject=f"s{n:04d}", key=f"{n:032x}", signatures=()), templates, False)
            for n, (r, templates) in enumerate(islice(cycle(stock), people), 1)
        ]
    )


def commands(lines: dict[str, Sequence[object]]) -> Results:
    runs = {name: measured("faceviewer", *name.split(), *rest) for name, rest in lines.items()}
    return {f"`{name}`": (run.seconds, run.peak_mb) for name, run in runs.items()}


def api(gallery: Path, *scans: Path) -> Results:
    run = measured("benchmarks.scaling", "--api", gallery, *scans)
    return {name: (seconds, run.peak_mb) for name, seconds in json.loads(run.output).items()}


def time_api(gallery_file: str, *scans: str) -> None:
    """Print median seconds. The first scan is taken twice, since its first run loads the code."""
    times: dict[str, list[float]] = {}

    def timed(name: str, function: Callable, *values: object) -> object:
        start = time.perf_counter()
        result = function(*values)
        times.setdefault(name, []).append(time.perf_counter() - start)
        return result

    def search(path: str) -> fv.Analysis:
        analysis = timed("API `analyse`", fv.analyse, timed("API `read_scan`", fv.read_scan, path))
        timed("API `identify`, analysed", lambda: gallery.identify(fv.Face.of(analysis)))
        return analysis

    fv.analyse(fv.read_scan(scans[0]))
    gallery = timed("API `open_gallery`", fv.open_gallery, gallery_file)
    for path in scans:
        analysis = timed("API, file to name", search, path)
        timed("API `dense_mesh`", fv.dense_mesh, analysis)
        timed("API `compare`", fv.compare, analysis, analysis)
    print(json.dumps({name: statistics.median(seconds) for name, seconds in times.items()}))


def by_points(scan: Path, gallery: Path, scratch: Path) -> Results:
    out = scratch / scan.stem
    lines = {
        "inspect": [scan],
        "identify": [gallery, scan],
        "enroll": [out / "new.gallery", scan],
        "export": [scan, "--out", out],
        "export --parts mesh": [scan, "--out", out],
        "landmarks": [scan, "--out", out / "landmarks"],
    }
    results = commands({name: [*rest, "--no-cache"] for name, rest in lines.items()})
    results |= commands({"compare": [scan, scan]})
    results |= api(gallery, scan, scan, scan)
    del results["API `open_gallery`"]
    return results


def by_people(gallery: Path, probes: Path) -> Results:
    some = fv.find_scans(probes)[:PROBES]
    results = api(gallery, *some)
    results = {name: each for name, each in results.items() if name not in BY_SCAN_ALONE}
    lines = {
        "identify": [gallery, some[0], "--no-cache"],
        "evaluate": [gallery, probes, "--no-cache"],
        "enroll": [gallery, some[0], "--no-cache"],
        "gallery list": [gallery],
        "gallery rename": [gallery, "s0002", "Renamed"],
        "gallery remove": [gallery, "Renamed"],
    }
    return commands(lines) | results


def by_frames(frames: int, gallery: Path, scratch: Path) -> Results:
    with SimulatedCamera(0, paced=False) as camera:
        fv.record(camera, clip := scratch / f"clip{frames}", frames=frames)
    return commands({"track": [clip], "identify": [gallery, clip, "--no-cache"]})


def report(title: str, sizes: Sequence[int], columns: list[Results]) -> None:
    def growth(values: Sequence[float]) -> str:
        steps = pairwise(zip(sizes, values, strict=True))
        return f"{max((b / a) ** (1 / math.log10(n / m)) for (m, a), (n, b) in steps):.1f}"

    rows = []
    for name in columns[0]:
        seconds, peaks = zip(*(column[name] for column in columns), strict=True)
        cells = (f"{s:.3g} s, {mb:,.0f} MB" for s, mb in zip(seconds, peaks, strict=True))
        rows.append([name, *cells, f"{growth(seconds)}, {growth(peaks)}"])
    worst = "Worst growth for ten times the input: time, memory"
    table(title, ["", *(f"{size:,}" for size in sizes), worst], rows)


def main() -> None:
    options = arguments(__doc__).parse_args()
    points, people = (sizes[: 2 if options.quick else None] for sizes in (POINTS, PEOPLE))
    runs = [measured("faceviewer", "--help") for _ in range(5)]
    seconds = statistics.median(run.seconds for run in runs)
    table("Starting", ["Command", "Seconds"], [["`faceviewer --help`", f"{seconds:.2f}"]])

    folder = suite(options.data, "frgc", SEED, SUBJECTS)
    with empty_home(options.data) as scratch:
        galleries = [scratch / f"{count}.gallery" for count in people]
        for gallery, count in zip(galleries, people, strict=True):
            fill_gallery(gallery, folder / "gallery", count)
        scans = [scan_of(options.data, count) for count in points]
        report(
            "By points in the scan", points, [by_points(s, galleries[0], scratch) for s in scans]
        )
        report(
            "By people in the gallery", people, [by_people(g, folder / "probes") for g in galleries]
        )
        report("By frames in a clip", FRAMES, [by_frames(n, galleries[0], scratch) for n in FRAMES])


if __name__ == "__main__":
    if sys.argv[1:2] == ["--api"]:
        time_api(*sys.argv[2:])
    else:
        main()
