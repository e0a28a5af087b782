"""An audit in plain words, the same in the window, the report and the command line."""

from collections import Counter

from core.base.text import counted, percent, signed
from core.imaging.identity import found_in
from core.shortcuts.audit.cases import Audit, Case, Summary, summarise
from core.shortcuts.audit.mending import Mending
from core.shortcuts.audit.verdicts import AuditVerdict
from core.shortcuts.study import Tally

TITLES: dict[AuditVerdict | None, str] = {
    "background_driven": "Background-driven",
    "misled": "Misled",
    "fragile": "Fragile",
    "borderline": "Borderline",
    "wrong": "Wrong",
    "passes": "Background-proof",
    None: "No verdict",
}
MEANINGS: dict[AuditVerdict | None, str] = {
    "background_driven": "Right, but on the other class's backgrounds clearly wrong on average.",
    "misled": "Wrong, but on other backgrounds clearly right on average: its own is to blame.",
    "fragile": "Right, but even on its own class's backgrounds clearly wrong on average.",
    "borderline": "Right, but on exchanged backgrounds too close to call.",
    "wrong": "Wrong, and other backgrounds do not clearly put it right.",
    "passes": "Right, and clearly so on both classes' backgrounds. Nothing else was tested.",
    None: "Not tested, for lack of a mask, of donors or of a readable file.",
}
LIMITS = (
    "A verdict shows only whether the answer follows the background when this object is pasted on "
    "these donors: a mark within the outline, or the picture's look, may still decide it. Pasting "
    "leaves edges, and an outline may miss part of the object, so look at both."
)
_MASKS = {
    "drawn": "drawn",
    "file": "from files",
    "automatic": "automatic",
    "rough": "automatic but rough (found without the outline model)",
}
_NOTABLE_GAP, _STRONG_GAP = 0.2, 0.5


def title(case: Case) -> str:
    """Its verdict, or what stands in the way of one."""
    if case.failed:
        return "Bad file"
    return "No mask" if case.mask is None else TITLES[case.outcome]


def count_word(outcome: AuditVerdict | None) -> str:
    """What follows a count of pictures."""
    return TITLES[outcome].lower() if outcome else "without a verdict"


def headline(summary: Summary) -> str:
    """Accounts for every picture, so that one which moves to another bad verdict stays in sight."""
    if summary.outcomes[None] == summary.pictures:
        return _why_no_verdict(summary)
    parts = (
        f"{count:,} {count_word(outcome)}"
        for outcome, count in summary.outcomes.items()
        if count or outcome in ("background_driven", "passes")
    )
    return f"{counted(summary.pictures, 'picture')}: {', '.join(parts)}."


def relies(summary: Summary) -> bool:
    """Whether the gap is clearly above zero."""
    return summary.interval is not None and summary.interval[0] > 0


def finding(summary: Summary) -> str:
    """The answer to the audit's question, in one sentence."""
    if summary.gap is None or summary.interval is None:
        return _why_no_verdict(summary)
    if relies(summary):
        strong = summary.interval[0] >= _STRONG_GAP
        return f"The background {'decides' if strong else 'sways'} the model's answers."
    if swayed := summary.outcomes["background_driven"] + summary.outcomes["misled"]:
        answers = counted(swayed, "answer")
        return f"The background decides {answers}, but no general reliance on it shows."
    if _is_inconclusive(summary):
        return "No reliance on the background shows, but the pictures are too few to rule it out."
    return "The model shows no reliance on the background."


def chance_sentence(summary: Summary) -> str:
    if summary.interval is None:
        return ""
    low, high = summary.interval
    if low <= 0 <= high:
        return "The gap could be chance: its interval includes zero."
    return "The gap is unlikely to be chance: its interval excludes zero."


def advice(audit: Audit, mending: Mending | None) -> list[str]:
    """What to do about the finding, the most pressing first."""
    seen = audit.leads_with_seen
    summary, steps = summarise(audit, seen), []
    if relies(summary):
        steps.append(
            f"Do not count on its {share(summary.right)} accuracy in new surroundings: on the "
            f"other class's backgrounds it is right {share(summary.other)} of the time."
        )
    if mending:
        steps.append(mending.judgement.sentence)
    elif relies(summary):
        steps.append(
            "Mend the model by training it with exchanged backgrounds, and audit it again."
        )
    failures = Counter(
        (case.sample.label, case.rival)
        for case in audit.ranked(seen)
        if case.outcome in ("background_driven", "misled")
    )
    if failures:
        steps.append(
            "Search for shortcuts: a mark in the backgrounds would give these verdicts too."
        )
    for (label, rival), _ in failures.most_common(2):
        steps.append(
            f"Collect training pictures of “{label}” in surroundings typical of “{rival}”"
            ", if it is the scenery that the model goes by."
        )
    automatic = audit.masks.automatic
    if summary.without_mask and not automatic:
        steps.append(f"Outline {counted(summary.without_mask, 'picture')} that had no mask.")
    reviews = automatic.reviews if automatic else {}
    outlined = (case for case in audit.ranked(seen) if case.automatic and case.mask)
    if unchecked := sum(not found_in(reviews, case) for case in outlined):
        outlines = counted(unchecked, "automatic outline")
        steps.append(f"Review the least certain of the {outlines} that nobody has checked.")
    if seen:
        steps.append("Audit pictures that the model was not trained on: they may fare worse.")
    elif summary.without_donors or (not relies(summary) and _is_inconclusive(summary)):
        steps.append("Audit more pictures of each class, for a firmer answer.")
    return steps or ["Nothing needs doing about backgrounds. Only they were tested here."]


