"""Frames from a real time-of-flight camera. The matcher's noise statistics came from these people,
so the figures here are floors against a fault; `benchmarks.real_people` holds each person out."""

import numpy as np
import pytest

import faceviewer as fv
from benchmarks.data import real_frames, truth_of
from benchmarks.naming import true_tip
from benchmarks.real_frames import ARCHIVE

pytestmark = pytest.mark.skipif(
    not ARCHIVE.exists(), reason="the real frames are not in ../shared/real_people"
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return real_frames(tmp_path_factory.mktemp("real"))


@pytest.fixture(scope="module")
def probes(folder):
    """Every seventh, which meets each pose and each expression."""
    return [row for row in truth_of(folder) if row["condition"] != "gallery"][::7]


def test_noses_are_found_and_few_frames_get_a_warning(folder, probes):
    results = list(fv.analyse_files([folder / row["file"] for row in probes], ordered=True))
    tips = [result.summary.landmarks.get("nose_tip", [np.inf] * 3) for result in results]
    errors_mm = np.linalg.norm(np.array(tips) - [true_tip(row) for row in probes], axis=1)
    assert (errors_mm > 12).sum() <= 1
    assert np.mean([result.status is fv.Status.OK for result in results]) > 0.85


@pytest.mark.parametrize(("matcher", "min_named"), [("fused", 0.55), ("multimodal", 0.75)])
def test_members_are_named_from_one_frame_and_strangers_are_not(folder, probes, matcher, min_named):
    scans, answers = fv.group_scans([folder / "gallery"]).scans, {True: [], False: []}
    for half in (scans[:3], scans[3:]):
        gallery = fv.open_gallery(half, fv.Settings(matcher=matcher))
        searches = fv.identify(gallery, [folder / row["file"] for row in probes])
        for row, search in zip(probes, searches, strict=True):
            assert search.match in (None, row["subject"])
            answers[row["subject"] in gallery.people].append(search.match is not None)
    assert np.mean(answers[True]) > min_named
