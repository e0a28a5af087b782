"""The features behind the evidence in a box, or in the whole picture."""

import numpy as np
from PyQt6.QtWidgets import QWidget

from core.base.arrays import Floats
from core.base.text import signed
from core.model.explanation import Explanation
from core.model.network import PIXELS
from explorer.panels.families.table import panels_of
from explorer.panels.inspector.kernel_strip import KernelStrip
from explorer.session.selection import Selection
from explorer.state.details import BoxDetails
from explorer.state.words import short_pair
from explorer.widgets.controls import column, label

_WORDS_HEIGHT = 120
"""Of the text and the two headings."""
_INVITATION = (
    "Click the picture to follow any spot back to its {}, or drag a box to measure the "
    "evidence in it. {}"
)


class EvidencePage(QWidget):
    def __init__(self, selection: Selection) -> None:
        super().__init__()
        self.words = label(wrap=True)
        self.for_red, self.for_blue = KernelStrip(selection), KernelStrip(selection)
        self.setLayout(column(self.words, self.for_red, self.for_blue, None, spacing=10))

    def fill(self, width: int, height: int) -> None:
        for strip in (self.for_red, self.for_blue):
            strip.fill(width, (height - _WORDS_HEIGHT) // 2)

    def show_whole(self, why: Explanation) -> None:
        hint = panels_of(why.network).feature_picture_hint
        self.words.setText(_INVITATION.format(why.network.feature_noun, hint))
        self._show_kernels(why, why.by_feature)

    def show_box(self, details: BoxDetails) -> None:
        why, box = details.explained.why, details.target
        inside, total = float(details.by_feature.sum()), why.totals[PIXELS]
        area = (box.bottom - box.top) * (box.right - box.left) / why.pixels.size
        self.words.setText(
            f"The pixels inside hold {signed(inside, 3)} and those outside "
            f"{signed(total - inside, 3)}, which makes {signed(total, 3)}. "
            f"The box covers {area:.1%} of the picture."
        )
        self._show_kernels(why, details.by_feature)

    def _show_kernels(self, why: Explanation, amounts: Floats) -> None:
        noun, (red, blue) = why.network.feature_noun, short_pair(why)
        self.for_red.show_amounts(f"Strongest {noun}s for {red}", why, np.maximum(amounts, 0))
        self.for_blue.show_amounts(f"Strongest {noun}s for {blue}", why, np.minimum(amounts, 0))
