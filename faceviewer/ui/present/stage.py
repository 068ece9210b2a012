"""What the audience sees: large words on the left, and the picture on the right."""

from __future__ import annotations

from functools import partial

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QFrame, QLabel, QSizePolicy, QWidget

from faceviewer.ui.icons import drawing
from faceviewer.ui.plots.cmc import CmcPlot
from faceviewer.ui.present.shots import camera_at, scenes_at
from faceviewer.ui.present.story import Step, disturbance_in_words, words_for
from faceviewer.ui.present.trial import Trial
from faceviewer.ui.present.wall import Wall
from faceviewer.ui.recognise.choosing import ask_probes
from faceviewer.ui.recognise.gallery_state import GalleryState
from faceviewer.ui.recognise.gauge import Gauge
from faceviewer.ui.recognise.portraits import Portraits
from faceviewer.ui.theme import colours, font
from faceviewer.ui.viewport.view import Viewport
from faceviewer.ui.widgets import EmptyState, button, column, frame, label, row, set_tone
from faceviewer.ui.workbench import Workbench

DESIGN_WIDTH, DESIGN_HEIGHT = 1366, 712  # lengths below are for this size, and grow with the stage
MARGIN, TOP, WORDS_WIDTH, CAPTION_HEIGHT = 60, 64, 390, 34
TITLE_PIXELS, LONG_TITLE_PIXELS, LONG_TITLE, LONGEST_TITLE = 50, 32, 24, 60


