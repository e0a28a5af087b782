"""The option by which a command heeds the user's relabellings and exclusions."""

import argparse
from typing import TYPE_CHECKING

from explorer.cli import _common as cli

if TYPE_CHECKING:
    from core.data.datasets import Dataset
    from core.data.label_edits import LabelEdits

NOTES = "notes"


def add_option(parser: argparse.ArgumentParser) -> None:
    text = f'relabel and exclude pictures as in "{NOTES}" (the window\'s), or in an exported CSV'
    parser.add_argument("--edits", metavar="SOURCE", help=text)


def read(source: str | None) -> "LabelEdits":
    """A file called "notes" is reached as ./notes."""
    from core.data.label_edits import read_label_edits
    from core.data.notebook import Notebook

    if source != NOTES:
        return {} if source is None else read_label_edits(source)
    notebook = Notebook()
    if notebook.warning:
        cli.note(notebook.warning)
    return notebook.label_edits()


def applied(source: str | None, dataset: "Dataset") -> "Dataset":
    """The data set as edited, having said what changed."""
    from core.data.label_edits import with_label_edits

    if source is None:
        return dataset
    with cli.progress_bar() as progress:
        edited = with_label_edits(dataset, read(source), progress)
    cli.note(edited.notes[-1])
    return edited
