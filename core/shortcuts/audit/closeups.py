"""One audited picture to look at: its map, its mask, and its object on other backgrounds."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from core.base.arrays import Bools, Bytes
from core.imaging.pictures import Picture, as_bytes, from_jpeg, in_colour
from core.masks.mask import resized
from core.model.explanation import Explanation
from core.shortcuts.audit.backgrounds import paste
from core.shortcuts.audit.cases import Audit, Case, Exchange, typical
from core.shortcuts.audit.exchanges import exchanges_on
from core.shortcuts.audit.inspection import explanation_of, reopen


@dataclass(frozen=True, eq=False)
class Closeup:
    case: Case
    picture: Picture
    why: Explanation
    """By the default rule, as the evidence was summed."""
    mask: Bools | None
    """The mask that the audit used, stretched back over `picture.rgba`."""
    pasted: dict[Exchange, Bytes]
    """The exchanges on show, as RGB at network size. A grey network saw them in grey."""

    def score(self, exchange: Exchange) -> float:
        """Signed as the map is: positive for its red class."""
        truth = self.case.sample.label
        red_is_true = self.why.classes[0] in self.case.matches.get(truth, [truth])
        return exchange.margin if red_is_true else -exchange.margin

    @property
    def sums(self) -> dict[str, float]:
        """The map on each region, and any bias. They total the score, and are signed as it is."""
        if (found := self.case.evidence) is None:
            return {}
        sign = 1 if self.why.label == self.why.classes[0] else -1
        sums = {"Object": found.object, "Rim": found.rim, "Background": found.background}
        bias = {"Bias": self.why.bias} if self.why.bias else {}
        return {name: sign * value for name, value in sums.items()} | bias


def close_up(audit: Audit, case: Case, like: Collection[Exchange] = ()) -> Closeup:
    """With typical exchanges of each side, or else on the donors of `like`, from before mending.

    Raises `PictureError` if the picture has gone or changed.
    """
    picture = reopen(case, audit.model)
    why = explanation_of(case, picture, audit)
    if case.mask is None:
        return Closeup(case, picture, why, None, {})
    spec = audit.model.network.input
    mask, (height, width) = case.mask.pixels, picture.rgba.shape[:2]
    colour = in_colour(picture.rgba, spec).astype(np.float32)
    shown = [*typical(case.side(True)), *typical(case.side(False))]
    if like:
        shown = exchanges_on(audit, case, picture.image, [each.donor for each in like])
    pasted = {}
    for exchange in shown:
        ground = from_jpeg(audit.backgrounds[exchange.donor].preview)
        pasted[exchange] = as_bytes(paste(colour, mask, ground.astype(np.float32)))
    placed = spec.over_picture(mask.astype(np.float32), picture.size) > 0
    return Closeup(case, picture, why, resized(placed, width, height), pasted)
