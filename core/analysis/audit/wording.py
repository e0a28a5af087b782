"""An audit in plain words, the same in the window, the report and the command line."""

from core.analysis.audit.cases import Case, Status, Summary, Tally, summarise
from core.analysis.audit.mending import Mending
from core.base.text import counted, percent, signed

STATUS_TITLES: dict[Status, str] = {
    "driven": "Background-driven",
    "fragile": "Fragile",
    "sound": "Passes",
    "wrong": "Wrong answer",
    "unproven": "No verdict",
    "no mask": "No mask",
    "failed": "Bad file",
}
LIMITS = (
    "A verdict shows that the answer follows the background when this object is pasted on these "
    "donors. Pasting leaves edges, and an outline may miss part of the object, so look at the "
    "outline and the donors before you believe it."
)


def headline(summary: Summary) -> str:
    driven = summary.driven
    if not driven.total:
        return _why_no_verdict(summary)
    answers = counted(driven.total, "right answer")
    if not driven.count:
        return f"0 of {answers} rest on the background."
    return f"{driven.count:,} of {answers} rest{'s' * (driven.count == 1)} on the background."


def gap_sentence(summary: Summary) -> str:
    if summary.gap is None:
        return ""
    return (
        f"With backgrounds exchanged, the model is right {share(summary.own)} of the time on those "
        f"of the object's own class ({of(summary.own)}) and {share(summary.other)} on the other "
        f"class's ({of(summary.other)}): a gap of {gap(summary)} ({interval(summary)})."
    )


def scope(summary: Summary) -> str:
    return counted(summary.pictures, f"{'training' if summary.seen else 'unseen'} picture")


def caveats(summary: Summary) -> list[str]:
    """What the counts leave out."""
    notes = (
        (summary.without_mask, f"{summary.without_mask:,} without a mask"),
        (summary.without_donors, f"{summary.without_donors:,} with too few donors for a verdict"),
        (summary.failed, counted(summary.failed, "bad file")),
        (summary.rejected, f"{counted(summary.rejected, 'donor')} rejected"),
    )
    return [text for count, text in notes if count]


def counts_sentence(summary: Summary) -> str:
    parts = [f"{summary.right.count:,} right", f"{summary.flagged.count:,} flagged by the map"]
    return f"{scope(summary)}: {', '.join(parts + caveats(summary))}."


def case_sentence(case: Case) -> str:
    own, other, truth = case.mean_margin(True), case.mean_margin(False), case.sample.label
    if case.status == "wrong":
        return f"The model says {case.rival}, which is wrong, so there is no right answer to test."
    if own is None or other is None:
        return case.reason
    if case.background_driven:
        return f"The answer is right, but on {case.rival} backgrounds it turns to {case.rival}."
    if own > 0:
        return f"The answer stays {truth} on the backgrounds of both classes."
    if other > 0:
        return f"The answer is lost on other {truth} backgrounds, yet not on {case.rival} ones."
    return "The answer is lost on both kinds of background, so their class is not what decides."


def flag_sentence(case: Case) -> str:
    if not case.flagged:
        return "Not flagged: object and rim outweigh the background." if case.evidence else ""
    if case.status == "sound":
        return "Flagged, but a false alarm: either class's background gives the same answer."
    return "Flagged: the background outweighs object and rim. A flag alone proves nothing."


def comparison(mending: Mending) -> list[tuple[str, str, str]]:
    """(measure, before, after), on the unseen pictures."""
    both = summarise(mending.before), summarise(mending.after)
    rows = {
        "Right on the untouched pictures": [_both(each.right) for each in both],
        "Right on own-class backgrounds": [_both(each.own) for each in both],
        "Right on other-class backgrounds": [_both(each.other) for each in both],
        "Background gap": [
            f"{gap(each)} ({interval(each)})" if each.interval else "–" for each in both
        ],
        "Right answers that rest on the background": [of(each.driven) for each in both],
    }
    return [(measure, before, after) for measure, (before, after) in rows.items()]


def mending_sentence(mending: Mending) -> str:
    return (
        f"Refitted on {counted(mending.trained_on, 'training picture')}, {mending.exchanged:,} of "
        "them also on exchanged backgrounds. No held-out picture was trained on."
    )


def of(tally: Tally) -> str:
    return f"{tally.count:,} of {tally.total:,}" if tally.total else "–"


def share(tally: Tally) -> str:
    return "–" if tally.share is None else percent(tally.share)


def gap(summary: Summary) -> str:
    if summary.gap is None:
        return "–"
    text = _points(summary.gap)
    return f"{text} point{'s' * (text.lstrip('−') != '1')}"


def interval(summary: Summary) -> str:
    if summary.interval is None:
        return ""
    return f"95% interval {_points(summary.interval[0])} to {_points(summary.interval[1])}"


def _points(fraction: float) -> str:
    return signed(100 * fraction, 0).lstrip("+")


def _both(tally: Tally) -> str:
    return f"{share(tally)} ({of(tally)})" if tally.total else "–"


def _why_no_verdict(summary: Summary) -> str:
    if not summary.right.total:
        return "No verdict: there is no picture that can be read."
    if not summary.flagged.total:
        return "No verdict: no picture has a mask yet."
    if not summary.own.total:
        return "No verdict: too few pictures can lend their backgrounds."
    return "No verdict: the model gets none of the tested pictures right."
