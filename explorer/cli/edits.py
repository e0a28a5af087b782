"""List or export your relabellings and exclusions.

They are made in the window's gallery. Every command heeds them, unless it is given --edits none.
"""

import argparse

from core.base.text import counted
from explorer.cli import _common as cli
from explorer.cli import _inputs

EXAMPLES = ["", "-o edits.csv"]


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-o", "--output", type=cli.path, metavar="CSV", help="the file to write")


def run(options: argparse.Namespace) -> int:
    from core.data.edit_files import edit_rows, save_label_edits

    edits = _inputs.read_edits(_inputs.NOTES, strict=True)
    if options.output:
        save_label_edits(edits, options.output)
        cli.say(f"Saved {counted(len(edits), 'edit')} as {options.output}")
    elif not edits:
        cli.note("No picture has been relabelled or excluded.")
    else:
        for name, _, edit in edit_rows(edits):
            change = "excluded" if edit.label is None else f"relabelled {edit.label}"
            cli.say(f"{name}: {change}")
    return cli.OK
