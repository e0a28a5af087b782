"""The options and loading that commands share for pictures: classes, label edits and outlines."""

import argparse
from collections.abc import Sequence
from typing import TYPE_CHECKING

import core
from core.base.progress import OnProgress
from explorer.cli import _common as cli

if TYPE_CHECKING:
    from core.data.label_edits import LabelEdits


NOTES, NONE = "notes", "none"


def add_labels_options(parser: argparse.ArgumentParser) -> None:
    text = "take the classes from this table, or from this annotation file or folder"
    cli.add_path(parser, "--labels", "CSV", text)
    text = "the heading or number of the labels' column, if the CSV has several"
    parser.add_argument("--column", help=text)
    text = "the CSV's encoding, such as cp1251, if it is not Unicode"
    parser.add_argument("--encoding", metavar="NAME", help=text)


def scan(
    options: argparse.Namespace,
    classes: Sequence[str] | None,
    least_classes: int = 2,
    quiet: bool = False,
) -> "core.Dataset":
    """The folder's data set, having said how it was read unless `quiet`."""
    dataset = core.scan_dataset(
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


def add_edits_option(parser: argparse.ArgumentParser) -> None:
    text = (
        f'relabel and exclude pictures as in "{NOTES}" (the window\'s), in an exported CSV, or '
        f'"{NONE}" (default: {NOTES})'
    )
    parser.add_argument("--edits", default=NOTES, metavar="SOURCE", help=text)


def open_notebook(strict: bool = False) -> "core.Notebook":
    """The window's, having said if anything is wrong with it."""
    notebook = core.Notebook(strict=strict)
    if notebook.warning:
        cli.note(notebook.warning)
    return notebook


def read_edits(source: str, strict: bool = False) -> "LabelEdits":
    """A file called "notes" is reached as ./notes."""
    if source == NOTES:
        return open_notebook(strict).label_edits()
    return {} if source == NONE else core.read_label_edits(source)


def with_edits(source: str, dataset: "core.Dataset") -> "core.Dataset":
    """The data set as edited, having said what changed."""
    if not (edits := read_edits(source)):
        return dataset
    edited = core.with_label_edits(dataset, edits, cli.progress)
    cli.note(edited.notes[-1])
    return edited


def add_outline_model_option(parser: argparse.ArgumentParser) -> None:
    text = (
        "a folder with the files of facebook/dinov2-small, which is otherwise downloaded once "
        f'(88 MB); or "{NONE}", for rougher outlines with no download'
    )
    parser.add_argument("--outline-model", metavar="DIR", help=text)


def load_outliner(source: str | None, progress: OnProgress) -> "core.Outliner":
    """A model that was named must load. The usual one gives way to the rough method."""
    from core.masks.automatic.outliner import MODEL

    if source != NONE:
        try:
            return core.Outliner.load(source or MODEL, progress)
        except core.DownloadError as error:
            if source:
                raise
            cli.note(f"The outline model could not be fetched. {error}")
    cli.note("Outlining by colour and texture alone, which is rougher: look at the outlines.")
    return core.Outliner()
