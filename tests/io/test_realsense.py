"""RealSense cameras and recordings, through the makers' SDK and its software device."""

import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import faceviewer as fv
from faceviewer.datasets import cameras
from faceviewer.gallery.members import is_gallery_file
from faceviewer.io import realsense
from faceviewer.io.realsense import RealSenseCamera

rs = pytest.importorskip("pyrealsense2", reason="needs the realsense extra", exc_type=ImportError)

ROWS, COLUMNS, FRAMES = 120, 160, 24
COEFFICIENTS = [0.1, -0.05, 0.002, 0.003, 0.01]


class Device:
    """A software device with one depth stream, in steps of a quarter of a millimetre."""

    def __init__(self, model="brown_conrady", coefficients=COEFFICIENTS):
        self.device, self.lens, stream = rs.software_device(), rs.intrinsics(), rs.video_stream()
        self.device.register_info(rs.camera_info.serial_number, "123")
        lens = self.lens
        lens.width, lens.height, lens.fx, lens.fy, lens.ppx, lens.ppy = 160, 120, 145, 146, 80, 59
        lens.model, lens.coeffs = getattr(rs.distortion, model), coefficients
        stream.type, stream.fmt, stream.intrinsics = rs.stream.depth, rs.format.z16, lens
        stream.width, stream.height, stream.fps, stream.bpp = COLUMNS, ROWS, 15, 2
        self.sensor = self.device.add_sensor("Depth")
        self.profile = self.sensor.add_video_stream(stream).as_video_stream_profile()
        self.sensor.add_read_only_option(rs.option.depth_units, 0.00025)

    def send(self, number, counter=None):
        """Give a frame that is 1000 + `number` mm away."""
        counter = number if counter is None else counter
        samples = np.full((ROWS, COLUMNS), 4 * (1000 + number), "u2")
        samples[5, 5] = 0
        frame = rs.software_video_frame()
        frame.pixels, frame.bpp, frame.stride, frame.profile = samples, 2, 2 * COLUMNS, self.profile
        frame.frame_number, frame.timestamp = 50 + counter, 7000 + 100 * counter
        frame.domain, frame.depth_units = rs.timestamp_domain.hardware_clock, 0.00025
        self.sensor.on_video_frame(frame)

    def record(self, path, counters=range(FRAMES)):
        recorder = rs.recorder(str(path), self.device)
        self.sensor.open(self.profile)
        self.sensor.start(rs.frame_queue(1))
        for number, counter in enumerate(counters):
            self.send(number, counter)
            time.sleep(0.02)  # The recorder works on a thread of its own.
        time.sleep(0.3)
        self.sensor.stop()
        self.sensor.close()
        del recorder
        return path


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recordings") / "gallery" / "Ada"
    folder.mkdir(parents=True)
    return Device().record(folder / "visit.db3")


def number_in(frame):
    return frame.depth_mm[0, 0] - 1000


@pytest.mark.parametrize("model", ["none", "brown_conrady", "inverse_brown_conrady"])
def test_pixels_unproject_as_the_sdk_has_them(model):
    device = Device(model)
    with RealSenseCamera(device.device) as camera:
        device.send(0)
        frame = next(iter(camera))
    assert frame.depth_mm.dtype == np.float32 and np.isnan(frame.depth_mm).sum() == 1
    xyz = frame.intrinsics.unproject(frame.depth_mm)
    for row, column in [(0, 0), (0, 159), (119, 0), (119, 159), (60, 80), (20, 100)]:
        theirs = rs.rs2_deproject_pixel_to_point(device.lens, [column, row], 1000)
        np.testing.assert_allclose(xyz[:, row, column] * (1, -1, -1), theirs, atol=0.1)


@pytest.mark.parametrize("model", ["modified_brown_conrady", "kannala_brandt4", "ftheta"])
def test_another_lens_is_refused_by_name(model):
    with pytest.raises(fv.CameraError, match=model):
        RealSenseCamera(Device(model).device)


def test_late_frames_are_dropped():
    device = Device()
    with RealSenseCamera(device.device) as camera:
        frames = iter(camera)
        device.send(0)
        assert next(frames).number == 0
        for number in range(1, 31):
            device.send(number)
        frame = next(frames)
        assert (frame.number, frame.time_s, number_in(frame)) == (30, 2, 30)
        threading.Timer(0.1, camera.close).start()
        assert list(frames) == []


