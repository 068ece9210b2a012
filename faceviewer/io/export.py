"""Save what an analysis found, in files that other programs open."""

from __future__ import annotations

import io
import json
import os
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import NamedTuple

import numpy as np

from faceviewer.analysis.landmarks import landmarks_of, registration_of
from faceviewer.analysis.stages import Analysis
from faceviewer.core.colours import point_colours
from faceviewer.core.errors import FaceviewerError
from faceviewer.core.geometry import apply, scale_of
from faceviewer.core.scan import Scan
from faceviewer.io.atomic import Contents, commit, stage, staging_folder
from faceviewer.io.landmarks import landmark_file_text
from faceviewer.io.ply import ply_bytes
from faceviewer.io.protection import check_outputs
from faceviewer.io.reading import (
    MESH_COMMENT,
    MESH_ENDING,
    REGISTERED_ENDING,
    registered_comment,
    stem_of,
)
from faceviewer.io.tables import csv_file_text, table_text
from faceviewer.model.face_model import load_model

FORMAT_VERSION = 1
# Of one brightness, so that a matcher that reads colour does not take the mask for a picture.
MEASURED_RGB, INFERRED_RGB = (177, 177, 177), (250, 162, 63)


def _scan(analysis: Analysis) -> bytes:
    scan = analysis.scan
    points = apply(registration_of(analysis).transform, scan.points)
    registered = Scan(points, scan.triangles, point_colours(scan))
    return ply_bytes(registered, registered_comment(scan.source))


def _transform(analysis: Analysis) -> str:
    registration = registration_of(analysis)
    content = {
        "version": FORMAT_VERSION,
        "file": analysis.scan.source and analysis.scan.source.name,
        "status": analysis.status,
        "problems": [
            {"stage": p.stage, "message": p.message, "advice": p.advice} for p in analysis.problems
        ],
        "transform": registration.transform.tolist(),
        "units": registration.units,
        "corrected": bool(analysis.corrections),
        "settings": asdict(analysis.settings),
    }
    return json.dumps(content, indent=1) + "\n"


def _depth(analysis: Analysis) -> bytes | None:
    from PIL import Image  # spares a start that exports nothing

    if (depth := analysis.depth) is None:
        return None
    grid = {
        "version": FORMAT_VERSION,
        "pixel_mm": float(depth.pixel_mm),
        "left_x_mm": float(depth.x_mm[0]),
        "top_y_mm": float(depth.y_mm[0]),
    }
    file = io.BytesIO()
    Image.fromarray(depth.z_mm.astype(np.float32)).save(file, "TIFF", description=json.dumps(grid))
    return file.getvalue()


def _contour(analysis: Analysis) -> str | None:
    if (contour := analysis.contour) is None:
        return None
    curves = enumerate([contour.points_mm, *contour.others])
    rows = ([number, *point] for number, curve in curves for point in _rounded(curve))
    return table_text(["curve", "x_mm", "y_mm", "z_mm"], rows)


def _keypoints(analysis: Analysis) -> str | None:
    rows = []
    for keypoint in analysis.keypoints:
        position = [None] * 3 if keypoint.position_mm is None else _rounded(keypoint.position_mm)
        rows.append(
            [f"c{keypoint.number}", *position, int(keypoint.manual), int(keypoint.inferred)]
        )
    return (
        table_text(["name", "x_mm", "y_mm", "z_mm", "manual", "inferred"], rows) if rows else None
    )


def _curves(analysis: Analysis) -> str | None:
    if analysis.sweep is None:
        return None
    rows = (
        [curve.plane, *row, round(float(curve.picked_deg), 4)]
        for curve in analysis.sweep.curves
        for row in _rounded(np.c_[curve.angles_deg, curve.variances_mm2, curve.complementary_mm2])
    )
    header = ["plane", "angle_deg", "variance_mm2", "complementary_mm2", "picked_deg"]
    return table_text(header, rows)


def _mesh(analysis: Analysis) -> bytes | None:
    from faceviewer.analysis.mesh import dense_mesh  # spares numba

    if registration_of(analysis).fit is None:
        return None
    mesh = dense_mesh(analysis)
    comments = [
        MESH_COMMENT,
        registered_comment(analysis.scan.source),
        f"model {load_model(analysis.settings.model_path).fingerprint}",
        *(f"landmark {name} {vertex}" for name, vertex in mesh.landmarks.items()),
    ]
    # Many programs drop a property that they do not know, so the mask is in the colours too.
    colours = np.where(mesh.inferred[:, None], INFERRED_RGB, MEASURED_RGB).astype(np.uint8)
    surface = Scan(mesh.points_mm, mesh.triangles, colours)
    return ply_bytes(surface, "\n".join(filter(None, comments)), inferred=mesh.inferred)


def _coefficients(analysis: Analysis) -> str | None:
    if not (fitted := coefficients_of(analysis)):
        return None
    file = analysis.scan.source and analysis.scan.source.name
    return records_text([{"file": file, "status": analysis.status, **fitted}])


