"""The evidence on each side, and each layer's total, which visibly make the score."""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise

from PyQt6.QtCore import QRectF, Qt
from PyQt6.QtGui import QColor, QPainter
from PyQt6.QtWidgets import QPushButton, QSizePolicy, QWidget

from core.base.text import rounded_to_total, signed
from core.model.explanation import Explanation
from core.model.network import LayerInfo
from explorer.session.inspection import Inspection
from explorer.state.view import MISSED, nearest_map
from explorer.state.words import short_pair
from explorer.widgets.controls import (
    ElidedLabel,
    Note,
    button,
    column,
    described,
    holder,
    keep_fresh,
    label,
    plain_caption,
    plain_tip,
    row,
)
from explorer.widgets.painting import Painted
from explorer.widgets.theme import theme

_MOST_TOTALS, _MOST_LETTERS = 5, 32
_NO_SUM = "The measured map does not add up to the score: each part was blurred alone."
_ELSEWHERE_TIP = (
    "Evidence that another place in the picture would supply if its best place were blurred. "
    "It is part of the score, but lies on no pixel."
)
_UNPLACED_TIP = (
    "Evidence from the network's inner biases, or from tokens that stand for the whole picture. "
    "It is part of the score, and can exceed it, but lies on no pixel."
)


def _paint_balance(red: float, blue: float, painter: QPainter, area: QRectF) -> None:
    """Blue and red evidence as one bar, with a notch where they would be equal."""
    colours, width = theme.colours, area.width()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
    painter.fillRect(QRectF(0, 2, width, 6), QColor(colours.canvas))
    if red - blue > 0:
        border = width * -blue / (red - blue)
        painter.fillRect(QRectF(0, 2, border, 6), QColor(colours.blue))
        painter.fillRect(QRectF(border, 2, width - border, 6), QColor(colours.red))
    painter.fillRect(QRectF(width / 2 - 1, 0, 2, 10), QColor(colours.text))


class TotalsView(QWidget):
    def __init__(self, inspection: Inspection) -> None:
        super().__init__()
        self._inspection = inspection
        self.for_blue, self.for_red = ElidedLabel(), ElidedLabel()
        self.for_red.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        tip = "The longer side wins, by the difference."
        self._balance = described(Painted(), "Balance of evidence", tip)
        self._balance.setFixedHeight(10)
        self._layers: Sequence[LayerInfo] = ()
        self.totals = [self._total_button(place) for place in range(_MOST_TOTALS)]
        self._signs = [label("=", "muted") for _ in self.totals]
        self.elsewhere = described(Note(), "Found elsewhere too", _ELSEWHERE_TIP)
        self.unplaced = described(Note(), "Without a place", _UNPLACED_TIP)
        self.bias, self.measured = Note("hint"), Note("hint")
        equal = [part for pair in zip(self._signs, self.totals, strict=True) for part in pair]
        self._sides, sums = row(self.for_blue, self.for_red), row(*equal[1:], spacing=0)
        self.sums = holder(column(sums, self.measured, spacing=3))
        apart = (self.elsewhere, self.bias, self.unplaced)
        self.setLayout(column(self._sides, self._balance, self.sums, *apart, spacing=3))
        keep_fresh(self._refresh, inspection.look_changed, inspection.changed, theme.changed)

    def _total_button(self, place: int) -> QPushButton:
        def show_layer() -> None:
            layer = nearest_map(self._inspection.network, self._layers[place].name)
            self._inspection.set_view(layer=layer)

        made = button("Total", "", show_layer)
        made.setProperty("role", "total")
        made.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        return made

    def _refresh(self) -> None:
        explained = self._inspection.explained
        why = explained.why if explained else None
        red, blue = why.evidence if why else (0.0, 0.0)
        self._balance.draw(partial(_paint_balance, red, blue))
        self.for_red.colour, self.for_blue.colour = theme.colours.red, theme.colours.blue
        for_red, for_blue = rounded_to_total((red, blue), red + blue)
        self.for_red.setText(f"{signed(for_red)} for {short_pair(why)[0]}" if why else "")
        self.for_blue.setText(f"{signed(for_blue)} for {short_pair(why)[1]}" if why else "")
        exact = f"{signed(red, 4)} and {signed(blue, 4)} make {signed(red + blue, 4)}."
        for side in (self.for_red, self.for_blue) if why else ():
            self._sides.setStretchFactor(side, side.fontMetrics().horizontalAdvance(side.text()))
            side.setToolTip(plain_tip(f"{side.text()}\nWith more digits, {exact}"))
        self.sums.setVisible(self._inspection.look.details)
        measured = explained.request.view.measured if explained else self._inspection.view.measured
        network = why.network if why else self._inspection.network
        self._show_totals(why, () if measured else network.layers)
        said = (*_lines_apart(why), _NO_SUM * measured) if why else ("", "", "")
        for line, words in zip((self.elsewhere, self.bias, self.measured), said, strict=True):
            line.setText(words)
        if why and not self._inspection.look.details and abs(why.bias) < abs(why.score) / 4:
            self.bias.hide()  # Most networks have a little.
        self.unplaced.setText(_unplaced_line(why) if why and not measured else "")

    def _show_totals(self, why: Explanation | None, layers: Sequence[LayerInfo]) -> None:
        crowded = sum(len(layer.title) for layer in layers) > _MOST_LETTERS
        skipping = crowded or len(layers) > _MOST_TOTALS
        self._layers = (*layers[:-1][:2], layers[-1]) if skipping else layers
        for place, (above, layer) in enumerate(pairwise(self._layers), 1):
            sign = "→" if above.signed and why and why.unplaced else "="
            skips = skipping and layer is layers[-1]
            self._signs[place].setText(f"{sign} … {sign}" if skips else sign)
        for place, made in enumerate(self.totals):
            made.setVisible(place < len(self._layers))
            self._signs[place].setVisible(0 < place < len(self._layers))
        drafted = self._inspection.explained and self._inspection.explained.request.draft
        for layer, made in zip(self._layers, self.totals, strict=False):
            total = signed(why.totals[layer.name]) if why and not drafted else "–"
            made.setText(f"{plain_caption(layer.title)}\n{total}")
            tip = f"The sum of all contributions in {layer.title}. Click to see where they lie."
            described(made, f"{layer.title} total", tip)


def _lines_apart(why: Explanation) -> tuple[str, str]:
    """What is found elsewhere too, and the bias: with the layers' total they make the score."""
    # The first of these lines takes up the rounding, so that the written numbers add up.
    apart = round(why.score, 2) - round(sum(why.evidence), 2)
    score, bias = signed(why.score), signed(why.bias if why.elsewhere else apart)
    rest = apart - round(why.bias, 2)
    elsewhere = f"Found elsewhere too: {signed(rest)}" + ("" if why.bias else f", making {score}")
    return (
        elsewhere if why.elsewhere else "",
        f"A bias of {bias}, from no pixel, makes {score}." if why.bias else "",
    )


def _unplaced_line(why: Explanation) -> str:
    """The two parts make the features' total."""
    whole = sum(why.evidence)
    mapped, rest = rounded_to_total((whole - why.unplaced, why.unplaced), whole)
    other = f"Another {signed(rest)} comes from no one spot."
    if abs(rest) > abs(mapped):
        return f"The map shows only a part, {signed(mapped)}. {other} Try “{MISSED}”, at the top."
    return f"The map adds up to {signed(mapped)}. {other}" if rest else ""
