"""The matchers that read colour, and what they may store."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from PIL import Image

import faceviewer as fv
from faceviewer.core.folders import cache_folder
from faceviewer.core.geometry import apply
from faceviewer.core.scan import Texture
from faceviewer.features.texture import UNSEEN, in_picture
from faceviewer.io.ply import write_ply
from faceviewer.matching import multimodal
from faceviewer.matching.function import get_matcher
from faceviewer.matching.recogniser import Recogniser
from faceviewer.pipeline import batch, source
from tests.people import NOSE_TIP_MM, markings, painted, scan_of

MULTIMODAL, TEXTURE = fv.Settings(matcher="multimodal"), fv.Settings(matcher="texture")
PEOPLE = range(5)
either = pytest.mark.parametrize("settings", [MULTIMODAL, TEXTURE], ids=lambda s: s.matcher)


@cache
def analysis_of(person, sitting=0, yaw_deg=0):
    return fv.analyse(scan_of(person, sitting, yaw_deg=yaw_deg), MULTIMODAL)


def face_with(analysis, **colour):
    return fv.Face.of(replace(analysis, scan=replace(analysis.scan, **colour)))


def template_of(person, sitting=0, yaw_deg=0, *, skin=None, light=lambda levels, x: levels):
    """Describe a scan with the markings of `skin`: by default its own, and False for none."""
    analysis, colours = analysis_of(person, sitting, yaw_deg), None
    if skin is not False:
        levels = painted(analysis.scan, person if skin is None else skin, yaw_deg).colours
        colours = light(levels, analysis.scan.points[:, :1]).astype(np.uint8)
    return get_matcher(MULTIMODAL).describe(face_with(analysis, colours=colours))


@cache
def enrolled(person):
    return template_of(person)


def search(probe, settings=MULTIMODAL, gallery=None):
    gallery = gallery or [enrolled(person) for person in PEOPLE]
    return Recogniser(settings, gallery, [*map(str, range(len(gallery)))]).identify(probe)


def expected_picture(analysis, person):
    fit = analysis.registration.fit
    cells = apply(np.linalg.inv(fit.transform), in_picture(fit.shape_mm).reshape(-1, 3))
    return markings((cells - NOSE_TIP_MM)[:, :2], person).reshape(75, 72).astype(float)


@pytest.mark.parametrize("kind", ["vertex colours", "point cloud", "texture", "16-bit texture"])
def test_each_kind_of_colour_unwraps_to_the_skin_that_was_painted(kind, tmp_path):
    analysis = analysis_of(0)
    scan, expected = painted(analysis.scan, 0), expected_picture(analysis, 0)
    colour = {"colours": scan.colours}
    if kind == "point cloud":
        colour["triangles"] = scan.triangles[:0]
    elif kind.endswith("texture"):
        x, y = np.meshgrid(np.arange(-127.5, 128), np.arange(127.5, -128, -1))
        levels = markings(np.column_stack([x.ravel(), y.ravel()]), 0).reshape(x.shape)
        linear = (40_000 * (levels / 255) ** 2.2).astype(np.uint16)
        Image.fromarray(levels if kind == "texture" else linear).save(tmp_path / "skin.png")
        uv, numbers = scan.points[:, :2] / 256 + 0.5, np.zeros(len(scan.triangles), int)
        colour = {"texture": Texture(uv, scan.triangles, numbers, (tmp_path / "skin.png",))}
    picture = face_with(analysis, **colour).texture
    seen = picture != UNSEEN
    gain = np.median(expected[seen] / picture[seen]) if kind == "16-bit texture" else 1
    assert seen.mean() > 0.85
    assert np.abs(gain * picture - expected)[seen].mean() < 2


def test_pose_drops_out_of_the_picture():
    frontal, turned = enrolled(1)["picture"], template_of(1, 1, 25)["picture"]
    both = (frontal != UNSEEN) & (turned != UNSEEN)
    assert np.corrcoef(frontal[both], turned[both])[0, 1] > 0.8


@either
def test_a_member_is_named_in_another_pose_and_light_and_a_stranger_is_not(settings):
    def dim_from_one_side(levels, x):
        return 150 * (levels / 255) ** 1.6 * (1 + x / 200).clip(0.3, 1.6)

    found = search(template_of(1, 1, 25, light=dim_from_one_side), settings)
    assert (found.match, found.remark) == ("1", "")
    assert search(template_of(9), settings).match is None


def test_the_picture_adds_evidence_to_the_shape():
    probe = template_of(1, 1, 25)
    assert search(probe).likelihood_ratio > 100 * search(probe, fv.Settings()).likelihood_ratio


@either
def test_a_members_picture_on_a_strangers_face_gets_no_name(settings):
    assert search(template_of(9, skin=2), settings).match is None


def test_texture_ranks_by_the_picture_alone_and_says_why_it_gives_no_name():
    found = search(template_of(9, skin=2), TEXTURE)
    assert (found.candidates[0].subject, found.verdict) == ("2", multimodal.OTHER_SHAPE)


@pytest.mark.parametrize(("radius_mm", "is_marked"), [(1e6, False), (1e6, True), (90, True)])
def test_a_printed_picture_gets_no_name_even_if_bent_and_marked(radius_mm, is_marked):
    scan = painted(scan_of(2), 2)
    x, y, _ = scan.points.T
    x = x.clip(-0.99 * radius_mm, 0.99 * radius_mm)
    z = np.sqrt(radius_mm**2 - x**2) - radius_mm + NOSE_TIP_MM[2]
    sheet = replace(scan, points=np.column_stack([x, y, z]), units="mm")
    eyes = [tuple(sheet.points[np.hypot(x - side, y - 34).argmin()]) for side in (-45, 45)]
    marks = {"nose_tip": tuple(NOSE_TIP_MM), "eye_corners": tuple(eyes)} if is_marked else {}
    analysis = fv.analyse(sheet, MULTIMODAL, fv.Corrections(**marks))
    assert analysis.status != "ok"
    if analysis.status != "failed":
        probe = get_matcher(MULTIMODAL).describe(fv.Face.of(analysis))
        assert [search(probe, each).match for each in (MULTIMODAL, TEXTURE)] == [None, None]


@either
def test_without_pictures_to_weigh_it_is_the_default_matcher_and_says_so(settings):
    bare = [template_of(person, skin=False) for person in PEOPLE]
    for probe, gallery, remark in (
        (template_of(1, 1, 25, skin=False), None, multimodal.NO_COLOUR),
        (
            template_of(1, 1, 25, light=lambda levels, x: 0 * levels + 99),
            None,
            multimodal.NO_COLOUR,
        ),
        (template_of(1, 1, 25), bare, multimodal.NONE_ENROLLED),
        (template_of(1, 1, 25), [enrolled(0), enrolled(1)], multimodal.NOT_WEIGHED),
    ):
        found, by_shape = search(probe, settings, gallery), search(probe, fv.Settings(), gallery)
        assert (found.match, found.candidates) == ("1", by_shape.candidates)
        assert found.verdict == f"{by_shape.verdict} {remark}"


def test_being_the_only_one_from_another_camera_draws_no_strangers():
    def negative(levels, x):
        return 255 - levels

    gallery = [template_of(0, light=negative), *map(enrolled, PEOPLE[1:])]
    found = search(template_of(9, light=negative), TEXTURE, gallery)
    assert found.likelihood_ratio < 10


def test_a_scan_that_is_left_out_is_no_part_of_the_cohort():
    gallery, probe = [enrolled(person) for person in PEOPLE], enrolled(1)
    recogniser = Recogniser(TEXTURE, gallery, [*map(str, PEOPLE)])
    found = recogniser.decide(probe, recogniser.compare(probe), skip=[1])
    fewer = search(probe, TEXTURE, gallery[:1] + gallery[2:])
    assert np.log(found.likelihood_ratio) == pytest.approx(np.log(fewer.likelihood_ratio), abs=1)


def test_leads_are_in_standard_deviations_of_the_other_people():
    logs = np.array([-1.0, 0.1, -0.1, 0.0, 0.0, np.inf])
    found = multimodal.leads(np.exp(logs), np.array([0, 1, 1, 2, 3, 4]))
    assert found[0] == pytest.approx(1 / multimodal.STRANGER_SPREAD / np.sqrt(1 + 1 / 3))
    assert np.isnan(found[5])


def holds_picture(*paths):
    files = (file for path in paths for file in (path, *path.rglob("*")) if file.is_file())
    return any(name in file.read_bytes() for file in files for name in (b'"texture"', b'"picture"'))


def save(path, person, skin):
    scan = painted(scan_of(person), skin)
    path.parent.mkdir(parents=True, exist_ok=True)
    write_ply(path, scan)


def test_a_picture_is_stored_only_once_such_a_matcher_is_chosen(tmp_path):
    scan, gallery = tmp_path / "scans" / "one" / "a.ply", tmp_path / "people.gallery"
    save(scan, 0, skin=0)
    fv.clear_cache()

    def enrol(settings):
        return fv.enroll(gallery, [fv.LabelledScan(scan, "One")], settings)[0].outcome

    assert enrol(fv.Settings()) == "added"
    assert fv.open_gallery(gallery, MULTIMODAL).face(0).texture is None
    assert not holds_picture(gallery, cache_folder())

    assert [enrol(MULTIMODAL), enrol(MULTIMODAL), enrol(fv.Settings())] == [
        "updated",
        "known",
        "known",
    ]
    assert holds_picture(gallery) and holds_picture(cache_folder())
    kept = fv.open_gallery(gallery, MULTIMODAL).face(0).texture
    finer = fv.open_gallery(gallery, replace(MULTIMODAL, smoothing_mm=2)).face(0).texture
    assert np.array_equal(kept, finer)

    save(scan, 0, skin=1)  # the same points, so only the colour tells the cache that it changed
    assert enrol(MULTIMODAL) == "updated"
    fv.GalleryFile(gallery).remove_person("One")
    assert not holds_picture(gallery, cache_folder())


def test_an_evaluation_counts_the_scans_that_fell_back_to_shape(tmp_path):
    for person in range(3):
        save(tmp_path / "gallery" / f"p{person}" / "a.ply", person, skin=person)
    write_ply(tmp_path / "probes" / "p1" / "b.ply", scan_of(1, 1))
    experiment = fv.plan_experiment(tmp_path / "gallery", tmp_path / "probes")
    (run,) = fv.run_study(experiment, ["multimodal"]).evaluations
    assert run.rank1 == 1
    assert "Probes with no colour, compared by shape alone: 1 of 1." in run.notes


@pytest.mark.parametrize("picture", ["skin.png", "maps/skin.png"])
def test_the_cache_notices_a_changed_picture_beside_an_unchanged_scan(
    picture, tmp_path, monkeypatch
):
    monkeypatch.setattr(batch, "SETTLED_S", 0)
    scan, path = scan_of(0), tmp_path / "a.obj"
    (tmp_path / "maps").mkdir()
    (tmp_path / "a.mtl").write_text(f"newmtl skin\nmap_Kd {picture}\n")
    with path.open("w") as file:
        file.write("mtllib a.mtl\nusemtl skin\n")
        np.savetxt(file, scan.points, "v %.2f %.2f %.2f")
        np.savetxt(file, scan.points[:, :2] / 256 + 0.5, "vt %.4f %.4f")
        np.savetxt(file, np.repeat(scan.triangles + 1, 2, axis=1), "f %d/%d %d/%d %d/%d")

    def brightness():
        (result,) = fv.analyse_files([path], MULTIMODAL, faces=True)
        return np.median(result.face.texture)

    for level in (80, 200):
        noise = np.random.default_rng(0).integers(-30, 30, (64, 64))
        Image.fromarray((level + noise).astype(np.uint8)).save(tmp_path / picture)
        assert brightness() == pytest.approx(level, abs=5)
    if picture == "skin.png":
        monkeypatch.setattr(source, "read_scan", None)  # the next answer needs no reading
        assert brightness() == pytest.approx(200, abs=5)
