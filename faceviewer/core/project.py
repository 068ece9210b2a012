"""A piece of work as paths and settings. It holds no face and no result."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from faceviewer.core.settings import Settings

PROJECT_SUFFIX = ".project"
TWO_SETS = "gallery-and-probes"
SCORE_FILE = "score-file"  # no scans: the scores were made elsewhere
Workspace = Literal["inspect", "recognise", "evaluate", "present"]


@dataclass(frozen=True)
class Relabelling:
    """What a review of the grouping made of one scan. With no `subject`, it is left out."""

    scan: Path
    subject: str = ""
    role: Literal["gallery", "probe", "training"] | None = None


Review = tuple[Relabelling, ...]


@dataclass(frozen=True)
class StudySetup:
    """What the user has asked to evaluate, as paths and plain values.

    Attributes
    ----------
    protocol : str
        Also decides which paths count: `gallery` and `probes`, `database`, or `score_file`.
    variants : tuple of str or None
        The matchers and presets to compare; None for the matcher in use.
    sweep_setting, sweep_values : str
        A setting's name, or nothing; and its values, as they were typed.
    score_kind : str
        "distance", "similarity", or nothing if the file is to tell.
    reviewed : tuple of Relabelling
        Changes to the grouping of the scans.
    """

    protocol: str = TWO_SETS
    gallery: Path | None = None
    probes: Path | None = None
    database: Path | None = None
    manifest: Path | None = None
    training: Path | None = None
    score_file: Path | None = None
    score_kind: str = ""
    variants: tuple[str, ...] | None = None
    settings_files: tuple[Path, ...] = ()
    sweep_setting: str = ""
    sweep_values: str = ""
    parts: bool = False
    baseline: bool = False
    corrections: bool = True
    reviewed: Review = ()

    @property
    def source(self) -> Path | None:
        """The gallery, database or file of scores, whichever the protocol reads."""
        apart = {TWO_SETS: self.gallery, SCORE_FILE: self.score_file}
        return apart.get(self.protocol, self.database)


@dataclass(frozen=True)
class Project:
    """What is open, as `save_project` writes it.

    Attributes
    ----------
    scans : tuple of Path
        The files and folders that the browser lists.
    current : Path or None
        The scan on show.
    gallery, probes : Path or None
        The gallery file or folder that is searched, and the folder of probes for its CMC.
    reviewed : tuple of Relabelling
        Changes to the grouping of those two folders.
    run_evaluation : bool
        The window runs the `evaluation` unasked, once it shows Evaluate.
    file : Path or None
        Where it was loaded from.

    Examples
    --------
    >>> fv.Project(gallery=Path("gallery"), probes=Path("lost")).missing()[0].name
    'lost'
    """

    workspace: Workspace = "inspect"
    scans: tuple[Path, ...] = ()
    current: Path | None = None
    gallery: Path | None = None
    probes: Path | None = None
    reviewed: Review = ()
    run_evaluation: bool = False
    settings: Settings = Settings()
    evaluation: StudySetup = StudySetup()
    file: Path | None = field(default=None, compare=False)

    @property
    def paths(self) -> list[Path]:
        """Every file and folder that the work needs."""
        values = (*_values_of(self), self.settings.model_path, *_values_of(self.evaluation))
        return [*dict.fromkeys(value for value in values if isinstance(value, Path))]

    def missing(self) -> list[Path]:
        """List the `paths` that are not there, or cannot be reached."""
        return [path for path in self.paths if not os.path.exists(path)]  # noqa: PTH110


def is_project(path: Path) -> bool:
    return path.suffix.lower() == PROJECT_SUFFIX and not os.path.isdir(path)  # noqa: PTH112


def _values_of(record: Project | StudySetup) -> Iterator[object]:
    for name, value in vars(record).items():
        if name != "file":
            yield from value if isinstance(value, tuple) else [value]
