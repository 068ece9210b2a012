"""What the names of files and folders say: a person, a capture of one, or a collection."""

from __future__ import annotations

import re

from faceviewer.io.labels import ROLE_WORDS

_POSES = (
    "neutral|frontal|front|left|right|up|down|side|profile|turned|tilted|yaw|pitch|roll|pose"
    "|expression|smile|smiling|laugh|frown|happy|sad|sadness|angry|anger|disgust|fear|surprise"
    "|puff|gesture|random|mouth|eyes|open|closed|wide|glasses|occlusion|near|far"
)
_SITTINGS = "session|sitting|visit|day|week|take|trial|before|after|pre|post|baseline|followup"
_MAKINGS = "mesh|meshes|models?|models_reg|face|head|raw|depth|3d|obj|ply|stl|textured|cloud"
_FILES = (
    "scan|capture|frame|shot|view|img|image|export|output|result|untitled|points?|pointcloud"
    "|copy|crop|cropped|clean|cleaned|final|first|second|third|new|old|portrait|v|l|r|d"
)
_CAPTURE_FOLDER = re.compile(
    rf"({_POSES}|{_SITTINGS})[-_ ]?\d*|scan|{_MAKINGS}|\d{{4}}(-\d\d){{2}}.*", re.IGNORECASE
)
_CAPTURE_WORD = re.compile(f"{_POSES}|{_SITTINGS}|{_MAKINGS}|{_FILES}")
_COLLECTION = re.compile(
    "scans|faces|heads|people|persons|subjects|participants|patients|exports?|data|dataset|files"
    "|enroll?(ed|ment)?|tests?|queries|downloads|desktop|documents|te?mp",
    re.IGNORECASE,
)
_CODE = re.compile(r"(s|p|id|sub|subj|subject|person|participant|patient)[-_ ]?\d+", re.IGNORECASE)
_SERIAL = re.compile(r"[a-z]|(face|head|model)?[-_ ]?\d{1,5}", re.IGNORECASE)


def is_role(folder: str) -> bool:
    return folder.casefold() in ROLE_WORDS


def is_collection(folder: str) -> bool:
    """Tell a name such as "scans" or "gallery", which may hold many people."""
    return is_role(folder) or bool(_COLLECTION.fullmatch(folder))


def suggests_collection(folder: str) -> bool:
    """Tell a name such as "scans 2024", which is likelier to be many people's than one's."""
    return any(map(is_collection, _words(folder)))


def names_nobody(folder: str) -> bool:
    """Tell a collection, or a name such as "session2" or "mesh", which anyone's folder may hold."""
    return is_collection(folder) or bool(_CAPTURE_FOLDER.fullmatch(folder))


def is_subject_code(name: str) -> bool:
    """Tell a name such as "s012" or "Subject 3"."""
    return bool(_CODE.fullmatch(name))


def is_serial(stem: str) -> bool:
    """Tell a name such as "007" or "b", which may count people or one person's scans."""
    return bool(_SERIAL.fullmatch(stem))


def describes_capture(stem: str, folder: str) -> bool:
    """Tell a name such as "left 30", "scan1" or a time stamp; or, in "ada", "ada_smile"."""
    words = set(_words(stem)) - set(_words(folder))
    is_described = all(_CAPTURE_WORD.fullmatch(word) for word in words)
    return is_described and not is_serial(stem) and not is_subject_code(stem)


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", name.casefold())
