"""What every layer has in common."""

from __future__ import annotations

from collections.abc import Iterable
from operator import is_

from PySide6.QtGui import QPainter

from faceviewer.ui.viewport.pane import Pane
from faceviewer.ui.viewport.part import Part, Tier
from faceviewer.ui.viewport.scene import Scene
from faceviewer.ui.widgets.painting import LegendEntry


class Layer:
    """Shows parts in 3-D (`build`), or paints over the view (`paint`), or both.

    A layer with a `title` gets a switch in the Layers menu, with `keys` as its shortcut.
    One that is not `optional` is drawn whether or not the scene names it.
    """

    name: str
    title = keys = about = ""
    optional = True

    def __init__(self, pane: Pane) -> None:
        self.pane = pane
        self._parts: dict[tuple[Tier, int], Part] = {}
        self._built_from: tuple[object, ...] = ()

    def inputs(self, scene: Scene) -> tuple[object, ...]:
        """Return the objects that `build` reads. It runs again when one is replaced."""
        only_paints = type(self).build is Layer.build
        return () if only_paints else (scene.analysis,)

    def build(self, scene: Scene) -> None:
        """Show the parts that are needed. All start hidden."""

    def paint(self, painter: QPainter, scene: Scene) -> None:
        """Paint over the view, in the viewport's logical pixels."""

    def legend(self, scene: Scene) -> list[LegendEntry]:
        """Return this layer's lines of the pane's legend."""
        return []

    def part(self, tier: Tier, number: int = 0) -> Part:
        if (tier, number) not in self._parts:
            self._parts[tier, number] = self.pane.add_part(tier)
        return self._parts[tier, number]

    @property
    def parts(self) -> Iterable[Part]:
        return self._parts.values()

    def is_on(self, scene: Scene) -> bool:
        return not self.optional or self.name in scene.layers

    def follow(self, scene: Scene | None) -> bool:
        """Build again if the inputs were replaced, and tell whether they were."""
        inputs = self.inputs(scene) if scene and self.is_on(scene) else ()
        if len(inputs) == len(self._built_from) and all(map(is_, inputs, self._built_from)):
            return False
        self._built_from = inputs
        for part in self.parts:
            part.hide()
        if scene and inputs:
            self.build(scene)
        return True
