"""`edits`: list or export the relabellings and exclusions that were made in the window."""

import argparse

from core.base.text import counted
from explorer.cli import _common as cli
from explorer.cli import _inputs


def register(subparsers: cli.Subparsers) -> None:
    parser = cli.add_command(
        subparsers,
        "edits",
        run,
        "list or export your relabellings and exclusions",
        "They are made in the window's gallery. audit and importance heed them; the other "
        "commands do with --edits notes.",
        ["", "-o edits.csv"],
    )
    parser.add_argument("-o", "--output", type=cli.path, metavar="CSV", help="the file to write")


def run(options: argparse.Namespace) -> int:
    from core.data.label_edits import save_label_edits

    edits = _inputs.read_edits(_inputs.NOTES)
    if options.output:
        save_label_edits(edits, options.output)
        cli.say(f"Saved {counted(len(edits), 'edit')} as {options.output}")
    elif not edits:
        cli.note("No picture has been relabelled or excluded.")
    else:
        for edit in sorted(edits.values(), key=lambda each: each.name):
            change = "excluded" if edit.label is None else f"relabelled {edit.label}"
            cli.say(f"{edit.name}: {change}")
    return cli.OK
