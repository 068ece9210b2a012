"""A study's plots as plain data, which the window and the exported figures both draw.

Coordinates are final: a logarithmic or normal-deviate axis comes with its own ticks.
"""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from statistics import NormalDist
from typing import Literal, NamedTuple

import numpy as np

from faceviewer.evaluation.metrics import Estimate, Roc
from faceviewer.evaluation.operating_point import OperatingPoint
from faceviewer.evaluation.profile import VarianceBand
from faceviewer.evaluation.results import TITLES, Evaluation, Figures
from faceviewer.evaluation.study import Study
from faceviewer.evaluation.tables import percent

_NORMAL = NormalDist()
_deviates = np.vectorize(_NORMAL.inv_cdf, otypes=[float])
BINS = 50
MAX_POINTS = 2000
SWEPT_FIGURES = ("rank1", "eer")
LOGARITHMIC_FROM = 50  # the ratio of a sweep's largest value to its smallest

Ticks = tuple[tuple[float, str], ...]


@dataclass(frozen=True, eq=False)
class Series:
    """A "line" with an optional band, a dashed "guide", "bars", or "points", "joined" or not."""

    label: str
    x: np.ndarray
    y: np.ndarray
    style: Literal["line", "guide", "bars", "points", "joined"] = "line"
    low: np.ndarray | None = None
    high: np.ndarray | None = None


@dataclass(frozen=True)
class Axis:
    """`words_for` says what a coordinate stands for."""

    title: str
    limits: tuple[float, float]
    ticks: Ticks | None = None
    words_for: Callable[[float], str] = "{:.4g}".format


class Picked(NamedTuple):
    """The probes behind a point of a chart, and the place along x that they belong to.

    `evaluation` is theirs, if it is not the one that was asked about.
    """

    caption: str
    probes: np.ndarray
    x: float
    evaluation: Evaluation | None = None


@dataclass(frozen=True, eq=False)
class Chart:
    """One plot. `pick` finds an evaluation's probes behind a point; `notes` are (text, x, y).

    `threshold` is a place along x, which the window lets the user drag.
    """

    name: str
    title: str
    x: Axis
    y: Axis
    series: tuple[Series, ...]
    pick: Callable[[Evaluation, float, float], Picked] | None = None
    notes: tuple[tuple[str, float, float], ...] = ()
    threshold: float | None = None


def all_charts(study: Study) -> list[Chart]:
    """Return every plot that has something to show."""
    charts = []
    for family, runs in study.families.items():
        for draw in CURVE_CHARTS.values():
            chart = draw(runs)
            name, title = f"{chart.name}-{family}", f"{chart.title}: {family}"
            charts.append(chart if family == "matchers" else replace(chart, name=name, title=title))
    point = study.operating_point
    for run in study.matchers:
        charts.append(histogram_chart(run, point if point and point.evaluation is run else None))
    charts += [*sweep_charts(study), *factor_charts(study)]
    charts += map(variance_chart, study.variance)
    return [chart for chart in charts if chart.series]


def cmc_chart(evaluations: Sequence[Evaluation]) -> Chart:
    """The cumulative match characteristic, on a logarithmic axis: the first ranks matter most."""
    people = max(2, *(len(run.people) for run in evaluations))
    series = tuple(
        Series(run.label, np.log10(np.arange(1, len(run.cmc) + 1)), 100 * run.cmc)
        for run in evaluations
        if len(run.cmc)
    )

    def rank_at(x: float) -> int:
        return int(np.abs(np.log10(np.arange(1, people + 1)) - x).argmin()) + 1

    def pick(run: Evaluation, x: float, y: float) -> Picked:
        rank = rank_at(x)
        if rank == 1:
            return Picked("Rank 1", np.flatnonzero(run.ranks == 1), 0)
        later = (run.ranks >= rank) | run.is_member & (run.ranks == 0)
        return Picked(f"Rank {rank} or worse", np.flatnonzero(later), math.log10(rank))

    steps = (1, 2, 3, 5) if people <= 100 else (1, 2, 5)
    ranks = [r for power in range(7) for step in steps if (r := step * 10**power) <= people]
    ticks = tuple((math.log10(r), f"{r:,}") for r in ranks)
    x = Axis("Rank", (0, math.log10(people)), ticks, lambda x: f"Rank {rank_at(x):,}")
    return Chart("cmc", "CMC", x, _percent_axis("Identified (%)", series), series, pick)