def gap_sentence(summary: Summary) -> str:
    if summary.gap is None:
        return ""
    return (
        f"With backgrounds exchanged, the model is right {share(summary.own)} of the time on those "
        f"of the object's own class ({of(summary.own)}) and {share(summary.other)} on the other "
        f"class's ({of(summary.other)}): a gap of {gap_with_interval(summary)}."
    )


def scope(summary: Summary) -> str:
    return counted(summary.pictures, f"{'training' if summary.seen else 'unseen'} picture")


def counts_sentence(summary: Summary) -> str:
    """With what the verdicts leave out, and where the masks came from."""
    maskless = summary.without_mask - summary.without_object
    caveats = (
        (summary.flagged.total, f"{summary.flagged.count:,} flagged by the map"),
        (maskless, f"{maskless:,} without a mask"),
        (summary.without_object, f"{summary.without_object:,} with no clear object"),
        (summary.without_donors, f"{summary.without_donors:,} with too few donors for a verdict"),
        (summary.failed, counted(summary.failed, "bad file")),
        (summary.rejected, f"{counted(summary.rejected, 'donor')} rejected"),
    )
    parts = [f"{summary.right.count:,} right", *(text for count, text in caveats if count)]
    masks = [f"{summary.masks[k]:,} {words}" for k, words in _MASKS.items() if k in summary.masks]
    sentence = f"{scope(summary)}: {', '.join(parts)}."
    return f"{sentence} Masks: {', '.join(masks)}." if masks else sentence


def mask_sentence(case: Case) -> str:
    """Where the mask behind a verdict came from."""
    source = f"the file {case.mask_source}" if case.mask_kind == "file" else case.mask_source
    return " ".join(f"{x}." for x in (f"Mask: {source}", *case.mask_notes)) if case.mask else ""


def case_sentence(case: Case) -> str:
    if case.outcome is None:
        return case.reason
    other, own = (of(case.wrong_on(own_class)) for own_class in (False, True))
    return (
        f"Wrong on {other} {case.rival} backgrounds, and on {own} {case.sample.label} backgrounds."
    )


def sign_sentence(classes: tuple[str, str]) -> str:
    return f"+ is for {classes[0]}, − for {classes[1]}"


def flag_sentence(case: Case) -> str:
    if not case.flagged:
        return "Not flagged: object and rim outweigh the background." if case.evidence else ""
    if case.outcome == "passes":
        return "Flagged, yet either class's backgrounds give the same answer. No mark was tested."
    return "Flagged: the background outweighs object and rim. A flag alone proves nothing."


def comparison(mending: Mending) -> list[tuple[str, str, str]]:
    """(measure, before, after), on the unseen pictures."""
    both = summarise(mending.before), summarise(mending.after)
    rows = {
        "Right on the untouched pictures": [_both(each.right) for each in both],
        "Right on own-class backgrounds": [_both(each.own) for each in both],
        "Right on other-class backgrounds": [_both(each.other) for each in both],
        "Background gap": [gap_with_interval(each) for each in both],
    }
    for outcome, name in TITLES.items():
        counts = [each.outcomes[outcome] for each in both]
        if outcome or any(counts):
            rows[name] = [f"{count:,}" for count in counts]
    return [(measure, before, after) for measure, (before, after) in rows.items()]


def of(tally: Tally) -> str:
    return f"{tally.count:,} of {tally.total:,}" if tally.total else "–"


def share(tally: Tally) -> str:
    return "–" if tally.share is None else percent(tally.share)


def gap(summary: Summary) -> str:
    if summary.gap is None:
        return "–"
    text = _points(summary.gap)
    return f"{text} point{'s' * (text.lstrip('−') != '1')}"


def gap_with_interval(summary: Summary) -> str:
    if summary.interval is None:
        return "–"
    low, high = map(_points, summary.interval)
    return f"{gap(summary)} (95% interval {low} to {high})"


def _points(fraction: float) -> str:
    return signed(100 * fraction, 0).lstrip("+")


def _both(tally: Tally) -> str:
    return f"{share(tally)} ({of(tally)})" if tally.total else "–"


def _why_no_verdict(summary: Summary) -> str:
    if not summary.right.total:
        return "No verdict: there is no picture that can be read."
    if summary.without_object and not summary.without_donors:
        return "No verdict: no picture has a mask or a clear object."
    if not summary.without_donors:
        return "No verdict: no picture has a mask yet."
    return "No verdict: too few pictures can lend their backgrounds."


def _is_inconclusive(summary: Summary) -> bool:
    return summary.interval is not None and summary.interval[1] > _NOTABLE_GAP
