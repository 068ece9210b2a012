"""The bundle's entry point. Worker processes start here too, and `main` hands them over."""

import os
import sys

if __name__ == "__main__":
    for name in ("stdout", "stderr"):  # A windowed program on Windows has neither.
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, "w", encoding="utf-8"))  # noqa: PTH123, SIM115

    from faceviewer import __version__
    from faceviewer.cli import main
    from faceviewer.core.folders import cache_folder

    # Compiled loops must not be kept inside the bundle, which may be read-only or signed.
    os.environ.setdefault("NUMBA_CACHE_DIR", str(cache_folder() / "compiled" / __version__))
    # PyInstaller gives matplotlib a new folder each time, so it would list the fonts each time.
    os.environ["MPLCONFIGDIR"] = str(cache_folder() / "matplotlib")
    main()
