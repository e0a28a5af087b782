"""`caltech`: get the Caltech101 photos."""

import argparse

from explorer.cli import _common as cli


def register(subparsers: cli.Subparsers) -> None:
    parser = cli.add_command(
        subparsers,
        "caltech",
        run,
        "get the Caltech101 photos, and print their folder",
        "It downloads 137 MB from data.caltech.edu unless they are here already, checks the "
        "archive and unpacks it. Caltech101 is by Li, Andreeto, "
        "Ranzato and Perona (doi:10.22002/D1.20086, CC BY 4.0).",
        ["", "--archive caltech-101.zip"],
    )
    parser.add_argument(
        "--archive", type=cli.path, metavar="FILE", help="unpack this copy instead of downloading"
    )
    parser.add_argument(
        "--out", type=cli.path, metavar="DIR", help="unpack here (default: the app's data folder)"
    )


def run(options: argparse.Namespace) -> int:
    from core.data.caltech import download_caltech, import_caltech, installed_caltech

    out = options.out
    with cli.progress_bar() as progress:
        if options.archive:
            folder = import_caltech(options.archive, out, progress=progress)
        else:
            folder = installed_caltech(out) or download_caltech(out, progress=progress)
    cli.say(str(folder))
    return cli.OK
