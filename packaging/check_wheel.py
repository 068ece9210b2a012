"""Build a wheel from this checkout's git URL, install it afresh, and check it from outside.

Only what is committed gets in.
"""

import sys
import tempfile
from pathlib import Path

import environment

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        python = environment.create(Path(name, "environment"))
        source = f"git+{environment.ROOT.as_uri()}"
        environment.run(python, "-m", "pip", "wheel", "--quiet", "--no-deps", "-w", name, source)
        environment.run(python, "-m", "pip", "install", "--quiet", *Path(name).glob("*.whl"))
        environment.run(
            sys.executable, "packaging/check_install.py", python.with_name("faceviewer")
        )
