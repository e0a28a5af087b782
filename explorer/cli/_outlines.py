"""What the commands that make automatic outlines share."""

import argparse
from typing import TYPE_CHECKING

from explorer.cli import _common as cli

if TYPE_CHECKING:
    from core.analysis.outlines.outliner import Outliner
    from core.base.progress import OnProgress

_NONE = "none"


def add_outline_model_option(parser: argparse.ArgumentParser) -> None:
    text = (
        "a folder with the files of facebook/dinov2-small, which is otherwise downloaded once "
        f'(88 MB); or "{_NONE}", for rougher outlines with no download'
    )
    parser.add_argument("--outline-model", metavar="DIR", help=text)


def load_outliner(source: str | None, progress: "OnProgress") -> "Outliner":
    """A model that was named must load. The usual one gives way to the rough method."""
    from core.analysis.outlines.outliner import MODEL, Outliner
    from core.data.downloads import DownloadError

    if source != _NONE:
        try:
            return Outliner.load(source or MODEL, progress)
        except DownloadError as error:
            if source:
                raise
            cli.note(f"The outline model could not be fetched. {error}")
    cli.note("Outlining by colour and texture alone, which is rougher: look at the outlines.")
    return Outliner()
