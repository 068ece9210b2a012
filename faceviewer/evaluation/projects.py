"""Carry out the evaluation that the window or a project sets up."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from faceviewer.core.errors import FaceviewerError
from faceviewer.core.project import SCORE_FILE, TWO_SETS, Project, Review, StudySetup
from faceviewer.core.registry import names_code
from faceviewer.core.settings import Settings
from faceviewer.evaluation.loading import load_scores
from faceviewer.evaluation.protocols import Experiment, Selection, select_scans
from faceviewer.evaluation.study import Study, run_study, variants_of
from faceviewer.evaluation.sweep import Sweep, plan_sweep
from faceviewer.pipeline.progress import DEFAULT_BATCH, Batch
from faceviewer.pipeline.relabelling import covers, relabelled
from faceviewer.storage.settings_file import load_settings


def evaluate_project(project: Project, batch: Batch = DEFAULT_BATCH) -> Study:
    """Run a project's evaluation under its settings.

    Parameters
    ----------
    project : Project
        If its evaluation names no scans or scores, its gallery and probes are used.
    batch : Batch

    Returns
    -------
    Study

    Examples
    --------
    >>> fv.evaluate_project(fv.Project(gallery=Path("gallery"), probes=Path("probes")))
    <Study of fused>
    """
    setup = setup_of(project)
    return carry_out(setup, experiment_of(setup), project.settings, batch)


def setup_of(project: Project) -> StudySetup:
    if project.evaluation.source:
        return project.evaluation
    return replace(
        project.evaluation,
        gallery=project.gallery,
        probes=project.probes,
        reviewed=project.reviewed,
    )


def experiment_of(setup: StudySetup) -> Experiment | None:
    """Find and divide the scans; None where the scores come from a file."""
    if setup.source is None:
        raise FaceviewerError(f"The project names nothing to evaluate under {setup.protocol}.")
    if setup.protocol == SCORE_FILE:
        return None
    probes = setup.probes if setup.protocol == TWO_SETS else None
    found = select_existing(setup.source, probes, setup.training, setup.manifest)
    protocol = None if setup.protocol == TWO_SETS else setup.protocol
    return reviewed_selection(found, setup.reviewed).experiment(protocol)


def select_existing(
    scans: Path, probes: Path | None, training: Path | None, manifest: Path | None
) -> Selection:
    for path in filter(None, (scans, probes, training, manifest)):
        if not path.exists():
            raise FaceviewerError(f"{path} does not exist.")
    return select_scans(scans, probes, training=training, manifest=manifest)


def reviewed_selection(found: Selection, review: Review) -> Selection:
    """Apply a review. A doubt stays unless the review covers every scan."""
    if not review or (found.doubt and not covers(review, found.grouping)):
        return found
    return replace(found, grouping=relabelled(found.grouping, review), doubt=None)


def sweep_of(setup: StudySetup) -> Sweep | None:
    """Raises `FaceviewerError` if it is faulty, or names code, as a project file never may."""
    if not setup.sweep_setting:
        return None
    sweep = plan_sweep(setup.sweep_setting, setup.sweep_values)
    if any(map(names_code, sweep.words)):
        raise FaceviewerError("The window never runs code by name. Install it as a plug-in.")
    return sweep


def carry_out(
    setup: StudySetup,
    experiment: Experiment | None,
    settings: Settings,
    batch: Batch,
    variants: Mapping[str, Settings] | None = None,
    sweep: Sweep | None = None,
) -> Study:
    """Evaluate the scans of `experiment`; without one, the file of scores.

    Any `variants` or `sweep` take the place of the setup's own.
    """
    if experiment is None:
        assert setup.score_file is not None
        return load_scores(setup.score_file, setup.score_kind, batch, manifest=setup.manifest)
    batch = replace(batch, corrections=batch.corrections and setup.corrections)
    variants, sweep = variants or _variants_in(setup, settings), sweep or sweep_of(setup)
    return run_study(
        experiment, variants, batch, parts=setup.parts, baseline=setup.baseline, sweep=sweep
    )


def _variants_in(setup: StudySetup, settings: Settings) -> dict[str, Settings]:
    variants = variants_of(
        [settings.matcher] if setup.variants is None else setup.variants, settings
    )
    for path in setup.settings_files:
        variants[str(path) if path.name in variants else path.name] = load_settings(path, settings)
    if not variants:
        raise FaceviewerError("The evaluation has no matcher. Name one among its variants.")
    return variants
