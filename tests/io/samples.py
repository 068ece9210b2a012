"""One small surface, and its bytes in every format. As a program, it fills a folder with them."""

import gzip
import io
import struct
import sys
import tempfile
from pathlib import Path

import lzf
import numpy as np

ROWS, COLUMNS = 4, 5
_row, _column = np.indices((ROWS, COLUMNS))
GRID = np.dstack([1.5 * _column - 3, 7.25 - 1.5 * _row, -1200 + 0.125 * _row * _column])
POINTS = GRID.reshape(-1, 3)
_first = (_row * COLUMNS + _column)[:-1, :-1].ravel()
QUADS = np.stack([_first, _first + COLUMNS, _first + COLUMNS + 1, _first + 1], axis=1)
TRIANGLES = QUADS[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)
MIXED = [*TRIANGLES[:4].tolist(), *QUADS[2:].tolist()]
COLOURS = (np.arange(POINTS.size).reshape(-1, 3) * 4).astype(np.uint8)


def lines(pattern, rows):
    return "".join(pattern % tuple(row) + "\n" for row in np.asarray(rows).tolist())


def sized(faces, ending=""):
    return "".join(" ".join(map(str, [len(face), *face])) + ending + "\n" for face in faces)


def ply(form="binary_little_endian", faces=TRIANGLES, kind="float", count="uchar", newline="\n"):
    header = [
        "ply", f"format {form} 1.0", "comment made for a test", f"element vertex {len(POINTS)}",
        *(f"property {kind} {axis}" for axis in "xyz"),
        *(f"property uchar {name}" for name in ("red", "green", "blue")),
        f"element face {len(faces)}", f"property list {count} int vertex_indices",
        "property uchar flags", "end_header", "",
    ]  # fmt: skip
    if form == "ascii":
        body = lines("%g %g %.3f %d %d %d", np.c_[POINTS, COLOURS]) + sized(faces, " 0")
        return ("\n".join(header) + body).replace("\n", newline).encode()
    order, size = ">" if "big" in form else "<", {"uchar": "B", "int": "i"}[count]
    rows = [
        struct.pack(f"{order}3{kind[0]}3B", *p, *c) for p, c in zip(POINTS, COLOURS, strict=True)
    ]
    rows += [struct.pack(f"{order}{size}{len(f)}iB", len(f), *f, 0) for f in faces]
    return newline.join(header).encode() + b"".join(rows)


def obj(faces=MIXED):
    body = "".join("f " + " ".join(str(i + 1) for i in face) + "\n" for face in faces)
    return (lines("v %g %g %.3f", POINTS) + body).encode()


def binary_stl():
    facets = b"".join(struct.pack("<12fH", 0, 0, 1, *POINTS[t].ravel(), 0) for t in TRIANGLES)
    return b"solid but binary".ljust(80) + struct.pack("<I", len(TRIANGLES)) + facets


def text_stl():
    facet = "facet normal nan 0 1\n outer loop\n%s endloop\nendfacet\n"
    body = "".join(facet % lines("  vertex %e %e %.9E", POINTS[t]) for t in TRIANGLES)
    return f"solid vertex 1\n{body}endsolid".encode()


def frgc(grid=GRID, empty=-999999):
    planes = [~np.isnan(grid[..., 2]), *np.nan_to_num(np.moveaxis(grid, 2, 0), nan=empty)]
    body = "".join(" ".join(f"{v:.3f}" for v in plane.ravel()) + " \n" for plane in planes)
    return f"{len(grid)} rows\n{grid.shape[1]} columns\npixels (flag X Y Z):\n{body}".encode()


def bosphorus(grid=GRID):
    u, v = (_column + 0.5) / COLUMNS, (_row + 0.5) / ROWS
    cells = np.dstack([np.nan_to_num(grid, nan=-1e9), u, v])[::-1].reshape(-1, 5)
    header = struct.pack("<HHdH5sI", ROWS, COLUMNS, -1e9, 5, b"a.png", cells.size)
    return header + cells.T.astype("<f8").tobytes()


def indices(faces):
    return ", -1,\n".join(", ".join(map(str, face)) for face in faces)


COORDINATES = f"point [{lines('%g %g %.3f,', POINTS)}]"


