"""Tracking: its rate and error beside Open3D's ICP, the time to a name, and its memory."""

from __future__ import annotations

import threading
import time
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

import faceviewer as fv
from benchmarks.data import arguments_in_parts, clips, truth_of
from benchmarks.naming import true_tip
from benchmarks.report import share, table
from benchmarks.scanner.depth_camera import CAMERAS
from faceviewer.core.geometry import angle_between_deg, apply
from faceviewer.datasets.demo import write_demo
from faceviewer.datasets.simulated_camera import SimulatedCamera
from faceviewer.io.clips import open_clip
from faceviewer.pipeline.tracker import Tracker

CROP_MM, VOXEL_MM, REACH_MM, ITERATIONS = 90.0, 4.0, 15.0, 30
MAX_WAIT_S = 10.0
Rows = Sequence[dict[str, str]]
Run = tuple[list[np.ndarray], list[float]]  # each later frame's motion from the first, and its time


def rows_by_clip(folder: Path) -> dict[Path, Rows]:
    rows = defaultdict(list)
    for row in truth_of(folder):
        rows[(folder / row["file"]).parent].append(row)
    return rows


def rotation_of(row: dict[str, str]) -> np.ndarray:
    return np.array([[float(row[f"r{i}{j}"]) for j in range(3)] for i in range(3)])


def ours(frames: Sequence[fv.Frame], _: np.ndarray) -> Run:
    tracker, motions, seconds = Tracker(), [], []
    first = tracker.step(frames[0]).transform
    for frame in frames[1:]:
        start = time.perf_counter()
        now = tracker.step(frame).transform
        seconds.append(time.perf_counter() - start)
        motions.append(np.eye(4) if first is None or now is None else np.linalg.inv(now) @ first)
    return motions, seconds


def open3d_icp(frames: Sequence[fv.Frame], tip: np.ndarray) -> Run:
    """Point-to-plane ICP of each frame onto the first. Unprojecting and cropping are not timed."""
    import open3d as o3d

    def face(frame: fv.Frame, about: np.ndarray) -> np.ndarray:
        points = frame.intrinsics.unproject(frame.depth_mm).reshape(3, -1).T
        return np.ascontiguousarray(points[np.linalg.norm(points - about, axis=1) < CROP_MM], float)

    def thinned(points: np.ndarray) -> o3d.geometry.PointCloud:
        return o3d.geometry.PointCloud(o3d.utility.Vector3dVector(points)).voxel_down_sample(
            VOXEL_MM
        )

    icp, target, back = o3d.pipelines.registration, thinned(face(frames[0], tip)), np.eye(4)
    target.estimate_normals(o3d.geometry.KDTreeSearchParamKNN(20))
    method, limit = (
        icp.TransformationEstimationPointToPlane(),
        icp.ICPConvergenceCriteria(max_iteration=ITERATIONS),
    )
    motions, seconds = [], []
    for frame in frames[1:]:
        points = face(frame, apply(np.linalg.inv(back), tip))
        start = time.perf_counter()
        back = icp.registration_icp(
            thinned(points), target, REACH_MM, back, method, limit
        ).transformation
        seconds.append(time.perf_counter() - start)
        motions.append(np.linalg.inv(back))
    return motions, seconds


def side_by_side(folder: Path) -> Iterator[list[str]]:
    """Errors are of the motion since the first frame, whose true nose tip the peer is given."""
    import open3d  # noqa: F401  (so that its threads are limited too)
    from threadpoolctl import threadpool_limits

    results = defaultdict(list)
    list(fv.track(next(iter(rows_by_clip(folder)))))  # loads the compiled code
    for path, rows in rows_by_clip(folder).items():
        frames, tip = list(open_clip(path)), true_tip(rows[0])
        for name, tracker in (("faceviewer", ours), ("Open3D's ICP", open3d_icp)):
            with threadpool_limits(1):
                motions, seconds = tracker(frames, tip)
            for row, motion, taken in zip(rows[1:], motions, seconds, strict=True):
                error_deg = angle_between_deg(motion, rotation_of(row) @ rotation_of(rows[0]).T)
                results[name].append(
                    (taken, np.linalg.norm(apply(motion, tip) - true_tip(row)), error_deg)
                )
    for name, result in results.items():
        seconds, tip_mm, pose_deg = np.mean(result, axis=0)
        yield [name, f"{1 / seconds:.0f}", f"{tip_mm:.2f} mm", f"{pose_deg:.2f}°"]


def noses_found(folder: Path) -> str:
    return share(
        [
            np.linalg.norm(frame.landmarks.get("nose_tip", np.inf) - true_tip(row)) < 6
            for path, rows in rows_by_clip(folder).items()
            for frame, row in zip(fv.track(path), rows, strict=True)
        ]
    )


def seconds_to_a_name(people: int) -> list[str]:
    """In real time, from when each demo person starts to step in, with the demo's gallery."""
    reception = fv.Reception([], fv.open_gallery(write_demo().gallery))
    taken, newest = [], deque(maxlen=1)
    with SimulatedCamera(0) as camera:
        threading.Thread(target=newest.extend, args=[fv.Watcher(camera)], daemon=True).start()
        for person in range(people + 1):  # the first also loads the compiled code
            start, name = time.perf_counter(), reception.recogniser.people[person]
            camera.show(person)
            while time.perf_counter() - start < MAX_WAIT_S:
                if newest and (found := reception.identify(newest[0])) and found.match == name:
                    break
                time.sleep(0.01)
            taken.append(time.perf_counter() - start)
            camera.show(None)
            time.sleep(2)
    return [f"{np.median(taken[1:]):.1f} s", f"{max(taken[1:]):.1f} s"]


def memory_mb(frames: int) -> list[str]:
    """Someone else steps in every 250 frames."""
    import psutil

    sizes = []
    with SimulatedCamera(0, paced=False) as camera:
        for number, _ in zip(range(1, frames + 1), fv.Watcher(camera), strict=False):
            if number % 250 == 0:
                camera.show(number // 250)
            if number % (frames // 5) == 0:
                sizes.append(f"{psutil.Process().memory_info().rss / 2**20:.0f}")
    return sizes


def main() -> None:
    options = arguments_in_parts(__doc__).parse_args()
    people, frames = (2, 500) if options.quick else (6, 10_000)
    folders = {
        camera: clips(options.data, camera, 1, people, "second", "neutral1", "turned", "expression")
        for camera in CAMERAS
    }
    if options.only != "speed":
        rows = ([camera, noses_found(folder)] for camera, folder in folders.items())
        table("Frames with the nose within 6 mm, simulated", ["Camera", "Share"], rows)
        header = [f"{frames * fifth // 5:,} frames" for fifth in range(1, 6)]
        table("Memory in MB", header, [memory_mb(frames)])
    if options.only != "accuracy":
        header = ["Tracker", "Frames a second", "Nose tip's error", "Pose's error"]
        table("640 × 480 frames, one core, simulated", header, side_by_side(folders["structured"]))
        waits = seconds_to_a_name(people)
        table("From stepping in to a name, simulated", ["Median", "Longest"], [waits])


if __name__ == "__main__":
    main()
