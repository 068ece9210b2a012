from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import brentq
from sklearn import metrics as reference

from faceviewer.evaluation.metrics import (
    bootstrap_rate,
    chance_of_rank1,
    cmc_curve,
    ranks_of,
    roc_curve,
)
from faceviewer.evaluation.tables import percent

DISTANCES = st.lists(st.integers(0, 12), min_size=1, max_size=40).map(np.sort)


def test_a_roc_worked_out_on_paper():
    roc = roc_curve(np.array([1, 2, 3, 6]), np.array([4, 5, 7, 8, 9, 10, 11, 12]))
    assert roc.equal_error_rate == 0.25  # between 5 and 6: one of 4 rejected, two of 8 accepted
    assert [roc.rate_at(rate) for rate in (0, 0.2, 0.25)] == [0.75, 0.75, 1]


def test_a_threshold_cannot_split_a_tie():
    roc = roc_curve(np.ones(5), np.ones(9))
    assert (roc.equal_error_rate, roc.rate_at(0.5)) == (0.5, 0)


@pytest.mark.parametrize(("genuine", "eer"), [([1, 2], 0), ([8, 9], 1)])
def test_sets_that_do_not_overlap(genuine, eer):
    assert roc_curve(np.array(genuine), np.array([4, 5, 6])).equal_error_rate == eer


@given(DISTANCES, DISTANCES, st.floats(0, 1))
def test_the_roc_agrees_with_scikit_learn(genuine, impostor, rate):
    truth, scores = np.r_[np.ones(len(genuine)), np.zeros(len(impostor))], -np.r_[genuine, impostor]
    false, true, _ = reference.roc_curve(truth, scores, drop_intermediate=False)
    roc = roc_curve(genuine, impostor)
    area = np.trapezoid(roc.true_accepts, roc.false_accepts)
    assert area == pytest.approx(reference.roc_auc_score(truth, scores))
    assert roc.rate_at(rate) == pytest.approx(true[false <= rate].max())
    slanted = false + 1e-10 * np.arange(len(false))
    eer = brentq(lambda x: 1 - x - np.interp(x, slanted, true), -0.1, 1.1)
    assert roc.equal_error_rate == pytest.approx(eer, abs=1e-6)


def test_ranks_worked_out_on_paper():
    distances = np.array([[1, 2, 3], [1, 1, 3], [3, np.nan, 1], [np.nan] * 3, [1, 2, 3]])
    ranks = ranks_of(distances, np.array([0, 0, 0, 1, -1]))
    assert ranks.tolist() == [1, 2, 2, 0, 0]
    assert cmc_curve(ranks[:4], 3).tolist() == [0.25, 0.75, 0.75]


def test_the_cmc_agrees_with_scikit_learn():
    random = np.random.default_rng(0)
    distances, mates = random.random((200, 8)), random.integers(8, size=200)
    expected = [reference.top_k_accuracy_score(mates, -distances, k=k) for k in range(1, 8)]
    assert cmc_curve(ranks_of(distances, mates), 8) == pytest.approx([*expected, 1])


@pytest.mark.parametrize("size", range(2, 7))
def test_smaller_galleries_agree_with_trying_them_all(size):
    draws = list(combinations(range(5), size - 1))
    expected = [np.mean([min(draw) >= rank - 1 for draw in draws]) for rank in range(1, 7)]
    assert chance_of_rank1(np.arange(7), 6, size) == pytest.approx([0, *expected])


def test_intervals_follow_subjects_not_scans():
    successes = np.repeat(np.arange(20) < 16, 50)
    by_scan, by_subject = (
        bootstrap_rate(successes, np.arange(1000)),
        bootstrap_rate(successes, np.arange(1000) // 50),
    )
    assert (by_scan.low, by_scan.high) == pytest.approx((0.775, 0.825), abs=0.005)
    assert (by_subject.low, by_subject.high) == pytest.approx((0.6, 0.95), abs=0.051)


def test_a_run_without_errors_is_not_called_certain():
    figure = bootstrap_rate(np.ones(10, bool), np.arange(10))
    assert (figure.value, figure.low, figure.high) == pytest.approx((1, 0.7225, 1), abs=1e-4)


def test_only_a_perfect_result_reads_as_one():
    shown = [percent(fraction) for fraction in (1, 0.99996, 0.9951, 0.5, 0.00004, 0)]
    assert shown == ["100", "99.996", "99.51", "50.0", "0.004", "0"]
