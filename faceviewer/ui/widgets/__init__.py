"""Small building blocks that give every workspace the same look."""

from faceviewer.ui.widgets.controls import Segments, ValueSlider, ignore_wheel
from faceviewer.ui.widgets.displays import ElidedLabel, EmptyState, Glyph
from faceviewer.ui.widgets.layout import STRETCH, column, frame, row, scrolling
from faceviewer.ui.widgets.makers import action, button, label, plain_tip, set_tone, tool_button

__all__ = [
    "ElidedLabel",
    "EmptyState",
    "Glyph",
    "STRETCH",
    "Segments",
    "ValueSlider",
    "action",
    "button",
    "column",
    "frame",
    "ignore_wheel",
    "label",
    "plain_tip",
    "row",
    "scrolling",
    "set_tone",
    "tool_button",
]
