"""The words for models, verdicts and colours, the same in every panel and figure."""

from core.base.text import signed
from core.model.explanation import Explanation
from core.model.task import verdict_word
from explorer.state.explained import ExplainedPicture
from explorer.state.model_selection import ModelSelection

CLEAR_ZERO = "Clear Where There Is No Evidence"


def model_words(model_selection: ModelSelection) -> str:
    words, model = model_selection.name, model_selection.whole_model
    if len(model.tasks) > 1:
        words += f", {model_selection.task.name}"
    off = len(model_selection.switched_off)
    return f"{words}, {off:,} of the {model.network.feature_noun}s off" if off else words


def verdict_words(explained: ExplainedPicture) -> str:
    return f"{verdict_word(explained.why.verdict)} {signed(explained.why.score)}"


def colour_words(classes: tuple[str, str], palette: str, clear_zero: bool) -> str:
    nothing = "No colour" if clear_zero else "Green" if palette == "paper" else "White"
    return f"Red is evidence for {classes[0]}, and blue for {classes[1]}. {nothing} means none."


def short_pair(why: Explanation) -> tuple[str, str]:
    """(red, blue), without any list of synonyms."""
    return why.task.short_name(why.classes[0]), why.task.short_name(why.classes[1])
