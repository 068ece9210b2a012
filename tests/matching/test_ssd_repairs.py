from dataclasses import replace

import numpy as np
import pytest

from faceviewer import PRESETS, Face, Scan, Settings, analyse
from faceviewer.features.depth import Cell
from faceviewer.matching.function import get_matcher
from faceviewer.matching.recogniser import Recogniser
from faceviewer.matching.region_model import RegionModel, usual_keypoints
from faceviewer.model.face_model import load_model
from tests.people import NOSE_TIP_MM, scan_of

SSD = Settings(matcher="ssd")


def with_hole(face, filled_mm):
    x, y, _ = np.moveaxis(face.depth.points_mm, -1, 0)
    hole = np.hypot(x, y - 14) < 7
    z_mm, cells = face.depth.z_mm + filled_mm * hole, np.where(hole, Cell.FILLED, face.depth.cells)
    return replace(face, depth=replace(face.depth, z_mm=z_mm, cells=cells))


def test_filled_in_depth_has_no_say(face_of):
    measure = get_matcher(SSD).measure
    whole, level, sunk = (
        measure(face)["R1"] for face in (face_of(3), *(with_hole(face_of(3), z) for z in (0, -5)))
    )
    assert np.array_equal(level, sunk)
    assert 0 < np.abs(sunk - whole).max() < 1.5
    literal = get_matcher(replace(SSD, measured_cells="off")).measure
    assert np.abs(literal(with_hole(face_of(3), -5))["R1"] - whole).max() > 4


def test_a_stray_keypoint_moves_its_region_less_than_half_as_far(face_of):
    face, centres_mm = face_of(3), get_matcher(SSD).centres_mm
    moved, lost = face.keypoints_mm.copy(), face.keypoints_mm.copy()
    moved[1, 0] += 4
    lost[[1, 3]] = np.nan
    for keypoints_mm, limit_mm in ((moved, 2), (lost, 6)):
        shifts = centres_mm(replace(face, keypoints_mm=keypoints_mm)) - centres_mm(face)
        assert 0 < np.abs(shifts).max() < limit_mm


def test_training_copies_move_the_lip_more_than_the_bridge():
    model = load_model()
    bridge, lip = (RegionModel(model, 4, np.array([0.0, y]), 12) for y in (30, -32))
    spreads = []
    for region in (bridge, lip):
        copies = region.varied(region.mean_mm[None], 200, np.zeros(1))
        assert np.array_equal(copies[0, 0], region.mean_mm)
        spreads.append(copies.std(axis=0).mean())
    assert spreads[1] > spreads[0] > 0.5


def test_usual_keypoints_are_symmetric_and_spread_with_depth():
    shallow, deep = (usual_keypoints(load_model(), depth_mm) for depth_mm in (6, 12))
    assert deep[[1, 2, 8]] == pytest.approx(deep[[5, 4, 6]] * (-1, 1), abs=0.6)
    assert (np.hypot(*deep[1:].T) > np.hypot(*shallow[1:].T)).all()


@pytest.mark.parametrize("radius_mm", [5, 40])
def test_regions_of_any_size_are_measured(radius_mm):
    settings = replace(SSD, centre_radius_mm=1.5 * radius_mm, petal_radius_mm=radius_mm)
    template = get_matcher(settings).measure(Face.of(analyse(scan_of(3), settings)))
    assert all(np.isfinite(square).all() for square in template.values())


def test_a_nostril_seen_through_a_gap_in_the_ridge_is_not_taken_for_skin():
    points = scan_of(3).points - NOSE_TIP_MM
    points[np.hypot(points[:, 0] - 3, points[:, 1] - 10) < 5, 2] -= 10
    for choice, is_measured in (("on", False), ("off", True)):
        depth = analyse(Scan(points), Settings(measured_cells=choice)).depth
        assert depth.is_measured(np.array([3, 10])) == is_measured


def test_the_variance_preset_recognises_tilted_and_laughing_heads():
    settings = PRESETS["variance"]

    def template(*who, **options):
        return get_matcher(settings).describe(Face.of(analyse(scan_of(*who, **options), settings)))

    recogniser = Recogniser(settings, [template(person) for person in range(8)], list("01234567"))
    for sitting in ({"pitch_deg": 35}, {"pitch_deg": -35}, {"expression": "laugh"}):
        found = [recogniser.identify(template(person, 1, **sitting)) for person in (1, 5, 9)]
        assert [each.candidates[0].subject for each in found[:2]] == ["1", "5"]
        assert found[2].match is None
