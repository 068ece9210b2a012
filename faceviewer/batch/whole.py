"""Work that needs each file's whole analysis, which is too large to cache or send back."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from faceviewer.analysis import Analysis, analyse
from faceviewer.batch.failures import death_of, problem_of
from faceviewer.batch.progress import Batch, Meter
from faceviewer.batch.runner import run_jobs
from faceviewer.correction_store import load_corrections, scan_key
from faceviewer.corrections import NO_CORRECTIONS
from faceviewer.io import read_scan
from faceviewer.problems import Problem, Status, overall_status
from faceviewer.settings import Settings


@dataclass(frozen=True)
class Done:
    """What an action returned for one file; None if the scan or the action failed."""

    path: Path
    problems: tuple[Problem, ...]
    corrected: bool = False
    value: Any = None

    @property
    def status(self) -> Status:
        return overall_status(self.problems)


@dataclass(frozen=True)
class _Job:
    path: Path
    action: Callable[[Analysis], object]
    settings: Settings
    corrections: bool


def act_on_analyses(
    actions: Mapping[Path, Callable[[Analysis], object]],
    settings: Settings,
    batch: Batch,
    task: str,
) -> Iterator[Done]:
    """Analyse each file and run its action in the same worker. Yields as they finish."""
    jobs = [_Job(path, action, settings, batch.corrections) for path, action in actions.items()]
    meter = Meter(batch, task, len(jobs))
    for job, done in run_jobs(_act, jobs, len(jobs), meter):
        meter.advance()
        yield done or Done(job.path, (death_of(job.path),))


def _act(job: _Job) -> Done:
    try:
        scan = read_scan(job.path)
        corrections = load_corrections(scan_key(scan)) if job.corrections else NO_CORRECTIONS
        analysis = analyse(scan, job.settings, corrections)
        value = None if analysis.status is Status.FAILED else job.action(analysis)
    except Exception as error:
        return Done(job.path, (problem_of(error, job.path),))
    return Done(job.path, analysis.problems, bool(corrections), value)
