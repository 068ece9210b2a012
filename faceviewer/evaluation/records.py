"""Results for other programs: JSON, and score files as CSV and for pyeer and bob.measure.

The last two expect similarities, so they get the distances negated. A score file is made a probe at
a time, since it may have 16 million rows.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import asdict
from functools import partial
from typing import Any

import numpy as np

from faceviewer import __version__
from faceviewer.evaluation.factors import FactorLevel
from faceviewer.evaluation.loading import NAMED
from faceviewer.evaluation.metrics import Estimate
from faceviewer.evaluation.operating_point import OperatingPoint
from faceviewer.evaluation.paired import PairedTest
from faceviewer.evaluation.results import TITLES, Evaluation, value_of
from faceviewer.evaluation.study import Study
from faceviewer.evaluation.sweep import SweepResult
from faceviewer.io.score_files import SELF_PAIR, SUBJECT
from faceviewer.io.tables import table_text

Record = dict[str, Any]


def study_record(study: Study) -> Record:
    """The first matcher's results at the top level, and any others' under "compared"."""
    first, *others = (_with_factors(run, study) for run in study.evaluations)
    return first | {
        "notes": study.notes,
        "protocol": study.experiment.protocol,
        "compared": others,
        "paired": [*map(_paired_record, study.paired)],
        "threshold": study.operating_point and _threshold_record(study.operating_point),
        "refused": dict(study.refused),
        "profile": {each.name: each.quartiles for each in study.profile},
        "designated_deg": {band.plane: band.designated_deg for band in study.variance},
        "baseline": None if study.baseline is None else evaluation_record(study.baseline),
        "version": __version__,
    }


def evaluation_record(run: Evaluation) -> Record:
    failed = {run.name_of(e): e for e in (*run.gallery, *run.probes) if e.failed}.values()
    return {
        "matcher": run.label,
        **_figures(run.figures.by_name),
        "cmc": run.cmc.tolist(),
        "too_few": list(run.figures.too_few),
        "counts": run.counts,
        "failed": [{"file": e.label, "subject": e.subject, "reason": e.reason} for e in failed],
        "scores": run.score_kind,
        "settings": None if run.source else asdict(run.settings),
    }


def _with_factors(run: Evaluation, study: Study) -> Record:
    def record(level: FactorLevel) -> Record:
        lead = {"level": level.label, "probes": len(level.probes)}
        return lead | _figures(level.figures) | {"too_few": sorted(level.too_few)}

    factors = {f.name: [*map(record, f.levels)] for f in study.factors.get(run.label, ())}
    sweeps = (_sweep_record(each) for each in study.sweeps if each.label == run.label)
    return evaluation_record(run) | {"factors": factors} | next(sweeps, {})


def _sweep_record(result: SweepResult) -> Record:
    def record(run: Evaluation | None) -> Record:
        if run is None:
            return _figures(dict.fromkeys(TITLES)) | {"too_few": [], "counts": None}
        more = {"too_few": list(run.figures.too_few), "counts": run.counts}
        return _figures(run.figures.by_name) | more

    points = zip(result.sweep.values, result.runs, strict=True)
    sweep = [{"value": value} | record(run) for value, run in points]
    return {"swept": result.sweep.setting, "sweep": sweep}


def _paired_record(test: PairedTest) -> Record:
    run = test.first
    return {
        "figure": test.figure,
        "first": run.label,
        "second": test.second.label,
        "only_first": [run.name_of(run.probes[index]) for index in test.only_first],
        "only_second": [run.name_of(run.probes[index]) for index in test.only_second],
        "people": test.people,
        "p_value": test.p_value,
        "adjusted_p": test.adjusted_p,
        "better": test.better and test.better.label,
    }


def _threshold_record(point: OperatingPoint) -> Record:
    def record(index: int) -> Record:
        found = point.outcome(index)
        file = point.evaluation.name_of(found.probe)
        return {"file": file, "subject": found.probe.subject, "match": found.match}

    return {
        "value": point.threshold,
        "matcher": point.evaluation.label,
        "false_accept_rate": point.false_accept_rate,
        "false_reject_rate": point.false_reject_rate,
        "named_if_absent": len(point.named_if_absent),
        **{fate: [*map(record, probes)] for fate, probes in point.probes.items()},
    }


def _figures(figures: dict[str, Estimate | None]) -> Record:
    intervals = {name: f and [f.low, f.high] for name, f in figures.items()}
    return {name: value_of(figure) for name, figure in figures.items()} | {"intervals": intervals}


def _cells(*values: str) -> str:
    return table_text(values, []).rstrip("\r\n")


def _matrix(run: Evaluation) -> Iterator[str]:
    """All that `load_scores` needs for the same figures: failed scans, copies and conditions."""
    own = {SUBJECT, NAMED}
    conditions = [
        *dict.fromkeys(n for probe in run.probes for n in probe.conditions if n not in own)
    ]
    labels = [SUBJECT, *[NAMED] * (run.matches is not None), *conditions]
    yield _cells(run.score_kind, *labels, *map(run.name_of, run.gallery)) + "\n"
    yield _cells(SUBJECT, *[""] * len(labels), *(entry.subject for entry in run.gallery)) + "\n"
    for index, probe in enumerate(run.probes):
        named = [run.matches[index] or ""] if run.matches else []
        known = (probe.conditions.get(name, "") for name in conditions)
        scores = np.where(run.is_copy[index], SELF_PAIR, "").tolist()
        for place, score in _numbers(run.sign * run.distances[index]):
            scores[place] = score
        yield ",".join([_cells(run.name_of(probe), probe.subject, *named, *known), *scores]) + "\n"


def _csv(run: Evaluation) -> Iterator[str]:
    yield "probe,probe_subject,gallery,gallery_subject,genuine,distance\n"
    names = [_cells(run.name_of(entry), entry.subject) for entry in run.gallery]
    for probe, row, own in zip(run.probes, run.distances, run.is_genuine, strict=True):
        lead, kinds = _cells(run.name_of(probe), probe.subject), own.astype(int).tolist()
        yield "".join(f"{lead},{names[j]},{kinds[j]},{d}\n" for j, d in _numbers(row))


def _pyeer(run: Evaluation, genuine: bool) -> Iterator[str]:
    for row, own in zip(run.distances, run.is_genuine, strict=True):
        yield "".join(f"{similarity}\n" for _, similarity in _numbers(-row[own == genuine]))


def _pyeer_cmc(run: Evaluation) -> Iterator[str]:
    """Rivals come first, so that pyeer's stable sort counts a tie against the probe too."""
    for index in np.flatnonzero(run.is_member):
        scores = _numbers(-run.person_distances[index])
        scores.sort(key=lambda score: score[0] == run.subjects[index])
        yield "".join(f"probe{index + 1} person{j + 1} {similarity}\n" for j, similarity in scores)


