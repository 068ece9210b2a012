"""What a pane can draw. A new layer takes one file here and one line in `_SOURCES`."""

from pkgutil import resolve_name

from faceviewer.ui.viewport.layers.base import Layer

_SOURCES = (
    "scan:ScanLayer",
    "keypoints:KeypointLayer",
    "flower:FlowerLayer",
    "rays:RayLayer",
    "contour:ContourLayer",
    "planes:ContourPlaneLayer",
    "planes:SymmetryPlaneLayer",
    "landmarks:LandmarkLayer",
    "variance:VarianceLayer",
    "crop:CropLayer",
    "curves:CurveLayer",
    "marks:MarkLayer",
    "captions:CaptionLayer",
)
LAYERS: tuple[type[Layer], ...] = tuple(resolve_name(f"{__name__}.{name}") for name in _SOURCES)
