import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

import faceviewer as fv
from faceviewer.core.geometry import turn
from faceviewer.evaluation import scoring
from faceviewer.evaluation.export import report_html

PCA = fv.Settings(matcher="pca")


@pytest.fixture
def database(samples, tmp_path):
    """A folder a person, with both of their scans."""
    for part in ("gallery", "probes"):
        shutil.copytree(samples / part, tmp_path / "database", dirs_exist_ok=True)
    return tmp_path / "database"


@pytest.fixture
def lessons(monkeypatch):
    """For each search, whether the recogniser had learned from that very scan."""
    learned = []

    def content(template):
        return b"".join(array.tobytes() for array in template.values())

    class Watched(scoring.Recogniser):
        def __init__(self, settings, templates, subjects, training=None):
            self.seen = set(map(content, training[0] if training else templates))
            super().__init__(settings, templates, subjects, training)

        def decide(self, template, *rest):
            learned.append(content(template) in self.seen)
            return super().decide(template, *rest)

    monkeypatch.setattr(scoring, "Recogniser", Watched)
    return learned


def test_folders_a_gallery_file_a_database_and_a_manifest_agree(samples, database, tmp_path):
    fv.enroll(tmp_path / "g.gallery", samples / "gallery")
    rows = [
        f"{path.relative_to(database)},{path.parent.name},{role}"
        for name, role in (("neutral", "gallery"), ("turned", "probe"))
        for path in sorted(database.glob(f"*/{name}.ply"))
    ]
    (database / "list.csv").write_text("\n".join(["file,subject,role", *rows]))
    expected = fv.evaluate(samples / "gallery", samples / "probes")
    assert (expected.rank1, expected.eer, expected.counts["impostor_pairs"]) == (1, 0, 12)
    for source in (database, database / "list.csv"):
        np.testing.assert_allclose(fv.evaluate(source).distances, expected.distances, rtol=1e-4)
    stored = fv.evaluate(tmp_path / "g.gallery", samples / "probes")  # whose templates are rounded
    np.testing.assert_allclose(stored.distances, expected.distances, atol=2e-4)


def test_ranks_are_those_that_identify_gives(samples):
    run = fv.evaluate(samples / "gallery", samples / "probes")
    searches = fv.identify(fv.open_gallery(samples / "gallery"), samples / "probes")
    for row, match, search in zip(run.person_distances, run.matches, searches, strict=True):
        distances = {c.subject: c.distance for c in search.identification.candidates}
        assert row == pytest.approx([distances[name] for name in run.people], rel=1e-4)
        assert match == search.match


def test_failures_are_misses_even_in_the_gallery(samples, database):
    shutil.copy(samples / "broken.ply", database / "Ada/neutral.ply")
    shutil.copy(samples / "noise.ply", database / "Ben/turned.ply")
    run = fv.evaluate(database)
    assert run.cmc.tolist() == [0.5] * 4
    assert (run.counts["failed_probes"], run.counts["failed_gallery_scans"]) == (1, 1)
    assert [run.outcome(i).verdict for i in range(2)] == ["not compared", "failed"]


def test_a_scan_never_meets_itself_or_a_moved_and_rounded_copy(database):
    shutil.copy(database / "Ada/neutral.ply", database / "Ada/same.ply")
    points = fv.read_scan(database / "Ben/neutral.ply").points
    np.savetxt(database / "Ben/rounded.xyz", points @ turn(10, 0, 0).T + 7, "%.3f")
    for name in ("Ada", "Ben"):
        (database / name / "turned.ply").unlink()
    run = fv.evaluate(database, protocol="leave-one-out")
    assert run.counts["self_pairs"] == 8 + 4
    assert np.isnan(run.distances[run.is_copy]).all()
    assert (run.counts["genuine_pairs"], run.counts["stranger_probes"]) == (4, 4)
    assert run.figures.strangers_named.value == 0


def test_a_gallery_against_itself_is_refused(samples):
    with pytest.raises(fv.FaceviewerError, match="never matched with itself"):
        fv.evaluate(samples / "gallery", samples / "gallery")


def test_leave_one_out_trains_in_folds(database, lessons):
    run = fv.evaluate(database, settings=PCA, protocol="leave-one-out")
    assert lessons == [False] * 8
    assert run.counts["genuine_pairs"] == 8
    assert "Trained in 5 folds" in " ".join(run.notes)


def test_a_scan_has_no_vote_on_itself(database, monkeypatch):
    (database / "Ada/turned.ply").unlink()
    votes, decide = {}, scoring.Recogniser.decide

    def watched(self, template, scores, skip):
        found = decide(self, template, scores, skip)
        votes[skip[0]] = set(found.scores.votes.values())
        return found

    monkeypatch.setattr(scoring.Recogniser, "decide", watched)
    fv.evaluate(database, settings=fv.Settings(matcher="ssd"), protocol="leave-one-out")
    assert votes[0] and "Ada" not in votes[0]


def test_probes_are_dropped_from_a_training_set(samples, database, lessons):
    run = fv.evaluate(samples / "gallery", samples / "probes", PCA, training=database)
    assert lessons == [False] * 4
    assert "Training scans left out because they are probes: 4." in run.notes


@pytest.mark.usefixtures("home")
def test_corrections_are_counted(samples):
    scan = fv.read_scan(samples / "probes/Ada/turned.ply")
    fv.save_corrections(fv.scan_key(scan), fv.Corrections(iso_depth_mm=9))
    for use in (True, False):
        run = fv.evaluate(samples / "gallery", samples / "probes", batch=fv.Batch(corrections=use))
        assert run.counts["corrected_scans"] == use


@pytest.mark.usefixtures("home")
def test_a_study_of_matchers_parts_and_the_database(database, analysed):
    with ThreadPoolExecutor(1) as executor:
        plan, batch = fv.plan_experiment(database), fv.Batch(executor=executor)
        study = fv.run_study(plan, ["ssd", "pca"], batch, parts=True, baseline=True)
    assert len(analysed) == 8
    sizes = {family: len(runs) for family, runs in study.families.items()}
    assert sizes == {"matchers": 2, "ssd classifiers": 4, "ssd regions": 9}
    assert (study.baseline.settings.matcher, study.baseline.rank1) == ("icp", 1)

    scans = [fv.read_scan(path) for path in database.glob("*/*")]
    profile = {spread.name: spread.quartiles for spread in study.profile}
    assert profile["points"][2] == np.median([len(scan.points) for scan in scans])
    assert profile["box_width_mm"][4] == pytest.approx(max(np.ptp(s.points[:, 0]) for s in scans))
    for band in study.variance:
        assert (band.min_mm2 < band.mean_mm2).all() and (band.mean_mm2 < band.max_mm2).all()
        assert band.plane == "yz" or abs(band.designated_deg) <= 5  # faces are symmetric


def test_a_matcher_that_cannot_run_does_not_stop_the_others(samples):
    plan = fv.plan_experiment(samples / "gallery/Ada/neutral.ply", samples / "probes")
    study = fv.run_study(plan, ["ssd", "fused"])
    assert (list(study.refused), [run.label for run in study.matchers]) == (["ssd"], ["fused"])


def test_the_report_shows_faces_only_when_asked(samples):
    plan = fv.plan_experiment(samples / "gallery", samples / "probes")
    mislabelled = replace(plan, probes=(replace(plan.probes[0], subject="Ben"),))
    study = fv.run_study(mislabelled)
    assert report_html(study, faces=True).count("data:image/png") == 3
    assert "data:image/png" not in report_html(study)
