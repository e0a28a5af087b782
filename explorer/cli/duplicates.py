"""List the pictures that are copies of one another.

It also finds copies that were saved anew, rescaled, mirrored or cropped. No file is changed.
"""

import argparse

from core.base.errors import DatasetError
from core.base.text import counted
from explorer.cli import _common as cli

EXAMPLES = ["pets/", "pets/cat --json"]


def add_options(parser: argparse.ArgumentParser) -> None:
    cli.add_path(parser, "folder", "FOLDER", "searched with its subfolders")
    cli.add_json_option(parser)


def run(options: argparse.Namespace) -> int:
    from core.data.datasets import Sample, list_pictures
    from core.data.survey import survey

    listing = list_pictures(options.folder)
    cli.note_skipped(listing.skipped)
    if not listing.paths:
        raise DatasetError(options.folder, "holds no pictures")
    found = survey([Sample(path, str(path), "") for path in listing.paths], cli.progress)
    status = cli.report_failures(found.failures)
    if options.json:
        cli.say_json({"pictures": len(found.samples), "duplicates": found.duplicates})
        return status
    for group in found.duplicates:
        for line in (*group, ""):
            cli.say(line)
    groups, pictures = counted(len(found.groups), "group"), counted(len(found.samples), "picture")
    cli.say(f"{groups} of duplicates among {pictures}.")
    return status
