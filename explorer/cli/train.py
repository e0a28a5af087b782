"""Make a model from your own pictures.

Duplicates stay on one side of the split. If FOLDER holds train/ and val/ or test/, that split is
used. Without class folders, the classes come from a CSV or from annotations.
"""

import argparse

import core
from core.base.outputs import MODEL, check_output
from core.base.text import counted
from explorer.cli import _common as cli
from explorer.cli import _inputs

EXAMPLES = ["pets/ -o pets.hmax", "pets/ -o pets.hmax --classes dog cat --per-class 30"]


def add_options(parser: argparse.ArgumentParser) -> None:
    cli.add_folder_argument(parser)
    cli.add_output(parser, "MODEL", "the file to write")
    cli.add_classes_option(parser)
    _inputs.add_labels_options(parser)
    _inputs.add_edits_option(parser)
    either = parser.add_mutually_exclusive_group()
    text = "train on N pictures of each class, and hold out the rest"
    cli.add_count(either, "--per-class", "N", text, least=2)
    text = "the share (under 1) or number of each class to hold out (default: 0.25)"
    either.add_argument("--held-out", type=float, default=0.25, metavar="X", help=text)
    cli.add_features_options(parser)
    cli.add_fitting_options(parser)
    cli.add_json_option(parser)


def run(options: argparse.Namespace) -> int:
    choices = cli.training_options(options)
    check_output(options.output, MODEL)
    network, edits = cli.given_network(options), _inputs.read_edits(options.edits)
    dataset = _inputs.scan(options, options.classes)
    result = core.train(dataset, None, choices, cli.progress, network=network, edits=edits)
    if edits and not result.edited:
        cli.note("No label edit concerns these pictures.")
    saved = cli.save_or_rescue(result.model, options.output)
    cli.note_skipped(result.skipped)
    cli.note_duplicates(result.duplicates, "each kept on one side of the split")
    status = cli.report_failures(result.failures)
    if options.json:
        cli.say_json({"model": saved, **_record(result)})
    else:
        _describe(result)
        _advise(result)
        cli.say(f"Saved {saved}")
    return status if saved == options.output else cli.FAILED


def _record(result: "core.TrainingResult") -> dict[str, object]:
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
        "training_accuracy": result.training_accuracy,
        "svm_c": result.svm_c,
        "doubtful_labels": [
            {"path": c.sample.path, "label": c.sample.label, "rival": c.rival, "margin": c.margin}
            for c in result.doubtful_labels
        ],
        "edited": [
            {"path": e.sample.path, "was": e.sample.label, "label": e.label, "held_out": e.held_out}
            for e in result.edited
        ],
    }


def _describe(result: "core.TrainingResult") -> None:
    from core.training.plan import sizes_note

    counts, classes = result.training_counts, result.task.classes
    sizes = ", ".join(f"{name} {count:,}" for name, count in counts.items())
    cli.say(f"Trained {result.task.name!r} on {counted(sum(counts.values()), 'picture')}: {sizes}.")
    if sizes_note(counts):
        cli.say("The classes differ in size; each was given the same weight.")
    cli.say(f"Accuracy on the training pictures: {result.training_accuracy:.1%}.")
    if not result.outcomes:
        cli.say("No picture was held out, so the accuracy is unknown.")
        return
    cli.say(
        f"Accuracy on {counted(len(result.outcomes), 'held-out picture')}: {result.accuracy:.1%} "
        f"(chance {result.chance:.1%}; mean over the classes {result.balanced_accuracy:.1%})."
    )
    rows = [[name, *map(str, row)] for name, row in zip(classes, result.confusion, strict=True)]
    cli.say_table([["true class, taken for:", *classes], *rows], indent="  ")


def _advise(result: "core.TrainingResult") -> None:
    from core.training import wording

    options = result.options
    untried = ["--regularise"] * (not options.regularise) + ["--mirror"] * (not options.mirrored)
    cure = f"Try {' and '.join(untried)}." if untried else "Try more pictures, or another network."
    gap = wording.gap_sentence(result)
    lines = (
        wording.remedies_sentence(result),
        wording.edits_sentence(result),
        gap and f"{gap} {cure}",
    )
    for line in filter(None, lines):
        cli.say(line)
    cli.note_list(
        "Training pictures that look more like another class, the likeliest wrong label first:",
        [
            f"{c.sample.name}: {c.rival} rather than {c.sample.label}"
            for c in result.doubtful_labels
        ],
    )
