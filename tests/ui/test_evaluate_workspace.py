import shutil

import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt, QTimer
from PySide6.QtWidgets import QApplication, QScrollArea

import faceviewer as fv
from faceviewer.ui.panels import dialogs
from tests.pipeline.samples import samples  # noqa: F401
from tests.ui.searching import words_on_show

LEFT = Qt.MouseButton.LeftButton


@pytest.fixture
def database(samples, tmp_path):  # noqa: F811
    """Gallery and probes, with a scan of Ada filed under Ben, and a broken file."""
    for part in ("gallery", "probes"):
        shutil.copytree(samples / part, tmp_path / "scans" / part)
    shutil.move(
        tmp_path / "scans/probes/Ada/turned.ply", tmp_path / "scans/probes/Ben/misfiled.ply"
    )
    shutil.copy(samples / "broken.ply", tmp_path / "scans/probes/Cyd")
    return tmp_path / "scans"


@pytest.fixture
def space(window, qtbot, database):
    window.show_workspace("evaluate")
    space = window.workspace
    assert not space.run_button.isEnabled()
    for field, part in ((space.setup.gallery, "gallery"), (space.setup.probes, "probes")):
        qtbot.keyClicks(field.text, str(database / part))
        qtbot.keyClick(field.text, Qt.Key.Key_Return)
    window.wait_until_drawn()
    return space


@pytest.fixture
def click(window, qtbot):
    def click(widget, **where):
        qtbot.mouseClick(widget, LEFT, **where)
        window.wait_until_drawn()

    return click


def cell(view, row):
    return {"widget": view.viewport(), "pos": view.visualRect(view.model().index(row, 0)).center()}


def point(plot, x, y):
    return {
        "widget": plot.viewport(),
        "pos": plot.mapFromScene(plot.chart.vb.mapViewToScene(QPointF(x, y))),
    }


def listed(results):
    return [results.probes.outcome(row).probe.name for row in range(results.probes.rowCount())]


def test_from_a_number_to_its_scans(window, space, click, database):
    click(space.run_button)
    results, same = space.results, fv.evaluate(database / "gallery", database / "probes")
    np.testing.assert_allclose(results.plot.shown.series[0].y, 100 * same.cmc)
    assert results.results.table.rows[0].text(1) == "60.0%"

    click(**point(results.plot, np.log10(2), 80))
    assert (results.caption.text(), listed(results)) == (
        "Rank 2 or worse",
        ["broken.ply", "misfiled.ply"],
    )
    click(**cell(results.list, 1))
    cards = results.probe_view.cards
    assert [card.title for card in cards] == ["Probe: Ben", "Wrong match: Ada", "True match: Ben"]
    assert all(card.picture for card in cards) and cards[1].difference != cards[2].difference
    click(**cell(results.list, 0))
    assert "broken.ply" in results.probe_view.cards[0].excuse

    click(results.views.buttons["distances"])
    genuine = results.plot.shown.series[0]
    farthest = np.flatnonzero(genuine.y)[-1]
    click(**point(results.plot, genuine.x[farthest], 0.95 * genuine.y[farthest]))
    assert listed(results) == ["misfiled.ply"]
    click(**cell(results.list, 0))
    click(results.inspect)
    assert window.state.document.current.path.name == "misfiled.ply"


def test_every_view_of_a_comparison_fits_a_small_window(window, space, click):
    for box in (space.setup.variants["ssd"], space.setup.parts):
        box.setChecked(True)
    click(space.run_button)
    results = space.results
    assert [series.label for series in results.plot.shown.series] == ["fused", "ssd"]
    click(**cell(results.table, 1))
    assert (results.probes.evaluation.label, len(listed(results))) == ("ssd", 5)
    views = dict(results.views.buttons)
    assert views.pop("sweep").isHidden()
    for view, choice in views.items():
        click(choice)
        assert (
            results.results.table
            is window.state.study.pages[view][results.choice.currentText()].table
        )
        assert not results.table.horizontalScrollBar().isVisible()
    assert window.size().toTuple() == (1366, 700)
    assert not space.setup.findChild(QScrollArea).verticalScrollBar().isVisible()


def test_the_grouping_is_corrected_before_use(space, click, qtbot):
    def correct():
        dialog = QApplication.activeModalWidget()
        try:
            for name in ("misfiled", "broken"):
                dialog.search.setText(name)
                qtbot.mouseClick(dialog.table.viewport(), LEFT, pos=cell(dialog.table, 0)["pos"])
                if name == "misfiled":
                    qtbot.keyClicks(dialog.name, "Ada")
                    qtbot.keyClick(dialog.name, Qt.Key.Key_Return)
                else:
                    qtbot.mouseClick(dialog.leave_out, LEFT)
        finally:
            qtbot.mouseClick(dialog.done_button, LEFT)

    assert "5 probes against 4 gallery scans" in space.setup.summary.text()
    QTimer.singleShot(0, correct)
    click(space.setup.review)
    assert "4 probes against" in space.setup.summary.text()
    click(space.run_button)
    assert space.results.study.matchers[0].rank1 == 1


def test_a_whole_database_and_a_wrong_path(window, space, database):
    space.setup.protocol.setCurrentText("Leave one out")
    space.setup.database.set_path(database)
    window.wait_until_drawn()
    assert len(space.setup.experiment.probes) == 9
    space.setup.database.set_path(database / "typo")
    window.wait_until_drawn()
    assert "does not exist" in space.setup.summary.text() and not space.run_button.isEnabled()


