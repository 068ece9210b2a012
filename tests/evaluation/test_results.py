from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import norm

from faceviewer.evaluation import charts
from faceviewer.evaluation.factors import factors_of
from tests.evaluation.made_up import evaluation_of, random_evaluation, study_of

NAMES = [f"s{number}" for number in range(40)]


@pytest.fixture
def run():
    rows = [
        ("A", [1, 5, 6]),  # first, and named
        ("B", [2, 2, 7]),  # a tie
        ("C", [1, 3, 4]),  # last, and named wrongly
        ("C", [8, 9, 3]),  # first, but too far to name
        ("A", [np.nan] * 3),  # failed
        ("X", [1.2, 6, 7]),  # a stranger, named
        ("Y", [5, 6, 7]),
    ]
    return evaluation_of("ABC", *zip(*rows, strict=True))


def test_failures_and_ties_are_misses_and_strangers_stand_apart(run):
    assert run.cmc.tolist() == [0.4, 0.6, 0.8]
    assert (run.rank1, run.figures.nearest_neighbour.value) == (0.4, 0.4)
    expected = {"member_probes": 5, "stranger_probes": 2, "failed_probes": 1, "rank1_hits": 2}
    expected |= {"genuine_pairs": 4, "impostor_pairs": 14, "unscored_pairs": 3}
    assert expected.items() <= run.counts.items()
    assert run.mistakes.tolist() == [4, 2, 1, 5]


def test_open_set_figures_worked_out_on_paper(run):
    figures = run.figures
    named = (figures.named_rightly, figures.named_wrongly, figures.strangers_named)
    assert [figure.value for figure in named] == [0.2, 0.2, 0.5]
    assert [figures.open_set.rate_at(rate) for rate in (0, 0.5, 1)] == [0.2, 0.4, 0.4]


def test_an_outcome_names_the_wrong_match_and_the_true_one(run):
    found = run.outcome(2)
    assert (found.verdict, found.match) == ("rank 3", "A")
    assert (found.rival.subject, found.rival_distance) == ("A", 1)
    assert (found.own.subject, found.own_distance) == ("C", 4)
    assert (run.outcome(4).verdict, run.outcome(4).rival) == ("failed", None)
    assert (run.outcome(6).verdict, run.outcome(6).own) == ("stranger", None)


def test_too_few_pairs_are_called_so(run):
    assert set(run.figures.too_few) == {"eer", "vr_at_far_0.001", "dir_at_fpir_0.01"}
    assert set(random_evaluation(NAMES).figures.too_few) == {"dir_at_fpir_0.01"}


@pytest.mark.parametrize(
    ("people", "subject", "row", "rank1"),
    [("A", "A", [1], 1), ("AB", "X", [1, 2], None), ("AB", "A", [np.nan] * 2, 0)],
)
def test_a_figure_without_trials_is_none(people, subject, row, rank1):
    run = evaluation_of(people, subject, [row])
    assert (run.rank1, run.eer, run.vr_at_far) == (rank1, None, None)
    assert all(np.isfinite(chart.y.limits).all() for chart in charts.all_charts(study_of(run)))


def test_intervals_cover_the_true_equal_error_rate():
    figures = [random_evaluation(NAMES, seed).figures.eer for seed in range(20)]
    assert sum(f.low <= norm.cdf(-2.5 / 2) <= f.high for f in figures) >= 18
    assert max(f.high - f.low for f in figures) < 0.15


def test_file_names_are_a_factor_only_if_they_recur():
    run = evaluation_of("AB", "AABB", [[1, 2]] * 4)
    for names, levels in ((["smile.ply", "up.obj"] * 2, [["smile", "up"]]), ("abcd", [])):
        probes = tuple(
            replace(p, path=p.path.with_suffix("") / name)
            for p, name in zip(run.probes, names, strict=True)
        )
        factors = factors_of(replace(run, probes=probes))
        assert [[level.label for level in factor.levels] for factor in factors] == levels


def test_the_surveys_factors():
    rows = [
        ("neutral", "2.5", "neutral", [1, 2, 3]),
        ("Smile", "-43,1", "level1", [1, 2, 3]),
        ("smile", "47", "level2", [2, 1, 3]),
        ("anger", "88", "level2", [3, 1, 2]),
    ]
    labels = [
        {"expression": expression, "yaw": yaw, "condition": condition, "r00": f"0.{place + 1}"}
        for place, (expression, yaw, condition, _) in enumerate(rows)
    ]
    run = evaluation_of("ABC", "AAAA", [row[3] for row in rows], conditions=labels)
    rates = {
        factor.name: {level.label: level.figures["rank1"].value for level in factor.levels}
        for factor in factors_of(run)
    }
    assert rates.pop("condition") == {"neutral": 1, "level1": 1, "level2": 0}
    assert rates == {
        "expression": {"neutral": 1, "anger": 0, "Smile": 0.5},
        "expression_count": {"1": 1, "2": 0.5, "3": 0.5},
        "yaw": {"0°": 1, "45°": 0.5, "90°": 0},
        "strength": {"1": 1, "2": 0},
        "gallery_size": {"2": 0.625, "3": 0.5},
    }


def test_points_of_charts_lead_to_their_probes(run):
    cmc, histogram = charts.cmc_chart([run]), charts.histogram_chart(run)
    assert cmc.pick(run, 0, 50).probes.tolist() == [0, 3]
    assert cmc.pick(run, np.log10(2), 50).probes.tolist() == [1, 2, 4]
    assert [series.y.sum() for series in histogram.series] == pytest.approx([100, 100])
    assert histogram.pick(run, 3, 20).probes.tolist() == [3]  # the taller, genuine bar
    assert histogram.pick(run, 3, 2).probes.tolist() == [2]  # the impostor bar in front of it
