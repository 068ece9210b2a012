"""The inspect command."""

import math
from dataclasses import asdict

from faceviewer.cli.options import Json, Paths
from faceviewer.cli.tally import Tally
from faceviewer.core.settings import Settings
from faceviewer.datasets.grouping import scans_in
from faceviewer.pipeline.batch import analyse_files
from faceviewer.pipeline.progress import Batch


def inspect(paths: Paths, settings: Settings, batch: Batch, as_json: Json = False) -> int:
    files, tally = scans_in(paths), Tally(as_json)

    for result in analyse_files(files, settings, batch, ordered=True):
        summary, words = result.summary, ""
        keypoints = [None if math.isnan(point[0]) else point for point in summary.keypoints_mm]
        if summary.transform is not None:
            tip = ", ".join(f"{value:.5g}" for value in summary.landmarks["nose_tip"])
            found = sum(point is not None for point in keypoints)
            flower = f"{found} of 9 keypoints {summary.iso_depth_mm:g} mm deep"
            if inferred := sum(name[1:].isdigit() for name in summary.inferred):
                flower += f" ({inferred} inferred)"
            words = f"nose tip ({tip}), {flower}, confidence {summary.confidence:.2f}"
        tally.scan(
            result,
            words,
            transform=summary.transform,
            landmarks=summary.landmarks,
            variance_deg=summary.variance_deg,
            keypoints=keypoints,
            inferred=summary.inferred,
            iso_depth_mm=summary.iso_depth_mm,
            confidence=summary.confidence,
            faces=[asdict(face) for face in summary.faces],
            sensor=summary.sensor and asdict(summary.sensor),
        )
    return tally.finish()
