"""Match by the face's picture, alone or with its shape, on calibrated evidence."""

from __future__ import annotations

from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from faceviewer.analysis.face import Face
from faceviewer.core.threads import one_thread
from faceviewer.features.texture import in_picture
from faceviewer.matching.appearance import PictureSet, at_places, describe_picture
from faceviewer.matching.evidence import DIFFERENT_LOG_RATIO, distance_of, log_ratio_of
from faceviewer.matching.fused import FusedMatcher
from faceviewer.matching.matcher import Comparator, LabelledTemplates, Scores, Template
from faceviewer.matching.thresholds import MIN_COHORT
from faceviewer.model.grid import GRID

# How a stranger's similarities spread on real frames, and how many people that is worth.
STRANGER_SPREAD, SPREAD_PRIOR_PEOPLE = 0.19, 5
REFERENCE_PEOPLE, USUAL_ODDNESS = 6, 0.1
# The calibration comes from one sitting in one light, so beyond these it counts for little.
MIN_LOG_RATIO, MAX_LOG_RATIO, SHARE_BEYOND = -4.0, 12.0, 0.05
SHAPE, PICTURE = "cue/Shape", "cue/Picture"
NO_COLOUR = "This scan has no colour, so only its shape was compared."
NONE_ENROLLED = "The nearest enrolled scan has no picture, so only shapes were compared."
NOT_WEIGHED = (
    "Only shapes were compared: pictures are weighed against those of "
    f"at least {MIN_COHORT + 1} enrolled people, who show the same part of the face."
)
OTHER_SHAPE = "No match: the picture is like an enrolled person's, but the shape is not theirs."


class MultimodalMatcher(FusedMatcher):
    """The sum of two log-likelihood ratios: that of `fused`, and that of the picture.

    The picture's is a line in its `leads` over the other enrolled people. A pair of scans that
    has none is scored as `fused` scores it.
    """

    # Slope and offset, by logistic regression on real frames. `benchmarks.texture` prints them.
    calibration_line: ClassVar[tuple[float, float]] = (4.9, -5.6)
    shape_share: ClassVar[float] = 1.0

    def measure(self, face: Face) -> Template:
        if face.texture is None:
            return super().measure(face)
        normals = in_picture(GRID.normals(self.model.shape(face.coefficients)))
        picture = {
            "picture": face.texture,
            "facing": (normals @ face.sensor.direction).astype("f2"),
        }
        with one_thread():
            features, seen = (at_places(each).astype("f2") for each in _described(picture))
        return super().measure(face) | picture | {"features": features, "seen": seen}

    def prepare(self, gallery: LabelledTemplates, training: LabelledTemplates) -> Comparator:
        by_shape, pictures = super().prepare(gallery, training), EnrolledPictures(*gallery)
        return lambda probe: self._scores(
            by_shape(probe).distances, pictures.distances(probe), pictures.people
        )

    def without(self, scores: Scores, skip: np.ndarray, subjects: Sequence[str]) -> Scores:
        parts = scores.parts[SHAPE], scores.parts.get(PICTURE, np.inf)
        shape, picture = (np.where(skip, np.inf, part) for part in parts)
        return self._scores(shape, picture, _numbered(subjects))

    def remark(self, probe: Template, enrolled: Template, scores: Scores, scan: int) -> str:
        if "picture" not in probe:
            return NO_COLOUR
        if "picture" not in enrolled:
            return NONE_ENROLLED
        return "" if self.log_ratios(scores, scan) else NOT_WEIGHED

    def notes(self, gallery: LabelledTemplates, probes: Sequence[Template]) -> tuple[str, ...]:
        notes = tuple(
            f"{what} with no colour, compared by shape alone: {count:,} of {len(templates):,}."
            for what, templates in (("Gallery scans", gallery[0]), ("Probes", probes))
            if (count := sum("picture" not in template for template in templates))
        )
        pictured = {name for each, name in zip(*gallery, strict=True) if "picture" in each}
        return (*notes, NOT_WEIGHED) if 0 < len(pictured) <= MIN_COHORT else notes

    def objection(self, scores: Scores, scan: int) -> str:
        """A picture is easy to copy, so it never outweighs a shape that is someone else's."""
        return OTHER_SHAPE if log_ratio_of(scores.parts[SHAPE][scan]) < DIFFERENT_LOG_RATIO else ""

    def log_ratios(self, scores: Scores, scan: int) -> dict[str, float]:
        """Return the evidence of the "Picture" and the "Shape"; none if no picture was weighed."""
        if PICTURE not in scores.parts or np.isinf(scores.parts[PICTURE][scan]):
            return {}
        total, by_shape = (
            float(log_ratio_of(d[scan])) for d in (scores.distances, scores.parts[SHAPE])
        )
        return {"Picture": total - self.shape_share * by_shape, "Shape": by_shape}

    def _scores(self, shape: np.ndarray, picture: np.ndarray, people: np.ndarray) -> Scores:
        slope, offset = self.calibration_line
        line = slope * leads(picture, people) + offset
        bounded = line.clip(MIN_LOG_RATIO, MAX_LOG_RATIO)
        by_picture = bounded + SHARE_BEYOND * (line - bounded)
        is_weighed = np.isfinite(line) & np.isfinite(shape)
        if not is_weighed.any():
            return Scores(shape, {SHAPE: shape})
        by_shape = log_ratio_of(np.where(is_weighed, shape, 1))
        distances = np.where(
            is_weighed, distance_of(by_picture + self.shape_share * by_shape), shape
        )
        return Scores(distances, {SHAPE: shape, PICTURE: np.where(is_weighed, picture, np.inf)})