class Stage(QFrame):
    """Draws any moment of any step, so that a recording need not run in real time."""

    def __init__(self, bench: Workbench, trial: Trial, controls: QWidget) -> None:
        super().__init__()
        self.setProperty("role", "canvas")
        self._bench, self._trial, self._state = bench, trial, bench.shared(GalleryState)
        self.step, self.share, self.shows_names = Step.SCAN, 1.0, True
        self.view, self.wall = Viewport(panes=2), Wall(bench.shared(Portraits))
        self.gauge, self._vacancy = Gauge(plain=True), _Vacancy()
        self.plot = CmcPlot("Length of the short list", "The right person is on it (%)", 17)
        self._card = frame(row(self.plot, margins=20), "card")
        choose = button(
            "Choose test scans…", partial(ask_probes, bench), "folder-open", primary=True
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
        self._lines = column(self.counter, self.title, self.body, None)
        self._words = frame(self._lines)
        parts = (self.view, self.wall, self._vacancy, self.gauge, self._card, self._offer)
        for part in (*parts, self._words, self.footnote, *self.captions, controls):
            part.setParent(self)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)

    @property
    def unit(self) -> float:
        return min(self.width() / DESIGN_WIDTH, self.height() / DESIGN_HEIGHT)

    def show_moment(self, step: Step, share: float) -> None:
        """Go to `share` of the way through a step's motion."""
        is_new, self.step, self.share = step is not self.step, step, share
        self.view.set_camera(camera_at(step, share))
        if is_new:
            self.refresh()
        else:
            self._draw_faces()

    def refresh(self) -> None:
        trial, state, step = self._trial, self._state, self.step
        if trial.take is None:
            self.view.show_scenes([None])
            self.wall.show_finding(None, 1)
            self.gauge.show_finding(None)
            return
        finding = trial.outcome.finding if trial.outcome else None
        words = words_for(step, trial, state, self.shows_names)
        self.counter.setText(f"Step {step + 1} of {len(Step)}")
        self.title.setText(words.title[:LONGEST_TITLE] + "…" * (len(words.title) > LONGEST_TITLE))
        set_tone(self.title, words.tone)
        self.body.setText(words.body)
        self.footnote.setText(self._footnote())
        self.gauge.show_finding(finding)
        self.wall.show_finding(finding, self.share)
        self._vacancy.set_icon("user-x" if finding else "search")
        for caption, text in zip(self.captions, self._captions(), strict=True):
            caption.setText(text)
        if state.accuracy is not self._plotted:
            self._plotted = state.accuracy
            self.plot.set_curves({"Right": state.accuracy.cmc} if state.accuracy else {})
        self._offer.text.setText(state.accuracy_trouble)
        self.arrange()
        self._draw_faces()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.refresh()

    def arrange(self) -> None:
        unit, step, state, outcome = self.unit, self.step, self._state, self._trial.outcome
        title = LONG_TITLE_PIXELS if len(self.title.text()) > LONG_TITLE else TITLE_PIXELS
        sizes: dict[QLabel, tuple[int, bool]] = {
            self.counter: (17, True), self.title: (title, True), self.body: (22, False),
            self.footnote: (15, False), **dict.fromkeys(self.captions, (19, False)),
        }  # fmt: skip
        for line, (pixels, bold) in sizes.items():
            line.setFont(font(max(9, round(pixels * unit)), bold))
        self.gauge.text_pixels = max(9, round(16 * unit))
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
            side.adjust(0, TOP * unit, 0, -height)
        _place(self._words, side)

        picture = whole.adjusted(side.width() + 30 * unit, 0, 0, 0)
        inset = picture.adjusted(0, TOP * unit, -MARGIN * unit / 2, -TOP * unit)
        is_offered = state.probes is None or bool(state.accuracy_trouble)
        _place(self._card, inset, step is Step.ACCURACY and state.accuracy is not None)
        _place(self._offer, inset, step is Step.ACCURACY and is_offered)
        foot = picture.adjusted(24 * unit, picture.height() - 104 * unit, -24 * unit, -20 * unit)
        _place(self.gauge, foot, step is Step.RESULT)
        is_split = step in (Step.SEARCH, Step.RESULT)
        if is_split:
            picture.adjust(0, 24 * unit, 0, -(158 if step is Step.RESULT else 58) * unit)
        left = picture.adjusted(0, 0, -picture.width() * (0.64 if step is Step.SEARCH else 0.5), 0)
        right = picture.adjusted(left.width(), 0, 0, 0)
        _place(self.view, left if step is Step.SEARCH else picture, step is not Step.ACCURACY)
        _place(self.wall, right, step is Step.SEARCH)
        _place(self._vacancy, right, step is Step.RESULT and not (outcome and outcome.matched))
        for caption, box in zip(self.captions, (left, right), strict=True):
            _place(caption, box.adjusted(0, box.height(), 0, CAPTION_HEIGHT * unit), is_split)

    def _draw_faces(self) -> None:
        trial = self._trial
        if trial.take:
            self.wall.show_finding(trial.outcome.finding if trial.outcome else None, self.share)
            self.view.show_scenes(scenes_at(self.step, self.share, trial, 4.5 * self.unit))

    def _captions(self) -> tuple[str, str]:
        outcome = self._trial.outcome
        finding = outcome.finding if outcome else None
        if finding is None:
            return "New scan", ""
        if self.step is Step.RESULT:
            return "New scan", "On file" if finding.match else "Nobody"
        shown, everyone = len(self.wall.entries), len(finding.candidates)
        if not everyone:
            return "New scan", "This scan cannot be compared"
        return (
            "New scan",
            "On file" if shown == everyone else f"The nearest {shown} of {everyone:,}",
        )

    def _footnote(self) -> str:
        assert self._trial.take is not None
        is_accuracy, lines = self.step is Step.ACCURACY, []
        if self._controls.isHidden() and not is_accuracy:
            lines.append(disturbance_in_words(self._trial.disturbance))
        if self._state.is_synthetic and is_accuracy:
            lines.append("Synthetic faces. Real scans are harder.")
        elif self._bench.is_synthetic(self._trial.take.opened.path):
            lines.append("Synthetic faces: these people do not exist.")
        elif self._state.is_synthetic:
            lines.append("The people on file are synthetic.")
        return "\n".join(filter(None, lines))


def _place(widget: QWidget, box: QRectF, shown: bool = True) -> None:
    if shown:
        widget.setGeometry(box.toRect())
    widget.setVisible(shown)


class _Vacancy(QWidget):
    """Stands where the matched face would."""

    _icon = "search"

    def set_icon(self, name: str) -> None:
        self._icon = name
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        side = 0.3 * min(self.width(), self.height())
        box = QRectF(0, 0, side, side)
        box.moveCenter(QRectF(self.rect()).center())
        with QPainter(self) as painter:
            drawing(self._icon, colours().faint).render(painter, box)
