"""A study of scores that were made elsewhere."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace
from pathlib import Path, PurePosixPath

import numpy as np

from faceviewer.core.errors import FaceviewerError
from faceviewer.core.problems import Cause, Problem, Stage, Status
from faceviewer.core.settings import Settings
from faceviewer.datasets.labels import LabelledScan
from faceviewer.datasets.manifest import read_manifest
from faceviewer.evaluation.factors import factors_of
from faceviewer.evaluation.protocols import SCORE_FILE, Experiment
from faceviewer.evaluation.results import Evaluation
from faceviewer.evaluation.study import Study
from faceviewer.io.score_files import KIND_OF_HEADING, Heading, ScoreFile, read_scores
from faceviewer.pipeline.progress import DEFAULT_BATCH, Batch
from faceviewer.pipeline.result import ScanResult

NAMED = "named"  # the column of a matrix that says whom the matcher named
CLEAR_AUC = 0.7  # from which the scores themselves tell which way round they are
PLURALS = {"distance": "distances", "similarity": "similarities"}
_NO_SCORE = Problem(
    Stage.MATCHING, Cause.CANNOT_MATCH, "The file has no score for it.", "", Status.FAILED
)


def load_scores(
    path: Path | str,
    kind: str | None = None,
    batch: Batch = DEFAULT_BATCH,
    *,
    manifest: Path | str | None = None,
) -> Study:
    """Work out every curve and figure of a CSV file of scores. No scan is read.

    Parameters
    ----------
    path : path
        A matrix with a row for each probe, or a list of pairs: see docs/evaluation.md.
    kind : {"distance", "similarity"}, optional
        Needed only where neither a heading nor the scores make it clear.
    batch : Batch
    manifest : path, optional
        Each scan's subject and conditions, where the file has only the scans' names.

    Returns
    -------
    Study
        With one evaluation. Its `distances` are any similarities negated.

    Examples
    --------
    >>> _ = Path("theirs.csv").write_text("similarity,Ada,Ben\\nAda,0.9,0.2\\nBen,0.5,0.4")
    >>> fv.load_scores("theirs.csv").evaluations[0].rank1
    0.5
    """
    path, stated = Path(path), KIND_OF_HEADING.get(kind.lower()) if kind else ""
    if stated is None:
        raise FaceviewerError(f"Scores cannot be {kind!r}. They are distances or similarities.")
    file = read_scores(path, batch.check)
    labels = _labels_in(Path(manifest)) if manifest else None
    gallery, probes = ([_entry(h, labels) for h in side] for side in (file.gallery, file.probes))
    _refuse_near_namesakes(path, probes, gallery)
    is_copy = _self_pairs(file, probes, gallery)
    scores = np.where(is_copy, np.nan, file.scores)
    is_scored = ~np.isnan(scores)
    has_names = NAMED in file.probes[0].cells
    run = Evaluation(
        label=path.stem,
        settings=Settings(),
        gallery=_failing(gallery, ~(is_scored | is_copy).any(axis=0)),
        probes=_failing(probes, ~(is_scored | is_copy).any(axis=1)),
        is_copy=is_copy,
        distances=scores,
        person_distances=scores,
        matches=tuple(probe.cells[NAMED] or None for probe in file.probes) if has_names else None,
        source=path,
    )
    kind, remark = _direction(run, stated, file.kind)
    sign = -1 if kind == "similarity" else 1
    remarks = [remark]
    if file.is_list:
        remarks.append("A list of pairs cannot count a failed probe that it leaves out.")
    if missing := (~is_scored & ~is_copy)[~run.is_failed].sum():
        remarks.append(
            f"Missing scores: {missing:,}. A probe with none for its own person is a miss; "
            "one with none for a rival may rank too well."
        )
    run = replace(
        run,
        distances=sign * scores,
        person_distances=run.by_person(sign * scores),
        remarks=tuple(remarks),
        sign=sign,
    )
    run.figures.by_name  # noqa: B018  (now, so that whoever shows them need not wait)
    factors = {run.label: factors_of(run, batch.check)}
    return Study(Experiment(SCORE_FILE, (), ()), (run,), factors, (), (), None, {})


def _labels_in(manifest: Path) -> dict[str, list[LabelledScan]]:
    """List a manifest's scans under each ending of their paths, with and without the suffix."""
    labels = defaultdict(list)
    for scan in read_manifest(manifest):
        for parts in {scan.path.parts, (*scan.path.parent.parts, scan.path.stem)}:
            for start in range(len(parts)):
                labels[PurePosixPath(*parts[start:]).as_posix()].append(scan)
    return labels


