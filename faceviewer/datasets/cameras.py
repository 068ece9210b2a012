"""List and open live cameras."""

from __future__ import annotations

from contextlib import suppress

from faceviewer.core.errors import CameraError
from faceviewer.core.frames import SIMULATED, FrameSource
from faceviewer.datasets.simulated_camera import SimulatedCamera
from faceviewer.io.realsense import RealSenseCamera, connected_devices


def list_cameras() -> list[str]:
    """List the names that `open_camera` takes: each RealSense, and then "simulated".

    Never raises. If a camera is missing from the list, `open_camera()` says why.

    Examples
    --------
    >>> fv.list_cameras()[-1]
    'simulated'
    """
    with suppress(CameraError):
        return [*connected_devices(), SIMULATED]
    return [SIMULATED]


def open_camera(name: str = "") -> FrameSource:
    """Start a camera. Raises `CameraError` if there is no SDK or no such camera, or it is busy.

    Parameters
    ----------
    name : str
        One of `list_cameras`, or a serial number. By default the first RealSense, and never the
        simulated camera.

    Returns
    -------
    FrameSource
        Gives the newest `Frame` each time, until it is closed.

    Examples
    --------
    >>> with fv.open_camera("simulated") as camera:
    ...     next(iter(camera))
    <Frame 0: 640 × 480>
    """
    if name.casefold() == SIMULATED:
        return SimulatedCamera()
    devices = connected_devices()
    for found, device in devices.items():
        if name.casefold() in ("", found.casefold(), found.casefold().rpartition(" ")[2]):
            return RealSenseCamera(device)
    if not name:
        raise CameraError(
            "No RealSense camera is connected. Plug one in, or use the simulated camera."
        )
    raise CameraError(
        f"There is no camera {name!r}. Choose from: {', '.join([*devices, SIMULATED])}."
    )
