"""What the audience sees: large words on the left, and the picture on the right."""

from __future__ import annotations

from functools import cached_property, partial

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QLinearGradient, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QFrame, QLabel, QSizePolicy, QWidget

from faceviewer.evaluation.charts import short_list_chart
from faceviewer.ui.panels.choosing import ask_probes
from faceviewer.ui.panels.gauge import Gauge
from faceviewer.ui.panels.waiting import activity_in_words
from faceviewer.ui.plots.chart import ChartPlot
from faceviewer.ui.state.app_state import AppState
from faceviewer.ui.viewport.view import Viewport
from faceviewer.ui.widgets.controls import EmptyState
from faceviewer.ui.widgets.icons import drawing
from faceviewer.ui.widgets.layout import column, frame, row
from faceviewer.ui.widgets.makers import button, label, set_tone
from faceviewer.ui.widgets.theme import colours, faded, font
from faceviewer.ui.workspaces.present.challenge import Challenge
from faceviewer.ui.workspaces.present.closing import ClosingPage
from faceviewer.ui.workspaces.present.shots import camera_at, scenes_at
from faceviewer.ui.workspaces.present.story import (
    Step,
    disturbance_in_words,
    origin_in_words,
    words_for,
)
from faceviewer.ui.workspaces.present.trial import Trial
from faceviewer.ui.workspaces.present.wall import Wall

DESIGN_WIDTH, DESIGN_HEIGHT = 1366, 712  # lengths below are for this size, and grow with the stage
MARGIN, TOP, WORDS_WIDTH, CAPTION_HEIGHT = 60, 64, 390, 34
BODY_PIXELS, MIN_BODY_PIXELS, TOP_BESIDE_CONTROLS = 22, 12, 40
TITLE_PIXELS, LONG_TITLE_PIXELS, LONG_TITLE, MAX_TITLE = 50, 32, 24, 60


