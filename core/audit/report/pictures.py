"""The report's pictures: one case's card, and the plot of all cases."""

from collections.abc import Sequence

import numpy as np
from PIL import Image

from core.arrays import Bytes
from core.audit import wording
from core.audit.closeup import Closeup, close_up
from core.audit.pasting import as_bytes, in_colour, to_jpeg
from core.audit.report.markup import Html, image, tag
from core.audit.values import Audit, Case, Exchange
from core.colours import ColourScale, under_map
from core.errors import PictureError
from core.images import thumbnail
from core.maps import fitting_scale, layer_maps
from core.masks.mask import resized
from core.phrases import signed

_LONGEST, _OPACITY = 400, 0.6
_WIDTH, _HEIGHT, _MARGIN = 640, 400, 56


def case_card(audit: Audit, case: Case) -> Html:
    status = tag("span", wording.STATUS_TITLES[case.status], class_=_tone(case))
    head = tag("h3", status, f" · {case.name}"), tag("p", wording.case_sentence(case))
    try:
        seen = close_up(audit, case)
    except PictureError as error:
        return tag("article", *head, tag("p", str(error), class_="soft"))
    halves = tag("div", *_outline_and_map(seen)), tag("div", *_exchanges(audit, seen))
    return tag("article", *head, tag("div", *halves, class_="case"))


def evidence_plot(cases: Sequence[Case]) -> Html:
    """Object against background evidence, with the line above which a picture is flagged."""
    points = [(c, e.object + e.rim, e.background) for c in cases if (e := c.evidence)]
    values = [0.0, *(value for _, *both in points for value in both)]
    low, high = min(values) - 0.05, max(values) + 0.05
    left, right, top, bottom = _MARGIN, _WIDTH - 8, 8, _HEIGHT - _MARGIN

    def x(value: float) -> str:
        return f"{np.interp(value, (low, high), (left, right)):.1f}"

    def y(value: float) -> str:
        return f"{np.interp(value, (low, high), (bottom, top)):.1f}"

    def text(words: str, at_x: object, at_y: object, anchor: str = "middle", **more: str) -> Html:
        return tag("text", words, x=at_x, y=at_y, text_anchor=anchor, **more)

    ticks = [0.0, *(each for each in (min(values), max(values)) if abs(each) > (high - low) / 10)]
    return tag(
        "svg",
        tag("rect", x=left, y=top, width=right - left, height=bottom - top),
        tag("line", x1=left, y1=bottom, x2=right, y2=top, stroke_dasharray="6 4"),
        tag("line", x1=x(0), y1=bottom, x2=x(0), y2=top),
        tag("line", x1=left, y1=y(0), x2=right, y2=y(0)),
        *(text(signed(tick, 1), x(tick), bottom + 18) for tick in ticks),
        *(text(signed(tick, 1), left - 6, y(tick), "end", dy="4") for tick in ticks),
        text("Evidence on the object and its rim", (left + right) / 2, _HEIGHT - 14),
        text("Evidence on the background", -bottom / 2, 12, transform="rotate(-90)"),
        *(
            tag("circle", tag("title", case.name), cx=x(near), cy=y(far), r=5, class_=_tone(case))
            for case, near, far in points
        ),
        viewBox=f"0 0 {_WIDTH} {_HEIGHT}",
        role="img",
        aria_label="Object against background evidence",
    )


def _tone(case: Case) -> str:
    return {"driven": "alarm", "sound": "calm"}.get(case.status, "soft")


def _outline_and_map(seen: Closeup) -> list[Html]:
    rgb, why, evidence = in_colour(thumbnail(seen.picture, _LONGEST)), seen.why, seen.case.evidence
    assert evidence
    scale = fitting_scale(layer_maps(why, "pixels"))
    colours = Image.fromarray(scale.colours(why.pixels)[..., :3]).resize(rgb.shape[1::-1])
    mapped = (1 - _OPACITY) * under_map(rgb / 1.0, _OPACITY) + _OPACITY * np.asarray(colours)
    caption = tag("figcaption", "The outline that was used")
    first = tag("figure", image(_outlined(rgb, seen), "The picture and its outline"), caption)
    second = tag("figure", image(_outlined(as_bytes(mapped), seen), "Its map"), _key(scale, seen))
    sums = (
        f"Evidence for {why.label}: object {signed(evidence.object)}, rim {signed(evidence.rim)}, "
        f"background {signed(evidence.background)}."
    )
    return [tag("div", first, second, class_="pair"), tag("p", sums)]


def _outlined(rgb: Bytes, seen: Closeup) -> bytes:
    from scipy.ndimage import binary_dilation

    assert seen.mask is not None
    mask, drawn = resized(seen.mask, rgb.shape[1], rgb.shape[0]), rgb.copy()
    edge = binary_dilation(mask) & ~mask
    drawn[binary_dilation(edge)], drawn[edge] = 20, 255
    return to_jpeg(drawn)


def _key(scale: ColourScale, seen: Closeup) -> Html:
    gradient = f"background: linear-gradient(90deg, {', '.join(scale.palette.stops)})"
    ends = (tag("span", name) for name in reversed(seen.why.classes))
    bar = tag("div", class_="scale", style=gradient)
    return tag("figcaption", bar, tag("div", *ends, class_="ends"))


def _exchanges(audit: Audit, seen: Closeup) -> list[Html]:
    case, parts = seen.case, []
    for own_class, label in ((True, case.sample.label), (False, case.rival)):
        tiles = [_tile(audit, seen, e) for e in case.exchanges if e.own_class == own_class]
        parts += [tag("h3", f"On {label} backgrounds"), tag("div", *tiles, class_="trio")]
    return parts if case.exchanges else []


def _tile(audit: Audit, seen: Closeup, exchange: Exchange) -> Html:
    tone = "calm" if exchange.label == seen.case.sample.label else "alarm"
    answer = tag("b", f"{exchange.label} {signed(seen.score(exchange))}", class_=tone)
    return tag(
        "figure",
        image(to_jpeg(thumbnail(seen.pasted[exchange], 192)[..., :3]), "The pasted object"),
        image(audit.case(exchange.donor).thumbnail, "The donor"),
        tag("figcaption", answer, exchange.donor.rpartition("/")[2], title=exchange.donor),
    )
