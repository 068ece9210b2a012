"""Set the tests up if need be, and run them without a display. Any arguments go to pytest.

python3 packaging/run_tests.py [-k NAME]
"""

import subprocess
import sys

import environment
import system_libraries

if __name__ == "__main__":
    system_libraries.ensure(window=True, virtual_display=True, realsense=True)
    command = [environment.set_up("test", "lint"), "-m", "pytest", *sys.argv[1:]]
    sys.exit(subprocess.call(environment.on_virtual_display(command), cwd=environment.ROOT))
