"""The trial threshold as a number, beside the rates of pairs that it gives."""

from __future__ import annotations

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QDoubleSpinBox, QWidget

from faceviewer.evaluation.operating_point import OperatingPoint, decimals_for
from faceviewer.evaluation.tables import pair_rates_in_words
from faceviewer.ui.widgets.layout import row
from faceviewer.ui.widgets.makers import label

MAX_THRESHOLD = 1e15


class ThresholdField(QWidget):
    """`edited` fires only for the user's changes."""

    edited = Signal(float)

    def __init__(self) -> None:
        super().__init__()
        self.rates = label(role="small")
        self.number = QDoubleSpinBox()
        self.number.setAccessibleName("Threshold")
        self.number.setKeyboardTracking(False)
        self.number.setRange(-MAX_THRESHOLD, MAX_THRESHOLD)
        self.number.setFixedWidth(92)
        self.number.valueChanged.connect(self.edited)
        self.setLayout(row(self.rates, 4, label("Threshold", "muted"), self.number))

    def show_point(self, point: OperatingPoint) -> None:
        decimals = decimals_for(point.evaluation)
        self.number.blockSignals(True)
        self.number.setDecimals(decimals)
        self.number.setSingleStep(10.0 ** (1 - decimals))
        self.number.setValue(point.threshold)
        self.number.blockSignals(False)
        self.rates.setText(pair_rates_in_words(point))
