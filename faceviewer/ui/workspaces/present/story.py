"""The steps of the walk-through, and what each says. Every figure in them is measured."""

from __future__ import annotations

from dataclasses import dataclass
from enum import IntEnum

from faceviewer.analysis.disturb import UNDISTURBED, Disturbance
from faceviewer.core.folders import is_synthetic
from faceviewer.core.geometry import angle_between_deg
from faceviewer.core.problems import casts_doubt
from faceviewer.evaluation.lookalike import LookAlike
from faceviewer.ui.panels.waiting import activity_in_words
from faceviewer.ui.state.app_state import AppState
from faceviewer.ui.state.gallery import VOTING_MATCHERS, GalleryState
from faceviewer.ui.widgets.words import people_in_words, scans_in_words, share_in_words, shortened
from faceviewer.ui.workspaces.present.trial import Trial


class Step(IntEnum):
    SCAN = 0
    TURN = 1
    CONTOUR = 2
    FLOWER = 3
    SEARCH = 4
    RESULT = 5
    ACCURACY = 6
    SUMMARY = 7

    @property
    def shows_scan(self) -> bool:
        return self < Step.ACCURACY

    @property
    def title(self) -> str:
        return self.name.capitalize()

    @property
    def motion_ms(self) -> int:
        return (1500, 2000, 1500, 1400, 2200, 900, 1, 1)[self]


@dataclass(frozen=True)
class Words:
    """`tone` colours the title."""

    title: str
    body: str = ""
    tone: str = ""


COVERS = {"eyes": "eyes", "mouth": "mouth", "nose": "nose", "half": "half the face"}
MAX_NAME = 30
NO_FACE = Words("No face found", "This scan does not show enough of a face to go on.", "warning")
UNSURE = Words(
    "Face forward?", "This is a best guess. The pose is too doubtful to rely on.", "warning"
)


def words_for(step: Step, trial: Trial, state: AppState) -> Words:
    assert trial.take is not None
    outcome = trial.outcome
    analysis = (outcome or trial.take.opened).analysis
    found = trial.finding and trial.finding.identification
    has_picture = analysis.settings.reads_colour and analysis.scan.has_colour
    by_picture = has_picture and not (found and found.remark)
    if step is Step.SCAN and trial.take.look_alike:
        how = (
            "Nobody has this face. It is a synthetic stranger's, morphed towards a person on file."
        )
        return Words("A look-alike", how)
    if step is Step.SCAN:
        count, used = len(trial.take.scan.points), "Only their shape is used: no colour, no photo."
        if by_picture:
            used = "Its picture of the skin is used too."
        return Words("A face, in 3‑D", f"A scanner measured {count:,} points. {used}")
    if step is Step.SEARCH:
        gallery = state.gallery.opened.value
        count = len(gallery.people) if gallery else 0
        everyone = {0: "everyone", 1: "the one person"}.get(count, f"all {count:,} people")
        by_flower = analysis.settings.matcher in VOTING_MATCHERS
        what = "The nine patches are" if by_flower else "The shape of the whole face is"
        what = "The face's picture and its shape are" if by_picture else what
        return Words("Who is it?", f"{what} compared with {everyone} on file.")
    if step is Step.RESULT:
        return result_in_words(trial, state)
    if step is Step.ACCURACY:
        return _accuracy_in_words(state.gallery)
    if step is Step.SUMMARY:
        summary = trial.summary.value
        waiting = state.of_trouble(trial.summary.error) or "Testing…"
        return Words("What we know", summary.headline if summary else waiting)
    if analysis.registration is None:
        return NO_FACE
    if step in (Step.CONTOUR, Step.FLOWER) and trial.take.disturbance.hides_nose:
        what = "line" if step is Step.CONTOUR else "flower"
        how = f"The {what} starts from the tip of the nose, so any that is drawn here is a guess."
        return Words("The nose is hidden", how, "warning")
    if step is Step.TURN and trial.finding and casts_doubt(analysis.problems):
        return UNSURE
    if step is Step.TURN:
        angle = round(angle_between_deg(trial.raw_pose, trial.frontal_pose))
        by = f" by {angle}°" if outcome and angle else ""
        how = f"The head is turned{by} to look straight ahead, and small gaps are filled."
        return Words("Face forward", f"Nobody sits the same way twice. {how}")
    if step is Step.CONTOUR:
        depth = f"{analysis.contour.depth_mm:.0f} mm" if analysis.contour else "the same depth"
        return Words(
            "A line around the nose",
            f"Like a contour on a map, it joins the places that lie {depth} behind the tip.",
        )
    count = len(analysis.regions)
    grown = "Nine patches grow" if count == 9 else f"Here only {count} of its nine patches grow"
    use = "They change least with expression, so only they are compared."
    if analysis.settings.matcher not in VOTING_MATCHERS:
        use = "They show that the face is lined up. The search itself uses the whole face."
    return Words("The flower", f"{grown} from the tip and that line. {use}")


