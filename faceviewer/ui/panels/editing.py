"""Changes to the gallery file. Each asks what it must, then works in the background."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from itertools import count
from pathlib import Path

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QCompleter, QDialog, QLineEdit

from faceviewer.core.problems import Status
from faceviewer.datasets.grouping import Scans, grouped
from faceviewer.datasets.labels import LabelledScan
from faceviewer.gallery.enrolment import Enrolment, enroll, enroll_analysis
from faceviewer.gallery.file import GalleryFile
from faceviewer.io.reading import READERS
from faceviewer.ui.panels import dialogs
from faceviewer.ui.panels.choosing import GALLERY_FILES, group_and_review
from faceviewer.ui.state.app_state import AppState
from faceviewer.ui.state.gallery import SAVING_S, FolderChoice
from faceviewer.ui.state.jobs import Job
from faceviewer.ui.state.open_scan import OpenScan
from faceviewer.ui.widgets.layout import STRETCH, column, row
from faceviewer.ui.widgets.makers import button, label
from faceviewer.ui.widgets.words import people_in_words, scans_in_words

News = tuple[str, Status]
HELD_LISTED = 6
_changes = count()
ERASED = "This erases the face data from the gallery and the cache, and cannot be undone."


class Editor:
    """All but the first two commands need a gallery file."""

    def __init__(self, state: AppState) -> None:
        self._state, self._gallery = state, state.gallery

    def create(self) -> None:
        if path := dialogs.ask_new_file("New gallery", "people.gallery", GALLERY_FILES):
            self._make(path, None)

    def save_folder(self) -> None:
        """Enrol the folder in use, as it is grouped, in a gallery file."""
        if roster := self._gallery.roster:
            name = f"{roster.path.absolute().name}.gallery"
            if path := dialogs.ask_new_file("Save as a gallery file", name, GALLERY_FILES):
                self._make(path, roster.scans)

    def add_files(self, subject: str | None = None) -> None:
        kinds = dialogs.file_filter("Scans", [*READERS, ".gz"])
        if paths := dialogs.ask_files("Add scans", kinds, several=True):
            group_and_review(self._state, paths, self._enrol, subject, "Enrol")

    def add_folder(self) -> None:
        if folder := dialogs.ask_folder("Add a folder of scans"):
            group_and_review(self._state, [folder], self._enrol, verb="Enrol")

    def add_open_scan(self) -> None:

        current = self._state.document.current
        if current and (name := self._ask_name("Whose is the open scan?", "Enrol")):
            self._enrol(
                [LabelledScan(current.path, name)], kept=current if current.in_memory else None
            )

    def rename(self, subject: str) -> None:
        old = self._state.person_name(subject)
        name = self._ask_name(f"A new name for {old}", "Rename", subject if old == subject else "")
        if not name or name == subject:
            return
        merge = name in self._people
        why = f"{name} is in the gallery already. Merge them only if they are one person."
        if not merge or dialogs.confirm(f"Merge {old} into {name}?", why, "Merge"):
            news = f"{old} is now {name}."
            self._change(lambda file: file.rename(subject, name, merge), news)

    def move(self, scan: LabelledScan) -> None:
        if name := self._ask_name("Whose is this scan?", "Move"):
            self._change(
                lambda file: file.move_scan(scan.id or 0, name), f"Moved the scan to {name}."
            )

    def remove_people(self, subjects: Sequence[str]) -> None:
        who = (
            self._state.person_name(subjects[0])
            if len(subjects) == 1
            else people_in_words(len(subjects))
        )
        if dialogs.confirm(f"Remove {who}?", ERASED, "Remove"):
            self._change(lambda file: file.remove_person(*subjects), f"Removed {who}.", erases=True)

    def remove_scan(self, scan: LabelledScan) -> None:
        names, entry = self._state, scan
        what = f"{names.unless_hidden(entry.name, 'a scan')} of {names.person_name(entry.subject)}"
        if dialogs.confirm(f"Remove {what}?", ERASED, "Remove"):
            self._change(
                lambda file: file.remove_scans([scan.id or 0]), f"Removed {what}.", erases=True
            )

    @property
    def _people(self) -> list[str]:
        return list(self._gallery.roster.people) if self._gallery.roster else []

    @property
    def _file(self) -> GalleryFile:
        assert self._gallery.roster and self._gallery.roster.file
        return self._gallery.roster.file

    def _ask_name(self, question: str, verb: str, name: str = "") -> str:
        dialog = QDialog(dialogs.owner())
        dialog.setWindowTitle(verb)
        field = QLineEdit(name, placeholderText="Name")
        field.selectAll()
        field.setMinimumWidth(340)
        known = QCompleter([] if self._state.names_hidden else self._people, field)
        known.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
        field.setCompleter(known)
        agree = button(verb, dialog.accept, primary=True)
        agree.setDefault(True)
        choices = row(STRETCH, button("Cancel", dialog.reject), agree)
        dialog.setLayout(
            column(label(question, "strong", wrap=True), field, choices, spacing=12, margins=18)
        )
        answer = field.text().strip() if dialog.exec() else ""
        dialog.deleteLater()
        return answer

    def _make(self, path: Path, scans: Scans | None) -> None:
        probes = self._gallery.probes if scans else None

        def work(job: Job) -> News:

            held = len(GalleryFile(path, create=True).people())
            kept = f"{path.name} was not replaced: it keeps its {people_in_words(held)}. "
            news, status = f"Created {path.name}.", Status.OK
            if scans:
                news, status = self._reported(job, path, enroll(path, scans, settings, job.batch()))
            return (kept + news * bool(scans), Status.WARNING) if held else (news, status)

        def finish(news: News) -> None:
            self._state.notify(*news)
            self._gallery.load(FolderChoice(path), probes)

        settings = self._state.document.settings
        self._state.document.save()
        self._state.jobs.submit(self._lane(), work, finish, title="Making the gallery")

    def _enrol(
        self,
        scans: Scans,
        confirmed: bool = False,
        path: Path | None = None,
        kept: OpenScan | None = None,
    ) -> None:
        """If the one scan in `scans` has no file, it is `kept`."""
        path, settings = path or self._file.path, self._state.document.settings

        def work(job: Job) -> News:
            if kept:
                subject = grouped(scans).scans[0].subject
                one = enroll_analysis(
                    path, kept.analysis, subject, job.batch(), name=kept.name, confirmed=confirmed
                )
                done = [one]
            else:
                done = enroll(path, scans, settings, job.batch(), confirmed=confirmed)
            return self._reported(job, path, done, kept)

        self._state.document.save()  # so that the latest corrections are enrolled
        self._run(work, "Enrolling")

    def _reported(
        self, job: Job, path: Path, enrolments: Sequence[Enrolment], kept: OpenScan | None = None
    ) -> News:
        """Called from the job. Whatever was held back is put to the user afterwards."""
        if held := [each for each in enrolments if each.contradiction]:
            ask = partial(self._ask_about_held, path, held, kept)
            job.post(QTimer.singleShot, 0, self._gallery, ask)
        return _report(enrolments)

    def _ask_about_held(self, path: Path, held: Sequence[Enrolment], kept: OpenScan | None) -> None:

        def line(each: Enrolment) -> str:
            assert each.contradiction is not None
            is_same, other = each.contradiction.kind == "same face", each.contradiction.other
            fault = "is the same face as" if is_same else "is not the same face as another scan of"
            scan = self._state.unless_hidden(
                f"{each.path.name}, given as {each.subject},", "A scan"
            )
            return f"{scan} {fault} {self._state.person_name(other.subject)}."

        lines = [*map(line, held[:HELD_LISTED]), *["…"] * (len(held) > HELD_LISTED)]
        question = f"{scans_in_words(len(held))} held back: the face contradicts the name."
        advice = "A scan under a wrong name leads to wrong matches."
        if dialogs.confirm(question, "\n".join([*lines, "", advice]), "Enrol anyway"):
            self._enrol([LabelledScan(each.path, each.subject) for each in held], True, path, kept)

    def _change(
        self, change: Callable[[GalleryFile], object], news: str, erases: bool = False
    ) -> None:
        file = self._file
        if erases:
            self._state.note_erasure()

        def work(job: Job) -> News:
            change(file)
            return news, Status.OK

        self._run(work, "Changing the gallery")

    def _run(self, work: Callable[[Job], News], title: str) -> None:
        def finish(news: News, delay_s: float = 0) -> None:
            self._state.notify(*news)
            self._gallery.reload(delay_s)

        self._gallery.watch.watch(None)  # it is read again once this has ended
        stopped = "Stopped. What was saved so far stays in the gallery.", Status.WARNING
        self._state.jobs.submit(
            self._lane(),
            work,
            finish,
            title=title,
            on_error=lambda why: finish((why, Status.FAILED)),
            on_cancel=lambda: finish(stopped, SAVING_S),
        )

    def _lane(self) -> str:
        """A lane of its own, since no change may supersede another."""
        return f"gallery: change {next(_changes)}"


def _report(enrolments: Sequence[Enrolment]) -> News:

    counts = Counter(enrolment.outcome for enrolment in enrolments)
    lines = [f"Enrolled {scans_in_words(counts['added'] + counts['updated'])}."]
    if counts["known"]:
        lines.append(f"Already in the gallery: {counts['known']:,}.")
    if counts["held"]:
        lines.append(f"Held back: {counts['held']:,}.")
    failed = [e for e in enrolments if e.outcome == "failed"]
    elsewhere = [e for e in enrolments if e.enrolled_as not in (None, e.subject)]
    doubtful = sum(e.outcome == "added" and e.status is Status.WARNING for e in enrolments)
    lines += [f"{e.path.name} stays under {e.enrolled_as}." for e in elsewhere[:3]]
    if doubtful:
        lines.append(f"With warnings: {doubtful:,}.")
    if failed:
        lines.append(f"Left out: {len(failed):,}.")
        for e in failed[:3]:
            reason = e.reason
            lines.append(f"\n{reason}" if e.path.name in reason else f"\n{e.path}: {reason}")
    return " ".join(lines), Status.WARNING if failed or elsewhere or counts["held"] else Status.OK
