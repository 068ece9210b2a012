from dataclasses import replace

import numpy as np
import pytest

from faceviewer import CannotMatchError, Face, Settings, analyse
from faceviewer.analysis.disturb import Disturbance, disturb
from faceviewer.core.geometry import angle_between_deg, angles_of, turn
from faceviewer.core.registry import MATCHERS
from faceviewer.matching.function import get_matcher
from faceviewer.matching.matcher import Scores
from faceviewer.matching.recogniser import Recogniser
from faceviewer.pipeline.stored import face_under
from tests.people import NOSE_TIP_MM, scan_of

PEOPLE, STRANGERS = 8, 4


def searches(enrolled, probes, **choices):
    settings = Settings(**choices)
    describe = get_matcher(settings).describe
    templates = [describe(face) for _, face in enrolled]
    recogniser = Recogniser(settings, templates, [name for name, _ in enrolled])
    return [recogniser.identify(describe(probe)) for probe in probes]


def search(enrolled, probe, **choices):
    return searches(enrolled, [probe], **choices)[0]


@pytest.fixture
def gallery(face_of):
    return [(str(person), face_of(person)) for person in range(PEOPLE)]


@pytest.mark.parametrize(
    "choices",
    [
        *({"matcher": name} for name in MATCHERS.built_in),
        *({"matcher": "region", "region_fusion": way} for way in ("product", "borda")),
        *({"matcher": "ssd", "kernel": kernel} for kernel in ("gaussian", "linear")),
    ],
    ids=str,
)
def test_every_matcher_names_members_and_no_stranger(gallery, face_of, choices):
    probes = [face_of(person, 1, yaw_deg=12) for person in range(PEOPLE + STRANGERS)]
    found = searches(gallery, probes, **choices)
    for (name, _), member in zip(gallery, found, strict=False):
        distances = [candidate.distance for candidate in member.candidates]
        assert member.candidates[0].subject == name
        assert distances == sorted(distances)
        assert len(distances) == PEOPLE
    is_blunt = choices.get("kernel") == "gaussian"
    assert sum(member.match is not None for member in found[:PEOPLE]) >= (
        3 if is_blunt else PEOPLE - 2
    )
    assert [stranger.match for stranger in found[PEOPLE:]] == [None] * STRANGERS


def test_a_face_is_registered_as_it_was_posed_and_fitted_as_its_own(face_of):
    turned = [face_of(person, 1, yaw_deg=12) for person in range(PEOPLE)]
    errors_deg = [angles_of(face.rotation @ turn(12)) for face in turned]
    assert np.abs(np.mean(errors_deg, axis=0)).max() < 1.5  # each face leans its own way
    assert max(face.confidence.fit_mm for face in turned) < 0.5


@pytest.mark.parametrize("name", MATCHERS.built_in)
def test_every_matcher_explains_that_another_person_differs_more(face_of, name):
    matcher, probe = get_matcher(Settings(matcher=name)), face_of(3, 1, yaw_deg=12)
    own, other = (matcher.explain(probe, face_of(person)) for person in (3, 4))
    assert own.difference_mm.shape == probe.depth.z_mm.shape
    assert np.nanstd(own.difference_mm) < np.nanstd(other.difference_mm)
    assert len(own.regions_mm) >= 6


def test_the_explanation_shows_where_a_swelling_is(face_of):
    scan = scan_of(3)
    apart = np.linalg.norm((scan.points - NOSE_TIP_MM)[:, :2] - (42, -6), axis=1)
    swollen = replace(
        scan, points=scan.points + np.outer(3 * np.exp(-((apart / 14) ** 2)), (0, 0, 1))
    )
    regions = get_matcher(Settings()).explain(Face.of(analyse(swollen)), face_of(3)).regions_mm
    assert max(regions, key=regions.get) == "Left cheek"


@pytest.mark.parametrize("sitting", [{"expression": "laugh"}, {"pitch_deg": 30}, {"yaw_deg": 45}])
def test_the_default_names_people_through_expression_and_pose(gallery, face_of, sitting):
    assert search(gallery, face_of(5, 2, **sitting)).match == "5"


@pytest.mark.parametrize("cover", ["mouth", "eyes", "half", "nose"])
def test_a_mask_is_not_taken_for_skin(gallery, cover):
    bare = analyse(scan_of(4, 1, yaw_deg=10))
    masked = analyse(disturb(bare, Disturbance(cover=cover)).scan)
    assert angle_between_deg(masked.registration.transform, bare.registration.transform) < 2
    assert search(gallery, Face.of(masked)).match == "4"


