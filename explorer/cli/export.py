"""Write a model as an ONNX file to deploy.

An imported file comes back as a drop-in replacement, with only its last layer changed. It is first
checked in plain onnxruntime. HMAX cannot be exported.
"""

import argparse

from core.base.errors import UsageError
from explorer.cli import _common as cli

EXAMPLES = ["mended.hmax -o boats-mended.onnx"]


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a model file")
    cli.add_output(parser, "NET.onnx", "the file to write")
    parser.add_argument("--task", metavar="T", help="one of the model's tasks (default: first)")


def run(options: argparse.Namespace) -> int:
    from core import export_obstacle, export_onnx
    from core.base.files import make_folder

    model = cli.load_model(options.model)
    if obstacle := export_obstacle(model, options.task):
        raise UsageError(obstacle)
    make_folder(options.output.parent)
    export_onnx(model, options.output, options.task, cli.progress)
    task = f" Its task is {model.task(options.task).name!r}." * (len(model.tasks) > 1)
    cli.note(f"Wrote {options.output}, which gives the model's scores in onnxruntime.{task}")
    return cli.OK
