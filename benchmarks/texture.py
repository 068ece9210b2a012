"""The matchers that read colour: on the real people's infrared, and on shading alone.

Each real person is reported with the calibration, and the covariances of shape, from the other
five. The simulated faces all have the same plain skin, so their pictures add nothing to their
shape, and must not let more strangers in.
"""

from __future__ import annotations

import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from unittest.mock import patch

import numpy as np
from scipy.optimize import minimize

import faceviewer as fv
from benchmarks import naming
from benchmarks.data import arguments, frames, real_frames, truth_of
from benchmarks.naming import Shot, shots_of
from benchmarks.real_frames import ARCHIVE
from benchmarks.real_people import Trial, cells, held_out_shots, trials_of
from benchmarks.report import table
from faceviewer.core.geometry import unit
from faceviewer.core.threads import one_thread
from faceviewer.features.texture import in_picture
from faceviewer.matching.evidence import log_ratio_of
from faceviewer.matching.function import get_matcher
from faceviewer.matching.multimodal import PICTURE, SHAPE, MultimodalMatcher, leads
from faceviewer.matching.recogniser import MIN_SUPPORT, Recogniser
from faceviewer.model.face_model import load_model
from faceviewer.model.grid import GRID

MULTIMODAL, TEXTURE = fv.Settings(matcher="multimodal"), fv.Settings(matcher="texture")
CAMERAS = ("phone", "stereo")


def pairs_of(trials: Sequence[Trial]) -> np.ndarray:
    """Return a row a pair: whether of one person, the picture's lead, the shape's log ratio."""
    rows = []
    for shot, *searches in trials:
        if shot.template and shot.template["support"] >= MIN_SUPPORT:
            for found, is_member in zip(searches, (True, False), strict=True):
                assert found is not None
                parts = found.scores.parts
                lead = leads(parts[PICTURE], np.arange(len(found.candidates)))
                rows += [
                    (is_member, lead[c.scan], log_ratio_of(parts[SHAPE][c.scan]))
                    for c in found.candidates
                    if (c.subject == shot.subject) == is_member
                ]
    return np.array(rows)


def fitted_line(pairs: np.ndarray, shape_share: float) -> tuple[float, float]:
    """Fit the slope and offset by logistic regression, with both kinds of pair weighted equally."""
    is_same, lead, by_shape = pairs[:, 0] > 0, pairs[:, 1], pairs[:, 2]

    def loss(line: np.ndarray) -> float:
        ratios = line[0] * lead + line[1] + shape_share * by_shape
        return np.logaddexp(0, -ratios[is_same]).mean() + np.logaddexp(0, ratios[~is_same]).mean()

    slope, offset = minimize(loss, [1, 0]).x
    return slope, offset


def in_side_light(shot: Shot) -> Shot:
    """Shade a probe's picture as a lamp 45° to one side would, and change its gamma."""
    if shot.is_enrolled or not (shot.face and shot.template and shot.face.texture is not None):
        return shot
    normals = in_picture(GRID.normals(load_model().shape(shot.face.coefficients)))
    light = 0.3 + 0.7 * (normals @ unit(np.array([1.0, 0.3, 1]))).clip(0)
    levels = np.ceil(255 * (shot.face.texture / 255 * light) ** 0.8).astype(np.uint8)
    return replace(shot, template=shot.template | {"picture": levels})


def real_rows(folder: Path) -> Iterator[list[str]]:
    held_out = dict(held_out_shots(folder, shots_of(folder, MULTIMODAL)))
    pairs = {p: pairs_of([*trials_of(p, shots, MULTIMODAL)]) for p, shots in held_out.items()}
    for settings, light in ((TEXTURE, ""), (MULTIMODAL, ""), (MULTIMODAL, ", probes shaded")):
        matcher, trials = get_matcher(settings), []
        assert isinstance(matcher, MultimodalMatcher)
        for person, shots in held_out.items():
            others = np.vstack([rows for other, rows in pairs.items() if other != person])
            line = fitted_line(others, matcher.shape_share)
            with patch.object(type(matcher), "calibration_line", line):
                trials += trials_of(
                    person, [*map(in_side_light, shots)] if light else shots, settings
                )
        line = fitted_line(np.vstack([*pairs.values()]), matcher.shape_share)
        yield [settings.matcher + light, *cells(trials), "{:.1f}, {:.1f}".format(*line)]


def shaded_shot(folder: Path, row: dict[str, str]) -> Shot:
    """Give a simulated frame the picture of plain skin under a lamp at the camera."""
    scan = fv.read_scan(folder / row["file"])
    analysis = fv.analyse(scan, MULTIMODAL)
    if analysis.status == "failed":
        return Shot(row, None)
    a, b, c = scan.points[scan.triangles.T]
    normals = np.zeros(scan.points.shape)
    np.add.at(normals, scan.triangles, np.cross(b - a, c - a)[:, None])
    facing = np.abs((unit(normals + 1e-9) * unit(scan.points)).sum(axis=1))
    grey = np.repeat((30 + 200 * facing).astype(np.uint8)[:, None], 3, axis=1)
    face = fv.Face.of(replace(analysis, scan=replace(scan, colours=grey)))
    return Shot(row, get_matcher(MULTIMODAL).describe(face))


def comparisons_a_second(shot: Shot, people: int = 1000) -> float:
    assert shot.template is not None
    recogniser = Recogniser(MULTIMODAL, [shot.template] * people, [*map(str, range(people))])
    with one_thread():
        start = time.process_time()
        recogniser.identify(shot.template)
        return people / (time.process_time() - start)


def main() -> None:
    options = arguments(__doc__).parse_args()
    if ARCHIVE.exists():
        header = ["Matcher", *naming.HEADER, "Line fitted to all six"]
        table("Colour, real people", header, real_rows(real_frames(options.data)))
    rows = []
    for camera in CAMERAS:
        folder = frames(options.data, camera, 0, 6 if options.quick else 24, "second")
        with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
            shots = list(pool.map(partial(shaded_shot, folder), truth_of(folder)))
        for settings in (naming.DEFAULT, TEXTURE, MULTIMODAL):
            rows.append([camera, settings.matcher, *naming.open_set(shots, shots, settings)])
    table(
        "Shading alone, the second population, simulated",
        ["Camera", "Matcher", *naming.HEADER],
        rows,
    )
    print(f"{comparisons_a_second(shots[0]):,.0f} comparisons a second, in a gallery of 1,000")


if __name__ == "__main__":
    main()
