"""The inspect command."""

import math
from dataclasses import asdict

from faceviewer.batch.progress import Batch
from faceviewer.cli.options import Json, Paths, scans_in
from faceviewer.cli.output import Tally
from faceviewer.settings import Settings


def inspect(paths: Paths, settings: Settings, batch: Batch, as_json: Json = False) -> int:
    """Register scans, and print each one's pose, keypoints and problems."""
    files, tally = scans_in(paths), Tally(as_json)

    from faceviewer.batch.files import analyse_files

    for result in analyse_files(files, settings, batch, ordered=True):
        summary, words = result.summary, ""
        keypoints = [None if math.isnan(point[0]) else point for point in summary.keypoints_mm]
        if summary.transform is not None:
            tip = ", ".join(f"{value:.5g}" for value in summary.landmarks["nose_tip"])
            found = sum(point is not None for point in keypoints)
            flower = f"{found} of 9 keypoints {summary.iso_depth_mm:g} mm deep"
            words = f"nose tip ({tip}), {flower}, confidence {summary.confidence:.2f}"
        tally.scan(
            result.path,
            result.problems,
            summary.corrected,
            words,
            transform=summary.transform,
            landmarks=summary.landmarks,
            variance_deg=summary.variance_deg,
            keypoints=keypoints,
            iso_depth_mm=summary.iso_depth_mm,
            confidence=summary.confidence,
            faces=[asdict(face) for face in summary.faces],
            sensor=summary.sensor and asdict(summary.sensor),
        )
    return tally.finish()
