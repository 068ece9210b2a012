"""A study's tables, the same for the terminal, the window, the report and CSV files."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from faceviewer.evaluation.metrics import Estimate
from faceviewer.evaluation.operating_point import FATES, OperatingPoint, fates_of
from faceviewer.evaluation.outcomes import ProbeOutcome
from faceviewer.evaluation.paired import METHOD, SUCCESSES, PairedTest
from faceviewer.evaluation.results import MEANINGS, TITLES, Evaluation
from faceviewer.evaluation.study import Study

Cell = str | int | float | Estimate | None
SeenAs = Callable[[int], tuple[Evaluation, ProbeOutcome]]
TOO_FEW = "*"


@dataclass(frozen=True, eq=False)
class Row:
    """Cells, the `probes` of `evaluation` behind them, and the columns with too few trials.

    `seen_as` gives a probe's evaluation and outcome, where they are not simply `evaluation`'s.
    Such probes are already in order. If the row `compares` two, each is seen by the one that erred.
    """

    cells: tuple[Cell, ...]
    evaluation: Evaluation | None = None
    probes: np.ndarray = field(default_factory=lambda: np.empty(0, int))
    too_few: frozenset[int] = frozenset()
    caption: str = "All probes"
    seen_as: SeenAs | None = None
    compares: bool = False

    def text(self, column: int) -> str:
        """The cell as people read it, without its interval."""
        match cell := self.cells[column]:
            case Estimate():
                return percent(cell.value) + "%" + (TOO_FEW if column in self.too_few else "")
            case int():
                return f"{cell:,}"
            case float():
                return f"{cell:,.0f}" if abs(cell) >= 1000 else f"{cell:.4g}"
        return "–" if cell is None else str(cell)

    def interval(self, column: int) -> str:
        cell = self.cells[column]
        return f"{percent(cell.low)}–{percent(cell.high)}" if isinstance(cell, Estimate) else ""


@dataclass(frozen=True)
class Table:
    name: str
    title: str
    header: tuple[str, ...]
    rows: tuple[Row, ...]
    note: str = ""

    def about(self, column: int) -> str:
        """Say what a column means."""
        title = self.header[column]
        return next((MEANINGS[name] for name in TITLES if TITLES[name] == title), title)

    def is_text(self, column: int) -> bool:
        return any(isinstance(row.cells[column], str) for row in self.rows)

    def flattened(self) -> tuple[list[str], list[list[object]]]:
        """Return a header and rows for CSV, where a figure is three columns of fractions."""
        is_figure = [
            any(isinstance(row.cells[column], Estimate) for row in self.rows)
            for column in range(len(self.header))
        ]
        header: list[str] = []
        rows: list[list[object]] = [[] for _ in self.rows]
        for column, title in enumerate(self.header):
            header += [title, f"{title} low", f"{title} high"] if is_figure[column] else [title]
            for cells, row in zip(rows, self.rows, strict=True):
                cell = row.cells[column]
                if isinstance(cell, Estimate):
                    cells += [cell.value, cell.low, cell.high]
                else:
                    cells += [cell] * (3 if is_figure[column] else 1)
        if any(row.too_few for row in self.rows):
            header.append("Too few trials for")
            for cells, row in zip(rows, self.rows, strict=True):
                cells.append("; ".join(self.header[column] for column in sorted(row.too_few)))
        return header, rows


def percent(fraction: float) -> str:
    """Round to a tenth, or finer near the ends, so that only perfect results read 0 or 100."""
    margin = 100 * min(fraction, 1 - fraction)
    if margin < 1e-9:
        return f"{100 * fraction:.0f}"
    return f"{100 * fraction:.{max(1 + (margin < 1), -math.floor(math.log10(margin)))}f}"


def on_two_lines(title: str) -> list[str]:
    """Break a long heading at the space nearest its middle."""
    spaces = [place for place, letter in enumerate(title) if letter == " "]
    if len(title) <= 10 or not spaces:
        return [title]
    middle = min(spaces, key=lambda place: abs(place - len(title) / 2))
    return [title[:middle], title[middle + 1 :]]


def comparison_table(evaluations: Sequence[Evaluation]) -> Table:
    names = _present(run.figures.by_name for run in evaluations)
    rows = (
        _row((run.label,), names, run.figures.by_name, run.figures.too_few, run, run.figures.rows)
        for run in evaluations
    )
    return Table("results", "Results", ("Matcher", *(TITLES[name] for name in names)), tuple(rows))


def factor_tables(study: Study) -> list[Table]:
    """Return a table for each factor, with a row for each level and matcher."""
    tables = []
    for first in study.factors[study.matchers[0].label]:
        levels = [
            (run, level)
            for run in study.matchers
            for factor in study.factors[run.label]
            if factor.name == first.name
            for level in factor.levels
        ]
        order = {level.label: place for place, level in enumerate(first.levels)}
        levels.sort(key=lambda pair: order.get(pair[1].label, len(order)))
        names = _present(level.figures for _, level in levels)
        skip = int(len(study.matchers) == 1)
        header = ("Matcher", first.title, "Probes", *(TITLES[name] for name in names))[skip:]
        rows = []
        for run, level in levels:
            lead = (run.label, level.label, len(level.probes))[skip:]
            row = _row(lead, names, level.figures, level.too_few, run, level.probes)
            rows.append(replace(row, caption=f"{first.title}: {level.label}"))
        tables.append(Table(f"by-{first.name}", f"By {first.title.lower()}", header, tuple(rows)))
    return tables


def factor_summaries(study: Study) -> list[Table]:
    """Return `factor_tables`; for several matchers, only rank-1, with a column for each."""
    if len(study.matchers) == 1:
        return factor_tables(study)
    summaries, labels = [], [run.label for run in study.matchers]
    for table in factor_tables(study):
        levels: dict[tuple[Cell, ...], dict[Cell, Cell]] = {}
        for matcher, level, probes, rank1, *_ in (row.cells for row in table.rows):
            levels.setdefault((level, probes), {})[matcher] = rank1
        rows = tuple(Row((*lead, *map(rates.get, labels))) for lead, rates in levels.items())
        header = (*table.header[1:3], *labels)
        summaries.append(Table(table.name, f"Rank-1 {table.title.lower()}", header, rows))
    return summaries


def sweep_tables(study: Study) -> list[Table]:
    """Return the sweep's table, if there is one, with a row for each variant and value."""
    if not study.swept:
        return []
    setting, skip = study.sweeps[0].sweep.setting, int(len(study.sweeps) == 1)
    names = _present(run.figures.by_name for run in study.swept)
    names = [name for name in names if name != "nearest_neighbour"]  # to leave room for the value
    rows = (
        _row((each.label, word)[skip:], names, of.by_name, of.too_few, run, of.rows)
        for each in study.sweeps
        for word, run in zip(each.sweep.words, each.runs, strict=True)
        if run and (of := run.figures)
    )
    header = ("Matcher", setting, *(TITLES[name] for name in names))[skip:]
    return [Table("sweep", f"Sweep of {setting}", header, tuple(rows))]


