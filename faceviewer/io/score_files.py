"""Comparison scores as CSV: a matrix of probes by gallery scans, or a list of pairs."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain, islice
from operator import itemgetter
from pathlib import Path

import numpy as np

from faceviewer.io.failures import FormatError, read_errors
from faceviewer.io.tables import (
    SEPARATORS,
    column_name,
    find_table,
    parse_number,
    split_rows,
    unescape_formula,
)
from faceviewer.io.text import read_text

MAX_SCORES = 50_000_000
SAMPLED_ROWS, SAMPLED_CELLS = 30, 20
SELF_PAIR = "self"
SUBJECT = "subject"
KIND_OF_HEADING = {
    "distance": "distance", "distances": "distance", "dissimilarity": "distance",
    "similarity": "similarity", "similarities": "similarity",
}  # fmt: skip
_SUBJECT_HEADINGS = (SUBJECT, "subject_id", "person", "identity")
_TOTALS = ("total", "grand total", "sum", "mean", "average", "median")
_PAIR_COLUMNS = {
    "probe": ("probe_file", "probe_key", "probe_id", "query"),
    "gallery": ("gallery_file", "gallery_id", "reference", "target"),
    "probe_subject": ("probe_subject_id", "query_subject"),
    "gallery_subject": ("gallery_subject_id", "reference_subject", "target_subject"),
}
_LABEL_THEM = "Put the gallery's names in the first row, and each probe's in the first column."

Rows = Iterator[tuple[int, list[str]]]


@dataclass(frozen=True)
class Heading:
    """What a file says of one scan. `cells` are a probe's further columns."""

    name: str
    subject: str = ""
    cells: dict[str, str] = field(default_factory=dict, hash=False)


@dataclass(frozen=True, eq=False)
class ScoreFile:
    """Scores (probes, gallery scans), NaN where missing, and the pairs that are marked "self".

    `kind` is "distance" or "similarity" if a heading says so, and else empty.
    """

    probes: list[Heading]
    gallery: list[Heading]
    scores: np.ndarray
    is_self: np.ndarray
    kind: str
    is_list: bool = False


def read_scores(path: Path, check: Callable[[], object] = tuple) -> ScoreFile:
    """Read either layout, or raise `ReadError`. `check` may raise to stop the work."""
    with read_errors(path):
        text = read_text(path)
        found = _pair_list(text, check) or _matrix(text, check)
        found.scores[np.isinf(found.scores)] = np.nan
        if np.isnan(found.scores).all():
            raise FormatError("it holds no scores", _LABEL_THEM)
        return found


def _pair_list(text: str, check: Callable[[], object]) -> ScoreFile | None:
    aliases = _PAIR_COLUMNS | {"score": tuple(KIND_OF_HEADING)}
    table = find_table(text, ("probe", "gallery", "score"), aliases)
    if table is None:
        return None
    header, columns, rows = table
    headings = {*map(column_name, header)} & {"score", *KIND_OF_HEADING}
    probes: dict[tuple[str, str], int] = {}
    gallery: dict[tuple[str, str], int] = {}
    places, lines, cells = [], [], []
    wanted = ("probe", "probe_subject", "gallery", "gallery_subject", "score")
    pick = itemgetter(*(columns.index(name) if name in columns else -1 for name in wanted))
    for line, row in rows:
        check()
        probe, person, enrolled, owner, score = pick([*row, ""])
        if not probe or not enrolled:
            raise FormatError(f"line {line:,} does not name both scans", "Fill them in.")
        places.append(probes.setdefault((probe, person), len(probes)))
        places.append(gallery.setdefault((enrolled, owner), len(gallery)))
        lines.append(line)
        cells.append(score)
    _check_size(len(probes), len(gallery))
    flat = np.array(places, int).reshape(-1, 2) @ [len(gallery), 1]
    if len(firsts := np.unique(flat, return_index=True)[1]) < len(flat):
        line = np.delete(lines, firsts)[0]
        raise FormatError(f"line {line:,} repeats a pair", "Give each scan a name of its own.")
    scores = np.full((len(probes), len(gallery)), np.nan)
    scores.flat[flat] = _numbers(cells, lines)
    sides = ([Heading(_tidy(name), _tidy(who)) for name, who in side] for side in (probes, gallery))
    kind = KIND_OF_HEADING.get(headings.pop(), "") if len(headings) == 1 else ""
    return ScoreFile(next(sides), next(sides), scores, np.zeros(scores.shape, bool), kind, True)


