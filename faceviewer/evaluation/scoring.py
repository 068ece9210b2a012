"""Compare every probe with the gallery, never with itself and never after learning from it."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field, replace

import numpy as np

from faceviewer.batch.failures import cannot_match
from faceviewer.batch.pool import core_count
from faceviewer.batch.progress import Batch, Meter
from faceviewer.batch.runner import run_jobs
from faceviewer.compute import one_thread
from faceviewer.errors import CannotMatchError
from faceviewer.evaluation.copies import captures_of
from faceviewer.evaluation.folds import Labelled, labelled, plan_rounds
from faceviewer.evaluation.results import Evaluation
from faceviewer.gallery.members import Entry
from faceviewer.gallery.search import nothing_usable
from faceviewer.matching import Recogniser, Template, get_matcher
from faceviewer.settings import Settings

SLOW_PAIRS_A_JOB = 300
FEW_SLOW_JOBS = 2


@dataclass(frozen=True)
class _Row:
    """One probe against the usable gallery scans."""

    scans: np.ndarray
    people: np.ndarray
    match: str | None
    parts: dict[str, np.ndarray]


@dataclass(frozen=True)
class _Job:
    """Some probes, each with the gallery scans to ignore. A worker makes its own recogniser."""

    settings: Settings
    gallery: Labelled
    training: Labelled | None
    people: dict[str, int]
    with_parts: bool
    recogniser: Recogniser | None = None
    threshold: float | None = None
    probes: dict[int, tuple[Template, list[int]]] = field(default_factory=dict)

    def new_recogniser(self) -> Recogniser:
        recogniser = Recogniser(self.settings, *self.gallery, self.training)
        if self.threshold is not None:
            recogniser.threshold = self.threshold  # spares each worker the calibration
        return recogniser


def score(
    label: str,
    settings: Settings,
    gallery: Sequence[Entry],
    probes: Sequence[Entry],
    training: Sequence[Entry],
    batch: Batch,
    with_parts: bool = False,
) -> list[Evaluation]:
    """Return the matcher's evaluation, then, `with_parts`, one for each classifier and region."""
    usable = np.flatnonzero([entry.template is not None for entry in gallery])
    if not len(usable):
        raise nothing_usable(tuple(gallery))
    everything = [*gallery, *probes, *training]
    captures = dict(zip(everything, captures_of(everything).tolist(), strict=True))
    is_copy = np.equal.outer([captures[e] for e in probes], [captures[e] for e in gallery])
    people = {name: i for i, name in enumerate(dict.fromkeys(e.subject for e in gallery))}
    rounds, notes = plan_rounds(settings, gallery, probes, training, captures)

    def unscored(columns: int) -> np.ndarray:
        return np.full((len(probes), columns), np.nan, np.float32)

    scans, by_person, parts = unscored(len(gallery)), unscored(len(people)), {}
    probes = list(probes)
    matches: list[str | None] = [None] * len(probes)
    meter = Meter(batch, f"Comparing ({label})", sum(len(chosen) for chosen, _ in rounds))
    for chosen, learn_from in rounds:
        job = _Job(settings, labelled(gallery), learn_from, people, with_parts)
        work = {
            index: (template, np.flatnonzero(is_copy[index, usable]).tolist())
            for index in chosen
            if (template := probes[index].template) is not None
        }
        for index, row in _rows(job, work, meter):
            if isinstance(row, CannotMatchError):
                problems = (*probes[index].problems, cannot_match(row))
                probes[index] = replace(probes[index], template=None, problems=problems)
                continue
            scans[index, usable], by_person[index] = row.scans, row.people
            matches[index] = row.match
            for name, distances in row.parts.items():
                if name not in parts:
                    parts[name] = unscored(len(gallery))
                parts[name][index, usable] = distances

    for distances in (scans, *parts.values()):
        distances[is_copy | ~np.isfinite(distances)] = np.nan
    whole = Evaluation(
        label, settings, _light(gallery), _light(probes), is_copy, scans, by_person,
        tuple(matches), notes,
    )  # fmt: skip
    return [whole, *(whole.of_part(name, distances) for name, distances in parts.items())]


def _rows(
    job: _Job, work: dict[int, tuple[Template, list[int]]], meter: Meter
) -> Iterator[tuple[int, _Row | CannotMatchError]]:
    """Slow matchers go to processes. Fast ones share one recogniser among threads."""
    if not work:
        return
    batch, recogniser, size = meter.batch, job.new_recogniser(), 1
    job = replace(job, threshold=recogniser.threshold)
    with ThreadPoolExecutor(batch.workers or core_count()) as threads, one_thread():
        if get_matcher(job.settings).pairwise:
            size = math.ceil(SLOW_PAIRS_A_JOB / len(job.gallery[0]))
        else:
            job, batch = replace(job, recogniser=recogniser), replace(batch, executor=threads)
        items = list(work.items())
        jobs = [replace(job, probes=dict(items[i : i + size])) for i in range(0, len(items), size)]
        results = run_jobs(_search, jobs, len(jobs), meter, FEW_SLOW_JOBS, batch)
        with closing(results):
            for done, rows in results:
                died = CannotMatchError("The process that compared this scan died.")
                yield from (rows or dict.fromkeys(done.probes, died)).items()
                meter.advance(len(done.probes))


def _search(job: _Job) -> dict[int, _Row | CannotMatchError]:
    recogniser = job.recogniser or job.new_recogniser()
    rows: dict[int, _Row | CannotMatchError] = {}
    for index, (template, skip) in job.probes.items():
        people, match = np.full(len(job.people), np.nan, np.float32), None
        try:
            scores = recogniser.compare(template)
            if len(skip) < len(scores.distances):
                found = recogniser.decide(template, scores, skip)
                places = [job.people[candidate.subject] for candidate in found.candidates]
                people[places] = [candidate.distance for candidate in found.candidates]
                scores, match = found.scores, found.match
        except CannotMatchError as error:
            rows[index] = error
        else:
            parts = dict(scores.parts) if job.with_parts else {}
            rows[index] = _Row(scores.distances, people, match, parts)
    return rows


def _light(entries: Sequence[Entry]) -> tuple[Entry, ...]:
    return tuple(replace(entry, template=None) for entry in entries)
