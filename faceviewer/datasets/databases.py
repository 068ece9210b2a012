"""What the public face databases' file names say, and the usual gallery and probe splits."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from faceviewer.core.errors import FaceviewerError
from faceviewer.datasets.finding import natural_order
from faceviewer.datasets.labels import Grouping, LabelledScan, Role
from faceviewer.io.reading import stem_of, suffix_of

_NEUTRAL_NAME = re.compile(r"neutral|frontal", re.IGNORECASE)


@dataclass(frozen=True)
class Capture:
    """One acquisition of one subject, which may be stored as several meshes."""

    subject: str
    code: str  # tells it from the subject's other captures, and sorts them by time
    conditions: dict[str, str] = field(default_factory=dict)
    role: Role | None = None  # where the name alone fixes it
    is_fallback: bool = False  # another mesh of the same capture is preferred


@dataclass(frozen=True)
class SplitRule:
    """A gallery and probe split. With no `gallery` code, each subject's first capture is taken."""

    name: str
    about: str
    gallery: str | None = None
    only: tuple[str, ...] = ()  # the probes' conditions, if not all
    without: str = ""

    def is_probe(self, capture: Capture) -> bool:
        condition = capture.conditions.get("condition")
        return condition in self.only if self.only else condition != self.without


@dataclass(frozen=True)
class Database:
    """A naming scheme. `pattern` matches a whole stem."""

    name: str
    pattern: str
    describe: Callable[[re.Match[str], Path], Capture | None]
    split_rules: tuple[SplitRule, ...]  # the first is the usual one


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
_BOSPHORUS_POSES = {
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
        conditions["pose"] = _BOSPHORUS_POSES.get(code, code)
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
    return Capture(name[1].upper(), name[2].upper() + name[3], conditions, is_fallback=is_uncropped)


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


_FRGC_SPLIT = SplitRule(
    "standard", "Each person's earliest scan against the rest; Spring 2003 trains."
)
_GAVAB_SPLITS = (
    SplitRule("standard", "frontal1 against the other eight scans.", "frontal1"),
    SplitRule(
        "paper",
        "The method paper's: frontal1 against frontal2, looking down and looking up.",
        "frontal1",
        only=("neutral", "down", "up"),
    ),
    SplitRule("no-profiles", "frontal1 against all but profiles.", "frontal1", without="profile"),
)
_BOSPHORUS_SPLITS = (
    SplitRule("standard", "The first neutral scan against the rest.", "N_N_0", without="unusable"),
    SplitRule(
        "expressions",
        "The first neutral scan against the frontal, uncovered ones.",
        "N_N_0",
        only=("neutral", "expression", "action unit"),
    ),
)
_BU3DFE_SPLIT = SplitRule("standard", "The neutral scan against the 24 expressions.", "NE00")
_CASIA_SPLIT = SplitRule("standard", "Scan 001 against the rest.", "001")
_TEXAS_SPLIT = SplitRule("standard", "Each person's first image against the rest.")
_BU3DFE_NAME = rf"([FM]\d{{4}})_({'|'.join(_BU3DFE)})(\d\d)[A-Z]{{2}}_(RAW|F3D)"
_TEXAS_NAME = r"Clean_(\d{4})_(\d{3})_\d{14}_Range"
DATABASES = (
    Database("FRGC", r"(\d{5})d(\d+)", _frgc, (_FRGC_SPLIT,)),
    Database("GavabDB", r"cara(\d+)_([a-z]+\d?)", _gavab, _GAVAB_SPLITS),
    Database("Bosphorus", r"(bs\d{3})_([A-Z]+)_([A-Z0-9]+)_(\d+)", _bosphorus, _BOSPHORUS_SPLITS),
    Database("BU-3DFE", _BU3DFE_NAME, _bu3dfe, (_BU3DFE_SPLIT,)),
    Database("CASIA", r"(\d{3})-(\d{3})", _casia, (_CASIA_SPLIT,)),
    Database("Texas 3DFRD", _TEXAS_NAME, lambda m, _: Capture(m[2], m[1]), (_TEXAS_SPLIT,)),
)


def recognise(path: Path) -> tuple[Database, Capture] | None:
    """Read a file's name, in any format, since databases are often converted."""
    stem = stem_of(path)
    for database in DATABASES:
        name = re.fullmatch(database.pattern, stem, re.IGNORECASE | re.ASCII)
        if name and (capture := database.describe(name, path)):
            return database, capture
    return None


@dataclass(frozen=True)
class Split:
    """A named split. Every scan in its `grouping` has a role; those it does not use are gone."""

    name: str
    about: str
    grouping: Grouping


def standard_splits(grouping: Grouping) -> tuple[Split, ...]:
    """List the splits that suit these scans: their database's, then "first-neutral"."""
    splits = []
    if found := database_of(grouping):
        database, captures = found
        for rule in database.split_rules:
            splits.append(Split(rule.name, rule.about, apply_rule(rule, grouping, captures)))
    about = "Each person's first neutral scan, or else first scan, against the rest."
    return (*splits, Split("first-neutral", about, _first_neutral(grouping)))


def apply_split(grouping: Grouping, name: str, others: Sequence[str] = ()) -> Grouping:
    """Return the split of this name, or say which there are, beside the caller's `others`."""
    splits = {split.name: split.grouping for split in standard_splits(grouping)}
    if name not in splits:
        names = " or ".join([*splits, *others])
        raise FaceviewerError(f"These scans have no protocol {name!r}. Choose {names}.")
    return splits[name]


def database_of(grouping: Grouping) -> tuple[Database, dict[Path, Capture]] | None:
    """Return the one database that the scans' names come from, and the captures that it knows."""
    found = {scan.path: known for scan in grouping.scans if (known := recognise(scan.path))}
    databases = {database.name: database for database, _ in found.values()}
    if len(databases) != 1 or 2 * len(found) < len(grouping.scans):
        return None
    return databases.popitem()[1], {path: capture for path, (_, capture) in found.items()}


def apply_rule(rule: SplitRule, grouping: Grouping, captures: dict[Path, Capture]) -> Grouping:
    """Give the scans their roles in `rule`, and drop the rest."""
    # A training folder that is opened alone is split like any other.
    has_tests = any(capture.role is None for capture in captures.values())
    roles: dict[Path, Role] = {p: c.role for p, c in captures.items() if has_tests and c.role}
    for scans in grouping.by_subject().values():
        paths = [s.path for s in scans if s.path in captures and s.path not in roles]
        codes = (captures[path].code for path in paths)
        enrolled = rule.gallery or min(codes, key=natural_order, default=None)
        for path in paths:
            if captures[path].code == enrolled:
                roles[path] = "gallery"
            elif rule.is_probe(captures[path]):
                roles[path] = "probe"
    kept = (replace(scan, role=roles[scan.path]) for scan in grouping.scans if scan.path in roles)
    return replace(grouping, scans=tuple(kept))


def _first_neutral(grouping: Grouping) -> Grouping:
    tested = grouping.without([scan.path for scan in grouping.with_role("training")])
    firsts = [min(scans, key=_gallery_order).path for scans in tested.by_subject().values()]
    probes = grouping.with_role_set([scan.path for scan in tested.scans], "probe")
    return probes.with_role_set(firsts, "gallery")


def _gallery_order(scan: LabelledScan) -> tuple[int, list[str | int]]:
    condition, expression = (scan.conditions.get(key, "") for key in ("condition", "expression"))
    signs = [
        condition.casefold() in ("gallery", "neutral"),
        bool(_NEUTRAL_NAME.search(scan.path.name)) and expression.casefold() in ("", "neutral"),
        expression.casefold() == "neutral",
        True,
    ]
    return signs.index(True), natural_order(scan.path.name)
