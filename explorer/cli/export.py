"""`export`: write a model as an ONNX file to deploy."""

import argparse

from core.base.errors import UsageError
from explorer.cli import _common as cli


def register(subparsers: cli.Subparsers) -> None:
    parser = cli.add_command(
        subparsers,
        "export",
        run,
        "write a model as an ONNX file to deploy",
        "An imported file comes back as a drop-in replacement, with only its last layer changed. "
        "It is first checked in plain onnxruntime. HMAX cannot be exported.",
        ["mended.hmax -o boats-mended.onnx"],
    )
    parser.add_argument("model", metavar="MODEL", help="a model file")
    text = "the file to write"
    parser.add_argument(
        "-o", "--output", type=cli.path, required=True, metavar="NET.onnx", help=text
    )
    parser.add_argument("--task", metavar="T", help="one of the model's tasks (default: first)")


def run(options: argparse.Namespace) -> int:
    from core import export_obstacle, export_onnx
    from core.base.files import make_folder

    model = cli.load_model(options.model)
    if obstacle := export_obstacle(model, options.task):
        raise UsageError(obstacle)
    make_folder(options.output.parent)
    with cli.progress_bar() as progress:
        export_onnx(model, options.output, options.task, progress)
    task = f" Its task is {model.task(options.task).name!r}." * (len(model.tasks) > 1)
    cli.note(f"Wrote {options.output}, which gives the model's scores in onnxruntime.{task}")
    return cli.OK
