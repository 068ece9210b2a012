"""Exports of one scan or of all that the browser lists. Nothing is replaced unasked."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

from faceviewer.core.problems import Status
from faceviewer.datasets.finding import find_scans
from faceviewer.io.atomic import WouldOverwriteError
from faceviewer.io.export import PARTS, export_analysis
from faceviewer.pipeline.exporting import export_outputs, request_of, write_outputs
from faceviewer.ui.panels import dialogs
from faceviewer.ui.state.app_state import AppState
from faceviewer.ui.state.jobs import Job

News = tuple[str, Status]


def export_scan(state: AppState) -> None:
    current = state.document.current
    if state.camera.is_open:
        state.notify("Keep the camera's scan first, or stop the camera.", Status.WARNING)
    elif current is None:
        state.notify("Open a scan first.", Status.WARNING)
    elif folder := dialogs.ask_folder(
        f"Export {'the fused' if current.track else 'this'} scan into"
    ):

        def write(job: Job, overwrite: bool) -> News:

            name = current.name if current.in_memory else None
            written = export_analysis(current.analysis, folder, name, overwrite=overwrite)
            return f"Exported {len(written)} files into {folder}.", Status.OK

        run_export(state, folder, write)


def export_folder(state: AppState) -> None:
    sources, settings = state.browsed, state.document.settings
    if not sources:
        state.notify("Open a folder of scans first.", Status.WARNING)
    elif folder := dialogs.ask_folder("Export the browser's scans into"):
        state.document.save()

        def write(job: Job, overwrite: bool) -> News:

            outputs, request = (
                export_outputs(find_scans(sources), folder),
                request_of(sources, PARTS),
            )
            outcomes = write_outputs(
                outputs, folder, request, settings, job.batch(), overwrite, "Exporting"
            )
            failures = [done for done in outcomes if done.failed]
            exported = len(outputs) - len(failures)
            news = f"Exported {exported:,} of {len(outputs):,} scans into {folder}."
            if failures:
                first = f"{failures[0].path.name}: {failures[0].reason}"
                return f"{news} The first failure was {first}", Status.WARNING
            return news, Status.OK

        run_export(state, folder, write)


def run_export(
    state: AppState, folder: Path, write: Callable[[Job, bool], News], overwrite: bool = False
) -> None:
    """Run `write(job, overwrite)`, and run it again if the user agrees to replace files."""

    def work(job: Job) -> News | WouldOverwriteError:
        try:
            return write(job, overwrite)
        except WouldOverwriteError as refusal:
            return refusal

    def finish(outcome: News | WouldOverwriteError) -> None:
        if not isinstance(outcome, WouldOverwriteError):
            state.notify(*outcome)
        elif dialogs.confirm_overwrite(outcome.paths):
            run_export(state, folder, write, overwrite=True)

    state.jobs.submit(f"export {id(write)}", work, finish, title="Exporting")
