"""What a pane can draw. A new layer takes one file here and one line in `LAYERS`."""

from faceviewer.ui.viewport.layers import (
    captions,
    contour,
    crop,
    curves,
    flower,
    keypoints,
    landmarks,
    marks,
    planes,
    rays,
    scan,
    variance,
)
from faceviewer.ui.viewport.layers.base import Layer

LAYERS: tuple[type[Layer], ...] = (
    scan.ScanLayer,
    keypoints.KeypointLayer,
    flower.FlowerLayer,
    rays.RayLayer,
    contour.ContourLayer,
    planes.ContourPlaneLayer,
    planes.SymmetryPlaneLayer,
    landmarks.LandmarkLayer,
    variance.VarianceLayer,
    crop.CropLayer,
    curves.CurveLayer,
    marks.MarkLayer,
    captions.CaptionLayer,
)
