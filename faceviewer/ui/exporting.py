"""Exports of one scan or of all that the browser lists. Nothing is replaced unasked."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

from faceviewer.correction_store import load_corrections, scan_key
from faceviewer.errors import FaceviewerError
from faceviewer.io import find_scans, read_scan
from faceviewer.io.atomic import WouldOverwriteError
from faceviewer.problems import Status
from faceviewer.ui import dialogs
from faceviewer.ui.jobs import Job
from faceviewer.ui.workbench import Workbench

News = tuple[str, Status]


def export_scan(bench: Workbench) -> None:
    current = bench.document.current
    if current is None:
        bench.notify("Open a scan first.", Status.WARNING)
    elif folder := dialogs.ask_folder(f"Export {current.path.name} into"):

        def write(job: Job, overwrite: bool) -> News:
            from faceviewer.io.export import export_analysis

            written = export_analysis(current.analysis, folder, overwrite=overwrite)
            return f"Exported {len(written)} files into {folder}.", Status.OK

        run_export(bench, folder, write)


def export_folder(bench: Workbench) -> None:
    sources, settings = bench.browsed, bench.document.settings
    if not sources:
        bench.notify("Open a folder of scans first.", Status.WARNING)
    elif folder := dialogs.ask_folder("Export the listed scans into"):
        bench.document.save()

        def write(job: Job, overwrite: bool) -> News:
            from faceviewer.analysis import analyse
            from faceviewer.io.export import export_analysis, plan_exports

            names = plan_exports(find_scans(sources), folder, overwrite=overwrite)
            failures = []
            for done, (path, name) in enumerate(names.items()):
                job.progress(done, len(names))
                try:
                    scan = read_scan(path)
                    analysis = analyse(scan, settings, load_corrections(scan_key(scan)))
                    export_analysis(analysis, folder, name, overwrite=overwrite)
                except FaceviewerError as error:
                    failures.append(str(error))
            news = f"Exported {len(names) - len(failures):,} of {len(names):,} scans into {folder}."
            if failures:
                return f"{news} The first failure: {failures[0]}", Status.WARNING
            return news, Status.OK

        run_export(bench, folder, write)


def run_export(
    bench: Workbench, folder: Path, write: Callable[[Job, bool], News], overwrite: bool = False
) -> None:
    def work(job: Job) -> News | WouldOverwriteError:
        try:
            return write(job, overwrite)
        except WouldOverwriteError as refusal:
            return refusal

    def finish(outcome: News | WouldOverwriteError) -> None:
        if not isinstance(outcome, WouldOverwriteError):
            bench.notify(*outcome)
        elif dialogs.confirm_overwrite(outcome.paths):
            run_export(bench, folder, write, overwrite=True)

    bench.jobs.submit(f"export {id(write)}", work, finish, title=f"Exporting into {folder.name}")