def result_in_words(trial: Trial, state: AppState) -> Words:
    """Say nothing of whom a scan resembles unless it is a match."""
    finding = trial.finding
    if finding is None:
        return Words(*activity_in_words(state))
    assert trial.take is not None
    found, disturbance = finding.identification, trial.take.disturbance
    if trial.take.look_alike:
        return _look_alike_in_words(trial.take.look_alike, finding.match, disturbance, state)
    if found and found.match is not None:
        body = "This face is closer to the one on file than a stranger's would be."
        if trial.take.opened.scan.key in finding.gallery.keys:
            body = "This very scan is on file, so the match proves little."
        elif found.strength:
            body += f" The evidence is {found.strength}."
        return Words(state.unless_hidden(found.match, "Match found"), body, "ok")
    if disturbance.hides_nose:
        body = "The nose is hidden, and what is left was not enough. So no name is given."
        return Words("No match", body, "warning")
    if finding.analysis and finding.analysis.registration is None:
        return Words("No match", "No face can be made out, so no name is given.", "warning")
    if found and found.outcome == "unknown" and disturbance != UNDISTURBED:
        body = "As it is now, this scan is like nobody on file, so no name is given."
        return Words("No match", body, "warning")
    if found and found.outcome == "unknown":
        return Words("No match", "This is nobody on file, so no name is given.", "warning")
    if found and found.outcome == "too poor":
        return Words("No match", "The scan is too poor to tell, so no name is given.", "warning")
    if finding.face and finding.face.ambiguous:
        return Words("No match", "It is unclear which face is meant.", "warning")
    if found and found.candidates and 0 < found.threshold < found.candidates[0].distance:
        return Words("No match", "Nobody on file is close enough, so no name is given.", "warning")
    return Words("No match", "The evidence is too weak, so no name is given.", "warning")


def _look_alike_in_words(
    double: LookAlike, match: str | None, disturbance: Disturbance, state: AppState
) -> Words:
    """Whatever name a look-alike gets is wrong."""
    person = state.unless_hidden(shortened(double.person, MAX_NAME), "the person on file")
    fate = "It got no name" + ", with the nose hidden" * disturbance.hides_nose
    if match is not None:
        fate = "Yet it got their name" if match == double.person else "It got someone else's name"
    body = (
        f"This is not {person}. {fate}. The two faces are {double.gap_mm:.2f} mm apart. "
        "Real twins are untested."
    )
    return (
        Words("Turned away", body, "ok") if match is None else Words("Wrong name", body, "failed")
    )


def disturbance_in_words(disturbance: Disturbance) -> str:
    parts = [
        f"turned {abs(disturbance.turn_deg):g}°" * bool(disturbance.turn_deg),
        f"{disturbance.noise_mm:g} mm of noise" * bool(disturbance.noise_mm),
        f"{COVERS[disturbance.cover]} covered" if disturbance.cover else "",
        "a simulated mask" * disturbance.mask,
        "simulated glasses" * disturbance.glasses,
    ]
    return f"Made harder: {', '.join(filter(None, parts))}." * any(parts)


def origin_in_words(step: Step, trial: Trial, state: AppState) -> str:
    """Say which of the faces on show are synthetic."""
    assert trial.take is not None
    on_file = state.gallery.is_synthetic
    if not step.shows_scan:
        return "Synthetic faces. Real scans are harder." * on_file
    if trial.take.look_alike and not on_file:
        return "The look-alike is synthetic."
    if not (trial.take.look_alike or is_synthetic(trial.take.opened.path)):
        return "The people on file are the demo's, and synthetic." * on_file
    return "Synthetic faces: these people do not exist." if on_file else "This scan is synthetic."


def _accuracy_in_words(probes: GalleryState) -> Words:
    accuracy = probes.accuracy.value
    if accuracy is None:
        advice = "To find out, test it with other scans of the same people."
        return Words("How often is it right?", "Testing…" if probes.is_testing else advice)
    counts = accuracy.counts
    tried, first = counts["member_probes"], counts["rank1_hits"]
    named, misnamed = counts["members_named_rightly"], counts["members_named_wrongly"]
    rest = {"no name": tried - named - misnamed, "a wrong name": misnamed}
    others = ", ".join(f"{count:,} got {what}" for what, count in rest.items() if count)
    strangers = f"{counts['strangers_named']:,} of {scans_in_words(counts['stranger_probes'])}"
    sentences = [
        f"{named:,} of {tried:,} test scans got the right name"
        + (f"; {others}." if others else "."),
        f"{strangers} of strangers got a name." * bool(counts["stranger_probes"]),
        f"Among {people_in_words(len(accuracy.people))}, the right one came first for "
        f"{first:,} ({share_in_words(first / tried)}).",
    ]
    return Words(
        f"Named rightly: {share_in_words(named / tried)}", " ".join(filter(None, sentences))
    )
