"""The Linux libraries that Qt, OpenGL and RealSense need, and a virtual display for tests."""

from __future__ import annotations

import ctypes
import importlib.util
import os
import shlex
import shutil
import subprocess
import sys

# What to look for, and its package for apt and for pacman. dnf and zypper take the name itself.
LIBRARIES = {
    "libGL.so.1": ("libgl1", "libglvnd"),
    "libEGL.so.1": ("libegl1", "libglvnd"),
    "libfontconfig.so.1": ("libfontconfig1", "fontconfig"),
    "libdbus-1.so.3": ("libdbus-1-3", "dbus"),
    "libglib-2.0.so.0": ("libglib2.0-0", "glib2"),
    "libX11-xcb.so.1": ("libx11-xcb1", "libx11"),
    "libxkbcommon-x11.so.0": ("libxkbcommon-x11-0", "libxkbcommon-x11"),
    "libxcb-cursor.so.0": ("libxcb-cursor0", "xcb-util-cursor"),
    "libxcb-icccm.so.4": ("libxcb-icccm4", "xcb-util-wm"),
    "libxcb-keysyms.so.1": ("libxcb-keysyms1", "xcb-util-keysyms"),
    "libxcb-randr.so.0": ("libxcb-randr0", "libxcb"),
    "libxcb-shape.so.0": ("libxcb-shape0", "libxcb"),
    "libxcb-sync.so.1": ("libxcb-sync1", "libxcb"),
    "libxcb-xfixes.so.0": ("libxcb-xfixes0", "libxcb"),
}
REALSENSE_LIBRARIES = {"libusb-1.0.so.0": ("libusb-1.0-0", "libusb")}
# For apt, pacman, dnf and zypper.
SOFTWARE_OPENGL = ("libglx-mesa0 libgl1-mesa-dri", "mesa", "mesa-libGL mesa-dri-drivers", "Mesa")
VIRTUAL_DISPLAY = ("xvfb xauth", "xorg-server-xvfb", "xorg-x11-server-Xvfb", "xvfb-run")
INSTALLERS = {
    "apt-get": "apt-get update && apt-get install -y --no-install-recommends",
    "pacman": "pacman -S --needed --noconfirm",
    "dnf": "dnf install -y",
    "zypper": "zypper install -y",
}


def ensure(*, window: bool, virtual_display: bool, realsense: bool = False) -> None:
    """Install what is missing: at once as root, else after asking. Otherwise exit with the line."""
    if sys.platform != "linux":
        return
    manager = next(filter(shutil.which, INSTALLERS), None)
    packages = missing_packages(manager or "dnf", window, virtual_display, realsense)
    if not packages:
        return
    if manager is None:
        sys.exit(f"Install what provides these, then run this again: {' '.join(packages)}")
    line = f"{INSTALLERS[manager]} {shlex.join(packages)}"
    if os.geteuid() != 0:
        line = " && ".join(f"sudo {step}" for step in line.split(" && "))
        print(
            f"Some system packages are missing. This installs them:\n\n  {line}\n", file=sys.stderr
        )
        if not (shutil.which("sudo") and _user_agrees()):
            sys.exit("Run that line, then run this again.")
    quiet = {**os.environ, "DEBIAN_FRONTEND": "noninteractive"}
    if subprocess.run(line, shell=True, env=quiet, stdout=sys.stderr).returncode:
        sys.exit(f"This failed: {line}")


def missing_packages(
    manager: str, window: bool, virtual_display: bool, realsense: bool
) -> list[str]:
    column = list(INSTALLERS).index(manager)
    wanted = (LIBRARIES if window else {}) | (REALSENSE_LIBRARIES if realsense else {})
    packages = [
        names[column] if column < len(names) else f"{library}()(64bit)"
        for library, names in wanted.items()
        if not _can_load(library)
    ]
    if virtual_display and not (shutil.which("xvfb-run") and shutil.which("xauth")):
        packages += VIRTUAL_DISPLAY[column].split()
    has_driver = _can_load("libGLX_mesa.so.0") or (
        not virtual_display and _can_load("libGLX_nvidia.so.0")
    )
    if window and not has_driver:
        packages += SOFTWARE_OPENGL[column].split()
    if manager == "apt-get" and importlib.util.find_spec("ensurepip") is None:
        packages.append("python{}.{}-venv".format(*sys.version_info))
    return list(dict.fromkeys(packages))


def _can_load(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def _user_agrees() -> bool:
    if not sys.stdin or not sys.stdin.isatty():
        return False
    try:
        return input("Run it now? [y/N] ").strip().lower() in ("y", "yes")
    except EOFError:
        return False
