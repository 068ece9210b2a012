"""The track command."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from faceviewer.cli.options import Json
from faceviewer.cli.output import SOME_FAILED, show, show_json
from faceviewer.cli.tally import record_of
from faceviewer.core.problems import Status
from faceviewer.pipeline import clips


def track(
    clip: Annotated[Path, Argument(metavar="CLIP", help="A folder of frames, or a recording.")],
    as_json: Json = False,
) -> int:
    failed = False
    for frame in clips.track(clip):
        failed |= frame.status is Status.FAILED
        if as_json:
            show_json(
                {
                    "frame": frame.number,
                    "time_s": frame.time_s,
                    "status": frame.status,
                    "problems": [record_of(problem, clip) for problem in frame.problems],
                    "transform": frame.transform,
                    "landmarks": frame.landmarks,
                    "confidence": frame.confidence,
                    "person": frame.person,
                    "fused": frame.is_fused,
                }
            )
            continue
        words = [problem.message for problem in frame.problems if problem.severity is frame.status]
        if angles_deg := frame.angles_deg:
            turn = ", ".join(f"{angle:.0f}°" for angle in angles_deg)
            person = "" if frame.person is None else f"person {frame.person}, "
            words.insert(0, f"{person}turned by {turn}, confidence {frame.confidence:.2f}")
        show("  ".join([f"{frame.status:<7}", f"{frame.number:>5}", *words[:2]]))
    return SOME_FAILED if failed else 0