def _entry(heading: Heading, labels: dict[str, list[LabelledScan]] | None) -> ScanResult:
    """The subject is the manifest's, else the file's, else the name's folder, else the name."""
    path = PurePosixPath(heading.name.replace("\\", "/"))
    subject = heading.subject or path.parent.name or heading.name
    conditions = {name: cell for name, cell in heading.cells.items() if cell and name != NAMED}
    if labels is not None:
        if len(listed := labels.get(path.as_posix(), [])) != 1:
            how = "several files that could be" if listed else "no line for"
            raise FaceviewerError(f"The manifest has {how} {heading.name!r}. Use the same names.")
        subject, conditions = listed[0].subject, conditions | dict(listed[0].conditions)
    return ScanResult(Path(path), subject, conditions=conditions)


def _refuse_near_namesakes(path: Path, probes: list[ScanResult], gallery: list[ScanResult]) -> None:
    """Stop where a spreadsheet's change of case or of zeros would make someone a stranger."""
    enrolled = {entry.subject for entry in gallery}
    loosely = {name.casefold().lstrip("0"): name for name in enrolled}
    for name in (probe.subject for probe in probes if probe.subject not in enrolled):
        if namesake := loosely.get(name.casefold().lstrip("0")):
            raise FaceviewerError(
                f"It is unclear whether {name!r} and {namesake!r} in {path} are one person. "
                "Spell them alike, or further apart."
            )


def _self_pairs(file: ScoreFile, probes: list[ScanResult], gallery: list[ScanResult]) -> np.ndarray:
    """Find the pairs of a scan with itself, as on the diagonal of an all-against-all matrix."""
    numbers: dict[tuple[Path, str], int] = {}
    rows, columns = (
        np.array([numbers.setdefault((e.path, e.subject), len(numbers)) for e in side])
        for side in (probes, gallery)
    )
    if any(str(entry.path) != entry.subject for entry in gallery):
        return file.is_self | (rows[:, None] == columns)
    # Names that are people's do not tell their scans apart, but the scores do.
    if np.array_equal(rows, columns):
        scores, diagonal = file.scores, np.diagonal(file.scores)
        is_constant = np.allclose(diagonal, diagonal[0], 1e-6, 1e-6, equal_nan=True)
        is_symmetric = np.allclose(scores, scores.T, equal_nan=True)
        is_perfect = any(np.allclose(diagonal, best, atol=1e-6) for best in (0, 1))
        if is_symmetric or is_perfect or (is_constant and len(set(rows)) < len(rows)):
            return file.is_self | np.eye(len(rows), dtype=bool)
    return file.is_self


def _failing(entries: list[ScanResult], is_unscored: np.ndarray) -> tuple[ScanResult, ...]:
    pairs = zip(entries, is_unscored, strict=True)
    return tuple(entry.failing(_NO_SCORE) if failed else entry for entry, failed in pairs)


def _direction(run: Evaluation, stated: str, headed: str) -> tuple[str, str]:
    """Return the kind of the scores, checked against the scores themselves, and a note on it."""
    genuine, impostor = run.sorted_pairs
    if not len(genuine) or not len(impostor):
        whose = "two people" if len(genuine) else "one person"
        raise FaceviewerError(
            f"{run.source} scores no two scans of {whose}"
            f"{' but for a scan and itself' * bool(run.is_copy.any())}. Its first probe was taken "
            f"to be of {run.probes[0].subject!r}, and its first gallery scan of "
            f"{run.gallery[0].subject!r}. Add a row and a column named subject, or give a manifest."
        )
    below = impostor.searchsorted(genuine) + impostor.searchsorted(genuine, "right")
    higher = float(below.mean()) / 2 / len(impostor)  # the area under the ROC, for similarities
    seen = "similarity" if higher >= CLEAR_AUC else "distance" if higher <= 1 - CLEAR_AUC else ""
    if not (kind := stated or headed or seen):
        raise FaceviewerError(
            f"It is unclear whether {run.source} holds distances or similarities. Say which."
        )
    lean = f"genuine pairs score {'higher' if higher > 0.5 else 'lower'} than impostors"
    is_contrary = seen not in ("", kind)
    if is_contrary and not stated:
        raise FaceviewerError(
            f"{run.source} is headed {kind}, but its {lean}. "
            "Say whether it holds distances or similarities."
        )
    why = "as you said" if stated else "as they are headed" if headed else f"since {lean}"
    warning = f" They seem the wrong way round: {lean}." * is_contrary
    return kind, f"The scores were read as {PLURALS[kind]}, {why}.{warning}"
