"""The visitors, who are held in memory only, and the search for whoever is before the camera."""

from __future__ import annotations

from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QObject, Signal

from faceviewer.core.errors import CannotMatchError, FaceviewerError
from faceviewer.core.frames import FrameSource
from faceviewer.core.problems import Status
from faceviewer.gallery.enrolment import enroll_analysis
from faceviewer.gallery.visitors import (
    MIN_ENROLLED_FRAMES,
    MIN_NAMED_FRAMES,
    UNCLEAR,
    Reception,
    Visitor,
    evidence_of,
    readiness,
)
from faceviewer.matching.recogniser import Identification
from faceviewer.pipeline.live import Hint, Moment
from faceviewer.pipeline.tracking import MAX_ABSENCE_S
from faceviewer.ui.state.camera import STEADY_FRAMES, CameraState
from faceviewer.ui.state.derived import Derived, Plan, Recomputer
from faceviewer.ui.state.document import Document
from faceviewer.ui.state.gallery import GalleryState
from faceviewer.ui.state.jobs import Job

ENROL = "visitors: enrol"
MAX_ENROLLING_S = 20.0
MAX_READINGS = 200
LOST = "The face was lost, or someone else stepped in. Try again."


@dataclass(frozen=True, eq=False)
class Badge:
    """What the list says of a visitor. `number` stands for their name while names are hidden."""

    number: int
    is_synthetic: bool
    saved_in: Path | None = None


class Visit(NamedTuple):
    """One person's time before a camera. A new camera numbers its people from 0 again."""

    source: FrameSource
    person: int


class Answer(NamedTuple):
    """What one search `found`, or the matcher's `trouble` with the face."""

    time_s: float
    found: Identification | None = None
    trouble: str = ""


class Reading(NamedTuple):
    """One answer's `evidence_of`, so long after the person stepped in."""

    after_s: float
    evidence: float
    is_named: bool


@dataclass(eq=False)
class _Stay:
    """Someone being enrolled under `name`; or, with none, lingering afterwards.

    A restart gives them a new number, so `visit` is None until they are followed steadily again.
    """

    name: str = ""
    visit: Visit | None = None
    since_s: float = 0.0
    frames_before: int = 0


