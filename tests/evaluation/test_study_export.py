import csv
import json
from html.parser import HTMLParser

import numpy as np
import pytest

from faceviewer import __version__, export_study
from faceviewer.evaluation.charts import Axis, Chart, Series, factor_charts
from faceviewer.evaluation.drawing import draw, families_for
from faceviewer.evaluation.export import write_plot
from faceviewer.io.atomic import WouldOverwriteError
from tests.evaluation.made_up import random_evaluation, study_of

MARKUP, FORMULA = "<script>alert(1)</script>", '=SUM(A1), "x"'
PARTS = ("report", "tables", "scores")


@pytest.fixture(scope="module")
def study():
    people = [MARKUP, FORMULA, *(f"Zoë {number}" for number in range(18))]
    labels = [{"../lighting": ["$dim_", MARKUP, "@bright"][n % 3]} for n in range(60)]
    return study_of(random_evaluation(people, separation=1.5, conditions=labels))


@pytest.fixture(scope="module")
def folder(study, tmp_path_factory):
    folder = tmp_path_factory.mktemp("export")
    assert sorted(export_study(study, folder, PARTS)) == sorted(folder.rglob("*.*"))
    return folder


def test_the_report_stands_alone_and_keeps_names_as_text(folder):
    tags, words, parser = [], [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.handle_data = words.append
    parser.feed((folder / "report.html").read_text(encoding="utf-8"))
    assert not {"script", "link"} & {tag for tag, _ in tags}
    assert all(dict(attributes)["href"][0] == "#" for tag, attributes in tags if tag == "a")
    assert {a["src"].split(";")[0] for tag, a in tags if tag == "img"} == {"data:image/svg+xml"}
    assert {MARKUP, "iso_depth_mm"} <= set(words)
    assert f"faceviewer {__version__}" in "".join(words)


def test_no_cell_is_a_formula_and_every_score_is_there(folder, study):
    for path in folder.rglob("*.csv"):
        with path.open(encoding="utf-8-sig", newline="") as file:
            assert not [cell for row in csv.reader(file) for cell in row if cell[:1] in tuple("=@")]
    with (folder / "scores/fused-scores.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    run = study.matchers[0]
    np.testing.assert_equal(np.float32([row["distance"] for row in rows]), run.distances.ravel())
    assert [row["genuine"] == "1" for row in rows] == run.is_genuine.ravel().tolist()
    assert rows[1]["gallery_subject"] == f"'{FORMULA}"
    assert json.loads((folder / "results.json").read_text())["rank1"] == run.rank1


def test_pyeer_reads_the_scores_and_agrees(folder, study):
    pytest.importorskip("pyeer")
    from pyeer.cmc_stats import get_cmc_curve, load_scores_from_file
    from pyeer.eer_stats import calculate_roc, get_eer_values

    run, path = study.matchers[0], lambda name: folder / f"scores/fused-pyeer-{name}.txt"
    _, false, missed = calculate_roc(np.loadtxt(path("genuine")), np.loadtxt(path("impostor")))
    _, low, high, _ = get_eer_values(false, missed)
    assert low - 1e-9 <= run.eer <= high + 1e-9
    assert run.vr_at_far == pytest.approx(1 - missed[false <= 0.001].min())
    scores = load_scores_from_file(path("cmc-scores"), path("cmc-pairs"))
    assert get_cmc_curve(scores, 20) == pytest.approx(run.cmc.tolist())


def test_bob_gets_two_columns_of_labels_and_similarities(folder, study):
    labels, similarities = np.loadtxt(folder / "scores/fused-bob-scores.txt", np.float32).T
    run = study.matchers[0]
    np.testing.assert_equal(-similarities[labels == 1], run.distances[run.is_genuine])
    assert (labels == -1).sum() == run.counts["impostor_pairs"]


@pytest.mark.parametrize(
    ("ending", "start"), [("png", b"\x89PNG"), ("svg", b"<?xml"), ("pdf", b"%PDF")]
)
def test_plots_in_each_format(study, tmp_path, ending, start):
    write_plot(factor_charts(study)[0], tmp_path / f"plot.{ending}")
    assert (tmp_path / f"plot.{ending}").read_bytes().startswith(start)


def test_nothing_is_written_if_anything_would_be_replaced(study, tmp_path):
    (tmp_path / "results.json").write_text("mine")
    with pytest.raises(WouldOverwriteError):
        export_study(study, tmp_path, PARTS)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


@pytest.mark.filterwarnings("error")
def test_labels_in_any_script_are_told_apart():
    def picture(label):
        axis, line = Axis("", (0, 1), [(0.5, label)]), Series(label, np.ones(2), np.ones(2))
        return draw(Chart("", label, axis, axis, (line,)), ["png"])["png"]

    assert len({picture(label) for label in ("東京", "大阪", "서울", "부산")}) == 4
    assert families_for("Zürich 東京")[1] == set()