def paired_tables(study: Study) -> list[Table]:
    """Return a table for each tested figure, with a row for every two variants."""
    header = ("A", "B", "Only A right", "Only B right", "People who differ", "p", "Adjusted p")
    return [
        Table(f"paired-{name}", f"Paired test: {TITLES[name]}", (*header, "Better"), rows, METHOD)
        for name in SUCCESSES
        if (rows := tuple(_paired_row(test) for test in study.paired if test.figure == name))
    ]


def _paired_row(test: PairedTest) -> Row:
    def by_the_one_that_erred(index: int) -> tuple[Evaluation, ProbeOutcome]:
        run = test.second if index in test.only_first else test.first
        return run, run.outcome(index)

    first, second = test.first, test.second
    cells = (
        first.label, second.label, len(test.only_first), len(test.only_second), test.people,
        test.p_value, test.adjusted_p, test.better.label if test.better else "Not shown",
    )  # fmt: skip
    probes = np.r_[second.worst_first(test.only_first), first.worst_first(test.only_second)]
    caption = f"Where {first.label} and {second.label} disagree"
    return Row(cells, first, probes, caption=caption, seen_as=by_the_one_that_erred, compares=True)


def threshold_table(point: OperatingPoint) -> Table:
    """Set a plain threshold beside the matcher's own rule, if it has one."""
    run, at = point.evaluation, f"{point.threshold:.9g}"
    header, rules = ["Outcome", "Out of", f"Probes at {at}", f"Rate at {at}"], [point.probes]
    if run.matches is not None:
        whose = "the file's names" if run.source else "identify's rule"
        header += [f"Probes by {whose}", f"Rate by {whose}"]
        rules.append(fates_of(run, run.is_named, run.is_named_rightly))
    figures, rows = run.figures, []

    def add(title: str, trials: np.ndarray, found: list[np.ndarray], seen_as: SeenAs) -> None:
        cells: list[Cell] = [title, len(trials)]
        for probes in found:
            cells += [len(probes), figures.rate(np.isin(figures.rows, probes), trials)]
        cells += [None] * (len(header) - len(cells))
        probes, caption = run.worst_first(found[0]), f"{title} at {at}"
        rows.append(Row(tuple(cells), run, probes, caption=caption, seen_as=seen_as))

    def as_a_stranger(index: int) -> tuple[Evaluation, ProbeOutcome]:
        found = run.outcome(index)
        return run, replace(found, match=found.rival.subject if found.rival else None)

    for fate, title in FATES.items():
        trials = figures.strangers if fate == "strangers_named" else figures.members
        if len(trials):
            add(title, trials, [rule[fate] for rule in rules], lambda i: (run, point.outcome(i)))
    if not len(figures.strangers):  # or a loose threshold would seem to cost nothing
        usable = figures.members[~run.is_failed[figures.members]]
        add("Named if not enrolled", usable, [point.named_if_absent], as_a_stranger)
    title = f"{run.label} at a {run.score_kind} of {at}"
    return Table("threshold", title, tuple(header), tuple(rows), point.rule)


