"""Evaluations made from given distances, with no scans behind them."""

from pathlib import Path

import numpy as np

from faceviewer.batch.failures import cannot_match
from faceviewer.evaluation.factors import factors_of
from faceviewer.evaluation.protocols import Experiment
from faceviewer.evaluation.results import Evaluation
from faceviewer.evaluation.study import Study
from faceviewer.gallery.members import Entry
from faceviewer.settings import Settings


def evaluation_of(people, subjects, distances, threshold=1.5, conditions=None):
    """One gallery scan a person. A probe with no distances has failed."""
    distances = np.array(distances, np.float32)
    gallery = [
        Entry(name, "g.ply", "", False, path=Path(f"g{i}.ply")) for i, name in enumerate(people)
    ]
    probes, matches = [], []
    for index, (subject, row) in enumerate(zip(subjects, distances, strict=True)):
        problems = (cannot_match(ValueError("No face.")),) * bool(np.isnan(row).all())
        labels = conditions[index] if conditions else {}
        probes.append(Entry(subject, "p.ply", "", False, problems, Path(f"p{index}.ply"), labels))
        matches.append(people[row.argmin()] if row.min() < threshold else None)
    copies = np.zeros(distances.shape, bool)
    return Evaluation(
        "fused",
        Settings(),
        tuple(gallery),
        tuple(probes),
        copies,
        distances,
        distances,
        tuple(matches),
    )


def random_evaluation(people, seed=0, separation=2.5, conditions=None):
    """Three probes a person, with unit normal distances, the genuine ones `separation` nearer."""
    mates = np.repeat(np.arange(len(people)), 3)
    distances = np.random.default_rng(seed).normal(5, size=(len(mates), len(people)))
    distances[np.arange(len(mates)), mates] -= separation
    return evaluation_of(people, [people[mate] for mate in mates], distances, 1.5, conditions)


def study_of(run):
    return Study(
        Experiment("roles", (), ()), (run,), {run.label: factors_of(run)}, (), (), None, {}
    )