def vrml1(extra=""):
    return (
        "#VRML V1.0 ascii\n# point [ 1 2 3 ]\nSeparator {\n"
        "Transform { translation 0 0 0 scaleFactor 0.5 0.5 0.5 }\nGroup { Separator {\n"
        f"{extra} Coordinate3 {{ {COORDINATES} }}\n"
        f"IndexedFaceSet {{ coordIndex [\n{indices(MIXED)}, -1 ] }} }} }} }}\n"
    ).encode()


def vrml2(transform="", look="", extra=""):
    return (
        '#VRML V2.0 utf8\nWorldInfo { info ["a } # b"] }\nViewpoint { position 0 0 9 }\n'
        f"DEF head Transform {{ children [ Shape {{ {look} geometry IndexedFaceSet {{ solid FALSE\n"
        f"coord Coordinate {{ {COORDINATES} }} coordIndex [{indices(TRIANGLES)}] {extra} }} }} ]\n"
        f"{transform} }}\n"
    ).encode()


def off():
    body = lines("%g %g %.3f %d %d %d 255", np.c_[POINTS, COLOURS]) + sized(MIXED, " 9 9 9")
    return f"COFF\n# a comment\n{len(POINTS)} {len(MIXED)} 0\n{body}".encode()


def pcd(form, rows=1):
    packed = COLOURS.astype("<u4") @ np.array([1 << 16, 1 << 8, 1], "<u4")
    header = (
        "# .PCD v0.7\nVERSION 0.7\nFIELDS x y z rgb\nSIZE 4 4 4 4\nTYPE F F F F\nCOUNT 1 1 1 1\n"
        f"WIDTH {len(POINTS) // rows}\nHEIGHT {rows}\nPOINTS {len(POINTS)}\nDATA {form}\n"
    ).encode()
    if form == "ascii":
        return header + lines("%g %g %.3f %d ", np.c_[POINTS, packed]).encode()
    table = np.c_[POINTS.astype("<f4").view("<u4"), packed]
    if form == "binary":
        return header + table.tobytes()
    squeezed = lzf.compress(table.T.tobytes(), 2 * table.nbytes)
    return header + struct.pack("<II", len(squeezed), table.nbytes) + squeezed


def npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def npz(**arrays):
    file = io.BytesIO()
    np.savez_compressed(file, **arrays)
    return file.getvalue()


def picture(pixels, form="PNG"):
    from PIL import Image

    file = io.BytesIO()
    Image.fromarray(pixels).save(file, form)
    return file.getvalue()


def glb():
    import trimesh

    mesh = trimesh.Trimesh(POINTS, TRIANGLES, vertex_colors=COLOURS, process=False)
    return mesh.export(file_type="glb")


def polydata():
    import pyvista

    mesh = pyvista.PolyData.from_irregular_faces(POINTS, MIXED)
    mesh.field_data["who"] = ["some one"]
    mesh.cell_data["area"] = np.ones(mesh.n_cells)
    mesh.point_data["height"] = POINTS[:, 2]
    mesh.point_data["RGB"] = COLOURS
    return mesh


def vtk(binary, version=51, mesh=None):
    from vtkmodules.vtkIOLegacy import vtkDataSetWriter

    writer = vtkDataSetWriter()
    writer.SetFileType(2 if binary else 1)
    writer.SetFileVersion(version)
    return _written(writer, mesh or polydata(), ".vtk")


def vtp(mode, compressor="ZLib", raw=False, wide=False, big_endian=False, mesh=None):
    from vtkmodules.vtkIOXML import vtkXMLPolyDataWriter

    writer = vtkXMLPolyDataWriter()
    getattr(writer, f"SetDataModeTo{mode}")()
    getattr(writer, f"SetCompressorTypeTo{compressor}")()
    writer.SetEncodeAppendedData(not raw)
    writer.SetHeaderType(64 if wide else 32)
    writer.SetByteOrder(0 if big_endian else 1)
    writer.SetBlockSize(128)
    return _written(writer, mesh or polydata(), ".vtp")


def _written(writer, mesh, suffix):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "mesh" + suffix)
        writer.SetInputData(mesh)
        writer.SetFileName(str(path))
        writer.Write()
        return path.read_bytes()


