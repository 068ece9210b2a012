"""Run every check of a release, even after one fails. Arguments go to the benchmarks.

    python3.11 packaging/check_release.py --data FOLDER

It takes hours. Accuracy is measured while the packages are checked, and speed afterwards, when
nothing else should run. The benchmarks' tables are written to build/accuracy.md and speed.md.
"""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import environment

PACKAGE_CHECKS = (
    ["packaging/check_wheel.py"],
    ["packaging/check_lowest.py"],
    ["packaging/build_bundle.py"],
    ["packaging/check_install.py", "dist/faceviewer/faceviewer"],
)


def check_package(python: Path, step: list[str]) -> bool:
    print(f"== {' '.join(step)}", flush=True)
    return subprocess.call([python, *step], cwd=environment.ROOT) == 0


def benchmark(python: Path, part: str, *prefix: str) -> bool:
    command = [*prefix, python, "-m", "benchmarks", "--only", part, *sys.argv[1:]]
    with (environment.ROOT / "build" / f"{part}.md").open("w") as tables:
        return subprocess.call(command, cwd=environment.ROOT, stdout=tables) == 0


if __name__ == "__main__":
    python = environment.set_up("test", "lint", "benchmark")
    (environment.ROOT / "build").mkdir(exist_ok=True)
    with ThreadPoolExecutor() as threads:
        # At a low priority, since the tests of the window wait only so long.
        accuracy = threads.submit(benchmark, python, "accuracy", "nice")
        passed = {" ".join(step): check_package(python, step) for step in PACKAGE_CHECKS}
    passed["accuracy"] = accuracy.result()
    passed["speed"] = benchmark(python, "speed")
    failed = [name for name, has_passed in passed.items() if not has_passed]
    sys.exit(f"These failed: {', '.join(failed)}" if failed else 0)
