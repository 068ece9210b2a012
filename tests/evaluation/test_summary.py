"""The closing page, and the look-alike."""

import re
import subprocess
import sys
from dataclasses import replace

import pytest

import faceviewer as fv
from faceviewer.evaluation import summary_page
from faceviewer.io.ply import write_ply
from tests.people import scan_of

NAMES = ("Ada", "山田 $x$", "Cyrus", "Dilys")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("summary") / ("Семья " * 15).strip()
    for person, name in enumerate(NAMES):
        write_ply(folder / "gallery" / name / "a.ply", scan_of(person))
        write_ply(folder / "probes" / name / "b.ply", scan_of(person, 1))
    write_ply(folder / "probes" / "Ada" / "really Cyrus.ply", scan_of(2, 2))
    write_ply(folder / "probes" / "Stranger" / "b.ply", scan_of(9))
    (folder / "probes" / "Ada" / "broken.ply").write_text("ply")
    return folder


@pytest.fixture(scope="module")
def gallery(folder):
    return fv.open_gallery(folder / "gallery")


@pytest.fixture(scope="module")
def run(folder):
    return fv.evaluate(folder / "gallery", folder / "probes")


def pages_in(path):
    return len(re.findall(rb"/Type /Page\b", path.read_bytes()))


def test_every_probe_is_counted_once_and_nobody_is_named(gallery, run):
    summary = fv.summarise(gallery, run)
    counts = {name: (rate.count, rate.trials) for name, rate in summary.rates.items()}
    assert [counts[name] for name in ("right", "wrong", "nobody")] == [(4, 6), (1, 6), (1, 6)]
    assert counts["strangers"] == (0, 1) and summary.rates["strangers"].estimate.high > 0.5
    assert counts["left_out"] == (1, 5)  # the mislabelled scan still finds Cyrus
    assert f"{gallery.recogniser.threshold:.3g}" in summary.measured["Threshold"]
    assert summary.measured["On file"] == "4 scans of 4 people, supplied by the user."
    assert not [name for name in (*NAMES, "Семья") if name in repr(summary)]


def test_another_gallerys_evaluation_is_refused(folder, run):
    with pytest.raises(fv.FaceviewerError, match="not of this gallery"):
        fv.summarise(fv.open_gallery(folder / "gallery" / "Ada"), run)


def test_with_no_probes_it_is_one_page_of_nothing_tested(gallery, tmp_path):
    summary = fv.summarise(gallery)
    assert {rate.cells[1] for rate in summary.rates.values()} == {"Not tested"}
    fv.write_summary(summary, tmp_path / "page.pdf")
    assert pages_in(tmp_path / "page.pdf") == 1
    for name in ("page.pdf", "page.png"):
        with pytest.raises(fv.FaceviewerError):
            fv.write_summary(summary, tmp_path / name)


def test_any_text_stays_on_the_page(gallery, run, tmp_path, monkeypatch):
    pages, lay_out = [], summary_page._lay_out
    monkeypatch.setattr(summary_page, "_lay_out", lambda p, s: (pages.append(p), lay_out(p, s)))
    summary = fv.summarise(gallery, run)
    odd = "$\\frac{$ <b>" + "顔" * 60 + "\U00013000"
    fv.write_summary(
        replace(summary, measured=summary.measured | {"Matcher": odd}), tmp_path / "page.pdf"
    )
    figure = pages[0].figure
    assert "$\\frac{$ <b>" in " ".join(text.get_text() for text in figure.texts)
    boxes = [text.get_window_extent() for text in figure.texts]
    assert all(box.x1 < 0.92 * figure.bbox.x1 for box in boxes)
    assert min(box.y0 for box in boxes[:-1]) > boxes[-1].y1


@pytest.mark.parametrize("how", [["gallery", "probes"], [".", "--protocol", "leave-one-out"]])
def test_the_command_writes_the_page(folder, tmp_path, how):
    command = [sys.executable, "-m", "faceviewer", "evaluate", *how, "--summary"]
    done = subprocess.run([*command, tmp_path / "page.pdf"], cwd=folder, capture_output=True)
    assert b"Wrote" in done.stderr, done.stderr
    assert pages_in(tmp_path / "page.pdf") == 1


def test_a_look_alike_closes_in_until_it_takes_the_name(gallery):
    doubles = [fv.look_alike(gallery, "Cyrus", likeness) for likeness in (0, 0.5, 1)]
    assert doubles[0].gap_mm > 1.5 * doubles[1].gap_mm > 1.5 * doubles[2].gap_mm > 0
    first, _, last = (gallery.search(double.scan) for double in doubles)
    assert (first.match, last.match) == (None, "Cyrus")


@pytest.mark.parametrize(("person", "likeness"), [("Nobody", 0.5), ("Ada", 1.1), ("Ada", -1)])
def test_a_look_alike_of_nobody_or_beyond_the_scale_is_refused(gallery, person, likeness):
    with pytest.raises(fv.FaceviewerError):
        fv.look_alike(gallery, person, likeness)
