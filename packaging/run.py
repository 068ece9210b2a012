"""Set faceviewer up if need be, and open it. Any arguments are passed on.

python3 packaging/run.py [SCAN]
"""

import os
import subprocess
import sys

import environment
import system_libraries

WINDOWLESS = {
    "inspect", "enroll", "identify", "evaluate", "export", "landmarks", "fit-model", "settings",
    "gallery", "cache", "corrections", "--help", "-h", "--version",
}  # fmt: skip

if __name__ == "__main__":
    arguments = sys.argv[1:]
    system_libraries.ensure(window=WINDOWLESS.isdisjoint(arguments[:1]), virtual_display=False)
    command = [str(environment.set_up()), "-P", "-m", "faceviewer", *arguments]
    if os.name == "nt":
        sys.exit(subprocess.call(command))
    os.execv(command[0], command)
