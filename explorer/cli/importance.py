"""`hmax-explorer importance`: which kernels and filters each task depends on."""

import argparse

from explorer.cli import _common as cli


def register(subparsers: cli.Subparsers) -> None:
    parser = cli.add_command(
        subparsers,
        "importance",
        run,
        "measure which kernels each task depends on",
        "Each kernel is replaced by random ones, and the change in the true class's odds is "
        "averaged over the correctly classified pictures that the model was not trained on. "
        "Given a picture in place of a folder, it weighs the evidence in that picture alone.",
        [
            "101_ObjectCategories/",
            "pets/ --model pets.hmax --s1 --out results/",
            "photo.jpg --sigma 0.05",
        ],
    )
    add, count = parser.add_argument, cli.at_least(1)
    add("folders", type=cli.path, nargs="+", metavar="FOLDER", help="holds a folder for each class")
    cli.add_model_option(parser, task=False)
    add("--task", metavar="T", help="one task (default: all that have pictures here)")
    add("--samples", type=count, default=100, metavar="N", help="draws (default: 100)")
    add("--sigma", type=float, default=1.0, metavar="X", help="the draws' spread (default: 1)")
    cli.add_seed_option(parser)
    add("--per-class", type=count, metavar="N", help="at most N pictures of each class")
    add("--s1", action="store_true", help="also weigh the S1 filters, which is far slower")
    text = "pictures of each class for S1 (default: 3)"
    add("--s1-per-class", type=count, metavar="N", help=text)
    add("--s1-samples", type=count, metavar="N", help="draws for S1 (default: as --samples)")
    text = "for one picture, the class in question (default: the predicted one)"
    add("--class", dest="label", metavar="C", help=text)
    add("--out", type=cli.path, metavar="DIR", help="write CSV files and a figure here")
    cli.add_json_option(parser)


def run(options: argparse.Namespace) -> int:
    from explorer.cli import _importance

    return _importance.run(options)
