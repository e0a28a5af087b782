"""The `train` command."""

import argparse

from explorer.cli import _common as cli
from explorer.cli import _training as training


def register(subparsers: cli.Subparsers) -> None:
    parser = cli.add_command(
        subparsers,
        "train",
        run,
        "make a model from your own pictures",
        "Duplicates stay on one side of the split. If FOLDER holds train/ and test/, each with "
        "a folder for each class, that split is used.",
        ["pets/ -o pets.hmax", "pets/ -o pets.hmax --classes dog cat --per-class 30"],
    )
    cli.add_folder_argument(parser)
    parser.add_argument(
        "-o", "--output", type=cli.path, required=True, metavar="MODEL", help="the file to write"
    )
    training.add_classes_option(parser)
    training.add_split_options(parser)
    training.add_kernels_option(parser)
    training.add_bias_option(parser)
    cli.add_seed_option(parser)
    cli.add_json_option(parser)


def run(options: argparse.Namespace) -> int:
    from core.base.files import check_writable
    from core.training.options import TrainingOptions
    from core.training.pipeline import train

    choices = TrainingOptions(
        kernels=options.kernels,
        per_class=options.per_class,
        held_out=options.held_out,
        bias=options.bias,
        seed=options.seed,
    )
    check_writable(options.output)
    with cli.progress_bar() as progress:
        result = train(options.folder, options.classes, choices, progress)
    saved = training.save_or_rescue(result.model, options.output)
    status = training.report(result, saved, options.json)
    return status if saved == options.output else cli.FAILED
