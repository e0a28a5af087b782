"""`open`: open the window. It also runs when no command is named."""

import argparse

from explorer.cli._common import Subparsers, add_command, add_model_option, model_path, path


def register(subparsers: Subparsers) -> None:
    parser = add_command(
        subparsers,
        "open",
        run,
        "open the window (the default command)",
        "With no PATH it starts on a drawn example, already explained.",
        ["photos/ --model pets.hmax", "photo.jpg --screenshot window.png"],
    )
    parser.add_argument(
        "paths", nargs="*", type=path, metavar="PATH", help="pictures, a folder or a scene"
    )
    add_model_option(parser)
    parser.add_argument(
        "--screenshot", type=path, metavar="FILE", help="save the window once explained, then exit"
    )


def run(options: argparse.Namespace) -> int:
    from explorer import app

    model = None if options.model is None else model_path(options.model)
    return app.run(options.paths, model, options.task, options.screenshot)
