"""Run the tests with the lowest version of each dependency that pyproject.toml allows.

Use the oldest supported Python, which those versions have wheels for. Arguments go to pytest.

    python3.11 packaging/check_lowest.py
"""

import os
import subprocess
import sys

import environment
import system_libraries

if __name__ == "__main__":
    system_libraries.ensure(window=True, virtual_display=True, realsense=True)
    folder = environment.ROOT / "build" / "lowest"
    python = environment.create(folder)
    environment.run(python, "-m", "pip", "install", "--quiet", "uv")
    install = ["pip", "install", "--python", str(python), "--upgrade", "--only-binary", ":all:"]
    install += ["--no-binary", "pyeer"]  # It has no wheel, and needs no compiler.
    lowest = ["--resolution", "lowest-direct", "--editable", ".[test]"]
    environment.run(python, "-m", "uv", *install, *lowest)
    os.environ["NUMBA_CACHE_DIR"] = str(folder / "numba")  # apart from the newest numba's
    command = environment.on_virtual_display([python, "-m", "pytest", *sys.argv[1:]])
    sys.exit(subprocess.call(command, cwd=environment.ROOT))
