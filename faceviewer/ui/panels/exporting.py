"""Exports of one scan or of all that the browser lists. Nothing is replaced unasked."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

from faceviewer.core.problems import Status
from faceviewer.io.atomic import WouldOverwriteError
from faceviewer.io.export import export_analysis
from faceviewer.pipeline.exporting import export_scans
from faceviewer.ui.panels import dialogs
from faceviewer.ui.panels.export_parts import ask_parts
from faceviewer.ui.state.app_state import AppState
from faceviewer.ui.state.jobs import Job

News = tuple[str, Status]


def export_scan(state: AppState) -> None:
    current = state.document.current
    if state.camera.is_open:
        state.notify("Keep the camera's scan first, or stop the camera.", Status.WARNING)
    elif current is None:
        state.notify("Open a scan first.", Status.WARNING)
    elif answer := _ask(f"Export {'the fused' if current.track else 'this'} scan"):
        parts, folder = answer

        def write(job: Job, overwrite: bool) -> News:
            name = current.name if current.in_memory else None
            written = export_analysis(current.analysis, folder, name, parts, overwrite)
            if not written:
                return "Nothing was exported: this scan has none of those parts.", Status.WARNING
            files = "1 file" if len(written) == 1 else f"{len(written)} files"
            return f"Exported {files} into {folder}.", Status.OK

        run_export(state, folder, write)


def export_folder(state: AppState) -> None:
    sources, settings = state.browsed, state.document.settings
    if not sources:
        state.notify("Open a folder of scans first.", Status.WARNING)
    elif answer := _ask("Export the browser's scans"):
        parts, folder = answer
        state.document.save()

        def write(job: Job, overwrite: bool) -> News:
            outcomes = list(export_scans(sources, folder, parts, settings, job.batch(), overwrite))
            failures = [done for done in outcomes if done.failed]
            exported = len(outcomes) - len(failures)
            news = f"Exported {exported:,} of {len(outcomes):,} scans into {folder}."
            if failures:
                first = f"{failures[0].path.name}: {failures[0].reason}"
                return f"{news} The first failure was {first}", Status.WARNING
            return news, Status.OK

        run_export(state, folder, write)


def _ask(title: str) -> tuple[list[str], Path] | None:
    if (parts := ask_parts(title)) and (folder := dialogs.ask_folder(f"{title} into")):
        return parts, folder
    return None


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
