"""A scan with no face is given up early, and its search can be stopped."""

import threading

import numpy as np
import pytest

import faceviewer as fv
from faceviewer.registration import hypotheses, search


@pytest.fixture
def wall():
    x, y = np.mgrid[-150:150:2.0, -150:150:2.0].reshape(2, -1)
    return np.column_stack([x, y, np.random.default_rng(0).normal(0, 0.3, x.size)])


def test_no_face_is_fitted_to_a_wall(wall, monkeypatch):
    monkeypatch.setattr(hypotheses, "fit_surface", lambda *_: pytest.fail("A fit was tried."))
    assert "the surface is flat" in fv.analyse(fv.Scan(wall)).problems[0].message


@pytest.mark.parametrize("in_batch", [False, True])
def test_a_cancel_stops_the_search_and_is_no_failure_of_the_scan(
    wall, in_batch, tmp_path, monkeypatch
):
    cancel, votes, vote = threading.Event(), [], search.vote
    monkeypatch.setattr(search, "vote", lambda *a: (cancel.set(), votes.append(1), vote(*a))[2])
    np.save(path := tmp_path / "wall.npy", wall)
    batch = fv.Batch(cancel=cancel)
    with pytest.raises(fv.Cancelled):
        next(fv.analyse_files([path], batch=batch)) if in_batch else fv.analyse(path, batch=batch)
    assert len(votes) == 1
    assert fv.analyse(path).status == "failed"  # the cancel ended with its call
    assert len(votes) > 2
