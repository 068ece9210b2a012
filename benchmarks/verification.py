"""The verdict of `compare` on pairs of scans, of one person and of two, with no gallery."""

from __future__ import annotations

import random
from collections.abc import Iterator, Sequence
from itertools import combinations
from pathlib import Path

import faceviewer as fv
from benchmarks.data import arguments, frames, real_frames, suite
from benchmarks.naming import Shot, shots_of
from benchmarks.real_frames import ARCHIVE
from benchmarks.report import share, table
from faceviewer.matching.function import get_matcher
from faceviewer.matching.verification import Decision, verify

HEADER = (
    "Scans", "Matcher", "One person: same", "One person: different", "Two people: same",
    "Two people: different",
)  # fmt: skip


def cells(shots: Sequence[Shot], name: str, pairs: int) -> list[str]:
    """Try up to so many `pairs` of each kind. One with a failed scan is undecided."""
    matcher = get_matcher(fv.Settings(matcher=name))
    templates = {shot: matcher.describe(shot.face) for shot in shots if shot.face}
    found = []
    for is_genuine in (True, False):
        kind = [(a, b) for a, b in combinations(shots, 2) if (a.subject == b.subject) == is_genuine]
        decisions = [
            a.face and b.face and verify(templates[a], templates[b], matcher).decision
            for a, b in random.Random(0).sample(kind, min(pairs, len(kind)))
        ]
        found += [share([d is to for d in decisions]) for to in (Decision.SAME, Decision.DIFFERENT)]
    return found


def folders(data: Path, people: int) -> Iterator[tuple[str, Path]]:
    if ARCHIVE.exists():
        yield "real people", real_frames(data)
    yield "laser, simulated", suite(data, "gavab", 2, people)
    yield "laser, simulated, second population", suite(data, "gavab", 2, people, "second")
    yield (
        "time of flight, simulated, second population",
        frames(data, "flight", 2, people, "second"),
    )


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--matchers", nargs="+", default=["fused"])
    parser.add_argument("--pairs", type=int, default=400, help="of each kind, at most")
    options = parser.parse_args()
    rows = (
        [title, name, *cells(shots, name, 20 if options.quick else options.pairs)]
        for title, folder in folders(options.data, 3 if options.quick else 14)
        for shots in [shots_of(folder)]
        for name in options.matchers
    )
    table("The verdict on two scans", HEADER, rows)


if __name__ == "__main__":
    main()
