"""Two scans compared, against differences of known size."""

import csv
import json
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import faceviewer as fv
from faceviewer.cli import main
from faceviewer.core.geometry import apply, turn
from faceviewer.io.atomic import WouldOverwriteError
from faceviewer.matching.evidence import distance_of
from faceviewer.matching.function import get_matcher
from faceviewer.matching.matcher import Matcher, Scores
from faceviewer.matching.verification import verify
from tests.people import scan_of

FOREHEAD, CHEEK = np.array([0, 58.0]), np.array([-36, -8.0])


@pytest.fixture(scope="module")
def first():
    return fv.analyse(scan_of(1))


@pytest.fixture(scope="module")
def again():
    return fv.analyse(scan_of(1, 1, yaw_deg=15))


def with_bump(scan, height_mm):
    points = scan.points.copy()
    points[:, 2] += height_mm * np.exp(-((points[:, :2] - FOREHEAD) ** 2).sum(axis=1) / 12**2)
    return replace(scan, points=points)


def place_of(analysis, xy):
    """Return where the file's `xy` lies in the registered frame."""
    points = analysis.scan.points
    nearest = points[np.linalg.norm(points[:, :2] - xy, axis=1).argmin()]
    return apply(analysis.registration.transform, nearest)[:2]


@pytest.mark.parametrize("height_mm", [3, -2])
def test_a_bump_keeps_its_height_and_sign_in_any_pose_and_units(first, height_mm):
    bumped = with_bump(first.scan, height_mm)
    moved = replace(bumped, points=(bumped.points @ turn(20, -10, 5).T + 40) / 1000)
    found, top = fv.compare(first, moved).difference, place_of(first, FOREHEAD)
    assert found.at(top) == pytest.approx(height_mm, abs=0.2)
    assert found.median_mm < 0.03 and abs(found.at(CHEEK)) < 0.1
    for axis, at_mm, along_mm in (("x", *top), ("y", *top[::-1])):
        section = found.section(axis, at_mm)
        gap_mm = (section.b_mm - section.a_mm)[np.abs(section.along_mm - along_mm).argmin()]
        assert gap_mm == pytest.approx(height_mm, abs=0.25)


def test_distance_is_along_the_normal_and_size_is_not_aligned_away(first):
    centre = first.scan.points.mean(axis=0)
    larger = replace(first.scan, points=centre + 1.05 * (first.scan.points - centre))
    found = fv.compare(first, larger).difference
    assert np.linalg.det(found.b_to_a) == pytest.approx(1)
    steep = (62, 10)
    gap_mm = found.b.sample(steep) - found.a.sample(steep)
    assert 1 < found.at(steep) < 0.75 * gap_mm


def test_a_hole_in_either_scan_stays_unmeasured(first):
    points = first.scan.points
    holed = fv.analyse(fv.Scan(points[np.linalg.norm(points[:, :2] - CHEEK, axis=1) > 9]))
    x, y = hole = place_of(first, CHEEK)
    assert np.isfinite(holed.depth.sample(hole))  # the depth image fills it in
    for pair, lacking in (((first, holed), "b_mm"), ((holed, first), "a_mm")):
        found = fv.compare(*pair).difference
        section = found.section("y", y)._asdict()
        column = np.abs(section["xy_mm"][:, 0] - x).argmin()
        assert [side for side in ("a_mm", "b_mm") if np.isnan(section[side][column])] == [lacking]
        assert np.isnan(found.at(hole)) and abs(found.at((-x, y))) < 0.1


def test_half_a_face_does_not_slide_over_a_strangers(first):
    found = fv.compare(first, scan_of(2, yaw_deg=70)).difference
    assert abs(found.b_to_a[0, 3]) < 3


def test_the_verdict_is_right_either_way_round(first, again):
    same = fv.compare(first, again).verdict
    assert (same.decision, same.strength) == ("same", "very strong")
    assert fv.compare(again, first).verdict == same
    other = fv.compare(first, scan_of(2)).verdict
    assert other.decision == "different" and other.likelihood_ratio < 1e-3


def test_a_doubtful_registration_decides_nothing(first):
    wrong = fv.analyse(first.scan, corrections=fv.Corrections(nudge_deg=(0, 0, 25)), previous=first)
    both = fv.compare(first, wrong)
    assert both.verdict.decision == "undecided" and "B has a doubtful" in both.verdict.reason
    assert "registration of B is doubtful" in both.notes[0] and "very same" in both.notes[1]


