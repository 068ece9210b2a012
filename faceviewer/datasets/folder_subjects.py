"""Name each scan's subject from where its file lies, never from how it was reached.

The subject is the nearest folder that can name a person or, among other people's files, the file.
The path that was given only serves to notice that the user may mean the other of the two.
"""

from __future__ import annotations

import os
import re
import unicodedata
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import NamedTuple

from faceviewer.datasets.labels import ROLE_WORDS, Role
from faceviewer.io.clip_files import RECORDING_SUFFIXES, is_clip_folder
from faceviewer.io.reading import READERS, stem_of, suffix_of

_MAX_PEERS = 40  # of the folders beside one, enough to tell how they are laid out
_OFTEN_SIDE_FILES = (".csv", ".tsv", ".txt", ".png")
_POSES = (
    "neutral|frontal|front|left|right|up|down|side|profile|turned|tilted|yaw|pitch|roll|pose"
    "|expression|smile|smiling|laugh|frown|happy|sad|sadness|angry|anger|disgust|fear|surprise"
    "|puff|gesture|random|mouth|eyes|open|closed|wide|glasses|occlusion|near|far"
)
_SESSIONS = "session|sitting|visit|day|week|take|trial|before|after|pre|post|baseline|followup"
_DATA_KINDS = "mesh|meshes|models?|models_reg|face|head|raw|depth|3d|obj|ply|stl|textured|cloud"
_FILES = (
    "scan|capture|frame|shot|view|img|image|export|output|result|untitled|points?|pointcloud"
    "|copy|crop|cropped|clean|cleaned|final|first|second|third|new|old|portrait|v|l|r|d"
)
_CAPTURE_FOLDER = re.compile(
    rf"({_POSES}|{_SESSIONS})[-_ ]?\d*|scan|{_DATA_KINDS}|\d{{4}}(-\d\d){{2}}.*", re.IGNORECASE
)
_CAPTURE_WORD = re.compile(f"{_POSES}|{_SESSIONS}|{_DATA_KINDS}|{_FILES}")
_COLLECTION = re.compile(
    "scans|faces|heads|people|persons|subjects|participants|patients|exports?|data|dataset|files"
    "|enroll?(ed|ment)?|tests?|queries|downloads|desktop|documents|te?mp",
    re.IGNORECASE,
)
_SUBJECT_CODE = re.compile(r"(s|p|id|sub|subj|subject|person|participant|patient)[-_ ]?\d+", re.I)
# Such as "007" or "b", which may count people or one person's scans.
_SERIAL = re.compile(r"[a-z]|(face|head|model)?[-_ ]?\d{1,5}", re.IGNORECASE)


class Subject(NamedTuple):
    """`place` tells namesakes apart, and `ambiguity` says why the name may not be what is meant.

    More scans of someone in a gallery or probes folder, which `has_role`, may come from anywhere.
    """

    name: str
    place: tuple[str, ...]
    has_role: bool = False
    ambiguity: str = ""


class _FolderGuess(NamedTuple):
    by_folder: bool
    is_certain: bool


def folder_role(path: Path, root: Path) -> Role | None:
    """Return the role of the innermost folder named for one, from `root` down."""
    below = path.relative_to(root).parts[:-1] if path.is_relative_to(root) else ()
    below += (path.name,) if _is_role(path.name) and is_clip_folder(path) else ()
    names = [name.casefold() for name in (root.name, *below)]
    return next((ROLE_WORDS[name] for name in names[::-1] if name in ROLE_WORDS), None)


def folder_subjects(roots: dict[Path, Path]) -> dict[Path, Subject]:
    """Name the subject of each scan. `roots` maps it to the given path that led to it."""
    tree = _FolderTree()
    return {path: tree.subject(_absolute(path), _absolute(root)) for path, root in roots.items()}


