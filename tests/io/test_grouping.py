import os

import numpy as np
import pytest

from faceviewer.core.errors import FaceviewerError
from faceviewer.datasets.databases import apply_split, standard_splits
from faceviewer.datasets.finding import find_scans
from faceviewer.datasets.grouping import group_scans
from faceviewer.datasets.labels import UnclearSubjectsError
from faceviewer.datasets.manifest import write_manifest
from faceviewer.evaluation.protocols import plan_experiment
from faceviewer.io.atomic import WouldOverwriteError
from tests.io import samples

GAVAB = "frontal1 frontal2 arriba abajo derecha izquierda sonrisa risa gesto"


@pytest.fixture
def folder(save, tmp_path):
    def make(names):
        for name in names.split():
            save(name)
        return tmp_path

    return make


def subjects(grouping):
    return [scan.subject for scan in grouping.scans]


def names(grouping, role):
    return [scan.path.name for scan in grouping.with_role(role)]


def test_side_files_and_hidden_files_are_skipped(folder, save):
    root = folder("b10.PLY b2.obj b2.mtl b2.png ._b2.obj .old/a.ply __MACOSX/a.ply notes.txt a.gz")
    cloud = np.random.default_rng(0).normal(size=(1500, 3))
    save("cloud.csv", "x;y;z\n" + samples.lines("%f;%f;%f", cloud))
    save("cloud.npy", samples.npy(cloud))
    save("picture.npy", samples.npy(np.zeros((50, 50, 3), np.uint8)))
    save("landmarks.csv", "x,y,z\n" + samples.lines("%f,%f,%f", cloud[:68]))
    save("truth.csv", "file,yaw,pitch,roll\n" + samples.lines("a.ply,%f,%f,%f", cloud))
    save("depth/intrinsics.json")
    save("depth/0.png", samples.picture(np.ones((4, 4), np.uint16)))
    save("depth/0_colour.png", samples.picture(np.ones((4, 4, 3), np.uint8)))
    found = find_scans([root, root / "depth/../b2.obj"])
    assert [path.name for path in found] == ["b2.obj", "b10.PLY", "cloud.csv", "cloud.npy", "0.png"]


@pytest.mark.skipif(os.name == "nt", reason="links need a privilege on Windows")
def test_a_loop_of_links_ends(folder):
    root = folder("a/1.ply")
    (root / "a/again").symlink_to(root)
    assert find_scans(root) == [root / "a/1.ply"]


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ("ada.ply bo/1.ply bo/2.ply study/cy/1.ply", "ada bo bo cy"),
        ("gallery/ada/1.ply probes/ada/1.ply", "ada ada"),
        ("gallery/ada.ply gallery/bo.ply probes/ada.ply", "ada bo ada"),
        ("leeds/01/a.ply york/01/a.ply york/02/a.ply", "leeds/01 york/01 02"),
        ("ada/session1/a.ply ada/session2/a.ply bo/session1/a.ply", "ada ada bo"),
        ("ada/001-002.ply bo/001-002.ply", "ada bo"),
    ],
)
def test_subjects_come_from_folders(files, expected, folder):
    grouping = group_scans(folder(files))
    assert (subjects(grouping), grouping.scheme) == (expected.split(), "folders")


def subject_or_refusal(path, given):
    try:
        return next(scan.subject for scan in group_scans(given).scans if scan.path == path)
    except UnclearSubjectsError:
        return None


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ("a/scan1.ply b/scan1.ply", "a b"),
        ("ada/front.ply ada/left_30.ply ada/ada_2.ply ada/odd.ply", "ada ada ada ada"),
        ("leeds/01/scan.ply york/01/scan.ply", "leeds/01 york/01"),
        ("people/ada.ply people/bo.ply", "ada bo"),
        ("gallery/007.ply gallery/008.ply probes/007/odd.ply", "007 008 007"),
        ("study/s01/monday.ply study/s01/visit2/mesh/1.ply", "s01 s01"),
        ("day1/ada/smile.ply day2/ada/smile.ply", "ada ada"),
        ("gallery/cy/up.ply probes/easy/cy/up.ply probes/hard/cy/up.ply", "cy cy cy"),
        (
            "gallery/leeds/cy/up.ply gallery/york/cy/up.ply probes/york/cy/up.ply",
            "leeds/cy york/cy york/cy",
        ),
    ],
)
def test_a_file_has_one_subject_however_it_is_reached(files, expected, folder):
    root = folder(files)
    for name, subject in zip(files.split(), expected.split(), strict=True):
        path = root / name
        ways = [way for way in (path, *path.parents) if way.is_relative_to(root)]
        assert {subject_or_refusal(path, way) for way in [*ways, list(root.iterdir())]} == {subject}


