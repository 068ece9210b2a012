import csv
import shutil
from contextlib import closing
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import pyvista
import trimesh
from numpy.testing import assert_allclose, assert_array_equal

import faceviewer as fv
from faceviewer.core.colours import LUMA
from faceviewer.core.geometry import apply, superimpose, turn
from faceviewer.io.atomic import WouldOverwriteError
from faceviewer.io.export import PARTS
from faceviewer.io.ply import write_ply
from faceviewer.io.protection import FOLDER_TABLE
from faceviewer.model.face_model import load_model
from faceviewer.model.grid import FINE_GRID
from tests.people import NOSE_TIP_MM, _shape, scan_of

HERE = fv.Batch(workers=1)


@cache
def analysis_of(person, **options):
    return fv.analyse(scan_of(person, **options))


def in_scan(analysis, mesh):
    """The vertices in the scanner's axes, about the true nose tip."""
    return apply(np.linalg.inv(analysis.registration.transform), mesh.points_mm) - NOSE_TIP_MM


def raised(scan, place, height_of):
    apart = np.linalg.norm((scan.points - NOSE_TIP_MM)[:, :2] - place, axis=1)
    return replace(scan, points=scan.points + np.outer(height_of(apart), (0, 0, 1)))


def rows_of(path):
    return list(csv.DictReader(path.read_text(encoding="utf-8-sig").splitlines()))


@pytest.mark.parametrize(("person", "yaw_deg"), [(1, 0), (2, 25)])
def test_each_vertex_finds_its_own_place_on_the_measured_surface(person, yaw_deg):
    analysis = analysis_of(person, yaw_deg=yaw_deg)
    mesh, truth = fv.dense_mesh(analysis), _shape(person, 0) @ turn(yaw_deg).T
    points = in_scan(analysis, mesh)
    assert np.linalg.norm(points - truth, axis=1)[list(mesh.landmarks.values())].mean() < 2
    scan = pyvista.PolyData.from_regular_faces(analysis.scan.points, analysis.scan.triangles)
    some = points[~mesh.inferred][::10] + NOSE_TIP_MM
    closest = scan.find_closest_cell(some, return_closest_point=True)[1]
    assert np.median(np.linalg.norm(closest - some, axis=1)) < 0.08
    facing = FINE_GRID.normals(truth)[:, 2]
    assert mesh.inferred[facing > 0.5].mean() < 0.02
    assert not yaw_deg or mesh.inferred[facing < -0.1].mean() > 0.9


def test_a_swelling_that_the_model_lacks_is_followed():
    swollen = fv.analyse(raised(scan_of(1), (35, -10), lambda r: 4 * np.exp(-((r / 9) ** 2))))
    mesh = fv.dense_mesh(swollen)
    points, truth = in_scan(swollen, mesh), _shape(1, 0)
    top, below = (np.linalg.norm(p[:, :2] - (35, -10), axis=1).argmin() for p in (points, truth))
    assert not mesh.inferred[top]
    assert points[top, 2] - truth[below, 2] == pytest.approx(4, abs=1)


@pytest.mark.parametrize("height_mm", [15, -5000], ids=["covered", "hole"])
def test_skin_that_was_not_seen_is_inferred(height_mm):
    scan = raised(scan_of(1), (35, -10), lambda r: height_mm * (r < 12))
    analysis = fv.analyse(fv.Scan(scan.points[scan.points[:, 2] > -2000]))
    mesh = fv.dense_mesh(analysis)
    points = in_scan(analysis, mesh)
    patch = np.linalg.norm(points[:, :2] - (35, -10), axis=1) < 8
    assert mesh.inferred[patch].all()
    assert np.linalg.norm(points - _shape(1, 0), axis=1)[patch].max() < 3


