"""The whole picture's evidence, or a box's beside what erasing it does, with the features."""

import numpy as np
from PyQt6.QtWidgets import QWidget

from core.analysis.measured_map import WINDOWS
from core.base.arrays import Floats
from core.base.text import signed
from core.model.explanation import Explanation
from explorer.panels.families.table import panels_of
from explorer.panels.inspector.kernel_strip import KernelStrip
from explorer.session.atlas import AtlasModel
from explorer.session.selection import Selection
from explorer.state.details import BoxDetails
from explorer.state.explained import ExplainedPicture
from explorer.state.words import short_pair
from explorer.widgets.controls import column, holder, label, row

_WORDS_HEIGHT = 120
"""Of the text and the two headings."""
_INVITATION = "Click the picture to see what lies behind a spot, or drag a box to test erasing it."
_PHOTOS = "A {} is a learned pattern. Its tile shows the crops that excite it most."
_MEASURED = (
    f"{WINDOWS} overlapping windows are blurred away, one at a time. The map shows how far the "
    "score falls without each part. Drag a box to erase one of your own."
)


class EvidencePage(QWidget):
    def __init__(self, selection: Selection, atlas_model: AtlasModel) -> None:
        super().__init__()
        self._inspection, self._atlas_model = selection.inspection, atlas_model
        self.claim, self.fall = label(role="title"), label(role="title")
        self._pair = holder(
            row(
                column(label("The map claims", "hint"), self.claim, spacing=0),
                column(label("Erasing really takes", "hint"), self.fall, spacing=0),
            )
        )
        self.words, self.hint = label(wrap=True), label(role="hint", wrap=True)
        self.for_red, self.for_blue = (
            KernelStrip(selection, atlas_model),
            KernelStrip(selection, atlas_model),
        )
        parts = (self._pair, self.words, self.for_red, self.for_blue, self.hint)
        self.setLayout(column(*parts, None))

    def fill(self, width: int, height: int) -> None:
        for strip in (self.for_red, self.for_blue):
            strip.fill(width, (height - _WORDS_HEIGHT) // 2)

    def show_whole(self, explained: ExplainedPicture) -> None:
        why, measured = explained.why, explained.measured
        photos = self._atlas_model.shows_photos(why.network)
        noun, panels = why.network.feature_noun, panels_of(why.network)
        self.hint.setText(_PHOTOS.format(noun) if photos else panels.feature_picture_hint)
        self._pair.hide()
        cause = f", because it uses {why.network.obstacle}" if why.network.obstacle else ""
        only_map = "" if why.network.layers else f"This network can only score{cause}. "
        self.words.setText(only_map + _MEASURED if measured else _INVITATION)
        self.hint.setHidden(bool(measured))
        self._show_kernels(why, None if measured else why.by_feature)

    def show_box(self, details: BoxDetails) -> None:
        why, box = details.explained.why, details.target
        area = (box.bottom - box.top) * (box.right - box.left) / np.prod(why.image.shape[:2])
        claim = self._claim(details)
        self._pair.show()
        self.hint.hide()
        self.claim.setText("…" if claim is None else signed(claim, 3))
        self.fall.setText(signed(why.score - details.erased, 3))
        self.words.setText(
            f"With this {area:.1%} of the picture erased, the score goes from "
            f"{signed(why.score, 3)} to {signed(details.erased, 3)}."
        )
        if claim is not None and details.by_feature is not None:
            outside = signed(sum(why.evidence) - claim, 3)
            self.words.setText(f"{self.words.text()} The pixels outside hold {outside}.")
        self._show_kernels(why, details.by_feature)

    def _claim(self, details: BoxDetails) -> float | None:
        """None until a measured map is whole."""
        if details.by_feature is not None:
            return float(details.by_feature.sum())
        found = self._inspection.explained.measured if self._inspection.explained else None
        return (
            float(found.pixels[details.target.slices].sum()) if found and found.complete else None
        )

    def _show_kernels(self, why: Explanation, amounts: Floats | None) -> None:
        for strip in (self.for_red, self.for_blue):
            strip.setVisible(amounts is not None)
        if amounts is None:
            return
        noun, (red, blue) = why.network.feature_noun, short_pair(why)
        self.for_red.show_amounts(f"Strongest {noun}s for {red}", why, np.maximum(amounts, 0))
        self.for_blue.show_amounts(f"Strongest {noun}s for {blue}", why, np.minimum(amounts, 0))