class Slide(QFrame):
    """Draws any moment of any step, so that a recording need not run in real time."""

    def __init__(self, state: AppState, trial: Trial, controls: Challenge) -> None:
        super().__init__()
        self.setProperty("role", "canvas")
        self._state, self._trial, self._gallery = state, trial, state.gallery
        self.step, self.share = Step.SCAN, 1.0
        self.view, self.wall = Viewport(panes=2), Wall(state.portraits)
        self.gauge, self._vacancy = Gauge(plain=True), _Vacancy()
        self._fade = Fade()
        self._chart = row(margins=20)
        self._card = frame(self._chart, "card")
        choose = button(
            "Choose test scans…", partial(ask_probes, state), "folder-open", primary=True
        )
        self._offer = EmptyState("chart-line", "No test scans yet", "", choose)
        self._plotted: object = None
        self.counter, self.title = label(), label(wrap=True)
        self.body, self.footnote = label(role="muted", wrap=True), label(role="muted", wrap=True)
        set_tone(self.counter, "accent")
        self.captions = [label(role="muted") for _ in range(2)]
        for caption in self.captions:
            caption.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._controls = controls
        self.closing, self.save_page = ClosingPage(), button("Save as a PDF…", icon="download")
        self.save_page.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        saving = row(self.save_page, None)
        self._lines = column(self.counter, self.title, self.body, saving, None)
        self._words = frame(self._lines)
        parts = (
            self.view,
            self._fade,
            self.wall,
            self._vacancy,
            self.gauge,
            self._card,
            self._offer,
            self.closing,
        )
        for part in (*parts, self._words, self.footnote, *self.captions, controls):
            part.setParent(self)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)

    @cached_property
    def plot(self) -> ChartPlot:
        """Made when first needed, so that Present opens sooner."""
        plot = ChartPlot()
        self._chart.addWidget(plot)
        return plot

    @property
    def unit(self) -> float:
        return min(self.width() / DESIGN_WIDTH, self.height() / DESIGN_HEIGHT)

    def show_moment(self, step: Step, share: float) -> None:
        """Go to `share` of the way through a step's motion."""
        is_new, self.step, self.share = step is not self.step, step, share
        self.view.set_camera(camera_at(step, share, self._trial))
        if is_new:
            self.refresh()
        else:
            self._draw_faces()

    def refresh(self) -> None:
        trial, step, accuracy = self._trial, self.step, self._gallery.accuracy.value
        if trial.take is None:
            self.view.show_scenes([None])
            self.wall.show_finding(None, 1)
            self.gauge.show_finding(None)
            return
        finding, words = trial.finding, words_for(step, trial, self._state)
        self.counter.setText(f"Step {step + 1} of {len(Step)}")
        self.title.setText(words.title[:MAX_TITLE] + "…" * (len(words.title) > MAX_TITLE))
        set_tone(self.title, words.tone)
        self.body.setText(words.body)
        self.footnote.setText(self._footnote())
        self.wall.match_tone = self.gauge.match_tone = "failed" if trial.take.look_alike else "ok"
        self.gauge.show_finding(finding)
        self.wall.show_finding(finding, self.share)
        self._vacancy.set_icon("user-x" if finding else "search")
        for caption, text in zip(self.captions, self._captions(), strict=True):
            caption.setText(text)
        if step is Step.ACCURACY and accuracy is not self._plotted:
            self._plotted = accuracy
            if accuracy:
                self.plot.set_chart(short_list_chart(accuracy))
        self._offer.text.setText(self._state.of_trouble(self._gallery.probe_trouble))
        self._arrange()
        self._draw_faces()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._controls.set_unit(self.unit)
        self.refresh()

    def _arrange(self) -> None:
        unit, step, probes, outcome = self.unit, self.step, self._gallery, self._trial.outcome
        title = LONG_TITLE_PIXELS if len(self.title.text()) > LONG_TITLE else TITLE_PIXELS
        sizes: dict[QLabel, tuple[int, bool]] = {
            self.counter: (17, True), self.title: (title, True), self.body: (BODY_PIXELS, False),
            self.footnote: (15, False), **dict.fromkeys(self.captions, (19, False)),
        }  # fmt: skip
        for line, (pixels, bold) in sizes.items():
            line.setFont(font(max(9, round(pixels * unit)), bold))
        self.gauge.text_pixels = max(9, round(16 * unit))
        if step is Step.ACCURACY:
            self.plot.set_text_pixels(self.gauge.text_pixels)
        self._lines.setSpacing(round(12 * unit))

        whole = QRectF(self.rect()).adjusted(MARGIN * unit, 0, -MARGIN * unit / 2, 0)
        side = QRectF(whole.left(), 0, WORDS_WIDTH * unit, whole.height() - 20 * unit)
        notes = self.footnote.heightForWidth(round(side.width())) * bool(self.footnote.text())
        _place(self.footnote, side.adjusted(0, side.height() - notes, 0, 0))
        side.setBottom(side.bottom() - notes - 12 * unit)
        if self._controls.isHidden():
            side.setTop(0.27 * self.height())
        else:
            height = self._controls.sizeHint().height()
            _place(self._controls, side.adjusted(0, side.height() - height, 0, 0))
            side.adjust(0, TOP_BESIDE_CONTROLS * unit, 0, -height)
        summary = self._trial.summary.value if step is Step.SUMMARY else None
        self.save_page.setVisible(bool(summary and self.save_page.isEnabled()))
        for pixels in range(BODY_PIXELS, MIN_BODY_PIXELS - 1, -1):
            self.body.setFont(font(max(9, round(pixels * unit))))
            if self._lines.heightForWidth(round(side.width())) <= side.height() - 8 * unit:
                break
        _place(self._words, side)
        self._lines.activate()  # now, as a recording takes its picture at once

        picture = whole.adjusted(side.width() + 30 * unit, 0, 0, 0)
        inset = picture.adjusted(0, TOP * unit, -MARGIN * unit / 2, -TOP * unit)
        is_offered = not (probes.accuracy.value or probes.is_testing)
        _place(self._card, inset, step is Step.ACCURACY and probes.accuracy.value is not None)
        _place(self._offer, inset, step is Step.ACCURACY and is_offered)
        _place(self.closing, inset.adjusted(0, -40 * unit, 0, 44 * unit), summary is not None)
        if summary:
            self.closing.show_summary(summary, unit)
        foot = picture.adjusted(24 * unit, picture.height() - 104 * unit, -24 * unit, -20 * unit)
        _place(self.gauge, foot, step is Step.RESULT)
        is_split = step in (Step.SEARCH, Step.RESULT)
        if is_split:
            picture.adjust(0, 24 * unit, 0, -(158 if step is Step.RESULT else 58) * unit)
        left = picture.adjusted(0, 0, -picture.width() * (0.64 if step is Step.SEARCH else 0.5), 0)
        right = picture.adjusted(left.width(), 0, 0, 0)
        _place(self.view, left if step is Step.SEARCH else picture, step.shows_scan)
        _place(self._fade, left if is_split else picture, step.shows_scan)
        _place(self.wall, right, step is Step.SEARCH)
        take = self._trial.take
        has_other = (take and take.imitated) or (outcome and outcome.matched)
        _place(self._vacancy, right, step is Step.RESULT and not has_other)
        for caption, box in zip(self.captions, (left, right), strict=True):
            _place(caption, box.adjusted(0, box.height(), 0, CAPTION_HEIGHT * unit), is_split)

    def _draw_faces(self) -> None:
        trial = self._trial
        if trial.take:
            self.wall.show_finding(trial.finding, self.share)
            self.view.show_scenes(scenes_at(self.step, self.share, trial, 4.5 * self.unit))

    def _captions(self) -> tuple[str, str]:
        finding, take = self._trial.finding, self._trial.take
        new = "Synthetic look-alike" if take and take.look_alike else "New scan"
        if take and take.look_alike and self.step is Step.RESULT:
            return new, "The person imitated"
        if finding is None:
            activity = " ".join(activity_in_words(self._state))
            return new, activity if self.step is Step.SEARCH else ""
        if self.step is Step.RESULT:
            return new, "On file" if finding.match else "Nobody named"
        shown, everyone = len(self.wall.entries), len(finding.candidates)
        if not everyone:
            return new, "This scan cannot be compared"
        return new, "On file" if shown == everyone else f"The nearest {shown} of {everyone:,}"

    def _footnote(self) -> str:
        is_untold = self._controls.isHidden() and self.step.shows_scan
        harder = disturbance_in_words(self._trial.disturbance) * is_untold
        return "\n".join(
            filter(None, [harder, origin_in_words(self.step, self._trial, self._state)])
        )