class TextureMatcher(MultimodalMatcher):
    """The picture's evidence alone. The shape only stands in for it, or objects to a name."""

    calibration_line, shape_share = (3.6, -5.4), 0.0


class EnrolledPictures:
    """The pictures among G enrolled scans."""

    def __init__(self, templates: Sequence[Template], subjects: Sequence[str]) -> None:
        self.people = _numbered(subjects)
        self._scans = np.flatnonzero(["picture" in template for template in templates])
        pictured = [template for template in templates if "picture" in template]
        self._set = PictureSet(pictured)
        self._oddness = self._oddness_among(pictured)

    def distances(self, probe: Template) -> np.ndarray:
        """Return (G,): infinite where either scan has no picture, or they share too little."""
        distances = np.full(len(self.people), np.inf)
        if "picture" in probe and len(self._scans):
            logs = self._oddness - self._set.similarities(*_described(probe))
            distances[self._scans] = np.nan_to_num(np.exp(logs), nan=np.inf)
        return distances

    def _oddness_among(self, templates: Sequence[Template]) -> np.ndarray:
        """Return by how much each picture is more, or less, like other people's than is usual.

        Any stranger would lead towards a blurred picture, or the only one from their camera.
        """
        people = self.people[self._scans]
        firsts = np.unique(people, return_index=True)[1]
        if len(firsts) <= MIN_COHORT:
            return np.zeros(len(people))
        references = firsts[:: -(-len(firsts) // REFERENCE_PEOPLE)]
        with one_thread():
            rows = np.array([self._set.similarities(*_described(templates[r])) for r in references])
        to_others = np.ma.masked_invalid(np.where(people[references, None] == people, np.nan, rows))
        levels = np.ma.median(to_others, axis=0)
        return np.ma.filled(np.abs(levels - np.ma.median(levels)) - USUAL_ODDNESS, 0).clip(0)


def leads(distances: np.ndarray, people: np.ndarray) -> np.ndarray:
    """Return by how many standard deviations each scan is nearer than the other people's (T-norm).

    Light, pose and expression move a probe's distance to everyone, so only a lead is evidence.

    Parameters
    ----------
    distances, people : ndarray of shape (G,)
        Each scan's distance, infinite if it has none, and the number of its person.

    Returns
    -------
    ndarray of shape (G,)
        NaN where a scan has no distance, and everywhere if too few people have one.
    """
    known = np.isfinite(distances)
    logs = np.where(known, np.log(distances), np.nan)
    scans = np.bincount(people, known)
    others = np.count_nonzero(scans) - 1
    if others < MIN_COHORT:
        return np.full(len(distances), np.nan)
    means = np.bincount(people, np.nan_to_num(logs)) / np.maximum(scans, 1)
    level = (means.sum() - means[people]) / others
    squares = (means**2).sum() - means[people] ** 2 - others * level**2
    prior = SPREAD_PRIOR_PEOPLE * STRANGER_SPREAD**2
    variance = np.maximum(
        (squares + prior) / (others - 1 + SPREAD_PRIOR_PEOPLE), STRANGER_SPREAD**2
    )
    return (level - logs) / np.sqrt(variance * (1 + 1 / others))


def _described(template: Template) -> tuple[np.ndarray, np.ndarray]:
    return describe_picture(template["picture"], template["facing"].astype(np.float32))


def _numbered(subjects: Sequence[str]) -> np.ndarray:
    return np.unique(subjects, return_inverse=True)[1]
