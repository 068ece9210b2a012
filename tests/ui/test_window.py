"""The shell: opening, saving, remembering and fitting."""

import gc
import threading
import weakref
from types import SimpleNamespace

import numpy as np
import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent, QImage
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QLabel

from faceviewer.core.settings import PRESETS, Settings
from faceviewer.ui.panels import dialogs
from faceviewer.ui.panels.export_parts import PartsDialog
from faceviewer.ui.panels.pictures import Picture, picture_of
from faceviewer.ui.shell.settings_dialog import (
    SettingsDialog,
    load_settings_file,
    save_settings_file,
)
from faceviewer.ui.shell.window import MainWindow
from faceviewer.ui.shell.workspaces import WORKSPACES
from faceviewer.ui.state import document
from faceviewer.ui.state.app_state import AppState
from faceviewer.ui.viewport import bands
from faceviewer.ui.widgets.controls import ElidedLabel
from faceviewer.ui.widgets.theme import PLANE_COLOURS, THEMES, rgb_of, theme
from tests.ui.driving import analysis, click, open_scan, pixels, press, scan_file


def test_the_demo_opens_labelled_and_fits_a_small_screen(demo_window, demo):
    window, inspect = demo_window, demo_window.workspace
    assert window.state.document.current.path == demo.first_probe
    assert "synthetic" in inspect.toolbar.remarks.text()
    assert len(inspect.browser.scans.rows) >= 30
    for index in range(inspect.tabs.count()):
        inspect.tabs.setCurrentIndex(index)
        window.wait_until_drawn()
        for widget in (*inspect.findChildren(QLabel), *inspect.findChildren(QAbstractButton)):
            may_shrink = isinstance(widget, ElidedLabel) or getattr(widget, "wordWrap", bool)()
            if widget.isVisible() and widget.text() and not may_shrink:
                assert widget.width() >= widget.sizeHint().width(), widget.text()
    for name in WORKSPACES:
        window.show_workspace(name)
        switches = [b for b in window.header.findChildren(QAbstractButton) if b.isVisible()]
        assert any("Fold" in switch.text() for switch in switches) == (name == "inspect")
    window.wait_until_drawn()
    assert window.minimumSizeHint().width() <= 1366
    assert window.minimumSizeHint().height() <= 700


def test_a_drop_opens_and_an_unreadable_file_leaves_the_scan(window, tmp_path):
    path = scan_file(tmp_path)
    dropped = QMimeData()
    dropped.setUrls([QUrl.fromLocalFile(path)])
    plain = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
    window.dropEvent(QDropEvent(QPointF(), Qt.DropAction.CopyAction, dropped, *plain))
    window.wait_until_drawn()
    opened = window.state.document.current
    assert opened.path == path

    (tmp_path / "bad.obj").write_text("<b>not a scan</b>")
    open_scan(window, tmp_path / "bad.obj")
    assert window.banner.isVisible()
    assert "bad.obj" in window.banner.text.text()
    assert window.state.document.current is opened
    assert window.state.preferences.recent == [path]


def test_hidden_names_appear_nowhere_on_screen(window, tmp_path):
    scan_file(tmp_path, "Ann Secret/secret.ply")
    (tmp_path / "Ann Secret" / "secret torn.ply").write_text("ply")
    inspect = open_scan(window, tmp_path / "Ann Secret")
    press(window, "Up")

    def telling():
        widgets = [widget for widget in window.findChildren(QLabel) if widget.isVisible()]
        texts = [window.windowTitle(), *(w.text() + w.toolTip() for w in widgets)]
        return [text for text in texts if "secret" in text.lower()]

    listed = inspect.browser.list.grab().toImage()
    assert len(telling()) >= 4
    press(window, "Ctrl+H")
    assert not telling()
    assert inspect.browser.list.grab().toImage() != listed


def test_a_scan_opened_elsewhere_survives_a_late_listing(window, tmp_path):
    window.state.open_paths([scan_file(tmp_path / "listed").parent])
    open_scan(window, scan_file(tmp_path, "mine.ply"))
    assert window.state.document.current.path.name == "mine.ply"


def test_plots_keep_their_weight_in_a_large_picture(window, tmp_path):
    plot = open_scan(window, scan_file(tmp_path)).plots.plots["yz"]
    small, large = (
        (np.abs(pixels(picture_of(plot, scale)) - rgb_of(PLANE_COLOURS["yz"])).sum(axis=2) < 150)
        for scale in (1, 4)
    )
    assert large.mean() == pytest.approx(small.mean(), rel=0.5)


