"""An audit's report: one HTML page with no script."""

from collections.abc import Mapping, Sequence

import numpy as np
from PIL import Image

from core.base.arrays import Bytes
from core.base.errors import DatasetError, PathLike, PictureError, UsageError
from core.base.outputs import REPORT, write_output
from core.base.progress import OnProgress, ignore_progress, tracked
from core.base.text import counted, percent, signed
from core.imaging.colours import ColourScale, under_map
from core.imaging.pictures import as_bytes, in_colour, thumbnail, to_jpeg
from core.masks.mask import resized
from core.model.maps import fitting_scale, layer_maps
from core.model.matching import listed
from core.model.network import PIXELS
from core.model.task import Task
from core.reports.markup import Html, image, table, tag
from core.shortcuts.audit import wording
from core.shortcuts.audit.cases import Audit, Case, Exchange, Summary, summarise
from core.shortcuts.audit.closeups import Closeup, close_up
from core.shortcuts.audit.mask_checks import input_notes
from core.shortcuts.audit.mending import Mending
from core.shortcuts.audit.verdicts import EARLY_LEVEL, FINAL_LEVEL, LOOKS, MOST_DONORS, AuditVerdict
from core.shortcuts.suspects import Suspect, find_suspects

COLOURS: dict[AuditVerdict | None, tuple[str, str]] = {
    "background_driven": ("#f09a1a", "#000"),
    "misled": ("#a85a00", "#fff"),
    "fragile": ("#f3d98b", "#000"),
    "borderline": ("#c3b5ee", "#000"),
    "wrong": ("#5f6673", "#fff"),
    "passes": ("#7452dc", "#fff"),
    None: ("#cfd2d9", "#000"),
}
"""For each verdict, a fill and text on it. Red, blue and green are left to mean evidence."""

_STYLE = """
:root { color-scheme: light dark; --ink: #1c2128; --soft: #59636e; --page: #f6f7f9; --card: #fff;
  --line: #d8dde3; --alarm: #b4530a; --calm: #6741cf; print-color-adjust: exact; }
@media screen and (prefers-color-scheme: dark) { :root { --ink: #e6e9ed; --soft: #9aa4af;
  --page: #15181c; --card: #1f2329; --line: #363c45; --alarm: #f5a742; --calm: #a78bfa; } }
@media print { :root { --page: #fff; font-size: 11px; } }
body { font: 1rem/1.5 system-ui, sans-serif; color: var(--ink); background: var(--page);
  max-width: 1100px; margin: 0 auto; padding: 32px 20px; overflow-wrap: break-word; }
h1 { font-size: 2rem; line-height: 1.2; margin: .2em 0 .4em; }
h2 { font-size: 1.25rem; margin: 1.8em 0 .5em; break-after: avoid; }
h3 { font-size: 1rem; margin: 0; }
p, li { margin: .4em 0; }
h2 + p { break-after: avoid; }
.soft, figcaption { color: var(--soft); }
.alarm { color: var(--alarm); } .calm { color: var(--calm); }
.tiles { display: flex; flex-wrap: wrap; gap: 12px; margin: 12px 0; }
.tiles div, article, table, ol { background: var(--card); border: 1px solid var(--line);
  border-radius: 10px; break-inside: avoid; }
.tiles div { flex: 1 1 100px; padding: 12px 16px; }
.tiles b { display: block; font-size: 1.7rem; }
ol { margin: 0; padding: 8px 16px 8px 36px; }
.bar { display: flex; gap: 2px; min-width: 11em; border-radius: 6px; overflow: hidden; }
.bar span { min-width: max-content; padding: 0 3px; text-align: center; font-size: .85rem;
  font-weight: 600; line-height: 1.9; }
body > .bar span { line-height: 2.6; font-size: 1rem; }
.swatch { display: inline-block; width: .8em; height: .8em; margin-right: .5em;
  border-radius: 3px; }
article { padding: 14px 16px; margin: 14px 0; }
article p { margin: .6em 0 .3em; }
.case { display: grid; grid-template-columns: repeat(3, 1fr); gap: 14px; align-items: start; }
@media screen and (max-width: 640px) { .case { grid-template-columns: 1fr; }
  table { display: block; overflow-x: auto; } }
.pair, .trio, .crops { display: grid; gap: 6px; }
.crops { grid-template-columns: repeat(8, 1fr); }
.pair { grid-template-columns: 1fr 1fr; }
.trio { grid-template-columns: repeat(3, 1fr); }
.side { color: var(--soft); font-size: .85rem; margin-bottom: 2px; }
figure { margin: 0; position: relative; min-width: 0; }
figcaption { font-size: .75rem; line-height: 1.3; }
img { display: block; width: 100%; border-radius: 6px; margin-bottom: 3px; }
.pair img { max-height: 170px; object-fit: contain; }
.trio img + img { position: absolute; top: 4px; right: 4px; width: 30%; aspect-ratio: 1;
  outline: 2px solid #fff; border-radius: 3px; }
.trio .alarm img:first-child { outline: 3px solid #f09a1a; outline-offset: -3px; }
.trio .alarm figcaption { color: var(--alarm); }
.scale { height: 6px; border-radius: 3px; margin: 4px 0 2px; }
.ends { display: flex; justify-content: space-between; gap: 8px; }
table { border-spacing: 0; width: 100%; margin: 10px 0; font-variant-numeric: tabular-nums; }
th, td { text-align: left; padding: 6px 14px; }
th[scope=col] { font-size: .85rem; color: var(--soft); vertical-align: bottom; }
th[scope=row] { font-weight: 400; }
tr + tr > * { border-top: 1px solid var(--line); }
svg { width: 100%; max-width: 640px; font-size: 13px; fill: var(--soft); }
svg line, svg rect { stroke: var(--line); fill: none; }
svg line[stroke-dasharray], svg circle { stroke: var(--soft); }
"""

