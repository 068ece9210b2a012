"""Landmark files: read them, write them, and compare them with ours."""

from faceviewer.io.landmarks.comparison import LandmarkPair, compare_landmarks, landmarks_of
from faceviewer.io.landmarks.reading import LANDMARK_SUFFIXES, find_landmark_file, read_landmarks
from faceviewer.io.landmarks.writing import WRITABLE_SUFFIXES, write_landmarks

__all__ = [
    "LANDMARK_SUFFIXES",
    "WRITABLE_SUFFIXES",
    "LandmarkPair",
    "compare_landmarks",
    "find_landmark_file",
    "landmarks_of",
    "read_landmarks",
    "write_landmarks",
]
