"""Learn the matchers' weights and thresholds from labelled faces, for a new face model."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import astuple, fields, replace
from itertools import product
from typing import Any

import numpy as np

from faceviewer.analysis.face import Face
from faceviewer.core.errors import CannotMatchError
from faceviewer.core.registry import MATCHERS
from faceviewer.core.settings import Settings
from faceviewer.matching.function import get_matcher
from faceviewer.matching.matcher import Matcher, Template
from faceviewer.matching.recogniser import MIN_SUPPORT
from faceviewer.matching.thresholds import (
    MIN_IMPOSTOR_PAIRS,
    ImpostorModel,
    LeadModel,
    cohort_distance,
    strictness,
)
from faceviewer.model.face_model import FaceModel

GALLERY_SIZES = (2, 3, 5, 10, 20, 30, 60)
MAX_PAIRS, MAX_SLOW_PAIRS, MAX_SLOW_GALLERY = 200_000, 8_000, 31
DRAWS, PROBES_PER_DRAW, MIN_SEARCHES = 16, 80, 200  # for each size
Described = list[tuple[Template, str]]
Search = tuple[np.ndarray, float]  # a probe's distances to other people, and its support


def calibrate(
    model: FaceModel,
    faces: Sequence[Face],
    subjects: Sequence[str],
    rng: np.random.Generator,
    step: Callable[[], object],
) -> FaceModel:
    """Return `model` with each built-in matcher's weights and impostor distributions.

    Parameters
    ----------
    faces, subjects : sequences of one length
        Analysed under `model`. Each subject's first face is enrolled, and the rest are probes.
    step : callable
        Called after each matcher.
    """
    first: dict[str, Face] = {}
    for face, subject in zip(faces, subjects, strict=True):
        first.setdefault(subject, face)
    probes = [
        (f, s) for f, s in zip(faces, subjects, strict=True) if f is not first[s] and not f.doubtful
    ]
    model = replace(model, matching={})
    for name in MATCHERS.built_in:
        matcher = get_matcher(Settings(matcher=name), model)
        if matcher.weighs_evidence:  # its evidence needs no threshold from the model
            step()
            continue
        weights = matcher.learn_weights([first[s] for _, s in probes], [f for f, _ in probes])
        if weights is not None:
            model.matching[f"{name}/weights"] = weights.astype(np.float32)
        enrolled = _described(matcher, [(face, subject) for subject, face in first.items()])
        described = _described(matcher, probes)
        for variant in _variants(name, model):
            for kind, rows in _tables(variant, enrolled, described, rng).items():
                model.matching[f"{variant.variant}/{kind}"] = np.array(rows)
        step()
    return model


def _variants(name: str, model: FaceModel) -> list[Matcher]:
    """Return the matcher under each choice of settings that changes the scale of its distances."""
    choices: dict[str, Any] = {
        setting.name: setting.metadata["choices"]
        for setting in fields(Settings)
        if setting.metadata["stage"] == "matching" and "choices" in setting.metadata
    } | {"matcher": [name]}
    chosen = (dict(zip(choices, values, strict=True)) for values in product(*choices.values()))
    matchers = [get_matcher(Settings(**each), model) for each in chosen]
    return list({matcher.variant: matcher for matcher in reversed(matchers)}.values())


def _described(matcher: Matcher, faces: list[tuple[Face, str]]) -> Described:
    described = []
    for face, subject in faces:
        with suppress(CannotMatchError):
            described.append((matcher.describe(face), subject))
    return described


def _tables(
    matcher: Matcher, enrolled: Described, probes: Described, rng: np.random.Generator
) -> dict[str, list[tuple[float, ...]]]:
    """Return the rows of "tails" and of "leads": a gallery size, then a model's fields."""
    if matcher.pairwise:
        enrolled = enrolled[:MAX_SLOW_GALLERY]
    sizes = [size for size in GALLERY_SIZES if size < len(enrolled)]
    if matcher.relative:
        by_size = {
            size: [
                search
                for _ in range(DRAWS)
                for search in _searches(
                    matcher, _some(enrolled, size, rng), probes, PROBES_PER_DRAW, rng
                )
            ]
            for size in sizes
        }
        for_tails = by_size
    else:
        count = (MAX_SLOW_PAIRS if matcher.pairwise else MAX_PAIRS) // len(enrolled)
        searches = list(_searches(matcher, enrolled, probes, count, rng))
        for_tails = {len(enrolled): searches}
        by_size = {
            size: [(rng.permutation(row)[:size], support) for row, support in searches * DRAWS]
            for size in sizes
        }
    tables = defaultdict(list)
    for size, searches in for_tails.items():
        distances = np.concatenate([[], *(row for row, _ in searches)])
        if len(distances) >= MIN_IMPOSTOR_PAIRS:
            tables["tails"].append((size, *astuple(ImpostorModel.of(distances))))
    for size, searches in by_size.items():
        leads = [
            np.log(max(row.min(), 1e-9) / (cohort * strictness(support)))
            for row, support in searches
            if support >= MIN_SUPPORT and (cohort := cohort_distance(np.sort(row)))
        ]
        if len(leads) >= MIN_SEARCHES:
            tables["leads"].append((size, *astuple(LeadModel.of(np.array(leads)))))
    return tables


def _searches(
    matcher: Matcher, enrolled: Described, probes: Described, count: int, rng: np.random.Generator
) -> Iterator[Search]:
    gallery = ([template for template, _ in enrolled], [subject for _, subject in enrolled])
    # In a relative matcher, a probe's own person would change everyone else's distance.
    pool = [probe for probe in probes if not (matcher.relative and probe[1] in gallery[1])]
    with suppress(CannotMatchError):
        compare = matcher.prepare(gallery, gallery)
        for template, subject in _some(pool, count, rng):
            distances = compare(template).distances[np.array(gallery[1]) != subject]
            yield distances[np.isfinite(distances)], float(template["support"])


def _some(described: Described, count: int, rng: np.random.Generator) -> Described:
    return [described[index] for index in rng.permutation(len(described))[:count]]
