import os
import shutil
import sqlite3
import unicodedata
from contextlib import closing

import numpy as np
import pytest

import faceviewer as fv
from faceviewer.matching.evidence import log_ratio_of
from faceviewer.pipeline.stored import LASTING
from faceviewer.storage.packed import pack
from faceviewer.storage.packed_face import unpack_face


@pytest.fixture
def path(samples, tmp_path):
    path = tmp_path / "our #1 people?.gallery" if os.name != "nt" else tmp_path / "our #1.gallery"
    assert {e.outcome for e in fv.enroll(path, samples / "gallery")} == {"added"}
    return path


def sql(path, statement, *values):
    with closing(sqlite3.connect(path)) as db, db:
        return db.execute(statement, values).fetchall()


def best_for(gallery, probes):
    return [s.identification.candidates[0].subject for s in fv.identify(gallery, probes)]


def test_members_are_named_and_a_stranger_is_not(path, samples):
    searches = fv.identify(fv.open_gallery(path), [samples / "probes", samples / "stranger.ply"])
    assert [search.match for search in searches] == ["Ada", "Ben", "Cyd", "Dee", None]


def test_enrolling_a_scan_twice_adds_nothing(path, samples, tmp_path):
    before = path.read_bytes()
    np.save(tmp_path / "Eve.npy", fv.read_scan(samples / "gallery/Ada/neutral.ply").points)
    again = fv.enroll(path, [samples / "gallery", tmp_path / "Eve.npy"])
    assert {e.outcome for e in again} == {"known"}
    assert (again[-1].subject, again[-1].enrolled_as) == ("Eve", "Ada")
    assert path.read_bytes() == before


def test_a_copy_in_another_format_is_known_and_never_matches_itself(path, samples, tmp_path):
    scan = fv.read_scan(samples / "gallery/Ada/neutral.ply")
    (copies := tmp_path / "copies" / "Ada").mkdir(parents=True)
    np.savetxt(copies / "in metres.xyz", scan.points[:, [1, 2, 0]] / 1000, "%.6f")
    corners = scan.points[scan.triangles].reshape(-1, 3)
    np.savez(copies / "split.npz", points=corners, faces=np.arange(len(corners)).reshape(-1, 3))
    assert [e.outcome for e in fv.enroll(path, copies.parent)] == ["known"] * 2
    run = fv.evaluate(path, [copies.parent, samples / "probes"])
    assert (run.counts["self_pairs"], run.counts["genuine_pairs"]) == (2, 4)


def test_removing_a_person_removes_their_probes_from_the_cache(home, path, samples):
    assert best_for(fv.open_gallery(path), samples / "probes/Ben") == ["Ben"]
    fv.GalleryFile(path).remove_person("Ben")
    assert not list(home.glob("cache/scans/*/*"))


def test_a_corrected_scan_replaces_its_old_self(home, path, samples):
    fv.save_corrections(fv.GalleryFile(path).scans()[0].key, fv.Corrections(iso_depth_mm=7))
    outcomes = [fv.enroll(path, samples / "gallery")[0].outcome for _ in range(2)]
    assert outcomes == ["updated", "known"]
    assert [scan.corrected for scan in fv.GalleryFile(path).scans()] == [False] * 3 + [True]


def test_failed_scans_are_reported_and_left_out(samples, tmp_path):
    scans = [samples / name for name in ("broken.ply", "noise.ply", "stranger.ply")]
    assert [e.outcome for e in fv.enroll(tmp_path / "g", scans)] == ["failed", "failed", "added"]
    assert fv.GalleryFile(tmp_path / "g").people() == {"stranger": 1}


def test_renaming_merging_and_moving(path):
    gallery, awkward = fv.GalleryFile(path), "Zoë'); DROP TABLE scans; --"
    gallery.rename("Ada", unicodedata.normalize("NFD", awkward))
    with pytest.raises(fv.FaceviewerError, match="already"):
        gallery.rename("Ben", awkward)
    gallery.rename("Ben", awkward, merge=True)
    gallery.move_scan(3, "Dee")
    assert gallery.people() == {"Dee": 2, awkward: 2}
    for name in (" ", "two\nlines", "x" * 201):
        with pytest.raises(fv.FaceviewerError, match="cannot be a name"):
            gallery.rename("Dee", name)


def test_a_removal_with_one_wrong_name_removes_nobody(path):
    gallery = fv.GalleryFile(path)
    with pytest.raises(fv.FaceviewerError, match="Did you mean Ben"):
        gallery.remove_person("Ada", "Benn")
    with pytest.raises(fv.FaceviewerError, match="no scan 9"):
        gallery.remove_scans([1, 9])
    assert len(gallery.people()) == 4


def test_removing_a_person_removes_their_bytes(home, path, tmp_path):
    gallery = fv.GalleryFile(path)
    gallery.rename("Ben", "Benedikta Forgettable")
    fv.open_gallery(path, fv.Settings(matcher="pca"))

    def traces(scan):
        blobs = sql(path, "SELECT data FROM faces WHERE scan = ?", scan.id)
        blobs += sql(path, "SELECT data FROM templates WHERE scan = ?", scan.id)
        pieces = (blob[at : at + 48] for (blob,) in blobs for at in range(0, len(blob), 400))
        return {p for p in pieces if len(set(p)) > 30} | {scan.key.encode(), scan.subject.encode()}

    def stored():
        files = [file for file in tmp_path.rglob("*") if file.is_file()]
        return b"".join(os.fsencode(file) + file.read_bytes() for file in files)

    ada, ben, *_ = gallery.scans()
    others = gallery.packed_face(ada.id)
    his, hers = {piece for piece in traces(ben) if piece not in others}, traces(ada)
    assert len(his) > 50
    assert gallery.remove_person("Benedikta Forgettable") == 1
    left = stored()
    assert not [piece for piece in his if piece in left]
    assert sum(piece in left for piece in hers) > 0.9 * len(hers)  # a few lie across two pages
    assert fv.open_gallery(path).people == ("Ada", "Cyd", "Dee")


