import numpy as np
import pytest
from numpy.testing import assert_array_equal

from faceviewer.core.colours import UNTEXTURED_RGB, point_colours, unwrap
from faceviewer.io.reading import read_scan
from tests.io import samples
from tests.io.samples import COLOURS, COLUMNS, POINTS, QUADS, ROWS, TRIANGLES, lines

PIXELS = COLOURS.reshape(ROWS, COLUMNS, 3)
_row, _column = np.divmod(np.arange(len(POINTS)), COLUMNS)
UV = np.c_[(_column + 0.5) / COLUMNS, 1 - (_row + 0.5) / ROWS]
BACKWARDS = len(POINTS) - 1 - TRIANGLES
OBJ = "mtllib my skin.mtl\n" + lines("v %g %g %.3f", POINTS) + lines("vt %f %f", UV[::-1])
PLY = (
    "ply\nformat ascii 1.0\ncomment TextureFile Skin.png\nelement vertex 20\nproperty float x\n"
    "property float y\nproperty float z\n%selement face 12\n"
    "property list uchar int vertex_indices\n%send_header\n"
)
PIXEL_WORDS = " ".join("0x" + bytes(pixel).hex() for pixel in PIXELS[::-1].reshape(-1, 3))
VRML_UV = f"point [{lines('%f %f,', UV[::-1])}]"
TEXTURED = {
    "a.obj": OBJ
    + lines("f %d/%d %d/%d %d/%d", np.dstack([TRIANGLES, BACKWARDS]).reshape(-1, 6) + 1),
    "corners.ply": PLY % ("", "property list uchar float texcoord\n")
    + lines("%g %g %.3f", POINTS)
    + lines("4 %d %d %d %d 8" + " %f" * 8, np.c_[QUADS, UV[QUADS].reshape(-1, 8)]),
    "vertices.ply": PLY % ("property float s\nproperty float t\n", "")
    + lines("%g %g %.3f %f %f", np.c_[POINTS, UV])
    + samples.sized(QUADS),
    "F0001_NE00WH_F3D.wrl": samples.vrml2(
        look='appearance Appearance { texture ImageTexture { url ["skin.png"] } }',
        extra=f"texCoord TextureCoordinate {{ {VRML_UV} }}"
        f" texCoordIndex [{samples.indices(BACKWARDS)}]",
    ),
    "inline.wrl": samples.vrml1(
        f"Texture2 {{ image 5 4 3 {PIXEL_WORDS} }}"
        f" TextureCoordinate2 {{ point [{lines('%f %f,', UV)}] }}"
    ),
    "09001d99.abs": samples.frgc(),
    "a.bnt": samples.bosphorus(),
}


def corner_colours(mesh):
    u, v = np.moveaxis(mesh.uv[mesh.triangles], 2, 0)
    rows, columns = mesh.image.shape[:2]
    return mesh.image[((1 - v) * rows).astype(int), (u * columns).astype(int)]


@pytest.mark.parametrize("name", TEXTURED)
def test_the_picture_lands_on_the_right_points(name, save):
    save("my skin.mtl", "newmtl skin\nmap_Kd -s 1 1 1 -clamp on C:\\scans\\SKIN.PNG\n")
    for picture, form in (("skin.png", "PNG"), ("a.png", "PNG"), ("09001d100.ppm", "PPM")):
        save(picture, samples.picture(PIXELS, form))
    scan = read_scan(save(name, TEXTURED[name]))
    assert_array_equal(scan.points, POINTS)
    assert_array_equal(point_colours(scan), COLOURS)


@pytest.mark.parametrize("name", sorted(set(TEXTURED) - {"inline.wrl"}))
def test_a_missing_or_damaged_picture_leaves_the_shape(name, save):
    path = save(name, TEXTURED[name])
    assert read_scan(path).texture is None
    save("my skin.mtl", "newmtl skin\nmap_Kd skin.png\n")
    for picture in ("skin.png", "a.png", "09001d100.ppm"):
        save(picture, samples.picture(PIXELS)[:50])
    scan = read_scan(path)
    assert len(scan.triangles) == 24 and unwrap(scan) is None


def test_several_materials_share_one_image(save):
    save("my skin.mtl", "newmtl a\nmap_Kd a.png\nnewmtl b\nmap_Kd maps/b.bmp\nnewmtl plain\n")
    save("a.png", samples.picture(PIXELS))
    save("maps/b.bmp", samples.picture(255 - PIXELS.repeat(3, 0).repeat(3, 1), "BMP"))
    faces = TEXTURED["a.obj"].removeprefix(OBJ).splitlines(keepends=True)
    groups = ["usemtl a\n", *faces[:8], "usemtl b\n", *faces[8:16], "usemtl plain\n", *faces[16:]]
    scan = read_scan(save("a.obj", OBJ + "".join(groups)))
    mesh = unwrap(scan)
    assert len(scan.points) == 20 < len(mesh.vertices)
    assert_array_equal(mesh.vertices[mesh.triangles], TRIANGLES)
    own = COLOURS[TRIANGLES]
    expected = np.r_[own[:8], 255 - own[8:16], np.broadcast_to(UNTEXTURED_RGB, (8, 3, 3))]
    assert_array_equal(corner_colours(mesh), expected)


def test_glb_holds_its_picture(save):
    import trimesh
    from PIL import Image

    visual = trimesh.visual.TextureVisuals(uv=UV, image=Image.fromarray(PIXELS))
    mesh = trimesh.Trimesh(POINTS, TRIANGLES, visual=visual, process=False)
    scan = read_scan(save("a.glb", mesh.export(file_type="glb")))
    assert_array_equal(point_colours(scan), COLOURS)


def test_texas_portrait(save):
    save("Clean_0001_002_20050913115022_Portrait.png", samples.picture(PIXELS))
    grey = samples.picture(np.full((ROWS, COLUMNS), 9, np.uint8))
    scan = read_scan(save("Clean_0001_002_20050913115022_Range.png", grey))
    assert_array_equal(point_colours(scan), COLOURS)
