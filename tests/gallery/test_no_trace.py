"""Whatever was done to a gallery, its folder's bytes hold nothing of those who are gone."""

import random
import re
import sqlite3
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import faceviewer as fv
from faceviewer.core.signatures import MomentSignature
from faceviewer.gallery import catalogue, database, file
from faceviewer.storage.packed import pack
from tests.pipeline.samples import bulky_row

STEPS, CHECKED_EVERY = 100, 5
MARK = re.compile(rb"#\d{7}#")


class Trial:
    """Changes a gallery at random. Every name, key and blob is full of marks of its own."""

    def __init__(self, path, seed):
        self.gallery, self.random = fv.GalleryFile(path, create=True), random.Random(seed)
        self.marks = iter(self.random.sample(range(10**6, 10**7), 20_000))

    def mark(self):
        return f"#{next(self.marks)}#"

    def blob(self):
        size = self.random.randint(1, self.random.choice([10] * 8 + [80, 700]))  # a page has 227
        return np.frombuffer(self.mark().encode() * size, "u1")

    def person(self):
        return self.random.choice([*self.gallery.people()])

    def scan(self):
        return self.random.choice(self.gallery.scans()).id

    def row(self, subject):
        scan, *_ = bulky_row(self.mark(), 0)
        scan.face.noise = self.blob()
        signatures = (MomentSignature(next(self.marks), 1, 2, 3),)
        scan = replace(scan, path=Path(self.mark()), subject=subject, signatures=signatures)
        return scan, {"first": {"t": self.blob()}}, False

    def enrol(self):
        subjects = [self.mark() * self.random.randint(1, 20) for _ in range(3)]
        self.gallery.add([self.row(name) for name in self.random.choices(subjects, k=12)])

    def enrol_and_fail(self):
        rows = [self.row(self.mark()) for _ in range(12)]
        with pytest.raises(fv.FaceviewerError, match="cannot be a name"):
            self.gallery.add([*rows, self.row("")])

    def rebuild(self):
        scans = self.random.choices(self.gallery.scans(), k=20)
        templates = {scan.id: pack({"t": self.blob()}) for scan in scans}
        self.gallery.keep_templates(f"kind {self.random.randrange(12)}", templates)

    def step(self):
        gallery = self.gallery
        steps = (
            self.enrol,
            self.enrol,
            self.enrol_and_fail,
            self.rebuild,
            lambda: gallery.rename(self.person(), self.mark()),
            lambda: gallery.rename(self.person(), self.person(), merge=True),
            lambda: gallery.move_scan(self.scan(), self.person()),
            lambda: gallery.remove_person(self.person()),
            lambda: gallery.remove_scans([self.scan(), self.scan()]),
        )
        self.random.choice(steps if gallery.people() else steps[:1])()


def marks_in_use(path):
    with closing(sqlite3.connect(path)) as db:
        assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        ids = [(record.id,) for record in catalogue.everyone(db)]
        assert db.execute("SELECT scan FROM faces ORDER BY scan").fetchall() == ids
        blobs = db.execute("SELECT data FROM faces UNION ALL SELECT data FROM templates").fetchall()
    texts = [f"{s.subject} {s.name} {s.key}".encode() for s in fv.GalleryFile(path).scans()]
    return set(MARK.findall(b" ".join(texts + [blob for (blob,) in blobs])))


@pytest.mark.parametrize("seed", range(3))
def test_nothing_stays_of_what_was_removed_renamed_or_rolled_back(
    home, tmp_path, monkeypatch, seed
):
    connect = sqlite3.connect

    def spilling(*arguments, **options):
        """Writes reach the file before they are committed, as they do when they are large."""
        db = connect(*arguments, **options)
        db.executescript("PRAGMA cache_size = 2; PRAGMA synchronous = OFF")
        return db

    monkeypatch.setattr(database.sqlite3, "connect", spilling)
    monkeypatch.setattr(file, "pack_face", pack)  # so that a face's marks can be seen
    monkeypatch.setattr(catalogue, "BLOCK_SCANS", (2, 16, 256)[seed])
    trial = Trial(path := tmp_path / "g", seed)
    ever = set()
    for _ in range(STEPS // CHECKED_EVERY):
        for _ in range(CHECKED_EVERY):
            trial.step()
        stored = b"".join(each.read_bytes() for each in tmp_path.glob("g*"))
        in_use = marks_in_use(path)
        assert set(MARK.findall(stored)) <= in_use
        ever |= in_use
    assert len(ever - in_use) > 100 and len(in_use) > 50


def test_a_removal_writes_no_more_in_a_large_gallery_than_in_a_small_one(home, tmp_path):
    def changed_bytes(people):
        gallery = fv.GalleryFile(tmp_path / str(people), create=True)
        gallery.add([bulky_row(f"person {n}", 100) for n in range(people)])
        before = np.fromfile(gallery.path, "u1")
        assert gallery.remove_person("person 7") == 1
        after = np.fromfile(gallery.path, "u1")
        assert len(after) < len(before)
        return np.count_nonzero(after != before[: len(after)])

    assert changed_bytes(1200) < 1.5 * changed_bytes(300)
