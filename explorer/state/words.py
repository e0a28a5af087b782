"""The words for models, verdicts, colours and comparisons, the same in every panel and figure."""

from core.base.text import signed
from core.model.explanation import Explanation
from core.model.task import Verdict
from explorer.state.explained import ExplainedPicture
from explorer.state.model_selection import ModelSelection
from explorer.state.view import IMAGE, counterpart


def model_words(model_selection: ModelSelection) -> str:
    words, model = model_selection.name, model_selection.whole_model
    if len(model.tasks) > 1:
        words += f", {model_selection.task.name}"
    off = len(model_selection.switched_off)
    return f"{words}, {off:,} of the {model.network.feature_noun}s off" if off else words


def shown_verdict(why: Explanation) -> Verdict:
    """Of a multi-label model: whether it finds the label that is being explained."""
    return why.verdict.about(why.classes[0])


def verdict_name(verdict: Verdict) -> str:
    return f"undecided, {verdict.label} ahead" if verdict.undecided else verdict.label


def verdict_words(explained: ExplainedPicture) -> str:
    return f"{verdict_name(shown_verdict(explained.why))} {signed(explained.why.score)}"


def colour_words(classes: tuple[str, str], palette: str, clear_zero: bool) -> str:
    nothing = "" if clear_zero else f" {'Green' if palette == 'paper' else 'White'} means none."
    return f"Red is evidence for {classes[0]}, and blue for {classes[1]}.{nothing}"


def short_pair(why: Explanation) -> tuple[str, str]:
    """(red, blue), without any list of synonyms."""
    return why.task.short_name(why.classes[0]), why.task.short_name(why.classes[1])


def missed_words(explained: ExplainedPicture) -> str:
    """The colours of a map of what would be missed."""
    red, blue = short_pair(explained.why)
    colours = f"Blur red and {red} loses; blur blue and {blue} does."
    if not explained.measured:
        return f"{colours} Foretold from one pass."
    return f"{colours} It does not add up to the score."


def new_colour_words(former: tuple[str, str], why: Explanation) -> str:
    before = (why.task.short_name(name) if name in why.task.classes else name for name in former)
    return " ".join(
        f"{colour} still means {new}." if new == old else f"{colour} now means {new}, not {old}."
        for colour, old, new in zip(("Red", "Blue"), before, short_pair(why), strict=True)
    )


def knows_pair(model_selection: ModelSelection, classes: tuple[str, str]) -> bool:
    task = model_selection.task
    return classes[0] in task.classes and classes[1] in task.about(classes[0]).classes


def pair_warning(pinned: ExplainedPicture, current: ExplainedPicture) -> str:
    """Empty where red and blue mean the same on both sides."""
    if knows_pair(pinned.request.model_selection, current.why.classes):
        return ""
    red, blue = pinned.why.classes
    return (
        f"The pinned model cannot weigh {' against '.join(current.why.classes)}. "
        f"On its side red means {red} and blue means {blue}, whatever the legend says."
    )


def view_warning(pinned: ExplainedPicture, current: ExplainedPicture) -> str:
    """Empty where the pinned side's network offers the same map."""
    own, other = pinned.request.view, current.request.view
    if own != counterpart(other, pinned.why.network) or other.layer == IMAGE:
        return ""
    if own.layer != other.layer:
        return "The pinned model's network has no such map."
    used = "the measured map" if own.measured else f"the {own.rule} rule"
    return f"The pinned side uses {used}." if own.rule != other.rule else ""
