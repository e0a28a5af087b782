"""Classify pictures, and trace each score to the pixels.

A positive score favours the red class and a negative one the blue class.
"""

import argparse
import itertools
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

import core
from core.base.errors import DatasetError, FileError
from core.base.files import results_folder, written_together
from core.base.outputs import FIGURE
from core.base.progress import tracked
from core.base.text import signed
from explorer.cli import _common as cli

EXAMPLES = ["photo.jpg --out why/", "photos/ --model pets.hmax --classes cat dog --json"]


def add_options(parser: argparse.ArgumentParser) -> None:
    text = "a picture, a scene or a folder of pictures"
    parser.add_argument("images", nargs="+", metavar="IMAGE", help=text)
    cli.add_model_option(parser)
    text = "explain RED rather than BLUE (default: the model's two, or winner and runner-up)"
    parser.add_argument("--classes", nargs=2, metavar=("RED", "BLUE"), help=text)
    text = "of a multi-label model, explain this label against its absence"
    parser.add_argument("--label", dest="classes", metavar="NAME", help=text)
    parser.add_argument(
        "--rule",
        help="one of the network's rules (default: its first). With HMAX, paper gives soft blobs, "
        "sharp the edges and spots that matched, and decisive what would be missed",
    )
    text = "also blur 49 windows in turn, and map what that does to the score"
    cli.add_flag(parser, "--measured", text)
    cli.add_path(parser, "--out", "DIR", "write <stem>.png (a figure) and <stem>.npz here")
    cli.add_json_option(parser, "a line of JSON for each picture")


def run(options: argparse.Namespace) -> int:
    model = cli.load_model(options.model)
    task = model.task(options.task)
    model.network.checked_rule(options.rule)
    if options.classes:
        task.checked_pair(options.classes)
    inputs = list(_expanded(options.images))
    if options.out:
        results_folder(options.out)
    taken, status = {_identity(each) for each in inputs if isinstance(each, str)}, cli.OK
    for each in tracked(inputs, "Explaining", len(inputs), cli.progress):
        try:
            if isinstance(each, FileError):
                raise each
            _explain(each, model, options, taken)
        except FileError as error:
            status = cli.report_failures([error])
            if options.json:
                path = each if isinstance(each, str) else each.path
                cli.say_json({"path": path, "error": str(error)})
    return status


def _expanded(names: Sequence[str]) -> Iterator[str | FileError]:
    """Files keep the spelling that they were given, for scripts that match them up."""
    for name in names:
        if not os.path.isdir(name):  # noqa: PTH112 - Path.is_dir raises where access is denied.
            yield name
            continue
        try:
            listing = core.list_pictures(name)
        except DatasetError as error:
            yield error
        else:
            cli.note_skipped(listing.skipped)
            yield from map(str, listing.paths)
            if not listing.paths:
                yield DatasetError(name, "holds no pictures")


def _explain(path: str, model: "core.Model", options: argparse.Namespace, taken: set[str]) -> None:
    from core.scene.files import is_scene_file, load_scene, open_picture_or_scene

    picture, saved = open_picture_or_scene(path, model.network.input), {}
    mark = load_scene(path).model if is_scene_file(path) else None
    why = model.explain(picture.image, options.rule, options.task, options.classes)
    wanted = options.measured or (options.out and not model.network.layers)
    measured = core.measure_map(model, why.image, options.task, why.classes) if wanted else None
    if options.out:
        saved = _free_names(options.out, Path(path).stem, picture.pixel_hash, taken)
        with written_together():
            core.save_arrays(why, saved["arrays"], measured, picture.pixel_hash)
            core.save_explanation_figure(why, picture, saved["figure"], measured=measured)
    seen = model.trained_on(picture, options.task)
    if options.json:
        more: dict[str, object] = {"trained_on": seen, "notes": picture.notes, **saved}
        if measured:
            falls = zip(measured.windows, measured.falls, strict=True)
            more["windows"] = [{**box._asdict(), "fall": fall} for box, fall in falls]
        cli.say_json({"path": path, **_record(why), **more})
    else:
        _describe(path, why, seen, saved, measured)
    for remark in picture.notes:
        cli.note(f"{path}: {remark}")
    name = cli.model_path(options.model).stem
    if mark and (contrast := mark.contrast(mark.of(name, model, options.task))):
        cli.note(f"{path} {contrast}")


def _record(why: "core.Explanation") -> dict[str, object]:
    return {
        "label": why.label,
        "classes": why.classes,
        "score": why.score,
        "probability": why.verdict.probability,
        "undecided": why.verdict.undecided,
        **({"probabilities": why.verdict.probabilities} if why.task.multi_label else {}),
        "bias": why.bias,
        "elsewhere": why.elsewhere,
        "unplaced": why.unplaced,
        "totals": why.totals,
    }


def _describe(
    path: str,
    why: "core.Explanation",
    seen: bool,
    saved: dict[str, Path],
    measured: "core.MeasuredMap | None",
) -> None:
    from core.model.task import verdict_sentence

    parts = [f"{signed(e)} for {name}" for e, name in zip(why.evidence, why.classes, strict=True)]
    parts += [f"{signed(why.elsewhere)} found elsewhere too"] if why.elsewhere else []
    parts += [f"{signed(why.bias)} bias"] if why.bias else []
    cli.say(f"{path}: {verdict_sentence(why.verdict)}")
    cli.say(f"  Score {signed(why.score)}: {', '.join(parts)}.")
    if why.unplaced:
        cli.say(f"  Of that, {signed(why.unplaced)} comes from no one spot, so no map shows it.")
    if measured:
        scores = [measured.score - fall for fall in measured.falls]
        cli.say(
            f"  With one of {len(scores)} windows blurred, it runs from {signed(min(scores))} to "
            f"{signed(max(scores))}. The measured map does not add up to the score."
        )
    if seen:
        cli.say("  The model was trained on this picture.")
    if saved:
        cli.say(f"  Saved {saved['figure']} and {saved['arrays']}")


def _free_names(folder: Path, stem: str, picture: str, taken: set[str]) -> dict[str, Path]:
    """They replace an earlier run's results for the picture with this hash, and nothing else."""
    from core.reports.arrays import holds_arrays_of

    for number in itertools.count(1):
        name = stem if number == 1 else f"{stem}-{number}"
        figure, arrays = folder / f"{name}.png", folder / f"{name}.npz"
        free = not os.path.lexists(figure)
        if os.path.lexists(arrays):
            free = holds_arrays_of(arrays, picture) and (free or FIGURE.wrote(figure))
        if free and _identity(figure) not in taken:
            break
    taken.add(_identity(figure))
    return {"figure": figure, "arrays": arrays}


def _identity(path: str | Path) -> str:
    return os.path.realpath(path).casefold()  # Many disks ignore case.
