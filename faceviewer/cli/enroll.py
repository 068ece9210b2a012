"""The commands that check faces against their names: enroll, and gallery audit."""

from collections import Counter
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from faceviewer.cli.options import GalleryFilePath, Json, Manifest, MatcherName, Paths, with_matcher
from faceviewer.cli.output import NOTHING_DONE, SOME_FAILED, counted, say, show, show_json
from faceviewer.cli.tally import Tally
from faceviewer.core.problems import Status
from faceviewer.core.settings import Settings
from faceviewer.datasets.grouping import grouped, scans_in
from faceviewer.gallery import enrolment
from faceviewer.gallery.contradictions import Contradiction, audit_gallery
from faceviewer.pipeline.progress import Batch

NAMES_LISTED = 4
WORDS = {"added": "enrolled as", "updated": "enrolled anew as", "known": "already enrolled as"}
TOTALS = {
    "added": "added",
    "updated": "updated",
    "known": "already there",
    "held": "held back",
    "failed": "failed",
}


def enroll(
    gallery: GalleryFilePath,
    paths: Paths,
    settings: Settings,
    batch: Batch,
    subject: Annotated[
        str | None, Option(metavar="NAME", help="Whose scans these all are.")
    ] = None,
    manifest: Manifest = None,
    matcher: MatcherName = None,
    confirm: Annotated[
        bool, Option("--confirm", help="Enrol even scans whose face contradicts their name.")
    ] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Only print the grouping.")] = False,
    as_json: Json = False,
) -> int:
    settings, tally = with_matcher(settings, matcher), Tally(as_json)
    scans_in(paths)
    grouping = grouped(paths, manifest, subject)
    people, tell = grouping.by_subject(), say if as_json else show
    sizes = f"{counted(len(grouping.scans), 'scan')} of {counted(len(people), 'person', 'people')}"
    tell(f"Grouping by {grouping.scheme}: {sizes}")
    for name, scans in people.items():
        more = f" and {len(scans) - NAMES_LISTED:,} more" if len(scans) > NAMES_LISTED else ""
        tell(f"  {name}: {', '.join(scan.path.name for scan in scans[:NAMES_LISTED])}{more}")
    for note in grouping.notes:
        say(note)
    if dry_run:
        return 0

    results = enrolment.enroll(gallery, grouping, settings, batch, confirmed=confirm)
    for r in results:
        plain = r.status is Status.OK and r.enrolled_as == r.subject and not r.corrected
        if as_json or not plain:
            words = f"{WORDS[r.outcome]} {r.enrolled_as}" if r.enrolled_as else ""
            if r.contradiction:
                words = f"held back, not enrolled as {r.subject}. {r.contradiction}"
            fields = {
                "subject": r.enrolled_as or r.subject,
                "outcome": r.outcome,
                "contradiction": r.contradiction and _record_of(r.contradiction),
            }
            tally.scan(r, words, **fields)
    outcomes: Counter[str] = Counter(result.outcome for result in results)
    totals = (f"{outcomes[kind]:,} {words}" for kind, words in TOTALS.items() if outcomes[kind])
    tell(f"{gallery}: {', '.join(totals)}.")
    if bare := sum(enrolment.NO_COLOUR in result.problems for result in results):
        say(f"No colour in {counted(bare, 'scan')}, so only the shape of each can be matched.")
    if outcomes["held"]:
        say(
            "Enrol what was held back under its right name or, if the name is right, add --confirm."
        )
    tally.failed += outcomes["held"]
    status = tally.finish()
    return NOTHING_DONE if tally.failed == len(results) else status


def audit(
    gallery: Annotated[Path, Argument(metavar="GALLERY", help="A gallery file or a folder.")],
    settings: Settings,
    batch: Batch,
    as_json: Json = False,
) -> int:
    found = audit_gallery(gallery, settings, batch)
    for each in found:
        if as_json:
            show_json(_record_of(each))
        else:
            show(f"{each.scan.label}, of {each.scan.subject}. {each}")
    advice = " Mend them with gallery move, rename --merge or remove." * bool(found)
    (say if as_json else show)(f"{counted(len(found), 'contradiction')} found.{advice}")
    return SOME_FAILED if found else 0


def _record_of(found: Contradiction) -> dict[str, object]:
    scans = {
        role: {"subject": e.subject, "scan": e.label, "id": e.id}
        for role, e in (("scan", found.scan), ("other", found.other))
    }
    return {"kind": found.kind, **scans, "likelihood_ratio": found.likelihood_ratio}
