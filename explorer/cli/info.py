"""Describe a model and what it was trained on."""

import argparse
from typing import Any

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
    tasks = {task.name: _record(task) for task in model.tasks}
    if options.json:
        facts = {"kernels": network.feature_count, "config": network.settings()}
        cli.say_json({"path": path, **facts, "tasks": tasks})
        return cli.OK
    cli.say(str(path))
    cli.say(f"Network: {network.summary()}")
    for name, record in tasks.items():
        _describe(name, record)
    return cli.OK


def _record(task: "core.Task") -> dict[str, Any]:
    def counts(held_out: bool) -> dict[str, int]:
        labels = [entry.label for entry in task.split if entry.held_out == held_out]
        return {label: labels.count(label) for label in task.classes}

    return {
        "classes": task.classes,
        "multi_label": task.multi_label,
        "source": task.source,
        "seed": task.seed,
        "has_bias": task.has_bias,
        "training_counts": counts(False),
        "held_out_counts": counts(True),
        "accuracy": task.held_out_accuracy,
    }


def _describe(name: str, task: dict[str, Any]) -> None:
    from core.model.matching import listed

    trained, held = task["training_counts"], task["held_out_counts"]
    cli.say()
    cli.say(f"Task {name!r}: {'with' if task['has_bias'] else 'no'} bias, seed {task['seed']}")
    if task["source"]:
        cli.say(f"  Pictures: {task['source']}")
    if task["accuracy"] is not None:
        cli.say(f"  Held-out accuracy: {task['accuracy']:.1%}")
    if any(trained.values()):
        rows = [[label, f"{trained[label]:,}", f"{held[label]:,}"] for label in trained]
        cli.say_table([["class", "trained on", "held out"], *rows], indent="  ")
    else:
        kind = "Independent labels" if task["multi_label"] else "Classes"
        cli.say(f"  {kind}: {listed(list(trained), 20)}")