class _FolderTree:
    """The folders about some scans, each listed once."""

    def __init__(self) -> None:
        self._listing = cache(_listing)
        self._guess, self._named = cache(self._guess_layout), cache(self._name)

    def subject(self, path: Path, root: Path) -> Subject:
        folder = _identifying_folder(path)
        guess = self._guess(path.parent, folder)
        subject = self._named(folder if guess.by_folder else path.with_name(stem_of(path)))
        if guess.is_certain or guess.by_folder == (root in folder.parents):
            return subject
        return subject._replace(
            ambiguity=f"{path.parent} may hold the scans of one person, {folder.name}, "
            f"or one scan each of people such as {stem_of(path)}."
        )

    def _guess_layout(self, directory: Path, folder: Path) -> _FolderGuess:
        """Decide whether the scans in `directory` are all of the person named by `folder`."""
        stems, between = self._listing(directory)[1], directory.relative_to(folder)
        described = _majority(_describes_capture(stem, folder.name) for stem in stems)
        serial = _majority(map(_SERIAL.fullmatch, stems))
        coded = _majority(map(_SUBJECT_CODE.fullmatch, stems))
        if not folder.name or (any(map(_is_role, between.parts)) and not described):
            return _FolderGuess(by_folder=False, is_certain=True)
        if any(map(_is_collection, between.parts)) or coded:
            return _FolderGuess(not coded and self._has_peers(folder, between), is_certain=False)
        is_personal = _SUBJECT_CODE.fullmatch(folder.name) or _is_role(folder.parent.name)
        if described or is_personal:
            return _FolderGuess(by_folder=True, is_certain=True)
        if any(map(_is_collection, _words(folder.name))):  # such as "scans 2024"
            return _FolderGuess(by_folder=False, is_certain=False)
        if serial and len(stems) == 1:
            return _FolderGuess(by_folder=True, is_certain=True)
        is_proper_name = folder.name.istitle() and not any(stem.istitle() for stem in stems)
        is_likely = serial or is_proper_name or folder.name.isdigit()
        return _FolderGuess(is_likely or self._has_peers(folder, between), is_certain=False)

    def _has_peers(self, folder: Path, between: Path) -> bool:
        """Tell whether the folders beside this one hold their scans as it does."""
        peers = [peer for peer in self._listing(folder.parent)[0][:_MAX_PEERS] if peer != folder]
        return _majority(self._listing(peer / between)[1] for peer in peers)

    def _name(self, person: Path) -> Subject:
        """Put the site before a name that another site has too, as in "leeds/01"."""
        name, site = person.name, _identifying_folder(person)
        place, study = _identifying_parts(site), site.parent
        if _is_role(study.name):
            roles = [each for each in self._listing(study.parent)[0] if _is_role(each.name)]
            sites = [each for role in roles for each in self._listing(role)[0]]
            has_no_site = any(os.path.isdir(role / name) for role in roles)  # noqa: PTH112
            if not (has_no_site and study.name.casefold() == "gallery"):
                place = _identifying_parts(study)
            if has_no_site:  # then "probes/easy" and "probes/hard" are conditions
                sites = []
        elif name.isdigit() and site == person.parent:
            sites = self._listing(study)[0]
        else:
            sites = []
        if any(s.name != site.name and os.path.isdir(s / name) for s in sites):  # noqa: PTH112
            name = f"{site.name}/{name}"
        return Subject(unicodedata.normalize("NFC", name), place, _is_role(person.parent.name))


def _listing(directory: Path) -> tuple[list[Path], list[str]]:
    """Return the folders in a directory, and the stems of its clips and files named like scans."""
    _, inner, names = next(os.walk(directory), ("", [], []))
    folders = [directory / name for name in sorted(inner) if not name.startswith(".")]
    clips = set(filter(is_clip_folder, folders))
    files = [Path(name) for name in names if not name.startswith(".")]
    scans = [f for f in files if suffix_of(f) in READERS or suffix_of(f) in RECORDING_SUFFIXES]
    likely = [*clips, *(file for file in scans if suffix_of(file) not in _OFTEN_SIDE_FILES)]
    stems = {file.name.partition(".")[0] for file in likely or scans}
    return [folder for folder in folders if folder not in clips], list(stems)


def _identifying_folder(path: Path) -> Path:
    """Take "ada" for "ada/session2/mesh/scan.ply"."""
    return next(folder for folder in path.parents if not _is_generic(folder.name))


def _identifying_parts(path: Path) -> tuple[str, ...]:
    return tuple(name for name in path.parts if not _is_generic(name))


def _majority(votes: Iterable[object]) -> bool:
    cast = list(map(bool, votes))
    return 2 * sum(cast) >= len(cast) > 0


def _absolute(path: Path) -> Path:
    return Path(os.path.abspath(path))  # noqa: PTH100 (a link keeps its own name)


def _is_role(folder: str) -> bool:
    return folder.casefold() in ROLE_WORDS


def _is_collection(folder: str) -> bool:
    """Tell a name such as "scans" or "gallery", which may hold many people."""
    return _is_role(folder) or bool(_COLLECTION.fullmatch(folder))


def _is_generic(folder: str) -> bool:
    """Tell a collection, or a name such as "session2" or "mesh", which anyone's folder may hold."""
    return _is_collection(folder) or bool(_CAPTURE_FOLDER.fullmatch(folder))


def _describes_capture(stem: str, folder: str) -> bool:
    """Tell a name such as "left 30", "scan1" or a time stamp; or, in "ada", "ada_smile"."""
    words = set(_words(stem)) - set(_words(folder))
    is_described = all(_CAPTURE_WORD.fullmatch(word) for word in words)
    return is_described and not _SERIAL.fullmatch(stem) and not _SUBJECT_CODE.fullmatch(stem)


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", name.casefold())