def test_other_programs_read_the_mesh_and_the_table_rebuilds_the_fit(tmp_path):
    scan = scan_of(1)
    analysis = fv.analyse(replace(scan, points=scan.points * 1.1 / 1000))
    file, table = fv.export_analysis(analysis, tmp_path, "ada", ["mesh"])
    assert (file.name, table.name) == ("ada.mesh.ply", "ada.coefficients.csv")
    mesh, read = fv.dense_mesh(analysis), pyvista.read(file)
    assert_allclose(read.points, mesh.points_mm, atol=1e-4)
    assert_array_equal(read.regular_faces, fv.dense_mesh(analysis_of(2, yaw_deg=25)).triangles)
    outwards = read.cell_centers().points - (0, 0, -100)
    assert (np.einsum("ij,ij->i", read.cell_normals, outwards) > 0).mean() > 0.98
    assert_array_equal(read["RGB"][:, 2] < 100, mesh.inferred)
    vertices = trimesh.load(file, process=False).metadata["_ply_raw"]["vertex"]["data"]
    assert_array_equal(vertices["inferred"], mesh.inferred)
    assert f"comment landmark chin {mesh.landmarks['chin']}\n".encode() in file.read_bytes()

    assert np.ptp(read["RGB"] @ LUMA) < 0.5

    (row,) = rows_of(table)
    values = [float(v) for name, v in row.items() if name.startswith(("identity", "expression"))]
    rebuilt = float(row["scale"]) * load_model().shape(np.array(values))
    measured = mesh.points_mm[FINE_GRID.every(2)]
    apart = np.linalg.norm(apply(superimpose(rebuilt, measured), rebuilt) - measured, axis=1)
    assert row["units"] == "m" and apart.mean() < 0.5


def test_the_manual_gives_each_landmarks_vertex(pytestconfig):
    manual = (pytestconfig.rootpath / "docs/formats.md").read_text(encoding="utf-8")
    for name, vertex in fv.dense_mesh(analysis_of(1, yaw_deg=0)).landmarks.items():
        assert f"| `{name}` | {vertex} |" in manual


def test_a_scan_that_the_model_was_not_fitted_to_has_no_mesh(tmp_path):
    analysis = analysis_of(1, yaw_deg=0)
    unfitted = replace(analysis, registration=replace(analysis.registration, fit=None))
    assert fv.export_analysis(unfitted, tmp_path, parts=["mesh"]) == []
    with pytest.raises(fv.FaceviewerError, match="no mesh"):
        fv.dense_mesh(unfitted)


@pytest.fixture
def scans(tmp_path):
    for person, name in enumerate(["Ada", "Zoë"]):
        write_ply(tmp_path / "scans" / name / "a.ply", scan_of(person))
    (tmp_path / "scans/broken.ply").write_text("ply")
    return tmp_path / "scans"


def test_a_folder_gets_one_table_even_if_its_export_is_resumed(scans, tmp_path):
    out = tmp_path / "out"
    with closing(fv.export_scans(scans, out, ["mesh"], batch=HERE)) as results:
        next(done for done in results if not done.failed)
    assert not (out / FOLDER_TABLE).exists()
    list(fv.export_scans(scans, out, ["mesh"], batch=HERE))
    rows = {row.pop("name"): row for row in rows_of(out / FOLDER_TABLE)}
    assert (rows["broken"]["status"], rows["broken"]["identity_1"]) == ("failed", "")
    for name in ("Ada/a", "Zoë/a"):
        (own,) = rows_of(out / f"{name}.coefficients.csv")
        assert rows[name] == own | {"file": str(scans / f"{name}.ply")}

    with pytest.raises(WouldOverwriteError) as refusal:
        list(fv.export_scans(scans, out, ["mesh"], batch=HERE))
    assert len(refusal.value.paths) == 5


def test_meshes_beside_their_scans_are_ours_to_replace_and_are_not_taken_for_scans(scans):
    before = fv.find_scans(scans)
    for _ in range(2):
        list(fv.export_scans(scans, scans, ["mesh"], batch=HERE, overwrite=True))
        assert fv.find_scans(scans) == before
    theirs = shutil.copy(scans / "Ada/a.ply", scans / "Ada/a.mesh.ply")
    assert theirs in fv.find_scans(scans)
    with pytest.raises(fv.FaceviewerError, match="is a scan"):
        list(fv.export_scans(scans / "Ada/a.ply", scans / "Ada", ["mesh"], overwrite=True))


def test_the_mesh_is_written_only_when_asked_for(scans, tmp_path):
    list(fv.export_scans(scans / "Ada", tmp_path / "out", batch=HERE))
    assert len(list((tmp_path / "out").iterdir())) == len(PARTS) == 7