_LONGEST, _OPACITY = 400, 0.6
_WIDTH, _HEIGHT, _MARGIN = 640, 400, 56
_WORST, _FEWEST, _WORSENED = 6, 3, 2
_SUSPECTS = 2
"""Of each class."""

_METHOD = (
    "Each object is cut out and pasted on the backgrounds of other pictures, the donors, whose own "
    f"objects were filled in: up to {MOST_DONORS} of its own class and {MOST_DONORS} of the other. "
    f"A mean score is clearly right or wrong if Student's t gives p < {FINAL_LEVEL}, or "
    f"p < {EARLY_LEVEL} at a look after every {LOOKS[0]} donors. Training and unseen pictures "
    f"never lend to each other. The gap uses each picture's first {LOOKS[0]} donors a side; "
    "its interval counts pictures, and allows for donors that they share.",
    "The maps are contribution propagation (Landecker and others, CIDM 2013), summed on the "
    "object, on a narrow rim and on the background. Only the exchanges give a verdict.",
    wording.LIMITS,
)


def verdict_bar(summary: Summary) -> Html:
    """Every picture, by its verdict."""
    parts = (
        tag(
            "span",
            f"{count:,}",
            style="flex: {} 1 0; background: {}; color: {}".format(count, *COLOURS[outcome]),
            title=wording.TITLES[outcome],
        )
        for outcome, count in wording.verdict_counts(summary).items()
        if count
    )
    return tag("div", *parts, class_="bar", role="img", aria_label=wording.headline(summary))


def _verdict_name(outcome: AuditVerdict | None, name: str = "") -> Html:
    swatch = tag("span", class_="swatch", style=f"background: {COLOURS[outcome][0]}")
    return tag("span", swatch, name or wording.TITLES[outcome])


def case_card(name: str, audits: Mapping[str, Audit]) -> Html:
    """One picture under each audit, by its caption, on the backgrounds typical of the first."""
    parts = [tag("h3", name)]
    shown: list[Exchange] = []
    for caption, audit in audits.items():
        case = audit.case(name)
        verdict = tag("b", _verdict_name(case.outcome, f"{caption}{wording.title(case)}. "))
        parts.append(
            tag("p", verdict, f"{wording.case_sentence(case)} {wording.mask_sentence(case)}")
        )
        try:
            closeup = close_up(audit, case, shown)
        except PictureError as error:
            return tag("article", *parts, tag("p", f"The file {error.cause}.", class_="soft"))
        shown = list(closeup.pasted)
        sides = (_side(audit, closeup, own_class) for own_class in (True, False))
        parts.append(tag("div", _outline_and_map(closeup), *sides, class_="case"))
    return tag("article", *parts)


