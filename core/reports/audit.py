"""An audit's report: one HTML page with no script."""

from collections.abc import Iterator, Mapping

from core.base.arrays import Bytes
from core.base.errors import PathLike, PictureError
from core.base.geometry import Region
from core.base.progress import OnProgress, ignore_progress, tracked
from core.imaging.pictures import in_colour, thumbnail, to_jpeg
from core.masks.mask import resized
from core.model.maps import fitting_scale, layer_maps
from core.model.network import PIXELS
from core.reports.pages import render, save_page
from core.shortcuts.audit import verdicts, wording
from core.shortcuts.audit.cases import Audit, Exchange, summarise
from core.shortcuts.audit.closeups import Closeup, close_up
from core.shortcuts.audit.mending import Mending

COLOURS: dict[verdicts.AuditVerdict | None, tuple[str, str]] = {
    "background_driven": ("#f09a1a", "#000"),
    "misled": ("#a85a00", "#fff"),
    "fragile": ("#f3d98b", "#000"),
    "borderline": ("#c3b5ee", "#000"),
    "wrong": ("#5f6673", "#fff"),
    "passes": ("#7452dc", "#fff"),
    None: ("#cfd2d9", "#000"),
}
"""For each verdict, a fill and text on it. Red, blue and green are left to mean evidence."""

_LONGEST, _PASTED, _OPACITY = 400, 192, 0.6
_WORST, _FEWEST, _WORSENED = 6, 3, 2


def save_report(
    audit: Audit,
    path: PathLike,
    mending: Mending | None = None,
    progress: OnProgress = ignore_progress,
) -> None:
    """Write the page, with before and after if there is a `mending`. Raises `SaveError`."""
    save_page(report_html(audit, mending, progress), path)


def report_html(
    audit: Audit, mending: Mending | None = None, progress: OnProgress = ignore_progress
) -> str:
    seen = audit.leads_with_seen
    summary = summarise(audit, seen)
    labels = dict.fromkeys(case.sample.label for case in audit.cases if case.seen == seen)
    return render(
        "audit.html",
        wording=wording,
        rule=verdicts,
        colours=COLOURS,
        result=audit,
        summary=summary,
        headline=wording.finding(summary),
        advice=wording.advice(audit, mending),
        by_class={label: summarise(audit, seen, label) for label in labels},
        mending=mending,
        examples=_examples(audit, mending, progress),
        training=summarise(audit, seen=True),
        left_out=[(case.name, case.reason) for case in audit.cases if case.reason],
    )


def _examples(audit: Audit, mending: Mending | None, progress: OnProgress) -> dict[str, object]:
    """The worst pictures; after mending also some that it harmed, so as not to flatter it."""
    audits, harmed = {"": audit}, []
    if mending and mending.after.cases:
        audit, audits = mending.before, {"Before: ": mending.before, "After: ": mending.after}
        failing = (case.name for case in mending.after.ranked() if case.outcome != "passes")
        harmed = [name for name in failing if audit.case(name).outcome == "passes"][:_WORSENED]
    ranked = [case for case in audit.ranked(audit.leads_with_seen) if case.mask][:_WORST]
    worst = [c.name for n, c in enumerate(ranked) if n < _FEWEST or c.outcome != "passes"]
    names = list(dict.fromkeys(worst + harmed))
    return {
        name: list(_stages(name, audits))
        for name in tracked(names, "Writing the report", len(names), progress)
    }


def _stages(name: str, audits: Mapping[str, Audit]) -> Iterator[tuple[str, Audit, object]]:
    """One picture under each audit, by its caption, on the backgrounds typical of the first."""
    like: list[Exchange] = []
    for caption, audit in audits.items():
        try:
            closeup = close_up(audit, audit.case(name), like)
        except PictureError as error:
            yield caption, audit, error.cause
            return
        like = list(closeup.pasted)
        yield caption, audit, _shown(closeup)


def _shown(closeup: Closeup) -> dict[str, object]:
    """With its pictures as JPEGs, and the colours of the map's scale."""
    rgb, why = in_colour(thumbnail(closeup.picture, _LONGEST)), closeup.why
    pasted = {key: to_jpeg(thumbnail(x, _PASTED)[..., :3]) for key, x in closeup.pasted.items()}
    shown = {"closeup": closeup, "outlined": _outlined(rgb, closeup), "pasted": pasted}
    if not why.network.layers:
        return shown
    scale = fitting_scale(maps := layer_maps(why, PIXELS))
    mapped = maps[0].over(closeup.picture.rgba, scale, _OPACITY, Region(), max(rgb.shape[:2]))
    return shown | {"mapped": _outlined(mapped, closeup), "stops": scale.palette.stops}


def _outlined(rgb: Bytes, closeup: Closeup) -> bytes:
    from scipy.ndimage import binary_dilation

    if closeup.mask is None:
        return to_jpeg(rgb)
    mask, drawn = resized(closeup.mask, rgb.shape[1], rgb.shape[0]), rgb.copy()
    edge = binary_dilation(mask) & ~mask
    drawn[binary_dilation(edge)], drawn[edge] = 20, 255
    return to_jpeg(drawn)
