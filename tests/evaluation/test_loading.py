"""Scores that were made elsewhere."""

import json
from dataclasses import replace

import numpy as np
import pytest

import faceviewer as fv
from faceviewer.cli import main
from faceviewer.evaluation.records import study_record
from tests.evaluation.made_up import evaluation_of, study_of

MATRIX = ",Ada,Ben,Cyd\nAda,0.9,0.2,0.1\nBen,0.5,0.4,0.3\nCyd,0.1,0.2,0.8\n"


@pytest.fixture
def load(tmp_path):
    def load(text, *options, **more):
        (tmp_path / "theirs.csv").write_text(text, encoding="utf-8")
        return fv.load_scores(tmp_path / "theirs.csv", *options, **more).evaluations[0]

    return load


def test_our_own_exports_give_the_same_figures(tmp_path):
    people = ["=Ada", 'B, "en"', "subject", "7", "Zoë"]
    subjects = [*people * 4, "Stranger"]
    distances = np.random.default_rng(0).normal(3, size=(21, 5))
    distances[np.arange(20), np.arange(20) % 5] -= 1.5
    distances[3] = distances[:, 4] = distances[5, 0] = np.nan
    conditions = [{"expression": ["smile", "frown"][n % 2]} for n in range(21)]
    run = evaluation_of(people, subjects, distances, conditions=conditions)
    matches = [None, "7", "subject", None, *[None] * 16, "=Ada"]
    run.is_copy[5, 0] = True
    study = study_of(replace(run, matches=tuple(matches)))
    fv.export_study(study, tmp_path, ["scores"])
    ours, back = map(study_record, (study, fv.load_scores(tmp_path / "scores/fused-matrix.csv")))
    for field in (*ours["intervals"], "intervals", "cmc", "factors"):
        assert back[field] == ours[field], field
    assert back["counts"] == ours["counts"] | {"failed_gallery_scans": 1}
    pairs = fv.load_scores(tmp_path / "scores/fused-scores.csv")
    assert pairs.evaluations[0].eer == run.eer and "failed probe" in " ".join(pairs.notes)


@pytest.mark.parametrize(
    "text",
    [
        MATRIX,
        "Scores, May\n\n" + MATRIX.replace(",", ";").replace(".", ","),
        "\ufeffRun 3,,,\r\n" + MATRIX.replace("\n", ",\r\n") + ",,,\r\n",
        MATRIX.replace(",", "\t").replace(".", ","),
        MATRIX.replace("\nAda", "\nAda/2.ply").replace("\nBen", "\nx\\Ben\\2.ply"),
        "Probe,Subject,a,b,c\nSubject,,Ada,Ben,Cyd\n1,Ada,.9,.2,.1\n2,Ben,.5,.4,.3\n3,Cyd,.1,.2,.8",
        "Probe;Gallery;Score\n"
        + "".join(
            f"{row[0]};{name};{score}\n"
            for row in (line.split(",") for line in MATRIX.splitlines()[1:])
            for name, score in zip(["Ada", "Ben", "Cyd"], row[1:], strict=True)
        ),
    ],
)
def test_files_as_people_save_them(load, text):
    run = load(text)
    assert (run.people, run.ranks.tolist()) == (("Ada", "Ben", "Cyd"), [1, 2, 1])
    assert (-run.distances[1]).tolist() == [0.5, 0.4, 0.3]
    assert "read as similarities, since genuine pairs score higher" in " ".join(run.notes)
    assert fv.apply_threshold(run, 0.85).probes["named"].tolist() == [0]


def test_scores_are_never_silently_the_wrong_way_round(load):
    with pytest.raises(fv.FaceviewerError, match="headed distance, but its genuine pairs"):
        load("distance" + MATRIX)
    assert "wrong way round" in " ".join(load(MATRIX, "distances").notes)
    unclear = ",Ada,Ben\nAda,1,2\nBen,3,4"
    with pytest.raises(fv.FaceviewerError, match="unclear whether"):
        load(unclear)
    assert load(unclear, "similarities").ranks.tolist() == [2, 1]


def test_missing_scores_are_misses_and_are_told(load):
    run = load(MATRIX + "Ada,NA,0.1,0.2\nBen,,,\n")
    assert (run.rank1, run.counts["failed_probes"]) == (2 / 5, 1)
    assert "Missing scores: 1." in " ".join(run.notes)


@pytest.mark.parametrize("names", ["A A B B", "A/1 A/2 B/1 B/2"])
def test_a_scan_never_meets_itself(load, names):
    rows = ["0,4,3,9", "4,0,8,7", "3,8,0,2", "9,7,2,0"]
    lines = map(",".join, zip(["", *names.split()], [names.replace(" ", ","), *rows], strict=True))
    run = load("\n".join(lines))
    assert (run.rank1, run.counts["self_pairs"]) == (3 / 4, 4)


def test_a_manifest_says_whose_the_scans_are(load, tmp_path):
    (manifest := tmp_path / "who.csv").write_text(
        "file,subject,pose\nx/g1.ply,A,\nx/g2.ply,B,\nx/p1.ply,B,up\nx/p2.ply,A,down"
    )
    text = ",g1,g2\np1.ply,5,1\nx/p2,2,6"
    with pytest.raises(fv.FaceviewerError, match="no two scans of one person"):
        load(text)
    run = load(text, manifest=manifest)
    assert (run.rank1, run.probes[0].conditions) == (1, {"pose": "up"})


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (MATRIX.replace("0.4", "high"), "line 3 has 'high'"),
        (MATRIX[:-5], "line 4 has fewer cells"),
        ("0.1,0.2,0.3\n0.2,0.1,0.3\n", "do not all have a name"),
        ("probe,gallery,score\na,b,1\na,c,1\na,b,2", "line 4 repeats a pair"),
        (MATRIX + "Total,1.5,0.8,1.2", "'Total' seems to sum up"),
        (MATRIX.replace(",Ben", ",BEN"), "whether 'Ben' and 'BEN'"),
        (",s1,s2\ns1,0,4\ns2,5,0", "but for a scan and itself"),
        ("probe,gallery,score\n", "holds no scores"),
        ("file,subject\na.ply,a", "neither a matrix"),
    ],
)
def test_a_faulty_file_is_refused(load, text, words):
    with pytest.raises(fv.FaceviewerError, match=words):
        load(text)


def test_the_command_writes_the_same_report(tmp_path, capsys):
    (path := tmp_path / "theirs.csv").write_text(MATRIX)
    command = ["evaluate", "--from-scores", str(path), "--threshold", "0.45", "--json"]
    with pytest.raises(SystemExit, match="0"):
        main(command)
    record = json.loads(capsys.readouterr().out)
    assert (record["scores"], record["settings"]) == ("similarity", None)
    assert record["threshold"]["mistaken"] == [{"file": "Ben", "subject": "Ben", "match": "Ada"}]
    with pytest.raises(SystemExit, match="2"):
        main([*command, "--matcher", "pca"])

    fv.export_study(fv.load_scores(path).with_threshold(0.45), tmp_path, ["report", "tables"])
    report = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "at a similarity of 0.45" in report and "iso_depth_mm" not in report
    assert r"66.7\%" in (tmp_path / "tables/results.tex").read_text(encoding="utf-8")