def test_a_profile_is_fitted_as_closely_as_a_whole_face(gallery, face_of):
    profile = face_of(2, 1, yaw_deg=-75)
    assert profile.confidence.fit_mm < 2 * face_of(2).confidence.fit_mm
    assert search(gallery, profile).match == "2"


def test_one_profile_matches_the_other(face_of):
    lefts = [(str(person), face_of(person, yaw_deg=75)) for person in range(4)]
    assert search(lefts, face_of(2, 1, yaw_deg=-75)).candidates[0].subject == "2"


def test_a_gallery_of_one_names_its_person_and_no_other(gallery, face_of):
    assert search(gallery[3:4], face_of(3, 1, yaw_deg=12)).match == "3"
    assert [search(gallery[3:4], face_of(other)).match for other in (2, 20, 21)] == [None] * 3


def test_a_second_scan_can_only_bring_its_person_nearer(gallery, face_of):
    probe = face_of(5, 2, expression="laugh")
    one = search(gallery, probe)
    two = search([*gallery, ("5", face_of(5, 3, expression="laugh"))], probe)
    assert two.candidates[0].distance <= one.candidates[0].distance
    assert len(two.candidates) == PEOPLE


def test_a_doubtful_scan_names_nobody(gallery, face_of):
    found = search(gallery, replace(face_of(3, 1, yaw_deg=12), doubtful=True))
    assert (found.candidates[0].subject, found.match) == ("3", None)


def test_one_face_under_two_names_names_neither(gallery, face_of):
    assert search([*gallery, ("twin", face_of(3))], face_of(3, 1, yaw_deg=12)).match is None


def test_fitted_identities_leave_size_out(gallery):
    scan = scan_of(3, 1)
    larger = Face.of(analyse(replace(scan, points=scan.points * 1.15)))
    assert search(gallery, larger, matcher="statistical").match == "3"


def test_ssd_exposes_its_parts_and_vote(gallery, face_of):
    scores = search(gallery, face_of(3, 1, yaw_deg=12), matcher="ssd").scores
    assert [name.split("/")[0] for name in scores.parts] == ["classifier"] * 4 + ["region"] * 9
    assert (list(scores.votes.values()), scores.majority) == (["3"] * 4, "3")


@pytest.mark.parametrize("name", ["ssd", "ssd-fixed", "pca"])
def test_a_matcher_that_learns_refuses_one_person(gallery, name):
    with pytest.raises(CannotMatchError, match="at least"):
        search(gallery[:1], gallery[0][1], matcher=name)


def test_a_face_is_rebuilt_from_what_lasts(gallery):
    rebuilt = face_under(gallery[2][1], Settings(pixel_mm=1.5))
    assert rebuilt.depth.pixel_mm == 1.5
    assert rebuilt.fingerprint != gallery[2][1].fingerprint
    itself, again = (search(gallery, face).candidates[0] for face in (gallery[2][1], rebuilt))
    assert (again.subject, again.distance) == ("2", pytest.approx(itself.distance, abs=0.05))


def test_a_probe_far_from_everyone_is_named_only_on_a_clear_lead_at_a_rare_distance(gallery):
    settings = Settings(matcher="region")
    templates = [get_matcher(settings).describe(face) for _, face in gallery]
    recogniser = Recogniser(settings, templates, [name for name, _ in gallery])
    search, pair = recogniser.limits
    near = (search + pair) / 2

    def match(*distances):
        row = np.pad(distances, (0, PEOPLE - len(distances)), "edge")
        return recogniser.decide(templates[0], Scores(row)).match

    assert match(near, 3 * near) == "0"
    assert match(near, 1.2 * near) is None
    assert match(near, 1.05 * near, 5 * near) is None
    assert match(1.01 * pair, 10 * pair) is None  # the only enrolled person of the probe's kind


def test_fitted_identities_name_nobody_from_among_lookalikes(gallery):
    settings = Settings(matcher="statistical")
    templates = [get_matcher(settings).describe(face) for _, face in gallery]
    recogniser = Recogniser(settings, templates, [name for name, _ in gallery])
    for others, match in ((1.15, None), (3, "0")):
        row = 0.9 * recogniser.threshold * np.array([1] + [others] * (PEOPLE - 1))
        assert recogniser.decide(templates[0], Scores(row)).match == match
