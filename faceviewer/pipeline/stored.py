"""A stored face as a source: it keeps its scan's points, so it serves under any settings."""

from __future__ import annotations

import contextlib
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from faceviewer.analysis.face import Face, analysis_fingerprint
from faceviewer.core.corrections import NO_CORRECTIONS, Corrections
from faceviewer.core.errors import CannotMatchError
from faceviewer.core.geometry import angles_of, rotation_in
from faceviewer.core.problems import Cause
from faceviewer.core.scan import Capture, Scan
from faceviewer.core.settings import Settings
from faceviewer.pipeline.source import Resumer
from faceviewer.storage.packed_face import unpack_face

LASTING = {"points_mm", "guides_mm", "true_size"}  # the arrays that every release stores
_NEED_GUIDES = {Cause.NO_FACE, Cause.DOUBTFUL_FIT, Cause.SEVERAL_FACES, Cause.UNCLEAR_FACE}


def restore_face(
    packed: bytes,
    settings: Settings,
    corrected: bool,
    plain: bool = False,
    resumer: Resumer | None = None,
) -> Face:
    """Unpack a stored face. One from other settings or another release is analysed again.

    Parameters
    ----------
    corrected : bool
        The gallery's word that the face has manual corrections.
    plain : bool
        Leave them out.
    """
    try:
        arrays = unpack_face(packed)
        with contextlib.suppress(KeyError, TypeError, ValueError):
            is_current = str(arrays["fingerprint"]) == analysis_fingerprint(settings)
            if is_current and not (corrected and plain) and not settings.has_outside_registration:
                return Face.from_arrays(arrays)
        if not arrays.keys() >= LASTING:
            raise KeyError(LASTING)
        corrections = _corrections_in(arrays) if corrected and not plain else NO_CORRECTIONS
    except (ValueError, KeyError, TypeError) as error:
        raise CannotMatchError(
            "The stored scan is damaged. Remove it and enrol it again."
        ) from error
    return _reanalysed(arrays, settings, corrections, resumer or Resumer())


def face_under(face: Face, settings: Settings) -> Face:
    """Return a face as `settings` would have made it."""
    if face.fingerprint == analysis_fingerprint(settings):
        return face
    return _reanalysed(face.to_arrays(), settings, face.corrections, Resumer())


def _reanalysed(
    arrays: Mapping[str, np.ndarray], settings: Settings, corrections: Corrections, resumer: Resumer
) -> Face:
    """Analyse the stored points. What only the whole file could tell is carried over."""
    spacing_mm = float(arrays.get("spacing_mm", 0)) or None
    capture = Capture(min_noise_mm=float(arrays.get("min_noise_mm", 0)))
    scan = Scan(arrays["points_mm"].astype(float), resampled_mm=spacing_mm, capture=capture)
    in_mm = replace(settings, units="mm")
    analysis = resumer.analyse(scan, in_mm, corrections)
    corrections = analysis.corrections
    tip, right_eye, left_eye = map(tuple, arrays["guides_mm"].tolist())
    if any(p.cause in _NEED_GUIDES for p in analysis.problems) and not corrections.eye_corners:
        tip = corrections.nose_tip or tip
        guided = replace(corrections, nose_tip=tip, eye_corners=(right_eye, left_eye))
        analysis = resumer.analyse(scan, in_mm, guided)
    face = Face.of(analysis)
    return replace(
        face,
        true_size=bool(arrays["true_size"]),
        corrections=corrections if analysis.corrections != corrections else face.corrections,
        patch_mm=arrays.get("patch_mm", face.patch_mm[:0]),
        ambiguous=face.ambiguous or bool(arrays.get("ambiguous", False)),
        fingerprint=analysis_fingerprint(settings),
        texture=arrays.get("texture"),
    )


def _corrections_in(arrays: Mapping[str, np.ndarray]) -> Corrections:
    """Read a face's corrections. The first release stored only their result, which is pinned."""
    if "corrections" in arrays:
        return Corrections.from_json(arrays["corrections"].item())
    petals_mm, (centre_mm, petal_mm) = arrays["keypoints_mm"][1:], arrays["radii_mm"].tolist()
    found = {n: point for n, point in enumerate(petals_mm.tolist(), 2) if np.isfinite(point).all()}
    depth_mm = round(-float(np.median([z for *_, z in found.values()])), 2) if found else None
    return Corrections(
        nose_tip=(0.0, 0.0, 0.0),
        nudge_deg=angles_of(rotation_in(arrays["from_model"])),
        keypoints=tuple(
            (n, (x, y)) for n, (x, y, z) in found.items() if abs(z + (depth_mm or 0)) > 0.02
        ),
        iso_depth_mm=depth_mm,
        centre_radius_mm=centre_mm,
        petal_radius_mm=petal_mm,
        made_under=Settings().pose_method,
    )
