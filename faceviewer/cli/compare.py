"""The compare command."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from faceviewer.analysis.difference import SurfaceDifference
from faceviewer.analysis.stages import Analysis
from faceviewer.cli.options import Json, MatcherName, Overwrite, with_matcher
from faceviewer.cli.output import SOME_FAILED, say, say_corrected, show, show_json
from faceviewer.cli.tally import record_of
from faceviewer.core.errors import FaceviewerError
from faceviewer.core.problems import Status
from faceviewer.core.settings import Settings
from faceviewer.io.clip_files import is_clip
from faceviewer.pipeline import comparing
from faceviewer.pipeline.progress import Batch
from faceviewer.storage.corrections import load_corrections

FIGURES = ("rms_mm", "median_mm", "p95_mm", "area_mm2")


def compare(
    a: Annotated[Path, Argument(metavar="A", readable=False, help="A scan or a clip.")],
    b: Annotated[Path, Argument(metavar="B", readable=False, help="Another, to align to A.")],
    settings: Settings,
    batch: Batch,
    matcher: MatcherName = None,
    out: Annotated[
        Path | None, Option(metavar="FOLDER", help="Save the figure, the sections and the map.")
    ] = None,
    x: Annotated[float, Option(metavar="MM", help="The profile's place, from A's nose tip.")] = 0,
    y: Annotated[float, Option(metavar="MM", help="The level section's height above it.")] = 0,
    limit: Annotated[
        float | None, Option(metavar="MM", help="The end of the figure's colour scale.")
    ] = None,
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> int:
    for path in (a, b):
        if path.is_dir() and not is_clip(path):
            raise FaceviewerError(f"{path} is a folder. Give two scans or clips.")
    corrections = load_corrections if batch.corrections else None
    both = comparing.compare(a, b, with_matcher(settings, matcher), corrections)
    found, verdict = both.difference, both.verdict
    measured = found and _difference_record(found, x, y)
    if out and found:
        from faceviewer.figures.comparison import export_comparison

        files = export_comparison(both, out, x_mm=x, y_mm=y, limit_mm=limit, overwrite=overwrite)
        say(f"Saved {', '.join(file.name for file in files)} in {out}.")
    elif out:
        say("Nothing was measured, so nothing is saved.")

    if as_json:
        scans = {"a": _scan_record(a, both.a), "b": _scan_record(b, both.b)}
        decided = {"matcher": both.a.settings.matcher, **asdict(verdict), "verdict": str(verdict)}
        show_json(scans | decided | {"difference": measured, "notes": both.notes})
    else:
        for line in (str(verdict), *(": ".join(each) for each in both.measures), *both.notes):
            show(line)
    say_corrected(bool(both.a.corrections) + bool(both.b.corrections))
    return SOME_FAILED if not found or Status.FAILED in (both.a.status, both.b.status) else 0


def _scan_record(path: Path, analysis: Analysis) -> dict[str, Any]:
    return {
        "file": str(path),
        "status": analysis.status,
        "problems": [record_of(problem, path) for problem in analysis.problems],
        "transform": analysis.registration and analysis.registration.transform,
        "corrected": bool(analysis.corrections),
    }


def _difference_record(found: SurfaceDifference, x_mm: float, y_mm: float) -> dict[str, Any]:
    sections = found.section("x", x_mm), found.section("y", y_mm)
    return {
        **{name: getattr(found, name) for name in FIGURES},
        "at_crossing_mm": found.at((x_mm, y_mm)),
        "b_to_a": found.b_to_a,
        "sections": [section._asdict() for section in sections],
    }
