"""What a matcher may learn from when it searches for each probe: never that probe."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence

from faceviewer.errors import CannotMatchError
from faceviewer.gallery.members import Entry
from faceviewer.matching import Template, get_matcher
from faceviewer.settings import Settings

FOLDS = 5

Labelled = tuple[list[Template], list[str]]
Round = tuple[list[int], Labelled | None]


def labelled(entries: Sequence[Entry]) -> Labelled:
    """Return the templates and subjects of the entries that did not fail."""
    templates = [entry.template for entry in entries if entry.template is not None]
    return templates, [entry.subject for entry in entries if entry.template is not None]


def plan_rounds(
    settings: Settings,
    gallery: Sequence[Entry],
    probes: Sequence[Entry],
    training: Sequence[Entry],
    captures: Mapping[Entry, int],
) -> tuple[list[Round], tuple[str, ...]]:
    """Group the usable probes by their training set (None: the gallery), and say what was done."""
    ready = [index for index, probe in enumerate(probes) if probe.template is not None]

    def without(entries: Sequence[Entry], chosen: Sequence[int]) -> list[Entry]:
        barred = {captures[probes[index]] for index in chosen}
        return [entry for entry in entries if captures[entry] not in barred]

    if not get_matcher(settings).trains:
        unused = f"The {settings.matcher} matcher learns nothing, so the training set was not used."
        return [(ready, None)], (unused,) if training else ()
    if training:
        allowed = without(training, range(len(probes)))
        templates, subjects = labelled(allowed)
        if not templates:
            raise CannotMatchError("Every training scan failed or is a probe. Give other scans.")
        dropped = {
            "are probes": len(training) - len(allowed),
            "failed": len(allowed) - len(subjects),
        }
        notes = (
            f"Training scans left out because they {why}: {n}." for why, n in dropped.items() if n
        )
        return [(ready, (templates, subjects))], tuple(notes)

    # Dealing each person's scans out in turn keeps the rest of them in a fold's training set.
    enrolled = {captures[entry] for entry in gallery}
    by_subject = sorted((probes[index] for index in ready), key=lambda probe: probe.subject)
    shared = dict.fromkeys(captures[probe] for probe in by_subject if captures[probe] in enrolled)
    fold_of = {capture: place % FOLDS for place, capture in enumerate(shared)}
    folds = defaultdict(list)
    for index in ready:
        folds[fold_of.get(captures[probes[index]])].append(index)
    rounds = [
        (chosen, None if fold is None else labelled(without(gallery, chosen)))
        for fold, chosen in folds.items()
    ]
    note = f"Trained in {min(len(shared), FOLDS)} folds, each time without that fold's probes."
    return rounds, (note,) if shared else ()
