"""From many scans to their results, through the cache and on all cores."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import fields, replace
from functools import cache
from itertools import chain, zip_longest
from pathlib import Path
from typing import Any

from faceviewer import __version__
from faceviewer.analysis.face import analysis_fingerprint
from faceviewer.analysis.stages import Analysis
from faceviewer.core.corrections import Corrections
from faceviewer.core.errors import FaceviewerError
from faceviewer.core.registry import REGISTRATIONS
from faceviewer.core.settings import PRESETS, Settings
from faceviewer.datasets.labels import LabelledScan
from faceviewer.io.reading import READER_VERSION, includes_files, side_files
from faceviewer.matching.function import get_matcher
from faceviewer.pipeline.examine import (
    Content,
    Request,
    ScanTask,
    TaskOutput,
    digest_of,
    examine,
    examine_each,
    recall,
)
from faceviewer.pipeline.progress import DEFAULT_BATCH, Batch, ProgressMeter
from faceviewer.pipeline.result import ScanResult, problem_of
from faceviewer.pipeline.runner import FEW_TASKS, run_tasks
from faceviewer.storage.cache import scan_cache
from faceviewer.storage.corrections import corrected_keys, load_corrections

SETTLED_S = 2.0  # a file written this recently could change again without its times showing it
FEW_FACES = 64  # stored faces that are described here in less time than workers take to start

FolderStamp = Callable[[Path], object]


def analyse_files(
    paths: Iterable[Path | str | LabelledScan],
    settings: Settings = PRESETS["default"],
    batch: Batch = DEFAULT_BATCH,
    *,
    templates: bool = False,
    faces: bool = False,
    ordered: bool = False,
    task: str = "Analysing scans",
    actions: Mapping[Path, Callable[[Analysis], object]] | None = None,
    stored_face: Callable[[int], bytes] | None = None,
) -> Generator[ScanResult]:
    """Analyse many scans, and yield a result for each as it is ready.

    Parameters
    ----------
    paths : iterable of path or LabelledScan
    settings : Settings
    batch : Batch
    templates, faces : bool
        Whether results carry the template of `settings.matcher`, and the `Face`.
    ordered : bool
        Yield in the order of `paths`.
    task : str
        What progress reports call this work.
    actions : dict, optional
        By path, a function that the worker calls on the whole `Analysis`; it gives the `value`.
    stored_face : callable, optional
        Returns the packed face of an enrolled scan, given its id.

    Yields
    ------
    ScanResult
        A bad file gives a failed one, even if it kills its worker.

    Examples
    --------
    >>> results = fv.analyse_files(["scan.ply", "absent.ply"], ordered=True)
    >>> [result.status == "ok" for result in results]
    [True, False]
    """
    scans = [*map(_labelled, paths)]
    batch = _within_reach(batch, [settings])
    meter = ProgressMeter(batch, task, len(scans))
    batch = replace(batch, cache=batch.cache and not (actions or stored_face))
    request = _request(settings, batch, templates, faces, stored_face is not None)
    tasks, folder_stamp = [], cache(_folder_stamp)
    for index, scan in enumerate(scans):
        meter.advance(0)
        tasks.append(
            _task(
                request,
                ScanResult.of(scan, index=index),
                actions and actions[scan.path],
                folder_stamp,
            )
        )
    ready = {i: t for i, t in enumerate(tasks) if t.content and request.is_cached(t.content)}
    computed = _computed([t for i, t in enumerate(tasks) if i not in ready], meter, stored_face)
    with closing(computed):
        if ordered:
            yield from _merged(len(tasks), ready, computed, meter)
        else:
            yield from chain((_recalled(each, meter) for each in ready.values()), computed)


def templates_under(
    scans: Sequence[LabelledScan],
    variants: Sequence[Settings],
    batch: Batch,
    stored_face: Callable[[int], bytes] | None = None,
) -> list[list[ScanResult]]:
    """Return, for each of the `variants`, every scan's result with its template.

    One worker takes a scan through all of them, so it repeats only the stages that they change.
    """
    batch = replace(_within_reach(batch, variants), cache=batch.cache and not stored_face)
    meter = ProgressMeter(batch, "Analysing scans for the sweep", len(scans))
    requests = [_request(each, batch, True, False, stored_face is not None) for each in variants]
    found: dict[int, list[ScanResult]] = {}
    due, folder_stamp = [], cache(_folder_stamp)
    for index, scan in enumerate(map(_labelled, scans)):
        tasks = [
            _task(request, ScanResult.of(scan, index=index), None, folder_stamp)
            for request in requests
        ]
        known = [task.content and recall(task, task.content) for task in tasks]
        if all(known):
            found[index] = [result for result in known if result]
        else:
            due.append(tasks)
        meter.advance(index in found)

    def with_face(tasks: list[ScanTask]) -> list[ScanTask]:
        face = stored_face(tasks[0].result.id or 0) if stored_face else None
        return [replace(task, stored_face=face) for task in tasks]

    meter.restart_clock()
    few = FEW_TASKS // len(variants)
    with closing(run_tasks(examine_each, map(with_face, due), len(due), meter, few)) as done:
        for tasks, outputs in done:
            pairs = zip_longest(tasks, outputs or ())  # there are none if the worker died
            found[tasks[0].result.index] = [_kept(task, output) for task, output in pairs]
            meter.advance()
    return [[found[index][place] for index in range(len(scans))] for place in range(len(variants))]


def _within_reach(batch: Batch, variants: Sequence[Settings]) -> Batch:
    """Keep the work here if it calls a script's function, which no worker can import."""
    names = (name for each in variants for name in (each.matcher, each.registration))
    is_in_script = any(name.startswith("__main__:") for name in names)
    return replace(batch, workers=1, executor=None) if is_in_script else batch


