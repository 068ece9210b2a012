"""Name each scan's subject from where its file lies, never from how it was reached.

The subject is the nearest folder that can name a person or, among other people's files, the file.
The path that was given only serves to notice that the user may mean the other of the two.
"""

from __future__ import annotations

import os
import unicodedata
from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple, TypeVar

from faceviewer.io import layout_words as words
from faceviewer.io.labels import ROLE_WORDS, Role
from faceviewer.io.reading import READERS, stem_of, suffix_of

Item = TypeVar("Item")
MAX_PEERS = 40  # of the folders beside one, enough to tell how they are laid out
_OFTEN_SIDE_FILES = (".csv", ".tsv", ".txt", ".png")


class Subject(NamedTuple):
    """`place` tells namesakes apart, and `doubt` says why the name may not be what is meant.

    More scans of someone in a gallery or probes folder, which `has_role`, may come from anywhere.
    """

    name: str
    place: tuple[str, ...]
    has_role: bool = False
    doubt: str = ""


class _Reading(NamedTuple):
    by_folder: bool
    is_certain: bool


def folder_role(path: Path, root: Path) -> Role | None:
    """Return the role of the innermost folder named for one, from `root` down."""
    below = path.relative_to(root).parts[:-1] if path.is_relative_to(root) else ()
    names = [name.casefold() for name in (root.name, *below)]
    return next((ROLE_WORDS[name] for name in names[::-1] if name in ROLE_WORDS), None)


def folder_subjects(roots: dict[Path, Path]) -> dict[Path, Subject]:
    """Name the subject of each scan. `roots` maps it to the given path that led to it."""
    layout = _Layout()
    return {path: layout.subject(_absolute(path), _absolute(root)) for path, root in roots.items()}


class _Layout:
    """The folders about some scans, each listed once."""

    def __init__(self) -> None:
        self._listing = cache(_listing)
        self._reading, self._named = cache(self._read), cache(self._name)

    def subject(self, path: Path, root: Path) -> Subject:
        folder = _telling_folder(path)
        reading = self._reading(path.parent, folder)
        subject = self._named(folder if reading.by_folder else path.with_name(stem_of(path)))
        if reading.is_certain or reading.by_folder == (root in folder.parents):
            return subject
        return subject._replace(
            doubt=f"{path.parent} may hold the scans of one person, {folder.name}, "
            f"or one scan each of people such as {stem_of(path)}."
        )

    def _read(self, directory: Path, folder: Path) -> _Reading:
        """Decide whether the scans in `directory` are all of the person named by `folder`."""
        stems, between = self._listing(directory)[1], directory.relative_to(folder)
        described = _most(stems, partial(words.describes_capture, folder=folder.name))
        serial, coded = _most(stems, words.is_serial), _most(stems, words.is_subject_code)
        if not folder.name or (any(map(words.is_role, between.parts)) and not described):
            return _Reading(by_folder=False, is_certain=True)
        if any(map(words.is_collection, between.parts)) or coded:
            return _Reading(not coded and self._has_peers(folder, between), is_certain=False)
        is_personal = words.is_subject_code(folder.name) or words.is_role(folder.parent.name)
        if described or is_personal:
            return _Reading(by_folder=True, is_certain=True)
        if words.suggests_collection(folder.name):
            return _Reading(by_folder=False, is_certain=False)
        if serial and len(stems) == 1:
            return _Reading(by_folder=True, is_certain=True)
        is_proper_name = folder.name.istitle() and not any(stem.istitle() for stem in stems)
        is_likely = serial or is_proper_name or folder.name.isdigit()
        return _Reading(is_likely or self._has_peers(folder, between), is_certain=False)

    def _has_peers(self, folder: Path, between: Path) -> bool:
        """Tell whether the folders beside this one hold their scans as it does."""
        peers = [peer for peer in self._listing(folder.parent)[0][:MAX_PEERS] if peer != folder]
        return _most(peers, lambda peer: bool(self._listing(peer / between)[1]))

    def _name(self, person: Path) -> Subject:
        """Put the site before a name that another site has too, as in "leeds/01"."""
        name, site = person.name, _telling_folder(person)
        place, study = _telling(site), site.parent
        if words.is_role(study.name):
            roles = [each for each in self._listing(study.parent)[0] if words.is_role(each.name)]
            sites = [each for role in roles for each in self._listing(role)[0]]
            has_no_site = any(os.path.isdir(role / name) for role in roles)  # noqa: PTH112
            if not (has_no_site and study.name.casefold() == "gallery"):
                place = _telling(study)
            if has_no_site:  # then "probes/easy" and "probes/hard" are conditions
                sites = []
        elif name.isdigit() and site == person.parent:
            sites = self._listing(study)[0]
        else:
            sites = []
        if any(s.name != site.name and os.path.isdir(s / name) for s in sites):  # noqa: PTH112
            name = f"{site.name}/{name}"
        return Subject(unicodedata.normalize("NFC", name), place, words.is_role(person.parent.name))


def _listing(directory: Path) -> tuple[list[Path], list[str]]:
    """Return the folders in a directory, and the stems of the files that are named like scans."""
    _, folders, names = next(os.walk(directory), ("", [], []))
    files = [Path(name) for name in names if not name.startswith(".")]
    scans = [file for file in files if suffix_of(file) in READERS]
    likely = [file for file in scans if suffix_of(file) not in _OFTEN_SIDE_FILES]
    stems = {file.name.partition(".")[0] for file in likely or scans}
    return [directory / name for name in sorted(folders) if not name.startswith(".")], list(stems)


def _telling_folder(path: Path) -> Path:
    """Take "ada" for "ada/session2/mesh/scan.ply"."""
    return next(folder for folder in path.parents if not words.names_nobody(folder.name))


def _telling(path: Path) -> tuple[str, ...]:
    return tuple(name for name in path.parts if not words.names_nobody(name))


def _most(items: Sequence[Item], is_so: Callable[[Item], bool]) -> bool:
    return 2 * sum(map(is_so, items)) >= len(items) > 0


def _absolute(path: Path) -> Path:
    return Path(os.path.abspath(path))  # noqa: PTH100 (a link keeps its own name)
