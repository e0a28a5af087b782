"""The options that say how a folder's classes are found, for the commands that read one."""

import argparse
from collections.abc import Sequence
from typing import TYPE_CHECKING

from explorer.cli import _common as cli

if TYPE_CHECKING:
    from core.data.datasets import Dataset


def add_labels_options(parser: argparse.ArgumentParser) -> None:
    text = "take the classes from this table, or from this annotation file or folder"
    parser.add_argument("--labels", type=cli.path, metavar="CSV", help=text)
    add_table_options(parser)


def add_table_options(parser: argparse.ArgumentParser) -> None:
    text = "the heading or number of the labels' column, if the CSV has several"
    parser.add_argument("--column", help=text)
    text = "the CSV's encoding, such as cp1251, if it is not Unicode"
    parser.add_argument("--encoding", metavar="NAME", help=text)


def scan(
    options: argparse.Namespace,
    classes: Sequence[str] | None,
    least_classes: int = 2,
    quiet: bool = False,
) -> "Dataset":
    """The folder's data set, having said how it was read unless `quiet`."""
    from core.data.scanning import scan_dataset

    dataset = scan_dataset(
        options.folder,
        classes,
        least_classes=least_classes,
        labels=options.labels,
        column=options.column,
        encoding=options.encoding,
    )
    for line in () if quiet else dataset.notes:
        cli.note(line)
    return dataset
