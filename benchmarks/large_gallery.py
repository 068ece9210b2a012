"""Measure a stored scan, then search and removal in gallery files of up to 100,000 people.

A few people are enrolled from simulated scans. The rest are sampled from the face model: each has
a template, with the errors of one of those scans, and no face, which would take 9 GB more.
"""

from __future__ import annotations

import json
import os
import statistics
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from unittest import mock

import numpy as np

import faceviewer as fv
from benchmarks.data import arguments, real_frames, suite
from benchmarks.processes import empty_home, measured
from benchmarks.report import share, table
from faceviewer.gallery.members import template_kind
from faceviewer.matching.displacements import displacement_basis, load_variation
from faceviewer.matching.function import get_matcher
from faceviewer.matching.matcher import Template
from faceviewer.matching.plda import IDENTITY_VARIANCE
from faceviewer.model.face_model import load_model

PEOPLE = (1_000, 10_000, 100_000)
SCANNED, SAMPLED_STRANGERS, TIMED, ADDED_TOGETHER = 10, 300, 5, 5_000
TARGETS = {
    "One probe, analysed, s": "0.3",
    "Peak memory, MB": "2,000",
    "`remove_person`, s": "1, not growing",
    "`gallery remove`, s": "1, not growing",
    "Scanned strangers named": "1%",
    "Sampled strangers named": "1%",
}


class NoFace:
    corrections, texture = fv.Corrections(), None

    def to_arrays(self) -> dict[str, np.ndarray]:
        return {}


def sampled(like: Sequence[Template], count: int, seed: int) -> Iterable[Template]:
    """Yield templates of different people of the model, each measured like one of `like`."""
    basis, identity = displacement_basis(load_model()), load_variation().identity
    columns = np.column_stack([identity, basis.similarity])
    to_latent = np.linalg.lstsq(columns, basis.identity_mm)[0][: identity.shape[1]]
    # The model is wide, to fit anyone. So its people are brought closer, as `fused` expects them.
    to_latent *= np.sqrt(IDENTITY_VARIANCE * len(to_latent) / np.sum(to_latent**2))
    rng, axes = np.random.default_rng(seed), [each["axes"].astype("f4") for each in like]
    for number in rng.integers(len(like), size=count):
        latent = to_latent @ rng.standard_normal(to_latent.shape[1])
        values = rng.normal(latent @ axes[number], np.sqrt(like[number]["variances"]))
        yield like[number] | {"axes": axes[number], "values": values.astype("f4")}


def grow(gallery: fv.GalleryFile, like: Sequence[Template], start: int, stop: int) -> None:
    kind, matcher = template_kind(fv.Settings()), get_matcher(fv.Settings())
    blank = fv.ScanResult(Path("sampled"), "", face=NoFace())
    for first in range(start, stop, ADDED_TOGETHER):
        templates = sampled(like, min(ADDED_TOGETHER, stop - first), seed=first)
        gallery.add(
            [
                (
                    replace(blank, subject=f"Sampled {n}", key=f"{n:032x}"),
                    {kind: matcher.compacted(template)},
                    False,
                )
                for n, template in enumerate(templates, first)
            ]
        )


def seconds(work: Callable, *values: object) -> float:
    start = time.perf_counter()
    work(*values)
    return time.perf_counter() - start


def probes_in(folder: Path) -> list[fv.ScanResult]:
    """Return each person's neutral and smiling probe."""
    scans = [s for s in fv.group_scans(folder).scans if s.path.stem in ("neutral2", "smile")]
    return [r for r in fv.analyse_files(scans, templates=True, ordered=True) if r.template]


def search(path: str, folder: str) -> None:
    """Print the times, and who is named. This has a process of its own, for its peak memory."""
    probes = probes_in(Path(folder))
    analysis = fv.analyse(probes[0].path)
    start, gallery = time.perf_counter(), fv.open_gallery(path)
    rows = {"`open_gallery`, s": time.perf_counter() - start}
    for name, scan in (("analysed", analysis), ("from its file", probes[0].path)):
        times = [seconds(gallery.search, scan) for _ in range(TIMED)]
        rows[f"One probe, {name}, s"] = statistics.median(times)
    named = [(probe.subject, gallery.recogniser.identify(probe.template).match) for probe in probes]
    members = [(subject, match) for subject, match in named if subject in gallery.people]
    others = sampled([probe.template for probe in probes], SAMPLED_STRANGERS, seed=0)
    counts = {
        "Members named": [match == subject for subject, match in members],
        "Members misnamed": [match not in (None, subject) for subject, match in members],
        "Scanned strangers named": [bool(m) for s, m in named if s not in gallery.people],
        "Sampled strangers named": [bool(gallery.recogniser.identify(t).match) for t in others],
    }
    rows = {name: f"{value:.2g}" for name, value in rows.items()}
    print(json.dumps(rows | {name: share(flags) for name, flags in counts.items()}))


def removals(gallery: fv.GalleryFile, one: fv.LabelledScan, other: fv.LabelledScan) -> dict:
    by_api = seconds(gallery.remove_person, one.subject)
    by_command = measured("faceviewer", "gallery", "remove", gallery.path, other.subject).seconds
    return {"`remove_person`, s": f"{by_api:.2g}", "`gallery remove`, s": f"{by_command:.2g}"}


def stored_size(scans: Sequence[fv.LabelledScan], path: Path, matcher: str = "fused") -> str:
    fv.enroll(path, scans, fv.Settings(matcher=matcher), confirmed=True)
    return f"{path.stat().st_size / len(fv.GalleryFile(path).scans()) / 1000:.0f}"


def main() -> None:
    options = arguments(__doc__).parse_args()
    sizes, folder = PEOPLE[: 1 if options.quick else None], suite(options.data, "gavab")
    members, columns = fv.group_scans(folder / "gallery").scans[:SCANNED], []
    real = fv.group_scans(real_frames(options.data) / "gallery").scans
    with empty_home(options.data) as scratch:
        path = scratch / "people.gallery"
        rows = [
            ["Simulated laser scans", stored_size(members, path), 100],
            ["Real depth frames", stored_size(real, scratch / "real.gallery"), 100],
            ["The same, `multimodal`", stored_size(real, scratch / "p.gallery", "multimodal"), ""],
        ]
        table("A stored scan", ["Scans", "KB", "Target"], rows)
        like = [result.template for result in fv.analyse_files(members, templates=True)]
        gallery = fv.GalleryFile(path)
        for start, size in zip((SCANNED, *sizes), sizes, strict=False):
            grow(gallery, like, start, size)
            probes_in(folder / "probes")  # fills the cache, so that no worker counts in the memory
            run = measured("benchmarks.large_gallery", "--search", path, folder / "probes")
            columns.append(json.loads(run.output) | {"Peak memory, MB": f"{run.peak_mb:,.0f}"})
            with mock.patch.dict(os.environ, FACEVIEWER_HOME=str(scratch / "other")):
                columns[-1] |= removals(gallery, *members[:2])  # which empty that home's cache
            fv.enroll(path, members[:2], confirmed=True)
    rows = [[name, *(c[name] for c in columns), TARGETS.get(name, "")] for name in columns[0]]
    table("By people in the gallery", ["", *(f"{size:,}" for size in sizes), "Target"], rows)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--search"]:
        search(*sys.argv[2:])
    else:
        main()
