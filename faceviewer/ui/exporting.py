"""Exports of one scan or of all that the browser lists. Nothing is replaced unasked."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

from faceviewer.io import find_scans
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
    elif folder := dialogs.ask_folder("Export this scan into"):

        def write(job: Job, overwrite: bool) -> News:
            from faceviewer.io.export import export_analysis

            written = export_analysis(current.analysis, folder, overwrite=overwrite)
            return f"Exported {len(written)} files into {folder}.", Status.OK

        run_export(bench, folder, write)


def export_folder(bench: Workbench) -> None:
    sources, settings = bench.browsed, bench.document.settings
    if not sources:
        bench.notify("Open a folder of scans first.", Status.WARNING)
    elif folder := dialogs.ask_folder("Export the browser's scans into"):
        bench.document.save()

        def write(job: Job, overwrite: bool) -> News:
            from faceviewer.batch.exporting import export_outputs, request_of, write_outputs
            from faceviewer.batch.failures import reason_in
            from faceviewer.io.export import PARTS

            outputs, request = (
                export_outputs(find_scans(sources), folder),
                request_of(sources, PARTS),
            )
            outcomes = write_outputs(
                outputs, folder, request, settings, job.batch(), overwrite, "Exporting"
            )
            failures = [done for done in outcomes if done.status is Status.FAILED]
            exported = len(outputs) - len(failures)
            news = f"Exported {exported:,} of {len(outputs):,} scans into {folder}."
            if failures:
                first = f"{failures[0].path.name}: {reason_in(failures[0].problems)}"
                return f"{news} The first failure was {first}", Status.WARNING
            return news, Status.OK

        run_export(bench, folder, write)


def run_export(
    bench: Workbench, folder: Path, write: Callable[[Job, bool], News], overwrite: bool = False
) -> None:
    """Run `write(job, overwrite)`, and run it again if the user agrees to replace files."""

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

    bench.jobs.submit(f"export {id(write)}", work, finish, title="Exporting")
