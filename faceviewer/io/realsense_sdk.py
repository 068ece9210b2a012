"""The makers' SDK for RealSense cameras, and what it says of a depth stream."""

from __future__ import annotations

import importlib
from contextlib import suppress
from typing import Any

import numpy as np

from faceviewer.core.errors import CameraError
from faceviewer.core.frames import Intrinsics, distortion_at, pixel_of
from faceviewer.io.grids import measured_depths

_MAX_LENS_ERROR = 0.1  # pixels between our lens model and the SDK's


def load_sdk() -> Any:
    """Import pyrealsense2, which is optional."""
    try:
        return importlib.import_module("pyrealsense2")
    except (ImportError, OSError) as error:
        if isinstance(error, ModuleNotFoundError) and error.name == "pyrealsense2":
            raise CameraError(
                "RealSense cameras and recordings need the makers' SDK, which is not installed. "
                "Install it with: python -m pip install pyrealsense2"
            ) from None
        raise CameraError(
            f"The RealSense SDK is installed but does not load ({error}). On Linux it needs "
            "libusb, which Debian and Ubuntu call libusb-1.0-0."
        ) from error


def new_context() -> Any:
    """Start the SDK without DDS, by which it would look for cameras on the network."""
    return load_sdk().context({"dds": False, "inherit": False})


def depth_streams(device: Any) -> list[tuple[Any, Any]]:
    """List each sensor and video profile by which a device gives 16-bit depths."""
    rs = load_sdk()
    return [
        (sensor, profile.as_video_stream_profile())
        for sensor in device.query_sensors()
        for profile in sensor.get_stream_profiles()
        if profile.stream_type() == rs.stream.depth and profile.format() == rs.format.z16
    ]


def stream_intrinsics(sensor: Any, profile: Any) -> Intrinsics:
    """Return a depth stream's lens and unit. Raises `CameraError` for a lens that we lack."""
    lens = profile.get_intrinsics()
    unit_mm = float(f"{1000 * sensor.get_option(load_sdk().option.depth_units):.6g}")  # a float32
    if not all(0 < value < np.inf for value in (lens.fx, lens.fy, unit_mm)):
        raise CameraError("The camera states no focal length or no depth unit. Calibrate it.")
    shape = lens.height, lens.width
    return Intrinsics(lens.fx, lens.fy, lens.ppx, lens.ppy, 0.0, _distortion(lens), unit_mm, shape)


def depth_mm_of(frame: Any, intrinsics: Intrinsics) -> np.ndarray:
    """Copy an SDK frame's depths, NaN where there are none, so that it can reuse the buffer."""
    depth_mm = measured_depths(np.asarray(frame.get_data()), np.float32)
    depth_mm *= intrinsics.unit_mm or 1
    return depth_mm


def stop_sensor(sensor: Any) -> None:
    for step in (sensor.stop, sensor.close):
        with suppress(RuntimeError):  # It may be unplugged, or have stopped by itself.
            step()


def _distortion(lens: Any) -> tuple[float, ...]:
    """Return OpenCV's coefficients for the rays that the SDK gives to the pixels.

    What the SDK means by inverse Brown-Conrady has changed between its versions, so they are
    fitted to its own deprojection, by linear least squares.
    """
    rs, model = load_sdk(), lens.model.name
    if model == "none" or (model.endswith("brown_conrady") and not any(lens.coeffs)):
        return ()
    if model == "brown_conrady":
        return (*lens.coeffs, 0.0, 0.0, 0.0)
    if model == "inverse_brown_conrady":
        sides = (np.linspace(0, side - 1, 15) for side in (lens.width, lens.height))
        pixels = np.dstack(np.meshgrid(*sides)).reshape(-1, 2)
        x, y, _ = np.transpose(
            [rs.rs2_deproject_pixel_to_point(lens, p, 1) for p in pixels.tolist()]
        )
        pinhole = lens.fx, lens.fy, lens.ppx, lens.ppy, 0.0

        def projected(terms: np.ndarray) -> np.ndarray:
            whole = (*pinhole, *terms, 0.0, 0.0, 0.0)
            return np.concatenate(pixel_of(x, y, distortion_at(x, y, whole), whole))

        # A pixel is linear in k1, k2, p1, p2 and k3, so each alone gives a column.
        undistorted = projected(np.zeros(5))
        design = np.column_stack([projected(term) - undistorted for term in np.eye(5)])
        shifts = np.r_[pixels[:, 1], pixels[:, 0]] - undistorted
        if np.isfinite(design).all():
            terms = np.linalg.lstsq(design, shifts)[0]
            if np.abs(design @ terms - shifts).max() < _MAX_LENS_ERROR:
                return (*terms.tolist(), 0.0, 0.0, 0.0)
    raise CameraError(
        f"The camera's lens distortion ({model}) is not supported. "
        "Use its own depth stream, not one that is aligned to another lens."
    )
