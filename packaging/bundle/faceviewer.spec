# PyInstaller's recipe for every platform; packaging/build_bundle.py runs it.
# The Windows and macOS branches are untested.
import sys
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files, collect_submodules, copy_metadata

sys.path.insert(0, SPECPATH)
from icon import render_icon
from notices import write_notices

# Readers, workspaces and PyVista's parts are imported by name, which PyInstaller cannot follow.
by_name = [
    *collect_submodules("faceviewer"),
    *collect_submodules("pyvista", lambda name: not name.startswith(("pyvista.ext", "pyvista.trame"))),
    *collect_submodules("vtkmodules", lambda name: name.startswith(("vtkmodules.vtk", "vtkmodules.util"))),
]
# Numba keeps a compiled loop under its source file's path, so these are shipped as source.
package = Path(str(files("faceviewer")))
with_loops = [
    ".".join(file.relative_to(package.parent).with_suffix("").parts)
    for file in package.rglob("*.py")
    if b"faceviewer.core.compiled import" in file.read_bytes()
]
analysis = Analysis(
    ["main.py"],
    hiddenimports=by_name,
    datas=collect_data_files("faceviewer") + copy_metadata("faceviewer")
    + collect_data_files("matplotlib_fontja") + copy_metadata("matplotlib-fontja"),
    hooksconfig={"matplotlib": {"backends": ["Agg", "PDF", "SVG"]}},
    excludes=["tkinter", "readline", "pytest", "IPython"],
    module_collection_mode=dict.fromkeys(with_loops, "py"),
)
if sys.platform == "linux":
    # The user's graphics driver and fonts need the user's own copies of these.
    from_the_host = ("libstdc++.so", "libgcc_s.so", "libfontconfig.so", "libX11.so", "libX11-xcb.so")
    analysis.binaries = [b for b in analysis.binaries if not b[0].startswith(from_the_host)]

icon = render_icon(Path(workpath, "faceviewer.png"))
notices = write_notices(Path(workpath, "THIRD-PARTY-LICENCES.txt"), analysis.pure + analysis.binaries)
analysis.datas += [(file.name, str(file), "DATA") for file in (icon, notices)]

modules = PYZ(analysis.pure)


def program(name, console):
    own_icon = None if sys.platform == "linux" else str(icon)
    return EXE(modules, analysis.scripts, name=name, console=console, icon=own_icon, exclude_binaries=True)


programs = [program("faceviewer", console=sys.platform == "linux")]
if sys.platform == "win32":
    programs.append(program("faceviewer-cli", console=True))
folder = COLLECT(*programs, analysis.binaries, analysis.datas, name="faceviewer")
if sys.platform == "darwin":
    BUNDLE(
        folder,
        name="faceviewer.app",
        icon=str(icon),
        version=version("faceviewer"),
        info_plist={"NSHighResolutionCapable": True},
    )
