"""The whole picture's evidence, or a box's beside what erasing it does, with the features."""

from collections.abc import Callable

import numpy as np
from PyQt6.QtWidgets import QWidget

from core.analysis.measured_map import WINDOWS
from core.base.arrays import Floats
from core.base.text import signed
from core.model.explanation import Explanation
from explorer.panels.inspector.patterns import StrongestPatterns
from explorer.session.atlas import AtlasModel
from explorer.session.selection import Selection
from explorer.state.details import BoxDetails
from explorer.state.explained import ExplainedPicture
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
    def __init__(self, selection: Selection, atlas_model: AtlasModel) -> None:
        super().__init__()
        self._selection, self._inspection = selection, selection.inspection
        self.claim, self.fall = label(role="title"), label(role="title")
        self._pair = holder(
            row(
                column(label("The map claims", "hint"), self.claim, spacing=0),
                column(label("Erasing really takes", "hint"), self.fall, spacing=0),
            )
        )
        self.words, self.hint = label(wrap=True), label(_PATTERNS, "hint", wrap=True)
        self._atlas_model, self.origin = atlas_model, label(_ORIGIN, "hint", wrap=True)
        self.patterns = StrongestPatterns(selection, atlas_model)
        self.test_button = button("Find and Test", _TEST_TIP, primary=True)
        self.may_test: Callable[[], bool] = bool
        """Whether the picture belongs to an open folder."""
        parts = (self._pair, self.words, self.test_button, self.origin, self.patterns, self.hint)
        self.setLayout(column(*parts, None))

    def show_whole(self, explained: ExplainedPicture) -> None:
        why, measured = explained.why, explained.measured
        self._pair.hide()
        self.test_button.hide()
        cause = f", because {why.network.obstacle}" if why.network.obstacle else ""
        only_map = "" if why.network.layers else f"This network can only score{cause}. "
        invitation = _MISSED if self._selection.missed else _INVITATION
        self.words.setText(only_map + _MEASURED if measured else invitation)
        self.hint.setHidden(bool(measured))
        self._show_patterns(why, None if measured else why.by_feature)

    def show_box(self, details: BoxDetails) -> None:
        why, box = details.explained.why, details.target
        area = (box.bottom - box.top) * (box.right - box.left) / np.prod(why.image.shape[:2])
        claim = self._claim(details)
        self._pair.show()
        self.test_button.setVisible(self.may_test())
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
        self._show_patterns(why, details.by_feature)

    def _show_patterns(self, why: Explanation, amounts: Floats | None) -> None:
        self.patterns.show_amounts(why, amounts)
        self.origin.setVisible(bool(self.patterns.features and self._atlas_model.of(why.network)))

    def _claim(self, details: BoxDetails) -> float | None:
        """None until a measured map is whole."""
        if details.by_feature is not None:
            return float(details.by_feature.sum())
        found = self._inspection.explained.measured if self._inspection.explained else None
        return (
            float(found.pixels[details.target.slices].sum()) if found and found.complete else None
        )
