"""The strip under the view while a clip is open: its frames over time, and their controls."""

from __future__ import annotations

from functools import partial

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor, QFontMetricsF, QHideEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QFrame, QWidget

from faceviewer.ui.state.app_state import AppState
from faceviewer.ui.state.clip_track import Use
from faceviewer.ui.state.playhead import Playhead
from faceviewer.ui.widgets.controls import ElidedLabel
from faceviewer.ui.widgets.icons import set_icon
from faceviewer.ui.widgets.layout import column, row
from faceviewer.ui.widgets.makers import action, tool_button
from faceviewer.ui.widgets.painting import draw_text
from faceviewer.ui.widgets.theme import colours, faded, font
from faceviewer.ui.widgets.words import frames_in_words
from faceviewer.ui.workspaces.inspect.timeline_plot import (
    ANGLE_COLOURS,
    GUTTER,
    USE_WORDS,
    TimelinePlot,
    use_colour,
)

TIP = (
    "<qt>Lines: the yaw, pitch and roll that turn the face frontal. Shading: the tracker's "
    "confidence. The bar below tells which frames were fused.<br>Drag to see a frame.</qt>"
)


class TimelineKey(QWidget):
    """Names the curves, and those marks that the clip has."""

    def __init__(self, playhead: Playhead) -> None:
        super().__init__()
        self._playhead = playhead
        self.setFixedHeight(16)

    def paintEvent(self, event: QPaintEvent) -> None:
        if (track := self._playhead.track) is None:
            return
        entries = [(name, QColor(colour), 2) for name, colour in ANGLE_COLOURS.items()]
        entries.append(("Confidence", faded(colours().muted, 0.3), 10))
        for use, count in zip(Use, np.bincount(track.uses), strict=False):
            entries += [(f"{USE_WORDS[use]}: {count:,}", QColor(use_colour(use)), 6)] * bool(count)
        left = float(GUTTER)
        with QPainter(self) as painter:
            for text, colour, height in entries:
                width = QFontMetricsF(font(11)).horizontalAdvance(text) + 2
                painter.fillRect(QRectF(left, 8 - height / 2, 10, height), colour)
                draw_text(painter, QRectF(left + 14, 0, width, 16), text, colours().muted, 11)
                left += width + 23


class Timeline(QFrame):
    def __init__(self, state: AppState) -> None:
        super().__init__()
        self.setProperty("role", "bar")
        self._playhead = playhead = state.playhead
        self.plot, self.place = TimelinePlot(), ElidedLabel(role="small")
        self.plot.setToolTip(TIP)
        self.plot.sought.connect(playhead.seek)
        self.play = action(self, "Play the clip", playhead.play_or_pause, "Space", "play")
        earlier = action(self, "Previous frame", partial(playhead.step, -1), "PgUp", "chevron-left")
        later = action(self, "Next frame", partial(playhead.step, 1), "PgDown", "chevron-right")
        tip = "Back to the scan that is matched, corrected and exported"
        self.fused = action(self, "Fused scan", playhead.show_fused, "0", "layers", tip, True)
        buttons = map(tool_button, (self.play, earlier, later))
        top = row(tool_button(self.fused, with_text=True), 4, *buttons, 6, self.place, spacing=0)
        top.setStretch(top.count() - 1, 1)
        self.setLayout(
            column(top, self.plot, TimelineKey(playhead), spacing=2, margins=(8, 3, 8, 4))
        )
        playhead.moved.connect(self._refresh)
        state.camera.changed.connect(self._refresh)
        self._track = playhead.track
        self._refresh()

    def hideEvent(self, event: QHideEvent) -> None:
        if self._playhead.is_playing:
            self._playhead.pause()

    def _refresh(self) -> None:
        track, number = self._playhead.track, self._playhead.number
        self.setHidden(track is None)
        self.plot.show_track(track, number)
        self.fused.setChecked(number is None)
        set_icon(self.play, "pause" if self._playhead.is_playing else "play")
        if track is not self._track:
            self._track = track
            self.update()
        if track is None:
            return
        count = len(track.frames)
        if number is None:
            used = track.scan.capture.frames_used
            phrases = [
                f"Fused from {used:,} of {frames_in_words(count)}"
                if used
                else "No frame could be fused, so this is the likeliest",
                f"{track.times_s[-1] + 1 / track.clip.fps:.1f} s",
            ]
        else:
            phrases = [
                f"Frame {number + 1:,} of {count:,}",
                f"{track.times_s[number]:.2f} s",
                USE_WORDS[track.uses[number]],
                f"Tracking confidence {track.confidences[number]:.0%}",
            ]
        self.place.setText("  ·  ".join(phrases))
