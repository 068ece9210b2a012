"""What a pane can draw. A new layer takes one class, and its name in `LAYERS`."""

from faceviewer.ui.viewport.layers.base import Layer
from faceviewer.ui.viewport.layers.captions import CaptionLayer
from faceviewer.ui.viewport.layers.fit import FittedFaceLayer, IgnoredLayer
from faceviewer.ui.viewport.layers.flower import FlowerLayer
from faceviewer.ui.viewport.layers.guides import ContourPlaneLayer, CropLayer, SymmetryPlaneLayer
from faceviewer.ui.viewport.layers.keypoints import KeypointLayer
from faceviewer.ui.viewport.layers.lines import ContourLayer, CurveLayer, RayLayer
from faceviewer.ui.viewport.layers.marks import LandmarkLayer, MarkLayer
from faceviewer.ui.viewport.layers.scan import ScanLayer
from faceviewer.ui.viewport.layers.variance import VarianceLayer

LAYERS: tuple[type[Layer], ...] = (
    ScanLayer, KeypointLayer, FlowerLayer, RayLayer, ContourLayer, ContourPlaneLayer,
    SymmetryPlaneLayer, FittedFaceLayer, LandmarkLayer, VarianceLayer, CropLayer, CurveLayer,
    IgnoredLayer, MarkLayer, CaptionLayer,
)  # fmt: skip