class Stated(Matcher):
    """Finds the likelihood ratio that the probe states."""

    weighs_evidence = True

    def measure(self, face):
        raise NotImplementedError

    def prepare(self, gallery, training):
        return lambda probe: Scores(distance_of(np.log([probe["ratio"]])))


@pytest.mark.parametrize(
    ("ratios", "rate", "headline"),
    [
        ((1e9, 500), 0.01, "Same person"),
        ((1e9, 100), 0.01, "Cannot tell"),
        ((100, 100), 0.1, "Cannot tell"),  # a search would name this person, on weak evidence
        ((500, 500), 0.001, "Cannot tell"),
        ((1e9, 1e-9), 0.01, "Cannot tell"),
        ((1e-9, 0.5), 0.01, "Cannot tell"),
        ((1e-9, 0.01), 0.01, "Cannot tell"),
        ((1e-9, 0.001), 0.01, "Different people"),
    ],
)
def test_the_weaker_search_decides(ratios, rate, headline):
    settings = fv.Settings(
        matcher="tests.pipeline.test_comparing_scans:Stated", false_accept_rate=rate
    )
    a, b = ({"ratio": ratio, "support": 1, "ambiguous": False} for ratio in ratios)
    assert verify(a, b, get_matcher(settings)).headline == headline


def depths(face):
    return face.depth.sample([(0, 30), (20, 0)])


@pytest.mark.parametrize("matcher", ["pca", "ssd", "tests.pipeline.test_comparing_scans:depths"])
def test_a_matcher_that_needs_a_gallery_says_so_and_the_map_remains(first, again, matcher):
    both = fv.compare(first, again, fv.Settings(matcher=matcher))
    assert both.verdict.decision == "undecided" and "without a gallery" in both.verdict.reason
    assert both.difference.rms_mm < 0.3


def test_a_matcher_of_pictures_says_that_it_compared_only_shapes(first, again):
    verdict = fv.compare(first, again, fv.Settings(matcher="multimodal")).verdict
    assert verdict.decision == "same" and "Only the shapes" in verdict.reason


def run(capsys, *words):
    with pytest.raises(SystemExit) as stop:
        main(["compare", *map(str, words)])
    return stop.value.code, *capsys.readouterr()


def test_the_command_prints_and_saves_the_same_figures(samples, tmp_path, capsys):
    scans = samples / "gallery/Ada/neutral.ply", samples / "stranger.ply"
    status, out, _ = run(capsys, *scans, "--json", "--out", tmp_path, "--x", 20, "--y", 30)
    record = json.loads(out, parse_constant=pytest.fail)
    assert (status, record["decision"], record["b"]["status"]) == (0, "different", "ok")
    here_mm = record["difference"]["at_crossing_mm"]
    with (tmp_path / "comparison.curves.csv").open() as table:
        rows = [
            row for row in csv.DictReader(table) if (row["x_mm"], row["y_mm"]) == ("20.0", "30.0")
        ]
    assert [float(row["distance_mm"]) for row in rows] == pytest.approx([here_mm] * 2, abs=1e-3)
    with Image.open(tmp_path / "comparison.distance.tif") as picture:
        assert picture.getpixel((80 + 20, 95 - 30)) == pytest.approx(here_mm)
    with Image.open(tmp_path / "comparison.png") as picture:
        red, _, blue = np.array(picture.convert("RGB"), int).reshape(-1, 3).T
    assert (blue - red > 40).mean() > 0.005

    both = fv.compare(*scans)
    with pytest.raises(WouldOverwriteError):
        fv.export_comparison(both, tmp_path)
    assert len(fv.export_comparison(both, tmp_path, overwrite=True)) == 4
    with pytest.raises(fv.FaceviewerError, match="within 80 mm"):
        both.difference.section("x", 500)


def test_the_command_names_the_scan_at_fault(samples, tmp_path, capsys):
    good = samples / "stranger.ply"
    status, out, _ = run(capsys, good, samples / "noise.ply", "--out", tmp_path / "out")
    assert status == 1 and "No face was found in B" in out and not (tmp_path / "out").exists()
    for bad, words in (("broken.ply", "broken.ply cannot be read"), ("gallery", "is a folder")):
        status, _, err = run(capsys, samples / bad, good)
        assert status == 2 and words in err