class VisitorsState(QObject):
    """Nothing here is written anywhere, except by `save`.

    Attributes
    ----------
    badges : dict
        Of each `Visitor`, in the order that they were enrolled.
    reception : Derived
        The visitors and the open gallery, ready to search.
    readings : list of Reading
        Of the person in view.
    refusal : str
        Why the last enrolment failed. It holds no name.
    """

    listed = Signal()  # `badges`
    changed = Signal()  # anything
    enrolled = Signal()
    notified = Signal(str, Status)

    def __init__(
        self, recomputer: Recomputer, document: Document, camera: CameraState, gallery: GalleryState
    ) -> None:
        super().__init__(recomputer)
        self._jobs, self._sync = recomputer.jobs, recomputer.sync
        self._document, self._camera, self._gallery = document, camera, gallery
        self.badges: dict[Visitor, Badge] = {}
        self.refusal = ""
        self._is_active, self._numbers, self._saves = False, count(1), count()
        self._stay: _Stay | None = None
        self._spent: Visit | None = None  # its frames are still on their way after a restart
        self._arrival: tuple[Visit | None, float] = None, 0.0
        self._readings: list[Reading] = []
        self._read: object = None
        self.reception = Derived(recomputer, self._plan_reception, has_error_view=True)
        self._search = Derived(recomputer, self._plan_search, follows=True)
        self.reception.changed.connect(self._follow_camera)
        self._search.changed.connect(self._note_answer)
        camera.moved.connect(self._follow_camera)
        camera.changed.connect(self._follow_camera)

    @property
    def answer(self) -> Answer | None:
        """The newest that is about the person in view."""
        return self._search.value

    @property
    def readings(self) -> list[Reading]:
        return self._readings if self._read == (self._visit, self.reception.value) else []

    @property
    def is_enrolling(self) -> bool:
        return bool(self._stay and self._stay.name)

    @property
    def progress(self) -> float:
        """Of the enrolment, from 0 to 1."""
        if self._jobs.is_running(ENROL):
            return 1.0
        if not (self._stay and (moment := self._moment)):
            return 0.0
        held = (moment.frames - self._stay.frames_before) / MIN_ENROLLED_FRAMES
        return max(min(readiness(moment), held), 0.0)

    @property
    def is_lingering(self) -> bool:
        """Whether the person who was just enrolled has yet to leave."""
        return bool(self._stay and not self._stay.name)

    @property
    def is_expecting(self) -> bool:
        """Whether a search is yet to give its first answer about whoever is there, or comes."""
        reception = self.reception.value
        return bool(reception and not (reception.trouble or self._stay or self.answer))

    def set_active(self, active: bool) -> None:
        """Search only while the answers are on show."""
        self._is_active = active
        if self.is_enrolling:
            self.cancel()
        self._sync(self.changed)

    def enrol(self, name: str) -> None:
        """Scan the person in view a little longer and keep them as `name`, or set `refusal`."""
        reception, sight = self.reception.value, self._camera.sight
        try:
            if not name.strip():
                raise CannotMatchError("Type a name first.")
            if reception is None:
                raise CannotMatchError("The people on file are still being read. Try again.")
            name = reception.check_name(name)
            if not (self._camera.is_on and sight and sight.moment.tracked.transform is not None):
                raise CannotMatchError("No face is in view. Step in front of the camera.")
        except CannotMatchError as error:
            self.cancel(str(error))
        except FaceviewerError:  # its words quote the name
            self.cancel("That cannot be a name. Keep it short, and on one line.")
        else:
            self.cancel()
            frames = self._moment.frames if self._moment else 0
            self._stay = _Stay(name, self._visit, sight.moment.frame.time_s, frames)
            self._sync(self.changed)

    def cancel(self, refusal: str = "") -> None:
        """End any enrolment."""
        self._jobs.cancel(ENROL)
        self._stay, self.refusal = None if self.is_enrolling else self._stay, refusal
        self._sync(self.changed)

    def forget(self, *visitors: Visitor) -> None:
        """A saved visitor stays in their gallery."""
        if self.is_lingering and next(reversed(self.badges)) in visitors:
            self._stay = None
        self.badges = {each: badge for each, badge in self.badges.items() if each not in visitors}
        self.refusal = ""
        self._sync(self.listed, self.changed)

    def save(self, visitor: Visitor, gallery: Path) -> None:
        """Enrol a visitor in a gallery file, which is created if need be."""
        name = "Simulated camera scan" if self.badges[visitor].is_synthetic else "Camera scan"

        def work(job: Job) -> None:
            done = enroll_analysis(gallery, visitor.analysis, visitor.name, job.batch(), name=name)
            if found := done.contradiction:
                is_same = found.kind == "same face"
                clash = "this face under another name" if is_same else "another face of this name"
                raise FaceviewerError(f"Not saved: {gallery.name} has {clash}.")
            if done.outcome == "failed":
                raise FaceviewerError(f"Not saved. {done.reason}")

        def finish(_: None) -> None:
            if visitor in self.badges:
                self.badges[visitor] = replace(self.badges[visitor], saved_in=gallery)
            self.notified.emit(f"Saved {visitor.name} in {gallery.name}.", Status.OK)
            self._sync(self.listed, self.changed)

        # A lane of its own, since no save may supersede another.
        self._jobs.submit(f"visitors: save {next(self._saves)}", work, finish)

    @property
    def _visit(self) -> Visit | None:
        camera = self._camera
        person = camera.sight.moment.tracked.person if camera.is_on and camera.sight else None
        visit = Visit(camera.source, person) if camera.source and person is not None else None
        return None if visit == self._spent else visit

    @property
    def _moment(self) -> Moment | None:
        """The newest in which the person in view was fused."""
        visit, sitting = self._visit, self._camera.sitting
        return sitting if visit and sitting and sitting.tracked.person == visit.person else None

    def _restart(self, stay: _Stay | None) -> None:
        source, sitting = self._camera.source, self._camera.sitting
        last = sitting.tracked.person if sitting else None
        fused = Visit(source, last) if source and last is not None else None
        self._spent, self._stay = self._visit or fused or self._spent, stay
        self._camera.restart()
        self._sync(self.changed)

    def _follow_camera(self) -> None:
        sight, visit = self._camera.sight if self._camera.is_on else None, self._visit
        if sight and visit and visit != self._arrival[0]:
            self._arrival = visit, sight.moment.frame.time_s
            self.refusal = self.refusal if self.refusal in (LOST, UNCLEAR) else ""  # not of them
        if stay := self._stay:
            if stay.visit is None and self._moment and self._moment.frames >= STEADY_FRAMES:
                stay.visit = visit
            is_replaced = stay.visit is not None and visit not in (None, stay.visit)
            if not stay.name:
                if is_replaced or not sight or sight.moment.tracked.transform is None:
                    self._stay = None
                    self._sync()
            elif not self._jobs.is_running(ENROL):
                self._go_on_enrolling(stay, sight.moment if sight else None, is_replaced)
        self.changed.emit()

    def _go_on_enrolling(self, stay: _Stay, now: Moment | None, is_replaced: bool) -> None:
        moment, reception = self._moment, self.reception.value
        seen_s = self._camera.sitting.frame.time_s if self._camera.sitting else stay.since_s
        if now is None:
            self.cancel("The camera stopped before the scan was done.")
        elif stay.visit and now.hint is Hint.ONE_AT_A_TIME:
            self.cancel(UNCLEAR)
        elif is_replaced or (
            now.tracked.transform is None and now.frame.time_s - seen_s > MAX_ABSENCE_S
        ):
            self.cancel(LOST)
        elif moment and reception and stay.visit and self.progress >= 1:
            visit = stay.visit

            def work(job: Job) -> Visitor:
                visitor = Visitor.of(stay.name, moment, reception.settings)
                reception.check(visitor)
                return visitor

            self._jobs.submit(
                ENROL, work, lambda new: self._admit(new, visit), on_error=self.cancel
            )
        elif now.frame.time_s - stay.since_s > MAX_ENROLLING_S:
            self.cancel(f"Too little of the face was seen. {now.hint or 'Try again'}.")

    def _admit(self, visitor: Visitor, visit: Visit) -> None:
        self.badges[visitor] = Badge(next(self._numbers), visit.source.is_synthetic)
        stay = _Stay() if self._visit in (visit, None) else None
        self._restart(stay)  # or they would be named from the very frames that were enrolled
        self._sync(self.listed, self.enrolled)

    def _plan_reception(self) -> Plan[Reception]:
        if not self._is_active or self._gallery.is_loading:
            return None
        visitors, gallery = tuple(self.badges), self._gallery.opened.value
        settings = self._document.settings

        def work(job: Job) -> Reception:
            reception = Reception(visitors, gallery, settings)
            reception.trouble  # noqa: B018  (prepares now, rather than during the first search)
            return reception

        return (visitors, gallery, settings), work

    def _plan_search(self) -> Plan[Answer]:
        reception, moment = self.reception.value, self._moment
        if self._stay or not (reception and moment) or reception.trouble:
            return None
        if moment.frames < MIN_NAMED_FRAMES:
            return None

        def work(job: Job) -> Answer:
            try:
                return Answer(moment.frame.time_s, reception.identify(moment))
            except CannotMatchError as error:
                return Answer(moment.frame.time_s, trouble=str(error))

        # With the visit as the subject, an answer goes when its person does, and none comes late.
        return ((self._visit, reception), moment), work

    def _note_answer(self) -> None:
        answer, self._readings = self.answer, self.readings
        self._read = self._visit, self.reception.value
        if answer and answer.found and (evidence := evidence_of(answer.found)) is not None:
            kept = self._readings[:: 2 if len(self._readings) >= MAX_READINGS else 1]
            after_s = max(answer.time_s - self._arrival[1], 0)
            self._readings = [*kept, Reading(after_s, evidence, answer.found.match is not None)]
        self.changed.emit()
