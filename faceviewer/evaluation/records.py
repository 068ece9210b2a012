"""Results as the plain values that JSON holds."""

from __future__ import annotations

from dataclasses import asdict
from typing import Any

from faceviewer import __version__
from faceviewer.batch.failures import reason_in
from faceviewer.evaluation.intervals import Figure
from faceviewer.evaluation.results import Evaluation, value_of
from faceviewer.evaluation.study import Study

Record = dict[str, Any]


def study_record(study: Study) -> Record:
    """The first matcher's results at the top level, and any others' under "compared"."""
    first, *others = (_with_factors(run, study) for run in study.evaluations)
    return first | {
        "notes": study.notes,
        "protocol": study.experiment.protocol,
        "compared": others,
        "refused": dict(study.refused),
        "profile": {spread.name: spread.quartiles for spread in study.profile},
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
        "failed": [
            {"file": e.label, "subject": e.subject, "reason": reason_in(e.problems)} for e in failed
        ],
        "settings": asdict(run.settings),
    }


def _with_factors(run: Evaluation, study: Study) -> Record:
    factors = {
        factor.name: [
            {
                "level": v.label,
                "probes": len(v.probes),
                **_figures(v.figures),
                "too_few": sorted(v.too_few),
            }
            for v in factor.levels
        ]
        for factor in study.factors.get(run.label, ())
    }
    return evaluation_record(run) | {"factors": factors}


def _figures(figures: dict[str, Figure | None]) -> Record:
    intervals = {name: f and [f.low, f.high] for name, f in figures.items()}
    return {name: value_of(figure) for name, figure in figures.items()} | {"intervals": intervals}
