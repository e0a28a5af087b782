"""Which colour scale each map gets."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np

from core.base.arrays import Bytes, frozen
from core.imaging.colours import RESPONSE_PALETTE, ColourScale, Palette, contribution_scale
from core.model.maps import LayerMap, fitting_limit, fitting_scale
from explorer.state.explained import ExplainedPicture
from explorer.state.view import Look, counterpart

_OPAQUE_FROM = 0.35
"""As a part of the scale's limit."""


@dataclass(frozen=True)
class _ThinnedPalette(Palette):
    at_zero: float
    """How opaque zero's colour is."""

    @cached_property
    def table(self) -> Bytes:
        table = Palette(self.title, self.stops).table.copy()
        strength = np.abs(np.linspace(-1, 1, len(table)))
        table[:, 3] = np.rint(255 * np.interp(strength, (0, _OPAQUE_FROM), (self.at_zero, 1)))
        return frozen(table)


_thinned = lru_cache(maxsize=8)(_ThinnedPalette)


def as_painted(scale: ColourScale, look: Look) -> ColourScale:
    """The same colours, thinner towards zero, so that the picture shows where little happens.

    The legend is drawn from the result too. At full opacity, only `clear_zero` thins anything.
    """
    palette, at_zero = scale.palette, 0.0 if look.clear_zero else look.opacity**4
    if palette is RESPONSE_PALETTE or at_zero == 1:
        return scale
    return replace(scale, palette=_thinned(palette.title, palette.stops, at_zero))


class Scales:
    """One scale a layer, shared by its small multiples and by the pictures being compared."""

    def __init__(self) -> None:
        self._limits: dict[object, float] = {}

    def forget(self) -> None:
        """Locked scales will be fitted anew to the next maps."""
        self._limits.clear()

    def for_layers(
        self, answers: Sequence[ExplainedPicture], palette: str, locked: bool
    ) -> dict[str, ColourScale]:
        if not locked:
            self.forget()
        # A pinned picture may still be on its way to the first one's view.
        answers = [
            each
            for each in answers
            if each.request.view == counterpart(answers[0].request.view, each.why.network)
        ]
        layers = dict.fromkeys(each.layer for explained in answers for each in explained.maps)
        return {layer: self._scale(answers, layer, palette) for layer in layers}

    def _scale(self, answers: Sequence[ExplainedPicture], layer: str, palette: str) -> ColourScale:
        groups = [[each for each in explained.maps if each.layer == layer] for explained in answers]
        maps: list[LayerMap] = [each for group in groups for each in group]
        if maps[0].responses:
            return fitting_scale(maps)
        request = answers[0].request
        view, whole = request.view, request.only is None
        kind = (layer, maps[0].grid, view.split, view.rule, whole)
        least = 1.0 if whole else 1e-9  # One node's part is tiny by nature.
        limit = self._limits.get(kind) or max(fitting_limit(each, least) for each in groups if each)
        if not any(each.unfinished for each in answers):
            self._limits[kind] = limit
        return contribution_scale(limit, palette)
