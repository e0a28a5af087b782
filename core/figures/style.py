"""One look for all figures. It leaves Matplotlib's global settings alone, so threads may draw."""

from functools import cache
from typing import TYPE_CHECKING

from core.printable import printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

INK, MUTED, FAINT = "#1c2128", "#5c6670", "#d0d5da"
RED, BLUE = "#c8141e", "#1a4fd6"

_WIDER_FONTS = (
    *("Noto Sans CJK JP", "Noto Sans", "Microsoft YaHei", "Yu Gothic", "Malgun Gothic"),
    *("Segoe UI", "Hiragino Sans", "Arial Unicode MS", "WenQuanYi Zen Hei"),
)


def new_figure(width: float, height: float, *, constrained: bool = True) -> "Figure":
    """A white figure, in inches, that pyplot knows nothing of."""
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure

    figure = Figure(
        (width, height), facecolor="white", layout="constrained" if constrained else None
    )
    FigureCanvasAgg(figure)
    return figure


def style_axes(axes: "Axes") -> None:
    """Two quiet axis lines, and small grey tick labels."""
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[["left", "bottom"]].set_color(FAINT)
    axes.tick_params(color=FAINT, labelcolor=MUTED, labelsize=9)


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
        text.set_fontfamily(_families())


@cache
def _families() -> list[str]:
    from matplotlib.font_manager import get_font_names

    installed = set(get_font_names())
    return ["DejaVu Sans", *(name for name in _WIDER_FONTS if name in installed)]
