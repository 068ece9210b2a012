"""Asks the user for a gallery or probes. A folder's grouping is shown before it is used."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from faceviewer.io.labels import Grouping, UnclearSubjectsError
from faceviewer.ui import dialogs
from faceviewer.ui.jobs import Job
from faceviewer.ui.recognise.gallery_state import GalleryState
from faceviewer.ui.recognise.sources import Source
from faceviewer.ui.workbench import Workbench

GALLERY_FILES = dialogs.file_filter("Galleries", [".gallery"])


def ask_gallery_file(bench: Workbench) -> None:
    for path in dialogs.ask_files("Open a gallery", GALLERY_FILES):
        bench.shared(GalleryState).load(Source(path))


def ask_gallery_folder(bench: Workbench) -> None:
    if folder := dialogs.ask_folder("Use a folder of scans as the gallery"):
        state = bench.shared(GalleryState)
        group_and_review(bench, [folder], lambda grouping: state.load(Source(folder, grouping)))


def ask_probes(bench: Workbench) -> None:
    if folder := dialogs.ask_folder("Choose a folder of probes"):
        state = bench.shared(GalleryState)
        group_and_review(bench, [folder], lambda found: state.set_probes(Source(folder, found)))


def use_matcher(bench: Workbench, name: str) -> None:
    settings = replace(bench.document.settings, matcher=name)
    bench.document.change_settings(settings, "Change the matcher")


def regroup_gallery(bench: Workbench) -> None:
    state = bench.shared(GalleryState)
    if (roster := state.roster) and roster.grouping:
        review(roster.grouping, lambda found: state.load(Source(roster.path, found), state.probes))


def group_and_review(
    bench: Workbench,
    paths: Sequence[Path],
    use: Callable[[Grouping], object],
    subject: str | None = None,
    verb: str = "",
) -> None:
    def work(job: Job) -> Grouping:
        from faceviewer.batch.labelling import grouped

        try:
            return grouped(paths, subject=subject)
        except UnclearSubjectsError as error:
            return error.guess

    bench.jobs.submit(
        "grouping", work, lambda found: review(found, use, verb), title="Listing the scans"
    )


def review(grouping: Grouping, use: Callable[[Grouping], object], verb: str = "") -> None:
    """Let the user correct `grouping`, and `use` it if they agree."""
    from faceviewer.ui.evaluate.grouping_review import GroupingReview

    if not dialogs.may_show_names():
        return
    dialog = GroupingReview(grouping, dialogs.owner())
    if verb:
        dialog.done_button.setText(verb)
    dialog.accepted.connect(lambda: use(dialog.grouping))
    dialog.finished.connect(dialog.deleteLater)
    dialog.open()