def evidence_plot(cases: Sequence[Case]) -> Html:
    """Object against background evidence, with the line above which a picture is flagged."""
    points = [(c, e.object + e.rim, e.background) for c in cases if (e := c.evidence)]
    values = [0.0, *(value for _, *both in points for value in both)]
    low, high = min(values) - 0.05, max(values) + 0.05
    left, right, top, bottom = _MARGIN, _WIDTH - 24, 8, _HEIGHT - _MARGIN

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
        text(
            "Evidence for the answer, on the object and its rim", (left + right) / 2, _HEIGHT - 14
        ),
        text("Evidence on the background", -bottom / 2, 12, transform="rotate(-90)"),
        *(
            tag(
                "circle",
                tag("title", case.name),
                cx=x(near),
                cy=y(far),
                r=5,
                fill=COLOURS[case.outcome][0],
            )
            for case, near, far in points
        ),
        viewBox=f"0 0 {_WIDTH} {_HEIGHT}",
        role="img",
        aria_label="Object against background evidence",
    )


def _outline_and_map(closeup: Closeup) -> Html:
    rgb, why = in_colour(thumbnail(closeup.picture, _LONGEST)), closeup.why
    answer = _answer(why.label, why.score, bool(closeup.case.correct))
    figures = [tag("figure", image(_outlined(rgb, closeup), "The picture and its outline"), answer)]
    if why.network.layers:
        scale = fitting_scale(layer_maps(why, PIXELS))
        pixels = why.network.input.over_picture(why.pixels, closeup.picture.size)
        colours = Image.fromarray(scale.colours(pixels)[..., :3]).resize(rgb.shape[1::-1])
        mapped = (1 - _OPACITY) * under_map(rgb / 1.0, _OPACITY) + _OPACITY * np.asarray(colours)
        jpeg = _outlined(as_bytes(mapped), closeup)
        figures.append(tag("figure", image(jpeg, "Its map"), _key(scale, closeup)))
    heading = tag("div", f"Untouched ({wording.sign_sentence(why.classes)})", class_="side")
    return tag("div", heading, tag("div", *figures, class_="pair"))


def _outlined(rgb: Bytes, closeup: Closeup) -> bytes:
    from scipy.ndimage import binary_dilation

    if closeup.mask is None:
        return to_jpeg(rgb)
    mask, drawn = resized(closeup.mask, rgb.shape[1], rgb.shape[0]), rgb.copy()
    edge = binary_dilation(mask) & ~mask
    drawn[binary_dilation(edge)], drawn[edge] = 20, 255
    return to_jpeg(drawn)


def _key(scale: ColourScale, closeup: Closeup) -> Html:
    gradient = f"background: linear-gradient(90deg, {', '.join(scale.palette.stops)})"
    ends = (tag("span", name) for name in reversed(closeup.why.classes))
    bar = tag("div", class_="scale", style=gradient)
    return tag("figcaption", bar, tag("div", *ends, class_="ends"))


def _side(audit: Audit, closeup: Closeup, own_class: bool) -> Html:
    shown = [each for each in closeup.pasted if each.own_class == own_class]
    heading = f"On {audit.case(shown[0].donor).sample.label} backgrounds" if shown else ""
    tiles = tag("div", *(_tile(audit, closeup, each) for each in shown), class_="trio")
    return tag("div", tag("div", heading, class_="side"), tiles)


def _tile(audit: Audit, closeup: Closeup, exchange: Exchange) -> Html:
    right = exchange.label == closeup.case.sample.label
    return tag(
        "figure",
        image(to_jpeg(thumbnail(closeup.pasted[exchange], 192)[..., :3]), "The pasted object"),
        image(audit.case(exchange.donor).thumbnail, "The donor"),
        _answer(exchange.label, closeup.score(exchange), right),
        title=exchange.donor,
        class_="calm" if right else "alarm",
    )


def _answer(label: str, score: float, right: bool) -> Html:
    return tag("figcaption", f"{'✓' if right else '✗'}\N{NO-BREAK SPACE}{label} {signed(score)}")


