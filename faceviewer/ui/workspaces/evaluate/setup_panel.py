"""The panel that says what to evaluate."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QFrame, QGridLayout

from faceviewer.core.errors import FaceviewerError
from faceviewer.core.registry import MATCHERS
from faceviewer.datasets.databases import standard_splits
from faceviewer.evaluation.protocols import (
    BY_ROLE,
    FIRST_NEUTRAL,
    LEAVE_ONE_OUT,
    TWO_SETS,
    Experiment,
    Selection,
    select_scans,
)
from faceviewer.ui.panels.dialogs import file_filter, may_show_names
from faceviewer.ui.panels.grouping_review import GroupingReview, grouping_in_words
from faceviewer.ui.state.app_state import AppState
from faceviewer.ui.state.derived import Derived, Plan
from faceviewer.ui.state.jobs import Job
from faceviewer.ui.widgets.layout import STRETCH, column, scrolling
from faceviewer.ui.widgets.makers import button, label, plain_tip, set_tone
from faceviewer.ui.widgets.words import shortened
from faceviewer.ui.workspaces.evaluate.path_field import PathField

SUMMARY_HEIGHT = 46  # three lines, so that the controls under it stay put
PRESET_TIPS = {
    "variance": "The paper's registration and ssd, with every repair",
    "paper": "The paper's registration and ssd, as they are written",
}
PROTOCOLS = {
    TWO_SETS: ("Gallery and probes", "Two folders, or a gallery file and a folder."),
    FIRST_NEUTRAL: (
        "First scan against the rest",
        "Each person's first neutral scan is enrolled.",
    ),
    LEAVE_ONE_OUT: ("Leave one out", "Every scan is searched for among all the others."),
    BY_ROLE: ("Roles as labelled", "From the manifest, or from folders named gallery and probes."),
}


class SetupPanel(QFrame):
    """`experiment` is None until the chosen scans make one."""

    changed = Signal()

    def __init__(self, state: AppState) -> None:
        super().__init__()
        self._state = state
        self._reviewed: dict[Selection | None, Selection] = {}
        self._choose_protocol = False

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
        fields = (self.gallery, self.probes, self.database, self.manifest, self.training)
        self.summary = label(role="small", wrap=True)
        self.summary.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.summary.setMinimumHeight(SUMMARY_HEIGHT)
        self.review = button("Review the grouping…", self._review, "users")

        in_use = state.document.settings.matcher
        ticks = {
            name: _tick(shortened(name, 30), MATCHERS.about(name)) for name in (*MATCHERS, in_use)
        }
        self.variants = {name: ticks[name] for name in MATCHERS.built_in}
        self.variants |= {name: _tick(f"{name} preset", tip) for name, tip in PRESET_TIPS.items()}
        grid = QGridLayout()
        grid.setVerticalSpacing(7)
        for place, box in enumerate(self.variants.values()):
            grid.addWidget(box, *divmod(place, 2))
        for name in [name for name in ticks if name not in self.variants]:  # each plug-in has a row
            self.variants[name] = ticks[name]
            grid.addWidget(ticks[name], grid.rowCount(), 0, 1, 2)
        self.variants[in_use].setChecked(True)
        for box in self.variants.values():
            box.toggled.connect(self.changed)
        self.parts = _tick("Each classifier and region", "Of the matchers that have them")
        self.baseline = _tick("Difficulty under icp", "The survey's baseline, on a sample")
        self.corrections = _tick("Use manual corrections", "Those made in Inspect")
        self.corrections.setChecked(True)

        page = column(
            label("Scans", "heading"), self.protocol, *fields, self.summary, self.review, 8,
            label("Compare", "heading"), grid, 8,
            label("Options", "heading"), self.parts, self.baseline, self.corrections, STRETCH,
            spacing=7, margins=14,
        )  # fmt: skip
        self.setLayout(column(scrolling(page)))
        self._selection = Derived(state.recomputer, self._plan_selection, has_error_view=True)
        self._experiment = Derived(state.recomputer, self._plan_experiment, has_error_view=True)
        self._selection.changed.connect(self._follow_selection)
        self._experiment.changed.connect(self._follow_experiment)
        self.protocol.currentIndexChanged.connect(self._refresh)
        for field in fields:
            field.changed.connect(self._refresh)
        state.names_switched.connect(self._follow_names)
        self._follow_names()
        self._refresh()

    @property
    def selection(self) -> Selection | None:
        found = self._selection.value[0] if self._selection.value else None
        return self._reviewed.get(found, found)

    @property
    def experiment(self) -> Experiment | None:
        return self._experiment.value

    @property
    def variant_names(self) -> list[str]:
        return [name for name, box in self.variants.items() if box.isChecked()]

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

    def _add_protocol(self, name: str, title: str, about: str) -> None:
        self.protocol.addItem(title, name)
        self.protocol.setItemData(self.protocol.count() - 1, about, Qt.ItemDataRole.ToolTipRole)

    def _refresh(self) -> None:
        two_sets = self.protocol.currentData() == TWO_SETS
        for field in (self.gallery, self.probes, self.database):
            field.setHidden(two_sets == (field is self.database))
        self._state.recomputer.sync()
        self._describe()

    def _plan_selection(self) -> Plan[tuple[Selection, dict[str, str]]]:
        """The scans, and the standard splits that suit a whole database."""
        two_sets = self.protocol.currentData() == TWO_SETS
        scans, probes = (
            (self.gallery.path, self.probes.path) if two_sets else (self.database.path, None)
        )
        if scans is None or (two_sets and probes is None):
            return None
        training, manifest = self.training.path, self.manifest.path

        def work(job: Job) -> tuple[Selection, dict[str, str]]:
            for path in filter(None, (scans, probes, training, manifest)):
                if not path.exists():
                    raise FaceviewerError(f"{path} does not exist.")
            selection = select_scans(scans, probes, training=training, manifest=manifest)
            splits = () if two_sets else standard_splits(selection.grouping)[:-1]
            return selection, {split.name: split.about for split in splits}

        return (scans, probes, training, manifest), work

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
        error = self._selection.error or self._experiment.error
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
            self._add_protocol(name, f"Database's split: {name}", about)

    def _follow_names(self) -> None:
        for field in self.findChildren(PathField):
            field.set_names_hidden(self._state.names_hidden)
        self._describe()

    def _review(self) -> None:
        assert self.selection is not None
        if not may_show_names():
            return
        roles = self.protocol.currentData() in (TWO_SETS, BY_ROLE)
        dialog = GroupingReview(self.selection.grouping, self, roles)
        if dialog.exec():
            reviewed = replace(self.selection, grouping=dialog.grouping, doubt=None)
            self._reviewed = {self._selection.value and self._selection.value[0]: reviewed}
            self._refresh()
        dialog.deleteLater()


def _tick(text: str, tip: str) -> QCheckBox:
    box = QCheckBox(text)
    box.setToolTip(plain_tip(tip))
    return box
