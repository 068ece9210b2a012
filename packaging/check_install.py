"""Check a built or installed faceviewer from outside: its manual, demo, formats and a batch.

    python3 packaging/check_install.py dist/faceviewer/faceviewer [--keep FOLDER]

It runs in an empty folder with a home of its own, and with no Python or checkout on its paths.
"""

from __future__ import annotations

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import environment
import system_libraries

WORKSPACES = ("inspect", "recognise", "evaluate", "present")
KEPT_VARIABLES = ("SYSTEMROOT", "TEMP", "TMP", "LANG")
PATIENCE_S = 600
REAL_SCAN = environment.ROOT.parent / "shared" / "real_scans" / "meshmonk_demo_face.obj"


class Installed:
    def __init__(self, program: Path, folder: Path) -> None:
        self.program, self.folder = program, folder
        self.variables = {name: os.environ[name] for name in KEPT_VARIABLES if name in os.environ}
        self.variables |= dict.fromkeys(("HOME", "USERPROFILE", "FACEVIEWER_HOME"), str(folder))
        self.variables["PATH"] = os.defpath
        self.most_workers = 0

    def run(
        self,
        *arguments: str | Path,
        window: bool = False,
        status: tuple[int, ...] = (0,),
        inside: Path | None = None,
    ) -> str:
        command = [self.program, *arguments]
        command = environment.on_virtual_display(command) if window else command
        output, deadline = self.folder / "output.txt", time.monotonic() + PATIENCE_S
        with output.open("w") as file:
            process = subprocess.Popen(
                command, cwd=inside or self.folder, env=self.variables, stdout=file
            )
        self.most_workers = 0
        while process.poll() is None and time.monotonic() < deadline:
            self.most_workers = max(self.most_workers, _workers_of(process.pid))
            time.sleep(0.1)
        process.kill()
        require(process.wait() in status, f"{arguments} ended with status {process.returncode}")
        return output.read_text(encoding="utf-8")


def _workers_of(pid: int) -> int:
    """Count a process's spawned workers, on Linux."""
    count = 0
    for folder in Path("/proc").glob("[0-9]*"):
        try:
            is_child = f"PPid:\t{pid}\n" in (folder / "status").read_text()
            count += is_child and b"--multiprocessing-fork" in (folder / "cmdline").read_bytes()
        except OSError:
            continue  # It has ended.
    return count


def require(holds: object, otherwise: str) -> None:
    if not holds:
        sys.exit(f"Failed: {otherwise}")


def check_demo(app: Installed) -> None:
    for workspace in WORKSPACES:
        picture = app.folder / f"{workspace}.png"
        app.run("--workspace", workspace, "--screenshot", picture, window=True)
        require(picture.stat().st_size > 30_000, f"{picture} is nearly blank")
    print(f"The demo is drawn in {len(WORKSPACES)} workspaces.")


def check_real_scan(app: Installed) -> None:
    if not REAL_SCAN.is_file():
        print(f"Skipped: there is no real scan at {REAL_SCAN}.")
        return
    picture = app.folder / "real.png"
    app.run(REAL_SCAN, "--screenshot", picture, window=True)
    require(picture.stat().st_size > 30_000, f"{picture} is nearly blank")
    found = json.loads(app.run("inspect", REAL_SCAN, "--json"))
    require(found["status"] == "ok" and all(found["keypoints"]), f"{REAL_SCAN} is not registered")
    print("A real scan is drawn, and has its nine keypoints.")


def check_formats(app: Installed) -> None:
    """The samples are too small to be faces, so each must fail, but later than in reading."""
    samples = app.folder / "formats"
    environment.run(environment.set_up("test", "lint"), "-m", "tests.io.samples", samples)
    files = sorted(path for path in samples.iterdir() if path.suffix != ".json")
    results = list(map(json.loads, app.run("inspect", "--json", *files, status=(1,)).splitlines()))
    require(len(results) == len(files), "some samples were passed over")
    failures = [p for r in results for p in r["problems"] if p["severity"] == "failed"]
    unread = [failure["message"] for failure in failures if failure["stage"] == "reading"]
    require(not unread, "\n".join(unread))
    print(f"{len(files)} samples of {len({file.suffix.lower() for file in files})} endings open.")


def check_batch(app: Installed) -> None:
    gallery = next(app.folder.glob("cache/demo/*/gallery"))
    options = ("--json", "--no-cache", "--workers", "2", "--out", "results")
    probes = gallery.with_name("probes")  # Some are made to fail.
    figures = json.loads(app.run("evaluate", gallery, probes, *options, status=(0, 1)))
    require(figures["rank1"] > 0.8, f"rank-1 on the demo is {figures['rank1']}")
    require(sys.platform != "linux" or app.most_workers >= 2, "the batch started no workers")
    print(f"A batch on 2 workers gives rank-1 {figures['rank1']:.2f} on the demo.")
    for name in ("report.html", "plots/cmc.png", "plots/cmc.svg", "plots/cmc.pdf"):
        require((app.folder / "results" / name).is_file(), f"{name} was not exported")
    print("The report and its plots are exported.")
    scan = next(gallery.glob("*/*.ply"))
    app.run("enroll", "people.db", gallery)
    found = json.loads(app.run("identify", "people.db", scan, "--json"))
    require(found["candidates"][0]["subject"] == scan.parent.name, f"{scan} is not identified")
    print("A gallery file is written and searched.")


def check_manual(app: Installed) -> None:
    pages = {Path(line.split("  ")[-1].strip()) for line in app.run("manual").splitlines()[1:]}
    folder, source = (
        next(p.parent for p in pages if p.name == "window.md"),
        environment.ROOT / "docs",
    )
    wanted = [*source.glob("*.md"), *source.glob("pictures/*"), source / ".." / "CREDITS.md"]
    missing = [file.name for file in wanted if not (folder / file.relative_to(source)).is_file()]
    require(not missing, f"the manual lacks {', '.join(missing)}")
    print(f"The manual has its {len(pages)} pages, with their pictures.")


def check_compiled_loops_are_kept(app: Installed) -> None:
    kept, scan = set(app.folder.rglob("*.nbi")), next(app.folder.glob("cache/demo/*/gallery/*/*"))
    app.run("inspect", scan, "--no-cache", inside=scan.parent)
    require(set(app.folder.rglob("*.nbi")) == kept, "loops are compiled again in another folder")
    print("Nothing is compiled twice.")


CHECKS = (
    check_manual,
    check_demo,
    check_real_scan,
    check_formats,
    check_batch,
    check_compiled_loops_are_kept,
)

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("--keep", type=Path, help="a new folder in which to leave the screenshots")
    options = parser.parse_args()
    system_libraries.ensure(window=True, virtual_display=True)
    with tempfile.TemporaryDirectory() as scratch:
        if options.keep:
            options.keep.mkdir(parents=True)
        installed = Installed(options.program.absolute(), Path(options.keep or scratch).absolute())
        for check in CHECKS:
            check(installed)
