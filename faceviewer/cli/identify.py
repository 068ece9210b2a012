"""The identify command."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from faceviewer.cli.options import Json, Manifest, MatcherName, with_matcher
from faceviewer.cli.output import say
from faceviewer.cli.tally import Tally
from faceviewer.core.errors import FaceviewerError
from faceviewer.core.project import Project
from faceviewer.core.settings import Settings
from faceviewer.datasets.grouping import scans_in
from faceviewer.gallery import search
from faceviewer.gallery.members import is_gallery_file
from faceviewer.matching.recogniser import Identification
from faceviewer.pipeline.progress import Batch
from faceviewer.pipeline.relabelling import regrouped

REASONS = {"unknown": " (unknown person)", "too poor": " (too poor to tell)"}


def identify(
    arguments: Annotated[
        list[Path],
        Argument(
            metavar="GALLERY PATH...",
            readable=False,
            help="A gallery file or a folder, unless --project has one; then scans or folders.",
        ),
    ],
    project: Project,
    settings: Settings,
    batch: Batch,
    matcher: MatcherName = None,
    top: Annotated[int, Option(min=1, metavar="K", help="Candidates to list.")] = 5,
    manifest: Manifest = None,
    as_json: Json = False,
) -> int:
    gallery, *paths = arguments
    if project.gallery and gallery.suffix.lower() != ".gallery":
        gallery, paths = project.gallery, arguments
    if not paths:
        raise FaceviewerError("Missing argument 'PATH...': the scans come after the gallery.")
    settings, files, tally = with_matcher(settings, matcher), scans_in(paths), Tally(as_json)

    if is_gallery_file(gallery):
        people = search.open_gallery(gallery, settings, batch)
    else:
        grouping = regrouped(gallery, project.reviewed, manifest)
        for note in grouping.notes:
            say(note)
        people = search.open_gallery(grouping, settings, batch)
    tally.corrected += sum(entry.corrected for entry in people.entries)
    for entry in people.skipped:
        say(f"Left out of the gallery: {entry.label}. {entry.reason}")
        tally.failed += 1

    corrected = [entry.corrected for entry in people.entries]
    for result in search.identify(people, files, batch):
        found, words = result.identification, ""
        best = found.candidates[:top] if found else ()
        if found:
            nearest = ", ".join(
                f"{c.subject} {c.distance:.3g}" + " (corrected by hand)" * corrected[c.scan]
                for c in best
            )
            words = f"{_answer(found)}  [{nearest}]  {found.remark}".rstrip()
        tally.scan(
            result,
            words,
            candidates=[
                {"subject": c.subject, "distance": c.distance, "corrected": corrected[c.scan]}
                for c in best
            ],
            match=result.match,
            threshold=found.threshold if found else None,
            verdict=found.verdict if found else None,
            outcome=found.outcome if found else None,
            strength=found.strength if found else None,
            likelihood_ratio=found.likelihood_ratio if found else None,
            **{"votes": found.scores.votes, "majority": found.scores.majority}
            if found and found.scores.votes
            else {},
        )
    return tally.finish()


def _answer(found: Identification) -> str:
    if found.match is None:
        return "no match" + REASONS.get(found.outcome, "")
    return f"is {found.match}" + f" ({found.strength} evidence)" * bool(found.strength)
