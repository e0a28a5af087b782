"""Describe a model and what it was trained on."""

import argparse

import core
from explorer.cli import _common as cli

EXAMPLES = ["", "pets.hmax --json"]


def add_options(parser: argparse.ArgumentParser) -> None:
    text = 'a model file, "default" or "shapes"'
    parser.add_argument("model", nargs="?", metavar="MODEL", help=text)
    cli.add_json_option(parser)


def run(options: argparse.Namespace) -> int:
    path, model = cli.model_path(options.model), cli.load_model(options.model)
    network = model.network
    if options.json:
        tasks = {task.name: _record(task) for task in model.tasks}
        facts = {"kernels": network.feature_count, "config": network.settings()}
        cli.say_json({"path": path, **facts, "tasks": tasks})
        return cli.OK
    cli.say(str(path))
    cli.say(f"Network: {network.summary()}")
    for task in model.tasks:
        _describe(task)
    return cli.OK


def _record(task: "core.Task") -> dict[str, object]:
    names = ("classes", "multi_label", "source", "seed", "has_bias")
    return {name: getattr(task, name) for name in names} | {
        "training_counts": task.counts(held_out=False),
        "held_out_counts": task.counts(held_out=True),
        "accuracy": task.held_out_accuracy,
    }


def _describe(task: "core.Task") -> None:
    from core.model.matching import listed

    trained, held = task.counts(held_out=False), task.counts(held_out=True)
    cli.say()
    cli.say(f"Task {task.name!r}: {'with' if task.has_bias else 'no'} bias, seed {task.seed}")
    if task.source:
        cli.say(f"  Pictures: {task.source}")
    if task.held_out_accuracy is not None:
        cli.say(f"  Held-out accuracy: {task.held_out_accuracy:.1%}")
    if any(trained.values()):
        rows = [[label, f"{trained[label]:,}", f"{held[label]:,}"] for label in trained]
        cli.say_table([["class", "trained on", "held out"], *rows], indent="  ")
    else:
        kind = "Independent labels" if task.multi_label else "Classes"
        cli.say(f"  {kind}: {listed(task.classes, 20)}")
