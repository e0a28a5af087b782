"""A training's result in plain words, the same in the window, a notebook and the command line."""

from core.base.text import percent
from core.data.label_edits import edits_note
from core.training.classifier import PAPER_C
from core.training.pipeline import TrainingResult

_NOTABLE_GAP = 0.1


def gap_sentence(result: TrainingResult) -> str:
    """Empty unless it does much better on its training pictures than on the held-out ones."""
    trained, held_out = result.training_accuracy, result.accuracy
    if trained is None or held_out is None or trained - held_out <= _NOTABLE_GAP:
        return ""
    learned = f"It has learned its training pictures ({percent(trained)})"
    return f"{learned} better than the classes ({percent(held_out)})."


def remedies_sentence(result: TrainingResult) -> str:
    """Empty for the paper's way of training."""
    options = result.options
    parts = ["Each picture was also mirrored."] * options.mirrored
    if options.regularise or result.svm_c != PAPER_C:
        parts.append(f"Cross-validation chose C = {result.svm_c:g}.")
    return " ".join(parts)


def edits_sentence(result: TrainingResult) -> str:
    """Empty if no edit applied."""
    if not result.edited:
        return ""
    sentence = edits_note([each.label for each in result.edited], result.unknown_labels)
    if held_out := sum(each.held_out for each in result.edited):
        sentence += f" With {held_out:,} of them held out, the accuracy may be flattered."
    return sentence
