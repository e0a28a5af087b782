"""Writing a figure, whole or not at all."""

import io
import os
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from core.errors import PathLike, SaveError, UsageError
from core.figures.style import keep_text_literal
from core.files import atomic_write

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FIGURE_FORMATS = ("png", "svg")
LEAST_WIDTH, MOST_WIDTH = 200, 10_000
_DPI = 200
_MOST_PIXELS = 150_000_000


def save_figure(
    figure: "Figure",
    target: PathLike | BinaryIO,
    *,
    width_px: int | None = None,
    format: str | None = None,
) -> None:
    """Save as PNG or SVG: by `format`, else by the path's suffix; an open file gets PNG.

    No text is parsed as mathematics. Raises `SaveError`, or `UsageError` for an impossible size.
    """
    kind, data = _format(target, format), io.BytesIO()
    keep_text_literal(figure)
    # A character that no installed font has is drawn as a box, which says enough.
    warnings.filterwarnings("ignore", r"Glyph \d+ .*missing from", UserWarning)
    metadata = {"Date": None} if kind == "svg" else None
    figure.savefig(data, format=kind, dpi=_dpi(figure, width_px), metadata=metadata)
    if isinstance(target, str | os.PathLike):
        with atomic_write(target) as file:
            file.write(data.getvalue())
    else:
        target.write(data.getvalue())


def _format(target: PathLike | BinaryIO, format: str | None) -> str:
    if format is not None:
        if format.lower() not in FIGURE_FORMATS:
            raise UsageError(f"figures cannot be saved as {format!r}; use png or svg")
        return format.lower()
    if not isinstance(target, str | os.PathLike):
        return "png"
    if (suffix := Path(target).suffix.lower()[1:]) not in FIGURE_FORMATS:
        raise SaveError(target, "could not be saved: end its name in .png or .svg")
    return suffix


def _dpi(figure: "Figure", width_px: int | None) -> float:
    if width_px is None:
        return _DPI
    if not LEAST_WIDTH <= width_px <= MOST_WIDTH:
        raise UsageError(f"the width is {width_px}; use {LEAST_WIDTH} to {MOST_WIDTH:,} pixels")
    width, height = figure.get_figwidth(), figure.get_figheight()
    if width_px**2 * height / width > _MOST_PIXELS:
        raise UsageError(f"at a width of {width_px:,} this figure is too large; use a smaller one")
    return (width_px + 1e-3) / width  # Matplotlib rounds the size down.
