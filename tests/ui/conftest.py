import gc
import threading

import pytest

from faceviewer.core.settings import Settings

PATIENCE_MS = 60_000


@pytest.fixture(scope="session")
def qapp():
    from faceviewer.ui.shell.launch import start_qt

    return start_qt()


@pytest.fixture
def window(qapp, qtbot, tmp_path, monkeypatch, private_home):
    """The real main window, empty, with its own preferences and corrections."""
    from PySide6.QtCore import QEvent

    from faceviewer.core import folders
    from faceviewer.storage import corrections as correction_store
    from faceviewer.ui.shell.window import MainWindow
    from faceviewer.ui.state.app_state import AppState

    monkeypatch.setattr(folders, "config_folder", lambda: tmp_path)
    monkeypatch.setattr(correction_store, "data_folder", lambda: tmp_path)
    gc.disable()  # as in the app: a job's thread must not be the one to free Qt objects
    main = MainWindow(AppState(Settings()))
    main.resize(1366, 700)
    with qtbot.waitExposed(main, timeout=PATIENCE_MS):
        main.show()
    main.activateWindow()
    qtbot.waitUntil(main.isActiveWindow, timeout=PATIENCE_MS)  # or shortcuts would go unheard
    yield main

    main.close()
    assert main.state.jobs.close(patience_s=20)
    assert not [thread.name for thread in threading.enumerate() if thread.name.startswith("job")]
    main.deleteLater()
    main.state.deleteLater()
    qapp.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    gc.collect()
    gc.enable()


@pytest.fixture
def demo_window(window, demo):
    window.state.open_demo()
    window.wait_until_drawn()
    return window
