"""Run every benchmark in turn, and print their tables."""

from __future__ import annotations

import platform
import subprocess
import sys
import time

from benchmarks.data import arguments_in_parts
from faceviewer import __version__
from faceviewer.pipeline.pool import core_count

PARTS = {
    "accuracy": (
        "real_people", "cameras", "registration", "recognition", "repairs", "contradictions",
        "texture", "fusion", "tracking", "plugins", "verification", "correspondence",
    ),
    "speed": (
        "registration", "evaluation_speed", "tracking", "correspondence", "reading", "scaling",
        "icp", "large_gallery", "presenting", "window",
    ),
}  # fmt: skip


def main() -> None:
    options = arguments_in_parts(__doc__).parse_args()
    shared = ["--data", str(options.data), *["--quick"] * options.quick]
    machine = f"{platform.system()} {platform.machine()}, {core_count()} cores"
    print(f"# faceviewer {__version__} on {machine}, Python {platform.python_version()}")
    failed = []
    for part in [options.only] if options.only else PARTS:
        for name in PARTS[part]:
            print(f"\n## {name}: {part}", flush=True)
            only = ["--only", part] if all(name in names for names in PARTS.values()) else []
            start = time.monotonic()
            if subprocess.call([sys.executable, "-m", f"benchmarks.{name}", *shared, *only]):
                failed.append(f"{name} ({part})")
            print(f"\nThat took {(time.monotonic() - start) / 60:.1f} minutes.", flush=True)
    sys.exit(f"These failed: {', '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main()
