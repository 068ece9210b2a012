"""Everything that can be set, in millimetres and degrees."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

from faceviewer.core.errors import FaceviewerError
from faceviewer.core.registry import MATCHERS, REGISTRATIONS, Registry


def _number(default: float, low: float, high: float, about: str, stage: str) -> Any:
    return field(default=default, metadata={"range": (low, high), "about": about, "stage": stage})


def _choice(choices: Iterable[str], about: str, stage: str) -> Any:
    return field(
        default=next(iter(choices)), metadata={"choices": choices, "about": about, "stage": stage}
    )


def _repair(about: str, stage: str) -> Any:
    """A repair of the paper's method. "auto" makes it, except under the paper's registration."""
    return field(
        default="auto",
        metadata={
            "choices": ("auto", "on", "off"),
            "about": about,
            "stage": stage,
            "is_repair": True,
        },
    )


@dataclass(frozen=True)
class Settings:
    """How scans are analysed and matched. docs/settings.md describes each field.

    Each field's metadata holds its `range` or `choices`, a line `about` it, and the first
    `stage` that it affects: "registration", "depth", "features" or "matching".

    Examples
    --------
    >>> fv.Settings(iso_depth_mm=10, matcher="region").adapts_iso_depth
    False
    """

    registration: str = _choice(
        REGISTRATIONS, "Fit the face model, or follow the paper's sweeps.", "registration"
    )
    units: str = _choice(("auto", "mm", "cm", "m"), "Units of the file.", "registration")
    model: str = field(
        default="",
        metadata={
            "about": "A file made by fit-model; empty for the built-in face model.",
            "stage": "registration",
        },
    )
    crop: str = _choice(("box", "sphere"), "Shape of the crop that is swept.", "registration")
    crop_width_mm: float = _number(120.0, 40, 400, "Width of the box crop.", "registration")
    crop_height_mm: float = _number(160.0, 40, 400, "Height of the box crop.", "registration")
    crop_depth_mm: float = _number(100.0, 20, 400, "Depth of the box crop.", "registration")
    crop_radius_mm: float = _number(80.0, 20, 200, "Radius of the sphere crop.", "registration")
    pixel_mm: float = _number(1.0, 0.5, 2.5, "Size of a depth image's cells.", "depth")
    smoothing_mm: float = _number(
        1.0, 0, 5, "Gaussian blur of the depth image. A noisy scan gets more.", "depth"
    )
    iso_depth_mm: float = _number(
        12.0, 1, 80, "Depth of the contour behind the nose tip.", "features"
    )
    iso_depth_mode: str = _choice(
        ("auto", "adaptive", "fixed"),
        "Adaptive makes the contour shallower on a flat nose. Auto adapts only the default depth.",
        "features",
    )
    centre_radius_mm: float = _number(25.0, 5, 60, "Radius of region R1.", "features")
    petal_radius_mm: float = _number(15.6, 3, 40, "Radius of regions R2 to R9.", "features")
    matcher: str = _choice(MATCHERS, "How faces are compared.", "matching")
    kernel: str = _choice(("fractional", "gaussian", "linear"), "Kernel of KFA.", "matching")
    kernel_exponent: float = _number(0.8, 0.1, 3, "Power of the fractional kernel.", "matching")
    region_fusion: str = _choice(
        ("sum", "product", "borda"), "How the region matcher pools its regions.", "matching"
    )
    false_accept_rate: float = _number(
        0.01, 1e-6, 0.2, "Share of strangers' searches that may end in a name.", "matching"
    )

    robust_tip: str = _repair(
        "Sweep about the nose that is found, not the foremost point.", "registration"
    )
    soft_crop: str = _repair("Crop with a soft-edged sphere, whatever `crop` says.", "registration")
    area_weights: str = _repair("Weight each point of the crop by its area.", "registration")
    ridge_roll: str = _repair(
        "Take the roll from the variance of the nose's ridge.", "registration"
    )
    converged_sweeps: str = _repair(
        "Repeat the sweeps, with no limit, until they agree.", "registration"
    )
    mirrored_keypoints: str = _repair(
        "Mirror the keypoints that the scan does not show.", "features"
    )
    measured_cells: str = _repair("Leave out cells of skin that were not measured.", "depth")
    steady_keypoints: str = _repair(
        "Smooth as the noise needs, and steady the centres of ssd's regions.", "depth"
    )
    expression_training: str = _repair(
        "Train ssd on expressions as well as errors of pose.", "matching"
    )

    def __post_init__(self) -> None:
        for setting in fields(self):
            value, rules = getattr(self, setting.name), setting.metadata
            if "range" in rules:
                low, high = rules["range"]
                is_number = isinstance(value, int | float) and not isinstance(value, bool)
                valid, wanted = is_number and low <= value <= high, f"from {low:g} to {high:g}"
            elif "choices" in rules:
                valid = value in rules["choices"]
                wanted = "" if valid else "one of " + ", ".join(rules["choices"])
                if isinstance(rules["choices"], Registry) and (
                    callable(value) or ":" in str(value)
                ):
                    wanted = 'a name such as "module:function", with no folder or ".py"'
            else:
                valid, wanted = isinstance(value, str), "text"
            if not valid:
                raise FaceviewerError(f"{setting.name} is {value!r}, but must be {wanted}.")

    @property
    def model_path(self) -> Path | None:
        return Path(self.model) if self.model else None

    @property
    def has_outside_registration(self) -> bool:
        """A plug-in's code may change under the same name, so its results are never reused."""
        return self.registration not in REGISTRATIONS.built_in

    @property
    def has_outside_code(self) -> bool:
        return self.has_outside_registration or self.matcher not in MATCHERS.built_in

    @property
    def reads_colour(self) -> bool:
        """Only then does a `Face`, and so a gallery or the cache, hold a picture."""
        return self.matcher in ("texture", "multimodal")

    def repairs(self, name: str) -> bool:
        """Tell whether the repair of this name, one of `REPAIRS`, is made."""
        choice = getattr(self, name)
        return choice == "on" or (choice == "auto" and self.registration != "variance")

    @property
    def has_round_crop(self) -> bool:
        return self.crop == "sphere" or self.repairs("soft_crop")

    @property
    def adapts_iso_depth(self) -> bool:
        is_unstated = self.iso_depth_mode == "auto" and self.iso_depth_mm == Settings.iso_depth_mm
        return is_unstated or self.iso_depth_mode == "adaptive"

    @property
    def pose_method(self) -> str:
        """Name all that decides the registered pose. Stored corrections hold these names."""
        if self.registration != "variance":
            return self.registration
        box_mm = self.crop_width_mm, self.crop_height_mm, self.crop_depth_mm
        crop, sizes_mm = (
            ("sphere", (self.crop_radius_mm,)) if self.has_round_crop else ("box", box_mm)
        )
        made = (
            name
            for name in self.of_stages("registration")
            if name in REPAIRS and self.repairs(name)
        )
        return " ".join([self.registration, crop, *(f"{size:g}" for size in sizes_mm), *made])

    def registered_as(self, preset: str) -> Settings:
        """Return these settings with a preset's way to register and to find the keypoints."""
        repairs = (
            name for name in self.of_stages("registration", "depth", "features") if name in REPAIRS
        )
        swapped = ("registration", "iso_depth_mm", "iso_depth_mode", *repairs)
        return replace(self, **{name: getattr(PRESETS[preset], name) for name in swapped})

    def of_stages(self, *stages: str) -> dict[str, str | float]:
        """Return the settings that first take effect in `stages`."""
        values = {
            f.name: getattr(self, f.name) for f in fields(self) if f.metadata["stage"] in stages
        }
        return {name: v if isinstance(v, str) else float(v) for name, v in values.items()}


REPAIRS = tuple(each.name for each in fields(Settings) if "is_repair" in each.metadata)
_ALL_REPAIRS: dict[str, Any] = dict.fromkeys(REPAIRS, "on")
PRESETS = {
    "default": Settings(),
    "variance": Settings(
        registration="variance", petal_radius_mm=20.0, matcher="ssd", **_ALL_REPAIRS
    ),
    "paper": Settings(
        registration="variance", iso_depth_mm=16.0, iso_depth_mode="fixed", matcher="ssd"
    ),
}
