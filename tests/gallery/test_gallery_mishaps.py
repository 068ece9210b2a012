"""Kills, full disks and rivals, met by real processes."""

import os
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

import faceviewer as fv
from tests.pipeline.samples import bulky_row

pytestmark = pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals and limits")

ENROL = "from faceviewer.cli import main; main(['enroll', *sys.argv[1:]])"

# With a tiny page cache, half a transaction has reached the file by the time of the kill.
KILLED = """
import os, signal
from faceviewer.gallery import enrolment, file
enrolment.SAVE_EVERY_S, add = 3600, file._Writer.add
def add_then_die(writer, scan, *rest):
    writer._db.execute("PRAGMA cache_size = 2")
    result = add(writer, scan, *rest)
    if scan.subject == "Cyd":
        os.kill(os.getpid(), signal.SIGKILL)
    return result
file._Writer.add = add_then_die
"""

FULL_DISK = """
import os, resource
room = os.path.getsize(sys.argv[1]) + 20_000
resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))
"""

RIVAL = """
from faceviewer import GalleryFile
from tests.pipeline.samples import bulky_row
input()
gallery, me = GalleryFile(sys.argv[1], create=True), sys.argv[2]
for n in range(15):
    keys = (f"aa shared {n}", f"bb {me} {n}", f"cc {me} {n}")
    gallery.add([bulky_row(k, 90_000) for k in keys])
    gallery.remove_person(keys[2])
"""


def start(code, *arguments):
    command = [sys.executable, "-c", f"import sys\n{code}", *arguments]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def whole_scans(path):
    scans = fv.GalleryFile(path).scans()
    with closing(sqlite3.connect(path)) as db:
        assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        for table in ("faces", "templates"):
            assert db.execute(f"SELECT count(*) FROM {table}").fetchone() == (len(scans),)
    return len(scans)


@pytest.fixture
def path(samples, tmp_path):
    fv.enroll(tmp_path / "g", samples / "gallery")
    return tmp_path / "g"


def test_a_kill_during_enrolment_leaves_it_whole(path, samples):
    before = path.read_bytes()
    process = start(KILLED + ENROL, path, samples / "probes")
    process.communicate()
    assert process.returncode == -9
    assert path.read_bytes() != before
    assert path.with_name("g-journal").stat().st_mode & 0o077 == 0
    assert whole_scans(path) == 4
    fv.enroll(path, samples / "probes")
    assert whole_scans(path) == 8


def test_a_full_disk_leaves_it_whole(path, samples):
    process = start(FULL_DISK + ENROL, path, samples / "probes")
    _, said = process.communicate()
    assert process.returncode == 2
    assert "disk may be full" in said and "Traceback" not in said
    assert whole_scans(path) == 4
    assert len(fv.open_gallery(path).people) == 4


def test_two_processes_create_fill_and_empty_one_gallery(tmp_path):
    rivals = [start(RIVAL, tmp_path / "g", name) for name in "AB"]
    for rival in rivals:
        print(file=rival.stdin, flush=True)
    assert [rival.communicate()[1] for rival in rivals] == ["", ""]
    assert whole_scans(tmp_path / "g") == 15 + 2 * 15


@pytest.mark.parametrize("is_reading", [False, True])
def test_a_name_leaves_a_file_that_another_program_holds_with_a_log(path, is_reading):
    fv.GalleryFile(path).rename("Ben", "Benedikta")
    with closing(sqlite3.connect(path, isolation_level=None)) as other:
        other.execute("PRAGMA journal_mode = WAL")
        if is_reading:
            other.execute("BEGIN")
        other.execute("SELECT * FROM catalogue").fetchall()
        if is_reading:
            with pytest.raises(fv.FaceviewerError, match="Close that program"):
                fv.GalleryFile(path).remove_person("Benedikta")
            other.close()
        else:
            fv.GalleryFile(path).remove_person("Benedikta")
        assert not [file for file in path.parent.glob("g*") if b"Benedikta" in file.read_bytes()]
    assert whole_scans(path) == 3


def test_a_removal_writes_nothing_in_the_temporary_folder(path, tmp_path, monkeypatch):
    large = bulky_row("Eve", 5_000_000)
    fv.GalleryFile(path).add([large])
    (elsewhere := tmp_path / "elsewhere").mkdir()
    os.utime(elsewhere, (0, 0))
    monkeypatch.setenv("SQLITE_TMPDIR", str(elsewhere))
    before = path.stat().st_size
    removal = "import faceviewer; faceviewer.GalleryFile(sys.argv[1]).remove_person('Ada')"
    assert start(removal, path).communicate()[1] == ""
    assert elsewhere.stat().st_mtime == 0
    assert path.stat().st_size < before and [file.name for file in tmp_path.glob("g*")] == ["g"]


def test_a_batch_under_way_does_not_refill_the_cache_after_a_removal(home, path, samples):
    results = fv.analyse_files(fv.find_scans(samples / "probes"), batch=fv.Batch(workers=1))
    next(results)
    (home / "config").mkdir(exist_ok=True)
    (home / "config/window.ini").write_text("[General]\nrecent=/Ben/1.ply\ntheme=light\n")
    fv.GalleryFile(path).remove_person("Ben")
    assert len(list(results)) == 3
    assert not list(home.glob("cache/scans/*/*"))
    assert (home / "config/window.ini").read_text() == "[General]\ntheme=light\n"
