"""The steps of the walk-through, and what each says. Every figure in them is measured."""

from __future__ import annotations

from dataclasses import dataclass
from enum import IntEnum

from faceviewer.disturb import Disturbance
from faceviewer.geometry import angle_between_deg
from faceviewer.ui.present.trial import Trial
from faceviewer.ui.recognise.finding import Finding
from faceviewer.ui.recognise.gallery_state import GalleryState
from faceviewer.ui.recognise.words import people_in_words, scans_in_words, share_in_words


class Step(IntEnum):
    SCAN = 0
    TURN = 1
    CONTOUR = 2
    FLOWER = 3
    SEARCH = 4
    RESULT = 5
    ACCURACY = 6

    @property
    def title(self) -> str:
        return self.name.capitalize()

    @property
    def motion_ms(self) -> int:
        return (1500, 1400, 1500, 1400, 2200, 900, 1)[self]


@dataclass(frozen=True)
class Words:
    """`tone` colours the title."""

    title: str
    body: str = ""
    tone: str = ""


COVERS = {"eyes": "eyes", "mouth": "mouth", "nose": "nose", "half": "half the face"}
NO_FACE = Words("No face found", "This scan does not show enough of a face to go on.", "warning")


def words_for(step: Step, trial: Trial, state: GalleryState, names: bool) -> Words:
    assert trial.take is not None
    outcome = trial.outcome
    analysis = (outcome or trial.take.opened).analysis
    if step is Step.SCAN:
        count = len(trial.take.scan.points)
        return Words(
            "A face, in 3‑D",
            f"This scan is {count:,} measured points. It records shape, and needs no photo.",
        )
    if step is Step.SEARCH:
        count = len(state.gallery.people) if state.gallery else 0
        everyone = (
            f"all {count:,} people" if count > 1 else "the one person" if count else "everyone"
        )
        return Words("Who is it?", f"The shape of this face is compared with {everyone} on file.")
    if step is Step.RESULT:
        return result_in_words(outcome and outcome.finding, names)
    if step is Step.ACCURACY:
        return _accuracy_in_words(state)
    if analysis.registration is None:
        return NO_FACE
    if step is Step.TURN:
        angle = round(angle_between_deg(trial.raw_pose, trial.frontal_pose))
        how = f"This head is turned by {angle}°" if outcome and angle else "The head is turned"
        return Words(
            "Face forward", f"Nobody sits the same way twice. {how} to look straight ahead."
        )
    if step is Step.CONTOUR:
        depth = f"{analysis.contour.depth_mm:.0f} mm" if analysis.contour else "the same depth"
        return Words(
            "A line around the nose",
            f"Like a contour on a map, it joins the places that lie {depth} behind the tip.",
        )
    count = len(analysis.regions)
    found = "Nine patches grow" if count == 9 else f"Here only {count} of its nine patches grow"
    return Words(
        "The flower",
        f"{found} from the tip and that line. This part of a face changes least with expression.",
    )


def result_in_words(finding: Finding | None, names: bool) -> Words:
    """Say nothing of whom a scan resembles unless it is a match."""
    if finding is None:
        return Words("Searching…")
    if finding.match is not None:
        body = "This face is far closer to the one on file than a stranger's would be."
        if finding.is_enrolled:
            body = "This very scan is on file, so the match proves little."
        return Words(finding.match if names else "Match found", body, "ok")
    found = finding.identification
    if found and found.candidates and 0 < found.threshold < found.candidates[0].distance:
        return Words("No match", "Nobody on file is close enough, so no name is given.", "warning")
    return Words("No match", "The evidence is too weak, so no name is given.", "warning")


def disturbance_in_words(disturbance: Disturbance) -> str:
    parts = [
        f"turned {abs(disturbance.turn_deg):g}°" * bool(disturbance.turn_deg),
        f"{disturbance.noise_mm:g} mm of noise" * bool(disturbance.noise_mm),
        f"{COVERS[disturbance.cover]} covered" if disturbance.cover else "",
    ]
    return f"Made harder: {', '.join(filter(None, parts))}." * any(parts)


def _accuracy_in_words(state: GalleryState) -> Words:
    accuracy = state.accuracy
    if accuracy is None:
        is_coming = state.probes is not None and not state.accuracy_trouble
        advice = "To find out, test it with other scans of the same people."
        return Words("How often is it right?", "Testing…" if is_coming else advice)
    body = (
        f"The right person came first for {accuracy.first:,} of {accuracy.tried:,} test scans, "
        f"among {people_in_words(len(accuracy.cmc))}."
    )
    if accuracy.strangers:
        named = f"{accuracy.strangers_named:,}" if accuracy.strangers_named else "none"
        body += f" Of {scans_in_words(accuracy.strangers)} of strangers, {named} got a name."
    return Words(f"{share_in_words(accuracy.first / accuracy.tried)} right first time", body)