@pytest.mark.parametrize(
    ("files", "given", "subject"),
    [
        ("ada/monday.ply ada/friday.ply bo/sunday.ply", ".", "ada"),
        ("team/ada.ply team/bo.ply", "team", "ada"),
        ("ada/1.ply ada/2.ply", ".", "ada"),
        ("ada/scans/1.ply ada/scans/2.ply bo/scans/1.ply", ".", "ada"),
        ("leeds/s01.ply york/s02.ply", "leeds", "s01"),
    ],
)
def test_a_folder_with_two_readings_gets_one_or_a_refusal(files, given, subject, folder):
    root = folder(files)
    path = root / files.split()[0]
    assert subject_or_refusal(path, root / given) == subject
    assert {subject_or_refusal(path, way) for way in (path, path.parent, root)} == {subject, None}


def test_namesakes_in_two_places_are_neither_merged_nor_split_unasked(folder):
    root = folder("leeds/ada/up.ply york/ada/up.ply")
    for given in (root, [root / "leeds", root / "york"]):
        with pytest.raises(UnclearSubjectsError, match="one ada, or of two") as refusal:
            group_scans(given)
        assert subjects(refusal.value.guess) == ["ada (1)", "ada (2)"]
    assert subjects(group_scans(root, "Ada")) == ["Ada", "Ada"]
    plan = plan_experiment(root / "leeds", root / "york")
    assert plan.gallery[0].subject == plan.probes[0].subject == "ada"


def test_probes_are_not_all_made_strangers_by_their_folder(folder):
    root = folder("indoors/01/up.ply outdoors/01/up.ply")
    with pytest.raises(FaceviewerError, match="outdoors/01 is the gallery's indoors/01"):
        plan_experiment(root / "indoors", root / "outdoors")


def test_a_given_subject_wins(folder):
    assert subjects(group_scans(folder("a/1.ply cara1_risa.wrl"), " Ada ")) == ["Ada", "Ada"]


def test_frgc(folder):
    grouping = group_scans(
        folder(
            "Fall2003range/09001d98.abs.gz Fall2003range/09001d98.abs Fall2003range/09001d99.ppm "
            "Spring2004range/09001d100.abs.gz Spring2003range/09001d12.abs"
        )
    )
    assert (grouping.scheme, set(subjects(grouping))) == ("FRGC", {"09001"})
    assert [names(grouping, role) for role in ("training", "gallery", "probe")] == [
        ["09001d12.abs"], ["09001d98.abs"], ["09001d100.abs.gz"],
    ]  # fmt: skip


def test_gavab_and_the_papers_protocol(folder):
    grouping = group_scans(
        folder(" ".join(f"cara{n}_{c}.wrl" for n in (1, 11) for c in GAVAB.split()))
    )
    assert list(grouping.by_subject()) == ["cara1", "cara11"]
    by_name = {scan.path.stem: scan.conditions for scan in grouping.scans}
    assert [by_name[f"cara1_{c}"]["expression"] for c in ("sonrisa", "risa")] == ["smile", "laugh"]
    assert {s.name: len(s.grouping.with_role("probe")) for s in standard_splits(grouping)} == {
        "standard": 16, "paper": 6, "no-profiles": 12, "first-neutral": 16,
    }  # fmt: skip
    paper = apply_split(grouping, "paper")
    assert names(paper, "gallery") == ["cara1_frontal1.wrl", "cara11_frontal1.wrl"]
    assert names(paper, "probe")[:3] == [f"cara1_{c}.wrl" for c in ("abajo", "arriba", "frontal2")]
    with pytest.raises(FaceviewerError, match="standard or paper"):
        apply_split(grouping, "mine")


def test_bosphorus(folder):
    codes = "CAU_A26A12lw_0 E_HAPPY_0 IGN_INV_0 N_N_0 N_N_1 O_EYE_0 YR_L45_0"
    grouping = group_scans(folder(" ".join(f"bs000/bs000_{code}.bnt" for code in codes.split())))
    assert names(grouping, "gallery") == ["bs000_N_N_0.bnt"]
    assert names(grouping, None) == ["bs000_IGN_INV_0.bnt"]
    assert len(apply_split(grouping, "expressions").with_role("probe")) == 3
    happy, covered, turned = (grouping.scans[i].conditions for i in (1, 5, 6))
    assert (happy["expression"], covered["occlusion"], turned["yaw"]) == ("happy", "eye", "-45")


