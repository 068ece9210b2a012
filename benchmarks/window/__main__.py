"""Time the window against its targets, and against a bare pyvistaqt window.

python -m benchmarks.window [--quick] [--only launch sizes features browser memory]
"""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from statistics import median
from typing import Any

import psutil

from benchmarks.data import arguments
from benchmarks.report import table
from benchmarks.window.inputs import DIFFERENT_FACES, crowd, scans_of_size

CALL = """
import json, pkgutil, sys
function, arguments = json.loads(sys.argv[1])
print(json.dumps(pkgutil.resolve_name(f"benchmarks.window.{function}")(*arguments)))
"""
SCREEN = "-screen 0 1366x768x24"
MAIN_SIZE = 300_000
Row = tuple[object, ...]


class Bench:
    def __init__(self, data: Path, scratch: Path, quick: bool) -> None:
        self.data, self.scratch, self.quick = data, scratch, quick
        self.points = 10_000 if quick else MAIN_SIZE
        self.folder = scans_of_size(data, self.points, 4)

    def run(self, function: str, *values: object, home: str = "home", **variables: str) -> Any:
        """Call a function in a fresh process. Its times `..._at` come back from the start."""
        environment = os.environ | {"FACEVIEWER_HOME": str(self.scratch / home)} | variables
        environment.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed copy has its bytecode
        shutil.rmtree(self.scratch / home / "config", ignore_errors=True)
        command = [sys.executable, "-c", CALL, json.dumps([function, values], default=str)]
        start, peak = time.time(), 0
        with psutil.Popen(command, env=environment, stdout=subprocess.PIPE) as child:
            while child.poll() is None:
                with suppress(psutil.NoSuchProcess):
                    peak = max(peak, child.memory_info().rss)
                time.sleep(0.02)
            figures = json.load(child.stdout)
        figures = {k: v - start if k.endswith("_at") else v for k, v in figures.items()}
        return figures | {"peak": peak}

    def launch(self) -> None:
        def rows() -> Iterator[Row]:
            peers = {}
            for points in dict.fromkeys((10_000, self.points)):
                path = min(scans_of_size(self.data, points, 4).iterdir())
                pairs = [
                    (self.run("launch:launch", path), self.run("bare:show", path, 1366, 768, 0))
                    for _ in range(2 if self.quick else 4)
                ][1:]
                ours, bare = (median(p[side]["on_screen_at"] for p in pairs) for side in (0, 1))
                yield f"A scan of {points:,} points analysed", *_against(ours, bare), "1.3 times"
                peers[points] = bare
            fresh = {"home": "first", "NUMBA_CACHE_DIR": str(self.scratch / "numba")}
            for title in ("Very first launch", "Second launch"):
                demo = self.run("launch:launch", **fresh)
                responsive = _against(demo["responsive_at"], peers[10_000])
                yield f"{title}: the starting card", _s(demo["splash_at"]), "", "", "3 s"
                yield f"{title}: window responds", *responsive, "1.3 times"
                yield f"{title}: a face on screen", _s(demo["face_at"]), "", "", "3 s"
                yield f"{title}: it is analysed", _s(demo["on_screen_at"]), "", "", ""
                yield f"{title}: demo complete", _s(demo["complete_at"]), "", "", "15 s"
                yield f"{title}: longest stall", _ms(demo["stall_s"]), "", "", "100 ms"

        table("Launch", ("Measure", "faceviewer", "Bare pyvistaqt", "Ratio", "Target"), rows())

    def sizes(self) -> None:
        sizes, frames = ((10_000,), 5) if self.quick else ((10_000, MAIN_SIZE, 3_000_000), 15)
        columns = []
        for points in sizes:
            folder = scans_of_size(self.data, points, 4 if points <= MAIN_SIZE else 2)
            ours = self.run("sessions:one_size", folder, frames)
            shape = ours["width"], ours["height"], frames if points <= MAIN_SIZE else 3
            bare = self.run("bare:show", min(folder.iterdir()), *shape)
            step = self.run("sessions:stepping", folder)
            columns.append(
                {
                    ("Open, to all overlays", "500 ms at 300,000"): _ms(ours["open_s"]),
                    ("Longest stall while opening", "100 ms"): _ms(ours["stall_s"]),
                    ("Next scan in the browser", ""): _ms(step["next_s"]),
                    ("Iso-depth slider, to the screen", "33 ms"): _ms(ours["depth_s"]),
                    ("Pose slider, to the screen", "33 ms"): _ms(ours["nudge_s"]),
                    ("Frame while turning, all overlays", ""): _ms(ours["frame_s"]),
                    ("The same with no overlays", ""): _ms(ours["plain_frame_s"]),
                    ("Frame of bare pyvistaqt", ""): _ms(bare["frame_s"]),
                    ("All overlays over bare", "1.3"): f"{ours['frame_s'] / bare['frame_s']:.2f}",
                    ("Peak memory", ""): _mb(ours["peak"]),
                    ("Peak memory of bare pyvistaqt", ""): _mb(bare["peak"]),
                }
            )
        header = ("Measure", *(f"{points:,} points" for points in sizes), "Target")
        rows = ((key[0], *(column[key] for column in columns), key[1]) for key in columns[0])
        table("The window by size of scan", header, rows)

    def features(self) -> None:
        figures = (
            self.run("sessions:features", self.folder)
            | self.run("sessions:demo_features")
            | self.run("sessions:reviewed_project", crowd(self.data, 100 if self.quick else 10_000))
        )
        del figures["peak"]
        rows = ((title, *map(_ms, pair)) for title, pair in figures.items())
        title = f"First use of each feature, on {self.points:,} points and then on the demo"
        table(title, ("Feature", "Time", "Longest stall (target 100 ms)"), rows)

    def browser(self) -> None:
        def row(count: int) -> Row:
            got = self.run("sessions:browsing", crowd(self.data, count), home=f"crowd {count}")
            brief = (_ms(got[name]) for name in ("stall_s", "scroll_s", "sort_s", "find_s"))
            return f"{count:,}", _s(got["listed_s"]), _s(got["done_s"]), *brief, _mb(got["peak"])

        header = (
            "Scans",
            "Listed",
            "All done",
            "Stall (target 100 ms)",
            "Scroll",
            "Sort",
            "Find",
            "Peak memory",
        )
        title = f"The browser (links to {DIFFERENT_FACES} faces, so most analyses are cached)"
        table(title, header, map(row, (100,) if self.quick else (1000, 10_000)))

    def memory(self) -> None:
        count, folder = 20 if self.quick else 200, scans_of_size(self.data, 10_000, DIFFERENT_FACES)
        weights = self.run("sessions:in_turn", folder, count)
        header = [f"After {number} scans" for number in (count // 10, count // 2, count)]
        row = [_mb(weights[moment]) for moment in ("early", "half", "late")]
        table("Memory when opening scans in turn", header, [row])


def _s(seconds: float) -> str:
    return f"{seconds:.2f} s"


def _ms(seconds: float) -> str:
    return f"{1000 * seconds:,.0f} ms"


def _mb(size: float) -> str:
    return f"{size / 1e6:,.0f} MB"


def _against(ours_s: float, bare_s: float) -> Row:
    return _s(ours_s), _s(bare_s), f"{ours_s / bare_s:.2f}"


def main() -> None:
    parts = ("launch", "sizes", "features", "browser", "memory")
    parser = arguments(__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    options = parser.parse_args()
    if sys.platform == "linux" and not {"DISPLAY", "WAYLAND_DISPLAY"} & set(os.environ):
        again = [sys.executable, "-m", "benchmarks.window", *sys.argv[1:]]
        sys.exit(subprocess.run(["xvfb-run", "-a", "-s", SCREEN, *again]).returncode)
    with tempfile.TemporaryDirectory() as scratch:
        state = Bench(options.data, Path(scratch), options.quick)
        for part in options.only:
            getattr(state, part)()


if __name__ == "__main__":
    main()
