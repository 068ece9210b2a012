"""Run every benchmark in turn, and print their tables."""

from __future__ import annotations

import platform
import subprocess
import sys

from benchmarks.data import arguments
from faceviewer import __version__
from faceviewer.pipeline.pool import core_count

NAMES = (
    "real_people", "cameras", "registration", "recognition", "repairs", "contradictions",
    "texture", "fusion", "tracking", "plugins", "verification", "correspondence", "icp",
    "evaluation_speed", "reading", "scaling", "large_gallery", "window", "presenting",
)  # fmt: skip


def main() -> None:
    options = arguments(__doc__).parse_args()
    shared = ["--data", str(options.data), *["--quick"] * options.quick]
    machine = f"{platform.system()} {platform.machine()}, {core_count()} cores"
    print(f"# faceviewer {__version__} on {machine}, Python {platform.python_version()}")
    failed = []
    for name in NAMES:
        print(f"\n## {name}", flush=True)
        if subprocess.run([sys.executable, "-m", f"benchmarks.{name}", *shared]).returncode:
            failed.append(name)
    sys.exit(f"These failed: {', '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main()
