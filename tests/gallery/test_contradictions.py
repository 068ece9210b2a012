"""A face and its name must agree."""

import pytest

import faceviewer as fv
from faceviewer.io.ply import write_ply
from tests.people import scan_of
from tests.pipeline.samples import PEOPLE


@pytest.fixture
def path(samples, tmp_path):
    fv.enroll(tmp_path / "g", samples / "gallery")
    return tmp_path / "g"


def under(name, *paths):
    return [fv.LabelledScan(path, name) for path in paths]


def test_more_scans_of_the_same_people_are_no_contradiction(path, samples):
    assert {each.outcome for each in fv.enroll(path, samples / "probes")} == {"added"}
    assert fv.audit_gallery(path) == []


@pytest.mark.parametrize(
    "settings", [fv.Settings(), fv.Settings(matcher="pca"), fv.PRESETS["paper"]]
)
def test_a_scan_under_the_wrong_name_is_held_back(path, samples, settings):
    ben, stranger = samples / "probes/Ben/turned.ply", samples / "stranger.ply"
    scans = [*under("Ada", stranger, ben), *under("Benjamin", ben)]
    found = [
        (e.outcome, e.contradiction.kind, e.contradiction.other.subject)
        for e in fv.enroll(path, scans, settings)
    ]
    assert found == [("held", "different face", "Ada"), *[("held", "same face", "Ben")] * 2]
    assert fv.GalleryFile(path).people() == dict.fromkeys(PEOPLE, 1)


def test_within_one_call_the_odd_scan_is_held_wherever_it_comes(samples, tmp_path):
    ada = [samples / "gallery/Ada/neutral.ply", samples / "probes/Ada/turned.ply"]
    ben, cyd = samples / "gallery/Ben/neutral.ply", samples / "gallery/Cyd/neutral.ply"
    odd, *rest = under("Ada", samples / "stranger.ply", *ada)
    scans = [
        odd,
        *under("Which", ben, cyd),
        *rest,
        *under("Dee", samples / "gallery/Dee/neutral.ply"),
    ]
    scans += under("Dee again", samples / "probes/Dee/turned.ply")
    enrolments = fv.enroll(tmp_path / "g", scans)
    assert [each.path for each in enrolments] == [scan.path for scan in scans]
    assert [each.outcome for each in enrolments] == ["held"] * 3 + ["added"] * 3 + ["held"]


def test_the_audit_finds_what_was_confirmed(path, samples):
    scans = under("Ada", samples / "stranger.ply") + under("Bea", samples / "probes/Ben/turned.ply")
    assert {each.outcome for each in fv.enroll(path, scans, confirmed=True)} == {"added"}
    found = {(c.kind, c.scan.subject, c.other.subject) for c in fv.audit_gallery(path)}
    assert found == {("different face", "Ada", "Ada"), ("same face", "Bea", "Ben")}
    fv.GalleryFile(path).rename("Bea", "Ben", merge=True)
    fv.GalleryFile(path).move_scan(5, "Eve")
    assert fv.audit_gallery(path) == []


@pytest.mark.parametrize("matcher", ["fused", "statistical"])
def test_a_doubtful_scan_does_not_bar_the_match_to_a_good_one(home, samples, tmp_path, matcher):
    probe, twin = samples / "probes/Ada/turned.ply", tmp_path / "doubtful.ply"
    write_ply(twin, scan_of(0, 1, yaw_deg=11))
    fv.save_corrections(fv.scan_key(fv.read_scan(twin)), fv.Corrections(nudge_deg=(20, 0, 0)))
    scans = [*fv.group_scans(samples / "gallery").scans, *under("Ada", twin)]
    gallery = fv.open_gallery(scans, fv.Settings(matcher=matcher))
    ((found),) = (search.identification for search in fv.identify(gallery, probe))
    assert found.scores.distances.argmin() == 4
    assert (found.match, found.candidates[0].scan) == ("Ada", 0)
    alone = fv.open_gallery(scans[1:], fv.Settings(matcher=matcher))
    assert next(fv.identify(alone, probe)).match is None
