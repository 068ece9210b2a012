"""The light and dark themes, and the colours that mean the same in every view."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from functools import cache
from string import Template

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QColor, QFont, QFontDatabase, QPalette
from PySide6.QtWidgets import QApplication

from faceviewer.core.folders import RESOURCES
from faceviewer.core.problems import Status

# Okabe and Ito's colour-blind-safe set, with two of Paul Tol's to make nine.
REGION_COLOURS = (
    "#F0E442", "#0072B2", "#E69F00", "#009E73", "#CC79A7",
    "#56B4E9", "#D55E00", "#6F5BD6", "#AA3377",
)  # fmt: skip
PLANE_COLOURS = {"xz": "#3D9BE0", "yz": "#E69F00", "xy": "#12AE84"}
SERIES_COLOURS = (
    "#3D9BE0", "#E69F00", "#12AE84", "#CC79A7", "#D55E00", "#8B7BE8", "#8FA32B", "#8A93A3",
)  # fmt: skip
SAME_PERSON, OTHER_PERSON = "#3D9BE0", "#E69F00"
SKIN, CONTOUR, INK = "#D9C7B8", "#FFFFFF", "#14171C"
HOLE, SPIKE, COVERED = "#E69F00", "#E040A0", "#8B7BE8"
REFERENCE = "#E040A0"
FITTED = "#00A396"
AXIS_COLOURS = {"x": "#E8604C", "y": "#12AE84", "z": "#3D9BE0"}


@dataclass(frozen=True)
class Colours:
    """One theme. From back to front: canvas, window, panel, raised."""

    canvas: str
    window: str
    panel: str
    raised: str
    hover: str
    border: str
    text: str
    muted: str
    faint: str
    accent: str
    on_accent: str
    selected: str
    ok: str
    warning: str
    failed: str

    def of_status(self, status: Status) -> str:
        return getattr(self, status.value)


THEMES = {
    "dark": Colours(
        canvas="#111419", window="#15181E", panel="#1A1E25", raised="#252A33", hover="#2F3540",
        border="#2A303A", text="#E7EAF0", muted="#9AA3B2", faint="#626B7A", accent="#62A8FF",
        on_accent="#0B1524", selected="#213550", ok="#3CC9A0", warning="#F0B13C", failed="#FF7A66",
    ),
    "light": Colours(
        canvas="#E6EAF0", window="#F5F6F9", panel="#FFFFFF", raised="#EEF0F4", hover="#E1E5EC",
        border="#DADFE7", text="#1A1F29", muted="#5A6474", faint="#98A1B0", accent="#1667D9",
        on_accent="#FFFFFF", selected="#DCE9FC", ok="#00805E", warning="#A36500", failed="#C63A20",
    ),
}  # fmt: skip


class Theme(QObject):
    """The theme in force. What paints itself reads `colours()` and repaints on `changed`."""

    changed = Signal()
    name = "dark"

    def apply(self, name: str) -> None:
        self.restyle(name)
        self.changed.emit()

    def restyle(self, name: str) -> None:
        """Do the first half of `apply`, for the widgets that Qt paints. `changed` is then due."""
        app = QApplication.instance()
        assert isinstance(app, QApplication)
        if name == self.name and app.styleSheet():
            return
        if not app.styleSheet():
            load_fonts()
            app.setStyle("Fusion")
            app.setFont(font())
        self.name = name
        # Replacing a sheet restyles each widget once for each of its ancestors; this, twice.
        app.setStyleSheet("")
        app.setPalette(_palette(colours()))
        sheet = Template((RESOURCES / "theme.qss").read_text(encoding="utf-8"))
        app.setStyleSheet(
            sheet.substitute(asdict(colours()), parts=(RESOURCES / "parts").as_posix())
        )


@cache
def theme() -> Theme:
    return Theme()


def colours() -> Colours:
    return THEMES[theme().name]


@cache
def load_fonts() -> None:
    for file in RESOURCES.glob("fonts/*.otf"):
        QFontDatabase.addApplicationFont(str(file))


def font(pixels: int = 13, bold: bool = False) -> QFont:
    return QFont(_font(pixels, bold))


@cache
def _font(pixels: int, bold: bool) -> QFont:
    face = QFont("Inter")
    face.setPixelSize(pixels)
    face.setWeight(QFont.Weight.DemiBold if bold else QFont.Weight.Normal)
    face.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
    face.setStyleStrategy(QFont.StyleStrategy.NoSubpixelAntialias)
    return face


def faded(colour: str, opacity: float) -> QColor:
    result = QColor(colour)
    result.setAlphaF(opacity)
    return result


def rgb_of(colour: str) -> tuple[int, ...]:
    return tuple(bytes.fromhex(colour.removeprefix("#")))


def _palette(c: Colours) -> QPalette:
    palette = QPalette(QColor(c.raised), QColor(c.window))
    roles = {
        "WindowText": c.text, "Text": c.text, "ButtonText": c.text, "ToolTipText": c.text,
        "Base": c.panel, "AlternateBase": c.window, "ToolTipBase": c.raised, "Link": c.accent,
        "Highlight": c.accent, "HighlightedText": c.on_accent, "PlaceholderText": c.faint,
    }  # fmt: skip
    for name, colour in roles.items():
        palette.setColor(QPalette.ColorRole[name], QColor(colour))
    for name in ("WindowText", "Text", "ButtonText"):
        palette.setColor(QPalette.ColorGroup.Disabled, QPalette.ColorRole[name], QColor(c.faint))
    return palette
