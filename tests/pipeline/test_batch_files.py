import os
import shutil
import threading

import numpy as np
import pytest

from faceviewer import Batch, Cancelled, Corrections, Settings, analyse_files, save_corrections
from faceviewer.core.problems import Cause, Status
from faceviewer.pipeline import batch as files
from faceviewer.pipeline import examine
from faceviewer.storage.cache import SHARDS, Cache, cache_bytes, clear_cache

pytestmark = pytest.mark.usefixtures("home")


@pytest.fixture(autouse=True)
def settled_at_once(monkeypatch):
    monkeypatch.setattr(files, "SETTLED_S", 0)


@pytest.fixture
def ada(samples):
    return samples / "gallery/Ada/neutral.ply"


def one(path, settings=None, batch=None, **wanted):
    (result,) = analyse_files([path], settings or Settings(), batch or Batch(), **wanted)
    return result


def test_workers_give_what_this_process_gives_in_the_order_asked(samples, ada):
    paths = [samples / "broken.ply", ada, samples / "noise.ply", samples / "missing.ply"]
    there = list(analyse_files(paths, batch=Batch(workers=2, cache=False), ordered=True))
    assert [r.path for r in there] == paths
    assert [r.status for r in there] == ["failed", "ok", "failed", "failed"]
    causes = [there[i].problems[0].cause for i in (0, 2, 3)]
    assert causes == [Cause.UNREADABLE, Cause.NO_FACE, Cause.UNREADABLE]
    np.testing.assert_allclose(there[1].summary.transform, one(ada).summary.transform, atol=1e-3)
    assert [r.path for r in analyse_files(paths, ordered=True)] == paths  # now partly cached


def test_a_fault_in_the_analysis_fails_only_its_scan(monkeypatch, ada):
    monkeypatch.setattr(examine.Resumer, "analyse", lambda *_: 1 / 0)
    result = one(ada)
    assert result.status is Status.FAILED
    assert "ZeroDivisionError" in result.problems[0].message
    assert cache_bytes() == 0


def test_a_summary_is_light_and_survives_the_cache(samples, ada):
    for path in (ada, samples / "noise.ply"):
        fresh, cached = one(path).summary, one(path).summary
        assert len(fresh.to_bytes()) < 12_000
        assert max(fresh.thumbnail_mm.shape) <= 64
        np.testing.assert_equal(vars(cached), vars(fresh))


def test_another_matcher_or_name_does_not_register_again(ada, analysed, tmp_path):
    first = one(ada, Settings(matcher="pca"), templates=True)
    other = one(ada, Settings(matcher="region"), templates=True)
    moved = one(shutil.copy(ada, tmp_path), Settings(matcher="pca"), templates=True, faces=True)
    assert analysed == [ada]
    assert other.template.keys() != first.template.keys()
    np.testing.assert_equal(moved.template, first.template)
    assert (first.face, moved.face.status) == (None, Status.OK)


def test_a_cached_file_is_not_even_read(samples, ada, monkeypatch):
    paths = [ada, samples / "noise.ply"]
    before = [r.problems for r in analyse_files(paths, faces=True, ordered=True)]
    monkeypatch.setattr("faceviewer.pipeline.source.read_scan", None)
    assert [r.problems for r in analyse_files(paths, faces=True, ordered=True)] == before


def test_other_settings_or_content_are_analysed_again(samples, ada, analysed, tmp_path):
    path = shutil.copy2(ada, tmp_path)
    key, times = one(path).summary.key, os.stat(path)  # noqa: PTH116
    one(path, Settings(iso_depth_mm=8))
    shutil.copy(samples / "stranger.ply", path)
    os.utime(path, ns=(times.st_atime_ns, times.st_mtime_ns))
    assert one(path).summary.key != key
    assert len(analysed) == 3


def test_corrections_are_used_unless_declined(ada):
    plain = one(ada).summary
    save_corrections(plain.key, Corrections(iso_depth_mm=6))
    corrected, declined = one(ada).summary, one(ada, batch=Batch(corrections=False)).summary
    assert (corrected.corrected, declined.corrected) == (True, False)
    assert corrected.keypoints_mm[1, 2] == pytest.approx(-6, abs=0.01)
    np.testing.assert_equal(declined.keypoints_mm, plain.keypoints_mm)


def test_unreadable_corrections_fail_their_scan_alone(samples, ada, home):
    key = one(ada).summary.key
    save_corrections(key, Corrections(iso_depth_mm=6))
    (home / "data/corrections" / f"{key}.json").write_text("{")
    assert "corrections" in one(ada).problems[0].message
    assert one(samples / "stranger.ply").status is Status.OK


@pytest.mark.parametrize("ending", ["summary", "face", "link"])
def test_a_damaged_cache_is_made_again(ada, home, ending):
    good = one(ada, faces=True)
    (entry,) = home.glob(f"cache/scans/*/*.{ending}")
    entry.write_bytes(entry.read_bytes()[:40])
    np.testing.assert_equal(one(ada, faces=True).face.to_arrays(), good.face.to_arrays())
    assert entry.stat().st_size > 40


def test_a_cancelled_batch_resumes(samples, analysed):
    paths, cancel = sorted(samples.glob("gallery/*/*")), threading.Event()
    with pytest.raises(Cancelled):
        for _ in analyse_files(paths, batch=Batch(cancel=cancel)):
            cancel.set()
    assert analysed == paths[:1]
    reports = []
    assert len(list(analyse_files(paths, batch=Batch(progress=reports.append)))) == 4
    assert analysed == paths
    assert str(reports[-1]) == "Analysing scans: 4 of 4"


@pytest.mark.skipif(os.name == "nt", reason="POSIX permissions")
def test_the_cache_is_private_and_can_be_cleared_or_declined(ada, home):
    one(ada, batch=Batch(cache=False))
    assert cache_bytes() == 0
    one(ada)
    assert {path.stat().st_mode & 0o077 for path in (home / "cache").rglob("*")} == {0}
    clear_cache()
    assert not [path for path in (home / "cache").rglob("*") if path.is_file()]


def test_the_least_recently_used_gives_way(tmp_path):
    cache = Cache(tmp_path, 250 * SHARDS)
    cache.write({"aa1": bytes(100), "aa2": bytes(100)})
    for age, name in enumerate(("aa1", "aa2")):
        os.utime(tmp_path / "aa" / name, (age, age))
    assert cache.read("aa1") == bytes(100)
    cache.write({"aa3": bytes(100)})
    assert [cache.has(name) for name in ("aa1", "aa2", "aa3")] == [True, False, True]
