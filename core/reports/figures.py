"""The look, layout and saving that all figures share. Matplotlib is imported once one is drawn."""

import logging
import os
import warnings
import zlib
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

from core.base.errors import PathLike, SaveError, UsageError
from core.base.outputs import FIGURE, write_output
from core.base.text import printable, signed_small
from core.imaging.colours import RESPONSE_PALETTE, ColourScale

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

INK, MUTED, FAINT = "#1c2128", "#5c6670", "#d0d5da"
RED, BLUE = "#c8141e", "#1a4fd6"

LEAST_WIDTH, MOST_WIDTH = 200, 10_000
_DPI = 200
_FONT = "DejaVu Sans"  # It comes with Matplotlib.
_MOST_PIXELS = 150_000_000
_QUICK = {"compress_level": 1, "compress_type": zlib.Z_RLE}
"""The usual compression would take longer than all the drawing."""
_FORMATS: dict[str, dict[str, Any]] = {
    ".png": {"format": "png", "metadata": {"Software": FIGURE.mark}, "pil_kwargs": _QUICK},
    ".svg": {"format": "svg", "metadata": {"Date": None, "Creator": FIGURE.mark}},
}

_LETTER_WIDTH = 0.62 / 72  # A generous mean, in inches for each point of the font's size.
_BAR_HEIGHT = 0.12
_LEGEND_BAR = 3.0

# Or it prints a line for each font that has no bold.
logging.getLogger("matplotlib.font_manager").addHandler(logging.NullHandler())


def new_figure(width: float, height: float) -> "Figure":
    """A white figure, in inches, that pyplot knows nothing of."""
    from matplotlib.figure import Figure

    return Figure((width, height), facecolor="white")


def plain(text: str, longest: int = 200) -> str:
    """Users' text on one line, cut in the middle if it is longer than `longest`."""
    text, half = printable(text), max(longest - 1, 2) // 2
    return text if len(text) <= longest else f"{text[:half]}…{text[-half:]}"


def keep_text_literal(figure: "Figure") -> None:
    """Dollar signs and backslashes stand for themselves, and other scripts find a font."""
    from matplotlib.text import Text

    for text in figure.findobj(Text):
        if text.get_text().startswith("$\\mathdefault"):  # A logarithmic axis's own label.
            continue
        text.set_parse_math(False)
        text.set_usetex(False)
        text.set_fontfamily(_families(text.get_text()))


def _families(text: str) -> list[str]:
    """Matplotlib takes each letter from the first of these that has it. A long list is slow."""
    from matplotlib.font_manager import findfont, get_font, get_font_names

    if all(get_font(findfont(_FONT)).get_char_index(ord(each)) for each in set(text) - {"\n"}):
        return [_FONT]
    names = (name for name in get_font_names() if "Resort" not in name)  # A box for every letter.
    return [_FONT, *sorted(names, key=lambda name: ("Sans" not in name, name))]


def save_figure(figure: "Figure", target: PathLike | BinaryIO, width_px: int | None = None) -> None:
    """Save as PNG or SVG: by the path's suffix; an open file gets PNG.

    No text is parsed as mathematics. Raises `SaveError`, or `UsageError` for an impossible size.
    """
    keep_text_literal(figure)
    # A character that no installed font has is drawn as a box, which says enough.
    warnings.filterwarnings("ignore", r"Glyph \d+ .*missing from", UserWarning)
    dpi = _dpi(figure, width_px)
    if not isinstance(target, str | os.PathLike):
        figure.savefig(target, dpi=dpi, **_FORMATS[".png"])
    elif options := _FORMATS.get(Path(target).suffix.lower()):
        with write_output(target, FIGURE) as file:
            figure.savefig(file, dpi=dpi, **options)
    else:
        raise SaveError(target, "could not be saved: end its name in .png or .svg")


def _dpi(figure: "Figure", width_px: int | None) -> float:
    if width_px is None:
        return _DPI
    if not LEAST_WIDTH <= width_px <= MOST_WIDTH:
        raise UsageError(f"the width is {width_px}; use {LEAST_WIDTH} to {MOST_WIDTH:,} pixels")
    width, height = figure.get_figwidth(), figure.get_figheight()
    if width_px**2 * height / width > _MOST_PIXELS:
        raise UsageError(f"at a width of {width_px:,} this figure is too large; use a smaller one")
    return (width_px + 1e-3) / width  # Matplotlib rounds the size down.


class Sheet:
    def __init__(self, width: float, height: float) -> None:
        self.width, self.height = width, height
        self.figure = new_figure(width, height)

    def axes(self, left: float, top: float, width: float, height: float) -> "Axes":
        """Without ticks, which take long to make."""
        return self.figure.add_axes(self._place(left, top, width, height), xticks=[], yticks=[])

    def _place(
        self, left: float, top: float, width: float, height: float
    ) -> tuple[float, float, float, float]:
        bottom = 1 - (top + height) / self.height
        return left / self.width, bottom, width / self.width, height / self.height

    def text(self, x: float, y: float, words: str, size: float, room: float, **style: Any) -> None:
        """One line, centred on `y`, that is shrunk and then cut to fit `room` inches."""
        letter = _LETTER_WIDTH * (1.12 if style.get("weight") == "bold" else 1)
        size = max(min(size, room / (letter * max(len(words), 1))), 0.75 * size)
        words = plain(words, round(room / (letter * size)))
        style = {"color": INK, "va": "center", "parse_math": False, **style}
        self.figure.text(x / self.width, 1 - y / self.height, words, size=size, **style)

    def bar(self, centre: float, top: float, width: float, scale: ColourScale, size: float) -> None:
        """A colour bar with its values beneath, in type of `size`; with none if that is 0."""
        from matplotlib.image import BboxImage
        from matplotlib.transforms import Bbox, TransformedBbox

        place = Bbox.from_bounds(*self._place(centre - width / 2, top, width, _BAR_HEIGHT))
        image = BboxImage(TransformedBbox(place, self.figure.transFigure))
        image.set_data(scale.palette.table[None])
        self.figure.add_artist(image)
        words = "{:.3g}".format if scale.low >= 0 else signed_small
        for part in (0, 0.5, 1) if size else ():
            value, x = scale.low + part * (scale.high - scale.low), centre + (part - 0.5) * width
            self.text(x, top + _BAR_HEIGHT + 0.11, words(value), size, 1, color=MUTED, ha="center")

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
