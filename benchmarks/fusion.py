"""Recognition from fused clips, beside single frames: on real people, and simulated."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from itertools import permutations
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from PIL import Image

import faceviewer as fv
from benchmarks import naming, real_people
from benchmarks.data import arguments, clips, real_frames, truth_of
from benchmarks.naming import Shot, open_set
from benchmarks.real_frames import ARCHIVE
from benchmarks.report import share, table
from benchmarks.tracking import rows_by_clip
from faceviewer.core.frames import Clip
from faceviewer.io.grids import depth_in_mm
from faceviewer.io.intrinsics import read_intrinsics
from faceviewer.matching.function import get_matcher

# A real frame's number is six times its pose plus its expression. No frame is in two clips.
ENROLLED = (26, 8, 20, 32, 44)
PROBES = [
    [6 * pose + expression for pose in poses]
    for expression in (0, 1, 3, 4, 5)
    for poses in ((4, 0, 2, 6, 8), (1, 3, 5, 7))
]


class Frames(Clip):
    def __init__(self, frames: Sequence[fv.Frame]) -> None:
        self.path, self._frames = Path(), frames

    def __len__(self) -> int:
        return len(self._frames)

    def __getitem__(self, number: int) -> fv.Frame:
        return replace(self._frames[number], number=number)


def shot_of(row: dict[str, str], scan: fv.Scan | Path) -> Shot:
    try:
        face = fv.Face.of(fv.analyse(scan))
    except fv.CannotMatchError:
        return Shot(row, None)
    return Shot(row, get_matcher(naming.DEFAULT).describe(face), face=face)


def frames_by_person(folder: Path) -> dict[str, dict[int, fv.Frame]]:
    people = {}
    for row in truth_of(folder):
        intrinsics = read_intrinsics(file := folder / row["file"])
        depth_mm = depth_in_mm(np.asarray(Image.open(file)), intrinsics, np.float32)
        people.setdefault(row["subject"], {})[int(file.stem)] = fv.Frame(depth_mm, intrinsics)
    return people


def real_rows(folder: Path) -> Iterator[list[str]]:
    people = frames_by_person(folder)
    for label, length in (("The first frame of each", 1), ("Fused", None)):
        shots = [
            shot_of(
                {"subject": person, "condition": "gallery" if numbers is ENROLLED else "probe"},
                fv.fuse(Frames([frames[number] for number in numbers[:length]])),
            )
            for person, frames in people.items()
            for numbers in (ENROLLED, *PROBES)
        ]
        yield [label, *real_people.cells(list(real_people.held_out_trials(folder, shots)))]


def named_live(strangers: Sequence[Shot], row: dict[str, str], clip: Path) -> bool:
    moments = [m for m in fv.Watcher(fv.open_clip(clip)) if m.frames and m.frames % 5 == 0]
    looks = naming.searched(strangers, [shot_of(row, moment.fused_scan()) for moment in moments])
    return any(found and found.match for found in looks)


def simulated_rows(folder: Path) -> Iterator[list[str]]:
    by_clip = {clip: rows[0] for clip, rows in rows_by_clip(folder).items()}
    rows = list(by_clip.values())
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        firsts = list(pool.map(shot_of, rows, [folder / row["file"] for row in rows]))
        yield ["The first frame of each", *open_set(firsts, firsts)]
        fused = list(pool.map(shot_of, rows, by_clip))
        yield ["Fused", *open_set(fused, fused)]
        gallery = [replace(shot, face=None) for shot in fused if shot.is_enrolled]
        looks = [
            pool.submit(named_live, half, row, clip)
            for clip, row in by_clip.items()
            for half in (gallery[::2], gallery[1::2])
            if row["condition"] != "gallery" and row["subject"] not in [s.subject for s in half]
        ]
        yield ["Live, searched every five frames", "", "", "", share([f.result() for f in looks])]


def kept_apart(people: Sequence[Sequence[fv.Frame]]) -> str:
    """Cut from each person's frames to each other's, and count where no scan has both."""
    apart = []
    for first, second in permutations(people, 2):
        tracked = [frame.person for frame in fv.track(Frames([*first, *second]))]
        apart.append(set(tracked[: len(first)]) & set(tracked[len(first) :]) <= {None})
    return share(apart)


def main() -> None:
    options = arguments(__doc__).parse_args()
    header, splices = ["Scans", *naming.HEADER], {}
    if ARCHIVE.exists():
        folder = real_frames(options.data)
        table("Real people", header, real_rows(folder))
        splices["Real"] = [[f[n] for n in (28, 29, 26)] for f in frames_by_person(folder).values()]
    for population in ("second", "usual"):
        shots = "neutral1", "expression", "glasses"
        folder = clips(options.data, "flight", 1, 6 if options.quick else 40, population, *shots)
        table(f"Clips of 20 flight frames, {population} people", header, simulated_rows(folder))
        some = sorted(folder.glob("gallery/*/*"))[:6]
        splices[f"Simulated, {population}"] = [list(fv.open_clip(path))[:5] for path in some]
    rows = ([label, kept_apart(people)] for label, people in splices.items())
    table("Two people in one clip", ["People", "Kept apart"], rows)


if __name__ == "__main__":
    main()
