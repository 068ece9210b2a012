"""What the file names of the public face databases say, and how each database is split."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from faceviewer.io.labels import Role
from faceviewer.io.reading import stem_of, suffix_of


@dataclass(frozen=True)
class Capture:
    """One sitting of one subject, which may be stored as several meshes.

    Attributes
    ----------
    code : str
        Tells it from the subject's other captures, and sorts them by time.
    role : Role or None
        Where the name alone fixes it.
    second_best : bool
        Another mesh of the same capture is preferred to this one.
    """

    subject: str
    code: str
    conditions: dict[str, str] = field(default_factory=dict)
    role: Role | None = None
    second_best: bool = False


@dataclass(frozen=True)
class Protocol:
    """A gallery and probe split. With no `gallery` code, each subject's first capture is taken."""

    name: str
    about: str
    gallery: str | None = None
    is_probe: Callable[[Capture], bool] = lambda capture: True


@dataclass(frozen=True)
class Database:
    """A naming scheme. `pattern` matches a whole stem, and the first protocol is the usual one."""

    name: str
    pattern: str
    describe: Callable[[re.Match[str], Path], Capture | None]
    protocols: tuple[Protocol, ...]


def _frgc(name: re.Match[str], path: Path) -> Capture:
    is_first_version = path.parent.name.casefold() == "spring2003range"
    return Capture(name[1], str(int(name[2])), role="training" if is_first_version else None)


_GAVAB = {
    "frontal1": ("neutral", "neutral", 0, 0),
    "frontal2": ("neutral", "neutral", 0, 0),
    "arriba": ("up", "neutral", 0, 35),
    "abajo": ("down", "neutral", 0, -35),
    "derecha": ("profile", "neutral", 90, 0),
    "izquierda": ("profile", "neutral", -90, 0),
    "sonrisa": ("expression", "smile", 0, 0),
    "risa": ("expression", "laugh", 0, 0),
    "gesto": ("expression", "gesture", 0, 0),
}


def _gavab(name: re.Match[str], _: Path) -> Capture:
    code = name[2].lower()
    values = map(str, _GAVAB.get(code, ()))
    conditions = dict(zip(("condition", "expression", "yaw", "pitch"), values, strict=False))
    return Capture(f"cara{int(name[1])}", code, conditions)


_BOSPHORUS_CLASSES = {
    "N": "neutral", "E": "expression", "LFAU": "action unit", "UFAU": "action unit",
    "CAU": "action unit", "YR": "yaw", "PR": "pitch", "CR": "yaw and pitch", "O": "occlusion",
    "IGN": "unusable",
}  # fmt: skip
_BOSPHORUS_TURNS = {
    "U": "up", "SU": "slightly up", "SD": "slightly down", "D": "down",
    "RU": "right and up", "RD": "right and down",
}  # fmt: skip


def _bosphorus(name: re.Match[str], _: Path) -> Capture:
    group, code = name[2].upper(), name[3].upper()
    conditions = {"condition": _BOSPHORUS_CLASSES.get(group, group), "expression": "neutral"}
    if group == "E":
        conditions["expression"] = code.lower()
    elif group.endswith("AU"):
        conditions["expression"] = f"{group} {name[3]}"
    elif group == "O":
        conditions["occlusion"] = code.lower()
    if group == "YR" and re.fullmatch(r"[RL]\d+", code):
        conditions["yaw"] = code.replace("R", "").replace("L", "-")
    elif group in ("PR", "CR"):
        conditions["pose"] = _BOSPHORUS_TURNS.get(code, code)
    elif group != "IGN":
        conditions["yaw"] = "0"
    return Capture(name[1].lower(), f"{group}_{code}_{name[4]}", conditions)


_BU3DFE = {
    "NE": "neutral", "AN": "anger", "DI": "disgust", "FE": "fear",
    "HA": "happiness", "SA": "sadness", "SU": "surprise",
}  # fmt: skip


def _bu3dfe(name: re.Match[str], _: Path) -> Capture:
    expression, strength = _BU3DFE[name[2].upper()], int(name[3])
    conditions = {
        "condition": f"level{strength}" if strength else "neutral",
        "expression": expression,
        "strength": str(strength),
    }
    is_uncropped = name[4].upper() == "RAW"
    return Capture(name[1].upper(), name[2].upper() + name[3], conditions, second_best=is_uncropped)


_CASIA_LAST_NUMBERS = {
    5: "neutral", 15: "expression", 26: "pose", 37: "pose and smile", 38: "glasses"
}  # fmt: skip


def _casia(name: re.Match[str], path: Path) -> Capture | None:
    # So plain a name could be anyone's, unless the format or the folder agrees.
    folder = path.absolute().parent.name
    if suffix_of(path) != ".wrl" and folder != name[1]:
        return None
    kind = next((kind for last, kind in _CASIA_LAST_NUMBERS.items() if int(name[2]) <= last), "")
    return Capture(name[1], name[2], {"number": name[2]} | ({"condition": kind} if kind else {}))


def _texas(name: re.Match[str], _: Path) -> Capture:
    return Capture(name[2], name[1])


def _is(*kinds: str) -> Callable[[Capture], bool]:
    return lambda capture: capture.conditions.get("condition") in kinds


def _is_not(kind: str) -> Callable[[Capture], bool]:
    return lambda capture: capture.conditions.get("condition") != kind


DATABASES = (
    Database(
        "FRGC",
        r"(\d{5})d(\d+)",
        _frgc,
        (
            Protocol(
                "standard", "Each person's earliest scan against the rest; Spring 2003 trains."
            ),
        ),
    ),
    Database(
        "GavabDB",
        r"cara(\d+)_([a-z]+\d?)",
        _gavab,
        (
            Protocol("standard", "frontal1 against the other eight scans.", "frontal1"),
            Protocol(
                "paper",
                "The method paper's: frontal1 against frontal2, looking down and looking up.",
                "frontal1",
                _is("neutral", "down", "up"),
            ),
            Protocol(
                "no-profiles", "frontal1 against all but profiles.", "frontal1", _is_not("profile")
            ),
        ),
    ),
    Database(
        "Bosphorus",
        r"(bs\d{3})_([A-Z]+)_([A-Z0-9]+)_(\d+)",
        _bosphorus,
        (
            Protocol(
                "standard", "The first neutral scan against the rest.", "N_N_0", _is_not("unusable")
            ),
            Protocol(
                "expressions",
                "The first neutral scan against the frontal, uncovered ones.",
                "N_N_0",
                _is("neutral", "expression", "action unit"),
            ),
        ),
    ),
    Database(
        "BU-3DFE",
        rf"([FM]\d{{4}})_({'|'.join(_BU3DFE)})(\d\d)[A-Z]{{2}}_(RAW|F3D)",
        _bu3dfe,
        (Protocol("standard", "The neutral scan against the 24 expressions.", "NE00"),),
    ),
    Database(
        "CASIA",
        r"(\d{3})-(\d{3})",
        _casia,
        (Protocol("standard", "Scan 001 against the rest.", "001"),),
    ),
    Database(
        "Texas 3DFRD",
        r"Clean_(\d{4})_(\d{3})_\d{14}_Range",
        _texas,
        (Protocol("standard", "Each person's first image against the rest."),),
    ),
)


def recognise(path: Path) -> tuple[Database, Capture] | None:
    """Read a file's name, in any format, since databases are often converted."""
    stem = stem_of(path)
    for database in DATABASES:
        name = re.fullmatch(database.pattern, stem, re.IGNORECASE | re.ASCII)
        if name and (capture := database.describe(name, path)):
            return database, capture
    return None
