"""Thumbnails of enrolled faces, made in the background and only for those on show."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Hashable
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QRectF, Qt, Signal
from PySide6.QtGui import QImage, QPainter, QPixmap, QPixmapCache

from faceviewer.errors import FaceviewerError
from faceviewer.ui.icons import drawing
from faceviewer.ui.jobs import Job
from faceviewer.ui.recognise.gallery_state import GalleryState
from faceviewer.ui.theme import colours
from faceviewer.ui.thumbnails import face_thumbnail
from faceviewer.ui.workbench import Workbench

if TYPE_CHECKING:
    from faceviewer.gallery import Entry

LANE = "portraits"
HEIGHT = 180  # one pixel to each millimetre
SHAPING_STAGES = ("registration", "depth")
KEPT, MOST_WANTED, AT_ONCE = 600, 300, 12


class Portraits(QObject):
    """Get it with `bench.shared(Portraits)`, and repaint on `changed`."""

    changed = Signal()

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self._bench = bench
        self._kept: OrderedDict[Hashable, QImage] = OrderedDict()
        self._wanted: OrderedDict[Hashable, Entry] = OrderedDict()
        self._state = bench.shared(GalleryState)
        self._state.listed.connect(self._forget)
        self._stages = bench.document.settings.of_stages(*SHAPING_STAGES)
        bench.document.settings_changed.connect(self._follow_settings)
        bench.document.corrections_saved.connect(self._forget_file)

    @property
    def is_busy(self) -> bool:
        return self._bench.jobs.is_running(LANE)

    def get(self, entry: Entry) -> QImage | None:
        """Return the thumbnail, null for a scan with no face; or ask for it and return None."""
        key = _key_of(entry)
        if key in self._kept:
            self._kept.move_to_end(key)
            return self._kept[key]
        self._wanted[key] = entry
        self._wanted.move_to_end(key)
        if len(self._wanted) > MOST_WANTED:  # those have been scrolled past
            self._wanted.popitem(last=False)
        self._fetch()
        return None

    def paint(self, painter: QPainter, box: QRectF, entry: Entry) -> None:
        """Draw the face as high as `box`, in its middle."""
        image = self.get(entry)
        if image is None or image.isNull():
            mark = QRectF(0, 0, box.height() / 2.4, box.height() / 2.4)
            mark.moveCenter(box.center())
            name = "user-round" if image is None else "user-x"
            drawing(name, colours().hover if image is None else colours().faint).render(
                painter, mark
            )
            return
        pixels = max(1, round(box.height() * painter.device().devicePixelRatioF()))
        key, pixmap = f"portrait {image.cacheKey()} {pixels}", QPixmap()
        if not QPixmapCache.find(key, pixmap):  # the painter's own scaling would alias
            smooth = Qt.TransformationMode.SmoothTransformation
            pixmap = QPixmap.fromImage(image.scaledToHeight(pixels, smooth))
            QPixmapCache.insert(key, pixmap)
        place = QRectF(0, 0, box.height() * image.width() / image.height(), box.height())
        place.moveCenter(box.center())
        painter.drawPixmap(place, pixmap, QRectF(pixmap.rect()))

    def _fetch(self) -> None:
        if self.is_busy or not self._wanted:
            return
        latest, settings = list(self._wanted.items())[-AT_ONCE:], self._bench.document.settings

        def work(job: Job) -> dict[Hashable, QImage]:
            images = {}
            for key, entry in latest:
                job.check()
                try:
                    images[key] = _cameo(face_thumbnail(entry.face(settings).depth, HEIGHT))
                except FaceviewerError:
                    images[key] = QImage()
            return images

        self._bench.jobs.submit(LANE, work, self._keep)

    def _keep(self, images: dict[Hashable, QImage]) -> None:
        self._kept.update(images)
        for key in images:
            self._wanted.pop(key, None)
        while len(self._kept) > KEPT:
            self._kept.popitem(last=False)
        self._fetch()
        self.changed.emit()

    def _forget(self) -> None:
        """Keep those still in the gallery file, so that an edit does not blank the grid."""
        self._bench.jobs.cancel(LANE)
        people = self._state.roster.people.values() if self._state.roster else ()
        stored = {_key_of(scan.entry) for scans in people for scan in scans if scan.entry.stored}
        self._kept = OrderedDict(item for item in self._kept.items() if item[0] in stored)
        self._wanted.clear()
        QPixmapCache.clear()

    def _follow_settings(self) -> None:
        before, self._stages = (
            self._stages,
            self._bench.document.settings.of_stages(*SHAPING_STAGES),
        )
        if self._stages != before:
            self._kept.clear()
            self._forget()
            self.changed.emit()

    def _forget_file(self, path: Hashable) -> None:
        if self._kept.pop(path, None) is not None:
            self.changed.emit()


def _cameo(picture: QImage) -> QImage:
    """Round off a whole head, which the thumbnail cuts square through hair and neck."""
    cameo = QImage(picture.size(), picture.format())
    cameo.fill(Qt.GlobalColor.transparent)
    with QPainter(cameo) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(picture)
        painter.drawRoundedRect(QRectF(cameo.rect()), 100, 85, Qt.SizeMode.RelativeSize)
    return cameo


def _key_of(entry: Entry) -> Hashable:
    if entry.stored:
        return entry.key, entry.stored[1]
    return entry.path and entry.path.absolute()
