"""Teach a model a further task, keeping its kernels.

The classes are FOLDER's subfolders, or come from a CSV with a picture's name and its label on each
row. Pictures that an earlier task knows stay on their side of its split.
"""

import argparse
from pathlib import Path

import core
from core.base.errors import SaveError
from core.base.outputs import MODEL, check_output, sole_writer
from explorer.cli import _common as cli
from explorer.cli import _inputs

EXAMPLES = [
    "vehicles/ --model pets.hmax -o both.hmax",
    "pets/ --labels moods.csv --model pets.hmax -o pets.hmax",
]


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    cli.add_folder_argument(parser)
    cli.add_model_option(parser, task=False)
    cli.add_output(parser, "MODEL", "the model file to write, which may be the one read")
    add("--name", help="the task's name (default: from its column or its classes)")
    cli.add_classes_option(parser)
    _inputs.add_labels_options(parser)
    _inputs.add_edits_option(parser)
    text = "training pictures of each class; the rest are held out"
    cli.add_count(parser, "--per-class", "N", text, least=2)
    cli.add_fitting_options(parser)
    cli.add_json_option(parser)
    parser.set_defaults(updates="model")


def run(options: argparse.Namespace) -> int:
    from core.training.pipeline import learn_task, task_name
    from core.training.wording import edits_sentence

    check_output(options.output, MODEL)
    training = cli.training_options(options)
    found = _inputs.scan(options, options.classes)
    edits = _inputs.read_edits(options.edits)
    name = options.name or found.heading or task_name(found.classes)
    with sole_writer(options.output):
        model = cli.load_model(options.model)
        _check_no_task_lost(options.output, model, name)
        result, same_split = learn_task(model, found, name, training, edits, cli.progress)
        saved = cli.save_or_rescue(result.model, options.output)
    cli.note_skipped(result.skipped)
    if edits:
        cli.note(edits_sentence(result) or "No label edit concerns these pictures.")
    _report(result, saved, options.json, same_split)
    status = cli.report_failures(result.failures)
    bad_rows = any(each.path == options.labels for each in found.skipped)
    return cli.FAILED if saved != options.output or bad_rows else status


def _check_no_task_lost(output: Path, model: "core.Model", name: str) -> None:
    """An earlier run may have added another task to the same model, and saved it there."""
    if output.is_file() and output.stat().st_size:
        there = core.Model.load(output)
        lost = {task.name for task in there.tasks} - {name, *(task.name for task in model.tasks)}
        if lost and there.network.fingerprint == model.network.fingerprint:
            cure = "give it as --model too, or choose another name"
            raise SaveError(output, f"has the task {min(lost)!r}, which would be lost; {cure}")


def _report(result: "core.TrainingResult", saved: Path, as_json: bool, same_split: bool) -> None:
    task, trained, tested = result.task, result.training_counts, result.task.counts(held_out=True)
    if as_json:
        facts = {"model": saved, "task": task.name, "classes": task.classes}
        counts = {"training": trained, "held_out": tested, "same_split": same_split}
        cli.say_json(facts | counts | {"accuracy": result.accuracy, "chance": result.chance})
        return
    cli.say(f"Added the task {task.name!r}, and saved {saved}.")
    rows = [(c, f"{trained[c]:,}", f"{tested[c]:,}") for c in task.classes]
    cli.say_table([("", "training", "held out"), *rows], "  ")
    if same_split:
        cli.say("Pictures that the model knew stayed on their side of the split.")
    if result.accuracy is not None:
        cli.say(f"Held-out accuracy {result.accuracy:.1%}; chance is {result.chance:.1%}.")
