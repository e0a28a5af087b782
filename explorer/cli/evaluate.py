"""`evaluate`: measure accuracy by the paper's protocol."""

import argparse

import core
from core.base.text import counted
from explorer.cli import _common as cli
from explorer.cli import _inputs


def register(subparsers: cli.Subparsers) -> None:
    parser = cli.add_command(
        subparsers,
        "evaluate",
        run,
        "measure accuracy by the paper's protocol",
        "The first 2N pictures of each class are halved at random for each split. Kernels and "
        "classifier are learned anew from one half and tested on the other. No model is saved.",
        ["101_ObjectCategories --classes chair dalmatian", "pets/ --per-class 10 --splits 3"],
    )
    cli.add_folder_argument(parser)
    cli.add_classes_option(parser)
    _inputs.add_labels_options(parser)
    _inputs.add_edits_option(parser)
    parser.add_argument(
        "--per-class",
        type=cli.at_least(2),
        default=30,
        metavar="N",
        help="training pictures of each class; as many again are tested (default: 30)",
    )
    parser.add_argument(
        "--splits",
        type=cli.at_least(1),
        default=10,
        metavar="K",
        help="1 to 1,000 (default: 10)",
    )
    cli.add_features_options(parser)
    cli.add_fitting_options(parser)
    cli.add_json_option(parser)


def run(options: argparse.Namespace) -> int:
    choices = cli.training_options(options)
    network = cli.given_network(options)
    dataset = _inputs.with_edits(options.edits, _inputs.scan(options, options.classes))
    with cli.progress_bar() as progress:
        result = core.evaluate(dataset, None, choices, options.splits, progress, network=network)
    cli.note_skipped(result.skipped)
    cli.note_duplicates(result.duplicates, "each kept on one side of every split")
    status = cli.report_failures(result.failures)
    if options.json:
        names = ("accuracy_mean", "accuracy_std", "accuracies", "classes", "duplicates")
        record = {name: getattr(result, name) for name in names}
        cli.say_json(record | {"chance": 1 / len(result.classes)})
    else:
        _describe(result, options.per_class)
    return status


def _describe(result: "core.Evaluation", per_class: int) -> None:
    splits = counted(len(result.accuracies), "split")
    cli.say(f"{', '.join(result.classes)}: {splits} of {per_class} + {per_class} pictures a class")
    cli.say(
        f"Accuracy {result.accuracy_mean:.1%} ± {100 * result.accuracy_std:.1f} "
        f"(chance {1 / len(result.classes):.1%})"
    )
    cli.say(f"By split: {' '.join(f'{each:.1%}' for each in result.accuracies)}")
