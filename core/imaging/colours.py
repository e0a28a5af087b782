"""Colour scales for maps. The window and the exported figures both draw with these."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from core.base.arrays import Bytes, Floats, frozen

_STEPS = 255  # Odd, so that zero has a colour of its own.


@dataclass(frozen=True)
class Palette:
    title: str
    stops: tuple[str, ...]
    """Evenly spaced colours, lowest value first."""

    @cached_property
    def table(self) -> Bytes:
        """(step, 4) RGBA."""
        stops = np.array([list(bytes.fromhex(stop[1:] + "ff")) for stop in self.stops])
        steps, known = np.linspace(0, 1, _STEPS), np.linspace(0, 1, len(stops))
        channels = [np.interp(steps, known, channel) for channel in stops.T]
        return frozen(np.rint(np.stack(channels, axis=1)).astype(np.uint8))


PALETTES = {
    "paper": Palette(
        "Blue, green, red (the paper's)",
        (
            *("#1230d8", "#1766f0", "#17a5e6", "#2cb3a6"),
            "#4aa564",
            *("#b4c23c", "#f7b42a", "#f76b1c", "#dc1420"),
        ),
    ),
    "colour-blind": Palette(
        "Blue, white, red (for colour-blind viewers)",
        ("#0b3d91", "#2f74d0", "#9cc3ee", "#f2f2f2", "#f5b79b", "#dc5a3a", "#96101c"),
    ),
}
RESPONSE_PALETTE = Palette("Responses", ("#120f1f", "#45307a", "#9a68b8", "#e3b0cf", "#fff0bd"))
"""Responses favour no class, so they are never red or blue."""


@dataclass(frozen=True)
class ColourScale:
    """Values beyond `low` and `high` take the end colours."""

    palette: Palette
    low: float
    high: float

    def colours(self, values: Floats) -> Bytes:
        """(..., 4) RGBA."""
        steps = (values - np.float32(self.low)) * np.float32((_STEPS - 1) / (self.high - self.low))
        indices = (steps.clip(0, _STEPS - 1) + np.float32(0.5)).astype(np.uint8)
        words: NDArray[np.uint32] = self.palette.table.view(np.uint32)[:, 0].take(indices)
        return words.view(np.uint8).reshape(*values.shape, 4)


def contribution_scale(limit: float, palette: str = "paper") -> ColourScale:
    """Symmetric about zero."""
    return ColourScale(PALETTES[palette], -limit, limit)


def under_map(rgb: Floats, opacity: float) -> Floats:
    """A picture as it lies under a map: drained of colour, lest a red coat pass for evidence."""
    grey = (rgb @ np.array([0.299, 0.587, 0.114]))[..., None]
    drained: Floats = rgb + (grey - rgb) * greying(opacity)
    return drained


def greying(opacity: float) -> float:
    """How far `under_map` drains the picture, from 0 to 1."""
    return min(1.0, 2.5 * opacity)
