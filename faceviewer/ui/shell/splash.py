"""A card that shows at once, for the seconds that the window's libraries take to load."""

from __future__ import annotations

from PySide6.QtCore import QDeadlineTimer, QRectF, Qt, QThread, QTimer
from PySide6.QtGui import QColor, QGuiApplication, QPainter, QPaintEvent, QRasterWindow
from PySide6.QtSvg import QSvgRenderer

from faceviewer.core.folders import RESOURCES
from faceviewer.ui.state.preferences import Preferences
from faceviewer.ui.widgets.theme import THEMES, font, load_fonts

WIDTH, HEIGHT, ICON = 400, 248, 88
PATIENCE_MS = 200  # for the display to show it


class Splash(QRasterWindow):
    def __init__(self) -> None:
        super().__init__()
        load_fonts()
        self._colours = THEMES[Preferences().theme]
        self.setFlags(Qt.WindowType.SplashScreen | Qt.WindowType.WindowDoesNotAcceptFocus)
        self.resize(WIDTH, HEIGHT)
        middle = self.screen().availableGeometry().center()
        self.setPosition(middle.x() - WIDTH // 2, middle.y() - HEIGHT // 2)

    def show_until_idle(self) -> None:
        """Draw it now, and take it away when the event loop next runs."""
        self.show()
        deadline = QDeadlineTimer(PATIENCE_MS)
        while not (self.isExposed() or deadline.hasExpired()):
            QThread.msleep(2)
            QGuiApplication.processEvents()
        QTimer.singleShot(0, self, self.hide)

    def paintEvent(self, _: QPaintEvent) -> None:
        colours = self._colours
        lines = (
            ("faceviewer", font(24, bold=True), colours.text, 162),
            ("Starting…", font(), colours.muted, 196),
        )
        with QPainter(self) as painter:
            painter.fillRect(0, 0, WIDTH, HEIGHT, QColor(colours.border))
            painter.fillRect(1, 1, WIDTH - 2, HEIGHT - 2, QColor(colours.panel))
            icon = QSvgRenderer(str(RESOURCES / "app.svg"))
            icon.render(painter, QRectF((WIDTH - ICON) / 2, 42, ICON, ICON))
            for text, face, colour, middle in lines:
                painter.setFont(face)
                painter.setPen(QColor(colour))
                painter.drawText(0, middle - 20, WIDTH, 40, Qt.AlignmentFlag.AlignCenter, text)
