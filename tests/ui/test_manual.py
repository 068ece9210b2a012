import re

from PySide6.QtCore import QPoint, Qt, QUrl
from PySide6.QtGui import QTextDocument
from PySide6.QtTest import QTest

from faceviewer.core.folders import MANUAL
from faceviewer.core.manual import manual_pages
from faceviewer.core.settings import PRESETS, REPAIRS
from faceviewer.ui.shell.manual_html import html_of
from faceviewer.ui.shell.settings_dialog import SettingsDialog
from tests.ui.driving import LEFT, press


def test_every_link_and_picture_of_the_manual_leads_somewhere():
    pages = {page.path.resolve(): html_of(page.path) for page in manual_pages()}
    assert len(pages) == len([*MANUAL.glob("*.md")]) + 1
    for page, html in pages.items():
        for file, anchor in re.findall(r'<a href="([^"#]*)#?([^"]*)"', html):
            target = pages[(page.parent / file).resolve() if file else page]
            assert not anchor or f'name="{anchor}"' in target, f"{page.name}: {file}#{anchor}"
        for picture in re.findall(r'<img src="([^"]*)"', html):
            assert (page.parent / picture).is_file()


def test_a_link_off_the_manual_is_text(tmp_path):
    (page := tmp_path / "page.md").write_text("[a](https://example.invalid/x.md) [b](run.sh)")
    assert "<a " not in html_of(page) and "example.invalid" in html_of(page)


def test_help_opens_the_manual_with_links_history_and_pictures(window):
    press(window, "Shift+F1")
    manual = window.commands.manual
    view = manual.view
    assert manual.isVisible() and view.page.name == "inspect.md" and not manual.back.isEnabled()
    name = re.search(r'<img src="([^"]*)"', html_of(view.page))[1]
    picture = view.document().resource(QTextDocument.ResourceType.ImageResource, QUrl(name))
    assert 400 < picture.deviceIndependentSize().width() < view.viewport().width()

    (item,) = manual.contents.findItems("Commands", Qt.MatchFlag.MatchExactly)
    QTest.mouseClick(
        manual.contents.viewport(), LEFT, pos=manual.contents.visualItemRect(item).center()
    )
    assert view.find("estimated from the scan")
    scrolled = view.verticalScrollBar().value()
    QTest.mouseClick(view.viewport(), LEFT, pos=view.cursorRect().center() - QPoint(10, 0))
    assert view.page.name == "method.md" and manual.contents.currentItem().text() == "The method"
    assert view.cursorForPosition(QPoint(0, 5)).block().text() == "The sensor"
    manual.back.trigger()
    assert view.page.name == "commands.md"
    assert scrolled > 0 and abs(view.verticalScrollBar().value() - scrolled) <= 1
    manual.forward.trigger()
    assert view.page.name == "method.md" and not manual.forward.isEnabled()

    QTest.keyClicks(manual.search, "variance")
    assert view.textCursor().selectedText().lower() == "variance"
    window.close()
    assert not manual.isVisible()


def test_the_settings_fit_a_small_screen_with_every_repair_and_preset(window):
    dialog = SettingsDialog(window.state, window)
    dialog.open()
    assert dialog.width() < 1300 and dialog.height() < 680
    places = {name: editor.x() for name, editor in dialog.editors.items()}
    assert {name for name, x in places.items() if x == max(places.values())} == set(REPAIRS)
    QTest.mouseClick(dialog.presets["variance"], LEFT)
    dialog.accept()
    assert window.state.document.settings == PRESETS["variance"]
    window.show_workspace("evaluate")
    assert {"variance", "paper"} <= set(window.workspace.setup.variants)
