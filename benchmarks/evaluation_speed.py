"""Time an all-pairs evaluation from files, and a search of a large gallery file.

    python -m benchmarks.evaluation_speed pairs FOLDER     # 4,007 scans: 10 minutes, 4 GB
    python -m benchmarks.evaluation_speed search FOLDER    # 10,000 people: 0.25 s, 2 GB

A FOLDER that does not exist is first filled by the simulated FRGC scanner, which takes 9 GB for
4,007 scans. Each run has a process and an empty cache of its own. Memory is the peak of that
process and its workers together, read from /proc, so it needs Linux.
"""

from __future__ import annotations

import argparse
import contextlib
import csv
import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path

import faceviewer as fv

SCANS_A_SUBJECT = 3
SEARCHES = 20


def measured(*arguments: object) -> tuple[dict, float, float]:
    """Run a module. Return the JSON that it prints, its seconds, and its peak gigabytes."""
    with tempfile.TemporaryFile() as output:
        start, peak = time.perf_counter(), 0
        process = subprocess.Popen([sys.executable, "-m", *map(str, arguments)], stdout=output)
        while process.poll() is None:
            peak = max(peak, resident_bytes(process.pid))
            time.sleep(0.05)
        if process.returncode not in (0, 1):
            raise SystemExit(process.returncode)
        output.seek(0)
        return json.load(output), time.perf_counter() - start, peak / 1e9


def resident_bytes(pid: int) -> int:
    with contextlib.suppress(OSError):
        pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
        lists = Path(f"/proc/{pid}/task").glob("*/children")
        children = [int(child) for listed in lists for child in listed.read_text().split()]
        return pages * os.sysconf("SC_PAGE_SIZE") + sum(map(resident_bytes, children))
    return 0


def time_all_pairs(scans: list[fv.LabelledScan], matcher: str, scratch: Path) -> None:
    manifest = scratch / "manifest.csv"
    with manifest.open("w", newline="") as file:
        rows = [(scan.path.absolute(), scan.subject) for scan in scans]
        csv.writer(file).writerows([("file", "subject"), *rows])
    command = ("evaluate", manifest, "--protocol", "leave-one-out", "--matcher", matcher, "--json")
    for state in ("from files", "from the cache"):
        result, seconds, gigabytes = measured("faceviewer", *command)
        pairs = result["counts"]["genuine_pairs"] + result["counts"]["impostor_pairs"]
        print(
            f"{len(scans):,} scans {state}: {seconds:.1f} s, {gigabytes:.2f} GB, {pairs:,} pairs "
            f"({pairs / seconds:,.0f} a second), rank-1 {result['rank1']:.2%}"
        )


def time_search(scans: list[fv.LabelledScan], people: int, matcher: str, scratch: Path) -> None:
    """Enrol the scans, repeating them under new names until there are enough people."""
    from faceviewer.gallery.file import NewScan
    from faceviewer.gallery.rebuilding import template_kind
    from faceviewer.packed import pack

    settings = fv.Settings(matcher=matcher)
    paths, kind = [scan.path for scan in scans], template_kind(settings)
    stock = [
        (result.summary, pack(result.face.to_arrays()), {kind: pack(result.template)})
        for result in fv.analyse_files(paths[SEARCHES:], settings, templates=True, faces=True)
        if result.face and result.template
    ]
    path = scratch / "people.gallery"
    fv.GalleryFile(path, create=True).add(
        [
            NewScan(f"p{number}", "", replace(summary, key=f"{number:032x}"), face, templates)
            for number, (summary, face, templates) in enumerate(islice(cycle(stock), people))
        ]
    )
    result, _, gigabytes = measured(__spec__.name, "probe", path, matcher, *paths[:SEARCHES])
    print(
        f"{people:,} people in {path.stat().st_size / 1e9:.2f} GB: open in {result['open']:.1f} s;"
        f" a probe takes {result['face']:.3f} s analysed, {result['file']:.3f} s from its file "
        f"(medians); {gigabytes:.2f} GB of memory"
    )


def probe(gallery_file: str, matcher: str, *paths: str) -> None:
    start, settings = time.perf_counter(), fv.Settings(matcher=matcher)
    gallery = fv.open_gallery(gallery_file, settings)
    opened, from_file, from_face = time.perf_counter() - start, [], []
    for path in paths:
        start = time.perf_counter()
        face = fv.Face.of(fv.analyse(fv.read_scan(path), settings))
        analysed = time.perf_counter()
        gallery.identify(face)
        from_file.append(time.perf_counter() - start)
        from_face.append(time.perf_counter() - analysed)
    medians = {"file": statistics.median(from_file), "face": statistics.median(from_face)}
    print(json.dumps({"open": opened} | medians))


def main() -> None:
    if sys.argv[1:2] == ["probe"]:
        probe(*sys.argv[2:])
        return
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("measure", choices=("pairs", "search"))
    parser.add_argument("folder", type=Path)
    parser.add_argument("--scans", type=int, help="default: 4,007 for pairs, 300 for search")
    parser.add_argument("--people", type=int, default=10_000)
    parser.add_argument("--matcher", default="fused")
    options = parser.parse_args()
    count = options.scans or (4007 if options.measure == "pairs" else 300)
    if not options.folder.exists():
        subjects = str(math.ceil(count / SCANS_A_SUBJECT))
        simulate = ["benchmarks.scanner.make_scans", "frgc", options.folder, "--subjects", subjects]
        subprocess.run([sys.executable, "-m", *simulate], check=True)

    scans = sorted(fv.group_scans(options.folder).scans, key=lambda scan: scan.subject)[:count]
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["FACEVIEWER_HOME"] = scratch
        if options.measure == "pairs":
            time_all_pairs(scans, options.matcher, Path(scratch))
        else:
            time_search(scans, options.people, options.matcher, Path(scratch))


if __name__ == "__main__":
    main()