def short_list_chart(run: Evaluation) -> Chart:
    """The CMC for an audience: on plain, full scales, and against what guessing would do."""
    rates, people = 100 * run.cmc, len(run.cmc)
    ranks = np.arange(1, people + 1)
    guesses = rates[-1] * ranks / people  # a failed scan gets no list to guess from
    series = (
        Series("Right", ranks, rates, "line", 0 * rates, rates),
        Series("Guessing", ranks, guesses, "guide"),
    )
    step = next(s for s in np.outer(10 ** np.arange(7), [1, 2, 5]).flat if people <= 7 * s)
    ticks = tuple((rank, f"{rank:,}") for rank in sorted({1, *range(step, people + 1, step)}))
    x = Axis("People on the short list", (1, max(people, 2)), ticks)
    notes = (f"{percent(run.cmc[0])}%", 1, rates[0]), ("Guessing", ranks.mean(), guesses.mean())
    y = Axis("The right person is on it (%)", (0, 100))
    return Chart("cmc", "CMC", x, y, series, None, notes)


def roc_chart(evaluations: Sequence[Evaluation]) -> Chart:
    """The receiver operating characteristic: 1 - FNMR against a logarithmic FMR."""
    titles = ("ROC", "False accepts (%)", "Verified (%)")
    return _roc_chart("roc", *titles, evaluations, lambda figures: figures.roc)


def open_set_chart(evaluations: Sequence[Evaluation]) -> Chart:
    """The open-set ROC: 1 - FNIR at rank 1 against a logarithmic FPIR."""
    titles = ("Open-set identification", "Strangers named (%)", "Members named rightly (%)")
    return _roc_chart("open-set", *titles, evaluations, lambda figures: figures.open_set)


def det_chart(evaluations: Sequence[Evaluation]) -> Chart:
    """The detection error trade-off: FNMR against FMR, both as normal deviates."""
    curves = {run.label: run.figures.roc for run in evaluations if run.figures.roc}
    genuine, impostor = np.max([run.figures.pair_counts for run in evaluations], axis=0)

    def axis(title: str, pairs: int) -> tuple[Axis, float]:
        lowest = 10.0 ** -max(2, math.ceil(math.log10(max(pairs, 1))))
        rates = [r for r in (*10.0 ** np.arange(-8, -1), 0.05, 0.2, 0.5) if r >= lowest * 0.99]
        ticks = tuple((float(_deviates(rate)), _tick(rate)) for rate in rates)
        limits = (float(_deviates(lowest)), float(_deviates(0.6)))
        return Axis(title, limits, ticks, lambda at: f"{percent(_NORMAL.cdf(at))}%"), lowest

    x, min_fmr = axis("False accepts (%)", impostor)
    y, min_fnmr = axis("False rejects (%)", genuine)
    series = []
    for label, curve in curves.items():
        false, true = _thinned(curve)
        fmr, fnmr = false.clip(min_fmr, 0.999), (1 - true).clip(min_fnmr, 0.999)
        series.append(Series(label, _deviates(fmr), _deviates(fnmr)))
    return Chart("det", "DET", x, y, tuple(series))


CURVE_CHARTS = {"cmc": cmc_chart, "roc": roc_chart, "det": det_chart, "open_set": open_set_chart}


