"""A scan or a frame, analysed and ready to draw. It touches no widget, so it is made in a job."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path

from faceviewer.analysis.stages import Analysis
from faceviewer.core.corrections import NO_CORRECTIONS, Corrections
from faceviewer.core.folders import is_synthetic
from faceviewer.core.frames import Frame
from faceviewer.core.scan import Scan
from faceviewer.core.settings import Settings
from faceviewer.pipeline.source import analyse
from faceviewer.pipeline.tracking import TrackedFrame
from faceviewer.ui.state.clip_track import ClipTrack
from faceviewer.ui.viewport.frames import head_scan
from faceviewer.ui.viewport.surface import Surface, prepare_surface


@dataclass(frozen=True, eq=False)
class OpenScan:
    """A scan, analysed and ready to draw.

    Attributes
    ----------
    in_memory : bool
        It came from a camera. Its `path` is only a name, and nothing of it is written unasked.
    track : ClipTrack or None
        Of the clip that it was fused from.
    tracked : TrackedFrame or None
        Set if it is a single frame.
    """

    path: Path
    surface: Surface
    analysis: Analysis
    is_synthetic: bool = False
    in_memory: bool = False
    track: ClipTrack | None = None
    tracked: TrackedFrame | None = None

    @classmethod
    def of(cls, path: Path, analysis: Analysis) -> OpenScan:
        return cls(path, prepare_surface(analysis.scan), analysis, is_synthetic(path))

    @classmethod
    def of_frame(
        cls, path: Path, frame: Frame, tracked: TrackedFrame, settings: Settings
    ) -> OpenScan:
        """Analyse the head in a frame. If the tracker found none, it is not sought again."""
        scan = head_scan(frame, tracked)
        if tracked.transform is None:
            analysis = Analysis(scan, settings, NO_CORRECTIONS, problems=tracked.problems)
        else:
            analysis = analyse(scan, settings)
        return cls(path, prepare_surface(scan), analysis, tracked=tracked)

    @property
    def scan(self) -> Scan:
        return self.analysis.scan

    @property
    def name(self) -> str:
        return self.path.name if self.in_memory else short_name(self.path)

    def reanalysed(self, settings: Settings, corrections: Corrections) -> OpenScan:
        """Rerun the stages that these settings and corrections change."""
        if (settings, corrections) == (self.analysis.settings, self.analysis.corrections):
            return self
        return replace(self, analysis=analyse(self.scan, settings, corrections, self.analysis))


def short_name(path: Path) -> str:
    return f"{path.parent.name} / {path.name}"
