"""Build the desktop bundle for this platform into dist/. It needs no Python to run.

python3 packaging/build_bundle.py
"""

import platform
import shutil
import sys
import tarfile
from pathlib import Path

import environment
import system_libraries
from environment import ROOT

RECIPE = ROOT / "packaging" / "bundle"
BUILD = ROOT / "build" / "bundle"
DIST = ROOT / "dist"


def freeze() -> None:
    """Run PyInstaller in an environment of its own, so that no test or lint tool gets in."""
    python = environment.create(BUILD / "environment")
    environment.run(python, "-m", "pip", "install", "--quiet", "--no-compile", ".[bundle]")
    places = ["--distpath", str(DIST), "--workpath", str(BUILD), "--log-level", "WARN"]
    options = ["--noconfirm", "--clean", *places]
    environment.run(python, "-P", "-m", "PyInstaller", *options, RECIPE / "faceviewer.spec")


def pack() -> Path:
    """Add what belongs beside the program, and make one archive of it all."""
    import tomllib  # after `environment` has checked that Python is new enough

    version = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["version"]
    name = f"faceviewer-{version}-{platform.system()}-{platform.machine()}".lower()
    if sys.platform == "darwin":  # Only ditto keeps an app's links and signature.
        archive = DIST / f"{name}.zip"
        environment.run("ditto", "-c", "-k", "--keepParent", DIST / "faceviewer.app", archive)
        return archive
    made = BUILD / "faceviewer"
    beside = [ROOT / "LICENSE", ROOT / "CREDITS.md", made / "THIRD-PARTY-LICENCES.txt"]
    if sys.platform == "linux":
        beside += [
            made / "faceviewer.png",
            RECIPE / "faceviewer.desktop",
            RECIPE / "add-to-menu.sh",
        ]
    for file in beside:
        shutil.copy(file, DIST / "faceviewer")
    if sys.platform == "win32":
        return Path(shutil.make_archive(str(DIST / name), "zip", DIST, "faceviewer"))
    with tarfile.open(DIST / f"{name}.tar.gz", "w:gz", compresslevel=4) as tar:  # 9 takes minutes
        tar.add(DIST / "faceviewer", "faceviewer", filter=_unowned)
    return DIST / f"{name}.tar.gz"


def _unowned(member: tarfile.TarInfo) -> tarfile.TarInfo:
    member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
    return member


if __name__ == "__main__":
    system_libraries.ensure(window=True, virtual_display=False)
    freeze()
    print(pack())
