"""Sweeps, paired tests, trial thresholds and LaTeX."""

import json
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pytest

import faceviewer as fv
from faceviewer.analysis import stages
from faceviewer.cli import main
from faceviewer.evaluation.latex import latex_of
from faceviewer.evaluation.paired import holm, paired_tests, sign_flip_p
from faceviewer.evaluation.tables import Row, Table, comparison_table, threshold_table
from tests.evaluation.made_up import evaluation_of, random_evaluation

PCA, UNCACHED = fv.Settings(matcher="pca"), fv.Batch(cache=False, workers=1)
NAN = float("nan")


@pytest.fixture
def registered(monkeypatch):
    calls, register = [], stages._register
    monkeypatch.setattr(stages, "_register", lambda so_far: calls.append(1) or register(so_far))
    return calls


@pytest.fixture(scope="module")
def few(samples):
    plan = fv.plan_experiment(samples / "gallery", samples / "probes")
    return replace(plan, gallery=plan.gallery[:3], probes=plan.probes[:1])


@pytest.mark.parametrize(
    ("setting", "values"),
    [("smoothing_mm", "3,1"), ("iso_depth_mm", "8,12"), ("false_accept_rate", "0.1,0.001")],
)
def test_a_sweep_registers_each_scan_once(few, registered, setting, values):
    study = fv.run_study(few, {"pca": PCA}, UNCACHED, sweep=fv.plan_sweep(setting, values))
    assert len(registered) == 4
    assert [getattr(run.settings, setting) for run in study.swept] == json.loads(f"[{values}]")
    if setting == "iso_depth_mm":  # eigenfaces use no contour
        assert "may not use that setting" in study.notes[-1]


def test_a_swept_value_scores_as_a_run_of_its_own_and_is_cached(few, home, registered):
    sweep = fv.plan_sweep("smoothing_mm", [3, 1])
    smooth, plain = fv.run_study(few, {"pca": PCA}, sweep=sweep).swept
    fv.run_study(few, {"pca": PCA}, sweep=sweep)
    assert len(registered) == 4
    (alone,) = fv.run_study(few, {"pca": smooth.settings}, UNCACHED).evaluations
    np.testing.assert_array_equal(smooth.distances, alone.distances)
    assert not np.array_equal(smooth.distances, plain.distances)


def test_a_sweep_leaves_a_gallery_file_as_it_was(few, tmp_path, registered):
    fv.enroll(path := tmp_path / "people.gallery", few.gallery)
    before, sweep = path.read_bytes(), fv.plan_sweep("smoothing_mm", [0, 2, 3])
    registered.clear()
    study = fv.run_study(replace(few, gallery=path), {"pca": PCA}, UNCACHED, sweep=sweep)
    assert [run.rank1 for run in study.swept] == [1, 1, 1]
    assert len(registered) == 4 and path.read_bytes() == before


@pytest.mark.parametrize(
    ("option", "words"),
    [
        ("smothing_mm=1,2", "Did you mean smoothing_mm"),
        ("smoothing_mm=1,9", "from 0 to 5"),
        ("smoothing_mm=1,nan", "from 0 to 5"),
        ("smoothing_mm=1mm", "without units"),
        ("smoothing_mm=1,1.0", "twice"),
        ("smoothing_mm", "as in --sweep"),
        ("kernel=linear,cubic", "one of fractional"),
        ("model=absent.npz", "absent.npz"),
    ],
)
def test_a_bad_sweep_is_refused_before_any_work(samples, capsys, analysed, option, words):
    with pytest.raises(SystemExit, match="2"):
        main(["evaluate", str(samples / "gallery"), str(samples / "probes"), "--sweep", option])
    assert words in capsys.readouterr().err and not analysed


def test_the_command_sweeps_compares_and_tries_a_threshold(samples, capsys, tmp_path):
    options = "--compare pca --sweep false_accept_rate=0.1,0.01 --threshold 0 --json --workers 1"
    with pytest.raises(SystemExit, match="0"):
        main(["evaluate", str(samples / "gallery"), str(samples / "probes"), *options.split()])
    record = json.loads(capsys.readouterr().out)
    assert [(p["value"], p["rank1"], p["eer"]) for p in record["sweep"]] == [
        (0.1, 1, 0),
        (0.01, 1, 0),
    ]
    assert len(record["compared"][0]["sweep"]) == 2
    assert [(test["second"], test["better"]) for test in record["paired"]] == [("pca", None)] * 2
    assert (len(record["threshold"]["missed"]), record["named_rightly"]) == (4, 1)


