"""Tracking and fusing clips of people who are not sampled from the model."""

import gc
import tracemalloc
from dataclasses import replace
from functools import cache
from itertools import cycle, islice

import numpy as np
import pytest

import faceviewer as fv
from benchmarks.fusion import Frames
from benchmarks.scanner.depth_camera import CAMERAS, photograph
from faceviewer.core.geometry import angle_between_deg, apply, turn
from faceviewer.core.problems import Cause
from faceviewer.io.grids import frame_scan
from faceviewer.pipeline import sitter
from faceviewer.pipeline.live import Hint
from faceviewer.pipeline.stored import face_under
from faceviewer.pipeline.tracker import VERIFIED_EVERY, Tracker
from faceviewer.registration.cloud import Cloud
from tests.people import bust_of

CAMERA = replace(CAMERAS["flight"], size=(200, 200))
LENS = fv.Intrinsics(CAMERA.focal, CAMERA.focal, 99.5, 99.5)
NOSE_MM = np.array([0.0, 0.0, -700.0])
SWAY = (0, 6, 12, 18, 12, 6, 0, -6, -12, -18)


@cache
def frame(person, yaw_deg=0, expression="neutral", nose=tuple(NOSE_MM), take=0):
    rng = np.random.default_rng([person, yaw_deg + 180, take])
    depth = photograph(
        bust_of(person, turn(yaw_deg), expression), np.array(nose), 2000, CAMERA, rng
    )
    return fv.Frame(np.where(depth > 0, depth, np.nan).astype(np.float32), LENS)


def clip(person, yaws=SWAY, **options):
    return [frame(person, yaw, take=take, **options) for take, yaw in enumerate(yaws)]


WALL = fv.Frame(np.full((200, 200), 2000, np.float32), LENS)


def causes(frames):
    return {problem.cause for problem in fv.analyse(fv.fuse(Frames(frames))).problems}


@pytest.fixture(scope="module")
def gallery():
    visitors = [fv.Visitor.of(str(p), [*fv.Watcher(Frames(2 * clip(p)))][-1]) for p in range(3)]
    return fv.Reception(visitors)


@pytest.mark.parametrize("yaws", [SWAY, range(80, -1, -8)], ids=["swaying", "from profile"])
def test_the_nose_and_the_pose_are_followed(yaws):
    tracked = list(fv.track(Frames(clip(1, yaws))))
    assert [(each.number, each.person) for each in tracked] == [(n, 0) for n in range(len(yaws))]
    for each, yaw in zip(tracked, yaws, strict=True):
        assert np.linalg.norm(each.landmarks["nose_tip"] - NOSE_MM) < 6
        assert apply(each.transform, each.landmarks["nose_tip"]) == pytest.approx(0, abs=1e-6)
        assert angle_between_deg(each.transform[:3, :3] @ turn(yaw), np.eye(3)) < 6


def test_a_steady_face_is_searched_for_only_once(monkeypatch):
    sought, seek = [], Tracker._sought
    monkeypatch.setattr(Tracker, "_sought", lambda *given: sought.append(1) or seek(*given))
    assert all(each.is_fused for each in fv.track(Frames(clip(2))))
    assert len(sought) == 1


def test_the_camera_may_lie_on_its_side():
    frames = [replace(each, depth_mm=np.rot90(each.depth_mm)) for each in clip(1)[:4]]
    for each, yaw in zip(fv.track(Frames(frames)), SWAY, strict=False):
        assert angle_between_deg(each.transform[:3, :3] @ turn(yaw, 0, 90), np.eye(3)) < 6


def test_a_distorting_lens_projects_what_it_unprojects():
    lens = replace(LENS, skew=2.0, distortion=(0.2, -0.1, 0.01, -0.02, 0.05, 0, 0, 0))
    points = lens.unproject(np.full((200, 200), 800.0)).reshape(3, -1).T
    assert np.array(lens.project(points)) == pytest.approx(
        np.indices((200, 200)).reshape(2, -1), abs=0.02
    )


