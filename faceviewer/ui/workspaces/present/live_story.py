"""What the live page says of the person in view. Nobody is named without a match."""

from __future__ import annotations

from faceviewer.matching.recogniser import UNCALIBRATED, Identification, Outcome
from faceviewer.ui.panels.waiting import activity_in_words
from faceviewer.ui.state.app_state import AppState
from faceviewer.ui.widgets.words import people_in_words, shortened
from faceviewer.ui.workspaces.present.story import MAX_NAME, Words

UNSURE = "Not sure yet"


def verdict_in_words(state: AppState) -> Words:
    camera, visitors = state.camera, state.visitors
    reception, answer = visitors.reception.value, visitors.answer
    if not (camera.is_on and camera.sight):
        return Words("Scan me now", "Be enrolled in a few seconds, walk away, and come back.")
    if visitors.is_enrolling:
        return Words("Enrolling…", "Stay in view, and turn your head slowly from side to side.")
    if visitors.is_lingering:
        return Words("Enrolled", "Now walk away and come back.", "accent")
    if reception is None and not visitors.reception.error:
        return Words("One moment", " ".join(activity_in_words(state)))
    if reception and not reception.people:
        return Words("Who is first?", "Nobody is enrolled yet. Type a name, and press Enrol.")
    trouble = reception.trouble if reception else state.of_trouble(visitors.reception.error)
    if answer and answer.found and answer.found.verdict == UNCALIBRATED:
        trouble = _reason(answer.found)
    if trouble := trouble or (answer.trouble if answer else ""):
        return Words(f"No search with {state.document.settings.matcher}", trouble, "warning")
    if camera.sight.moment.tracked.transform is None:
        return Words("Nobody in view", "Whoever steps in is searched for.")
    if not (answer and (found := answer.found)):
        return Words(UNSURE, "The first frames are being merged into one scan.")
    if found.match is not None:
        body = "This face is closer to the one enrolled than a stranger's would be."
        body += f" The evidence is {found.strength}." * bool(found.strength)
        return Words(shortened(name_in_words(found.match, state), MAX_NAME), body, "ok")
    if found.outcome is Outcome.UNKNOWN:
        return Words("Not recognised", "This face differs from everyone enrolled.", "warning")
    if found.outcome is Outcome.TOO_POOR:
        return Words(UNSURE, "The evidence is too weak, either way, so no name is given.")
    if found.is_tied:
        return Words(UNSURE, _reason(found))
    return Words("Not recognised", _reason(found), "warning")


def name_in_words(name: str, state: AppState) -> str:
    """A hidden visitor goes by the order of enrolment."""
    for visitor, badge in state.visitors.badges.items():
        if visitor.name == name:
            return state.unless_hidden(name, f"Visitor {badge.number}")
    return state.person_name(name)


def scope_in_words(state: AppState) -> str:
    """Say who is searched, and which of the faces are synthetic."""
    reception, gallery, lines = state.visitors.reception.value, state.gallery, []
    if reception and reception.people:
        count, on_file = len(reception.visitors), reception.gallery
        whose = "in the synthetic demo" if gallery.is_synthetic else "on file"
        among = [
            f"{count} visitor{'s' * (count != 1)}" * bool(count),
            f"{people_in_words(len(on_file.people))} {whose}" if on_file else "",
        ]
        lines.append(f"Searching {' and '.join(filter(None, among))}.")
    if gallery.trouble and gallery.roster and gallery.roster.people:
        lines.append(f"The gallery is left out. {state.of_trouble(gallery.trouble)}")
    if state.camera.is_on and state.camera.is_simulated:
        lines.append(
            "The camera is simulated: its people are synthetic, and easier than real ones."
        )
    return " ".join(lines)


def _reason(found: Identification) -> str:
    reason = found.verdict.removeprefix("No match: ")
    return reason[0].upper() + reason[1:]
