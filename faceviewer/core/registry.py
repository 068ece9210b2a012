"""Named methods: our own, those of installed plug-ins, and any that a caller names as code."""

from __future__ import annotations

import re
import sys
import traceback
from collections.abc import Iterator, Mapping
from functools import cached_property
from importlib import import_module
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from faceviewer.core.errors import PlugInError

_CODE = re.compile(r"(?!\d)\w+(\.\w+)*:\w+(\.\w+)*")


def names_code(name: str) -> bool:
    """Tell whether `name` has the form "module:function"."""
    return bool(_CODE.fullmatch(name))


def fault_of(error: BaseException) -> str:
    """Describe what a plug-in raised, with the line of its own that was running."""
    ours = ("faceviewer", "importlib", "pkgutil")
    places = (
        f", at line {line} of {Path(frame.f_code.co_filename).name}"
        for frame, line in traceback.walk_tb(error.__traceback__)
        if frame.f_globals.get("__name__", "").partition(".")[0] not in ours
        and not frame.f_code.co_filename.startswith("<frozen")
    )
    return f"{type(error).__name__}: {error}{next(places, '')}"


class Registry:
    """The methods of one kind, each imported when it is first loaded.

    Listing names or checking one imports nothing, and a plug-in cannot replace a built-in name.

    Parameters
    ----------
    kind : str
        Such as "matcher", whose entry points are in the group "faceviewer.matchers".
    built_in : dict
        Name to ("module:attribute" below this package, a line about it). The first is the default.
    prefix : str
        What every name starts with, whether or not its entry point does.
    """

    def __init__(
        self, kind: str, built_in: Mapping[str, tuple[str, str]], prefix: str = ""
    ) -> None:
        self.kind, self.built_in, self._prefix = kind, built_in, prefix

    def __iter__(self) -> Iterator[str]:
        yield from self.built_in
        yield from (name for name in self._installed if name not in self.built_in)

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and (
            name in self.built_in or names_code(name) or name in self._installed
        )

    def about(self, name: str) -> str:
        if name in self.built_in:
            return self.built_in[name][1]
        return f"A plug-in: {self._installed.get(name, name)}"

    def load(self, name: str) -> Any:
        """Import the method of this name. Raises `PlugInError` if a plug-in will not load."""
        if name in self.built_in:
            return resolve_name(f"faceviewer.{self.built_in[name][0]}")
        target = self._installed.get(name, name)
        module = target.partition(":")[0]
        try:
            if module not in sys.modules:
                _import_leaving_no_bytecode(module)
            method = resolve_name(target)
            if not callable(method):
                raise TypeError(f"it is not a function, but of type {type(method).__name__}")
        except (Exception, SystemExit) as error:
            advice = "Check its name, and that Python can import it from here."
            if module.endswith(".py"):
                advice = 'Leave out the ".py".'
            elif file := getattr(sys.modules.get(module), "__file__", None):
                advice = f"Python takes {module} to be {file}."
            raise PlugInError(
                f"The {self.kind} {name} cannot be loaded ({fault_of(error)}). {advice}"
            ) from error
        return method

    @cached_property
    def _installed(self) -> dict[str, str]:
        from importlib.metadata import entry_points  # spares each start 30 ms

        points = entry_points(group=f"faceviewer.{self.kind}s")
        targets = {p.name.lower().removeprefix(self._prefix): p.value for p in points}
        return {
            self._prefix + name: targets[name].split("[")[0].strip() for name in sorted(targets)
        }


def _import_leaving_no_bytecode(module: str) -> None:
    """Python would take that for current after an edit of the same length in the same second."""
    before, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        import_module(module)
    finally:
        sys.dont_write_bytecode = before


MATCHERS = Registry(
    "matcher",
    {
        "fused": (
            "matching.fused:FusedMatcher",
            "The most accurate by shape: weighs the whole surface against what the sensor can tell",
        ),
        "statistical": (
            "matching.statistical:StatisticalMatcher",
            "Fits a model of identity and expression, and compares identity",
        ),
        "region": (
            "matching.region:RegionMatcher",
            "Compares many overlapping regions, each realigned",
        ),
        "isometric": (
            "matching.isometric:IsometricMatcher",
            "Compares curves at equal distances along the skin",
        ),
        "geodesic": (
            "matching.geodesic:GeodesicMatcher",
            "Compares the distances along the skin between every pair of some points",
        ),
        "pca": ("matching.pca:PcaMatcher", "Eigenfaces on depth images"),
        "icp": (
            "matching.icp:IcpMatcher",
            "The baseline: aligns each pair of scans. Slow on a large gallery",
        ),
        "texture": (
            "matching.multimodal:TextureMatcher",
            "Compares the colour or infrared picture. Keeps a picture of each face",
        ),
        "multimodal": (
            "matching.multimodal:MultimodalMatcher",
            "Weighs the picture and the shape together. Keeps a picture of each face",
        ),
        "ssd": (
            "matching.ssd:SsdMatcher",
            "The paper's: nine regions, four classifiers and their vote",
        ),
        "ssd-fixed": (
            "matching.ssd:FixedSsdMatcher",
            "The paper's variant, with keypoints at fixed places of the model",
        ),
    },
)
REGISTRATIONS = Registry(
    "registration",
    {
        "surface": ("registration.poses:pose_by_fit", "Default"),
        "variance": ("registration.poses:pose_by_variance", "Paper"),
    },
)
