"""The panel that says what to evaluate."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QComboBox, QFrame

from faceviewer.core.project import StudySetup
from faceviewer.datasets.databases import standard_splits
from faceviewer.evaluation.projects import reviewed_selection, select_existing
from faceviewer.evaluation.protocols import (
    BY_ROLE,
    FIRST_NEUTRAL,
    LEAVE_ONE_OUT,
    SCORE_FILE,
    TWO_SETS,
    Experiment,
    Selection,
)
from faceviewer.pipeline.relabelling import review_of
from faceviewer.ui.panels.dialogs import file_filter, may_show_names
from faceviewer.ui.panels.grouping_review import GroupingReview, grouping_in_words
from faceviewer.ui.state.app_state import AppState
from faceviewer.ui.state.derived import Derived, Plan
from faceviewer.ui.state.jobs import Job
from faceviewer.ui.widgets.layout import STRETCH, column, scrolling
from faceviewer.ui.widgets.makers import button, label, set_tone
from faceviewer.ui.workspaces.evaluate.choices import Choices
from faceviewer.ui.workspaces.evaluate.path_field import PathField

SUMMARY_HEIGHT = 46  # three lines, so that the controls under it stay put
SCORE_FILES = file_filter("Scores", [".csv", ".tsv"])
SCORE_KINDS = {
    "": "As headed, or as the scores show",
    "distance": "Distances: lower is more alike",
    "similarity": "Similarities: higher is more alike",
}
PROTOCOLS = {
    TWO_SETS: ("Gallery and probes", "Two folders, or a gallery file and a folder."),
    FIRST_NEUTRAL: (
        "First scan against the rest",
        "Each person's first neutral scan is enrolled.",
    ),
    LEAVE_ONE_OUT: ("Leave one out", "Every scan is searched for among all the others."),
    BY_ROLE: ("Roles as labelled", "From the manifest, or from folders named gallery and probes."),
    SCORE_FILE: (
        "Scores from a file",
        "Another program's matrix, with a row for each probe, or its list of pairs.",
    ),
}


class SetupPanel(QFrame):
    """`experiment` is None until the chosen scans make one."""

    changed = Signal()

    def __init__(self, state: AppState) -> None:
        super().__init__()
        self._state = state
        self._choose_protocol = self._is_filling = False

        self.protocol = QComboBox()
        self.protocol.setAccessibleName("Protocol")
        for name, (title, about) in PROTOCOLS.items():
            self._add_protocol(name, title, about)
        self.gallery = PathField("Gallery", "Folder or file", file_kinds="Galleries (*.gallery)")
        self.probes = PathField("Probes", "Folder")
        self.database = PathField("Database", "Folder")
        self.manifest = PathField(
            "Manifest", "Optional CSV", False, file_filter("Manifests", [".csv"])
        )
        self.training = PathField("Training", "Optional folder")
        self.score_file = PathField("Scores", "CSV", False, SCORE_FILES)
        self._fields = {
            "gallery": self.gallery, "probes": self.probes, "database": self.database,
            "manifest": self.manifest, "training": self.training, "score_file": self.score_file,
        }  # fmt: skip
        self.score_kind = QComboBox()
        self.score_kind.setAccessibleName("Kind of scores")
        for kind, title in SCORE_KINDS.items():
            self.score_kind.addItem(title, kind)
        self.summary = label(role="small", wrap=True)
        self.summary.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.summary.setMinimumHeight(SUMMARY_HEIGHT)
        self.review = button("Review the grouping…", self._review, "users")

        self.choices = Choices(state.document.settings.matcher)
        self.variants, self.parts = self.choices.variants, self.choices.parts

        page = column(
            label("Scans", "heading"), self.protocol, self.gallery, self.probes, self.database,
            self.score_file, self.score_kind, self.manifest, self.training, self.summary,
            self.review, self.choices, STRETCH, spacing=7, margins=(14, 14, 14, 6),
        )  # fmt: skip
        self.setLayout(column(scrolling(page)))
        self._selection = Derived(state.recomputer, self._plan_selection, has_error_view=True)
        self._reviewed = Derived(state.recomputer, self._plan_review, has_error_view=True)
        self._experiment = Derived(state.recomputer, self._plan_experiment, has_error_view=True)
        self._selection.changed.connect(self._follow_selection)
        self._reviewed.changed.connect(self._describe)
        self._experiment.changed.connect(self._follow_experiment)
        self.protocol.currentIndexChanged.connect(self._refresh)
        self.score_kind.currentIndexChanged.connect(self._refresh)
        self.choices.edited.connect(self._refresh)
        for field in self._fields.values():
            field.changed.connect(self._refresh)
        state.study.setup_changed.connect(self._follow_setup)
        state.names_switched.connect(self._follow_names)
        self._follow_setup()
        self._follow_names()

    @property
    def chosen(self) -> StudySetup:
        """The setup as it is shown, which has only the variants that the window offers."""
        paths: dict[str, Any] = {name: field.path for name, field in self._fields.items()}
        kind = self.score_kind.currentData()
        shown = self.choices.added_to(
            StudySetup(self.protocol.currentData(), score_kind=kind, **paths)
        )
        kept = self._state.study.setup  # its review is of its scans alone
        is_same = kept.source == shown.source and paths == {n: getattr(kept, n) for n in paths}
        return replace(shown, reviewed=kept.reviewed if is_same else ())

    @property
    def is_ready(self) -> bool:
        chosen = self.chosen
        if chosen.protocol == SCORE_FILE:
            return chosen.score_file is not None
        has_variants = chosen.variants or chosen.settings_files
        return bool(self.experiment and has_variants and not self.choices.fault)

    @property
    def selection(self) -> Selection | None:
        return self._reviewed.value

    @property
    def experiment(self) -> Experiment | None:
        return self._experiment.value

    @property
    def variant_names(self) -> list[str]:
        return list(self.chosen.variants or ())

    def offer(self, gallery: Path | None, probes: Path | None) -> None:
        """Fill in the gallery that the rest of the window uses."""
        self.protocol.setCurrentIndex(0)
        self.manifest.set_path(None)
        self.probes.set_path(probes)
        self.gallery.set_path(gallery)

    def open_database(self, folder: Path) -> None:
        """Take a whole database, with its own roles if it has any."""
        self.manifest.set_path(None)
        self.database.set_path(folder)
        self._choose_protocol = True
        self.protocol.setCurrentIndex(self.protocol.findData(BY_ROLE))
        self._refresh()

    def open_scores(self, path: Path) -> None:
        self._state.study.set_up(
            replace(self.chosen, protocol=SCORE_FILE, score_file=path, score_kind="", manifest=None)
        )

    def _add_protocol(self, name: str, title: str, about: str) -> None:
        self.protocol.addItem(title, name)
        self.protocol.setItemData(self.protocol.count() - 1, about, Qt.ItemDataRole.ToolTipRole)

    def _follow_setup(self) -> None:
        if (setup := self._state.study.setup) == self.chosen:
            self._show_setup()  # its review may be new
            return
        self._is_filling = True
        if self.protocol.findData(setup.protocol) < 0:  # until the database has been looked at
            self._add_split(setup.protocol, "")
        self.protocol.setCurrentIndex(self.protocol.findData(setup.protocol))
        self.score_kind.setCurrentIndex(max(self.score_kind.findData(setup.score_kind), 0))
        for name, field in self._fields.items():
            field.set_path(getattr(setup, name))
        self.choices.fill(setup, self._state.document.settings.matcher)
        self._is_filling = False
        self._show_setup()

    def _refresh(self) -> None:
        if not self._is_filling:
            self._state.study.set_up(self.chosen)
            self._show_setup()

    def _show_setup(self) -> None:
        protocol = self.protocol.currentData()
        two_sets, has_scans = protocol == TWO_SETS, protocol != SCORE_FILE
        for widgets, is_wanted in (
            ((self.gallery, self.probes), two_sets),
            ((self.database,), has_scans and not two_sets),
            ((self.training, self.review, self.choices), has_scans),
            ((self.score_file, self.score_kind), not has_scans),
        ):
            for widget in widgets:
                widget.setHidden(not is_wanted)
        self.choices.describe(self.chosen)
        self._state.recomputer.sync()
        self._describe()

    def _plan_selection(self) -> Plan[tuple[Selection, dict[str, str]]]:
        """The scans, and the standard splits that suit a whole database."""
        two_sets = self.protocol.currentData() == TWO_SETS
        scans, probes = (
            (self.gallery.path, self.probes.path) if two_sets else (self.database.path, None)
        )
        if scans is None or (two_sets and probes is None) or self.chosen.protocol == SCORE_FILE:
            return None
        training, manifest = self.training.path, self.manifest.path

        def work(job: Job) -> tuple[Selection, dict[str, str]]:
            selection = select_existing(scans, probes, training, manifest)
            splits = () if two_sets else standard_splits(selection.grouping)[:-1]
            return selection, {split.name: split.about for split in splits}

        return (scans, probes, training, manifest), work

    def _plan_review(self) -> Plan[Selection]:
        if not self._selection.value:
            return None
        found, review = self._selection.value[0], self._state.study.setup.reviewed
        return (found, review), lambda _: reviewed_selection(found, review)

    def _plan_experiment(self) -> Plan[Experiment]:
        selection, protocol = self.selection, self.protocol.currentData()
        if selection is None:
            return None
        return (selection, protocol), lambda _: selection.experiment(protocol)

    def _follow_selection(self) -> None:
        if self._selection.value and not self._selection.value[0].is_divided:
            self._offer_splits(dict(self._selection.value[1]))
        self._describe()

    def _follow_experiment(self) -> None:
        if self._choose_protocol and (self.experiment or self._experiment.error):
            self._choose_protocol = False
            if self._experiment.error:
                self.protocol.setCurrentIndex(self.protocol.findData(FIRST_NEUTRAL))
        self._describe()

    def _describe(self) -> None:
        selection, experiment = self.selection, self.experiment
        error = self._selection.error or self._reviewed.error or self._experiment.error
        if selection and selection.doubt:
            error = "It is unclear whose scans these are. Review the grouping."
        text = self.protocol.currentData(Qt.ItemDataRole.ToolTipRole)
        if selection and experiment:
            gallery = experiment.gallery
            enrolled = (
                "the gallery file"
                if isinstance(gallery, Path)
                else f"{len(gallery):,} gallery scans"
            )
            plan = f"{len(experiment.probes):,} probes against {enrolled}."
            text = f"{grouping_in_words(selection.grouping)}\n{plan}"
        elif self._selection.inputs:
            text = self._state.of_trouble(error) or "Looking for scans…"
        self.summary.setText(text.replace("/", "/\N{ZERO WIDTH SPACE}"))  # lets a long path wrap
        set_tone(self.summary, "failed" * bool(error))
        self.review.setEnabled(selection is not None)
        self.changed.emit()

    def _offer_splits(self, splits: dict[str, str]) -> None:
        """List the standard splits of the database at hand, after the usual protocols."""
        for place in reversed(range(len(PROTOCOLS), self.protocol.count())):
            if splits.pop(self.protocol.itemData(place), None) is None:
                self.protocol.removeItem(place)
        for name, about in splits.items():
            self._add_split(name, about)

    def _add_split(self, name: str, about: str) -> None:
        self._add_protocol(name, f"Database's split: {name}", about)

    def _follow_names(self) -> None:
        for field in self.findChildren(PathField):
            field.set_names_hidden(self._state.names_hidden)
        self._describe()

    def _review(self) -> None:
        assert self.selection and self._selection.value
        found = self._selection.value[0]
        if not may_show_names():
            return
        roles = self.protocol.currentData() in (TWO_SETS, BY_ROLE)
        dialog = GroupingReview(self.selection.grouping, self, roles)
        if dialog.exec():
            review = review_of(dialog.grouping, found.grouping, found.doubt is not None)
            self._state.study.set_up(replace(self.chosen, reviewed=review))
        dialog.deleteLater()
