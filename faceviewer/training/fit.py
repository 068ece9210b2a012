"""Fit a face model to labelled scans, and calibrate the matchers under it."""

from __future__ import annotations

import tempfile
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeVar

import numpy as np

from faceviewer.core.errors import FaceviewerError
from faceviewer.core.registry import MATCHERS
from faceviewer.core.settings import PRESETS, Settings
from faceviewer.datasets.labels import LabelledScan
from faceviewer.model.face_model import FaceModel, load_model
from faceviewer.pipeline.batch import analyse_files
from faceviewer.pipeline.progress import DEFAULT_BATCH, Batch, ProgressMeter
from faceviewer.pipeline.runner import run_tasks
from faceviewer.training.calibration import calibrate
from faceviewer.training.components import NEUTRAL, learn_model
from faceviewer.training.correspondence import (
    MeanShape,
    TrainingLandmarks,
    average_landmarks,
    average_template,
    landmarks_by_fitting,
    landmarks_from_columns,
    ray_lengths,
    register_template,
    shared_landmarks,
)

MIN_PEOPLE = 15  # with two scans each: to fit, and as many again to calibrate
MAX_SCANS = 10_000  # memory grows with the square of this
TEMPLATE_SCANS = 80

Item = TypeVar("Item")
Result = TypeVar("Result")


def fit_model(
    scans: Sequence[LabelledScan],
    calibration: Sequence[LabelledScan] = (),
    seed: int = 0,
    settings: Settings = PRESETS["default"],
    batch: Batch = DEFAULT_BATCH,
) -> FaceModel:
    """Learn a morphable model, and calibrate the matchers under it.

    Parameters
    ----------
    scans : sequence of LabelledScan
        Their "expression" condition and landmark columns are used where they have them.
    calibration : sequence of LabelledScan, optional
        Other people, who set the thresholds. By default a fifth of `scans`' people are held out.
    settings : Settings
        For finding the landmarks, where no columns give them.
    """
    rng = np.random.default_rng(seed)
    if not calibration:
        people = _require_people(scans, 2 * MIN_PEOPLE, "Fitting and calibrating")
        kept_out = set(rng.permutation(people)[: max(MIN_PEOPLE, len(people) // 5)])
        calibration = [scan for scan in scans if scan.subject in kept_out]
        scans = [scan for scan in scans if scan.subject not in kept_out]
    _require_people(calibration, MIN_PEOPLE, "Calibrating")
    if len(scans) > MAX_SCANS:
        raise FaceviewerError(f"A model is fitted to at most {MAX_SCANS:,} scans. Give fewer.")
    return calibrated(_learn(list(scans), rng, settings, batch), calibration, rng, batch)


def calibrated(
    model: FaceModel, scans: Sequence[LabelledScan], rng: np.random.Generator, batch: Batch
) -> FaceModel:
    """Return `model` with the matchers' weights and thresholds learned from `scans`."""
    scans = sorted(scans, key=lambda scan: (scan.role != "gallery", _expression(scan) != NEUTRAL))
    with tempfile.TemporaryDirectory() as folder:
        draft = Path(folder, "model.npz")
        draft.write_bytes(model.to_bytes())
        results = analyse_files(
            [scan.path for scan in scans],
            Settings(model=str(draft)),
            replace(batch, cache=False),
            faces=True,
            ordered=True,
            task="Analysing the calibration scans",
        )
        faces = {scans[result.index]: result.face for result in results if result.face}
        model = load_model(draft)
    _require_people(list(faces), MIN_PEOPLE, "Calibrating")
    meter = ProgressMeter(batch, "Calibrating the matchers", len(MATCHERS.built_in))
    return calibrate(model, list(faces.values()), [s.subject for s in faces], rng, meter.advance)


def _learn(
    scans: list[LabelledScan], rng: np.random.Generator, settings: Settings, batch: Batch
) -> FaceModel:
    _require_people(scans, MIN_PEOPLE, "Fitting")
    if names := shared_landmarks(scans):
        annotated = {scan: landmarks_from_columns(scan, names) for scan in scans}
    else:
        find = partial(landmarks_by_fitting, settings=replace(settings, registration="surface"))
        annotated = _map(find, scans, "Finding landmarks", batch)
    sample = [list(annotated)[number] for number in rng.permutation(len(annotated))]
    sample.sort(key=lambda scan: _expression(scan) != NEUTRAL)
    _require_people(sample, MIN_PEOPLE, "Fitting")

    neutral = [annotated[scan] for scan in sample[:TEMPLATE_SCANS]]
    average = average_landmarks(np.array([scan.landmarks_mm for scan in neutral]))
    lengths = _map(partial(_ray_lengths, average), neutral, "Averaging faces", batch)
    template = average_template(np.array(list(lengths.values())), average)
    shapes = _map(
        partial(_register_template, template), list(annotated.values()), "Laying the grid", batch
    )
    used = [scan for scan in annotated if annotated[scan] in shapes]
    return learn_model(
        np.array(list(shapes.values())),
        [scan.subject for scan in used],
        [_expression(scan) for scan in used],
        template.shape_mm,
    )


def _ray_lengths(average: np.ndarray, scan: TrainingLandmarks) -> np.ndarray:
    return ray_lengths(scan.cloud().points, scan.landmarks_mm, average)


def _register_template(template: MeanShape, scan: TrainingLandmarks) -> np.ndarray:
    return register_template(template, scan.cloud(), scan.landmarks_mm)


def _map(
    function: Callable[[Item], Result | None], items: list[Item], task: str, batch: Batch
) -> dict[Item, Result]:
    """Run on all cores, and return the results that are not None, in the order of `items`."""
    meter, results = ProgressMeter(batch, task, len(items)), {}
    for item, result in run_tasks(function, items, len(items), meter):
        results[item] = result
        meter.advance()
    return {item: result for item in items if (result := results[item]) is not None}


def _expression(scan: LabelledScan) -> str:
    return scan.conditions.get("expression", "unlabelled").casefold()


def _require_people(scans: Sequence[LabelledScan], min_people: int, purpose: str) -> list[str]:
    people = [name for name, count in Counter(s.subject for s in scans).items() if count > 1]
    if len(people) < min_people:
        raise FaceviewerError(
            f"{purpose} needs two usable scans each of at least {min_people} people, and there are "
            f"{len(people)} such people. Add scans, or check their subjects."
        )
    return people
