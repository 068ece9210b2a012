from dataclasses import replace

import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtTest import QTest

import faceviewer as fv
from faceviewer.core.project import StudySetup
from faceviewer.ui.panels import dialogs
from tests.pipeline.samples import samples  # noqa: F401
from tests.ui.driving import click, drag


@pytest.fixture
def space(window):
    window.show_workspace("evaluate")
    return window.workspace


def click_row(view, row):
    click(view.viewport(), QPointF(view.visualRect(view.model().index(row, 0)).center()))


def place(plot, x, y):
    return QPointF(plot.mapFromScene(plot.chart.vb.mapViewToScene(QPointF(x, y))))


def test_a_sweep_and_a_settings_file_side_by_side(window, space, samples, tmp_path, monkeypatch):  # noqa: F811
    (path := tmp_path / "mine.toml").write_text('matcher = "pca"')
    monkeypatch.setattr(dialogs, "ask_files", lambda *_, **__: [path])
    choices, results = space.setup.choices, space.results
    space.setup.offer(samples / "gallery", samples / "probes")
    click(choices.add_file)
    choices.setCurrentIndex(1)
    choices.setting.setCurrentText("false_accept_rate")
    QTest.keyClicks(choices.values, "7,")
    assert "from 1e-06 to 0.2" in choices.about_sweep.text() and not space.run_button.isEnabled()
    choices.values.setText("0.1, 0.000001")
    click(space.run_button)
    assert [series.label for series in results.plot.shown.series] == ["fused", "mine.toml"]
    assert results.plot.shown.x.title == "false_accept_rate" and results.results.rowCount() == 4
    click(results.plot.viewport(), place(results.plot, -1, 90))
    assert results.probes.evaluation.settings.false_accept_rate == 0.1
    click(results.views.buttons["paired"])
    assert results.caption.text() == "Where fused and mine.toml disagree"


def midline(face):
    """A plug-in, which on four people can name nobody."""
    return face.depth.z_mm[:, 40]


def test_a_disagreement_opens_under_the_variant_that_erred(window, space, samples):  # noqa: F811
    window.state.study.run(
        fv.plan_experiment(samples / "gallery", samples / "probes"),
        StudySetup(variants=("fused", f"{__name__}:midline")),
    )
    window.wait_until_drawn()
    results = space.results
    click(results.views.buttons["paired"])
    QTest.keyClick(results.choice, Qt.Key.Key_Down)
    assert results.results.table.rows[0].cells[2:5] == (4, 0, 4)
    click_row(results.list, 0)
    click(results.inspect)
    assert window.state.document.current.analysis.settings.matcher.endswith("midline")


def test_a_threshold_is_dragged_over_loaded_scores(window, space, tmp_path, monkeypatch):
    (path := tmp_path / "theirs.csv").write_text(",A,B,C\nA,.9,.2,.1\nB,.5,.4,.3\nC,.1,.2,.8\n")
    monkeypatch.setattr(dialogs, "ask_files", lambda *_: [path])
    monkeypatch.setattr(dialogs, "ask_new_file", lambda title, name, kinds: tmp_path / name)
    click(space.load_scores)
    results, plot = space.results, space.results.plot
    click(results.views.buttons["distances"])

    def counts():
        return [row.cells[2] for row in results.results.table.rows[:3]]

    assert counts() == [2, 1, 0]
    drag(
        plot.viewport(),
        *(place(plot, x, 20) for x in (plot.shown.threshold, *[0.7] * 9, *[0.85] * 9)),
    )
    assert counts() == [1, 2, 0]
    assert results.threshold.number.value() == pytest.approx(0.85, abs=0.01)
    assert {results.probes.outcome(row).probe.subject for row in (0, 1)} == {"B", "C"}
    results.threshold.number.setValue(0.45)
    click_row(results.table, 2)
    assert (counts(), results.probes.outcome(0).match) == ([2, 0, 1], "A")
    click_row(results.list, 0)
    assert not results.inspect.isEnabled() and window.state.document.settings == fv.Settings()
    results.menu.latex.trigger()
    window.wait_until_drawn()
    assert "Mistaken & 3 & 1 &" in (tmp_path / "table.tex").read_text(encoding="utf-8")


def test_the_panel_follows_the_state_and_offers_no_code(window, space, tmp_path):
    setup = StudySetup("leave-one-out", database=tmp_path, variants=("pca",), parts=True)
    setup = replace(setup, settings_files=(tmp_path / "a.toml",), sweep_setting="matcher")
    window.state.study.set_up(
        replace(setup, variants=("pca", "absent:code"), sweep_values="absent:code")
    )
    assert space.setup.chosen == replace(setup, sweep_values="absent:code")
    assert "never runs code" in space.setup.choices.fault
    space.setup.choices.values.clear()
    assert window.state.study.setup == setup
