"""Thumbnails of enrolled faces, made in the background and only for those on show."""

from __future__ import annotations

import contextlib
from collections import OrderedDict
from collections.abc import Hashable

from PySide6.QtCore import QObject, QRectF, Qt, Signal
from PySide6.QtGui import QImage, QPainter, QPixmap, QPixmapCache

from faceviewer.core.errors import FaceviewerError
from faceviewer.datasets.labels import LabelledScan
from faceviewer.gallery.members import face_of
from faceviewer.ui.state.derived import Derived, Plan, Recomputer
from faceviewer.ui.state.document import Document
from faceviewer.ui.state.gallery import GalleryState
from faceviewer.ui.state.jobs import Job
from faceviewer.ui.widgets.icons import drawing
from faceviewer.ui.widgets.theme import colours
from faceviewer.ui.widgets.thumbnails import face_thumbnail

HEIGHT = 180  # one pixel to each millimetre
SHAPING_STAGES = ("registration", "depth")
KEPT, MAX_WANTED, AT_ONCE = 600, 300, 12


class Portraits(QObject):
    """Repaint on `changed`."""

    changed = Signal()

    def __init__(self, recomputer: Recomputer, document: Document, gallery: GalleryState) -> None:
        super().__init__(recomputer)
        self._document, self._gallery, self._sync = document, gallery, recomputer.sync
        self._kept: OrderedDict[Hashable, QImage] = OrderedDict()
        self._wanted: OrderedDict[Hashable, LabelledScan] = OrderedDict()
        self._era = gallery.roster, document.settings.of_stages(*SHAPING_STAGES)
        self._next = Derived(recomputer, self._plan, follows=True)
        self._next.changed.connect(self._keep)
        gallery.listed.connect(self._forget)
        document.settings_changed.connect(self._forget)
        document.saved.connect(self.changed)

    @property
    def is_busy(self) -> bool:
        return self._next.is_running

    def get(self, entry: LabelledScan) -> QImage | None:
        """Return the thumbnail, null for a scan with no face; or ask for it and return None."""
        key = self._key_of(entry)
        if key in self._kept:
            self._kept.move_to_end(key)
            return self._kept[key]
        self._wanted[key] = entry
        self._wanted.move_to_end(key)
        if len(self._wanted) > MAX_WANTED:  # those have been scrolled past
            self._wanted.popitem(last=False)
        if not self.is_busy:
            self._sync()
        return None

    def paint(self, painter: QPainter, box: QRectF, entry: LabelledScan) -> None:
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

    def _key_of(self, entry: LabelledScan) -> Hashable:
        if entry.id is not None:
            return entry.key, entry.id
        return (path := entry.path.absolute()), self._document.revisions[path]

    def _plan(self) -> Plan[dict[Hashable, QImage]]:
        """A few at a time, the latest first."""
        made, settings = self._next.value or {}, self._document.settings
        latest = [item for item in self._wanted.items() if item[0] not in made][-AT_ONCE:]

        def work(job: Job) -> dict[Hashable, QImage]:
            images = dict.fromkeys(dict(latest), QImage())
            for key, entry in latest:
                job.check()
                with contextlib.suppress(FaceviewerError):
                    images[key] = _cameo(face_thumbnail(face_of(entry, settings).depth, HEIGHT))
            return images

        return ((self._era, *dict(latest)), work) if self._wanted else None

    def _keep(self) -> None:
        for key, image in (self._next.value or {}).items():
            self._kept[key] = image
            self._wanted.pop(key, None)
        while len(self._kept) > KEPT:
            self._kept.popitem(last=False)
        self._sync(self.changed)

    def _forget(self) -> None:
        """Keep those still in the gallery file, so that an edit does not blank the grid."""
        roster, shaping = self._gallery.roster, self._document.settings.of_stages(*SHAPING_STAGES)
        if (roster, shaping) != self._era:
            is_kept = roster and roster.file and shaping == self._era[1]
            stored = set(map(self._key_of, roster.members)) if roster and is_kept else set()
            self._kept = OrderedDict(item for item in self._kept.items() if item[0] in stored)
            self._era = roster, shaping
            self._wanted.clear()
            QPixmapCache.clear()
            self._sync(self.changed)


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
