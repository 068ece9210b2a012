import threading
import time
from itertools import islice

import numpy as np
import pytest

import faceviewer as fv
from faceviewer.datasets.simulated_camera import VISITOR, SimulatedCamera
from faceviewer.io.grids import frame_scan


def is_empty(frame):
    return np.nanmin(frame.depth_mm) > 1500


@pytest.mark.parametrize(("person", "name"), [(2, "Synthetic 03"), (VISITOR, None)])
def test_a_demo_person_is_named_and_the_visitor_is_not(demo, person, name):
    gallery = fv.open_gallery(sorted(demo.gallery.glob("*/*.ply"))[:6])
    frame = next(islice(SimulatedCamera(person, paced=False), 3, None))
    search = gallery.search(frame_scan(frame))
    assert not search.failed and search.match == name


def test_people_leave_and_step_in():
    camera = SimulatedCamera(1, paced=False)
    frames = iter(camera)
    assert not is_empty(next(frames))
    camera.show(4)
    change = list(islice(frames, 8))
    assert any(map(is_empty, change)) and change[-1].depth_mm[240, 320] < 650
    camera.show(None)
    assert camera.person is None and all(map(is_empty, islice(frames, 3, 9)))


def test_frames_are_seeded():
    first, again, other = (next(iter(SimulatedCamera(seed=seed))).depth_mm for seed in (0, 0, 1))
    assert np.array_equal(first, again, equal_nan=True)
    assert not np.array_equal(first, other, equal_nan=True)


def test_a_slow_reader_skips_frames_and_closing_ends_them():
    camera = SimulatedCamera(None)
    frames = iter(camera)
    next(frames), next(frames)
    time.sleep(0.4)
    late = next(frames)
    assert late.number >= 6 and late.time_s == late.number / 15
    threading.Timer(0.1, camera.close).start()
    assert all(frame.number > late.number for frame in frames)
