"""Depth frames of synthetic people in a room, which need no file from outside the project."""

import numpy as np

from benchmarks.scanner.depth_camera import CAMERAS
from benchmarks.scanner.heads import Head, ellipsoid
from benchmarks.scanner.rooms import frame_of, furniture
from faceviewer.model.synthetic import SCANNER_OFFSET_MM, synthetic_scan


def head(person, sitting=0):
    face = synthetic_scan(person, sitting, min_facing=-1)
    skull, skull_triangles = ellipsoid(np.array([0, 25, -135]), (74, 100, 85))
    points = np.concatenate([face.points - SCANNER_OFFSET_MM, skull])
    triangles = np.concatenate([face.triangles, skull_triangles + len(face.points)])
    return Head(points, triangles, np.zeros(len(points)), np.eye(3), {"nose_tip": np.zeros(3)})


def frame(noses, camera="flight", wall_mm=2500, furnished=False, sitting=0):
    """`noses` maps each person's number to the place of their nose tip."""
    rng = np.random.default_rng([sitting, *noses])
    people = [(head(person, sitting), np.array(nose, float)) for person, nose in noses.items()]
    things = furniture(people[0][1], wall_mm, rng) if furnished else []
    return frame_of(people, things, wall_mm, CAMERAS[camera], rng)
