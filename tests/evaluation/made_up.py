"""Evaluations made from given distances, with no scans behind them."""

from pathlib import Path

import numpy as np

from faceviewer.core.errors import CannotMatchError
from faceviewer.core.settings import Settings
from faceviewer.evaluation.factors import factors_of
from faceviewer.evaluation.protocols import Experiment
from faceviewer.evaluation.results import Evaluation
from faceviewer.evaluation.study import Study
from faceviewer.pipeline.result import ScanResult, problem_of


def evaluation_of(people, subjects, distances, threshold=1.5, conditions=None):
    """One gallery scan a person. A probe with no distances has failed."""
    distances = np.array(distances, np.float32)
    gallery = [ScanResult(Path(f"g{i}.ply"), name) for i, name in enumerate(people)]
    probes, matches = [], []
    for index, (subject, row) in enumerate(zip(subjects, distances, strict=True)):
        labels = conditions[index] if conditions else {}
        probe = ScanResult(Path(f"p{index}.ply"), subject, conditions=labels)
        no_face = problem_of(CannotMatchError("No face."), probe.path)
        probes.append(probe.failing(no_face) if np.isnan(row).all() else probe)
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
