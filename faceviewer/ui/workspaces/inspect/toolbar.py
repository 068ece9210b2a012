"""The bar over the view: which scan this is, and how it is shown."""

from __future__ import annotations

from functools import partial

from PySide6.QtGui import QAction, QActionGroup
from PySide6.QtWidgets import QFrame, QMenu, QToolButton

from faceviewer.analysis.comparison import preset_of
from faceviewer.ui.state.app_state import AppState
from faceviewer.ui.state.open_scan import OpenScan
from faceviewer.ui.viewport.layers import LAYERS
from faceviewer.ui.widgets.controls import ElidedLabel, Segments
from faceviewer.ui.widgets.layout import STRETCH, column, row
from faceviewer.ui.widgets.makers import action, label, plain_tip, set_tone, tool_button
from faceviewer.ui.workspaces.inspect.compare_bar import CompareBar
from faceviewer.ui.workspaces.inspect.comparing import registration_title
from faceviewer.ui.workspaces.inspect.look import Viewing
from faceviewer.ui.workspaces.inspect.maps import COLOURINGS, CURVES, FLOWERS

VIEWS = {
    "none": ("Alone", "One large view"),
    "raw": ("With raw", "Beside the scan as it stands in its file"),
    "depth": ("With depth", "Beside the 2-D depth image, with its holes and spikes"),
    "compare": ("Compare", "Two ways to register this scan, side by side"),
}
STATUS_WORDS = {"ok": "OK", "warning": "Warning", "failed": "Failed"}


class Toolbar(QFrame):
    def __init__(self, state: AppState, viewing: Viewing) -> None:
        super().__init__()
        self.setProperty("role", "bar")
        self._state, self._viewing = state, viewing
        self.name, self.verdict = ElidedLabel(role="strong"), label(role="small")
        self.remarks = ElidedLabel(role="small")
        self.beside = Segments({name: title for name, (title, _) in VIEWS.items()})
        for name, (_, tip) in VIEWS.items():
            self.beside.buttons[name].setToolTip(f"{tip}  (B for the next)")
        self.beside.chosen.connect(self._put_beside)
        action(self, "Next view beside it", self._next_beside, "B")
        self.switches: dict[tuple[str, str], QAction] = {}
        self.colourings: dict[str, QAction] = {}
        self.measure = action(
            self, "Measure", partial(self._viewing.use_tool, "measure"), "M", "ruler",
            "Measure between two points, in mm", checked=False,
        )  # fmt: skip
        self.compare = CompareBar(state, viewing)
        top = row(
            column(self.name, row(self.verdict, self.remarks, STRETCH, spacing=0), spacing=0),
            8,
            self.beside,
            4,
            self._menu_button("Colour", "palette", self._colour_menu()),
            self._menu_button("Layers", "layers", self._layer_menu()),
            tool_button(self.measure, with_text=True),
            spacing=2,
            margins=(14, 5, 8, 6),
        )
        top.setStretch(0, 1)
        self.setLayout(column(top, self.compare, spacing=0))
        state.document.shown_changed.connect(self._describe)
        state.names_switched.connect(self._describe)
        self._viewing.changed.connect(self._reflect)
        self._describe()

    def _menu_button(self, title: str, icon: str, menu: QMenu) -> QToolButton:
        opener = tool_button(action(self, title, icon=icon), with_text=True)
        opener.setMenu(menu)
        opener.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        menu.setToolTipsVisible(True)
        return opener

    def _colour_menu(self) -> QMenu:
        menu, group = QMenu(self), QActionGroup(self)
        for name, title in COLOURINGS.items():
            choose = partial(self._viewing.update, colouring=name)
            self.colourings[name] = group.addAction(action(self, title, choose, checked=False))
        menu.addActions(group.actions())
        menu.addSeparator()
        menu.addAction(action(self, "Next colouring", self._next_colouring, "T"))
        return menu

    def _layer_menu(self) -> QMenu:
        menu = QMenu(self)

        def add(field: str, name: str, title: str, keys: str = "", tip: str = "") -> None:
            toggle = partial(self._viewing.toggle, field, name)
            self.switches[field, name] = action(self, title, toggle, keys, tip=tip, checked=False)
            menu.addAction(self.switches[field, name])

        for layer in LAYERS:
            if layer.title:
                add("layers", layer.name, layer.title, layer.keys, layer.about)
        menu.addSeparator()
        for name, (title, *_) in CURVES.items():
            add("curves", name, title)
        menu.addSeparator()
        for name, title in FLOWERS.items():
            add("flowers", name, title, tip="Taken from the scans that the browser lists")
        return menu

    def _put_beside(self, name: str) -> None:
        stage = self._viewing.look.stage
        hides_choice = stage == "raw" or (stage == "depth" and name != "depth")
        self._viewing.update(beside=name, stage="keypoints" if hides_choice else stage)

    def _next_beside(self) -> None:
        self._put_beside(_after(self.beside.current, list(VIEWS)))

    def _next_colouring(self) -> None:
        self._viewing.update(colouring=_after(self._viewing.look.colouring, list(COLOURINGS)))

    def _describe(self) -> None:
        if opened := self._state.document.shown:
            analysis, settings = opened.analysis, opened.analysis.settings
            self.name.setText(self._state.name_of(opened.path, opened.name))
            self.name.setToolTip(plain_tip(self._state.name_of(opened.path, str(opened.path))))
            self.verdict.setText(STATUS_WORDS[analysis.status])
            set_tone(self.verdict, analysis.status)
            remarks = {
                "synthetic": opened.is_synthetic,
                _origin_of(opened): bool(_origin_of(opened)),
                "manual corrections": bool(analysis.corrections),
                f"{registration_title(settings)} registration": preset_of(settings) != "default",
            }
            self.remarks.setText("".join(f" · {text}" for text, true in remarks.items() if true))
            self.remarks.setToolTip(plain_tip(self.remarks.text().removeprefix(" · ")))
            self.beside.setEnabled(analysis.registration is not None)
        self._reflect()

    def _reflect(self) -> None:
        look = self._viewing.look
        self.beside.set_current("depth" if look.stage == "depth" else look.beside)
        self.measure.setChecked(look.tool == "measure")
        self.colourings[look.colouring].setChecked(True)
        for (field, name), switch in self.switches.items():
            switch.setChecked(name in getattr(look, field))


def _origin_of(opened: OpenScan) -> str:
    if opened.tracked:
        return "newest frame" if opened.in_memory else f"frame {opened.tracked.number + 1:,}"
    return "not saved" if opened.in_memory else "fused" * bool(opened.scan.capture.frames_used)


def _after(name: str, names: list[str]) -> str:
    return names[(names.index(name) + 1) % len(names)]
