"""The whole picture's evidence, or a box's beside what erasing it does, with the features."""

from PyQt6.QtWidgets import QWidget

from core.analysis.measured_map import WINDOWS
from core.base.arrays import Floats
from core.base.geometry import Box
from core.base.text import signed
from core.model.explanation import Explanation
from explorer.panels.inspector.patterns import StrongestPatterns
from explorer.session.selection import Selection
from explorer.session.session import Session
from explorer.state.details import BoxDetails
from explorer.state.explained import ExplainedPicture
from explorer.state.requests import FindMark
from explorer.widgets.controls import button, column, holder, label, row

_INVITATION = "Click the picture to see what it saw there."
_MISSED = "Next to nothing counted there. Click where there is colour."
_PATTERNS = "These learned patterns counted most. Drag a box on the picture to test erasing it."
_ORIGIN = "Patterns, shown by crops of other pictures:"
_TEST_TIP = "Look for what is boxed in the whole folder, and test whether the model relies on it"
_MEASURED = (
    f"{WINDOWS} overlapping windows are blurred away, one at a time. The map shows how far the "
    "score falls with each part blurred. Drag a box to erase one of your own."
)


class EvidencePage(QWidget):
    def __init__(self, selection: Selection, session: Session) -> None:
        super().__init__()
        self._selection, self._inspection, self._session = selection, selection.inspection, session
        self.claim, self.fall = label(role="title"), label(role="title")
        self._pair = holder(
            row(
                column(label("The map claims", "hint"), self.claim, spacing=0),
                column(label("Erasing really takes", "hint"), self.fall, spacing=0),
            )
        )
        self.words, self.hint = label(wrap=True), label(_PATTERNS, "hint", wrap=True)
        self.origin = label(_ORIGIN, "hint", wrap=True)
        self.patterns = StrongestPatterns(selection, session.atlas)
        self.test_button = button("Find and Test", _TEST_TIP, self._find_mark, primary=True)
        parts = (self._pair, self.words, self.test_button, self.origin, self.patterns, self.hint)
        self.setLayout(column(*parts, None))

    def show_whole(self, explained: ExplainedPicture, room: int) -> None:
        why, measured = explained.why, explained.measured
        self._pair.hide()
        self.test_button.hide()
        cause = f", because {why.network.obstacle}" if why.network.obstacle else ""
        only_map = "" if why.network.layers else f"This network can only score{cause}. "
        invitation = _MISSED if self._selection.missed else _INVITATION
        self.words.setText(only_map + _MEASURED if measured else invitation)
        self.hint.setHidden(bool(measured))
        self._show_patterns(why, None if measured else why.by_feature, room)

    def show_box(self, details: BoxDetails, room: int) -> None:
        why, box = details.explained.why, details.target
        area = box.area / (why.network.input.width * why.network.input.height)
        claim = self._claim(details)
        self._pair.show()
        self.test_button.setVisible(self._mark() is not None)
        self.hint.hide()
        self.claim.setText("…" if claim is None else signed(claim, 3))
        self.fall.setText(signed(why.score - details.erased, 3))
        self.words.setText(
            f"With this {area:.1%} of the picture erased, the score goes from "
            f"{signed(why.score, 3)} to {signed(details.erased, 3)}."
        )
        if claim is not None and details.by_feature is not None and self._inspection.look.details:
            outside = signed(sum(why.evidence) - why.unplaced - claim, 3)
            self.words.setText(f"{self.words.text()} The pixels outside hold {outside}.")
        self._show_patterns(why, details.by_feature, room)

    def _show_patterns(self, why: Explanation, amounts: Floats | None, room: int) -> None:
        self.patterns.show_amounts(why, amounts, room)
        self.origin.setVisible(bool(self.patterns.features and self._session.atlas.of(why.network)))

    def _mark(self) -> FindMark | None:
        """The box, if it is drawn on a picture of the open folder."""
        explained, box = self._inspection.explained, self._selection.target
        folder, path = self._session.gallery.folder, explained.picture.path if explained else None
        if explained and isinstance(box, Box) and folder and path and path.is_relative_to(folder):
            region = explained.why.network.input.region(explained.picture.size, box)
            return FindMark(folder, path, region)
        return None

    def _find_mark(self) -> None:
        if request := self._mark():
            self._session.go(request)

    def _claim(self, details: BoxDetails) -> float | None:
        """None until a measured map is whole."""
        if details.by_feature is not None:
            return float(details.by_feature.sum())
        found = self._inspection.explained.measured if self._inspection.explained else None
        return (
            float(found.pixels[details.target.slices].sum()) if found and found.complete else None
        )
