from dataclasses import replace

import numpy as np
import pytest

from faceviewer import CannotMatchError, Face, Settings, analyse
from faceviewer.features.geodesics import geodesic_matrix
from faceviewer.matching.function import get_matcher
from faceviewer.matching.geodesic import cut_surface
from faceviewer.matching.recogniser import Recogniser
from faceviewer.model.face_model import load_model
from tests.people import scan_of

SETTINGS = Settings(matcher="geodesic")


def test_people_are_ranked_first_laughing_in_profile_and_at_another_size(face_of):
    describe = get_matcher(SETTINGS).describe
    recogniser = Recogniser(SETTINGS, [describe(face_of(n)) for n in range(8)], [*"01234567"])
    scan = scan_of(3, 1)
    probes = {
        "5": face_of(5, 2, expression="laugh"),
        "2": face_of(2, 1, yaw_deg=-75),
        "3": Face.of(analyse(replace(scan, points=scan.points * 1.15))),
    }
    found = [recogniser.identify(describe(face)) for face in probes.values()]
    assert [each.candidates[0].subject for each in found] == [*probes]
    assert found[2].match == "3"


def test_the_way_from_nose_to_chin_goes_round_the_mouth_open_or_shut(face_of):
    places, along, straight = np.array([(36, 26), (50, 26)]), [], []
    for face in (face_of(5), face_of(5, 2, expression="laugh")):
        surface = cut_surface(face, load_model())
        along.append(geodesic_matrix(surface, places, 2)[0, 1])
        straight.append(np.linalg.norm(np.subtract(*surface[*places.T])))
    assert along[0] > 1.4 * straight[0]
    assert abs(along[1] / along[0] - 1) < straight[1] / straight[0] - 1


def test_the_models_guesses_are_not_compared(face_of):
    face, measure = face_of(3), get_matcher(SETTINGS).measure
    x, y, _ = load_model().mean_mm.T

    def known_without(hidden):
        lengths = measure(replace(face, offsets_mm=np.where(hidden, np.nan, face.offsets_mm)))
        return np.isfinite(lengths["lengths"]).mean()

    assert known_without(x > 30) > 0.7  # half, but for the other side's standing in
    assert known_without(y < -20) < 0.6
    with pytest.raises(CannotMatchError, match="Too little skin"):
        known_without(np.hypot(x, y) > 20)
