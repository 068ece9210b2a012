"""Install this checkout afresh from its git URL, and then from a wheel; check each from outside.

Only what is committed gets in.
"""

import sys
import tempfile
from pathlib import Path

import environment

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        python = environment.create(Path(name, "environment"))
        pip, source = (python, "-m", "pip", "--quiet"), f"git+{environment.ROOT.as_uri()}"
        check = sys.executable, "packaging/check_install.py", python.with_name("faceviewer")
        environment.run(*pip, "install", source)
        environment.run(*check)
        environment.run(*pip, "uninstall", "--yes", "faceviewer")
        environment.run(*pip, "wheel", "--no-deps", "-w", name, source)
        environment.run(*pip, "install", *Path(name).glob("*.whl"))
        environment.run(*check)
