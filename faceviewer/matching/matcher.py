"""What every matcher provides."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import ClassVar

import numpy as np

from faceviewer.analysis.face import Face, analysis_fingerprint
from faceviewer.core.settings import Settings
from faceviewer.matching.explanation import Explanation, explain_rigidly
from faceviewer.model.face_model import FaceModel, fingerprint_of, load_model

Template = dict[str, np.ndarray]
LabelledTemplates = tuple[Sequence[Template], Sequence[str]]  # templates, and the subject of each


@dataclass(frozen=True, eq=False)
class Scores:
    """One probe against every gallery scan.

    Attributes
    ----------
    distances : ndarray of shape (G,)
        Infinite where two scans share nothing to compare.
    parts : dict
        The distances behind them, by names such as "region/R1" and "classifier/Cosine".
    votes, majority
        For a matcher that votes: each classifier's subject, and the one with a majority.
    """

    distances: np.ndarray
    parts: dict[str, np.ndarray] = field(default_factory=dict)
    votes: dict[str, str] = field(default_factory=dict)
    majority: str | None = None


Comparator = Callable[[Template], Scores]


class Matcher(ABC):
    """Turns faces into templates, and compares one template with many."""

    version: ClassVar[int] = 1  # raise it when `measure` changes, so stored templates are rebuilt
    trains: ClassVar[bool] = False  # learns from the gallery or a training set
    weighs_evidence: ClassVar[bool] = False  # its distances are `evidence.distance_of` a ratio
    needs_lead: ClassVar[bool] = False  # a lead over the cohort is required, instead of sufficient
    pairwise: ClassVar[bool] = False  # works on each pair in turn, so it is slow

    def __init__(self, settings: Settings, model: FaceModel) -> None:
        self.settings, self.model = settings, model

    @abstractmethod
    def measure(self, face: Face) -> Template:
        """Extract the features that are compared, or raise `CannotMatchError`."""

    @abstractmethod
    def prepare(self, gallery: LabelledTemplates, training: LabelledTemplates) -> Comparator:
        """Return a thread-safe function that scores a probe, or raise `CannotMatchError`."""

    def compacted(self, template: Template) -> Template:
        """Return the template as a gallery file keeps it: smaller, and nearly the same in use."""
        return template

    def without(self, scores: Scores, skip: np.ndarray, subjects: Sequence[str]) -> Scores:
        """Return the scores as if the scans marked in `skip` (G,) were not in the gallery."""
        return replace(scores, distances=np.where(skip, np.inf, scores.distances))

    def remark(self, probe: Template, enrolled: Template, scores: Scores, scan: int) -> str:
        """Say what the comparison with the gallery's scan number `scan` had to go without."""
        return ""

    def notes(self, gallery: LabelledTemplates, probes: Sequence[Template]) -> tuple[str, ...]:
        """Say what a whole evaluation had to go without."""
        return ()

    def objection(self, scores: Scores, scan: int) -> str:
        """Return a verdict against naming the person of this scan, however near it is."""
        return ""

    def explain(self, probe: Face, enrolled: Face) -> Explanation:
        """Show where the two faces agree and differ, as this matcher sees them."""
        return explain_rigidly(probe, enrolled)

    def learn_weights(self, enrolled: Sequence[Face], probes: Sequence[Face]) -> np.ndarray | None:
        """Return what `weights` should be, given genuine pairs: `enrolled[i]` and `probes[i]`."""
        return None

    def calibration(self, kind: str) -> np.ndarray | None:
        """Return the model's table of "tails" or "leads" for this variant, by gallery size.

        Ratios of distances hardly depend on the model, so the built-in one stands in for those.
        """
        key = f"{self.variant}/{kind}"
        is_ratio = kind == "leads" or self.relative
        return self.model.matching.get(key, load_model().matching.get(key) if is_ratio else None)

    @property
    def name(self) -> str:
        return self.settings.matcher

    @property
    def weights(self) -> np.ndarray | None:
        return self.model.matching.get(f"{self.name}/weights")

    @property
    def variant(self) -> str:
        """Names the scale of the distances; each has its own calibration."""
        return self.name

    @property
    def relative(self) -> bool:
        """Whether a distance depends on who else is in the gallery."""
        return self.trains

    @property
    def fingerprint(self) -> str:
        return fingerprint_of(f"{self.name} {self.version} {analysis_fingerprint(self.settings)}")

    def describe(self, face: Face) -> Template:
        """Return the template: `measure`, a quality of 0 to 1 ("support"), and its origin."""
        support = 0.0 if face.doubtful else face.confidence.coverage
        return self.measure(face) | {
            "support": np.array(0 if face.ambiguous else support, np.float32),
            "ambiguous": np.array(face.ambiguous),
            "corrected": np.array(bool(face.corrections)),
            "patch_mm": face.patch_mm,
        }


def stacked(templates: Sequence[Template], key: str) -> np.ndarray:
    return np.array([template[key] for template in templates], np.float32)


def mean_of_known(values: np.ndarray, axis: int) -> np.ndarray:
    """Average the finite values; infinite where there are none."""
    known = np.isfinite(values)
    counts = known.sum(axis=axis)
    sums = np.where(known, values, 0).sum(axis=axis)
    return np.where(counts, sums / np.maximum(counts, 1), np.inf)
