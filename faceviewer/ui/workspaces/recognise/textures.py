"""The two pictures that a matcher of colour compared, and what each kind of evidence says."""

from __future__ import annotations

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import QLabel, QWidget

from faceviewer.features.texture import UNSEEN
from faceviewer.matching.evidence import ratio_in_words
from faceviewer.ui.panels.comparison import Comparison
from faceviewer.ui.widgets.layout import STRETCH, column, row
from faceviewer.ui.widgets.makers import label
from faceviewer.ui.widgets.thumbnails import image_of

HEIGHT = 84
EVEN_LOG_RATIO = np.log(1.5)  # less would be rounded to 1 to 1


class TexturesView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.pictures = [_picture(name) for name in ("Probe", "Enrolled")]
        self.words = label(role="small", wrap=True)
        pair = row(*self.pictures, self.words, spacing=6)
        pair.setStretch(2, 1)
        heading = label("Pictures of the probe and the candidate", "heading")
        self.setLayout(column(heading, pair, STRETCH, spacing=6))

    def show_comparison(self, shown: Comparison | None) -> None:
        for place, levels in zip(self.pictures, shown.textures if shown else (), strict=False):
            if levels is None:
                place.setText("No picture")
            else:
                image = image_of(np.dstack([levels] * 3 + [255 * (levels != UNSEEN)]))
                ratio, smooth = self.devicePixelRatioF(), Qt.TransformationMode.SmoothTransformation
                pixmap = QPixmap.fromImage(image.scaledToHeight(round(HEIGHT * ratio), smooth))
                pixmap.setDevicePixelRatio(ratio)
                place.setPixmap(pixmap)
        for place in self.pictures:
            place.setVisible(shown is not None)
        lines = [_weighed(*each) for each in shown.log_ratios.items()] if shown else [""]
        self.words.setText("\n".join(lines) or "Only the shapes were compared.")


def _picture(name: str) -> QLabel:
    place = label(role="small")
    place.setAccessibleName(f"{name} picture")
    place.setToolTip(f"{name}: its colour or infrared, unwrapped onto the fitted face")
    place.setAlignment(Qt.AlignmentFlag.AlignCenter)
    place.setFixedSize(HEIGHT, HEIGHT)
    return place


def _weighed(kind: str, log_ratio: float) -> str:
    if abs(log_ratio) < EVEN_LOG_RATIO:
        return f"{kind}:\nneither for nor against"
    return f"{kind}:\n{ratio_in_words(log_ratio)} {'for' if log_ratio > 0 else 'against'}"
