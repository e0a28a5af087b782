"""An audit for other people and programs: one HTML page with no script, a CSV file, and records."""

import base64
from collections.abc import Iterable, Sequence
from html import escape

import numpy as np
from PIL import Image

from core.analysis.audit import wording
from core.analysis.audit.backgrounds import as_bytes, in_colour, to_jpeg
from core.analysis.audit.cases import DONORS_PER_SIDE, Audit, Case, Exchange, Summary, summarise
from core.analysis.audit.mending import Mending
from core.analysis.audit.regions import RIM_WIDTH
from core.analysis.audit.running import Closeup, close_up
from core.base.arrays import Bytes
from core.base.errors import PathLike, PictureError
from core.base.files import atomic_write
from core.base.progress import OnProgress, ignore_progress, tracked
from core.base.tables import write_csv
from core.base.text import signed
from core.imaging.colours import ColourScale, under_map
from core.imaging.masks import resized
from core.imaging.pictures import thumbnail
from core.model.maps import fitting_scale, layer_maps
from core.model.network import PIXELS

Record = dict[str, str | float | bool | list[str] | None]

STYLE = """
:root { color-scheme: light dark; --ink: #1c2128; --soft: #59636e; --page: #f6f7f9; --card: #fff;
  --line: #d8dde3; --alarm: #b4530a; --calm: #6741cf; }
@media (prefers-color-scheme: dark) { :root { --ink: #e6e9ed; --soft: #9aa4af; --page: #15181c;
  --card: #1f2329; --line: #363c45; --alarm: #f5a742; --calm: #a78bfa; } }
body { font: 16px/1.5 system-ui, sans-serif; color: var(--ink); background: var(--page);
  max-width: 1100px; margin: 0 auto; padding: 32px 20px; overflow-wrap: anywhere; }
h1 { font-size: 2rem; line-height: 1.2; margin: .2em 0 .4em; }
h2 { font-size: 1.25rem; margin: 1.8em 0 .5em; }
h3 { font-size: 1rem; margin: 0; }
p { margin: .4em 0; }
.soft, figcaption { color: var(--soft); }
.alarm { color: var(--alarm); } .calm { color: var(--calm); }
.tiles { display: flex; flex-wrap: wrap; gap: 12px; margin: 20px 0; }
.tiles div, article, table { background: var(--card); border: 1px solid var(--line);
  border-radius: 10px; }
.tiles div { flex: 1 1 180px; padding: 12px 16px; }
.tiles b { display: block; font-size: 1.7rem; }
article { padding: 14px 16px; margin: 14px 0; break-inside: avoid; }
.case { display: flex; flex-wrap: wrap; gap: 12px 20px; margin-top: 8px; }
.case > div { flex: 1 1 300px; min-width: 0; }
.case > div:first-child { flex: 1 1 480px; }
.pair, .trio { display: grid; gap: 8px; }
.pair { grid-template-columns: 1fr 1fr; }
.trio { grid-template-columns: repeat(3, 1fr); margin-bottom: 8px; }
figure { margin: 0; position: relative; min-width: 0; }
figcaption { font-size: .8rem; line-height: 1.3; }
figcaption b { display: block; }
img { display: block; width: 100%; border-radius: 6px; margin-bottom: 3px; }
.pair img { max-height: 340px; object-fit: contain; }
.trio img + img { position: absolute; top: 4px; right: 4px; width: 30%; aspect-ratio: 1;
  outline: 2px solid #fff; border-radius: 3px; }
.scale { height: 8px; border-radius: 4px; margin: 4px 0 2px; }
.ends { display: flex; justify-content: space-between; gap: 8px; }
table { border-spacing: 0; width: 100%; margin: 10px 0; }
th, td { text-align: left; vertical-align: top; padding: 7px 14px; }
th[scope=row] { font-weight: 400; color: var(--soft); width: 32%; }
tr + tr > * { border-top: 1px solid var(--line); }
svg { width: 100%; max-width: 640px; font-size: 13px; fill: var(--soft); }
svg line, svg rect { stroke: var(--line); fill: none; }
svg line[stroke-dasharray] { stroke: var(--soft); }
svg circle.alarm { fill: var(--alarm); } svg circle.calm { fill: var(--calm); }
"""

_LONGEST, _OPACITY = 400, 0.6
_WIDTH, _HEIGHT, _MARGIN = 640, 400, 56

