"""Make a model of an ONNX classifier, or of one from the model hub.

What you do not give comes from the network's own files. If they do not say how to scale pictures,
give --check or --preset.
"""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Any

from explorer.cli import _common as cli

if TYPE_CHECKING:
    from core.importing.checking import PreprocessingCheck

_COLOURS = ("R", "G", "B")
EXAMPLES = [
    "net.onnx -o net.hmax --labels labels.txt --check pets/",
    "microsoft/resnet-50 -o resnet50.hmax",
    "timm/resnet18.a1_in1k -o resnet18.hmax --labels microsoft/resnet-50",
]


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    text = "an .onnx file, a model hub name (which is downloaded), or a folder of a model's files"
    add("source", type=_path_or_name, metavar="SOURCE", help=text)
    text = "the file to write"
    add("-o", dest="output", type=cli.path, required=True, metavar="MODEL", help=text)
    text = "the classes' names in order: text, JSON, YAML, or a hub model that has them"
    add("--labels", type=_path_or_name, metavar="FILE", help=text)
    text = "imagenet, unit (0 to 1), signed (-1 to 1), bytes (0 to 255) or caffe (BGR less a mean)"
    add("--preset", metavar="P", help=text)
    text = "subtract this; without a preset, numbers above 1 mean values from 0 to 255"
    add("--mean", type=float, nargs=3, metavar=_COLOURS, help=text)
    add("--std", type=float, nargs=3, metavar=_COLOURS, help="then divide by this")
    order = parser.add_mutually_exclusive_group()
    order.add_argument("--bgr", action="store_const", const=True, help="give it blue first")
    text = "give it red first, whatever its files or the preset say"
    order.add_argument("--rgb", action="store_const", const=False, dest="bgr", help=text)
    text = "for a network that takes any size (default: its training size, or 224 224)"
    add("--size", type=cli.at_least(1), nargs=2, metavar=("H", "W"), help=text)
    text = "take this central fraction of a picture, such as 0.875"
    add("--crop", type=float, metavar="F", help=text)
    text = "take all of a picture (the default, unless its files or the check name a crop)"
    cli.add_flag(parser, "--stretch", text)
    text = "bilinear, bicubic, nearest or lanczos as in Pillow, or linear as in Keras and OpenCV"
    add("--filter", metavar="NAME", help=text)
    text = "the output with the class scores, if several could be"
    add("--output", dest="scores", metavar="NAME", help=text)
    text = "its logits are for classes that do not exclude each other"
    cli.add_flag(parser, "--multi-label", text)
    text = "lines or numbers, for a list that could mean either; answers, as --check finds them"
    add("--order", metavar="ORDER", help=text)
    text = "find what is not stated, and confirm the rest, on a folder of class folders"
    cli.add_path(parser, "--check", "FOLDER", text)
    cli.add_json_option(parser)


def _path_or_name(text: str) -> Path | str:
    from core.data.hub import hub_name

    return text if hub_name(text) else cli.path(text)


def run(options: argparse.Namespace) -> int:
    from dataclasses import fields

    from core.base.outputs import MODEL, check_output
    from core.importing.opening import open_network
    from core.importing.presets import Choices, input_words
    from core.importing.settling import settle

    size = options.size and tuple(options.size)
    given: dict[str, Any] = vars(options) | {"size": size, "output": options.scores}
    choices = Choices(**{each.name: given[each.name] for each in fields(Choices)})
    check_output(options.output, MODEL)
    opened = open_network(options.source, choices, cli.progress)
    imported = settle(opened, options.labels, choices, options.check, cli.progress)
    model, check, used = imported.model, imported.check, imported.model.network.settings()
    status = cli.report_failures(check.failures) if check else cli.OK
    if imported.objection:
        cli.report_error(imported.objection)
        status = cli.FAILED
    saved = cli.save_or_rescue(model, options.output)
    task = model.task()
    if not imported.named:
        cli.note("The classes have only numbers. Give --labels to name them.")
    if opened.network.obstacle:
        cli.note(f"Its maps will be measured by blurring, because {opened.network.obstacle}.")
    if options.json:
        record = {"model": saved, "classes": task.classes, "multi_label": task.multi_label}
        record |= {"obstacle": opened.network.obstacle, "preprocessing": used["preprocessing"]}
        cli.say_json(record | {"check": check and _record(check)})
    else:
        if check:
            _describe(check)
        kind = "labels, each present or absent by itself" if task.multi_label else "classes"
        cli.say(f"{model.network.describe()}; {len(task.classes):,} {kind}.")
        cli.say(f"Input: {input_words(model.network)}.")
        cli.say(f"Saved {saved}")
    return status if saved == options.output else cli.FAILED


def _record(check: "PreprocessingCheck") -> dict[str, object]:
    return {
        "pictures": check.pictures,
        "conclusive": check.conclusive,
        "rivals": check.rivals,
        "order": check.order,
        "unmatched": check.unmatched,
        "trials": [
            {"name": each.name, "right": each.right, "probability": each.probability}
            for each in check.trials
        ],
    }


def _describe(check: "PreprocessingCheck") -> None:
    cli.note_list("Left out, as no class has this name:", check.unmatched)
    rows = [[t.name, f"{t.right}/{check.pictures}", f"{t.probability:.2f}"] for t in check.trials]
    cli.say_table([["preprocessing", "right", "mean probability of the class"], *rows], "  ")
    cli.say(check.conclusion())