def _labelled(scan: Path | str | LabelledScan) -> LabelledScan:
    """Of an earlier result, keep the label: its template may be another matcher's."""
    if not isinstance(scan, LabelledScan):
        return LabelledScan(Path(scan), "")
    return LabelledScan(**{each.name: getattr(scan, each.name) for each in fields(LabelledScan)})


def _merged(
    count: int, ready: dict[int, ScanTask], computed: Iterator[ScanResult], meter: ProgressMeter
) -> Iterator[ScanResult]:
    """Yield in the order of the files. Cached results are read only when their turn comes."""
    early: dict[int, ScanResult] = {}
    for index in range(count):
        while index not in ready and index not in early:
            result = next(computed)
            early[result.index] = result
        yield _recalled(ready[index], meter) if index in ready else early.pop(index)


def _recalled(task: ScanTask, meter: ProgressMeter) -> ScanResult:
    assert task.content is not None
    result = recall(task, task.content) or _kept(task, examine(task))
    meter.advance()
    return result


def _computed(
    tasks: list[ScanTask], meter: ProgressMeter, stored_face: Callable[[int], bytes] | None
) -> Generator[ScanResult]:
    meter.restart_clock()
    due: Iterable[ScanTask] = tasks
    if stored_face:  # fetched as workers become free, since a gallery's may not fit in memory
        due = (replace(t, stored_face=stored_face(t.result.id or 0)) for t in tasks)
    outputs = run_tasks(examine, due, len(tasks), meter, FEW_FACES if stored_face else FEW_TASKS)
    with closing(outputs):
        for task, output in outputs:
            result = _kept(task, output)
            meter.advance()
            yield result


def _kept(task: ScanTask, output: TaskOutput | None) -> ScanResult:
    path = task.result.path
    if output is None:
        return task.result.failing(problem_of(ChildProcessError(), path))
    if output.content and task.request.cache:
        link = {}
        if task.stamp and not includes_files(path) and not output.has_far_colour:
            link[task.stamp] = " ".join(output.content).encode()
        task.request.cache.write(output.blobs | link)
    return output.result


def _request(
    settings: Settings, batch: Batch, templates: bool, faces: bool, enrolled: bool
) -> Request:
    if settings.has_outside_registration:
        REGISTRATIONS.load(settings.registration)  # refuses once, rather than for each scan
    matcher = get_matcher(settings).fingerprint if templates else ""
    corrections: dict[str, Corrections | FaceviewerError] = {}
    for key in corrected_keys() if batch.corrections and not enrolled else ():
        try:
            corrections[key] = load_corrections(key)
        except FaceviewerError as error:
            corrections[key] = error  # fails that scan alone
    return Request(
        settings,
        fingerprint=f"{__version__} {analysis_fingerprint(settings)}",
        template_fingerprint="" if settings.has_outside_code else matcher,
        wants_template=templates,
        wants_face=faces,
        corrections=corrections if batch.corrections else None,
        cache=scan_cache() if batch.cache and not settings.has_outside_registration else None,
    )


def _task(request: Request, result: ScanResult, action: Any, folder_stamp: FolderStamp) -> ScanTask:
    # Only reading a scan tells which pictures it has, so any change in its folder counts.
    is_by_folder = request.settings.reads_colour
    stamp = _stamp(result.path, folder_stamp if is_by_folder else None) if request.cache else None
    link = request.cache.read(stamp) if request.cache and stamp else None
    words = (link or b"").decode(errors="replace").split()
    is_whole = [len(word) for word in words if word.isalnum()] == [32, 32]
    return ScanTask(request, result, stamp, Content(*words) if is_whole else None, action=action)


def _stamp(path: Path, folder_stamp: FolderStamp | None = None) -> str | None:
    """Name a file as it is now without reading it, as git does; None if that is not safe."""
    try:
        marks = _marks(file.stat() for file in (path, *side_files(path)))
        beside = folder_stamp(path.parent) if folder_stamp else ""
    except (OSError, ValueError, FaceviewerError):
        return None
    if marks is None or beside is None:
        return None
    return f"{digest_of((__version__, READER_VERSION, str(path.absolute()), marks, beside))}.link"


def _folder_stamp(folder: Path) -> str | None:
    with suppress(OSError), os.scandir(folder) as listing:
        if marks := _marks(entry.stat() for entry in listing if entry.is_file()):
            return digest_of(sorted(marks))
    return None


def _marks(states: Iterable[os.stat_result]) -> list[tuple[int, ...]] | None:
    marks: list[tuple[int, ...]] = []
    for s in states:
        if abs(time.time() - max(s.st_mtime, s.st_ctime)) < SETTLED_S:
            return None
        marks.append((s.st_ino, s.st_size, s.st_mtime_ns, s.st_ctime_ns))
    return marks