def test_a_lost_face_is_found_again_and_keeps_its_number():
    damaged = replace(WALL, fault="0005.png is cut short.")
    frames = [*clip(1)[:3], WALL, WALL, damaged, *clip(1, (20, 14), nose=(30.0, 0.0, -800.0))]
    tracked = list(fv.track(Frames(frames)))
    assert [each.person for each in tracked] == [0, 0, 0, None, None, None, 0, 0]
    assert [each.status for each in tracked[3:6]] == ["failed"] * 3
    assert tracked[5].problems[0].message == damaged.fault
    capture = fv.fuse(Frames(frames)).capture
    assert (capture.frames_used, capture.frames) == (5, 8)


@pytest.mark.parametrize("other", [0, 2, 3, 4])
def test_someone_who_takes_the_very_same_place_is_not_fused_in(other):
    frames = [*clip(1, [0] * 4), *clip(other, [0] * 4)]
    assert [each.person for each in fv.track(Frames(frames))] == [0] * 4 + [1] * 4
    assert Cause.UNCLEAR_FACE in causes(frames)


def test_a_passer_by_is_left_out_with_a_warning_and_two_sitters_name_nobody(gallery):
    def match(frames):
        face = fv.Face.of(fv.analyse(fv.fuse(Frames(frames))))
        return gallery.recogniser.identify(gallery.recogniser.matcher.describe(face)).match

    passing = [frame(2), *clip(1, range(-9, 10, 3))]
    assert Cause.SEVERAL_FACES in causes(passing)
    assert match(passing) == "1"
    assert match([*clip(2)[:4], *passing[1:]]) is None


def test_the_fused_scan_is_sharper_and_more_complete_than_a_frame():
    truth = bust_of(1, np.eye(3))
    skin = Cloud(truth.points.astype(np.float32) + NOSE_MM.astype(np.float32))

    def error_mm(scan):
        points = scan.points[np.linalg.norm(scan.points - NOSE_MM, axis=1) < 60]
        offsets = points - skin.points[skin.nearest(points)[1]]
        return np.median(np.abs((offsets * skin.normals_at(points)).sum(axis=1)))

    assert error_mm(fv.fuse(Frames(clip(1)))) < 0.5 * error_mm(frame_scan(frame(1)))
    turning = clip(1, range(60, -61, -10))
    one, all_ = (fv.analyse(fv.fuse(Frames(some))).registration for some in (turning[:1], turning))
    assert all_.confidence.coverage > 0.9 > 0.8 > one.confidence.coverage


def test_a_laugh_in_the_middle_leaves_the_fused_face_calm():
    calm = clip(1, [0] * 8)
    mixed = [*calm[:3], *clip(1, [0] * 3, expression="laugh"), *calm[3:]]
    chins = [
        fv.analyse(fv.fuse(Frames(f))).registration.landmarks["chin"].position
        for f in (calm, mixed)
    ]
    assert np.linalg.norm(chins[0] - chins[1]) < 3  # the laugh drops it by 10 mm


def test_one_frame_many_times_is_no_surer_than_the_repeated_errors_allow():
    one, many = (fv.Face.of(fv.analyse(fv.fuse(Frames(clip(1)[:1] * n)))) for n in (1, 40))
    assert many.sensor.noise_mm > 0.75 * one.sensor.noise_mm
    long = fv.Face.of(fv.analyse(fv.fuse(Frames(clip(1)))))
    rebuilt = face_under(long, fv.Settings(smoothing_mm=1.1))
    assert rebuilt.sensor.noise_mm == long.sensor.noise_mm == long.min_noise_mm > 0.4


def test_a_clip_with_no_face_fails_as_a_scan_does():
    assert causes([WALL] * 3) == {Cause.NO_FACE}
    with pytest.raises(fv.FaceviewerError, match="No frame .* can be read. It is cut short"):
        fv.fuse(Frames([replace(WALL, fault="It is cut short.")]))


def test_a_clip_is_keyed_by_its_frames():
    keys = [fv.fuse(Frames(clip(1)[:count])).key for count in (2, 2, 3)]
    assert keys[0] == keys[1] != keys[2]