def test_a_busy_camera_says_so_and_keeps_working_for_its_owner():
    device = Device()
    with RealSenseCamera(device.device) as camera:
        with pytest.raises(fv.CameraError, match="123 is busy"):
            RealSenseCamera(device.device)
        device.send(3)
        assert number_in(next(iter(camera))) == 3
    RealSenseCamera(device.device).close()


def test_a_camera_that_falls_silent_keeps_what_was_recorded(tmp_path, monkeypatch):
    monkeypatch.setattr(realsense, "PATIENCE_S", 0.2)
    device = Device()
    camera = RealSenseCamera(device.device)
    device.send(7)
    with pytest.raises(fv.CameraError, match="Check its cable.*is kept"):
        fv.record(camera, tmp_path)
    (frame,) = fv.open_clip(tmp_path)
    assert (number_in(frame), frame.intrinsics.unit_mm) == (7, 0.25)
    assert frame.intrinsics.distortion[:5] == pytest.approx(COEFFICIENTS)
    RealSenseCamera(device.device).close()


def test_cameras_are_listed_and_opened_by_name(monkeypatch):
    assert fv.list_cameras()[-1] == "simulated"
    monkeypatch.setattr(cameras, "connected_devices", dict)
    with pytest.raises(fv.CameraError, match="No RealSense camera is connected"):
        fv.open_camera()
    monkeypatch.setattr(cameras, "connected_devices", lambda: {"D435 123": Device().device})
    assert fv.list_cameras() == ["D435 123", "simulated"]
    for name in ("", "123", "d435 123"):
        with fv.open_camera(name) as camera:
            assert (camera.fps, camera.is_synthetic) == (15, False)
    with pytest.raises(fv.CameraError, match="Choose from: D435 123, simulated"):
        fv.open_camera("Kinect")


def test_without_the_sdk_both_say_how_to_get_it(recording, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyrealsense2", None)
    assert fv.list_cameras() == ["simulated"]
    with pytest.raises(fv.CameraError, match="pip install pyrealsense2"):
        fv.open_camera()
    with pytest.raises(fv.FaceviewerError, match="visit.db3 cannot.*pip install pyrealsense2"):
        fv.open_clip(recording)


def test_a_recording_gives_every_frame_to_a_slow_reader(recording):
    with fv.open_clip(recording) as clip:
        first = clip[0]
        time.sleep(0.3)
        assert [number_in(clip[number]) for number in range(1, FRAMES)] == [*range(1, FRAMES)]
        assert (len(clip), clip.fps, number_in(first), clip[-1].time_s) == (FRAMES, 15, 0, 2.3)
    assert first.intrinsics.unit_mm == 0.25
    assert first.intrinsics.distortion[:5] == pytest.approx(COEFFICIENTS)


def test_a_recording_is_read_in_any_order_from_any_thread(recording):
    order = np.random.default_rng(0).permutation(FRAMES).tolist()
    with fv.open_clip(recording) as clip, ThreadPoolExecutor(3) as pool:
        assert list(map(number_in, pool.map(clip.__getitem__, order))) == order


def test_frames_that_the_camera_did_not_count_are_counted(tmp_path):
    with fv.open_clip(Device().record(tmp_path / "same.db3", [0] * 8)) as clip:
        assert [number_in(clip[number]) for number in (7, 2, 3)] == [7, 2, 3]


def test_a_recording_is_one_scan(recording):
    (scan,) = fv.group_scans(recording.parents[1]).scans
    assert (scan.path, scan.subject, is_gallery_file(recording)) == (recording, "Ada", False)


def test_a_bad_recording_says_why(recording, save):
    whole = recording.read_bytes()
    for name, content, cause in [
        ("cut.db3", whole[: len(whole) // 2], "damaged"),
        ("text.db3", "words", "damaged"),
        ("cut.bag", "#ROSBAG V2.0\nabc", "damaged"),
        ("LOUD.DB3", whole, "lower case"),
    ]:
        with pytest.raises(fv.FaceviewerError, match=f"{name} cannot be read: .*{cause}"):
            fv.open_clip(save(name, content))