def test_stored_templates_load_without_touching_a_face(path, monkeypatch):
    monkeypatch.setattr(fv.GalleryFile, "packed_face", None)
    assert len(fv.open_gallery(path).entries) == 4


def test_a_scan_takes_under_100_kb_and_scores_as_its_file_does(path, samples):
    assert path.stat().st_size < 4 * 100_000
    stored, direct = (fv.open_gallery(source) for source in (path, samples / "gallery"))
    probes = [
        result.template for result in fv.analyse_files([samples / "stranger.ply"], templates=True)
    ]
    for probe in (*probes, direct.entries[0].template):
        exact = log_ratio_of(direct.recogniser.compare(probe).distances)
        assert log_ratio_of(stored.recogniser.compare(probe).distances) == pytest.approx(
            exact, abs=0.05
        )
    as_probe = stored.recogniser.compare(stored.entries[0].template).distances
    assert log_ratio_of(as_probe)[1:] == pytest.approx(exact[1:], abs=0.5, rel=0.05)


def test_reopening_after_a_change_reads_no_template_again(path, samples, monkeypatch):
    before, file = fv.open_gallery(path), fv.GalleryFile(path)
    file.remove_person("Ben")
    file.rename("Cyd", "Cid")
    probe, afresh = before.entries[0].template, fv.open_gallery(path)
    other = fv.open_gallery(path, fv.Settings(matcher="pca"), previous=before)
    assert "depths" in other.entries[0].template
    monkeypatch.setattr(fv.GalleryFile, "packed_templates", None)
    after = fv.open_gallery(path, previous=before)
    assert after.people == ("Ada", "Cid", "Dee")
    assert (
        after.recogniser.identify(probe).candidates == afresh.recogniser.identify(probe).candidates
    )


def test_other_settings_rebuild_once_without_the_files(home, samples, tmp_path, monkeypatch):
    path, coarse = tmp_path / "g", fv.Settings(pixel_mm=2, matcher="region")
    fv.enroll(path, shutil.copytree(samples / "gallery", tmp_path / "originals"))
    shutil.rmtree(tmp_path / "originals")
    fv.clear_cache()
    gallery = fv.open_gallery(path, coarse)
    assert best_for(gallery, samples / "probes") == ["Ada", "Ben", "Cyd", "Dee"]
    assert gallery.face(0).depth.pixel_mm == 2
    assert sql(path, "SELECT count(*) FROM templates GROUP BY kind") == [(4,), (4,)]
    monkeypatch.setattr("faceviewer.pipeline.examine.restore_face", None)
    assert fv.open_gallery(path, coarse).people == fv.open_gallery(path).people


def test_a_gallery_opens_when_only_its_lasting_arrays_are_still_known(path, samples):
    for number, data in sql(path, "SELECT scan, data FROM faces"):
        kept = {k: a for k, a in unpack_face(data).items() if k in (*LASTING, "fingerprint")}
        sql(
            path,
            "UPDATE faces SET data = ? WHERE scan = ?",
            pack(kept | {"gone": np.ones(2)}),
            number,
        )
    sql(path, "UPDATE templates SET kind = 'of another release'")
    assert best_for(fv.open_gallery(path), samples / "probes") == ["Ada", "Ben", "Cyd", "Dee"]


def test_one_damaged_scan_is_skipped(path):
    sql(path, "UPDATE templates SET data = x'00' WHERE scan <= 2")
    sql(path, "UPDATE faces SET data = x'00' WHERE scan = 1")
    gallery = fv.open_gallery(path)
    assert gallery.people == ("Ben", "Cyd", "Dee")
    assert "damaged" in gallery.skipped[0].problems[0].message


@pytest.mark.skipif(os.name == "nt", reason="POSIX permissions")
def test_only_the_owner_can_read_it(path, tmp_path):
    (tmp_path / "touched").touch(0o644)
    fv.GalleryFile(tmp_path / "touched", create=True)
    fv.GalleryFile(path).remove_person("Ada")
    assert {p.stat().st_mode & 0o777 for p in (path, tmp_path / "touched")} == {0o600}


@pytest.mark.parametrize("kind", ["text", "one byte", "database", "database in use", "newer"])
def test_a_foreign_or_newer_file_is_refused_untouched(kind, samples, tmp_path):
    path = tmp_path / "file"
    if kind in ("text", "one byte"):
        path.write_text("My thesis. " * 500 if kind == "text" else "x")
    elif kind == "newer":
        fv.GalleryFile(path, create=True)
        sql(path, "PRAGMA user_version = 3")
    else:
        sql(path, f"PRAGMA journal_mode = {'DELETE' if kind == 'database' else 'WAL'}")
        sql(path, "CREATE TABLE scans (id)")

    def state():
        return [
            (p, p.read_bytes(), p.stat().st_mode, p.stat().st_mtime_ns) for p in tmp_path.iterdir()
        ]

    before, cause = state(), "newer" if kind == "newer" else "not a faceviewer gallery"
    for use in (fv.open_gallery, lambda path: fv.enroll(path, samples / "stranger.ply")):
        with pytest.raises(fv.FaceviewerError, match=cause):
            use(path)
    assert state() == before


def test_looking_for_a_gallery_creates_none(tmp_path):
    with pytest.raises(fv.FaceviewerError, match="no gallery at"):
        fv.open_gallery(tmp_path / "typo.gallery")
    assert not any(tmp_path.iterdir())
