"""The `import-network` command."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from explorer.cli import _common as cli

if TYPE_CHECKING:
    from core.importing.checking import PreprocessingCheck

_COLOURS = ("R", "G", "B")


def register(subparsers: cli.Subparsers) -> None:
    parser = cli.add_command(
        subparsers,
        "import-network",
        run,
        "make a model of an ONNX classifier or a pretrained ResNet",
        "What you do not give comes from the network's own files. Wrong preprocessing gives wrong "
        "answers and no error, so use --check if in doubt.",
        [
            "net.onnx -o net.hmax --labels labels.txt --check pets/",
            "microsoft/resnet-50 -o resnet50.hmax",
            "timm/resnet18.a1_in1k -o resnet18.hmax --labels microsoft/resnet-50",
        ],
    )
    add = parser.add_argument
    text = "an .onnx file, a model hub name (which is downloaded), or a folder of a model's files"
    add("source", type=_path_or_name, metavar="SOURCE", help=text)
    add("-o", "--output", type=cli.path, required=True, metavar="MODEL", help="the file to write")
    text = (
        "the classes' names in order: text, JSON, or a hub model that has them (default: numbers)"
    )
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
    text = "take this central fraction of a picture, such as 0.875 (default: stretch all of it)"
    add("--crop", type=float, metavar="F", help=text)
    text = "try each preset and order on a folder of class folders; use the best if you chose none"
    add("--check", type=cli.path, metavar="FOLDER", help=text)
    cli.add_json_option(parser)


def _path_or_name(text: str) -> Path | str:
    from core.data.hub import hub_name

    return text if hub_name(text) else cli.path(text)


def run(options: argparse.Namespace) -> int:
    from dataclasses import asdict, replace

    from core.base.files import check_writable
    from core.importing import presets
    from core.importing.checking import check_preprocessing
    from core.importing.opening import open_network

    scaling = (options.preset, options.mean, options.std)
    size = options.size and tuple(options.size)
    presets.check_settings(*scaling, size, options.crop)
    _check_output(options)
    check_writable(options.output)
    with cli.progress_bar() as progress:
        opened = open_network(options.source, size, progress)
        labels = options.labels and opened.fitted_labels(options.labels, progress)
        stated = replace(opened.network.preprocessing, crop=options.crop)
        preprocessing = presets.adjusted(stated, *scaling, options.bgr)
        model = opened.model(labels, preprocessing)
        check = options.check and check_preprocessing(model, options.check, progress)
    guessed, status = opened.guessed and not any(scaling), cli.OK
    if check:
        status = cli.report_failures(check.failures)
        if not any(scaling) and options.bgr is None:
            proposed = check.proposed(guessed)
            model, preprocessing = proposed.model, proposed.preprocessing
            guessed &= not check.conclusive
        elif check.rejects_current:
            cli.report_error(
                f"the check rejects your choice; leave it out to get {check.best.name}"
            )
            status = cli.FAILED
    saved = cli.save_or_rescue(model, options.output)
    spec, classes = model.network.input, model.task().classes
    name = presets.describe_scaling(preprocessing, spec.channels)
    if guessed:
        cli.note(f"The preprocessing ({name}) is a guess. Give --preset, or test it with --check.")
    if not (labels or opened.labels):
        cli.note("The classes have only numbers. Give --labels to name them.")
    if opened.network.obstacle:
        cli.note("Its maps will be measured by erasing, not traced.")
    if options.json:
        record = {"model": saved, "classes": classes, "obstacle": opened.network.obstacle}
        used = asdict(preprocessing) | {"size": (spec.height, spec.width), "guessed": guessed}
        cli.say_json(record | {"preprocessing": used, "check": check and _record(check)})
    else:
        if check:
            _describe(check)
        fit = "stretched" if spec.crop is None else f"cropped to {spec.crop:g}"
        cli.say(f"{model.network.describe()}; {len(classes):,} classes.")
        cli.say(f"Input: {spec.describe()}, {fit}; {name}.")
        cli.say(f"Saved {saved}")
    return status if saved == options.output else cli.FAILED


def _check_output(options: argparse.Namespace) -> None:
    from core.base.errors import UsageError

    if options.output.resolve() in (
        Path(p).resolve() for p in (options.source, options.labels) if p
    ):
        raise UsageError(f"{options.output} would be overwritten; give -o another name")


def _record(check: "PreprocessingCheck") -> dict[str, object]:
    return {
        "pictures": check.pictures,
        "conclusive": check.conclusive,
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
