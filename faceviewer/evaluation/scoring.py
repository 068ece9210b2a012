"""Compare every probe with the gallery, never with itself and never after learning from it."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field, replace

import numpy as np

from faceviewer.core.errors import CannotMatchError
from faceviewer.core.settings import Settings
from faceviewer.core.threads import one_thread
from faceviewer.evaluation.copies import captures_of
from faceviewer.evaluation.results import Evaluation
from faceviewer.gallery.search import nothing_usable
from faceviewer.matching.function import get_matcher
from faceviewer.matching.matcher import LabelledTemplates, Template
from faceviewer.matching.recogniser import Limits, Recogniser
from faceviewer.pipeline.pool import core_count
from faceviewer.pipeline.progress import Batch, ProgressMeter
from faceviewer.pipeline.result import ScanResult, problem_of
from faceviewer.pipeline.runner import run_tasks

SLOW_PAIRS_PER_TASK = 2000
MIN_PROBES_PER_TASK = 4  # each task carries the gallery to its worker
MAX_LOCAL_TASKS = 2  # so few are not worth starting processes for
FOLDS = 5

# The indices of some probes, and what the matcher learns from for them (None: the gallery).
TrainingFold = tuple[list[int], LabelledTemplates | None]


@dataclass(frozen=True)
class _ProbeScores:
    """One probe against the usable gallery scans."""

    scans: np.ndarray
    people: np.ndarray
    match: str | None
    parts: dict[str, np.ndarray]
    base_threshold: float


@dataclass(frozen=True)
class _ScoringTask:
    """Some probes, each with the gallery scans to ignore. A worker makes its own recogniser."""

    settings: Settings
    gallery: LabelledTemplates
    training: LabelledTemplates | None
    people: dict[str, int]
    with_parts: bool
    recogniser: Recogniser | None = None
    limits: Limits | None = None
    probes: dict[int, tuple[Template, list[int]]] = field(default_factory=dict)

    def new_recogniser(self) -> Recogniser:
        recogniser = Recogniser(self.settings, *self.gallery, self.training)
        if self.limits is not None:
            recogniser.limits = self.limits  # spares each worker the calibration
        return recogniser


def score(
    label: str,
    settings: Settings,
    gallery: Sequence[ScanResult],
    probes: Sequence[ScanResult],
    training: Sequence[ScanResult],
    batch: Batch,
    with_parts: bool = False,
) -> list[Evaluation]:
    """Fill the score matrix of one matcher.

    Parameters
    ----------
    gallery, probes, training : sequences of ScanResult
        With templates made under `settings`. Without `training`, matchers learn from the gallery.

    Returns
    -------
    list of Evaluation
        The matcher's, then, `with_parts`, one for each of its classifiers and regions.
    """
    usable = np.flatnonzero([entry.template is not None for entry in gallery])
    if not len(usable):
        raise nothing_usable(tuple(gallery))
    everything = [*gallery, *probes, *training]
    captures = dict(zip(everything, captures_of(everything).tolist(), strict=True))
    is_copy = np.equal.outer([captures[e] for e in probes], [captures[e] for e in gallery])
    people = {name: i for i, name in enumerate(dict.fromkeys(e.subject for e in gallery))}
    folds, notes = _plan_folds(settings, gallery, probes, training, captures)
    notes += get_matcher(settings).notes(_labelled(gallery), _labelled(probes)[0])

    def unscored(columns: int) -> np.ndarray:
        return np.full((len(probes), columns), np.nan, np.float32)

    scans, by_person, parts = unscored(len(gallery)), unscored(len(people)), {}
    probes, thresholds = list(probes), []
    matches: list[str | None] = [None] * len(probes)
    meter = ProgressMeter(batch, f"Comparing ({label})", sum(len(chosen) for chosen, _ in folds))
    for chosen, fold_training in folds:
        task = _ScoringTask(settings, _labelled(gallery), fold_training, people, with_parts)
        work = {
            index: (template, np.flatnonzero(is_copy[index, usable]).tolist())
            for index in chosen
            if (template := probes[index].template) is not None
        }
        for index, row in _score_probes(task, work, meter):
            if isinstance(row, CannotMatchError):
                probes[index] = probes[index].failing(problem_of(row, probes[index].path))
                continue
            scans[index, usable], by_person[index] = row.scans, row.people
            matches[index] = row.match
            thresholds.append(row.base_threshold)
            for name, distances in row.parts.items():
                if name not in parts:
                    parts[name] = unscored(len(gallery))
                parts[name][index, usable] = distances

    for distances in (scans, *parts.values()):
        distances[is_copy | ~np.isfinite(distances)] = np.nan
    sets = _without_templates(gallery), _without_templates(probes)
    whole = Evaluation(label, settings, *sets, is_copy, scans, by_person, tuple(matches), notes)
    if thresholds:  # folds may differ
        whole = replace(whole, base_threshold=float(np.median(thresholds)) or None)
    return [whole, *(whole.of_part(name, distances) for name, distances in parts.items())]


def _score_probes(
    task: _ScoringTask, work: dict[int, tuple[Template, list[int]]], meter: ProgressMeter
) -> Iterator[tuple[int, _ProbeScores | CannotMatchError]]:
    """Slow matchers go to processes. Fast ones share one recogniser among threads."""
    if not work:
        return
    batch, recogniser, size = meter.batch, task.new_recogniser(), 1
    task = replace(task, limits=recogniser.limits)
    with ThreadPoolExecutor(batch.workers or core_count()) as threads, one_thread():
        if recogniser.matcher.pairwise:
            size = max(math.ceil(SLOW_PAIRS_PER_TASK / len(task.gallery[0])), MIN_PROBES_PER_TASK)
        else:
            task, batch = replace(task, recogniser=recogniser), replace(batch, executor=threads)
        items, starts = list(work.items()), range(0, len(work), size)
        tasks = [replace(task, probes=dict(items[i : i + size])) for i in starts]
        results = run_tasks(_search, tasks, len(tasks), meter, MAX_LOCAL_TASKS, batch)
        with closing(results):
            for done, rows in results:
                died = CannotMatchError("The process that compared this scan died.")
                yield from (rows or dict.fromkeys(done.probes, died)).items()
                meter.advance(len(done.probes))


def _search(task: _ScoringTask) -> dict[int, _ProbeScores | CannotMatchError]:
    recogniser = task.recogniser or task.new_recogniser()
    rows: dict[int, _ProbeScores | CannotMatchError] = {}
    for index, (template, skip) in task.probes.items():
        people, match = np.full(len(task.people), np.nan, np.float32), None
        try:
            scores = recogniser.compare(template)
            if len(skip) < len(scores.distances):
                found = recogniser.decide(template, scores, skip)
                places = [task.people[candidate.subject] for candidate in found.candidates]
                people[places] = [candidate.distance for candidate in found.candidates]
                scores, match = found.scores, found.match
        except CannotMatchError as error:
            rows[index] = error
        else:
            parts = dict(scores.parts) if task.with_parts else {}
            rows[index] = _ProbeScores(scores.distances, people, match, parts, recogniser.threshold)
    return rows


def _without_templates(entries: Sequence[ScanResult]) -> tuple[ScanResult, ...]:
    return tuple(replace(entry, template=None) for entry in entries)


def _labelled(entries: Sequence[ScanResult]) -> LabelledTemplates:
    """Return the templates and subjects of the entries that did not fail."""
    templates = [entry.template for entry in entries if entry.template is not None]
    return templates, [entry.subject for entry in entries if entry.template is not None]


def _plan_folds(
    settings: Settings,
    gallery: Sequence[ScanResult],
    probes: Sequence[ScanResult],
    training: Sequence[ScanResult],
    captures: Mapping[ScanResult, int],
) -> tuple[list[TrainingFold], tuple[str, ...]]:
    """Group the usable probes so that no matcher learns from them, and say in notes what was done.

    Probes that are also in the gallery are held out by k-fold cross-validation, stratified by
    subject. `captures` gives copies of one capture the same number.
    """
    ready = [index for index, probe in enumerate(probes) if probe.template is not None]

    def without(entries: Sequence[ScanResult], chosen: Sequence[int]) -> list[ScanResult]:
        barred = {captures[probes[index]] for index in chosen}
        return [entry for entry in entries if captures[entry] not in barred]

    if not get_matcher(settings).trains:
        unused = f"The {settings.matcher} matcher learns nothing, so the training set was not used."
        return [(ready, None)], (unused,) if training else ()
    if training:
        allowed = without(training, range(len(probes)))
        templates, subjects = _labelled(allowed)
        if not templates:
            raise CannotMatchError("Every training scan failed or is a probe. Give other scans.")
        barred, failed = len(training) - len(allowed), len(allowed) - len(subjects)
        counts = ("are probes", barred), ("failed", failed)
        notes = (f"Training scans left out because they {why}: {n}." for why, n in counts if n)
        return [(ready, (templates, subjects))], tuple(notes)

    enrolled = {captures[entry] for entry in gallery}
    by_subject = sorted((probes[index] for index in ready), key=lambda probe: probe.subject)
    shared = dict.fromkeys(captures[probe] for probe in by_subject if captures[probe] in enrolled)
    fold_of = {capture: place % FOLDS for place, capture in enumerate(shared)}
    by_fold = defaultdict(list)
    for index in ready:
        by_fold[fold_of.get(captures[probes[index]])].append(index)
    folds = [
        (chosen, None if fold is None else _labelled(without(gallery, chosen)))
        for fold, chosen in by_fold.items()
    ]
    note = f"Trained in {min(len(shared), FOLDS)} folds, each time without that fold's probes."
    return folds, (note,) if shared else ()
