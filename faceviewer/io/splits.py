"""The usual ways to split a set of scans into a gallery and probes."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from faceviewer.errors import FaceviewerError
from faceviewer.io.databases import Capture, Database, Protocol, recognise
from faceviewer.io.finding import natural_order
from faceviewer.io.labels import Grouping, LabelledScan, Role

_NEUTRAL_NAME = re.compile(r"neutral|frontal", re.IGNORECASE)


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
        for protocol in found[0].protocols:
            splits.append(
                Split(protocol.name, protocol.about, follow(protocol, grouping, found[1]))
            )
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


def follow(protocol: Protocol, grouping: Grouping, captures: dict[Path, Capture]) -> Grouping:
    """Give the scans their roles in `protocol`, and drop the rest."""
    # A training folder that is opened alone is split like any other.
    has_tests = any(capture.role is None for capture in captures.values())
    roles: dict[Path, Role | None] = {
        p: c.role for p, c in captures.items() if has_tests and c.role
    }
    for scans in grouping.by_subject().values():
        paths = [s.path for s in scans if s.path in captures and s.path not in roles]
        codes = (captures[path].code for path in paths)
        enrolled = protocol.gallery or min(codes, key=natural_order, default=None)
        for path in paths:
            if captures[path].code == enrolled:
                roles[path] = "gallery"
            elif protocol.is_probe(captures[path]):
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
