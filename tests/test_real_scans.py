import numpy as np
import pytest

from benchmarks import real
from benchmarks.awkward_scans import Case, turned
from faceviewer import Face, Settings, Status, analyse, read_scan
from faceviewer.matching.function import get_matcher
from faceviewer.matching.recogniser import Recogniser

ENROLLED = ("meshmonk_demo_face.obj", "fran_cut.vtk", "infinite_head.ply")


@pytest.fixture(scope="module")
def analyses(real_scans):
    return {name: analyse(read_scan(real_scans / name)) for name in real.SCANS}


@pytest.mark.parametrize("name", real.SCANS)
def test_the_nose_and_nine_keypoints_are_found_in_any_pose(analyses, name):
    _, mm_per_unit, tip = real.SCANS[name]
    case, rng = Case(name, analyses[name].scan, np.array(tip)), np.random.default_rng(1)
    for each in (case, turned(case, rng), turned(case, rng)):
        analysis = analyse(each.scan)
        assert mm_per_unit * np.linalg.norm(analysis.registration.nose_tip - each.tip) < 5
        assert analysis.status is Status.OK
        assert len(analysis.regions) == 9


@pytest.mark.parametrize("name", ENROLLED)
def test_views_match_their_own_person_and_nobody_else(analyses, name):
    describe, rng = get_matcher(Settings()).describe, np.random.default_rng(0)
    templates = {each: describe(Face.of(analyses[each])) for each in ENROLLED}
    everyone = Recogniser(Settings(), list(templates.values()), list(templates))
    del templates[name]
    others = Recogniser(Settings(), list(templates.values()), list(templates))
    for pose in ((0, 0), (30, -10), (-20, 20)):
        probe = describe(Face.of(analyse(real.view_of(analyses[name], *pose, rng))))
        assert everyone.identify(probe).match == name
        assert others.identify(probe).match is None