def _matrix(text: str, check: Callable[[], object]) -> ScoreFile:
    header, rows = _below_the_header(text)
    width, start, subjects = _extent(header), 1, [""] * len(header)
    if first := next(rows, None):
        if column_name(first[1][0]) in _SUBJECT_HEADINGS:
            subjects = first[1] + subjects
            start = next((place for place in range(1, width) if subjects[place]), width)
        else:
            rows = chain([first], rows)
            start += column_name(header[1]) in _SUBJECT_HEADINGS
    if not all(header[start:width]) or all(map(_is_fraction, header[start:width])):
        raise FormatError("its columns do not all have a name", _LABEL_THEM)
    gallery = [Heading(_tidy(header[i]), _tidy(subjects[i])) for i in range(start, width)]
    columns = [SUBJECT if n in _SUBJECT_HEADINGS else n for n in map(column_name, header[1:start])]

    probes, scores, selves = [], [], []
    for line, cells in rows:
        check()
        if cells == header or (cells[0].startswith("#") and not any(cells[1:])):
            continue
        if len(cells) < width or any(cells[width:]):
            cause = f"line {line:,} has {'fewer' if len(cells) < width else 'more'} cells than"
            raise FormatError(f"{cause} the header", "Leave a missing score's cell empty.")
        if not cells[0]:
            raise FormatError(f"line {line:,} does not name its probe", _LABEL_THEM)
        labels = dict(zip(columns, map(_tidy, cells[1:start]), strict=True))
        probes.append(Heading(_tidy(cells[0]), labels.pop(SUBJECT, ""), labels))
        _check_size(len(probes), len(gallery))
        values = cells[start:width]
        selves.append([value == SELF_PAIR for value in values])
        scores.append(_numbers([v if v != SELF_PAIR else "nan" for v in values], [line] * width))
    if probes and all(_is_fraction(probe.name) for probe in probes):
        raise FormatError("its rows have no names", _LABEL_THEM)
    for each in (*probes, *gallery):
        if not each.subject and each.name.casefold() in _TOTALS:
            raise FormatError(f"{each.name!r} seems to sum up the others", "Remove it.")
    kind = KIND_OF_HEADING.get(column_name(header[0]), "")
    return ScoreFile(probes, gallery, np.array(scores), np.array(selves), kind)


def _below_the_header(text: str) -> tuple[list[str], Rows]:
    """Take the separator that yields most numbers, and the first row about as wide as any."""

    def sample(separator: str) -> list[list[str]]:
        with suppress(FormatError):  # as a whole row may be one overlong cell
            return [cells for _, cells in islice(split_rows(text, separator), SAMPLED_ROWS)]
        return []

    def numbers_under(separator: str) -> int:
        count = 0
        for cell in (cell for cells in sample(separator) for cell in cells[1:SAMPLED_CELLS]):
            with suppress(FormatError):
                count += bool(np.isfinite(parse_number(cell, 0)))
        return count

    separator = max(reversed(SEPARATORS), key=numbers_under)  # a comma may be a decimal mark
    rows = split_rows(text, separator)
    width = max(map(_extent, sample(separator)), default=0)
    for _, cells in rows:
        if _extent(cells) >= max(width - 1, 3):
            return cells, rows
    raise FormatError("it is neither a matrix of scores nor a list of pairs", _LABEL_THEM)


def _numbers(cells: list[str], lines: Sequence[int]) -> np.ndarray:
    try:
        return np.array([float(cell.replace(",", ".") or "nan") for cell in cells])
    except ValueError:
        return np.array([*map(parse_number, cells, lines)])


def _extent(cells: list[str]) -> int:
    """Count the cells up to the last that holds something."""
    return next(place for place in range(len(cells), 0, -1) if cells[place - 1])


def _is_fraction(cell: str) -> bool:
    return bool(re.fullmatch(r"-?\d*[.,]\d+(e[-+]?\d+)?", cell, re.IGNORECASE))


def _tidy(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", unescape_formula(name)).split())


def _check_size(probes: int, gallery: int) -> None:
    if probes * gallery > MAX_SCORES:
        cause = f"{probes:,} probes by {gallery:,} scans are past the limit of {MAX_SCORES:,} pairs"
        raise FormatError(cause, "Take fewer probes.")
