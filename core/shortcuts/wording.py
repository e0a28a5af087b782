"""Findings in plain words, the same in the window, the report and the command line."""

from core.base.text import counted, percent, signed
from core.shortcuts.calls import Call, Decision
from core.shortcuts.findings import Finding, Reliance, Shortcuts
from core.shortcuts.intervention import Kind

VERDICTS: dict[Reliance, str] = {
    "relied_on": "The model relies on it",
    "cannot_tell": "Cannot tell",
    "not_relied_on": "The model does not rely on it",
}
DECISIONS: dict[Decision, str] = {
    "should_not_matter": "Shouldn't matter",
    "part_of_object": "Part of the object",
}
_KINDS: dict[Kind, str] = {
    "mark": "marks (logos, stamps, watermarks, frames)",
    "look": "looks (colour, brightness, contrast, sharpness)",
    "background": "backgrounds",
}


def title(finding: Finding, call: Call | None = None) -> str:
    """The user's name for it, or else what it is."""
    return call.name if call and call.name else finding.intervention.name


def where(finding: Finding) -> str:
    """Such as "in 59 of 63 schooner pictures, and no ketch"."""
    own, others = finding.counts[finding.label], _others(finding)
    pictures = counted(own.total, f"{finding.label} picture")
    if finding.kind == "background":
        return f"behind the objects of {pictures}"
    rest = [tally for label, tally in finding.counts.items() if label != finding.label]
    count, total = sum(each.count for each in rest), sum(each.total for each in rest)
    elsewhere = f"{count:,} of {counted(total, f'{others} picture')}" if count else f"no {others}"
    return f"in {own.count:,} of {pictures}{f', and {elsewhere}' * bool(total)}"


def proof_sentence(finding: Finding) -> str:
    """Such as "Adding it turns 11 of 24 ketch pictures into schooner."."""
    added, removed = finding.experiment.added, finding.experiment.removed
    label, others, ground = finding.label, _others(finding), finding.kind == "background"
    if not finding.tried:
        return "No picture could be edited to test it."
    if (spoiled := finding.experiment.spoiled) > max(finding.flips, 1):
        pictures = counted(finding.tried, "picture")
        return f"It spoils the answer for {spoiled} of {pictures}, but not in favour of {label}."
    if added.total and (added.count or not removed.count):
        doing = "Putting them behind other objects" if ground else "Adding it"
        pictures = counted(added.total, f"{others} picture")
        return f"{doing} turns {added.count or 'none'} of {pictures} into {label}."
    doing = "Exchanging them" if ground else "Taking it away"
    pictures = counted(removed.total, f"{label} picture")
    return f"{doing} changes the answer for {removed.count or 'none'} of {pictures}."


def verdict_sentence(finding: Finding) -> str:
    """The reason for the verdict, to follow `VERDICTS[finding.verdict]`."""
    result = finding.experiment
    if result.interval is None:
        return "There are too few pictures to test it on."
    if result.distance <= 0:
        return "The model gives every picture the same score."
    share = result.effect / result.distance
    size = f"{percent(share)} of the way" if share < 1 else "all the way"
    moves = f"It moves the score {size} from {_others(finding, 'another class')} to {finding.label}"
    if result.verdict == "relied_on":
        return f"{moves}."
    if result.verdict == "not_relied_on":
        return f"It moves the score under a tenth of the way to {finding.label}, if at all."
    if finding.intervention.doubt:
        return "The objects' outlines are too rough to tell. Get the outline model, or give masks."
    more = f" About {result.more_needed:,} more would settle it." * bool(result.more_needed)
    return f"On {counted(finding.tried, 'picture')} it may or may not be enough to matter.{more}"


def effect_words(finding: Finding) -> str:
    """For those who want the figure."""
    if finding.effect_interval is None:
        return "–"
    low, high = map(signed, finding.effect_interval)
    return f"{signed(finding.effect)} ({low} to {high})"


def headline(shortcuts: Shortcuts) -> str:
    relied = sum(finding.verdict == "relied_on" for finding in shortcuts)
    findings = counted(len(shortcuts.findings), "finding")
    so_far = "" if shortcuts.complete else " so far"
    if shortcuts.findings:
        proved = f"the model relies on {relied:,}" if relied else "none is shown to be relied on"
        return f"{findings}{so_far}: {proved}."
    told = shortcuts.searched or not shortcuts.complete
    return f"No shortcut was found{so_far}." if told else "Nothing could be told."


def scope(shortcuts: Shortcuts) -> list[str]:
    """What was looked for, and what could not be told."""
    kinds = [words for kind, words in _KINDS.items() if kind in shortcuts.searched]
    pictures = counted(len(shortcuts.samples), "picture")
    classes = counted(len(shortcuts.classes), "class", "classes")
    looked = f"Looked for {_joined(kinds)} in {pictures} of {classes}."
    lines = [f"{looked} A shortcut of another kind would not show."] if kinds else []
    left = [words for kind, words in _KINDS.items() if kind not in shortcuts.searched]
    if left and not shortcuts.complete:
        lines.append(f"The search for {_joined(left)} has not ended.")
    if not shortcuts.complete and shortcuts.findings:
        lines.append("So far the counts are of a sample of the pictures.")
    return [*lines, *shortcuts.untold]


def _others(finding: Finding, many: str = "other") -> str:
    others = [label for label in finding.counts if label != finding.label]
    return others[0] if len(others) == 1 else many


def _joined(words: list[str]) -> str:
    return " and ".join(filter(None, (", ".join(words[:-1]), *words[-1:])))
