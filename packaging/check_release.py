"""Run every check of a release in turn, even after one fails. Arguments go to the benchmarks.

    python3.11 packaging/check_release.py --data FOLDER

It takes hours, and the benchmarks need the machine to themselves.
"""

import subprocess
import sys

import environment

if __name__ == "__main__":
    python = environment.set_up("test", "lint", "benchmark")
    steps = [
        ["packaging/check_wheel.py"],
        ["packaging/check_lowest.py"],
        ["packaging/build_bundle.py"],
        ["packaging/check_install.py", "dist/faceviewer/faceviewer"],
        ["-m", "benchmarks", *sys.argv[1:]],
    ]
    failed = []
    for step in steps:
        print(f"== {' '.join(step)}", flush=True)
        if subprocess.call([python, *step], cwd=environment.ROOT):
            failed.append(" ".join(step))
    sys.exit(f"These failed: {', '.join(failed)}" if failed else 0)