def save_report(
    audit: Audit,
    path: PathLike,
    mending: Mending | None = None,
    progress: OnProgress = ignore_progress,
) -> None:
    """Write the page, with before and after if there is a `mending`. Raises `SaveError`."""
    page = report_html(audit, mending, progress)
    with write_output(path, REPORT) as file:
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
        tag("style", Html(_STYLE)),
    )
    summary, day = summarise(audit, seen), f"{audit.date.day} {audit.date:%B %Y}"
    name = audit.task_name if audit.task.split else audit.model.network.describe()
    subject = f"Background audit of {folder} · {name}{stage} · {day}"
    body = tag(
        "body",
        tag("p", subject, class_="soft"),
        *_finding(summary, audit.task),
        tag("h2", "What to do"),
        tag("ol", *(tag("li", step) for step in wording.advice(audit, mending))),
        *_gap(summary),
        *_by_class(audit, seen),
        *(_mended(mending) if mending else ()),
        *_examples(audit, mending, progress),
        *_suspects(mending.before if mending and mending.after.cases else audit, progress),
        *_plot(audit.ranked(seen)),
        *(() if seen else _training(summarise(audit, seen=True))),
        *_left_out(audit),
        tag("h2", "Model and method"),
        _facts(audit),
        *_inputs(audit),
        *(tag("p", paragraph, class_="soft") for paragraph in _METHOD),
    )
    return f"<!DOCTYPE html>\n<!-- {REPORT.mark} -->\n{tag('html', head, body, lang='en-GB')}\n"


def _finding(summary: Summary, task: Task) -> list[Html]:
    idea = (
        "Does the model answer by the object, or by what lies behind it? To find out, each object "
        "was moved onto other pictures' backgrounds."
    )
    if task.split:  # Of an imported network, nobody here knows.
        idea += f" The model was trained on {'all' if summary.seen else 'none'} of these pictures."
    rows = [
        (_verdict_name(outcome), f"{count:,}", wording.MEANINGS[outcome])
        for outcome, count in wording.verdict_counts(summary).items()
        if outcome or count
    ]
    return [
        tag("h1", wording.finding(summary)),
        tag("p", idea),
        tag("p", tag("b", wording.headline(summary))),
        verdict_bar(summary),
        table(rows, ("Verdict", "Pictures", "The model's answer is")),
    ]


def _gap(summary: Summary) -> list[Html]:
    tiles = (
        (wording.share(summary.right), "right on the untouched pictures"),
        (wording.share(summary.own), "right on own-class backgrounds"),
        (wording.share(summary.other), "right on other-class backgrounds"),
        (wording.gap(summary), "gap between the last two"),
    )
    section = [
        tag("h2", "How much the background matters"),
        tag("div", *(tag("div", tag("b", big), small) for big, small in tiles), class_="tiles"),
        tag("p", f"{wording.gap_sentence(summary)} ", tag("b", wording.chance_sentence(summary))),
    ]
    return [
        *(section if summary.interval else ()),
        tag("p", wording.counts_sentence(summary), class_="soft"),
    ]


def _by_class(audit: Audit, seen: bool) -> list[Html]:
    rows = []
    for label in dict.fromkeys(case.sample.label for case in audit.cases if case.seen == seen):
        part = summarise(audit, seen, label)
        shares = map(wording.share, (part.right, part.own, part.other))
        rows.append(
            (
                label,
                f"{part.pictures:,}",
                verdict_bar(part),
                *shares,
                wording.gap_with_interval(part),
            )
        )
    head = ("Class", "Pictures", "Verdicts", "Right untouched", "On own class", "On other", "Gap")
    return [tag("h2", "By class"), table(rows, head)]


def _which(mending: Mending, audit: Audit) -> str:
    return "mended" if audit.model is mending.model else "original"


def _mended(mending: Mending) -> list[Html]:
    both = summarise(mending.before), summarise(mending.after)
    swatches = {name: _verdict_name(outcome) for outcome, name in wording.TITLES.items()}
    rows = [(swatches.get(name, name), *rest) for name, *rest in wording.comparison(mending)]
    rows.insert(4, ("Verdicts", *map(verdict_bar, both)))
    figures = [table(rows, ("The same unseen pictures", "Before", "After"))]
    note = tag("p", mending.method, class_="soft")
    return [tag("h2", "Before and after mending"), *(figures if both[1].pictures else ()), note]