def pair_rates_in_words(point: OperatingPoint) -> str:
    rates = (point.false_accept_rate, "false accepts"), (point.false_reject_rate, "false rejects")
    words = (f"{percent(rate)}% {name}" for rate, name in rates if rate is not None)
    return f"Of pairs: {', '.join(words) or 'none was scored'}."


def experiment_tables(study: Study) -> list[Table]:
    """Return those of the paired tests, the sweep and the threshold that the study has."""
    point = study.operating_point
    at_threshold = [threshold_table(point)] if point else []
    return [*paired_tables(study), *sweep_tables(study), *at_threshold]


def disagreement_table(study: Study) -> Table:
    header = ("Figure", "Right", "Wrong", "Probe", "Subject", "Outcome when wrong", "Named")
    rows = []
    for test in study.paired:
        first, second = test.first, test.second
        sides = (first, second, test.only_first), (second, first, test.only_second)
        for right, wrong, probes in sides:
            for found in map(wrong.outcome, probes):
                cells = (
                    TITLES[test.figure], right.label, wrong.label, wrong.name_of(found.probe),
                    found.probe.subject, found.verdict, found.match,
                )  # fmt: skip
                rows.append(Row(cells))
    return Table("disagreements", "Probes on which two variants disagree", header, tuple(rows))


def threshold_probe_table(study: Study) -> Table:
    """List the probes that the study's threshold gets wrong."""
    rows = []
    if point := study.operating_point:
        for fate in ("mistaken", "strangers_named", "missed"):
            for found in map(point.outcome, point.probes[fate]):
                name = point.evaluation.name_of(found.probe)
                rows.append(Row((FATES[fate], name, found.probe.subject, found.match)))
    header = ("Outcome", "Probe", "Subject", "Named")
    return Table("threshold-errors", "Errors at that threshold", header, tuple(rows))


def profile_table(study: Study) -> Table:
    header = ("Property", "Scans", "Least", "Lower quartile", "Median", "Upper quartile", "Most")
    rows = tuple(Row((each.title, each.scans, *each.quartiles)) for each in study.profile)
    return Table("profile", "The database", header, rows)


def variance_table(study: Study) -> Table:
    header = ("Plane", "Scans", "Designated angle (°)", "Mean at 0° (mm²)", "Least", "Most")
    rows = []
    for band in study.variance:
        curves = (band.mean_mm2, band.min_mm2, band.max_mm2)
        frontal = (float(np.interp(0, band.angles_deg, curve)) for curve in curves)
        rows.append(Row((band.plane, band.scans, band.designated_deg, *frontal)))
    return Table("variance", "Variance of the registered scans", header, tuple(rows))


def probe_table(evaluations: Sequence[Evaluation], mistakes_only: bool = False) -> Table:
    kind = evaluations[0].score_kind
    header = (
        "Matcher", "Probe", "Subject", "Outcome", f"Own {kind}", "Nearest other", f"Their {kind}",
        "Named", "Problem",
    )  # fmt: skip
    rows = []
    for run in evaluations:
        for index in run.mistakes if mistakes_only else range(len(run.probes)):
            found = run.outcome(index)
            cells = (
                run.label, run.name_of(found.probe), found.probe.subject, found.verdict,
                run.score_of(found.own_distance), found.rival.subject if found.rival else None,
                run.score_of(found.rival_distance), found.match, found.probe.reason or None,
            )  # fmt: skip
            rows.append(Row(cells, run, np.array([index])))
    title = "Failures and mistakes" if mistakes_only else "Probes"
    return Table("probes", title, header, tuple(rows))


def failed_gallery_table(evaluations: Sequence[Evaluation]) -> Table:
    rows = (
        Row((run.label, run.name_of(entry), entry.subject, entry.reason))
        for run in evaluations
        for entry in run.gallery
        if entry.failed
    )
    header = ("Matcher", "Scan", "Subject", "Problem")
    return Table("failed-gallery", "Gallery scans that failed", header, tuple(rows))


def _present(results: Iterable[Mapping[str, Estimate | None]]) -> list[str]:
    seen = {name for figures in results for name, figure in figures.items() if figure is not None}
    return [name for name in TITLES if name in seen]


def _row(
    lead: tuple[Cell, ...],
    names: list[str],
    figures: Mapping[str, Estimate | None],
    too_few: Collection[str],
    run: Evaluation,
    probes: np.ndarray,
) -> Row:
    weak = frozenset(column for column, name in enumerate(names, len(lead)) if name in too_few)
    return Row((*lead, *(figures[name] for name in names)), run, probes, weak)