def test_a_slow_result_is_never_drawn_on_a_newer_scan(window, tmp_path, monkeypatch):
    inspect = open_scan(window, scan_file(tmp_path, "old.ply"))
    release, reanalysed = threading.Event(), document.OpenScan.reanalysed
    monkeypatch.setattr(
        document.OpenScan, "reanalysed", lambda *a: release.wait() and reanalysed(*a)
    )
    state = window.state
    state.document.correct("Deepen", iso_depth_mm=20.0)
    state.document.opened.connect(release.set)
    inspect.viewing.update(colouring="depth")
    open_scan(window, scan_file(tmp_path, "new.ply", person=5))
    scene = inspect.canvas.viewport.panes[-1].scene
    assert scene.analysis.scan.source.name == "new.ply"
    assert not scene.analysis.corrections
    assert len(scene.rgb) == len(scene.analysis.scan.points)


def test_scans_that_were_left_are_freed(window, tmp_path):
    inspect = window.workspace
    inspect.viewing.update(colouring="curvature", beside="paper", curves=frozenset({"profile"}))
    left = []
    for person in range(3):
        open_scan(window, scan_file(tmp_path, f"{person}.ply", person))
        window.state.document.correct("Deepen", iso_depth_mm=9.0)
        window.wait_until_drawn()
        left.append(weakref.ref(window.state.document.current.scan))
    gc.collect()
    assert [scan() is None for scan in left] == [True, True, False]


def test_a_picture_is_the_view_at_high_resolution(window, tmp_path, monkeypatch):
    viewport = open_scan(window, scan_file(tmp_path)).canvas.viewport
    monkeypatch.setattr(dialogs, "ask_new_file", lambda *_: tmp_path / "window.png")
    press(window, "Ctrl+Shift+P")
    assert QImage(str(tmp_path / "window.png")).width() == 3840

    on_screen = viewport.grab().toImage()
    smooth = Qt.AspectRatioMode.IgnoreAspectRatio, Qt.TransformationMode.SmoothTransformation
    shrunk = picture_of(viewport, 3).scaled(on_screen.size(), *smooth)
    assert pixels(on_screen).std() > 30
    assert np.abs(pixels(shrunk) - pixels(on_screen)).mean() < 2


@pytest.mark.parametrize("command", ["export", "export_all"])
def test_exports_ask_before_replacing(window, tmp_path, monkeypatch, command):
    open_scan(window, scan_file(tmp_path / "scans").parent)
    out, asked = tmp_path / "out", []
    monkeypatch.setattr(dialogs, "ask_folder", lambda _: out)
    monkeypatch.setattr(PartsDialog, "exec", lambda _: True)

    def export(agree):
        monkeypatch.setattr(
            dialogs, "confirm_overwrite", lambda paths: asked.append(paths) or agree
        )
        getattr(window.commands, command).trigger()
        window.wait_until_drawn()

    export(agree=False)
    (keypoints,) = out.rglob("*keypoints*")
    assert not asked
    keypoints.write_text("mine")
    export(agree=False)
    assert keypoints in asked[0]
    assert keypoints.read_text() == "mine"
    export(agree=True)
    assert "c9" in keypoints.read_text()


def test_settings_are_edited_saved_loaded_and_undone(window, tmp_path, monkeypatch):
    open_scan(window, scan_file(tmp_path))
    state, dialog = window.state, SettingsDialog(window.state, window)
    dialog.fill(PRESETS["paper"])
    dialog.editors["petal_radius_mm"].setValue(11)
    dialog.accept()
    monkeypatch.setattr(dialogs, "ask_new_file", lambda *_: tmp_path / "mine.toml")
    monkeypatch.setattr(dialogs, "ask_files", lambda *_: [tmp_path / "mine.toml"])
    save_settings_file(state)
    state.document.history.undo()
    assert state.document.settings == Settings()
    load_settings_file(state)
    window.wait_until_drawn()
    assert analysis(window).settings.registration == "variance"
    assert analysis(window).regions[1].radius_mm == 11