# name -> (its bytes, whether it has faces, whether it has colours)
FILES = {
    "little.ply": (ply, True, True),
    "mixed.ply": (lambda: ply(faces=MIXED), True, True),
    "quads.ply": (lambda: ply(faces=QUADS, count="int"), True, True),
    "big.ply": (lambda: ply("binary_big_endian", MIXED, "double", "int"), True, True),
    "crlf.ply": (lambda: ply(newline="\r\n"), True, True),
    "cr.ply": (lambda: ply(newline="\r"), True, True),
    "text.ply": (lambda: ply("ascii", newline="\r\n"), True, True),
    "text_mixed.ply": (lambda: ply("ascii", MIXED), True, True),
    "text_commas.ply": (lambda: ply("ascii").replace(b".", b","), True, True),
    "cloud.ply": (lambda: ply(faces=[]), False, True),
    "Şule 顔 (1).PLY": (ply, True, True),
    "packed.ply.gz": (lambda: gzip.compress(ply()), True, True),
    "plain.obj": (obj, True, False),
    "marked.obj": (lambda: b"\xef\xbb\xbf" + obj().replace(b"\n", b"\r\n"), True, False),
    "commas.obj": (lambda: obj().replace(b".", b","), True, False),
    "tabs.obj": (lambda: obj().replace(b" ", b"\t ").replace(b"\n", b" # x\n  "), True, False),
    "binary.stl": (binary_stl, True, False),
    "text.stl": (text_stl, True, False),
    "09001d12.abs": (frgc, True, False),
    "09001d12.abs.gz": (lambda: gzip.compress(frgc()), True, False),
    "bs000_N_N_0.bnt": (bosphorus, True, False),
    "cara1_frontal1.wrl": (vrml1, True, False),
    "001-001.wrl": (vrml2, True, False),
    "packed.wrl": (lambda: gzip.compress(vrml2()), True, False),
    "commas.wrl": (lambda: vrml2().replace(b"-3 ", b"-3.0 ").replace(b".", b","), True, False),
    "coloured.off": (off, True, True),
    "text.pcd": (lambda: pcd("ascii"), False, True),
    "binary.pcd": (lambda: pcd("binary"), False, True),
    "organised.pcd": (lambda: pcd("binary_compressed", ROWS), True, True),
    "points.xyz": (lambda: lines("%g %g %.3f", POINTS).encode(), False, False),
    "points.csv": (lambda: ("x,y,z\n" + lines('%g,"%g",%.3f', POINTS)).encode(), False, False),
    "points.npy": (lambda: npy(np.c_[POINTS, COLOURS]), False, True),
    "columns.npy": (lambda: npy(POINTS.T), False, False),
    "grid.npy": (lambda: npy(GRID), True, False),
    "mesh.npz": (lambda: npz(vertices=POINTS, faces=QUADS, colors=COLOURS), True, True),
    "mesh.glb": (glb, True, True),
    "text.vtk": (lambda: vtk(False), True, True),
    "binary.vtk": (lambda: vtk(True), True, True),
    "old_text.vtk": (lambda: vtk(False, 42), True, True),
    "old_binary.vtk": (lambda: vtk(True, 42), True, True),
    "cells.vtk": (lambda: vtk(True, mesh=polydata().cast_to_unstructured_grid()), True, True),
    "strips.vtk": (lambda: vtk(True, mesh=polydata().triangulate().strip()), True, True),
    "text.vtp": (lambda: vtp("Ascii"), True, True),
    "inline.vtp": (lambda: vtp("Binary"), True, True),
    "plain.vtp": (lambda: vtp("Binary", "None", wide=True), True, True),
    "appended.vtp": (lambda: vtp("Appended", "LZMA", big_endian=True), True, True),
    "raw.vtp": (lambda: vtp("Appended", raw=True, wide=True), True, True),
    "raw_plain.vtp": (lambda: vtp("Appended", "None", raw=True), True, True),
    "strips.vtp": (lambda: vtp("Binary", mesh=polydata().triangulate().strip()), True, True),
}


if __name__ == "__main__":
    depth = np.full((ROWS, COLUMNS), 200, np.uint16)
    contents = {name: make() for name, (make, _, _) in FILES.items()} | {
        "Clean_0001_001_20050913115022_Range.png": picture(depth.astype(np.uint8)),
        "depth.png": picture(depth),
        "depth.tif": picture(depth, "TIFF"),
        "intrinsics.json": b'{"fx": 365, "fy": 365, "cx": 2, "cy": 2}',
    }
    Path(sys.argv[1]).mkdir(parents=True, exist_ok=True)
    for name, content in contents.items():
        Path(sys.argv[1], name).write_bytes(content)
