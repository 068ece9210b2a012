"""The stages of an analysis, their times, and what can go wrong in them."""

from __future__ import annotations

import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from enum import StrEnum
from typing import Any


class Status(StrEnum):
    """How a scan fared: the worst severity among its problems. Each equals its string."""

    OK = "ok"
    WARNING = "warning"
    FAILED = "failed"


class Stage(StrEnum):
    READING = "reading"
    NOSE_TIP = "nose_tip"
    VARIANCE = "variance"
    REGISTRATION = "registration"
    DEPTH = "depth"
    CONTOUR = "contour"
    KEYPOINTS = "keypoints"
    REGIONS = "regions"
    MATCHING = "matching"


class Cause(StrEnum):
    """The kinds of problem. Each value is a label for people."""

    UNREADABLE = "Unreadable file"
    INCOMPLETE_FILES = "No texture or depth unit"
    LANDMARKS_OFF_SCAN = "Landmarks off the scan"
    NO_FACE = "No face found"
    SEVERAL_FACES = "Several faces"
    UNCLEAR_FACE = "Unclear which face"
    FRAMES_LEFT_OUT = "Frames left out"
    DOUBTFUL_FIT = "Doubtful fit"
    PARTIAL_FACE = "Part of the face missing"
    FITTED_SCALE = "Scale was fitted"
    WRONG_NOSE_TIP = "Wrong nose tip"
    WRONG_POSE = "Not frontal"
    SWEEP_AT_LIMIT = "Sweep at its limit"
    FLAT_VARIANCE = "Flat variance curve"
    OPEN_CONTOUR = "Open contour"
    RAY_MISSES = "Ray misses the contour"
    RAY_GRAZES = "Ray grazes the contour"
    MIRRORED_KEYPOINT = "Mirrored keypoint"
    FILLED_KEYPOINT = "Keypoint on filled-in data"
    REGION_OFF_SCAN = "Region off the scan"
    CANNOT_MATCH = "Cannot be matched"
    PLUG_IN = "Plug-in failed"


@dataclass(frozen=True)
class Problem:
    """One finding about a scan.

    Parameters
    ----------
    stage, cause : Stage and Cause
    message, advice : str
        What happened, and what to try.
    severity : Status
        The status that it gives the scan. `Status.OK` is a remark that casts no doubt.
    where_mm : tuple or None
        Where to look, in the registered frame.
    keypoint : int or None
        1 to 9, the first keypoint or region that it concerns.

    Examples
    --------
    >>> problem = fv.analyse(fv.Scan(np.eye(3))).problems[0]
    >>> problem.cause.value, problem.severity.value
    ('No face found', 'failed')
    """

    stage: Stage
    cause: Cause
    message: str
    advice: str
    severity: Status = Status.WARNING
    where_mm: tuple[float, ...] | None = None
    keypoint: int | None = None

    @classmethod
    def from_record(cls, record: Mapping[str, Any]) -> Problem:
        """Undo `dataclasses.asdict` and a trip through JSON."""
        where_mm = record["where_mm"] and tuple(record["where_mm"])
        kinds = Stage(record["stage"]), Cause(record["cause"])
        words = record["message"], record["advice"]
        return cls(*kinds, *words, Status(record["severity"]), where_mm, record["keypoint"])


def overall_status(problems: Iterable[Problem]) -> Status:
    """Return the worst severity among `problems`."""
    return max((p.severity for p in problems), key=list(Status).index, default=Status.OK)


def casts_doubt(problems: Iterable[Problem]) -> bool:
    """Tell whether the registration itself may be wrong."""
    doubts = (Cause.DOUBTFUL_FIT, Cause.WRONG_NOSE_TIP, Cause.WRONG_POSE)
    return any(problem.cause in doubts for problem in problems)


@contextmanager
def timed(seconds: dict[Stage, float], stage: Stage) -> Iterator[None]:
    """Add the time spent inside to `seconds[stage]`, less what other stages took meanwhile."""
    start = time.perf_counter() - sum(seconds.values())
    yield
    seconds[stage] = seconds.get(stage, 0) + time.perf_counter() - sum(seconds.values()) - start
