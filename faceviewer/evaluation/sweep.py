"""One setting at several values: what may be asked for, and what came of it."""

from __future__ import annotations

import difflib
from collections.abc import Iterable
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from faceviewer.core.errors import FaceviewerError
from faceviewer.core.registry import MATCHERS, REGISTRATIONS, names_code
from faceviewer.core.settings import Settings
from faceviewer.evaluation.results import Evaluation
from faceviewer.model.face_model import load_model

Value = float | str
RULES = {setting.name: setting.metadata for setting in fields(Settings)}


@dataclass(frozen=True)
class Sweep:
    """A setting and the values to try, as `plan_sweep` returns them."""

    setting: str
    values: tuple[Value, ...]

    @property
    def words(self) -> list[str]:
        """Each value as people read it."""
        return [v or "built in" if isinstance(v, str) else f"{v:.10g}" for v in self.values]

    def applied_to(self, settings: Settings) -> list[Settings]:
        if self.setting == "iso_depth_mm" and settings.iso_depth_mode == "auto":
            settings = replace(settings, iso_depth_mode="fixed")  # or the default alone would adapt
        changes: list[dict[str, Any]] = [{self.setting: value} for value in self.values]
        return [replace(settings, **change) for change in changes]

    def load_what_it_names(self) -> None:
        """Refuse a plug-in or a face model that will not load, before any scan is read."""
        for settings in self.applied_to(Settings()):
            MATCHERS.load(settings.matcher)
            REGISTRATIONS.load(settings.registration)
            load_model(settings.model_path)


@dataclass(frozen=True, eq=False)
class SweepResult:
    """One variant at each value of a sweep. A value that could not run has None in `runs`."""

    sweep: Sweep
    label: str
    runs: tuple[Evaluation | None, ...]

    @property
    def is_flat(self) -> bool:
        """Whether several values ran, and all gave the very same scores and names."""
        runs = [run for run in self.runs if run]
        return len(runs) > 1 and all(
            run.matches == runs[0].matches
            and np.array_equal(run.distances, runs[0].distances, equal_nan=True)
            for run in runs[1:]
        )


def plan_sweep(setting: str, values: str | Iterable[Value]) -> Sweep:
    """Check a setting's name and values, without importing or reading anything.

    Parameters
    ----------
    setting : str
        Any field of `Settings`.
    values : iterable, or text with commas between them

    Returns
    -------
    Sweep
        For `run_study`.

    Examples
    --------
    >>> sweep = fv.plan_sweep("smoothing_mm", [0, 2])
    >>> study = fv.run_study(fv.plan_experiment("gallery", "probes"), sweep=sweep)
    >>> [(run.settings.smoothing_mm, run.rank1) for run in study.sweeps[0].runs]
    [(0.0, 1.0), (2.0, 1.0)]
    """
    name = setting.strip().lower().replace("-", "_")
    if name not in RULES:
        close = difflib.get_close_matches(name, RULES, n=1)
        hint = f"Did you mean {close[0]}?" if close else f"They are: {', '.join(RULES)}."
        raise FaceviewerError(f"There is no setting {setting!r} to sweep. {hint}")
    if isinstance(values, str):
        values = [word for word in values.split(",") if word.strip()]
    sweep = Sweep(name, tuple(_value_of(name, value) for value in values))
    if not sweep.values:
        raise FaceviewerError(f"Give the values of {name} to try, with commas between them.")
    sweep.applied_to(Settings())  # refuses a value that is out of range
    if repeated := [word for word in sweep.words if sweep.words.count(word) > 1]:
        raise FaceviewerError(f"The sweep of {name} has {repeated[0]} twice. Keep one.")
    return sweep


def suggested_values(setting: str) -> list[str]:
    """Return values to start from: every choice, or the default with its half and its double."""
    rules, default = RULES[setting], getattr(Settings(), setting)
    if "range" in rules:
        return [f"{v:g}" for v in np.unique(np.clip(default * np.r_[0.5, 1, 2], *rules["range"]))]
    return [choice for choice in rules.get("choices", ()) if choice != "auto"]


def _value_of(name: str, given: Value) -> Value:
    text = str(given).strip()
    if "range" not in RULES[name]:
        return text.lower() if "choices" in RULES[name] and not names_code(text) else text
    try:
        return float(text)
    except ValueError:
        raise FaceviewerError(
            f"{name} cannot be {text!r}. Write numbers without units, with commas between them."
        ) from None
