"""What a test of a gallery shows, and what it does not, in words for one page. It names nobody."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from faceviewer.core.errors import CannotMatchError, FaceviewerError
from faceviewer.core.folders import is_synthetic
from faceviewer.core.settings import Settings
from faceviewer.datasets.labels import LabelledScan
from faceviewer.evaluation.metrics import Estimate, bootstrap_rate
from faceviewer.evaluation.results import Evaluation
from faceviewer.evaluation.scoring import FOLDS, score
from faceviewer.gallery.members import entries_of_files
from faceviewer.gallery.search import OpenGallery
from faceviewer.matching.recogniser import Recogniser
from faceviewer.matching.thresholds import MIN_CALIBRATION_PEOPLE
from faceviewer.pipeline.progress import DEFAULT_BATCH, Batch
from faceviewer.pipeline.result import ScanResult

MAX_MATCHER_LETTERS = 40
UNTESTED = {
    "Twins": "Or relatives. A synthetic look-alike is no such test.",
    "Ageing": "Whether a face is still known years later.",
    "Differences between groups": "Whether errors fall more on one sex, age or ancestry.",
    "Deliberate spoofing": "Nothing tells a living face from a cast of one.",
}


@dataclass(frozen=True)
class Rate:
    """How many of some scans met one fate. With no `trials` there is no `estimate`."""

    title: str
    count: int = 0
    trials: int = 0
    estimate: Estimate | None = None

    @property
    def cells(self) -> tuple[str, str, str, str]:
        """Its row under `Summary.HEADER`. The interval is rounded outwards."""
        if self.estimate is None:
            return self.title, "Not tested", "", ""
        percent = round(100 * self.estimate.value, 1)
        percent = min(max(percent, 0.1), 99.9) if 0 < self.count < self.trials else percent
        low = math.floor(round(1000 * self.estimate.low, 6)) / 10
        high = math.ceil(round(1000 * self.estimate.high, 6)) / 10
        share = f"{self.count:,} of {self.trials:,}"
        return self.title, share, f"{percent:g}%", f"{low:g}% to {high:g}%"


@dataclass(frozen=True)
class Summary:
    """The closing page's content.

    Attributes
    ----------
    measured, untested : dict of str
        Sentences by their headings.
    rates : dict of Rate
        "right", "wrong" and "nobody" share the probes of enrolled people. "strangers" is of other
        people's probes, and "left_out" of enrolled people's, with their own person taken out.
    notes : tuple of str
        How to read the rates.
    """

    HEADER = ("How often", "Scans", "Rate", "95% interval")

    headline: str
    measured: dict[str, str]
    rates: dict[str, Rate]
    notes: tuple[str, ...]
    untested: dict[str, str]


def summarise(
    gallery: OpenGallery,
    run: Evaluation | None = None,
    batch: Batch = DEFAULT_BATCH,
    *,
    training: Sequence[LabelledScan] = (),
) -> Summary:
    """Sum up an evaluation, and search again for each probe with its own person left out.

    Parameters
    ----------
    gallery : OpenGallery
    run : Evaluation, optional
        Of that gallery, under the same settings. Without it, the page says that nothing was tested.
    batch : Batch
    training : sequence of LabelledScan
        The experiment's, if it has any.

    Returns
    -------
    Summary

    Examples
    --------
    >>> summary = fv.summarise(fv.open_gallery("gallery"), fv.evaluate("gallery", "probes"))
    >>> summary.rates["right"].cells[:3], summary.rates["left_out"].count
    (('The right name', '4 of 4', '100%'), 0)
    """
    if run and (
        run.matches is None
        or run.settings != gallery.settings
        or {entry.key for entry in run.gallery if not entry.failed} != gallery.keys
    ):
        raise FaceviewerError("The evaluation is not of this gallery under these settings.")
    lessons = entries_of_files(training, gallery.settings, batch) if training else []
    rates = {
        "right": Rate("The right name"),
        "wrong": Rate("A wrong name"),
        "nobody": Rate("No name"),
        "strangers": Rate("A stranger was named"),
        "left_out": Rate("Named when taken off file"),
    }
    notes = ["No test was run, so nothing is known of how often it is right."]
    if run:
        members = run.figures.members
        left_out, is_named, folds = _without_own_person(gallery, run, lessons, batch)
        for name, successes, rows in (
            ("right", run.is_named_rightly, members),
            ("wrong", run.is_misnamed, members),
            ("nobody", ~run.is_named, members),
            ("strangers", run.is_named, run.figures.strangers),
            ("left_out", is_named, left_out),
        ):
            estimate = bootstrap_rate(successes[rows], run.subjects[rows])
            rates[name] = Rate(rates[name].title, int(successes[rows].sum()), len(rows), estimate)
        notes = _notes(run, folds if len(left_out) else 0)

    right, headline = rates["right"], "Its accuracy was not tested."
    if right.trials:
        headline = (
            f"Of {_counted(right.trials, 'test scan')} of people on file, {right.count:,} got the "
            f"right name, {rates['wrong'].count:,} got a wrong name and "
            f"{rates['nobody'].count:,} got no name."
        )
    measured = {
        "Task": "To name a person from the shape of one 3-D scan, or to give no name.",
        "On file": _scans_in_words((*gallery.entries, *gallery.skipped))
        + f" {len(gallery.skipped):,} could not be used." * bool(gallery.skipped),
        "Test scans": _probes_in_words(run) if run else "None.",
        "Matcher": _matcher_in_words(gallery.settings),
        "Threshold": _threshold_in_words(gallery, lessons),
    }
    return Summary(headline, measured, rates, tuple(notes), dict(UNTESTED))


def _without_own_person(
    gallery: OpenGallery, run: Evaluation, training: list[ScanResult], batch: Batch
) -> tuple[np.ndarray, np.ndarray, int]:
    """Return the probes that were tried as strangers, whether each probe was named, and the folds.

    Each fold's people are removed before the matcher learns and sets its threshold, so they are
    true strangers to it.
    """
    rows = run.figures.members[~run.is_failed[run.figures.members]]
    probes = entries_of_files([run.probes[row] for row in rows], run.settings, batch)
    people = list(dict.fromkeys(probe.subject for probe in probes))
    is_tried, is_named = np.zeros((2, len(run.probes)), bool)
    matcher, folds = gallery.matcher, min(FOLDS, len(people))
    has_threshold = matcher.weighs_evidence or matcher.calibration("tails") is not None
    for fold in range(folds):
        absent = set(people[fold::folds])
        rest = [entry for entry in gallery.entries if entry.subject not in absent]
        if len(gallery.people) - len(absent) < (1 if has_threshold else MIN_CALIBRATION_PEOPLE):
            continue  # such a gallery can name nobody, which would prove nothing
        chosen = [place for place, probe in enumerate(probes) if probe.subject in absent]
        try:
            (trial,) = score(
                "strangers", run.settings, rest, [probes[i] for i in chosen], training, batch
            )
        except CannotMatchError:
            continue
        is_tried[rows[chosen]], is_named[rows[chosen]] = ~trial.is_failed, trial.is_named
    return np.flatnonzero(is_tried), is_named, folds


def _notes(run: Evaluation, folds: int) -> list[str]:
    failed, corrected = int(run.is_failed[run.figures.members].sum()), run.counts["corrected_scans"]
    notes = [
        "No scan of a true stranger was tested." * (not len(run.figures.strangers)),
        f"For the last row, people were taken off file in {_counted(folds, 'group')}, and "
        "searched for among the rest." * bool(folds),
        f"“No name” includes {_counted(failed, 'scan')} that could not be used." * bool(failed),
        f"Corrected by hand: {_counted(corrected, 'scan')}." * bool(corrected),
        "One person's scans are alike, so an interval around 0% or 100% may be too narrow."
        * (len(run.probes) >= 2 * len(set(run.subjects))),
        "Real scans are harder than synthetic ones."
        * any(is_synthetic(p.path) for p in run.probes),
        "The intervals hold only for people, scanners and galleries like these.",
    ]
    return [note for note in notes if note]


def _scans_in_words(scans: Sequence[LabelledScan]) -> str:
    made = sum(is_synthetic(scan.path) for scan in scans)
    origin = {0: "supplied by the user", len(scans): "all synthetic"}.get(
        made, f"{made:,} of them synthetic and the rest the user's"
    )
    people = _counted(len({scan.subject for scan in scans}), "person", "people")
    return f"{_counted(len(scans), 'scan')} of {people}, {origin}."


def _probes_in_words(run: Evaluation) -> str:
    strangers, usable = run.counts["stranger_probes"], len(run.figures.strangers)
    unusable = f" ({strangers - usable:,} unusable)" * (usable < strangers)
    others = f" Among them: {_counted(strangers, 'scan')} of strangers{unusable}." * bool(strangers)
    return _scans_in_words(run.probes) + others


def _matcher_in_words(settings: Settings) -> str:
    name, default = settings.matcher, Settings()
    if ":" in name:  # a plug-in's path may hold a person's name
        name = name.rpartition(":")[2]
    name = name[:MAX_MATCHER_LETTERS] + "…" * (len(name) > MAX_MATCHER_LETTERS)
    changed = sum(
        value != getattr(default, key) for key, value in vars(settings).items() if key != "matcher"
    )
    how = f"{_counted(changed, 'setting')} changed" if changed else "the default settings"
    return f"{name}, with {how}."


def _threshold_in_words(gallery: OpenGallery, training: list[ScanResult]) -> str:
    recogniser, settings = gallery.recogniser, gallery.settings
    if gallery.matcher.trains and training:
        enrolled, lessons = (
            ([e.template for e in some if e.template], [e.subject for e in some if e.template])
            for some in (gallery.entries, training)
        )
        recogniser = Recogniser(settings, *enrolled, lessons)
    if not recogniser.threshold:
        return "None could be set on so few people, so nobody can be named."
    moves = "" if gallery.matcher.weighs_evidence else ", adjusted for each scan"
    return (
        f"A distance of {recogniser.threshold:.3g}{moves}. "
        f"It aims to name at most {100 * settings.false_accept_rate:g}% of strangers."
    )


def _counted(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"
