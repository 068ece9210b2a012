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

from faceviewer.batch.files import analyse_files
from faceviewer.batch.progress import DEFAULT_BATCH, Batch, Meter
from faceviewer.batch.runner import run_jobs
from faceviewer.errors import FaceviewerError
from faceviewer.io.labels import LabelledScan
from faceviewer.matching.calibration import calibrate
from faceviewer.model.components import NEUTRAL, learn_model
from faceviewer.model.correspondence import (
    Template,
    average_landmarks,
    average_template,
    lay_grid,
    ray_lengths,
)
from faceviewer.model.face_model import FaceModel, load_model
from faceviewer.model.marking import (
    MarkedScan,
    mark_by_fitting,
    mark_from_columns,
    shared_landmarks,
)
from faceviewer.settings import MATCHER_NAMES, PRESETS, Settings

FEWEST_PEOPLE = 15  # with two scans each: to fit, and as many again to calibrate
MOST_SCANS = 10_000  # memory grows with the square of this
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
    """Return a model of the people in `scans`, with thresholds set on those in `calibration`.

    Without `calibration`, a fifth of the people are kept out of the fit for that. A scan's
    "expression" condition and its landmark columns are used where it has them.
    """
    rng = np.random.default_rng(seed)
    if not calibration:
        people = _seen_twice(scans, 2 * FEWEST_PEOPLE, "Fitting and calibrating")
        kept_out = set(rng.permutation(people)[: max(FEWEST_PEOPLE, len(people) // 5)])
        calibration = [scan for scan in scans if scan.subject in kept_out]
        scans = [scan for scan in scans if scan.subject not in kept_out]
    _seen_twice(calibration, FEWEST_PEOPLE, "Calibrating")
    if len(scans) > MOST_SCANS:
        raise FaceviewerError(f"A model is fitted to at most {MOST_SCANS:,} scans. Give fewer.")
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
    _seen_twice(list(faces), FEWEST_PEOPLE, "Calibrating")
    meter = Meter(batch, "Calibrating the matchers", len(MATCHER_NAMES))
    return calibrate(model, list(faces.values()), [s.subject for s in faces], rng, meter.advance)


def _learn(
    scans: list[LabelledScan], rng: np.random.Generator, settings: Settings, batch: Batch
) -> FaceModel:
    _seen_twice(scans, FEWEST_PEOPLE, "Fitting")
    if names := shared_landmarks(scans):
        marked = {scan: mark_from_columns(scan, names) for scan in scans}
    else:
        mark = partial(mark_by_fitting, settings=replace(settings, registration="surface"))
        marked = _each(mark, scans, "Finding landmarks", batch)
    sample = [list(marked)[number] for number in rng.permutation(len(marked))]
    sample.sort(key=lambda scan: _expression(scan) != NEUTRAL)
    _seen_twice(sample, FEWEST_PEOPLE, "Fitting")

    calm = [marked[scan] for scan in sample[:TEMPLATE_SCANS]]
    average = average_landmarks(np.array([scan.landmarks_mm for scan in calm]))
    lengths = _each(partial(_ray_lengths, average), calm, "Averaging faces", batch)
    template = average_template(np.array(list(lengths.values())), average)
    shapes = _each(partial(_laid, template), list(marked.values()), "Laying the grid", batch)
    used = [scan for scan in marked if marked[scan] in shapes]
    return learn_model(
        np.array(list(shapes.values())),
        [scan.subject for scan in used],
        [_expression(scan) for scan in used],
        template.shape_mm,
    )


def _ray_lengths(average: np.ndarray, scan: MarkedScan) -> np.ndarray:
    return ray_lengths(scan.cloud().points, scan.landmarks_mm, average)


def _laid(template: Template, scan: MarkedScan) -> np.ndarray:
    return lay_grid(template, scan.cloud(), scan.landmarks_mm)


def _each(
    function: Callable[[Item], Result | None], items: list[Item], task: str, batch: Batch
) -> dict[Item, Result]:
    """Run on all cores, and return the results that are not None, in the order of `items`."""
    meter, results = Meter(batch, task, len(items)), {}
    for item, result in run_jobs(function, items, len(items), meter):
        results[item] = result
        meter.advance()
    return {item: result for item in items if (result := results[item]) is not None}


def _expression(scan: LabelledScan) -> str:
    return scan.conditions.get("expression", "unlabelled").casefold()


def _seen_twice(scans: Sequence[LabelledScan], fewest: int, purpose: str) -> list[str]:
    people = [name for name, count in Counter(s.subject for s in scans).items() if count > 1]
    if len(people) < fewest:
        raise FaceviewerError(
            f"{purpose} needs two usable scans each of at least {fewest} people, and there are "
            f"{len(people)} such people. Add scans, or check their subjects."
        )
    return people