_WORST = 8
_METHOD = (
    "The map is contribution propagation (Landecker and others, CIDM 2013, eq. 1, 6, 8 and 10). It "
    f"is summed on the object, on a rim of {RIM_WIDTH} pixels and on the background, and a picture "
    "is flagged where the background outweighs the other two. A flag is only a lead.",
    f"The verdict comes from an experiment. Each object is pasted on {DONORS_PER_SIDE} backgrounds "
    f"of its own class and {DONORS_PER_SIDE} of the other class, taken from other pictures whose "
    "objects were filled in. A right answer is background-driven if its mean score stays right on "
    "the first and turns wrong on the second. Training and unseen pictures never lend to each "
    "other. The gap's interval counts pictures, and allows for donors that they share.",
    wording.LIMITS,
)


def case_record(case: Case) -> Record:
    """`label` and `score` are the model's answer. The evidence is positive for that answer, and
    the two means of the exchanged scores are positive for `true_label`."""
    evidence = case.evidence
    record: Record = {
        "path": str(case.sample.path),
        "label": case.verdict.label if case.verdict else None,
        "correct": case.correct,
        "score": case.score,
        "object": evidence.object if evidence else None,
        "rim": evidence.rim if evidence else None,
        "background": evidence.background if evidence else None,
        "flagged": case.flagged,
        "background_driven": case.background_driven,
        "true_label": case.sample.label,
        "seen_in_training": case.seen if case.verdict else None,
        "other_class": case.rival if case.verdict else None,
        "own_backgrounds": case.mean_margin(True),
        "other_backgrounds": case.mean_margin(False),
        "donors": [each.donor for each in case.exchanges],
        "reason": case.reason or None,
    }
    return record | {"error": case.reason} if case.failed else record


def save_audit_csv(audit: Audit, path: PathLike) -> None:
    """A CSV file: unseen pictures first, and the most surprising first. Raises `SaveError`."""
    records = [
        case_record(case)
        | {
            "donors": "; ".join(each.donor for each in case.exchanges),
            "rejected_as_donor": case.name in audit.rejected,
        }
        for case in (*audit.ranked(), *audit.ranked(seen=True))
    ]
    columns = [key for key in records[0] if key != "error"] if records else []
    write_csv(path, columns, ([record[key] for key in columns] for record in records))


class Html(str):
    """Markup that is safe as it is."""

    __slots__ = ()


def tag(name: str, /, *children: str, **attributes: object) -> Html:
    """An underscore in an attribute's name becomes a hyphen, or is dropped from its end."""
    opening = name + "".join(
        f' {key.rstrip("_").replace("_", "-")}="{escape(str(value))}"'
        for key, value in attributes.items()
    )
    inner = "".join(each if isinstance(each, Html) else escape(each) for each in children)
    return Html(f"<{opening}>" if name in ("img", "meta") else f"<{opening}>{inner}</{name}>")


def image(jpeg: bytes, description: str) -> Html:
    source = f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"
    return tag("img", src=source, alt=description)


def table(rows: Iterable[Sequence[str]], head: Sequence[str] = ()) -> Html:
    """The first cell of each row is its heading."""
    top = [tag("tr", *(tag("th", cell, scope="col") for cell in head))] if head else []
    body = (
        tag("tr", tag("th", first, scope="row"), *(tag("td", cell) for cell in rest))
        for first, *rest in rows
    )
    return tag("table", *top, *body)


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
    scale = fitting_scale(layer_maps(why, PIXELS))
    pixels = why.network.input.over_picture(why.pixels, seen.picture.size)
    colours = Image.fromarray(scale.colours(pixels)[..., :3]).resize(rgb.shape[1::-1])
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


def save_report(
    audit: Audit,
    path: PathLike,
    mending: Mending | None = None,
    progress: OnProgress = ignore_progress,
) -> None:
    """Write the page, with before and after if there is a `mending`. Raises `SaveError`."""
    page = report_html(audit, mending, progress)
    with atomic_write(path) as file:
        file.write(page.encode(errors="replace"))


