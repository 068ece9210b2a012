"""The result of the search in plain words."""

from __future__ import annotations

from PySide6.QtWidgets import QWidget

from faceviewer.ui.recognise.finding import Finding
from faceviewer.ui.recognise.gallery_state import GalleryState
from faceviewer.ui.recognise.names import Names
from faceviewer.ui.recognise.search_state import SearchState
from faceviewer.ui.recognise.waiting import activity_in_words
from faceviewer.ui.widgets import ElidedLabel, Glyph, column, label, row
from faceviewer.ui.workbench import Workbench

NOT_YOUR_GALLERY = "This scan was compared with the demo's synthetic people, not your own gallery."


class VerdictView(QWidget):
    """`role` is that of the headline's label."""

    def __init__(self, bench: Workbench, role: str, icon_size: int) -> None:
        super().__init__()
        self._bench, self._search = bench, bench.shared(SearchState)
        self._glyph = Glyph("search", size=icon_size)
        self.headline, self.detail = ElidedLabel(role=role), label(role="muted", wrap=True)
        layout = row(self._glyph, column(self.headline, self.detail, spacing=1), spacing=12)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        for signal in (self._search.changed, bench.jobs.changed, bench.names_switched):
            signal.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        finding = self._search.finding
        if finding is None:
            mark, words = ("search", "faint"), activity_in_words(self._bench)
        elif finding.identification is None:
            mark, words = ("circle-x", "failed"), ("Cannot be matched", finding.refusal)
        elif finding.match is None:
            is_demo = self._bench.shared(GalleryState).is_stand_in
            headline = "No match in the demo" if is_demo else "No match"
            mark, words = ("circle-minus", "warning"), (headline, self._reason(finding))
        else:
            headline = self._bench.shared(Names).of(finding.match)
            mark, words = ("circle-check", "ok"), (headline, self._reason(finding))
        self._glyph.set_icon(*mark)
        self.headline.setText(words[0])
        self.detail.setText(words[1])

    def _reason(self, finding: Finding) -> str:
        assert finding.identification is not None
        if self._bench.shared(GalleryState).is_stand_in:
            return NOT_YOUR_GALLERY
        if finding.is_enrolled and finding.match:
            return "Match: this very scan is in the gallery."
        reason = finding.identification.verdict.removeprefix("No match: ")
        return reason[:1].upper() + reason[1:]
