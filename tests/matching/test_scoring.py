"""The matchers' arithmetic, on cases with known answers."""

import numpy as np
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from faceviewer import Settings
from faceviewer.matching import region, ssd
from faceviewer.matching.kfa import fit_fisher_space
from faceviewer.matching.thresholds import ImpostorModel, LeadModel, cohort_distance


def ballots(*choices):
    """Distances (9, 4, 3) under which each classifier prefers its choice of three people."""
    return np.array([[np.where(np.arange(3) == choice, 0.9, 1.0) for choice in choices]] * 9)


def test_three_votes_beat_one_strong_opinion():
    distances = ballots(0, 0, 0, 1)
    distances[:, 3, 1] = 0
    scores = ssd.vote(ssd.pool(distances), list("abc"))
    assert (scores.majority, scores.distances.argmin()) == ("a", 0)


def test_two_votes_are_no_majority():
    assert ssd.vote(ssd.pool(ballots(0, 0, 1, 2)), list("abc")).majority is None


def test_linear_kfa_finds_fisher_s_direction():
    rng, classes = np.random.default_rng(0), np.arange(600) % 2
    samples = rng.normal(size=(600, 3)) * (3, 1, 1) + np.outer(classes, (2, 2, 0))
    ours = fit_fisher_space(samples, classes, Settings(kernel="linear")).project(samples)
    theirs = LinearDiscriminantAnalysis().fit_transform(samples, classes)
    assert ours.shape == (600, 1)
    assert abs(np.corrcoef(ours.T, theirs.T)[0, 1]) > 0.999


def test_regions_forgive_a_small_motion_and_ignore_what_is_missing():
    x, y = region.CELLS.T
    surface = np.array([-(x**2) / 200 - y**2 / 400, -x / 100, -y / 200], np.float32)
    tilted, bumpy = surface[0] + 0.02 * x + 1, surface[0] + np.sin(x / 3)
    gaps = region.region_distances(
        surface, np.array([tilted, bumpy, np.where(x > 0, np.nan, surface[0])])
    )
    assert gaps[0].max() < 0.1 < 0.5 < gaps[1].min()
    assert np.isnan(gaps[2, region.CENTRES[:, 0] > 30]).all()
    assert np.nanmax(gaps[2]) < 1e-3


@pytest.mark.parametrize(("fusion", "pooled"), [("sum", 2.5), ("product", 2.0)])
def test_the_best_regions_are_pooled(fusion, pooled):
    assert region.pool(np.array([[9.0, 1, 9, 4, 9, np.nan]]), fusion) == pytest.approx([pooled])


def test_a_threshold_lets_in_its_false_accept_rate():
    known, new = np.random.default_rng(0).lognormal(0, 0.2, (2, 1_000_000))
    threshold = ImpostorModel.of(known).threshold(false_accept_rate=0.02, chances=100)
    assert (new.reshape(-1, 100).min(axis=1) < threshold).mean() == pytest.approx(0.02, rel=0.25)


def test_a_population_of_lookalikes_gets_a_stricter_threshold():
    usual = np.random.default_rng(0).lognormal(0, 0.2, 100_000)
    tail = ImpostorModel.of(usual)
    stricter = tail.moved_to(0.6 * usual[:400]).threshold(0.01, 50)
    assert stricter == pytest.approx(0.6 * tail.threshold(0.01, 50), rel=0.03)


@pytest.mark.parametrize("rate", [0.05, 0.01])
def test_a_lead_lets_in_under_its_false_accept_rate_however_far_the_probes_are(rate):
    rng = np.random.default_rng(0)
    known, new = np.sort(rng.lognormal(0, 0.2, (2, 20_000, 30)))
    new *= rng.uniform(0.5, 3, (len(new), 1))
    leads = LeadModel.of(np.log([row[0] / cohort_distance(row) for row in known]))
    named = np.mean([row[0] < leads.max_ratio(rate) * cohort_distance(row) for row in new])
    assert 0.3 * rate < named < rate


def test_robust_pooling_forgives_a_moved_lip_and_skips_what_is_missing():
    distances = np.ones((9, 4, 3))
    distances[:, :, 0] = np.array([0.3] * 6 + [3] * 3)[:, None]
    distances[:, :, 2], distances[1] = np.nan, np.nan
    plain, robust = (ssd.pool(distances, each)["classifier/Cosine"] for each in (False, True))
    assert plain[0] > plain[1]
    assert robust == pytest.approx([0.31, 1, np.inf], abs=0.01)
