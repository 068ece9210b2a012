"""Write files for many scans: each scan's all or none, and resuming after an interruption."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Generator, Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from faceviewer import __version__
from faceviewer.analysis.face import analysis_fingerprint
from faceviewer.analysis.stages import Analysis
from faceviewer.core.errors import FaceviewerError
from faceviewer.core.settings import PRESETS, Settings
from faceviewer.datasets.finding import Paths, as_paths
from faceviewer.datasets.grouping import scans_in
from faceviewer.datasets.labels import LabelledScan
from faceviewer.io.atomic import (
    Contents,
    Staged,
    check_targets,
    commit,
    stage,
    staging_folder,
    write_text,
)
from faceviewer.io.clip_files import is_clip
from faceviewer.io.export import (
    PARTS,
    coefficients_of,
    export_names,
    part_contents,
    part_targets,
    records_text,
)
from faceviewer.io.protection import FOLDER_TABLE, check_outputs
from faceviewer.io.reading import READERS, side_files, suffix_of
from faceviewer.pipeline.batch import analyse_files
from faceviewer.pipeline.examine import digest_of
from faceviewer.pipeline.export_journal import Journal, JournalEntry, state_of
from faceviewer.pipeline.progress import DEFAULT_BATCH, Batch
from faceviewer.pipeline.result import ScanResult, problem_of
from faceviewer.pipeline.summary import ScanSummary
from faceviewer.storage.corrections import load_corrections


@dataclass(frozen=True)
class Output:
    """What to write for one scan.

    `make` runs in a worker, and returns the contents of `targets` with a report that JSON can
    hold. `inputs` are the files that it reads besides the scan.
    """

    targets: Sequence[Path]
    make: Callable[[Analysis], tuple[Contents, Any]]
    inputs: Sequence[Path] = ()


class Written(NamedTuple):
    """The `value` of a scan whose files are in place."""

    files: list[Path]
    report: Any


def export_scans(
    paths: Paths,
    folder: str | os.PathLike[str],
    parts: Collection[str] = PARTS,
    settings: Settings = PRESETS["default"],
    batch: Batch = DEFAULT_BATCH,
    overwrite: bool = False,
) -> Generator[ScanResult]:
    """Export many scans on all cores, and yield each once its files are written.

    With "mesh" or "coefficients", a folder or several scans also get one table with a row for each
    scan, which is written after the last is yielded.

    Parameters
    ----------
    paths : path or iterable of paths
        Scans and folders, whose subfolders are mirrored under `folder`.
    folder : path
    parts, overwrite
        As in `export_analysis`.
    settings : Settings
    batch : Batch

    Yields
    ------
    ScanResult
        Unless it failed, `value.files` lists what was written.

    Examples
    --------
    >>> [done.value.files[0].name for done in fv.export_scans("scan.ply", "meshes", ["mesh"])]
    ['scan.mesh.ply']
    """
    given, folder = as_paths(paths), Path(folder)
    scans = scans_in(given) if given else []
    has_table = scans != given[:1] and "coefficients" in part_targets(folder, "", parts)
    tables, records = [folder / FOLDER_TABLE] * has_table, {}
    outputs, request = export_outputs(scans, folder, parts), request_of(given, parts)
    with closing(
        write_outputs(outputs, folder, request, settings, batch, overwrite, "Exporting", tables)
    ) as results:
        for done in results:
            records[done.path] = {"status": done.status, **(done.value and done.value.report or {})}
            yield done
    if tables and any("model" in record for record in records.values()):
        rows = [{"name": n, "file": s, **records[s]} for s, n in export_names(scans).items()]
        write_text(tables[0], records_text(rows), overwrite=overwrite)


def export_outputs(
    scans: Sequence[Path], folder: Path, parts: Collection[str] = PARTS
) -> dict[Path, Output]:
    """Plan the export of `parts` of each scan, under names that mirror the scans' folders."""
    outputs = {}
    for scan, name in export_names(scans).items():
        targets = part_targets(folder, name, parts)
        outputs[scan] = Output(list(targets.values()), partial(_make_parts, targets))
    return outputs


def request_of(paths: Iterable[Path], kinds: Iterable[str]) -> object:
    """Name what was asked for, however its paths were spelt."""
    return sorted(map(os.path.realpath, paths)), sorted(kinds)


