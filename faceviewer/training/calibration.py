"""Learn the matchers' weights and thresholds from labelled faces, for a new face model."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import astuple, fields, replace

import numpy as np

from faceviewer.analysis.face import Face
from faceviewer.core.errors import CannotMatchError
from faceviewer.core.registry import MATCHERS
from faceviewer.core.settings import Settings
from faceviewer.matching.function import get_matcher
from faceviewer.matching.matcher import Matcher, Template
from faceviewer.matching.thresholds import MIN_IMPOSTOR_PAIRS, ImpostorModel
from faceviewer.model.face_model import FaceModel

GALLERY_SIZES = (2, 3, 5, 10, 20, 60)  # for matchers whose distances depend on the gallery
MAX_PAIRS, MAX_SLOW_PAIRS, MAX_PROBES_PER_SIZE = 200_000, 2_500, 400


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
            if rows := list(_impostor_models(variant, enrolled, described, rng)):
                model.matching[f"{variant.variant}/tails"] = np.array(rows)
        step()
    return model


def _variants(name: str, model: FaceModel) -> list[Matcher]:
    """Return the matcher under each choice of settings that changes the scale of its distances."""
    matchers = [
        get_matcher(Settings(**{"matcher": name, setting.name: choice}), model)
        for setting in fields(Settings)
        if setting.metadata["stage"] == "matching" and setting.name != "matcher"
        for choice in setting.metadata.get("choices", ())
    ]
    return list({matcher.variant: matcher for matcher in reversed(matchers)}.values())


def _described(matcher: Matcher, faces: list[tuple[Face, str]]) -> list[tuple[Template, str]]:
    described = []
    for face, subject in faces:
        with suppress(CannotMatchError):
            described.append((matcher.describe(face), subject))
    return described


def _impostor_models(
    matcher: Matcher,
    enrolled: list[tuple[Template, str]],
    probes: list[tuple[Template, str]],
    rng: np.random.Generator,
) -> Iterator[tuple[float, ...]]:
    sizes = [s for s in GALLERY_SIZES if s < len(enrolled)] if matcher.relative else [len(enrolled)]
    for size in sizes:
        draws = 8 if matcher.relative else 1
        max_probes = (MAX_SLOW_PAIRS if matcher.pairwise else MAX_PAIRS) // size
        count = MAX_PROBES_PER_SIZE // draws if matcher.relative else max_probes
        distances = []
        for _ in range(draws):
            picked = [enrolled[i] for i in rng.permutation(len(enrolled))[:size]]
            gallery = ([template for template, _ in picked], [subject for _, subject in picked])
            # In a relative matcher, a probe's own person would change everyone else's distance.
            pool = [p for p in probes if not (matcher.relative and p[1] in gallery[1])]
            with suppress(CannotMatchError):
                compare = matcher.prepare(gallery, gallery)
                for template, subject in (pool[i] for i in rng.permutation(len(pool))[:count]):
                    distances.extend(compare(template).distances[np.array(gallery[1]) != subject])
        if np.isfinite(distances).sum() >= MIN_IMPOSTOR_PAIRS:
            yield size, *astuple(ImpostorModel.of(np.array(distances)))
