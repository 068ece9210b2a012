"""What Evaluate is set up to run. It is known before that workspace is built."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from faceviewer.core.project import EvaluationSetup
from faceviewer.ui.state.study import StudyState


class SetupState(QObject):
    """The workspace shows `value` when it is `restored`, and reports each `edit`.

    Attributes
    ----------
    beside : Path or None
        The gallery that was restored with it, and so is no new choice to offer to Evaluate.
    """

    restored = Signal()
    changed = Signal()

    def __init__(self, study: StudyState) -> None:
        super().__init__(study)
        self._study = study
        self.value = EvaluationSetup()
        self.beside: Path | None = None
        self._is_run = False

    def restore(self, setup: EvaluationSetup, gallery: Path | None) -> None:
        self.value, self._is_run = setup, False
        self.beside = gallery if setup.gallery else None
        self.restored.emit()

    def edit(self, setup: EvaluationSetup) -> None:
        """A run that was due is called off by any change."""
        if setup != replace(self.value, run=False):
            self.value, self._is_run = setup, False
            self.changed.emit()

    def note_run(self) -> None:
        self.value, self._is_run = replace(self.value, run=False), True

    def to_keep(self) -> EvaluationSetup:
        """Results are not kept, so a setup whose results are on show is to be run again."""
        study = self._study
        is_on_show = study.is_running or (study.study is not None and not study.outdated_by)
        return replace(self.value, run=self.value.run or (self._is_run and is_on_show))
