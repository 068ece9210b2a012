"""Visitors and their search, with no window. The faces are the simulated camera's."""

from dataclasses import replace
from functools import cache
from itertools import islice

import pytest

from faceviewer.core.errors import CannotMatchError, FaceviewerError
from faceviewer.core.registry import MATCHERS
from faceviewer.core.settings import Settings
from faceviewer.datasets.simulated_camera import SimulatedCamera
from faceviewer.gallery.enrolment import enroll_analysis
from faceviewer.gallery.file import GalleryFile
from faceviewer.gallery.search import open_gallery
from faceviewer.gallery.visitors import Reception, Visitor, evidence_of
from faceviewer.pipeline.live import Watcher


@cache
def moments(person, seed=0, frames=20):
    with SimulatedCamera(person, paced=False, seed=seed) as camera:
        return list(islice(Watcher(camera), frames))


@cache
def visitor(name, person):
    return Visitor.of(name, moments(person)[-1])


def returning(person):
    return moments(person, 1, 8)[-1]


def test_one_visitor_is_named_on_return_and_a_stranger_is_not():
    reception = Reception([visitor("Ada", 40)])
    known, unknown = reception.identify(returning(40)), reception.identify(returning(41))
    assert (known.match, unknown.match, unknown.outcome) == ("Ada", None, "unknown")
    assert evidence_of(known) > 1 and evidence_of(unknown) < 0


def test_a_glimpse_neither_enrols_nor_names():
    with pytest.raises(CannotMatchError, match="Too little"):
        Visitor.of("Ada", moments(40)[10])
    assert Reception([visitor("Ada", 40)]).identify(moments(40)[2]) is None


def test_an_empty_reception_takes_anyone_and_says_why_it_names_nobody():
    Reception([]).check(visitor("Ada", 40))
    with pytest.raises(CannotMatchError, match="Nobody is enrolled"):
        Reception([]).identify(returning(40))


@pytest.mark.parametrize("matcher", MATCHERS.built_in)
def test_every_matcher_answers_or_gives_its_reason_and_refuses_a_double(matcher):
    ada = visitor("Ada", 40)
    reception = Reception([ada], settings=Settings(matcher=matcher))
    try:
        found = reception.identify(returning(41))
    except CannotMatchError as error:
        assert len(str(error).split()) > 4
    else:
        assert found.match is None and (evidence_of(found) or 0) < 1
    reception.check(visitor("Ben", 41))
    with pytest.raises(CannotMatchError, match="enrolled already"):
        reception.check(replace(ada, name="Eve"))
    with pytest.raises(CannotMatchError, match="name is taken"):
        reception.check(replace(visitor("Ben", 41), name="ADA"))


def test_a_saved_visitor_is_searched_beside_the_others(tmp_path):
    ada, ben, path = visitor("Ada", 40), visitor("Ben", 41), tmp_path / "people.gallery"
    assert enroll_analysis(path, ada.analysis, "Ada").outcome == "added"
    assert enroll_analysis(path, ada.analysis, "Ada").outcome == "known"
    assert enroll_analysis(path, ben.analysis, "Ada").outcome == "held"
    assert list(GalleryFile(path).people()) == ["Ada"]
    with pytest.raises(FaceviewerError, match="named like a scan"):
        enroll_analysis(tmp_path / "face.ply", ada.analysis, "Ada")
    for visitors in ([ben], [ada, ben]):
        reception = Reception(visitors, open_gallery(path))
        assert [reception.identify(returning(n)).match for n in (40, 41)] == ["Ada", "Ben"]
