"""What the commands that train share: options, the report, and saving without losing the work."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from core.base.errors import SaveError
from explorer.cli import _common as cli

if TYPE_CHECKING:
    from core.model.model import Model
    from core.training.pipeline import TrainingResult

_UNEQUAL = 1.5


def add_classes_option(parser: argparse.ArgumentParser) -> None:
    text = "the class folders to use, the red one first (default: all, in sorted order)"
    parser.add_argument("--classes", nargs="+", metavar="CLASS", help=text)


def add_kernels_option(parser: argparse.ArgumentParser) -> None:
    text = "S2 kernels to imprint (default: 1000)"
    parser.add_argument("--kernels", type=cli.at_least(1), default=1000, metavar="N", help=text)


def add_bias_option(parser: argparse.ArgumentParser) -> None:
    text = "give the classifier a bias: a part of the score that belongs to no pixel"
    parser.add_argument("--bias", action="store_true", help=text)


def add_split_options(parser: argparse.ArgumentParser) -> None:
    either = parser.add_mutually_exclusive_group()
    either.add_argument(
        "--per-class",
        type=cli.at_least(2),
        metavar="N",
        help="train on N pictures of each class, and hold out the rest",
    )
    either.add_argument(
        "--held-out",
        type=float,
        default=0.25,
        metavar="X",
        help="the share (under 1) or number of each class to hold out (default: 0.25)",
    )


def save_or_rescue(model: "Model", path: Path) -> Path:
    """Where the model was saved: at `path`, or else wherever it could be kept."""
    from core.model.model import rescue_model

    try:
        model.save(path)
    except SaveError as error:
        cli.report_error(error)
        path = rescue_model(model)
        cli.note(f"The model was kept at {path} instead.")
    return path


def note_duplicates(groups: Sequence[Sequence[str]], consequence: str) -> None:
    from core.base.text import counted

    heading = f"{counted(len(groups), 'group')} of duplicates, {consequence}:"
    cli.note_list(heading, [", ".join(group) for group in groups])


def report(result: "TrainingResult", saved: Path, as_json: bool) -> int:
    """Print how training went, and return the exit status."""
    cli.note_skipped(result.skipped)
    note_duplicates(result.duplicates, "each kept on one side of the split")
    status = cli.report_failures(result.failures)
    if as_json:
        cli.say_json({"model": saved, **_record(result)})
    else:
        _describe(result)
        cli.say(f"Saved {saved}")
    return status


def _record(result: "TrainingResult") -> dict[str, object]:
    return {
        "task": result.task.name,
        "classes": result.task.classes,
        "training_counts": result.training_counts,
        "accuracy": result.accuracy,
        "balanced_accuracy": result.balanced_accuracy,
        "chance": result.chance,
        "confusion": result.confusion,
        "duplicates": result.duplicates,
        "skipped": [{"path": each.path, "reason": each.reason} for each in result.skipped],
        "errors": [{"path": each.path, "error": str(each)} for each in result.failures],
    }


def _describe(result: "TrainingResult") -> None:
    from core.base.text import counted

    counts, classes = result.training_counts, result.task.classes
    sizes = ", ".join(f"{name} {count:,}" for name, count in counts.items())
    cli.say(f"Trained {result.task.name!r} on {counted(sum(counts.values()), 'picture')}: {sizes}.")
    if max(counts.values()) >= _UNEQUAL * min(counts.values()):
        cli.say("The classes differ in size; each was given the same weight.")
    if not result.outcomes:
        cli.say("No picture was held out, so the accuracy is unknown.")
        return
    cli.say(
        f"Accuracy on {counted(len(result.outcomes), 'held-out picture')}: {result.accuracy:.1%} "
        f"(chance {result.chance:.1%}; mean over the classes {result.balanced_accuracy:.1%})."
    )
    rows = [[name, *map(str, row)] for name, row in zip(classes, result.confusion, strict=True)]
    cli.say_table([["true class, taken for:", *classes], *rows], indent="  ")
