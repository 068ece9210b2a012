"""Asks the user for a gallery or probes. A folder's grouping is shown before it is used."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from faceviewer.datasets.grouping import grouped
from faceviewer.datasets.labels import Grouping, UnclearSubjectsError
from faceviewer.io.clip_files import RECORDING_SUFFIXES
from faceviewer.io.reading import READERS
from faceviewer.ui.panels import dialogs
from faceviewer.ui.panels.grouping_review import GroupingReview
from faceviewer.ui.state.app_state import AppState
from faceviewer.ui.state.gallery import FolderChoice
from faceviewer.ui.state.jobs import Job

GALLERY_FILES = dialogs.file_filter("Galleries", [".gallery"])


def ask_gallery_file(state: AppState) -> None:
    for path in dialogs.ask_files("Open a gallery", GALLERY_FILES):
        state.gallery.load(FolderChoice(path))


def ask_gallery_folder(state: AppState) -> None:
    if folder := dialogs.ask_folder("Use a folder of scans as the gallery"):
        gallery_state = state.gallery
        group_and_review(
            state, [folder], lambda grouping: gallery_state.load(FolderChoice(folder, grouping))
        )


def ask_probes(state: AppState) -> None:
    if folder := dialogs.ask_folder("Choose a folder of probes"):
        gallery_state = state.gallery
        group_and_review(
            state, [folder], lambda found: gallery_state.set_probes(FolderChoice(folder, found))
        )


def use_matcher(state: AppState, name: str) -> None:
    settings = replace(state.document.settings, matcher=name)
    state.document.change_settings(settings, "Change the matcher")


def regroup_gallery(state: AppState) -> None:
    gallery_state = state.gallery
    if (roster := gallery_state.roster) and roster.grouping:
        review(
            roster.grouping,
            lambda found: gallery_state.load(
                FolderChoice(roster.path, found), gallery_state.probes
            ),
        )


def group_and_review(
    state: AppState,
    paths: Sequence[Path],
    use: Callable[[Grouping], object],
    subject: str | None = None,
    verb: str = "",
) -> None:
    def work(job: Job) -> Grouping:

        try:
            return grouped(paths, subject=subject)
        except UnclearSubjectsError as error:
            return error.guess

    state.jobs.submit(
        "grouping", work, lambda found: review(found, use, verb), title="Listing the scans"
    )


def review(grouping: Grouping, use: Callable[[Grouping], object], verb: str = "") -> None:
    """Let the user correct `grouping`, and `use` it if they agree."""

    if not dialogs.may_show_names():
        return
    dialog = GroupingReview(grouping, dialogs.owner())
    if verb:
        dialog.done_button.setText(verb)
    dialog.accepted.connect(lambda: use(dialog.grouping))
    dialog.finished.connect(dialog.deleteLater)
    dialog.open()


def ask_scan_files(title: str) -> list[Path]:
    kinds = dialogs.file_filter("Scans", [*READERS, ".gz", *RECORDING_SUFFIXES])
    return dialogs.ask_files(title, kinds, several=True)


def ask_scans(state: AppState) -> None:
    if paths := ask_scan_files("Open scans"):
        state.open_paths(paths)


def ask_scan_folder(state: AppState) -> None:
    if folder := dialogs.ask_folder("Open a folder of scans, or a clip"):
        state.open_paths([folder])