def write_outputs(
    outputs: Mapping[Path, Output],
    folder: Path,
    request: object,
    settings: Settings,
    batch: Batch,
    overwrite: bool,
    task: str,
    later: Sequence[Path] = (),
) -> Generator[ScanResult]:
    """Yield each scan once its files are in `folder`. Close the generator to stop early.

    A run that is stopped leaves a journal. The next with the same `request` and `settings` keeps
    the files that it lists, unless they or their inputs have changed, or a plug-in made them.
    `later` are files that the caller will write, to be checked with the rest.

    Raises
    ------
    FaceviewerError
        Before anything is written, if a file would be replaced that may not be.
    """
    fingerprint = (__version__, request, analysis_fingerprint(settings), batch.corrections)
    name = f"export-{digest_of(fingerprint)[:8]}"
    journal = Journal(folder / f"unfinished-{name}.jsonl")
    run = _Run(outputs, folder, journal, batch, overwrite, later)
    with staging_folder(folder, name) as staging:
        actions = {}
        for scan, output in outputs.items():
            batch.check()
            is_built_in = suffix_of(scan) in READERS.built_in or is_clip(scan)
            is_repeatable = is_built_in and not settings.has_outside_registration
            if is_repeatable and (earlier := run.recall(scan)):
                yield earlier
            else:
                actions[scan] = partial(_stage, output.make, staging)
        results = analyse_files(actions, settings, batch, task=task, actions=actions)
        with closing(results):  # first, so that no worker still writes to the staging folder
            for done in results:
                yield done if done.value is None else run.commit(done)
    run.journal.remove()


class _Run:
    """Checks the targets of one run, and keeps its journal in step with them."""

    def __init__(
        self,
        outputs: Mapping[Path, Output],
        folder: Path,
        journal: Journal,
        batch: Batch,
        overwrite: bool,
        later: Sequence[Path],
    ) -> None:
        self.journal, self._outputs, self._folder = journal, outputs, folder
        self._batch, self._overwrite = batch, overwrite
        self._latest = {entry.name: entry for entry in journal.entries}
        self._ours = {
            folder / name
            for entry in journal.entries
            for name, state in entry.files.items()
            if state and state_of(folder / name) == state
        }
        inputs = {scan: [scan, *side_files(scan), *o.inputs] for scan, o in outputs.items()}
        targets = (t for output in outputs.values() for t in output.targets if t not in self._ours)
        check_outputs([*targets, *later], overwrite, chain.from_iterable(inputs.values()))
        self._input_states = {scan: list(map(state_of, files)) for scan, files in inputs.items()}

    def recall(self, scan: Path) -> ScanResult | None:
        """Return what an earlier run did for a scan, if nothing has changed since."""
        entry = self._latest.get(self._name_of(scan))
        if entry is None or entry.inputs != self._input_states[scan]:
            return None
        files = {self._folder / name: state for name, state in entry.files.items()}
        is_whole = all(state_of(file) == state for file, state in files.items())
        if not is_whole or entry.corrections != self._corrections(entry.key):
            return None
        written = Written([file for file, state in files.items() if state], entry.report)
        brief = ScanSummary(entry.key, entry.problems, corrected=entry.corrected)
        return ScanResult.of(LabelledScan(scan, ""), brief, value=written)

    def commit(self, done: ScanResult) -> ScanResult:
        staged, report = done.value
        entry = JournalEntry(
            name=self._name_of(done.path),
            files={self._below(target): file and state_of(file) for target, file in staged.items()},
            inputs=self._input_states[done.path],
            key=done.key,
            corrections=self._corrections(done.key),
            corrected=done.corrected,
            problems=done.problems,
            report=report,
        )
        try:
            check_targets(set(staged) - self._ours, self._overwrite)
            self.journal.add(entry)
            return replace(done, value=Written(commit(staged, overwrite=True), report))
        except FaceviewerError as error:
            return done.failing(problem_of(error, done.path))

    def _corrections(self, key: str) -> str:
        try:
            return digest_of(load_corrections(key)) if self._batch.corrections else ""
        except FaceviewerError:
            return "unreadable"  # Analysing the scan says why.

    def _name_of(self, scan: Path) -> str:
        return self._below(self._outputs[scan].targets[0])

    def _below(self, target: Path) -> str:
        return target.relative_to(self._folder).as_posix()


def _make_parts(targets: Mapping[str, Path], analysis: Analysis) -> tuple[Contents, object]:
    fitted = coefficients_of(analysis) if "coefficients" in targets else {}
    return part_contents(targets, analysis), fitted


def _stage(
    make: Callable[[Analysis], tuple[Contents, Any]], staging: Path, analysis: Analysis
) -> tuple[Staged, Any]:
    contents, report = make(analysis)
    return stage(contents, staging), report
