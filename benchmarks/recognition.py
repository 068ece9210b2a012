"""Recognition: accuracy on the simulated suites and the real scans, and the matchers' rates."""

from __future__ import annotations

import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

import faceviewer as fv
from benchmarks import real
from benchmarks.data import accuracy_options, arguments, simulate, suite
from benchmarks.report import share, table
from faceviewer.core.registry import MATCHERS
from faceviewer.core.threads import one_thread
from faceviewer.matching.function import get_matcher
from faceviewer.matching.recogniser import Recogniser
from faceviewer.training.fit import fit_model

DEFAULT = fv.PRESETS["default"]
GAVAB = ("neutral", "up", "down", "expression", "profile")
TRAINED = ("neutral", "smile", "laugh", "surprise", "puff")
LEFT_OUT = ("anger", "disgust", "fear", "sadness")
VIEWS_DEG = ((0, 0), (25, 10), (-45, 0), (0, 35), (0, -35), (90, 0), (-90, 0))


def labelled(folder: Path) -> tuple[fv.LabelledScan, ...]:
    return fv.group_scans([folder], manifest=folder / "truth.csv").scans


def condition(scan: fv.LabelledScan) -> str:
    return scan.conditions["condition"]


def evaluated(scans: Sequence[fv.LabelledScan], settings: fv.Settings = DEFAULT) -> fv.Evaluation:
    gallery = [scan for scan in scans if condition(scan) == "gallery"]
    return fv.evaluate(gallery, [s for s in scans if condition(s) != "gallery"], settings)


def rank1_by(run: fv.Evaluation, column: str = "condition") -> dict[str, str]:
    values = np.array([probe.conditions[column] for probe in run.probes])
    return {value: share(run.ranks[values == value] == 1) for value in dict.fromkeys(values)}


def suites(folders: dict[str, Path]) -> Iterator[tuple[str, ...]]:
    for name, folder in folders.items():
        run = evaluated(labelled(folder))
        yield from ((name, f"rank-1, {value}", rate) for value, rate in rank1_by(run).items())
        yield name, "named rightly", share(run.is_named_rightly)
        if run.vr_at_far is not None:
            yield name, "verified at 0.1% false accepts", f"{100 * run.vr_at_far:.4g}%"


def gavab_row(folder: Path, settings: fv.Settings) -> list[str]:
    """Rank-1 by condition; then, with half enrolled and profiles aside, who gets named."""
    scans = labelled(folder)
    rates = rank1_by(evaluated(scans, settings))
    strangers = set(sorted({scan.subject for scan in scans})[1::2])
    run = evaluated(
        [
            scan
            for scan in scans
            if condition(scan) != "profile"
            and not (condition(scan) == "gallery" and scan.subject in strangers)
        ],
        settings,
    )
    named = share(run.is_named[~run.is_member]), share(run.is_named_rightly[run.is_member])
    return [*(rates[name].split()[0] for name in GAVAB), *named]


def left_out_expressions(data: Path, bu3dfe: Path, people: int) -> Iterator[tuple[str, ...]]:
    """Refit the model without four expressions, or any mixture that might hold them."""
    training, model = data / f"training{people}", data / f"left-out{people}.npz"
    if not (training / "truth.csv").exists():
        simulate("make_training", training, "--subjects", people)
    if not model.exists():
        kept = [s for s in labelled(training) if s.conditions["expression"] in TRAINED]
        others = labelled(suite(data, "gavab", 201, 20))
        others = [s for s in others if s.conditions["expression"] in TRAINED]
        model.write_bytes(fit_model(kept, others).to_bytes())
    scans = [
        scan
        for scan in labelled(bu3dfe)
        if condition(scan) == "gallery"
        or (condition(scan) == "level4" and scan.conditions["expression"] in LEFT_OUT)
    ]
    for label, settings in (("Built in", DEFAULT), ("Left out", fv.Settings(model=str(model)))):
        run = evaluated(scans, settings)
        yield label, *rank1_by(run, "expression").values(), share(run.is_named_rightly)


def real_people(folder: Path) -> Iterator[tuple[str, ...]]:
    """Search each simulated view in the three, and in each other person alone."""
    describe, rng = get_matcher(DEFAULT).describe, np.random.default_rng(0)
    analyses = {name: fv.analyse(fv.read_scan(folder / name)) for name in real.SCANS}
    enrolled = {real.SCANS[n][0]: describe(fv.Face.of(analyses[n])) for n in reversed(analyses)}
    everyone = Recogniser(DEFAULT, list(enrolled.values()), list(enrolled))
    alone = {person: Recogniser(DEFAULT, [one], [person]) for person, one in enrolled.items()}
    for name, analysis in analyses.items():
        person, views = real.SCANS[name][0], (real.view_of(analysis, *v, rng) for v in VIEWS_DEG)
        probes = [describe(fv.Face.of(fv.analyse(view))) for view in views]
        found = [everyone.identify(probe) for probe in probes]
        confused = [alone[p].identify(t).match for p in alone if p != person for t in probes]
        own, other = ([each.candidates[rank].distance for each in found] for rank in (0, 1))
        named = share([each.match == person for each in found])
        yield name, named, share(confused), f"{max(own):.2f}", f"{min(other):.2f}"


def rates(folder: Path) -> Iterator[tuple[str, ...]]:
    scans = labelled(folder)
    gallery = [scan for scan in scans if condition(scan) == "gallery"]
    probes = [scan.path for scan in scans if condition(scan) != "gallery"][:100]
    for name in MATCHERS.built_in:
        settings = fv.Settings(matcher=name)
        results = fv.analyse_files(probes, settings, templates=True)
        templates = [result.template for result in results if result.template]
        templates = templates[: 2 if get_matcher(settings).pairwise else None]
        compare = fv.open_gallery(gallery, settings).recogniser.compare
        with one_thread():
            start = time.process_time()
            count = sum(len(compare(template).distances) for template in templates)
            yield name, f"{float(f'{count / (time.process_time() - start):.2g}'):,.0f}"


def main() -> None:
    options = accuracy_options(arguments(__doc__), real.FOLDER)
    data, seed, people = options.data, options.seed, 6 if options.quick else None
    folders = {n: suite(data, n, seed, people) for n in ("gavab", "frgc", "bosphorus", "bu3dfe")}
    table("The default matcher, simulated", ["Suite", "Measure", "Result"], suites(folders))

    runs = [(name, folders["gavab"], fv.Settings(matcher=name)) for name in MATCHERS.built_in]
    for kind in ("extreme", "foreign"):
        runs.append((f"fused, {kind} people", suite(data, "gavab", seed, people, kind), DEFAULT))
    header = ["Matcher", *GAVAB, "Strangers named", "Members named rightly"]
    table("Rank-1 on gavab, simulated", header, ([n, *gavab_row(*run)] for n, *run in runs))

    rows = left_out_expressions(data, folders["bu3dfe"], 40 if options.quick else 500)
    header = ["Model", *LEFT_OUT, "Named rightly"]
    table("Rank-1 on bu3dfe's strongest level, simulated", header, rows)
    if options.real.is_dir():
        header = ["Views of", "Named rightly", "Taken for another", "Own, most", "Other, least"]
        table("Simulated views of the real scans", header, real_people(options.real))
    table("On frgc, one core", ["Matcher", "Comparisons a second"], rates(folders["frgc"]))


if __name__ == "__main__":
    main()
