"""Anyone's function from a face to a vector, as a matcher; and the choice of a matcher by name."""

from __future__ import annotations

from collections.abc import Callable
from copy import deepcopy
from typing import Any

import numpy as np

from faceviewer.analysis.face import Face
from faceviewer.core.errors import CannotMatchError
from faceviewer.core.registry import MATCHERS, fault_of
from faceviewer.core.settings import Settings
from faceviewer.matching.matcher import (
    Comparator,
    LabelledTemplates,
    Matcher,
    Scores,
    Template,
    mean_of_known,
)
from faceviewer.model.face_model import FaceModel, load_model

MIN_OVERLAP = 0.25  # of what either vector knows; less would let a chance agreement rank first


class FunctionMatcher(Matcher):
    """The root mean square difference between two vectors, over the entries that both know."""

    def __init__(
        self, settings: Settings, model: FaceModel, function: Callable[[Face], Any]
    ) -> None:
        super().__init__(settings, model)
        self._function = function

    def measure(self, face: Face) -> Template:
        try:
            returned = self._function(deepcopy(face))  # what it changes must not reach a gallery
            values = np.ma.asarray(returned)
            if values.dtype.kind not in "biuf":
                what = values.dtype if isinstance(returned, np.ndarray) else type(returned).__name__
                raise TypeError(f"it must return an array of real numbers, not {what}")
        except (Exception, SystemExit) as error:
            raise CannotMatchError(
                f"The matcher {self.name} failed ({fault_of(error)})."
            ) from error
        vector = np.array(np.ma.filled(values.astype(float), np.nan)).ravel()
        if not np.isfinite(vector).any():
            raise CannotMatchError(
                f"The matcher {self.name} returned no known value for this face."
            )
        return {"vector": np.where(np.isfinite(vector), vector, np.nan)}

    def prepare(self, gallery: LabelledTemplates, training: LabelledTemplates) -> Comparator:
        size = len(gallery[0][0]["vector"])

        def vector_of(template: Template) -> np.ndarray:
            if (length := len(template["vector"])) != size:
                raise CannotMatchError(
                    f"The matcher {self.name} returned {length:,} values for one face and {size:,} "
                    "for another. Return as many for each, with NaN where one is unknown."
                )
            return template["vector"]

        enrolled = np.array([vector_of(template) for template in gallery[0]])
        known = np.isfinite(enrolled).sum(axis=1)

        def compare(probe: Template) -> Scores:
            squares = (enrolled - vector_of(probe)) ** 2
            needed = MIN_OVERLAP * np.maximum(known, np.isfinite(probe["vector"]).sum())
            is_enough = np.isfinite(squares).sum(axis=1) >= needed
            return Scores(np.where(is_enough, np.sqrt(mean_of_known(squares, axis=1)), np.inf))

        return compare


def get_matcher(settings: Settings, model: FaceModel | None = None) -> Matcher:
    """Return `settings.matcher`, under `model` or else the one that the settings name."""
    method, model = MATCHERS.load(settings.matcher), model or load_model(settings.model_path)
    if isinstance(method, type) and issubclass(method, Matcher):
        return method(settings, model)
    return FunctionMatcher(settings, model, method)
