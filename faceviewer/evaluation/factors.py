"""The survey's factors: results by pose, expression, gallery size and any other condition."""

from __future__ import annotations

import math
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path

import numpy as np

from faceviewer.datasets.finding import natural_order
from faceviewer.evaluation.metrics import Estimate, chance_of_rank1
from faceviewer.evaluation.results import Evaluation, Figures
from faceviewer.io.reading import stem_of

ANGLES_DEG = np.array([0, 10, 20, 30, 45, 60, 90])  # those of the Bosphorus database, and 60
MAX_LEVELS = 60
MAX_STEPS = 8
NEUTRAL = "neutral"
LEVEL_FIGURES = ("rank1", "nearest_neighbour", "eer", "vr_at_far_0.001")
FACTOR_TITLES = {"expression": "Expression type", "strength": "Expression strength"}

_LEVEL = re.compile(r"level\s*(\d+)", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class FactorLevel:
    """One value of a factor: the probes that have it, and their figures by name."""

    label: str
    probes: np.ndarray
    figures: dict[str, Estimate | None]
    too_few: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Factor:
    """Results by one thing that varies. `ordered` levels lie on a scale; others are kinds."""

    name: str
    title: str
    ordered: bool
    levels: tuple[FactorLevel, ...]


def factors_of(evaluation: Evaluation, check: Callable[[], object] = tuple) -> tuple[Factor, ...]:
    """Break results down by every label that divides the probes, and by the gallery's size.

    `check` is called often, and may raise to stop the work.
    """
    columns: dict[str, dict[int, str]] = defaultdict(dict)
    for index in np.flatnonzero(evaluation.is_member).tolist():
        conditions = dict(evaluation.probes[index].conditions)
        if level := _LEVEL.fullmatch(conditions.get("condition", "")):
            conditions.setdefault("strength", level[1])
        for name, value in conditions.items():
            if value.strip():
                columns[name][index] = value.strip()

    if not columns:
        columns["file_name"] = _shared_names(evaluation)

    factors = []
    for name, values in columns.items():
        title = FACTOR_TITLES.get(name, name.replace("_", " ").capitalize())
        groups, ordered = _groups(name, values)
        if 2 <= len(groups) <= MAX_LEVELS:
            factors.append(Factor(name, title, ordered, _levels(evaluation, groups, check)))
            if name == "expression":
                levels = _levels(evaluation, _cumulative(groups), check)
                factors.append(Factor("expression_count", "Number of expressions", True, levels))
    if len(evaluation.people) > 2 and evaluation.is_member.any():
        factors.append(Factor("gallery_size", "Gallery size", True, _gallery_sizes(evaluation)))
    return tuple(factors)


def _shared_names(evaluation: Evaluation) -> dict[int, str]:
    """Label probes by their files' names, if those recur from person to person, as "smile" does."""
    members = np.flatnonzero(evaluation.is_member).tolist()
    names = {index: stem_of(Path(evaluation.probes[index].name)) for index in members}
    return names if len(names) >= 2 * len(set(names.values())) else {}


def _groups(name: str, values: dict[int, str]) -> tuple[dict[str, list[int]], bool]:
    """Group probes by a column. Angles are binned; other measurements are no conditions."""
    numbers = {index: _number(value) for index, value in values.items()}
    ordered = not any(math.isnan(number) for number in numbers.values())
    if ordered and name in ("yaw", "pitch"):
        values = {index: _angle(number, name == "pitch") for index, number in numbers.items()}
    elif ordered and not all(number.is_integer() for number in numbers.values()):
        return {}, True
    spelling: dict[str, str] = {}
    groups = defaultdict(list)
    for index, value in values.items():
        groups[spelling.setdefault(value.casefold(), value)].append(index)
    if ordered:
        return dict(sorted(groups.items(), key=lambda group: _number(group[0]))), True
    labels = sorted(groups, key=lambda label: (label.casefold() != NEUTRAL, natural_order(label)))
    return {label: groups[label] for label in labels}, False


def _number(text: str) -> float:
    try:
        number = float(text.rstrip("°").replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return math.nan
    return number if math.isfinite(number) else math.nan


def _angle(angle_deg: float, signed: bool) -> str:
    nearest = int(ANGLES_DEG[np.abs(ANGLES_DEG - abs(angle_deg)).argmin()])
    return f"{-nearest if signed and angle_deg < 0 else nearest}°"


def _cumulative(groups: dict[str, list[int]]) -> dict[str, list[int]]:
    """Take the first expression, then the first two, and so on."""
    taken = list(accumulate(groups.values()))
    counts = np.unique(np.linspace(1, len(taken), MAX_STEPS).round().astype(int))
    return {str(count): sorted(taken[count - 1]) for count in counts}


def _levels(
    evaluation: Evaluation, groups: dict[str, list[int]], check: Callable[[], object]
) -> tuple[FactorLevel, ...]:
    def level(label: str, rows: Sequence[int]) -> FactorLevel:
        check()
        of = Figures(evaluation, np.array(rows))
        figures = (of.rank1, of.nearest_neighbour, of.eer, of.vr_at_far)
        named = dict(zip(LEVEL_FIGURES, figures, strict=True))
        return FactorLevel(label, of.rows, named, frozenset(of.too_few_pairs))

    return tuple(level(label, rows) for label, rows in groups.items())


def _gallery_sizes(evaluation: Evaluation) -> tuple[FactorLevel, ...]:
    """The exact mean of rank-1 over all smaller galleries, with the distances as they are."""
    people, figures, ranks = len(evaluation.people), evaluation.figures, evaluation.ranks
    sizes = [size * 10**power for power in range(6) for size in (2, 5, 10)]
    levels = []
    for size in [*(size for size in sizes if size < people), people]:
        rank1 = figures.rate(chance_of_rank1(ranks, people, size), figures.members)
        levels.append(FactorLevel(str(size), figures.members, {"rank1": rank1}))
    return tuple(levels)
