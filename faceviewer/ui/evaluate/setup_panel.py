"""The panel that says what to evaluate."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QFrame, QGridLayout

from faceviewer.errors import FaceviewerError
from faceviewer.settings import MATCHER_NAMES
from faceviewer.ui.dialogs import file_filter, may_show_names
from faceviewer.ui.evaluate.grouping_review import GroupingReview, grouping_in_words
from faceviewer.ui.evaluate.path_field import PathField
from faceviewer.ui.jobs import Job
from faceviewer.ui.widgets import STRETCH, button, column, label, scrolling, set_tone
from faceviewer.ui.workbench import Workbench

if TYPE_CHECKING:
    from faceviewer.evaluation.protocols import Experiment
    from faceviewer.ui.evaluate.sources import Selection

LANE = "evaluate: scans"
SUMMARY_HEIGHT = 46  # three lines, so that the controls under it stay put
TWO_SETS, FIRST_NEUTRAL, BY_ROLE = "gallery-and-probes", "first-neutral", "roles"
PROTOCOLS = {
    TWO_SETS: ("Gallery and probes", "Two folders, or a gallery file and a folder."),
    FIRST_NEUTRAL: (
        "First scan against the rest",
        "Each person's first neutral scan is enrolled.",
    ),
    "leave-one-out": ("Leave one out", "Every scan is searched for among all the others."),
    BY_ROLE: ("Roles as labelled", "From the manifest, or from folders named gallery and probes."),
}


class SetupPanel(QFrame):
    """`experiment` is None until the chosen scans make one."""

    changed = Signal()

    def __init__(self, bench: Workbench) -> None:
        super().__init__()
        self._bench, self._jobs = bench, bench.jobs
        self._told = "", ""
        self.selection: Selection | None = None
        self.experiment: Experiment | None = None
        self._sources: tuple[Path | None, ...] = ()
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

        self.variants = {name: QCheckBox(name) for name in MATCHER_NAMES}
        self.variants["paper"] = _tick("paper preset", "The paper's registration and ssd")
        self.variants[bench.document.settings.matcher].setChecked(True)
        grid = QGridLayout()
        grid.setVerticalSpacing(7)
        for place, box in enumerate(self.variants.values()):
            grid.addWidget(box, *divmod(place, 2))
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
        self.protocol.currentIndexChanged.connect(self._refresh)
        for field in fields:
            field.changed.connect(self._refresh)
        bench.names_switched.connect(self._follow_names)
        self._follow_names()
        self._refresh()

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
        needed = (self.gallery.path, self.probes.path) if two_sets else (self.database.path,)
        sources = (*needed, self.manifest.path, self.training.path)
        if sources != self._sources:
            self._sources, self.selection = sources, None
        self.experiment = None
        if all(needed):
            self._tell("Looking for scans…")
            work = partial(_plan, sources, self.selection, self.protocol.currentData())
            self._jobs.submit(LANE, work, self._accept, on_error=self._refuse)
        else:
            self._jobs.cancel(LANE)
            self._tell(self.protocol.currentData(Qt.ItemDataRole.ToolTipRole))

    def _accept(self, planned: tuple[Selection, Experiment | FaceviewerError]) -> None:
        self.selection, experiment = planned
        if self.protocol.currentData() != TWO_SETS:
            self._offer_splits(dict(self.selection.splits))
        may_choose, self._choose_protocol = self._choose_protocol, False
        if may_choose and isinstance(experiment, FaceviewerError):
            self.protocol.setCurrentIndex(self.protocol.findData(FIRST_NEUTRAL))
            return
        if isinstance(experiment, FaceviewerError):
            self._refuse(str(experiment))
            return
        self.experiment = experiment
        stored = isinstance(experiment.gallery, Path)
        enrolled = "the gallery file" if stored else f"{len(experiment.gallery):,} gallery scans"  # type: ignore[arg-type]
        plan = f"{len(experiment.probes):,} probes against {enrolled}."
        self._tell(f"{grouping_in_words(self.selection.grouping)}\n{plan}")

    def _offer_splits(self, splits: dict[str, str]) -> None:
        """List the standard splits of the database at hand, after the usual protocols."""
        for place in reversed(range(len(PROTOCOLS), self.protocol.count())):
            if splits.pop(self.protocol.itemData(place), None) is None:
                self.protocol.removeItem(place)
        for name, about in splits.items():
            self._add_protocol(name, f"Database's split: {name}", about)

    def _refuse(self, message: str) -> None:
        self._tell(message, "failed")

    def _tell(self, text: str, tone: str = "") -> None:
        self._told = text, tone
        self._show_summary()
        self.review.setEnabled(self.selection is not None)
        self.changed.emit()

    def _show_summary(self) -> None:
        text, tone = self._told
        text = self._bench.of_trouble(text) if tone else text
        self.summary.setText(text.replace("/", "/\N{ZERO WIDTH SPACE}"))  # lets a long path wrap
        set_tone(self.summary, tone)

    def _follow_names(self) -> None:
        for field in self.findChildren(PathField):
            field.set_names_hidden(self._bench.names_hidden)
        self._show_summary()

    def _review(self) -> None:
        assert self.selection is not None
        if not may_show_names():
            return
        roles = self.protocol.currentData() in (TWO_SETS, BY_ROLE)
        dialog = GroupingReview(self.selection.grouping, self, roles)
        if dialog.exec():
            self.selection = replace(self.selection, grouping=dialog.grouping, is_guess=False)
            self._refresh()
        dialog.deleteLater()


def _tick(text: str, tip: str) -> QCheckBox:
    box = QCheckBox(text)
    box.setToolTip(tip)
    return box


def _plan(
    sources: tuple, selection: Selection | None, protocol: str, job: Job
) -> tuple[Selection, Experiment | FaceviewerError]:
    """A grouping that gives no experiment is still returned, for the user to correct."""
    from faceviewer.ui.evaluate.sources import select_database, select_two_sets

    for path in filter(None, sources):
        if not path.exists():
            raise FaceviewerError(f"{path} does not exist.")
    selection = selection or (select_two_sets if protocol == TWO_SETS else select_database)(
        *sources
    )
    try:
        return selection, selection.experiment(protocol)
    except FaceviewerError as error:
        return selection, error
