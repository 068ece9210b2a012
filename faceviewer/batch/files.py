"""From files to results, through the cache and on all cores."""

from __future__ import annotations

import time
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from itertools import chain
from pathlib import Path

from faceviewer import __version__
from faceviewer.batch.cache import scan_cache
from faceviewer.batch.examine import (
    Content,
    Job,
    Outcome,
    Request,
    ScanResult,
    digest_of,
    examine,
    failed,
    recall,
)
from faceviewer.batch.failures import death_of, reason_in
from faceviewer.batch.progress import DEFAULT_BATCH, Batch, Meter
from faceviewer.batch.runner import run_jobs
from faceviewer.correction_store import corrected_keys, load_corrections
from faceviewer.corrections import Corrections
from faceviewer.errors import CannotMatchError, FaceviewerError
from faceviewer.face import Face, analysis_fingerprint
from faceviewer.io.reading import READER_VERSION, includes_files, notices_of, side_files
from faceviewer.problems import Cause, Problem, Stage, Status
from faceviewer.settings import PRESETS, Settings

# A file written this recently could change again without its times showing it.
SETTLED_S = 2.0


def analyse_files(
    paths: Iterable[Path | str],
    settings: Settings = PRESETS["default"],
    batch: Batch = DEFAULT_BATCH,
    *,
    templates: bool = False,
    faces: bool = False,
    ordered: bool = False,
    task: str = "Analysing scans",
) -> Iterator[ScanResult]:
    """Yield a result for each file, as it is ready. A bad file gives a failed result.

    Parameters
    ----------
    templates, faces
        Whether results carry the template of `settings.matcher`, and the `Face`.
    ordered
        Yield in the order of `paths`.
    task
        What progress reports call this work.
    """
    files = [Path(path) for path in paths]
    meter = Meter(batch, task, len(files))
    request = _request(settings, batch, templates, faces)

    jobs = []
    for index, path in enumerate(files):
        meter.advance(0)
        jobs.append(_job(request, index, path))
    ready = [job for job in jobs if job.content and request.is_cached(job.content)]
    due = sorted(set(range(len(jobs))) - {job.index for job in ready})
    computed = _computed([jobs[index] for index in due], meter)
    with closing(computed):
        if ordered:
            results = _merged(len(jobs), {job.index: job for job in ready}, computed, meter)
        else:
            results = chain((_recalled(job, meter) for job in ready), computed)
        yield from map(_with_notices, results)


def load_face(
    path: Path | str, settings: Settings = PRESETS["default"], corrections: bool = True
) -> Face:
    """Return one file's face, from the cache if it is there."""
    (result,) = analyse_files([path], settings, Batch(corrections=corrections), faces=True)
    if result.face is None:
        raise CannotMatchError(reason_in(result.problems))
    return result.face


def _merged(
    count: int, ready: dict[int, Job], computed: Iterator[ScanResult], meter: Meter
) -> Iterator[ScanResult]:
    """Yield in the order of the files. Cached results are read only when their turn comes."""
    early: dict[int, ScanResult] = {}
    for index in range(count):
        while index not in ready and index not in early:
            result = next(computed)
            early[result.index] = result
        yield _recalled(ready[index], meter) if index in ready else early.pop(index)


def _with_notices(result: ScanResult) -> ScanResult:
    """Notices belong to a file and its folder, so they are not cached with its points."""
    remarks = tuple(
        Problem(Stage.READING, Cause.INCOMPLETE_FILES, *notice, Status.OK)
        for notice in (notices_of(result.path) if result.summary.key else ())
    )
    if not remarks:
        return result
    summary = replace(result.summary, problems=result.summary.problems + remarks)
    return replace(result, summary=summary)


def _recalled(job: Job, meter: Meter) -> ScanResult:
    assert job.content is not None
    result = recall(job, job.content) or _kept(job, examine(job))
    meter.advance()
    return result


def _computed(jobs: list[Job], meter: Meter) -> Generator[ScanResult]:
    meter.restart_clock()
    for job, outcome in run_jobs(examine, jobs, len(jobs), meter):
        result = _kept(job, outcome)
        meter.advance()
        yield result


def _kept(job: Job, outcome: Outcome | None) -> ScanResult:
    if outcome is None:
        return failed(job, death_of(job.path))
    if outcome.content and job.request.cache:
        link = {}
        if job.stamp and not includes_files(job.path):
            link[job.stamp] = " ".join(outcome.content).encode()
        job.request.cache.write(outcome.blobs | link)
    return outcome.result


def _request(settings: Settings, batch: Batch, templates: bool, faces: bool) -> Request:
    template_fingerprint = None
    if templates:
        from faceviewer.matching import get_matcher

        template_fingerprint = get_matcher(settings).fingerprint
    corrections: dict[str, Corrections | FaceviewerError] = {}
    for key in corrected_keys() if batch.corrections else ():
        try:
            corrections[key] = load_corrections(key)
        except FaceviewerError as error:
            corrections[key] = error  # fails that scan alone
    fingerprint = f"{__version__} {analysis_fingerprint(settings)}"
    cache = scan_cache() if batch.cache else None
    return Request(settings, fingerprint, template_fingerprint, faces, corrections, cache)


def _job(request: Request, index: int, path: Path) -> Job:
    stamp = _stamp(path)
    link = request.cache.read(stamp) if request.cache and stamp else None
    words = (link or b"").decode(errors="replace").split()
    is_whole = [len(word) for word in words if word.isalnum()] == [32, 32]
    return Job(request, index, path, stamp, Content(*words) if is_whole else None)


def _stamp(path: Path) -> str | None:
    """Name a file as it is now without reading it, as git does; None if that is not safe."""
    try:
        states = [file.stat() for file in (path, *side_files(path))]
    except (OSError, ValueError, FaceviewerError):
        return None
    if any(abs(time.time() - max(s.st_mtime, s.st_ctime)) < SETTLED_S for s in states):
        return None
    marks = [(s.st_ino, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for s in states]
    return f"{digest_of((__version__, READER_VERSION, str(path.absolute()), marks))}.link"
