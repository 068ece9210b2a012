"""How often enrolment holds back a scan: under its own name, another's or a new one."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import faceviewer as fv
from benchmarks.data import arguments, frames, real_frames, suite
from benchmarks.real_frames import ARCHIVE
from benchmarks.report import share, table
from faceviewer.gallery.contradictions import CrossCheck


def held(folder: Path) -> list[str]:
    """Offer each probe to a gallery of one scan a person. Another's name is the next person's."""
    gallery, probes = (fv.open_gallery(folder / part) for part in ("gallery", "probes"))
    check, people = CrossCheck(gallery.entries), gallery.people
    following = dict(zip(people, (*people[1:], people[0]), strict=True))
    namings = ({name: name for name in people}, following, dict.fromkeys(people, "someone new"))
    return [
        share([check.check([replace(e, subject=names[e.subject])]) for e in probes.entries])
        for names in namings
    ]


def rows(data: Path, people: int) -> Iterator[list[str]]:
    if ARCHIVE.exists():
        yield ["real people", *held(real_frames(data))]
    yield ["laser, simulated", *held(suite(data, "gavab", 1, people, "second"))]
    for camera in ("phone", "stereo"):
        yield [f"{camera}, simulated", *held(frames(data, camera, 1, people, "second"))]


def main() -> None:
    options = arguments(__doc__).parse_args()
    header = ["Scans", "Own name", "Another's name", "A new name"]
    table("Held back at enrolment", header, rows(options.data, 4 if options.quick else 40))


if __name__ == "__main__":
    main()