def histogram_chart(evaluation: Evaluation, point: OperatingPoint | None = None) -> Chart:
    scores, word = evaluation.sign * evaluation.distances, evaluation.score_kind.capitalize()
    scored = ~np.isnan(scores)
    masks = {"Genuine": scored & evaluation.is_genuine, "Impostor": scored & ~evaluation.is_genuine}
    kinds = {kind: scores[mask] for kind, mask in masks.items() if mask.any()}
    # The last bar takes in the far tail, which would otherwise squeeze all the rest.
    lowest = min((float(d.min()) for d in kinds.values()), default=0)
    samples = (d[:: len(d) // 10**5 + 1] for d in kinds.values())
    highest = max((float(np.quantile(sample, 0.998)) for sample in samples), default=1)
    edges = np.linspace(lowest, highest if highest > lowest else lowest + 1, BINS + 1)
    centres, edges[-1] = (edges[1:] + edges[:-1]) / 2, np.inf
    bounds = edges.astype(evaluation.distances.dtype)
    shares = {k: 100 * np.histogram(d, bounds)[0] / len(d) for k, d in kinds.items()}

    def pick(run: Evaluation, x: float, y: float) -> Picked:
        bar = int(np.abs(centres - x).argmin())
        # Where two bars overlap, the shorter is the one under the pointer.
        heights = {kind: share[bar] for kind, share in shares.items() if share[bar]}
        if not heights:
            return Picked(f"No pair at this {word.lower()}", np.empty(0, int), centres[bar])
        reaching = [kind for kind in heights if heights[kind] >= y]
        kind = min(reaching or heights, key=heights.__getitem__)
        inside = run.sign * run.distances
        inside = (inside >= bounds[bar]) & (inside < bounds[bar + 1]) & masks[kind]
        span = f"{edges[bar]:.3g} to {edges[bar + 1]:.3g}".replace("to inf", "or more")
        return Picked(f"{kind} pairs at {span}", np.flatnonzero(inside.any(axis=1)), centres[bar])

    series = tuple(Series(kind, centres, share, "bars") for kind, share in shares.items())
    half = (centres[1] - centres[0]) / 2
    threshold = point.threshold if point else None
    ends = [centres[0] - half, centres[-1] + half, *([point.threshold] if point else [])]
    x = Axis(word, (min(ends), max(ends)), None, f"{word} {{:.3g}}".format)
    top = max((share.max() for share in shares.values()), default=1)
    y = Axis("Share of pairs (%)", (0, top), None, _percentage)
    title = f"{'Distances' if evaluation.sign > 0 else 'Similarities'}: {evaluation.label}"
    return Chart(f"histogram-{evaluation.label}", title, x, y, series, pick, (), threshold)


def sweep_charts(study: Study) -> list[Chart]:
    """Rank-1 and the EER against the swept setting, each on a scale of its own."""
    return [_sweep_chart(study, figure) for figure in SWEPT_FIGURES if study.swept]


def factor_charts(study: Study) -> list[Chart]:
    """One matcher shows the survey's three figures; several show rank-1 each."""
    return [_factor_chart(study, f.name) for f in study.factors[study.matchers[0].label]]


def variance_chart(band: VarianceBand) -> Chart:
    label = f"Mean and range of {band.scans:,} scans"
    series = Series(label, band.angles_deg, band.mean_mm2, "line", band.min_mm2, band.max_mm2)
    ticks = tuple((angle, str(angle)) for angle in range(-90, 91, 45))
    x = Axis(f"Turn in {band.plane} (°)", (-90, 90), ticks, "{:.0f}°".format)
    y = Axis(f"{band.plane[0]} variance (mm²)", (0, float(band.max_mm2.max())))
    return Chart(f"variance-{band.plane}", f"Variance in {band.plane}", x, y, (series,))


def _factor_chart(study: Study, name: str) -> Chart:
    factors = {
        label: factor
        for label, some in study.factors.items()
        for factor in some
        if factor.name == name
    }
    first = next(iter(factors.values()))
    labels = list(dict.fromkeys(level.label for f in factors.values() for level in f.levels))
    places = {text: _place(name, text, order) for order, text in enumerate(labels)}
    names = ("rank1", "nearest_neighbour", "eer") if len(factors) == 1 else ("rank1",)
    lines = {
        TITLES[figure] if len(factors) == 1 else label: points
        for label, factor in factors.items()
        for figure in names
        if (points := [(v.label, f) for v in factor.levels if (f := v.figures.get(figure))])
    }
    axis, series = _along_levels(first.title, places, lines, first.ordered)

    def pick(run: Evaluation, x: float, y: float) -> Picked:
        level = min(factors[run.label].levels, key=lambda level: abs(places[level.label] - x))
        return Picked(f"{first.title}: {level.label}", level.probes, places[level.label])

    y_axis = _percent_axis("Rate (%)" if len(factors) == 1 else "Rank-1 (%)", series)
    return Chart(f"by-{name}", f"By {first.title.lower()}", axis, y_axis, series, pick)


def _sweep_chart(study: Study, figure: str) -> Chart:
    sweep, title = study.sweeps[0].sweep, TITLES[figure]
    numbers = np.array([value for value in sweep.values if not isinstance(value, str)])
    if len(numbers) and 0 < LOGARITHMIC_FROM * numbers.min() <= numbers.max():
        numbers = np.log10(numbers)
    order = numbers.tolist() or range(len(sweep.values))
    places = dict(sorted(zip(sweep.words, order, strict=True), key=lambda place: place[1]))
    runs = {
        each.label: {word: run for word, run in zip(sweep.words, each.runs, strict=True) if run}
        for each in study.sweeps
    }
    lines = {
        label: points
        for label, ran in runs.items()
        if (
            points := [(w, f) for w in places if w in ran and (f := ran[w].figures.by_name[figure])]
        )
    }
    axis, series = _along_levels(sweep.setting, places, lines, bool(len(numbers)))

    def pick(run: Evaluation, x: float, y: float) -> Picked:
        word = min(runs[run.label], key=lambda word: abs(places[word] - x))
        chosen = runs[run.label][word]
        return Picked("All probes", chosen.figures.rows, places[word], chosen)

    y_axis = _percent_axis(f"{title} (%)", series)
    if figure == "eer":
        top = max((float(s.high.max()) for s in series if s.high is not None), default=100)
        y_axis = replace(y_axis, limits=(0, top))
    return Chart(f"sweep-{figure}", f"{title} by {sweep.setting}", axis, y_axis, series, pick)


def _along_levels(
    title: str,
    places: dict[str, float],
    lines: dict[str, list[tuple[str, Estimate]]],
    ordered: bool,
) -> tuple[Axis, tuple[Series, ...]]:
    """Set figures with their intervals at named places, each line a little aside from the next."""
    step = min(np.diff(sorted(places.values())), default=1)
    usual_step = max(np.ptp(list(places.values())) / max(len(places) - 1, 1), step)
    series = []
    for order, (label, points) in enumerate(lines.items()):
        aside = (order - (len(lines) - 1) / 2) * min(0.1, 0.5 / len(lines)) * step
        x = np.array([places[text] for text, _ in points]) + aside
        y, low, high = 100 * np.transpose([(f.value, f.low, f.high) for _, f in points])
        series.append(Series(label, x, y, "joined" if ordered else "points", low, high))
    room = 0.35 * usual_step
    limits = (min(places.values()) - room, max(places.values()) + room)
    ticks = tuple((place, text) for text, place in places.items())
    axis = Axis(title, limits, ticks, lambda x: min(places, key=lambda t: abs(places[t] - x)))
    return axis, tuple(series)


def _place(factor: str, level: str, order: int) -> float:
    """Sizes and angles stand where their values put them; other levels are evenly spaced."""
    if factor == "gallery_size":
        return math.log10(int(level))
    return int(level[:-1]) if re.fullmatch(r"-?\d+°", level) else order


def _roc_chart(
    name: str,
    title: str,
    x_title: str,
    y_title: str,
    evaluations: Sequence[Evaluation],
    curve_of: Callable[[Figures], Roc | None],
) -> Chart:
    curves = {run.label: curve for run in evaluations if (curve := curve_of(run.figures))}
    finest = min((curve.finest_false_rate for curve in curves.values()), default=0.01)
    powers = range(min(math.floor(math.log10(finest)), -1), 1)
    series = []
    for label, curve in curves.items():
        false, true = _thinned(curve)
        start = max(np.count_nonzero(false == 0) - 1, 0)  # zero has no place on this axis
        x = np.log10(false[start:].clip(10.0 ** powers[0]))
        series.append(Series(label, x, 100 * true[start:]))
    ticks = tuple((power, _tick(10.0**power)) for power in powers)
    axis = Axis(x_title, (powers[0], 0), ticks, lambda x: f"At {percent(10**x)}%")
    return Chart(name, title, axis, _percent_axis(y_title, series), tuple(series))


def _thinned(curve: Roc) -> tuple[np.ndarray, np.ndarray]:
    """Keep the ends of each upright run, and of those no more than can be seen."""
    false, true = curve.false_accepts, curve.true_accepts
    moves = np.diff(false) > 0
    kept = np.flatnonzero(np.r_[True, moves] | np.r_[moves, True])
    if len(kept) > MAX_POINTS:
        from_an_end = np.geomspace(1, len(kept), MAX_POINTS // 2).astype(int) - 1
        kept = np.union1d(kept[from_an_end], kept[::-1][from_an_end])
    return false[kept], true[kept]


def _percent_axis(title: str, series: Sequence[Series]) -> Axis:
    """An axis of percentages that ends at 100 and starts a little under the lowest value."""
    lowest = min((float((s.y if s.low is None else s.low).min()) for s in series), default=0)
    return Axis(title, (max(0, 5 * math.floor((lowest - 1) / 5)), 100), None, _percentage)


def _percentage(value: float) -> str:
    return f"{percent(value / 100)}%"


def _tick(fraction: float) -> str:
    return f"{100 * fraction:.7f}".rstrip("0").rstrip(".")