def test_theme_layers_and_layout_are_remembered(window, tmp_path):
    inspect = open_scan(window, scan_file(tmp_path))
    press(window, "Ctrl+T", "F", "F8")
    assert not inspect.plots.isVisible()
    assert tuple(pixels(picture_of(inspect.canvas.viewport, 1))[-2, 2]) == rgb_of(
        THEMES["light"].canvas
    )
    click(inspect.toolbar.beside.buttons["depth"])
    inspect.browser.parent().moveSplitter(300, 1)
    window.close()
    theme().apply("dark")

    again = MainWindow(AppState(Settings()))
    again.show()
    reopened = open_scan(again, tmp_path / "face.ply")
    look, width, folded = reopened.viewing.look, reopened.browser.width(), reopened.plots.isHidden()
    again.close()
    again.deleteLater()
    assert again.state.jobs.close(patience_s=20)
    assert (theme().name, look.beside, width, folded) == ("light", "depth", 300, True)
    assert look.layers == {"contour", "rays", "keypoints"}


@pytest.mark.parametrize("how", ["Esc", "button"])
@pytest.mark.parametrize("is_empty", [True, False])
def test_opening_a_scan_can_be_cancelled(window, tmp_path, monkeypatch, how, is_empty):
    if not is_empty:
        open_scan(window, scan_file(tmp_path))
    before, release = window.state.document.current, threading.Event()
    monkeypatch.setattr(document, "analyse", lambda *_, **__: release.wait(30))
    window.state.open_paths([scan_file(tmp_path, "slow.ply", 4)])
    if how == "Esc":
        QTest.keyClick(window.focusWidget() or window, Qt.Key.Key_Escape)
    else:
        window.status.cancel.click()
    assert window.state.jobs.idle
    release.set()
    window.wait_until_drawn()
    assert window.banner.message == "Opening the scan was cancelled."
    assert window.state.document.current is before


def test_a_scan_opens_although_its_preloading_is_superseded(window, qtbot, tmp_path, monkeypatch):
    first, second = scan_file(tmp_path), scan_file(tmp_path, "second.ply", 4)
    analyse, started, release = document.analyse, threading.Event(), threading.Event()

    def held(*arguments, **options):
        started.set()
        release.wait(30)
        return analyse(*arguments, **options)

    monkeypatch.setattr(document, "analyse", held)
    state = window.state.document
    state.preload(first)
    assert started.wait(30)
    state.open(first)
    state.preload(second)
    release.set()
    qtbot.waitUntil(lambda: state.current is not None, timeout=30_000)
    assert state.current.path == first


def test_the_demo_shows_a_face_before_it_is_analysed(window, qtbot, demo):
    release, state = threading.Event(), window.state

    def analyse_when_released(path, settings):
        release.wait(30)
        return document.analyse(path, settings)

    state.document.head_start = SimpleNamespace(is_ready=False, analyse=analyse_when_released)
    state.document.open(demo.first_probe)
    canvas = window.workspace.canvas
    qtbot.waitUntil(canvas.isVisible, timeout=20_000)
    red, _, blue = pixels(picture_of(canvas, 0.5)).transpose(2, 0, 1)
    assert state.document.current is None and (red > blue + 20).mean() > 0.1
    assert "synthetic" in canvas.viewport.panes[0].scene.caption
    release.set()
    window.wait_until_drawn()
    assert state.document.current.path == demo.first_probe and not canvas.prompt.isVisible()


def test_a_picture_is_of_the_moment_and_has_no_seams(window, tmp_path, monkeypatch):
    viewport = open_scan(window, scan_file(tmp_path)).canvas.viewport
    whole = pixels(picture_of(viewport, 1))
    monkeypatch.setattr(bands, "BAND_PIXELS", 50_000)
    picture = Picture(viewport, 1)
    assert len(picture.steps) > 6
    viewport.set_camera(viewport.camera.turned(40, 0))
    for step in picture.steps:
        step()
    assert (np.abs(pixels(picture.image) - whole).max(axis=2) > 30).mean() < 0.0005


def test_a_picture_that_is_patched_equals_one_drawn_afresh(window, tmp_path):
    viewport = open_scan(window, scan_file(tmp_path)).canvas.viewport
    before = pixels(picture_of(viewport, 1))
    window.state.document.correct("Flatten", iso_depth_mm=7.0)
    window.wait_until_drawn()
    patched = pixels(picture_of(viewport, 1))
    picture_of(viewport, 0.5)
    afresh = pixels(picture_of(viewport, 1))
    assert (np.abs(before - afresh).max(axis=2) > 30).mean() > 0.005
    assert (np.abs(patched - afresh).max(axis=2) > 30).mean() < 0.0005
