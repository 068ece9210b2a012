"""The commands that manage a gallery file's people and scans."""

from collections import Counter
from typing import Annotated

from typer import Argument, Option

from faceviewer.cli.options import GalleryFilePath, Json
from faceviewer.cli.output import counted, show, show_json, show_table
from faceviewer.core.errors import FaceviewerError
from faceviewer.gallery.file import GalleryFile

LISTED = ("id", "subject", "name", "key", "status", "confidence", "corrected", "enrolled_at")
BY_HAND = "corrected by hand"


def list_people(
    gallery: GalleryFilePath,
    scans: Annotated[bool, Option("--scans", help="List each scan, with its id.")] = False,
    as_json: Json = False,
) -> None:
    stored = GalleryFile(gallery).scans()
    counts = dict(sorted(Counter(scan.subject for scan in stored).items()))
    corrected = Counter(scan.subject for scan in stored if scan.corrected)
    if as_json:
        people = [
            {"subject": name, "scans": count} | ({"corrected": n} if (n := corrected[name]) else {})
            for name, count in counts.items()
        ]
        for record in (
            ({key: getattr(s, key) for key in LISTED} for s in stored) if scans else people
        ):
            show_json(record)
    elif scans:
        rows = (
            [str(s.id), s.subject, s.name, s.status, s.enrolled_at[:10], BY_HAND * s.corrected]
            for s in stored
        )
        show_table(["Id", "Person", "Scan", "Status", "Enrolled", ""], rows, numeric=[0])
    else:
        rows = (
            [name, str(count), f"{corrected[name]} {BY_HAND}" * bool(corrected[name])]
            for name, count in counts.items()
        )
        show_table(["Person", "Scans", ""], rows, numeric=[1])


def rename(
    gallery: GalleryFilePath,
    name: str,
    new_name: str,
    merge: Annotated[bool, Option("--merge", help="Join with a person of that name.")] = False,
) -> None:
    GalleryFile(gallery).rename(name, new_name, merge)
    show(f"{name} is now {new_name}.")


def move(gallery: GalleryFilePath, scan_id: int, name: str) -> None:
    GalleryFile(gallery).move_scan(scan_id, name)
    show(f"Scan {scan_id} now belongs to {name}.")


def remove(
    gallery: GalleryFilePath,
    names: Annotated[list[str] | None, Argument(metavar="NAME...", help="People.")] = None,
    scan: Annotated[list[int] | None, Option(metavar="ID", help="A scan; may be repeated.")] = None,
) -> None:
    if bool(names) == bool(scan):
        raise FaceviewerError("Give either people's names or --scan ID.")
    store = GalleryFile(gallery)
    count = store.remove_person(*names) if names else store.remove_scans(scan or ())
    show(f"Erased {counted(count, 'scan')} from {gallery}, and emptied the cache.")
