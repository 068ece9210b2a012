"""VTK's own formats, read by VTK."""

from __future__ import annotations

from pathlib import Path

from faceviewer.io.meshes import make_scan
from faceviewer.scan import Scan


def read(path: Path) -> Scan:
    import pyvista

    mesh = pyvista.read(path).triangulate()
    return make_scan(mesh.points, mesh.regular_faces if mesh.faces.size else None)
