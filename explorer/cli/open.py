"""Open the window (the default command).

With no PATH it starts on a drawn example, already explained.
"""

import argparse

from explorer.cli import _common as cli

EXAMPLES = ["photos/ --model pets.hmax", "photo.jpg --screenshot window.png"]


def add_options(parser: argparse.ArgumentParser) -> None:
    cli.add_path(parser, "paths", "PATH", "pictures, a folder or a scene", nargs="*")
    cli.add_model_option(parser)
    cli.add_path(parser, "--screenshot", "FILE", "save the window once explained, then exit")


def run(options: argparse.Namespace) -> int:
    from explorer import app

    model = None if options.model is None else cli.model_path(options.model)
    return app.run(options.paths, model, options.task, options.screenshot)
