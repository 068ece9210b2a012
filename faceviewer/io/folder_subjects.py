"""Name subjects after their folders, without ever merging two that only share a name."""

from __future__ import annotations

import re
import unicodedata
from collections import defaultdict
from pathlib import Path

from faceviewer.io.labels import ROLE_WORDS, Role
from faceviewer.io.reading import stem_of

# Names that describe a capture, and so are shared by many people's files or folders.
_NAMES_NOBODY = re.compile(
    r"(neutral|frontal|front|smile|laugh|profile|expression|session|visit)[-_ ]?\d*"
    r"|scans?|mesh(es)?|models?|models_reg|face|head|raw|depth|exports?|3d|obj|ply|stl",
    re.IGNORECASE,
)


def folder_role(path: Path, root: Path) -> Role | None:
    """Return the role of the innermost folder named for one, from `root` down."""
    names = [name.casefold() for name in (root.name, *_folders_below(path, root))]
    return next((ROLE_WORDS[name] for name in names[::-1] if name in ROLE_WORDS), None)


def folder_subjects(roots: dict[Path, Path]) -> dict[Path, str]:
    """Name each scan's subject by the end of its trail, and by more of it where two trails meet."""
    trails = {path: _trail(path, root) for path, root in roots.items()}
    by_end = defaultdict(set)
    for trail, shortest in trails.values():
        by_end[trail[-shortest:]].add(trail)
    names: dict[tuple[tuple[str, ...], int], str] = {}
    for end, meeting in by_end.items():
        size = len(end)
        while len({trail[-size:] for trail in meeting}) < len(meeting):
            size += 1
        names |= {(trail, len(end)): "/".join(trail[-size:]) for trail in meeting}
    return {path: unicodedata.normalize("NFC", names[key]) for path, key in trails.items()}


def _trail(path: Path, root: Path) -> tuple[tuple[str, ...], int]:
    """Return the names that lead to a scan's subject, and how many of the last ones to show."""
    if below := _telling(_folders_below(path, root)):
        return _up_to_a_person(below), 1
    above, stem = path.parent.resolve().parts[1:], stem_of(path)
    if not _NAMES_NOBODY.fullmatch(stem) or not above or above[-1].casefold() in ROLE_WORDS:
        return (*_telling(above), stem), 1
    if path == root:
        return _up_to_a_person(_telling(above)), 1
    return (*_telling(above), stem), 2


def _folders_below(path: Path, root: Path) -> tuple[str, ...]:
    is_below = path.parts[: len(root.parts)] == root.parts
    return path.parts[len(root.parts) : -1] if is_below else ()


def _telling(names: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(name for name in names if name.casefold() not in ROLE_WORDS)


def _up_to_a_person(names: tuple[str, ...]) -> tuple[str, ...]:
    """Take "alice" for "alice/session2/mesh"."""
    people = [place for place, name in enumerate(names) if not _NAMES_NOBODY.fullmatch(name)]
    return names[: people[-1] + 1] if people else names