def _place(widget: QWidget, box: QRectF, shown: bool = True) -> None:
    if shown:
        widget.setGeometry(box.toRect())
    widget.setVisible(shown)


class Fade(QWidget):
    """Lets a close-up, or a whole head, melt into the background instead of ending at an edge."""

    def __init__(self) -> None:
        super().__init__()
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)

    def paintEvent(self, event: QPaintEvent) -> None:
        down, across = (
            QLinearGradient(0, 0, 0, self.height()),
            QLinearGradient(0, 0, self.width(), 0),
        )
        with QPainter(self) as painter:
            for veil, depth in ((down, 0.09), (across, 0.06)):
                for place, opacity in ((0, 1), (depth / 3, 0.6), (depth, 0)):
                    veil.setColorAt(place, faded(colours().canvas, opacity))
                    veil.setColorAt(1 - place, faded(colours().canvas, opacity))
                painter.fillRect(self.rect(), veil)


class _Vacancy(QWidget):
    """Stands where the matched face would."""

    _icon = "search"

    def set_icon(self, name: str) -> None:
        self._icon = name
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        side = 0.2 * min(self.width(), self.height())
        box = QRectF(0, 0, side, side)
        box.moveCenter(QRectF(self.rect()).center())
        with QPainter(self) as painter:
            drawing(self._icon, colours().faint).render(painter, box)
