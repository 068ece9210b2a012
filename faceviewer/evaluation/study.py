"""Run an experiment, with one matcher or many."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from faceviewer.core.errors import CannotMatchError, PlugInError
from faceviewer.core.registry import MATCHERS, names_code
from faceviewer.core.settings import PRESETS, Settings
from faceviewer.datasets.grouping import Scans
from faceviewer.evaluation.factors import Factor, factors_of
from faceviewer.evaluation.operating_point import OperatingPoint, apply_threshold
from faceviewer.evaluation.paired import PairedTest, paired_tests
from faceviewer.evaluation.profile import Quartiles, VarianceBand, profile_of, variance_bands
from faceviewer.evaluation.protocols import Experiment, plan_experiment
from faceviewer.evaluation.results import Evaluation
from faceviewer.evaluation.scoring import score
from faceviewer.evaluation.sweep import Sweep, SweepResult
from faceviewer.gallery.members import (
    entries_of_files,
    entries_of_files_under,
    entries_of_gallery,
    entries_of_gallery_under,
    template_kind,
)
from faceviewer.pipeline.progress import DEFAULT_BATCH, Batch, ProgressMeter
from faceviewer.pipeline.result import ScanResult
from faceviewer.storage.settings_file import load_settings

BASELINE_PEOPLE = 30
BASELINE_PROBES = 120

Sets = tuple[list[ScanResult], list[ScanResult], list[ScanResult]]


@dataclass(frozen=True, eq=False)
class Study:
    """All that was learned from one experiment.

    Attributes
    ----------
    evaluations : tuple of Evaluation
        One for each variant that could run, each followed by those of its parts if asked for.
    factors : dict of tuples of Factor
        By the label of an evaluation; parts have none.
    profile, variance : tuples of Quartiles and of VarianceBand
        Of the scans, as the first variant registered them.
    baseline : Evaluation or None
        The `icp` matcher on a sample, as a measure of the database's difficulty.
    refused : dict of str
        Why a variant could not run, by its label.
    paired : tuple of PairedTest
        Of every two variants.
    sweeps : tuple of SweepResult
        One for each variant, if a setting was swept.
    operating_point : OperatingPoint or None
        A threshold to report on: see `with_threshold`.

    Examples
    --------
    >>> study = fv.run_study(fv.plan_experiment("gallery", "probes"))
    >>> [(run.label, run.rank1) for run in study.evaluations]
    [('fused', 1.0)]
    """

    experiment: Experiment
    evaluations: tuple[Evaluation, ...]
    factors: Mapping[str, tuple[Factor, ...]]
    profile: tuple[Quartiles, ...]
    variance: tuple[VarianceBand, ...]
    baseline: Evaluation | None
    refused: Mapping[str, str]
    paired: tuple[PairedTest, ...] = ()
    sweeps: tuple[SweepResult, ...] = ()
    operating_point: OperatingPoint | None = None

    def __repr__(self) -> str:
        return f"<Study of {', '.join(run.label for run in self.matchers)}>"

    def with_threshold(self, threshold: float) -> Study:
        """Return this study with the first variant at a threshold, for its report and tables."""
        return replace(self, operating_point=apply_threshold(self.matchers[0], threshold))

    @property
    def source(self) -> Path | None:
        """The file of scores, if they were made elsewhere."""
        return self.matchers[0].source

    @property
    def swept(self) -> list[Evaluation]:
        return [run for result in self.sweeps for run in result.runs if run]

    @property
    def families(self) -> dict[str, list[Evaluation]]:
        """The evaluations that belong on one plot: "matchers", "ssd regions" and so on."""
        families: dict[str, list[Evaluation]] = {}
        for run in self.evaluations:
            families.setdefault(run.family, []).append(run)
        return families

    @property
    def parts(self) -> dict[str, list[Evaluation]]:
        """The families of classifiers and regions."""
        return {name: runs for name, runs in self.families.items() if name != "matchers"}

    @property
    def all_evaluations(self) -> list[Evaluation]:
        """The evaluations, then the baseline."""
        return [*self.evaluations, *([self.baseline] if self.baseline else [])]

    @property
    def matchers(self) -> list[Evaluation]:
        return self.families["matchers"]

    @property
    def notes(self) -> list[str]:
        """What a reader must know. A note that holds for some matchers only names them."""
        about: dict[str, list[str]] = {}
        for run in self.matchers:
            for note in run.notes:
                about.setdefault(note, []).append(run.label)
        notes = [
            note if len(labels) == len(self.matchers) else f"{', '.join(labels)}: {note}"
            for note, labels in about.items()
        ]
        refusals = [f"{label} could not run: {why}" for label, why in self.refused.items()]
        if self.baseline is not None:
            notes.append(
                f"The icp baseline ran on a sample: {len(self.baseline.probes):,} probes against "
                f"one scan each of {len(self.baseline.people):,} people."
            )
        notes += [
            f"Under {each.label}, every value of {each.sweep.setting} gave the same scores and "
            "names. It may not use that setting."
            for each in self.sweeps
            if each.is_flat
        ]
        return [*refusals, *self.experiment.notes, *notes]


def evaluate(
    gallery: Scans,
    probes: Scans | None = None,
    settings: Settings = PRESETS["default"],
    batch: Batch = DEFAULT_BATCH,
    *,
    protocol: str | None = None,
    training: Scans | None = None,
    manifest: Path | str | None = None,
) -> Evaluation:
    """Evaluate one matcher.

    Parameters
    ----------
    gallery, probes, protocol, training, manifest
        Choose the scans, as in `plan_experiment`.
    settings : Settings
    batch : Batch

    Returns
    -------
    Evaluation

    Examples
    --------
    >>> run = fv.evaluate("gallery", "probes")
    >>> run.rank1, run.distances.shape
    (1.0, (4, 4))
    """
    plan = plan_experiment(gallery, probes, protocol=protocol, training=training, manifest=manifest)
    return _run(settings.matcher, settings, _prepare(plan, settings, batch), batch)[0]


def variants_of(names: Iterable[str], settings: Settings) -> dict[str, Settings]:
    """Label the settings for each matcher (under `settings`), preset, TOML file or "all"."""
    variants = {}
    for given in names:
        name = given.lower()
        if name in PRESETS:
            variants[f"{name} preset"] = PRESETS[name]
        elif name.endswith(".toml"):
            variants[given] = load_settings(given, settings)
        else:
            for matcher in [*MATCHERS] if name == "all" else [given if names_code(given) else name]:
                variants[matcher] = replace(settings, matcher=matcher)
    return variants


def run_study(
    experiment: Experiment,
    variants: Mapping[str, Settings] | Iterable[str] = ("fused",),
    batch: Batch = DEFAULT_BATCH,
    *,
    parts: bool = False,
    baseline: bool = False,
    sweep: Sweep | None = None,
) -> Study:
    """Evaluate each variant on the same scans, and work out every figure.

    Parameters
    ----------
    experiment : Experiment
    variants : dict or iterable of str
        Settings by label, or names of matchers and presets.
    batch : Batch
    parts : bool
        Also evaluate each classifier and region of a matcher alone.
    baseline : bool
        Also run `icp` on a sample of the scans.
    sweep : Sweep, optional
        From `plan_sweep`. Also evaluate each variant at each of its values.

    Returns
    -------
    Study

    Examples
    --------
    >>> fv.run_study(fv.plan_experiment("gallery", "probes"), ["fused", "pca"])
    <Study of fused, pca>
    """
    if not isinstance(variants, Mapping):
        variants = variants_of(variants, PRESETS["default"])
    if sweep:
        sweep.load_what_it_names()
    evaluations, sweeps, refused = [], [], dict[str, str]()
    for label, settings in variants.items():
        try:
            values = sweep.applied_to(settings) if sweep else []
            sets = _prepare_each(experiment, [settings, *values], batch)
            found = _run(label, settings, sets[settings], batch, parts)
            evaluations += found
            if sweep:
                runs = tuple(_run_sweep(found[0], sweep, sets, batch, refused))
                sweeps.append(SweepResult(sweep, label, runs))
        except (CannotMatchError, PlugInError) as error:
            refused[label] = str(error)
    if not evaluations:
        raise CannotMatchError(next(iter(refused.values()), "Choose at least one matcher."))

    first, difficulty = evaluations[0], None
    if baseline:
        try:
            difficulty = _baseline(experiment, first.settings, batch)
        except CannotMatchError as error:
            refused["icp baseline"] = str(error)

    factors = {}
    every = [*evaluations, *([difficulty] if difficulty else [])]
    swept = [run for result in sweeps for run in result.runs if run]
    meter = ProgressMeter(batch, "Working out the figures", len(every) + len(swept))
    for run in (*every, *swept):
        run.figures.by_name  # noqa: B018  (now, so that whoever shows them need not wait)
        if run.matches is not None and run in evaluations:
            factors[run.label] = factors_of(run, batch.check)
        meter.advance()
    summaries = {e.key: e.summary for e in (*first.gallery, *first.probes) if e.id is None}.values()
    described = profile_of(summaries), variance_bands(summaries)
    paired = paired_tests([run for run in evaluations if run.matches is not None], batch.check)
    study = Study(experiment, tuple(evaluations), factors, *described, difficulty, refused)
    return replace(study, paired=paired, sweeps=tuple(sweeps))


def _prepare(experiment: Experiment, settings: Settings, batch: Batch) -> Sets:
    gallery, others = experiment.gallery, experiment.probes + experiment.training
    if isinstance(gallery, Path):
        entries = entries_of_gallery(gallery, settings, batch)
        entries += entries_of_files(others, settings, batch)
    else:
        entries = entries_of_files(gallery + others, settings, batch)
    return _divided(experiment, entries)


def _prepare_each(
    experiment: Experiment, variants: Sequence[Settings], batch: Batch
) -> dict[Settings, Sets]:
    """Prepare the scans under several settings, with no stage run twice on the same inputs."""
    kinds = {settings: template_kind(settings) or settings for settings in variants}
    distinct = {kind: settings for settings, kind in kinds.items()}
    if len(distinct) == 1:
        return dict.fromkeys(variants, _prepare(experiment, variants[0], batch))
    wanted, gallery = list(distinct.values()), experiment.gallery
    others = experiment.probes + experiment.training
    if isinstance(gallery, Path):
        enrolled = entries_of_gallery_under(gallery, wanted, batch)
        entries = [*map(operator.add, enrolled, entries_of_files_under(others, wanted, batch))]
    else:
        entries = entries_of_files_under(gallery + others, wanted, batch)
    sets = {kind: _divided(experiment, each) for kind, each in zip(distinct, entries, strict=True)}
    return {settings: sets[kind] for settings, kind in kinds.items()}


def _divided(experiment: Experiment, entries: list[ScanResult]) -> Sets:
    end_of_probes = len(entries) - len(experiment.training)
    end_of_gallery = end_of_probes - len(experiment.probes)
    return entries[:end_of_gallery], entries[end_of_gallery:end_of_probes], entries[end_of_probes:]


def _run(
    label: str, settings: Settings, sets: Sets, batch: Batch, parts: bool = False
) -> list[Evaluation]:
    evaluations = score(label, settings, *sets, batch, parts)
    whole = evaluations[0]
    if whole.is_copy.any(axis=1).all() and not whole.is_member.any():
        raise CannotMatchError(
            "Every probe is itself in the gallery, and nobody has a second scan. "
            "A scan is never matched with itself, so give other scans of the same people."
        )
    return evaluations


def _run_sweep(
    base: Evaluation,
    sweep: Sweep,
    sets: Mapping[Settings, Sets],
    batch: Batch,
    refused: dict[str, str],
) -> Iterator[Evaluation | None]:
    """Evaluate each value. One that cannot run is added to `refused`."""
    for word, settings in zip(sweep.words, sweep.applied_to(base.settings), strict=True):
        label = f"{base.label} at {sweep.setting} = {word}"
        try:
            if settings == base.settings:
                yield replace(base, label=label)
            else:
                yield _run(label, settings, sets[settings], batch)[0]
        except CannotMatchError as error:
            refused[label] = str(error)
            yield None


def _baseline(experiment: Experiment, settings: Settings, batch: Batch) -> Evaluation:
    """Run `icp` on a seeded draw of people, with their first gallery scans and some probes."""
    settings, random = replace(settings, matcher="icp"), np.random.default_rng(0)
    gallery, probes, _ = _prepare(replace(experiment, training=()), settings, batch)

    def some(entries: list[ScanResult], count: int) -> list[ScanResult]:
        return [entries[i] for i in sorted(random.permutation(len(entries))[:count])]

    firsts = {entry.subject: entry for entry in reversed(gallery)}
    probes = [p for p in probes if p.subject in firsts and p.key != firsts[p.subject].key]
    if not probes:
        raise CannotMatchError("No probe is of a person in the gallery.")
    people = some([firsts[name] for name in sorted({p.subject for p in probes})], BASELINE_PEOPLE)
    names = {entry.subject for entry in people}
    probes = some([probe for probe in probes if probe.subject in names], BASELINE_PROBES)
    return _run("icp baseline", settings, (people, probes, []), batch)[0]