def test_memory_does_not_grow_with_frames():
    tracker, frames, sizes = Tracker(), cycle(clip(1, (0, 4, 0, -4))), []
    tracker.step(next(frames))
    tracemalloc.start()
    for _ in range(2):
        assert all(tracker.step(each).is_fused for each in islice(frames, 2 * VERIFIED_EVERY))
        gc.collect()
        sizes.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert sizes[1] - sizes[0] < 100_000  # less than one frame


def test_a_moment_is_not_changed_by_later_frames_and_a_restart_begins_afresh():
    watcher = fv.Watcher(Frames(clip(1)))
    moments = iter(watcher)
    first, second = next(moments), next(moments)
    watcher.restart()
    assert [moment.frames for moment in (first, second, next(moments))] == [1, 2, 1]
    assert first.coverage < second.coverage


@pytest.mark.parametrize(
    ("shown", "hint"),
    [
        (lambda: WALL, Hint.STEP_IN),
        (lambda: frame(1, nose=(0.0, 0.0, -1100.0)), Hint.COME_CLOSER),
        (lambda: frame(1, 60), Hint.FACE_THE_CAMERA),
        (lambda: frame(1), Hint.TURN),
    ],
)
def test_a_hint_says_what_to_do(shown, hint):
    assert next(iter(fv.Watcher(Frames([shown()])))).hint is hint


@pytest.mark.parametrize(("away_s", "back_s", "person"), [(None, 3, 0), (0.3, 0.6, 0), (2, 3, 1)])
def test_live_a_long_absence_starts_afresh_but_a_slow_frame_does_not(away_s, back_s, person):
    back = replace(frame(1, 15, nose=(60.0, 0.0, -760.0)), time_s=back_s)
    frames = [frame(1), *[replace(WALL, time_s=away_s)] * bool(away_s), back, back]
    assert [*fv.Watcher(Frames(frames))][-1].tracked.person == person


def test_live_the_search_waits_for_someone_to_stop_walking_but_not_for_ever():
    places = [(-120.0 + 30 * step, 0.0, -700.0) for step in range(6)]
    walking = [replace(frame(1, nose=at), time_s=0.2 * n) for n, at in enumerate(places, 1)]
    found = [moment.tracked.person == 0 for moment in fv.Watcher(Frames([WALL, *walking]))]
    assert found[:3] == [False] * 3 and found[-2:] == [True] * 2


def test_a_cut_that_no_single_frame_gives_away_is_taken_out_again(monkeypatch):
    monkeypatch.setattr("faceviewer.pipeline.sitter.Sitter.is_unchanged", lambda *_: True)
    frames = [*clip(1, [0] * 4), *clip(2, [0] * 4)]
    assert fv.fuse(Frames(frames)).capture.frames_used == 1
    assert Cause.UNCLEAR_FACE in causes(frames)
    jumping = [*frames[:4], *clip(2, [0] * 2, nose=(20.0, 0.0, -700.0))]
    assert [each.person for each in fv.track(Frames(jumping))] == [0] * 4 + [1] * 2


@pytest.mark.parametrize(
    ("second", "doubtful", "used", "is_unclear"),
    [(2, 1, 1, True), (2, 3, 4, False), (1, 2, 5, False), (1, 6, 1, False)],
    ids=["a cut before", "a cut among them", "no cut", "none is sure"],
)
def test_last_frames_whose_fit_is_doubtful_are_not_trusted(
    monkeypatch, second, doubtful, used, is_unclear
):
    doubts, template_of = iter(range(doubtful, 0, -1)), sitter.template_of
    monkeypatch.setattr(sitter.Sitter, "is_unchanged", lambda *_: True)
    monkeypatch.setattr(
        sitter, "template_of", lambda a: None if next(doubts, 0) else template_of(a)
    )
    capture = fv.fuse(Frames([*clip(1, [0] * 4), *clip(second, [0] * 3)])).capture
    assert capture.frames_used == used
    assert (Cause.UNCLEAR_FACE in {problem.cause for problem in capture.problems}) == is_unclear
