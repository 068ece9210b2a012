"""Problems sorted by cause, and the changes that are offered for them."""

import numpy as np
import pytest

from faceviewer.analysis.comparison import compare_registrations, preset_of
from faceviewer.analysis.diagnosis import diagnose
from faceviewer.analysis.remedies import find_remedies
from faceviewer.analysis.stages import analyse_scan
from faceviewer.core.corrections import Corrections
from faceviewer.core.errors import FaceviewerError
from faceviewer.core.problems import Cause
from faceviewer.core.scan import Scan
from faceviewer.core.settings import PRESETS, Settings
from faceviewer.model.synthetic import synthetic_scan

GASH = [(x, 2 - x / 9, 5 + x / 4) for x in range(20, 80, 6)]


def remedies(analysis):
    return {r.text: r for each in diagnose(analysis) for r in find_remedies(analysis, each)}


def test_half_a_face_is_one_cause_that_no_contour_mends():
    points = synthetic_scan(3).points
    half = analyse_scan(Scan(points[points[:, 0] < points[points[:, 2].argmax(), 0] + 2]))
    (diagnosis,) = diagnose(half)
    assert diagnosis.cause is Cause.PARTIAL_FACE
    assert Cause.MIRRORED_KEYPOINT in diagnosis.causes
    assert not remedies(half)


@pytest.mark.parametrize(
    ("corrections", "text"),
    [
        (Corrections(keypoints=((2, (300.0, 0.0)),)), "Reset c2"),
        (Corrections(iso_depth_mm=80.0), "Reset the contour's depth"),
        (Corrections(nudge_deg=(25.0, 0.0, 0.0)), "Reset the pose"),
    ],
)
def test_a_harmful_correction_is_offered_for_reset(corrections, text):
    harmed = analyse_scan(synthetic_scan(3), corrections=corrections)
    assert list(remedies(harmed)) == [text]
    assert not remedies(harmed)[text].tried_on(harmed).problems


def test_a_smaller_radius_brings_a_region_back_onto_the_scan():
    points = synthetic_scan(3).points
    x, y, _ = (points - points[points[:, 2].argmax()]).T
    moat = (np.hypot(x, y) > 18) & (np.hypot(x, y) < 56) & (x > -10)
    wide = analyse_scan(Scan(points[~moat]), Settings(iso_depth_mm=5, petal_radius_mm=40))
    assert Cause.REGION_OFF_SCAN in [problem.cause for problem in wide.problems]
    ((text, remedy),) = remedies(wide).items()
    assert text.endswith("mm petal radius")
    assert min(region.measured_share for region in remedy.tried_on(wide).regions) >= 0.5


def test_nothing_is_offered_for_a_few_points():
    assert not remedies(analyse_scan(Scan(np.eye(3))))


def test_a_registration_is_compared_by_its_presets_name():
    analysis = analyse_scan(synthetic_scan(3), Settings(units="mm"))
    for name in PRESETS:
        other = compare_registrations(analysis, name).other.settings
        assert (preset_of(other), other.units) == (name, "mm")
    assert preset_of(Settings(registration="variance", ridge_roll="on")) is None
    with pytest.raises(FaceviewerError, match="default, variance, paper"):
        compare_registrations(analysis, "surface")
