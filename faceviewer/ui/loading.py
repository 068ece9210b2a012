"""From a file to all that the window needs of it. It touches no widget, so it runs in a job."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from faceviewer.analysis import Analysis, analyse
from faceviewer.corrections import Corrections
from faceviewer.scan import Scan
from faceviewer.settings import Settings
from faceviewer.ui.head_start import Examined, examine
from faceviewer.ui.viewport.surface import Surface, prepare_surface


@dataclass(frozen=True, eq=False)
class OpenScan:
    """A scan, analysed and ready to draw. Its corrections are stored under `key`."""

    path: Path
    key: str
    surface: Surface
    analysis: Analysis
    reading_s: float

    @property
    def scan(self) -> Scan:
        return self.analysis.scan

    @property
    def name(self) -> str:
        return short_name(self.path)

    def reanalysed(self, settings: Settings, corrections: Corrections) -> OpenScan:
        """Rerun the stages that these settings and corrections change."""
        if (settings, corrections) == (self.analysis.settings, self.analysis.corrections):
            return self
        return replace(self, analysis=analyse(self.scan, settings, corrections, self.analysis))


def short_name(path: Path) -> str:
    return f"{path.parent.name} / {path.name}"


def stamp_of(path: Path) -> tuple[int, int]:
    """Return what changes when a file does."""
    try:
        status = path.stat()
    except OSError:  # reading it will say what is wrong
        return 0, 0
    return status.st_mtime_ns, status.st_size


def load_scan(
    path: Path, settings: Settings, examiner: Callable[[Path, Settings], Examined] = examine
) -> OpenScan:
    """Read a scan and analyse it with its saved corrections."""
    key, analysis, reading_s = examiner(path, settings)
    return OpenScan(path, key, prepare_surface(analysis.scan), analysis, reading_s)
