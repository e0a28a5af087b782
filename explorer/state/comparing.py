"""Two explanations side by side: what they can share, and what each one's caption says."""

from core.phrases import signed, verdict_word
from explorer.state.choice import Choice
from explorer.state.shown import Shown


def knows_pair(choice: Choice, classes: tuple[str, str]) -> bool:
    return set(classes) <= set(choice.task.classes)


def model_words(choice: Choice) -> str:
    words = choice.name
    if len(choice.whole_model.tasks) > 1:
        words += f", {choice.task.name}"
    off = len(choice.switched_off)
    return f"{words}, {off:,} of the kernels off" if off else words


def verdict_words(shown: Shown) -> str:
    return f"{verdict_word(shown.why.verdict)} {signed(shown.why.score)}"


def pair_warning(pinned: Shown, current: Shown) -> str:
    """Empty where red and blue mean the same on both sides."""
    if knows_pair(pinned.question.choice, current.why.classes):
        return ""
    red, blue = pinned.why.classes
    return (
        f"The pinned model cannot weigh {' against '.join(current.why.classes)}. "
        f"On its side red means {red} and blue means {blue}, whatever the legend says."
    )