def _examples(audit: Audit, mending: Mending | None, progress: OnProgress) -> list[Html]:
    """The worst pictures; after mending also some that it harmed, so as not to flatter it."""
    title, audits, harmed = "The most telling pictures", {"": audit}, []
    if mending and mending.after.cases:
        title += ", before and after mending"
        audit, audits = mending.before, {"Before: ": mending.before, "After: ": mending.after}
        failing = (case.name for case in mending.after.ranked() if case.outcome != "passes")
        harmed = [name for name in failing if audit.case(name).outcome == "passes"][:_WORSENED]
    ranked = [case for case in audit.ranked(audit.leads_with_seen) if case.mask][:_WORST]
    worst = [c.name for n, c in enumerate(ranked) if n < _FEWEST or c.outcome != "passes"]
    names = list(dict.fromkeys(worst + harmed))
    note = (
        "Of each kind of background, three typical ones are shown, with the model's answer "
        "beneath. The picture that lent the background is in the corner."
    )
    note += " Pictures that mending made worse come last." * bool(harmed)
    cards = [
        case_card(n, audits) for n in tracked(names, "Writing the report", len(names), progress)
    ]
    return [tag("h2", title), tag("p", note, class_="soft"), *cards] if cards else []


def _suspects(audit: Audit, progress: OnProgress) -> list[Html]:
    """Only where the background matters: every model has some pattern that strays onto it."""
    summary = summarise(audit, audit.leads_with_seen)
    if not (wording.relies(summary) or wording.swayed(summary)):
        return []
    try:
        found = find_suspects(audit, summary.seen, progress)
    except (DatasetError, UsageError):  # The pictures have gone, or the network can only score.
        return []
    cards = [_suspect_card(audit, each) for own in found.values() for each in own[:_SUSPECTS]]
    note = (
        "Each row is one thing outside the objects that speaks for a class, cut from the pictures "
        "that show it most. It is a lead, not a proof."
    )
    return [tag("h2", "Suspect patterns"), tag("p", note, class_="soft"), *cards] if cards else []


def _suspect_card(audit: Audit, suspect: Suspect) -> Html:
    members = counted(len(suspect.features), audit.model.network.feature_noun)
    (before, after), label = suspect.right, suspect.label
    facts = (
        f"{members}, {percent(suspect.outside)} outside the objects, in "
        f"{counted(len(suspect.pictures), 'picture')}. Without it, {wording.of(after)} {label} "
        f"pictures are right, against {before.count:,} with it."
    )
    crops = (image(to_jpeg(crop.pixels), crop.sample.name) for crop in suspect.crops)
    heading = tag("h3", f"{percent(suspect.share)} of the evidence for {label}")
    return tag("article", heading, tag("p", facts), tag("div", *crops, class_="crops"))


def _plot(cases: list[Case]) -> list[Html]:
    if not any(case.evidence for case in cases):
        return []
    key = (
        "A point for each picture, in the colour of its verdict. Above the dashed line its map "
        "puts more on the background than on the object, and it is flagged."
    )
    return [tag("h2", "Where the evidence lies"), tag("p", key), evidence_plot(cases)]


def _training(summary: Summary) -> list[Html]:
    lines = tag("p", f"{wording.headline(summary)} {wording.gap_sentence(summary)}")
    return [tag("h2", "The training pictures, counted apart"), lines] if summary.pictures else []


def _left_out(audit: Audit) -> list[Html]:
    """Paths are cut back to names: the page is for people on other computers."""
    names: dict[str, list[str]] = {}
    for case in audit.cases:
        if case.reason:
            reason = case.reason.replace(str(case.sample.path), case.name)
            if plan := audit.masks.plan:
                reason = reason.replace(str(plan.source), plan.source.name)
            names.setdefault(reason, []).append(case.name)
    rows = [(reason, ", ".join(each)) for reason, each in names.items()]
    return [tag("h2", "Pictures without a verdict"), table(rows)] if rows else []


def _inputs(audit: Audit) -> list[Html]:
    notes, plan = input_notes(audit), audit.masks.plan
    if plan:  # As in `_left_out`.
        notes = [note.replace(str(plan.source), plan.source.name) for note in notes]
    return [tag("p", " ".join(notes))] if notes else []


def _facts(audit: Audit) -> Html:
    task, network = audit.task, audit.model.network
    bias = "with" if task.has_bias else "without"
    rejected = ", ".join(sorted(audit.rejected)) or "none"
    return table(
        [
            ("Model", f"{network.describe()} ({network.fingerprint[:12]}), {bias} a bias"),
            ("Task", f"{task.name} (classes: {listed(task.classes, 20)})"),
            *([("Folders", " ".join(audit.match_notes))] if audit.match_notes else []),
            ("Trained on", f"{task.source or 'not recorded'}; seed {task.seed}"),
            ("Seed of the audit", str(audit.seed)),
            ("Donors rejected", rejected),
        ]
    )
