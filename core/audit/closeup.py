"""One case with its pictures, drawn again on demand so that an audit need not keep them."""

from dataclasses import dataclass

import numpy as np

from core.arrays import Bools, Bytes
from core.audit.finding import reopen
from core.audit.pasting import as_bytes, from_jpeg, in_colour, paste
from core.audit.values import Audit, Case, Exchange
from core.explanation import Explanation
from core.images import Picture
from core.masks.mask import resized


@dataclass(frozen=True, eq=False)
class Closeup:
    case: Case
    picture: Picture
    why: Explanation
    """By the `paper` rule, as the evidence was summed."""
    mask: Bools | None
    """The mask that the audit used, stretched back over `picture.rgba`."""
    pasted: dict[Exchange, Bytes]
    """RGB at network size. The network saw them in grey."""

    def score(self, exchange: Exchange) -> float:
        """Signed as the map is: positive for its red class."""
        red_is_true = self.why.classes[0] == self.case.sample.label
        return exchange.margin if red_is_true else -exchange.margin


def close_up(audit: Audit, case: Case) -> Closeup:
    """Raises `PictureError` if the picture has gone or changed."""
    picture = reopen(case, audit.model)
    why = audit.model.explain(picture.image, "paper", audit.task_name)
    if case.mask is None:
        return Closeup(case, picture, why, None, {})
    mask, (height, width) = case.mask.pixels, picture.rgba.shape[:2]
    colour = in_colour(picture.rgba, len(mask)).astype(np.float32)

    def on_donor(exchange: Exchange) -> Bytes:
        background = from_jpeg(audit.backgrounds[exchange.donor].preview)
        return as_bytes(paste(colour, mask, background.astype(np.float32)))

    pasted = {exchange: on_donor(exchange) for exchange in case.exchanges}
    return Closeup(case, picture, why, resized(mask, width, height), pasted)
