"""Run the papers' experiments again, and set our figures beside theirs.

All of them take some minutes. Without Caltech101, those on drawn pictures are run.
"""

import argparse

from core.base.errors import HmaxError, UsageError
from core.base.files import results_folder
from explorer.cli import _common as cli

_HOW_TO_GET = (
    f'The other experiments need Caltech101. Get it with "{cli.PROGRAM} caltech" and run this '
    "again, or name a folder that holds its 101_ObjectCategories and Annotations."
)
EXAMPLES = ["", "caltech-101/ --out figures/", "caltech-101/ --only backgrounds erasure"]


def add_options(parser: argparse.ArgumentParser) -> None:
    text = "Caltech101 with its Annotations (default: the copy that the app downloaded, if any)"
    cli.add_path(parser, "caltech", "CALTECH_FOLDER", text, nargs="?")
    cli.add_path(parser, "--out", "DIR", "write reproduce.md and reproduce.csv here")
    text = (
        "some of: shapes, accuracy, backgrounds, seeds, side-by-side, erasure, prediction, "
        "shortcuts, sharing"
    )
    parser.add_argument("--only", nargs="+", metavar="NAME", help=text)


def run(options: argparse.Namespace) -> int:
    from core.data.caltech import installed_caltech
    from core.reproduce import running
    from explorer import bundled

    names = options.only or running.EXPERIMENTS
    if unknown := [name for name in names if name not in running.EXPERIMENTS]:
        known = ", ".join(running.EXPERIMENTS)
        raise UsageError(f"no experiment is called {unknown[0]!r}; choose from {known}")
    folder = options.caltech or installed_caltech()
    caltech = running.photo_folder(folder) if folder else None
    out = results_folder(options.out) if options.out else None
    rows, status = [], cli.OK
    model, cutouts = bundled.load_model(), bundled.cutouts()
    objects = {c: [cutouts[key].path for key in cutouts if c in key] for c in model.task().classes}
    for name, result in running.run_experiments(caltech, model, objects, names, cli.progress):
        if isinstance(result, HmaxError):
            cli.report_error(f"{name}: {result}")
            status = cli.FAILED
            continue
        rows += result
        for line in running.markdown(result).splitlines():
            cli.say(line)
        if out:  # After each, so that an interruption loses only the one under way.
            running.save_rows(rows, out)
    if caltech is None and set(names) - set(running.DRAWN_EXPERIMENTS):
        cli.note(_HOW_TO_GET)
        return cli.FAILED if options.only else status
    return status