def erring_on(wrong, people=12, each=10):
    """An evaluation that ranks the probes `wrong` last, and all others first."""
    mates = np.repeat(np.arange(people), each)
    distances = np.full((len(mates), people), 2.0)
    distances[np.arange(len(mates)), mates] = np.where(np.isin(np.arange(len(mates)), wrong), 3, 1)
    return evaluation_of([*map(str, range(people))], [*map(str, mates)], distances)


def test_one_persons_many_probes_are_no_evidence_of_a_difference():
    perfect = erring_on([])
    alone = paired_tests([perfect, erring_on(range(10))])[0]
    assert (len(alone.only_first), alone.people, alone.p_value, alone.better) == (10, 1, 1, None)
    spread = paired_tests([erring_on(range(0, 100, 10)), perfect])[0]
    assert spread.only_second.tolist() == list(range(0, 100, 10))
    assert (spread.p_value, spread.better) == (pytest.approx(2 / 2**10), perfect)


def test_p_is_adjusted_for_the_number_of_pairs():
    perfect, worse = erring_on([]), erring_on(range(0, 60, 10))
    assert paired_tests([perfect, worse])[0].better is perfect
    assert paired_tests([perfect, worse, erring_on([])])[0].better is None
    assert holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])
    assert sign_flip_p(np.array([3.0, 2, 1, 1, -1])) == pytest.approx(2 * 4 / 32)


def test_a_threshold_divides_the_probes():
    distances = [[1, 5], [3, 5], [4, 2], [NAN, NAN], [2, 2], [1.5, 6], [6, 7]]
    run = evaluation_of(["Ada", "Ben"], [*["Ada"] * 5, "Cyd", "Cyd"], distances)
    point = fv.apply_threshold(run, 2)
    fates = {fate: rows.tolist() for fate, rows in point.probes.items()}
    assert fates == {"named": [0], "missed": [1, 3], "mistaken": [2, 4], "strangers_named": [5]}
    assert [point.outcome(i).match for i in range(5)] == ["Ada", None, "Ben", None, "Ben"]
    assert (point.false_accept_rate, point.false_reject_rate) == (3 / 8, 2 / 4)
    assert [row.text(3) for row in threshold_table(point).rows] == [
        "20.0%",
        "40.0%",
        "40.0%",
        "50.0%",
    ]
    assert run.outcome(2).match is None
    closed = fv.apply_threshold(evaluation_of(["Ada", "Ben"], ["Ada"] * 2, [[1, 2], [1, 5]]), 2)
    assert threshold_table(closed).rows[3].cells[:3] == ("Named if not enrolled", 2, 1)
    with pytest.raises(fv.FaceviewerError, match="finite"):
        fv.apply_threshold(run, NAN)


AWKWARD = ["[a]", "*b", r"\input{x} 5% & $x_1^2$ #3 ~", 'Zoë <"|`> a--b\n\nc']


def test_latex_keeps_names_as_text():
    text = latex_of(Table("t", "A\ntitle", ("Name",), tuple(Row((name,)) for name in AWKWARD)))
    assert r"\textbackslash{}input\{x\} 5\% \& \$x\_1\textasciicircum{}2\$ \#3" in text
    assert (
        text.startswith("% A title\n")
        and "\n{}[a] \\\\\n{}*b" in text
        and "a-{}-b" in text
        and "\n\n" not in text
    )


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="there is no pdflatex")
def test_latex_compiles(tmp_path):
    names = Table("t", "Names", (AWKWARD[2],), tuple(Row((name,)) for name in 20 * AWKWARD))
    results = comparison_table([random_evaluation(list("abcdef"))])
    (tmp_path / "page.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs,longtable}\begin{document}"
        f"\n{latex_of(results)}{latex_of(names)}\\end{{document}}",
        encoding="utf-8",
    )
    command = ["pdflatex", "-halt-on-error", "-interaction=batchmode", "page.tex"]
    assert subprocess.run(command, cwd=tmp_path, capture_output=True).returncode == 0
