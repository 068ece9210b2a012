"""Every distance of an evaluation, as CSV and in the forms that pyeer and bob.measure read.

Those two expect similarities, so they get the distances negated. Rows are made a probe at a time,
since there may be 16 million.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np

from faceviewer.evaluation.results import Evaluation
from faceviewer.io.tables import table_text


def _table(run: Evaluation) -> Iterator[str]:
    def cells(*values: str) -> str:
        return table_text(values, []).rstrip("\r\n")

    yield "probe,probe_subject,gallery,gallery_subject,genuine,distance\n"
    names = [cells(run.name_of(entry), entry.subject) for entry in run.gallery]
    for probe, row, own in zip(run.probes, run.distances, run.is_genuine, strict=True):
        lead, kinds = cells(run.name_of(probe), probe.subject), own.astype(int).tolist()
        yield "".join(f"{lead},{names[j]},{kinds[j]},{d}\n" for j, d in _numbers(row))


def _pyeer(run: Evaluation, genuine: bool) -> Iterator[str]:
    for row, own in zip(run.distances, run.is_genuine, strict=True):
        yield "".join(f"{similarity}\n" for _, similarity in _numbers(-row[own == genuine]))


def _pyeer_cmc(run: Evaluation) -> Iterator[str]:
    """Rivals come first, so that pyeer's stable sort counts a tie against the probe too."""
    for index in np.flatnonzero(run.is_member):
        scores = sorted(
            _numbers(-run.person_distances[index]), key=lambda s: s[0] == run.subjects[index]
        )
        yield "".join(f"probe{index + 1} person{j + 1} {similarity}\n" for j, similarity in scores)


def _pyeer_pairs(run: Evaluation) -> Iterator[str]:
    for index in np.flatnonzero(run.is_member):
        yield f"probe{index + 1} person{run.subjects[index] + 1}\n"


def _bob(run: Evaluation) -> Iterator[str]:
    for row, own in zip(run.distances, run.is_genuine, strict=True):
        kinds = np.where(own, 1, -1).tolist()
        yield "".join(f"{kinds[j]} {similarity}\n" for j, similarity in _numbers(-row))


def _numbers(row: np.ndarray) -> Sequence[tuple[int, str]]:
    """Pair each scored place with its value; nine digits give a 32-bit float back exactly."""
    return [(j, f"{value:.9g}") for j, value in enumerate(row.tolist()) if value == value]


SCORE_FILES: dict[str, Callable[[Evaluation], Iterator[str]]] = {
    "scores.csv": _table,
    "pyeer-genuine.txt": partial(_pyeer, genuine=True),
    "pyeer-impostor.txt": partial(_pyeer, genuine=False),
    "pyeer-cmc-scores.txt": _pyeer_cmc,
    "pyeer-cmc-pairs.txt": _pyeer_pairs,
    "bob-scores.txt": _bob,
}
