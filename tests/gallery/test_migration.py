"""A gallery of format 1 becomes today's whole, or stays as it was."""

import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

import faceviewer as fv
from faceviewer.gallery import database
from tests.pipeline.samples import bulky_row

STORED = Path(__file__).parents[1] / "stored"
posix = pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals and limits")

RENAME = "from faceviewer import GalleryFile; GalleryFile(sys.argv[1]).rename('Synthetic A', 'C')"
# Dies at a statement, or some pages into the copy over the old file; a tiny cache gets them there.
KILLED = """
import os, signal, sqlite3
moment, connect = sys.argv[2], sqlite3.connect
def die_if(is_due):
    if is_due:
        os.kill(os.getpid(), signal.SIGKILL)
class Doomed(sqlite3.Connection):
    def backup(self, target):
        def progress(status, left, total):
            die_if(moment == f"{10 - 10 * left // total} tenths copied")
        super().backup(target, pages=4, progress=progress)
        die_if(moment == "copied")
def doomed(*arguments, **options):
    db = connect(*arguments, **options, factory=Doomed)
    db.execute("PRAGMA cache_size = 2")
    db.set_trace_callback(lambda statement: die_if(statement.startswith(moment)))
    return db
sqlite3.connect = doomed
"""
FULL_DISK = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))\n"


@pytest.fixture
def path(home, tmp_path):
    return Path(shutil.copy(STORED / "format-1/people.gallery", tmp_path / "g"))


def sql(path, statement):
    with closing(sqlite3.connect(path)) as db, db:
        return db.execute(statement).fetchall()


def contents(path):
    """All that is stored, but for the people's names."""
    assert sql(path, "PRAGMA integrity_check") == [("ok",)]
    return (
        [vars(scan) | {"subject": None} for scan in fv.GalleryFile(path).scans()],
        sql(path, "SELECT scan, data FROM faces"),
        sql(path, "SELECT scan, kind, data FROM templates ORDER BY rowid"),
    )


def version(path):
    return sql(path, "PRAGMA user_version")[0][0]


def start(code, *arguments):
    command = [sys.executable, "-c", f"import sys\n{code}", *arguments]
    return subprocess.Popen(command, stderr=subprocess.PIPE, text=True)


@pytest.mark.parametrize("name", ["format-1", "format-1-corrected"])
@pytest.mark.parametrize("journal", ["DELETE", "WAL"])
def test_the_first_change_migrates_and_loses_nothing(path, name, journal):
    shutil.copy(STORED / name / "people.gallery", path)
    sql(path, f"PRAGMA journal_mode = {journal}")
    sql(path, "UPDATE sqlite_sequence SET seq = 40")
    rows, likenesses = (sql(path, f"SELECT * FROM {table}") for table in ("scans", "likenesses"))
    before, gallery = contents(path), fv.GalleryFile(path)
    assert version(path) == 1
    gallery.move_scan(1, rows[0][1])
    assert (version(path), contents(path)) == (2, before)
    assert rows == [
        (s.id, s.subject, s.name, s.key, s.status, s.confidence, s.corrected, s.enrolled_at)
        for s in gallery.scans()
    ]
    assert likenesses == [(s.id, *each) for s in gallery.scans() for each in s.signatures] != []
    assert sql(path, "SELECT * FROM pragma_page_size, pragma_auto_vacuum") == [(2048, 1)]
    gallery.add([bulky_row("Eve", 10)])
    assert gallery.scans()[-1].id == 41  # the ids of removed scans are not given out again
    assert [each.name for each in path.parent.glob("g*")] == ["g"]


@posix
@pytest.mark.parametrize(
    ("moment", "left_as"),
    [
        ("ROLLBACK", 1),
        ("INSERT INTO templates", 1),
        ("3 tenths copied", 1),
        ("9 tenths copied", 1),
        ("copied", 2),
        ("DELETE FROM catalogue WHERE", 1),
        ("BEGIN IMMEDIATE", 2),
    ],
)
def test_a_kill_during_migration_damages_nothing(path, moment, left_as):
    before, old_bytes = contents(path), path.read_bytes()
    process = start(KILLED + RENAME, path, moment)
    process.communicate()
    assert process.returncode == -9
    assert (path.read_bytes() != old_bytes) == ("copied" in moment or left_as == 2)
    gallery = fv.GalleryFile(path)
    assert [*gallery.people()] == ["Synthetic A", "Synthétic B"]
    assert (version(path), contents(path)) == (left_as, before)
    gallery.remove_person("Synthetic A")
    assert [each.name for each in path.parent.glob("g*")] == ["g"]
    assert b"Synthetic A" not in path.read_bytes()
    assert before[1][0][1][5000:5100] not in path.read_bytes()


@posix
def test_a_full_disk_leaves_the_old_file(path):
    before = path.read_bytes()
    assert "disk may be full" in start(FULL_DISK + RENAME, path).communicate()[1]
    assert [each.read_bytes() for each in path.parent.glob("g*")] == [before]


def test_two_programs_migrate_at_once(path):
    before = contents(path)
    move = "from faceviewer import GalleryFile as G; G(sys.argv[1]).move_scan({0}, 'P{0}')"
    rivals = [start(move.format(scan), path) for scan in (1, 2)]
    assert [rival.communicate()[1] for rival in rivals] == ["", ""]
    assert (contents(path), [*fv.GalleryFile(path).people()]) == (before, ["P1", "P2"])


def test_a_read_only_file_is_searched_as_it_is(path, monkeypatch):
    before, connection = path.read_bytes(), database._connection
    # As SQLite opens a file that it may not write. Permissions would not stop the root user.
    monkeypatch.setattr(database, "_connection", lambda p, how="mode=ro": connection(p, how))
    gallery = fv.open_gallery(path)
    assert gallery.search(STORED / "format-1/probe.ply").match == "Synthétic B"
    assert gallery.face(0).depth.measured.any()
    with pytest.raises(fv.FaceviewerError, match="permissions"):
        fv.GalleryFile(path).remove_person("Synthetic A")
    assert [each.read_bytes() for each in path.parent.glob("g*")] == [before]
