"""A page that is laid out in inches from its top left corner, with the parts of a legend."""

from typing import TYPE_CHECKING, Any

import numpy as np

from core.colours import RESPONSE_PALETTE, ColourScale
from core.figures.style import BLUE, FAINT, INK, MUTED, RED, new_figure, plain
from core.phrases import signed_small

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_LETTER_WIDTH = 0.62 / 72  # A generous mean, in inches for each point of the font's size.
_BAR_HEIGHT = 0.12
_LEGEND_BAR = 3.0


class Sheet:
    def __init__(self, width: float, height: float) -> None:
        self.width, self.height = width, height
        self.figure = new_figure(width, height, constrained=False)

    def axes(self, left: float, top: float, width: float, height: float) -> "Axes":
        bottom = 1 - (top + height) / self.height
        place = (left / self.width, bottom, width / self.width, height / self.height)
        return self.figure.add_axes(place)

    def text(self, x: float, y: float, words: str, size: float, room: float, **style: Any) -> None:
        """One line, centred on `y`, that is shrunk and then cut to fit `room` inches."""
        letter = _LETTER_WIDTH * (1.12 if style.get("weight") == "bold" else 1)
        size = max(min(size, room / (letter * max(len(words), 1))), 0.75 * size)
        words = plain(words, round(room / (letter * size)))
        style = {"color": INK, "va": "center", "parse_math": False, **style}
        self.figure.text(x / self.width, 1 - y / self.height, words, size=size, **style)

    def bar(self, centre: float, top: float, width: float, scale: ColourScale, size: float) -> None:
        """A colour bar with its values beneath, in type of `size`; with none if that is 0."""
        axes = self.axes(centre - width / 2, top, width, _BAR_HEIGHT)
        axes.imshow(scale.palette.table[None], aspect="auto", extent=(0, 1, 0, 1))
        axes.set(xticks=[], yticks=[])
        axes.spines[:].set(color=FAINT, linewidth=0.5)
        if size:
            values = np.array([scale.low, (scale.low + scale.high) / 2, scale.high])
            words = "{:.3g}".format if scale.low >= 0 else signed_small
            axes.set_xticks([0, 0.5, 1], [words(value) for value in values.tolist()])
            axes.tick_params(length=2, pad=2, color=MUTED, labelcolor=MUTED, labelsize=size)

    def legend(
        self, top: float, scale: ColourScale, classes: tuple[str, str], *, values: bool
    ) -> None:
        """A bar between the names of what its ends mean."""
        centre, reach = self.width / 2, _LEGEND_BAR / 2 + 0.14
        self.bar(centre, top, _LEGEND_BAR, scale, 9 if values else 0)
        ends = [(classes[1], BLUE), (classes[0], RED)]
        meaning = "Contribution to the score"
        if scale.palette == RESPONSE_PALETTE:
            ends, meaning = [("low", MUTED), ("high", MUTED)], "Response, which favours no class"
        y, room = top + _BAR_HEIGHT / 2, centre - reach - 0.2
        for (name, colour), side, align in zip(ends, (-1, 1), ("right", "left"), strict=True):
            self.text(
                centre + side * reach, y, name, 11, room, color=colour, ha=align, weight="bold"
            )
        below = top + (0.46 if values else 0.27)
        self.text(centre, below, meaning, 9, self.width, color=MUTED, ha="center")
