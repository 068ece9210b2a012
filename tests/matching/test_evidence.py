"""Likelihood ratios on identities drawn from known distributions, and on cameras' frames."""

from dataclasses import replace

import numpy as np
import pytest

from faceviewer import Face, Settings, analyse
from faceviewer.matching import evidence
from faceviewer.matching.function import get_matcher
from faceviewer.matching.plda import IdentityEstimate, PldaScorer, Population
from faceviewer.matching.recogniser import Outcome, Recogniser
from faceviewer.pipeline.stored import face_under
from tests.people import frame_with, scan_of

SIZE, PEOPLE = 120, 20
NOSE = (0, 0, -750)


def measured(identity, precision, rng):
    variances = 1 / (precision * np.geomspace(20, 0.5, SIZE))
    return IdentityEstimate(np.eye(SIZE), identity + rng.normal(0, np.sqrt(variances)), variances)


@pytest.mark.parametrize("precision", [1.5, 6], ids=["camera", "laser"])
@pytest.mark.parametrize(
    ("offset", "variance", "modes"),
    [(0, 0.3, SIZE), (0.6, 0.15, SIZE), (0.3, 0.3, 25)],
    ids=["usual", "foreign", "few modes"],
)
@pytest.mark.parametrize("rate", [0.01, 0.1])
def test_the_false_accept_rate_holds_for_any_sensor_and_population(
    precision, offset, variance, modes, rate
):
    rng = np.random.default_rng(0)
    factor = rng.normal(0, np.sqrt(variance / modes), (modes, SIZE))
    identities = rng.normal(0, offset, SIZE) + rng.normal(size=(PEOPLE + 600, modes)) @ factor
    scans = [measured(identity, precision, rng) for identity in identities[:PEOPLE]]
    enrolled = PldaScorer(scans, Population(scans, SIZE))
    ratios = np.array([enrolled.log_ratios(measured(z, precision, rng)) for z in identities])
    least = evidence.min_log_ratio(rate, PEOPLE)
    assert (ratios[PEOPLE:].max(axis=1) > least).mean() <= rate
    assert (np.diag(ratios) > least).mean() >= 0.8


def test_a_scan_that_shows_nothing_is_no_evidence():
    rng = np.random.default_rng(0)
    scans = [measured(rng.normal(0, 0.5, SIZE), 3, rng) for _ in range(PEOPLE)]
    blank = IdentityEstimate.from_normal_equations(np.zeros((SIZE, SIZE)), np.zeros(SIZE))
    assert np.abs(PldaScorer(scans, Population(scans, SIZE)).log_ratios(blank)).max() < 1


def test_distances_keep_the_evidence():
    log_ratios = np.array([-80, -3, 0, 7, 90])
    assert evidence.distance_of(0) == 1
    assert evidence.log_ratio_of(evidence.distance_of(log_ratios)) == pytest.approx(log_ratios)


@pytest.fixture(scope="module")
def identify(face_of):
    """Search eight people, enrolled from clean scans."""
    describe = get_matcher(Settings()).describe
    recogniser = Recogniser(Settings(), [describe(face_of(p)) for p in range(8)], list("01234567"))
    return lambda face: recogniser.identify(describe(face))


@pytest.mark.parametrize("camera", ["structured", "flight", "phone"])
def test_a_camera_s_frame_is_the_same_person_on_less_evidence(identify, face_of, camera):
    nose = (0, 0, -350) if camera == "phone" else NOSE
    noisy, clean = (
        identify(Face.of(analyse(frame_with({3: nose}, camera)))),
        identify(face_of(3, 1)),
    )
    assert (noisy.match, clean.match, clean.strength) == ("3", "3", "very strong")
    assert 1 < noisy.likelihood_ratio < clean.likelihood_ratio
    assert identify(Face.of(analyse(frame_with({20: nose}, camera)))).match is None


def test_no_match_says_whether_the_person_is_unknown_or_the_scan_too_poor(identify, face_of):
    stranger, member = identify(face_of(20)), face_of(3, 1)
    assert (stranger.match, stranger.outcome) == (None, Outcome.UNKNOWN)
    assert "unknown person" in stranger.verdict
    blurred = identify(replace(member, sensor=replace(member.sensor, noise_mm=12.0)))
    assert (blurred.match, blurred.outcome) == (None, Outcome.TOO_POOR)
    assert "too poor" in blurred.verdict


@pytest.mark.parametrize("scale", [0.75, 0.9, 1.25, 0.013, 37])
def test_a_wrong_scale_loses_no_match_and_gains_none(identify, scale):
    for person, name in ((3, "3"), (20, None)):
        scan = scan_of(person, 1)
        assert identify(Face.of(analyse(replace(scan, points=scan.points * scale)))).match == name


def test_a_bystander_is_never_named(identify):
    behind = Face.of(analyse(frame_with({20: (-110, 0, -700), 3: (150, 0, -950)})))
    beside = Face.of(analyse(frame_with({4: (-110, 0, -700), 3: (130, 0, -705)})))
    assert identify(behind).match is None
    for face in (beside, face_under(beside, Settings())):
        found = identify(face)
        assert (found.match, found.outcome) == (None, Outcome.UNDECIDED)
        assert "several faces" in found.verdict