def test_a_chosen_database_gets_the_protocol_that_suits_it(window, space, database, monkeypatch):
    for part in ("gallery", "probes"):
        shutil.copytree(database / part, database.with_name("plain"), dirs_exist_ok=True)
    for folder, protocol in ((database, "roles"), (database.with_name("plain"), "first-neutral")):
        space.setup.open_database(folder)
        window.wait_until_drawn()
        assert space.setup.experiment.protocol == protocol


def test_values_are_read_out_and_names_can_be_hidden(window, space, click):
    click(space.run_button)
    results = space.results
    results.plot.key.read_at(0)
    assert (results.plot.key.place, results.plot.key.readings) == ("Rank 1", ["60.0%"])
    window.state.set_names_hidden(True)
    try:
        click(**cell(results.list, 1))
        words = [(card.title, card.detail) for card in results.probe_view.cards]
        assert words[0][0] == "Probe: Person 2" and "ply" not in str(words)
    finally:
        window.state.set_names_hidden(False)


def test_a_cancelled_run_shows_nothing(space, click, qtbot):
    qtbot.mouseClick(space.run_button, LEFT)
    assert space.cancel_button.isVisible()
    click(space.cancel_button)
    assert space.results.study is None and space.run_button.isVisible()


def test_exports(space, click, window, tmp_path, monkeypatch):
    click(space.run_button)
    monkeypatch.setattr(dialogs, "ask_new_file", lambda title, name, kinds: tmp_path / name)
    for command in (space.results.menu.plot, space.results.menu.report):
        command.trigger()
        window.wait_until_drawn()
    assert (tmp_path / "plot.pdf").read_bytes().startswith(b"%PDF")
    assert "misfiled.ply" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_the_demo_evaluates_itself_and_is_labelled_synthetic(demo_window):
    demo_window.show_workspace("evaluate")
    demo_window.wait_until_drawn()
    results = demo_window.workspace.results
    assert len(results.study.matchers[0].people) >= 30 and results.synthetic.isVisible()


def test_a_probe_opens_in_inspect_as_its_run_saw_it(window, space, click):
    space.setup.variants["fused"].setChecked(False)
    space.setup.variants["paper"].setChecked(True)
    click(space.run_button)
    results = space.results
    click(**cell(results.list, listed(results).index("turned.ply")))
    click(results.inspect)
    assert window.state.document.current.analysis.settings == fv.PRESETS["paper"]
    assert results.outdated.isHidden()


def test_results_are_marked_while_they_are_out_of_date(window, space, click, database):
    document, results = window.state.document, space.results
    click(space.run_button)
    assert results.outdated.isHidden()
    document.change_settings(fv.Settings(smoothing_mm=2))
    assert results.outdated.isVisible() and "settings" in results.outdated.text()
    document.history.undo()
    assert results.outdated.isHidden()
    document.open(database / "gallery/Ada/neutral.ply")
    window.wait_until_drawn()
    document.correct("Nudge", nudge_deg=(5, 0, 0))
    assert "corrections" in results.outdated.text()
    click(space.run_button)
    assert results.outdated.isHidden()


def test_results_go_when_one_of_their_people_is_removed(window, space, click, qtbot, database):
    fv.enroll(path := database / "people.gallery", database / "gallery")
    space.setup.gallery.set_path(path)
    window.wait_until_drawn()
    click(space.run_button)
    fv.GalleryFile(path).rename("Dee", "Di")
    qtbot.waitUntil(space.results.outdated.isVisible, timeout=20_000)
    fv.GalleryFile(path).remove_person("Ben")
    qtbot.waitUntil(space.empty.isVisible, timeout=20_000)
    assert "Ben" not in words_on_show(window)


def test_hidden_names_stay_out_of_paths_notes_errors_and_dialogs(
    window, space, click, database, monkeypatch
):
    (manifest := database / "Ada.csv").write_text(
        "file,subject\ngallery/Ada/neutral.ply,Ada\nprobes/Ben/misfiled.ply,Ada\n"
    )
    space.setup.manifest.set_path(manifest)
    window.wait_until_drawn()
    click(space.run_button)
    space.results.tabs.setCurrentIndex(2)
    space.setup.training.set_path(database / "Dee")
    window.wait_until_drawn()
    assert all(name in words_on_show(window) for name in ("Ada", "Ben", "Dee"))
    window.state.set_names_hidden(True)
    assert not [w for w in ("Ada", "Ben", "Dee", "scans/") if w in words_on_show(window)]

    asked = []
    monkeypatch.setattr(dialogs, "confirm", lambda *words: asked.append(words))
    space.setup.training.set_path(None)
    window.wait_until_drawn()
    click(space.setup.review)
    assert dialogs.ask_folder("Choose") is None
    dialogs.confirm_overwrite([manifest])
    assert len(asked) == 3 and "Ada" not in str(asked)


def test_an_ambiguous_folder_runs_only_once_its_grouping_is_reviewed(
    window, space, click, database
):
    for site in ("leeds", "york"):
        shutil.copytree(database / "gallery/Ada", database / "sites" / site / "Ada")
    space.setup.gallery.set_path(database / "sites")
    window.wait_until_drawn()
    assert "unclear whose" in space.setup.summary.text() and not space.run_button.isEnabled()
    QTimer.singleShot(0, lambda: QApplication.activeModalWidget().accept())
    click(space.setup.review)
    assert [scan.subject for scan in space.setup.experiment.gallery] == ["Ada (1)", "Ada (2)"]