def report_html(
    audit: Audit, mending: Mending | None = None, progress: OnProgress = ignore_progress
) -> str:
    seen, folder = audit.leads_with_seen, audit.root.resolve().name
    stage = f" · the {_which(mending, audit)} model" if mending else ""
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", f"Background audit of {folder}"),
        tag("style", Html(STYLE)),
    )
    body = tag(
        "body",
        tag("p", f"Background audit of {folder} · {audit.task_name}{stage}", class_="soft"),
        *_finding(summarise(audit, seen)),
        *(_mended(mending, audit) if mending else ()),
        *_worst(audit, audit.ranked(seen), progress),
        *_plot(audit.ranked(seen)),
        *(() if seen else _training(summarise(audit, seen=True))),
        *_left_out(audit),
        tag("h2", "Model and method"),
        _facts(audit),
        *(tag("p", paragraph) for paragraph in _METHOD),
    )
    return f"<!DOCTYPE html>\n{tag('html', head, body, lang='en-GB')}\n"


def _finding(summary: Summary) -> list[Html]:
    tiles = (
        (wording.share(summary.right), "right on the untouched pictures"),
        (wording.share(summary.own), "right on own-class backgrounds"),
        (wording.share(summary.other), "right on other-class backgrounds"),
        (wording.gap(summary), "background gap"),
    )
    warning = "The model was trained on all of these pictures; unseen ones may fare worse."
    return [
        tag("h1", wording.headline(summary)),
        tag("p", wording.gap_sentence(summary)),
        tag("p", wording.counts_sentence(summary), class_="soft"),
        *([tag("p", warning, class_="alarm")] if summary.seen else []),
        tag("div", *(tag("div", tag("b", big), small) for big, small in tiles), class_="tiles"),
    ]


def _which(mending: Mending, audit: Audit) -> str:
    return "mended" if audit.model is mending.model else "original"


def _mended(mending: Mending, audit: Audit) -> list[Html]:
    which = _which(mending, audit)
    note = f"{wording.mending_sentence(mending)} The rest of this page is of the {which} model."
    figures = table(wording.comparison(mending), ("Unseen pictures", "Before", "After"))
    return [tag("h2", "Before and after mending"), figures, tag("p", note, class_="soft")]


def _worst(audit: Audit, ranked: list[Case], progress: OnProgress) -> list[Html]:
    worst = [case for case in ranked if case.evidence][:_WORST]
    note = (
        "Under each exchange is the model's answer, with a score that is positive for the map's "
        "red class. The donor is shown in the corner."
    )
    cases = tracked(worst, "Writing the report", len(worst), progress)
    cards = [case_card(audit, case) for case in cases]
    head = [tag("h2", "The most surprising pictures"), tag("p", note, class_="soft")]
    return head + cards if cards else []


def _plot(cases: list[Case]) -> list[Html]:
    if not any(case.evidence for case in cases):
        return []
    key = tag(
        "p",
        "Above the dashed line a picture is flagged. The colour is the experiment's verdict: ",
        tag("b", "background-driven", class_="alarm"),
        ", ",
        tag("b", "passes", class_="calm"),
        ", or grey for the rest.",
    )
    return [tag("h2", "Where the evidence lies"), key, evidence_plot(cases)]


def _training(summary: Summary) -> list[Html]:
    lines = (f(summary) for f in (wording.headline, wording.gap_sentence, wording.counts_sentence))
    section = [tag("h2", "The training pictures, counted apart"), tag("p", " ".join(lines))]
    return section if summary.pictures else []


def _left_out(audit: Audit) -> list[Html]:
    """Paths are cut back to names: the page is for people on other computers."""
    names: dict[str, list[str]] = {}
    for case in audit.cases:
        if case.reason:
            reason = case.reason.replace(str(case.sample.path), case.name)
            if audit.masks.folder:
                reason = reason.replace(str(audit.masks.folder), "masks")
            names.setdefault(reason, []).append(case.name)
    rows = [(reason, ", ".join(each)) for reason, each in names.items()]
    return [tag("h2", "Pictures without a verdict"), table(rows)] if rows else []


def _facts(audit: Audit) -> Html:
    task, network = audit.task, audit.model.network
    bias = "with" if task.has_bias else "without"
    rejected = ": ".join(
        filter(None, [str(len(audit.rejected)), ", ".join(sorted(audit.rejected))])
    )
    return table(
        [
            ("Model", f"{network.describe()} ({network.fingerprint[:12]}), linear SVM {bias} bias"),
            ("Task", f"{task.name} (classes: {', '.join(task.classes)})"),
            ("Trained on", f"{task.source or 'not recorded'}; seed {task.seed}"),
            ("Seed of the audit", str(audit.seed)),
            ("Donors rejected", rejected),
        ]
    )
