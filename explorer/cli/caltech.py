"""Get the Caltech101 photos, and print their folder.

It downloads 137 MB from data.caltech.edu unless they are here already, checks the archive and
unpacks it. Caltech101 is by Li, Andreeto, Ranzato and Perona (doi:10.22002/D1.20086, CC BY 4.0).
"""

import argparse

from explorer.cli import _common as cli

EXAMPLES = ["", "--archive caltech-101.zip"]


def add_options(parser: argparse.ArgumentParser) -> None:
    cli.add_path(parser, "--archive", "FILE", "unpack this copy instead of downloading")
    cli.add_path(parser, "--out", "DIR", "unpack here (default: the app's data folder)")


def run(options: argparse.Namespace) -> int:
    from core.data.caltech import download_caltech, import_caltech, installed_caltech

    out = options.out
    if options.archive:
        folder = import_caltech(options.archive, out, progress=cli.progress)
    else:
        folder = installed_caltech(out) or download_caltech(out, progress=cli.progress)
    cli.say(str(folder))
    return cli.OK
