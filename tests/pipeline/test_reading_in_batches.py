import pytest

from faceviewer.core.problems import Stage, Status
from faceviewer.pipeline import batch as files
from faceviewer.pipeline.batch import analyse_files
from tests.io import samples
from tests.io.test_mesh_specifications import SHAPE, VRML_2, shape
from tests.io.test_textures import TEXTURED

pytestmark = pytest.mark.usefixtures("home")


@pytest.fixture(autouse=True)
def settled_at_once(monkeypatch):
    monkeypatch.setattr(files, "SETTLED_S", 0)


def remarks(path):
    (result,) = analyse_files([path])
    return [
        p.message for p in result.problems if (p.stage, p.severity) == (Stage.READING, Status.OK)
    ]


def test_a_missing_library_or_picture_is_remarked_on_whatever_the_cache_holds(tmp_path):
    path, library = tmp_path / "a.obj", tmp_path / "my skin.mtl"
    path.write_text(TEXTURED["a.obj"])
    assert remarks(path) == ["my skin.mtl is missing, so the shape is bare."]
    library.write_bytes("newmtl a\nmap_Kd tête.png\n".encode("cp1252"))
    assert "is not named in UTF-8" in remarks(path)[0]
    library.write_text("newmtl a\nmap_Kd skin.png\n")
    assert remarks(path) == ["skin.png is missing, so the shape is bare."]
    (tmp_path / "skin.png").write_bytes(b"x")
    assert remarks(path) == []


@pytest.mark.parametrize("name", ["corners.ply", "F0001_NE00WH_F3D.wrl"])
def test_other_formats_remark_on_a_missing_picture(name, tmp_path):
    content = TEXTURED[name]
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    assert "kin.png is missing" in remarks(tmp_path / name)[0]


def test_a_change_to_an_inlined_file_is_seen(tmp_path):
    path = tmp_path / "a.wrl"
    path.write_text(VRML_2 + 'Inline { url "b.wrl" }')
    for part, count in ((SHAPE, 20), (SHAPE + shape(samples.POINTS + 6), 40)):
        (tmp_path / "b.wrl").write_text(VRML_2 + part)
        assert next(analyse_files([path])).summary.point_count == count


def test_a_new_reader_reads_a_cached_file_again(tmp_path, monkeypatch):
    path = tmp_path / "a.ply"
    path.write_bytes(samples.ply())
    list(analyse_files([path]))
    monkeypatch.setattr(files, "READER_VERSION", files.READER_VERSION + 1)
    monkeypatch.setattr("faceviewer.io.meshes.NO_MEASUREMENT", 1199.9)
    assert next(analyse_files([path])).summary.point_count == 12
