"""One probe beside its nearest wrong match and its true one."""

from __future__ import annotations

import contextlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QImage, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from faceviewer.analysis.face import Face
from faceviewer.core.errors import FaceviewerError
from faceviewer.evaluation.outcomes import ProbeOutcome
from faceviewer.evaluation.results import Evaluation
from faceviewer.gallery.members import face_of
from faceviewer.matching.function import get_matcher
from faceviewer.pipeline.result import ScanResult
from faceviewer.ui.state.jobs import Job, Jobs
from faceviewer.ui.widgets.colour_scale import difference_scale
from faceviewer.ui.widgets.painting import CENTRE, LEFT, RIGHT, draw_text
from faceviewer.ui.widgets.theme import colours, faded, font
from faceviewer.ui.widgets.thumbnails import face_thumbnail, image_of

LANE = "evaluate: probe"
PICTURE_PIXELS = 400
GAP, PADDING, WORDS_HEIGHT = 10, 10, 40


@dataclass(frozen=True)
class _FaceCard:
    """`excuse` stands in for a missing picture. `difference` is drawn on the probe."""

    title: str
    detail: str
    tone: str
    excuse: str = ""
    picture: QImage | None = None
    difference: QImage | None = None
    scale: QImage | None = None
    farthest_mm: float = 0


class ProbeView(QWidget):
    def __init__(self, jobs: Jobs) -> None:
        super().__init__()
        self._jobs = jobs
        self.cards: list[_FaceCard] = []
        self._waiting = False

    def show_outcome(
        self,
        found: ProbeOutcome | None,
        run: Evaluation | None = None,
        names_of: Callable[[ScanResult], tuple[str, str]] | None = None,
    ) -> None:
        self._show([])
        self._waiting = found is not None
        if found is None or run is None or names_of is None:
            self._jobs.cancel(LANE)
        else:
            self._jobs.submit(LANE, partial(_cards, found, run, names_of), self._show)

    def _show(self, cards: list[_FaceCard]) -> None:
        self.cards, self._waiting = cards, False
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        area = QRectF(self.rect()).adjusted(0, GAP, 0, 0)
        with QPainter(self) as painter:
            painter.setRenderHints(
                QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform
            )
            if not self.cards and not self._waiting:
                hint = (
                    "Choose a probe in the list to see it beside its wrong match and its true one."
                )
                draw_text(painter, area, hint, colours().muted, 13, CENTRE)
            left = 0.0
            for card, share in zip(self.cards, (0.24, 0.38, 0.38), strict=False):
                width = share * (area.width() - 2 * GAP)
                _paint(painter, QRectF(left, area.top(), width, area.height()), card)
                left += width + GAP


def _paint(painter: QPainter, box: QRectF, card: _FaceCard) -> None:
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(faded(colours().canvas, 1))
    painter.drawRoundedRect(box, 8, 8)
    box = box.adjusted(PADDING, PADDING - 2, -PADDING, -PADDING + 4)
    line = QRectF(box.left(), box.top(), box.width(), 18)
    draw_text(painter, line, card.title, getattr(colours(), card.tone), 12, bold=True)
    draw_text(painter, line.translated(0, 17), card.detail, colours().muted, 11)
    box.setTop(box.top() + WORDS_HEIGHT)
    if card.picture is None:
        painter.setFont(font(12))
        painter.drawText(box, CENTRE | Qt.TextFlag.TextWordWrap, card.excuse)
        return
    pictures = [card.picture, *filter(None, [card.difference])]
    step = min((box.width() + GAP) / len(pictures), 0.8 * (box.height() - 12) + GAP)
    left, width = box.center().x() - (step * len(pictures) - GAP) / 2, step - GAP
    place = QRectF(left, box.top(), width, width / 0.8)
    for order, picture in enumerate(pictures):
        painter.drawImage(place.translated(order * step, 0), picture)
    if card.scale is not None:
        strip = QRectF(place.center().x() + step - 48, place.bottom(), 96, 12)
        painter.drawImage(strip.adjusted(11, 4, -40, -3), card.scale)
        draw_text(painter, strip, "0", colours().muted, 10, LEFT)
        draw_text(painter, strip, f"{card.farthest_mm:g} mm", colours().muted, 10, RIGHT)


def _cards(
    found: ProbeOutcome,
    run: Evaluation,
    names_of: Callable[[ScanResult], tuple[str, str]],
    job: Job,
) -> list[_FaceCard]:
    settings = run.settings
    scale = difference_scale(settings.matcher)
    steps = scale.rgb(np.linspace(0, scale.high, 64))
    ramp = image_of(np.c_[steps, np.full(64, 255)][None])

    def fetch(entry: ScanResult) -> Face | str:
        job.check()
        if run.source:
            return "A file of scores holds no faces."
        try:
            return face_of(entry, settings)
        except FaceviewerError as error:
            return str(error)

    probe = fetch(found.probe)

    def card(title: str, tone: str, entry: ScanResult, detail: str, face: Face | str) -> _FaceCard:
        person, file = names_of(entry)
        words = (f"{title}: {person}", " · ".join(filter(None, [file, detail])), tone)
        if isinstance(face, str):
            return _FaceCard(*words, excuse=face if file or run.source else "This scan failed.")
        picture = face_thumbnail(face.depth, PICTURE_PIXELS)
        with contextlib.suppress(FaceviewerError):
            if face is not probe and not isinstance(probe, str):
                apart_mm = np.abs(get_matcher(settings).explain(probe, face).difference_mm)
                difference = face_thumbnail(probe.depth, PICTURE_PIXELS, scale.rgb(apart_mm))
                return _FaceCard(*words, "", picture, difference, ramp, scale.high)
        return _FaceCard(*words, "", picture)

    def compared(
        title: str, tone: str, entry: ScanResult | None, distance: float | None, why: str
    ) -> _FaceCard:
        if entry is None:
            return _FaceCard(title, "", "muted", why)
        detail = "" if distance is None else f"{run.score_kind} {run.score_of(distance):.3g}"
        return card(title, tone, entry, detail, fetch(entry))

    is_wrong = found.member and found.rank != 1 or found.match not in (None, found.probe.subject)
    rival = ("Wrong match", "failed") if is_wrong and found.rival else ("Nearest other", "text")
    return [
        card("Probe", "text", found.probe, found.verdict, probe),
        compared(*rival, found.rival, found.rival_distance, "Nobody else was compared."),
        compared("True match", "ok", found.own, found.own_distance, "This person is not enrolled."),
    ]