def test_bu3dfe_takes_one_mesh_a_capture(folder):
    grouping = group_scans(
        folder(
            "F0001_NE00WH_RAW.wrl F0001_NE00WH_F3D.wrl F0001_HA03WH_RAW.wrl M0001_NE00AE_F3D.wrl"
        )
    )
    assert names(grouping, "gallery") == ["F0001_NE00WH_F3D.wrl", "M0001_NE00AE_F3D.wrl"]
    (probe,) = grouping.with_role("probe")
    assert (probe.conditions["expression"], probe.conditions["strength"]) == ("happiness", "3")
    assert "F0001_NE00WH_RAW.wrl" in grouping.notes[0]


def test_casia_and_texas_do_not_share_subjects(folder):
    root = folder(
        "c/002-001.wrl c/002-007.wrl t/Clean_0010_002_20050913115022_Range.png "
        "t/Clean_0009_002_20050912115022_Range.png t/Clean_0009_002_20050912115022_Portrait.png"
    )
    assert names(group_scans(root / "c"), "gallery") == ["002-001.wrl"]
    assert names(group_scans(root / "t"), "probe") == ["Clean_0010_002_20050913115022_Range.png"]
    with pytest.raises(UnclearSubjectsError, match="one 002, or of two"):
        group_scans(root)


def test_first_neutral_split(folder):
    grouping = group_scans(folder("a/angry.ply a/neutral10.ply a/neutral2.ply b/2.ply b/1.ply"))
    assert names(apply_split(grouping, "first-neutral"), "gallery") == ["neutral2.ply", "1.ply"]


@pytest.mark.parametrize(
    "text",
    [
        "file,subject,role,yaw\na/1.ply,007,gallery,\nb/1.ply,Şule,probe,-5\n",
        "\ufeffMy study\r\n\r\nYaw; Subject ID ;Path;Role;\r\n;007;a\\1.ply;Gallery;\r\n;;;;\r\n"
        "-5;Şule;./b/1.ply;PROBES;\r\n",
        'file\tsubject\trole\tyaw\n"a/1.ply"\t007\tgallery\nb/1.ply\tŞule\tprobe\t-5',
    ],
)
def test_a_manifest_labels_and_selects(text, folder, save):
    root = folder("a/1.ply b/1.ply c/1.ply")
    grouping = group_scans(root, manifest=save("list.csv", text))
    assert [(s.path, s.subject, s.role, s.conditions) for s in grouping.scans] == [
        (root / "a/1.ply", "007", "gallery", {}),
        (root / "b/1.ply", "Şule", "probe", {"yaw": "-5"}),
    ]
    assert str(root / "c/1.ply") in grouping.notes[0]


def test_a_manifest_serves_part_of_its_folder_and_keeps_missing_files(folder, save):
    root = folder("gallery/x/1.ply probes/x/1.ply")
    text = "file,subject\ngallery/x/1.ply,a\nprobes/x/1.ply,a\nprobes/x/gone.ply,a\n"
    manifest = save("truth.csv", text)
    assert names(group_scans(root / "probes", manifest=manifest), "probe") == ["1.ply", "gone.ply"]
    assert len(group_scans([], manifest=manifest).scans) == 3


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a/1.ply,Ada\n", "no header row with the columns file, subject"),
        ("file,subject\na/1.ply,\n", "line 2 has no subject"),
        ("file,subject\na/1.ply,Lovelace, Ada\n", "line 2 has more cells"),
        ("file,subject,role\na/1.ply,Ada,galery\n", "line 2 has the role 'galery'"),
        ("file,subject\na/1.ply,Ada\na/1.ply,Bo\n", "line 3 lists 1.ply again"),
        ("file,subject\nelsewhere/1.ply,Ada\n", "lists none of the scans"),
        ("file,subject\na/1.ply,Zoë\n".encode("cp1252"), "not UTF-8"),
    ],
)
def test_a_wrong_manifest_is_explained(text, cause, folder, save):
    with pytest.raises(FaceviewerError, match=cause):
        group_scans(folder("a/1.ply"), manifest=save("list.csv", text))


def test_a_corrected_grouping_is_saved_and_read_back(folder):
    root = folder("a/1.ply a/2.ply b/1.ply")
    first, second, third = find_scans(root)
    corrected = (
        group_scans(root)
        .with_subject([second], '=cmd|"Şule", 1')
        .with_role_set([first], "gallery")
        .without([third])
    )
    write_manifest(root / "list.csv", corrected)
    assert "'=cmd" in (root / "list.csv").read_text("utf-8")
    assert group_scans(root, manifest=root / "list.csv").scans == corrected.scans
    with pytest.raises(WouldOverwriteError):
        write_manifest(root / "list.csv", corrected)
    with pytest.raises(FaceviewerError, match="is an input"):
        write_manifest(first, corrected, overwrite=True)