def _pyeer_pairs(run: Evaluation) -> Iterator[str]:
    for index in np.flatnonzero(run.is_member):
        yield f"probe{index + 1} person{run.subjects[index] + 1}\n"


def _bob(run: Evaluation) -> Iterator[str]:
    for row, own in zip(run.distances, run.is_genuine, strict=True):
        kinds = np.where(own, 1, -1).tolist()
        yield "".join(f"{kinds[j]} {similarity}\n" for j, similarity in _numbers(-row))


def _numbers(row: np.ndarray) -> list[tuple[int, str]]:
    """Pair each scored place with its value; nine digits give a 32-bit float back exactly."""
    style = ".9g" if row.dtype == np.float32 else ""
    return [(j, format(value, style)) for j, value in enumerate(row.tolist()) if value == value]


SCORE_FILES: dict[str, Callable[[Evaluation], Iterator[str]]] = {
    "matrix.csv": _matrix,
    "scores.csv": _csv,
    "pyeer-genuine.txt": partial(_pyeer, genuine=True),
    "pyeer-impostor.txt": partial(_pyeer, genuine=False),
    "pyeer-cmc-scores.txt": _pyeer_cmc,
    "pyeer-cmc-pairs.txt": _pyeer_pairs,
    "bob-scores.txt": _bob,
}
