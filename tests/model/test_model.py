import io

import numpy as np
import pytest

import faceviewer as fv
from faceviewer.core.problems import Cause
from faceviewer.core.registry import MATCHERS
from faceviewer.io.ply import write_ply
from faceviewer.model.face_model import BUILT_IN, load_model
from faceviewer.model.grid import GRID
from faceviewer.model.synthetic import SCANNER_OFFSET_MM, synthetic_scan
from faceviewer.training.fit import MIN_PEOPLE, fit_model


def test_the_average_face_is_symmetric_and_of_human_size():
    model = load_model()
    assert model.mean_mm[GRID.mirrored] * (-1, 1, 1) == pytest.approx(model.mean_mm, abs=0.01)
    assert 80 < np.ptp(model.landmark_mean_mm[:, 0]) < 100
    assert model.relative_size(0.1 * model.size_mode) == pytest.approx(1.1, abs=0.01)


def test_a_model_is_written_under_the_names_that_existing_files_use():
    arrays = dict.fromkeys(["fine_mean_mm", "landmark_mean_mm", "landmark_basis_mm"], "float32")
    arrays |= {"noise_mm": "float32", "calm_covariance": "float32", "basis_mm": "float16"}
    with np.load(io.BytesIO(load_model().to_bytes())) as written, np.load(BUILT_IN) as shipped:
        assert {name for name in written if "/" not in name} == {"format_version", *arrays}
        assert {name: written[name].dtype.name for name in arrays} == arrays
        assert {"expressions/smile", "matching/icp/trimmed/tails"} < set(written) == set(shipped)
        assert all(np.array_equal(written[name], shipped[name]) for name in shipped)


@pytest.mark.parametrize("content", [b"", b"not a model", b"PK\x03\x04"])
def test_a_file_that_is_no_model_is_refused(tmp_path, content):
    (tmp_path / "model.npz").write_bytes(content)
    with pytest.raises(fv.FaceviewerError, match="cannot be read as a face model"):
        load_model(tmp_path / "model.npz")


def test_the_demo_has_thirty_people_and_a_keypoint_failure(demo):
    assert len(list(demo.gallery.iterdir())) >= 30
    assert fv.analyse(fv.read_scan(demo.first_probe)).status is fv.Status.OK
    failing = fv.analyse(fv.read_scan(demo.failing_probe))
    assert Cause.MIRRORED_KEYPOINT in {problem.cause for problem in failing.problems}


def test_too_few_people_are_refused_before_any_work(tmp_path):
    scans = [fv.LabelledScan(tmp_path / f"{n}.ply", str(n // 2)) for n in range(10)]
    with pytest.raises(fv.FaceviewerError, match="there are 5 such people"):
        fit_model(scans)


def test_a_model_fitted_to_unmarked_scans_registers_and_recognises_others(tmp_path):
    scans = []
    for person in range(2 * MIN_PEOPLE + 2):
        for sitting, expression in enumerate(("neutral", "smile")):
            path = tmp_path / f"{person}-{sitting}.ply"
            write_ply(path, synthetic_scan(200 + person, sitting, expression=expression))
            scans.append(fv.LabelledScan(path, str(person), None, {"expression": expression}))
    model = fit_model(scans)
    (tmp_path / "ours.npz").write_bytes(model.to_bytes())
    assert model.fingerprint != load_model().fingerprint
    by_threshold = [name for name in MATCHERS.built_in if not MATCHERS.load(name).weighs_evidence]
    assert all(any(key.startswith(name) for key in model.matching) for name in by_threshold)

    settings = fv.Settings(model=str(tmp_path / "ours.npz"))
    analysis = fv.analyse(synthetic_scan(203, 5, yaw_deg=25, roll_deg=100), settings)
    assert np.linalg.norm(analysis.registration.nose_tip - SCANNER_OFFSET_MM) < 4
    found = fv.open_gallery(scans[:12:2], settings).identify(fv.Face.of(analysis))
    assert found.candidates[0].subject == "3"