def coefficients_of(analysis: Analysis) -> dict[str, object]:
    """Return the fitted model as a row of a table; empty if it was not fitted."""
    registration, model = registration_of(analysis), load_model(analysis.settings.model_path)
    if (fit := registration.fit) is None:
        return {}
    identity, expression = np.split(fit.coefficients, [model.identities])
    return {
        "model": model.fingerprint,
        "units": registration.units,
        "scale": round(registration.mm_per_unit / scale_of(fit.transform), 5),
        **{f"identity_{n}": value for n, value in enumerate(_rounded(identity), 1)},
        **{f"expression_{n}": value for n, value in enumerate(_rounded(expression), 1)},
    }


def records_text(records: Sequence[Mapping[str, object]]) -> str:
    """Return CSV with every record's keys as columns."""
    header = list({key: None for record in records for key in record})
    return csv_file_text(header, ([record.get(key) for key in header] for record in records))


def _landmarks(analysis: Analysis) -> str:
    return landmark_file_text(".csv", landmarks_of(analysis))


def _rounded(values: np.ndarray) -> list:
    return np.asarray(values, float).round(4).tolist()


class Part(NamedTuple):
    ending: str
    content: Callable[[Analysis], bytes | str | None]
    about: str


ALL_PARTS = {
    "scan": Part(REGISTERED_ENDING, _scan, "The whole scan, in the registered frame"),
    "transform": Part(
        ".transform.json", _transform, "From the file to that frame, with any problems"
    ),
    "depth": Part(".depth.tif", _depth, "The depth image, in millimetres"),
    "contour": Part(".contour.csv", _contour, "The contour about the nose"),
    "keypoints": Part(".keypoints.csv", _keypoints, "The nine keypoints"),
    "curves": Part(".curves.csv", _curves, "The three variance curves"),
    "landmarks": Part(
        ".landmarks.csv", _landmarks, "Landmarks and keypoints, in the file's coordinates"
    ),
    "mesh": Part(MESH_ENDING, _mesh, "The same vertices on every face, with the coefficients"),
    "coefficients": Part(
        ".coefficients.csv", _coefficients, "The fitted identity and expression, as a table"
    ),
}
PARTS = tuple(part for part in ALL_PARTS if part not in ("mesh", "coefficients"))  # by default


def export_analysis(
    analysis: Analysis,
    folder: str | os.PathLike[str],
    name: str | None = None,
    parts: Collection[str] = PARTS,
    overwrite: bool = False,
) -> list[Path]:
    """Write an analysis's files, all or none. Raises `FaceviewerError` if it found no face.

    Parameters
    ----------
    analysis : Analysis
    folder, name : path, str
        Files are called `name`, by default the scan's, with an ending for each part.
    parts : collection of str
        Of "scan", "transform", "depth", "contour", "keypoints", "curves" and "landmarks", which
        are the default; and "coefficients", and "mesh", which brings them along.
    overwrite : bool
        Without it, an existing file raises `WouldOverwriteError`. A scan is never replaced.

    Returns
    -------
    list of Path
        A stage that was not reached gives no file.

    Examples
    --------
    >>> [p.name for p in fv.export_analysis(fv.analyse("scan.ply"), "out", parts=["depth"])]
    ['scan.depth.tif']
    """
    registration_of(analysis)
    source = analysis.scan.source
    targets = part_targets(Path(folder), name or (stem_of(source) if source else "scan"), parts)
    check_outputs(targets.values(), overwrite, inputs=[source] if source else [])
    with staging_folder(Path(folder)) as staging:
        return commit(stage(part_contents(targets, analysis), staging), overwrite)


def part_contents(targets: Mapping[str, Path], analysis: Analysis) -> Contents:
    return {target: ALL_PARTS[part].content(analysis) for part, target in targets.items()}


def export_names(scans: Sequence[Path]) -> dict[Path, str]:
    """Return relative names that mirror the scans' folders and differ even if case is ignored."""
    folders = {scan: scan.parent.resolve().parts[1:] for scan in scans}
    shared = len(os.path.commonprefix(list(folders.values())))
    names = {scan: "/".join([*folders[scan][shared:], stem_of(scan)]) for scan in scans}
    stems = Counter(name.casefold() for name in names.values())
    taken = set()
    for scan, name in names.items():
        if stems[name.casefold()] > 1:
            name += scan.name.removeprefix(stem_of(scan))
        while name.casefold() in taken:
            name += "_"
        taken.add(name.casefold())
        names[scan] = name
    return names


def part_targets(folder: Path, name: str, parts: Collection[str]) -> dict[str, Path]:
    if unknown := [part for part in parts if part not in ALL_PARTS]:
        choices = ", ".join(ALL_PARTS)
        raise FaceviewerError(f"There is no part {unknown[0]!r}. Choose from {choices}.")
    wanted = [*parts, *["coefficients"] * ("mesh" in parts)]
    return {part: folder / (name + ALL_PARTS[part].ending) for part in wanted}
