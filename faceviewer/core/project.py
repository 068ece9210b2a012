"""A piece of work as paths and settings. It holds no face and no result."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from faceviewer.core.settings import Settings

PROJECT_SUFFIX = ".project"
Workspace = Literal["inspect", "recognise", "evaluate", "present"]


@dataclass(frozen=True)
class Relabelling:
    """What a review of the grouping made of one scan. With no `subject`, it is left out."""

    scan: Path
    subject: str = ""
    role: Literal["gallery", "probe", "training"] | None = None


@dataclass(frozen=True)
class EvaluationSetup:
    """What to evaluate, under the names of the `evaluate` command's options.

    Attributes
    ----------
    gallery : Path or None
        With no `probes`, the whole database.
    compare : tuple of str or Path
        Names of matchers and presets, and settings files. If empty, the project's matcher.
    run : bool
        The window runs it unasked when it shows Evaluate.
    """

    gallery: Path | None = None
    probes: Path | None = None
    protocol: str | None = None
    manifest: Path | None = None
    training: Path | None = None
    compare: tuple[str | Path, ...] = ()
    parts: bool = False
    baseline: bool = False
    corrections: bool = True
    run: bool = False
    reviewed: tuple[Relabelling, ...] = ()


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
    reviewed: tuple[Relabelling, ...] = ()
    settings: Settings = Settings()
    evaluation: EvaluationSetup = EvaluationSetup()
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


def _values_of(record: Project | EvaluationSetup) -> Iterator[object]:
    for name, value in vars(record).items():
        if name != "file":
            yield from value if isinstance(value, tuple) else [value]
