"""Measure accuracy by the paper's protocol.

The first 2N pictures of each class are halved at random for each split. Kernels and classifier are
learned anew from one half and tested on the other. No model is saved.
"""

import argparse

import core
from core.base.text import counted
from explorer.cli import _common as cli
from explorer.cli import _inputs

EXAMPLES = ["101_ObjectCategories --classes chair dalmatian", "pets/ --per-class 10 --splits 3"]


def add_options(parser: argparse.ArgumentParser) -> None:
    cli.add_folder_argument(parser)
    cli.add_classes_option(parser)
    _inputs.add_labels_options(parser)
    _inputs.add_edits_option(parser)
    text = "training pictures of each class; as many again are tested (default: 30)"
    cli.add_count(parser, "--per-class", "N", text, default=30, least=2)
    cli.add_count(parser, "--splits", "K", "1 to 1,000 (default: 10)", default=10)
    cli.add_features_options(parser)
    cli.add_fitting_options(parser)
    cli.add_json_option(parser)


def run(options: argparse.Namespace) -> int:
    choices = cli.training_options(options)
    network = cli.given_network(options)
    dataset = _inputs.with_edits(options.edits, _inputs.scan(options, options.classes))
    result = core.evaluate(dataset, None, choices, options.splits, cli.progress, network=network)
    cli.note_skipped(result.skipped)
    cli.note_duplicates(result.duplicates, "each kept on one side of every split")
    status = cli.report_failures(result.failures)
    chance = 1 / len(result.classes)
    if options.json:
        names = ("accuracy_mean", "accuracy_std", "accuracies", "classes", "duplicates")
        record = {name: getattr(result, name) for name in names}
        cli.say_json(record | {"chance": chance})
        return status
    splits, count = counted(len(result.accuracies), "split"), options.per_class
    cli.say(f"{', '.join(result.classes)}: {splits} of {count} + {count} pictures a class")
    spread = 100 * result.accuracy_std
    cli.say(f"Accuracy {result.accuracy_mean:.1%} ± {spread:.1f} (chance {chance:.1%})")
    cli.say(f"By split: {' '.join(f'{each:.1%}' for each in result.accuracies)}")
    return status
