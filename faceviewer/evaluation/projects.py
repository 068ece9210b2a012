"""Evaluate what a project sets up."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from faceviewer.core.errors import FaceviewerError
from faceviewer.core.project import EvaluationSetup, Project, Relabelling
from faceviewer.evaluation.protocols import Experiment, Selection, select_scans
from faceviewer.evaluation.study import Study, run_study, variants_of
from faceviewer.pipeline.progress import DEFAULT_BATCH, Batch
from faceviewer.pipeline.relabelling import relabelled


def evaluate_project(project: Project, batch: Batch = DEFAULT_BATCH) -> Study:
    """Run a project's evaluation under its settings.

    Parameters
    ----------
    project : Project
        If it has no evaluation, its gallery and probes are used.
    batch : Batch

    Returns
    -------
    Study

    Examples
    --------
    >>> setup = fv.EvaluationSetup(Path("gallery"), Path("probes"), compare=("fused", "pca"))
    >>> len(fv.evaluate_project(fv.Project(evaluation=setup)).evaluations)
    2
    """
    setup, settings = setup_of(project), project.settings
    variants = variants_of(map(str, setup.compare or [settings.matcher]), settings)
    batch = replace(batch, corrections=batch.corrections and setup.corrections)
    return run_study(plan_of(setup), variants, batch, parts=setup.parts, baseline=setup.baseline)


def setup_of(project: Project) -> EvaluationSetup:
    """Return the evaluation; where it names no scans, with the project's gallery and probes."""
    setup = project.evaluation
    if setup.gallery:
        return setup
    return replace(setup, gallery=project.gallery, probes=project.probes, reviewed=project.reviewed)


def plan_of(setup: EvaluationSetup) -> Experiment:
    if setup.gallery is None:
        raise FaceviewerError(
            "Name a gallery or a database to evaluate, or a project that has one."
        )
    for path in (setup.gallery, setup.probes, setup.training):
        if path is not None and not path.exists():
            raise FaceviewerError(f"{path} does not exist.")
    found = select_scans(
        setup.gallery, setup.probes, training=setup.training, manifest=setup.manifest
    )
    return reviewed_selection(found, setup.reviewed).experiment(setup.protocol)


def reviewed_selection(found: Selection, review: Sequence[Relabelling]) -> Selection:
    """Apply a review. A doubt stays unless the review covers every scan."""
    if found.doubt and not {s.path.absolute() for s in found.grouping.scans} <= {
        each.scan for each in review
    }:
        return found
    return replace(found, grouping=relabelled(found.grouping, review), doubt=None)
