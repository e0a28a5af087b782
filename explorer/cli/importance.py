"""Measure which kernels each task depends on.

Each kernel is replaced by random ones, and the change in the true class's odds is averaged over the
correctly classified pictures that the model was not trained on. Given a picture in place of a
folder, it weighs the evidence in that picture alone.
"""

import argparse
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import core
from core.base.errors import DatasetError, FileError, UsageError
from core.base.files import results_folder, written_together
from core.base.outputs import FIGURE, check_output
from core.base.text import counted, duration, percent, signed
from explorer.cli import _common as cli
from explorer.cli import _inputs

if TYPE_CHECKING:
    from core.analysis.importance.tasks import ByTask
    from core.base.arrays import Floats

_LISTED = 10
_SHARED_PER_CLASS = 3
EXAMPLES = [
    "101_ObjectCategories/",
    "pets/ --model pets.hmax --s1 --out results/",
    "photo.jpg --sigma 0.05",
]


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    cli.add_path(parser, "folders", "FOLDER", "holds a folder for each class", nargs="+")
    cli.add_model_option(parser, task=False)
    add("--task", metavar="T", help="one task (default: all that have pictures here)")
    cli.add_match_option(parser)
    _inputs.add_edits_option(parser)
    cli.add_count(parser, "--samples", "N", "draws (default: 100)", default=100)
    add("--sigma", type=float, default=1.0, metavar="X", help="the draws' spread (default: 1)")
    cli.add_seed_option(parser)
    cli.add_count(parser, "--per-class", "N", "at most N pictures of each class")
    cli.add_flag(parser, "--s1", "also weigh the S1 filters, which is far slower")
    cli.add_count(parser, "--s1-per-class", "N", "pictures of each class for S1 (default: 3)")
    cli.add_count(parser, "--s1-samples", "N", "draws for S1 (default: as --samples)")
    text = "for one picture, the class in question (default: the predicted one)"
    add("--class", dest="label", metavar="C", help=text)
    cli.add_path(parser, "--out", "DIR", "write CSV files and a figure here")
    cli.add_json_option(parser)


def run(options: argparse.Namespace) -> int:
    draws = core.Draws(options.samples, options.sigma, options.seed)
    one_picture = len(options.folders) == 1 and options.folders[0].is_file()
    if options.label and not one_picture:
        raise UsageError("--class goes with a single picture; a folder's results have every class")
    model = cli.load_model(options.model)
    by_layer = {model.network.parameter_set().name: draws}
    if options.s1 or options.s1_per_class or options.s1_samples:
        if not (shared := model.network.parameter_sets[1:]):
            raise UsageError(f"--s1 and its options do not apply to {model.network.describe()}")
        by_layer[shared[0].name] = replace(draws, count=options.s1_samples or options.samples)
    if options.out:
        name = "evidence.png" if one_picture else "importance.png"
        check_output(results_folder(options.out) / name, FIGURE)
    return (_of_picture if one_picture else _of_folders)(model, by_layer, options)


def _of_folders(
    model: "core.Model", draws: "dict[str, core.Draws]", options: argparse.Namespace
) -> int:
    from core.analysis.importance.measuring import pictures_to_do
    from core.analysis.importance.tasks import measure_features, with_layer
    from core.reports.importance import importance_record, save_importance

    tests, failures = _test_pictures(model, options)
    status = cli.report_failures(failures)
    if not tests:
        return cli.FAILED
    (_, own), *shared = draws.items()
    found = measure_features(model, tests, own, cli.progress, options.per_class)
    limit = options.s1_per_class or min(options.per_class or _SHARED_PER_CLASS, _SHARED_PER_CLASS)
    for layer, each in shared:
        if pictures := pictures_to_do(model, tests, layer, each, limit):
            _forewarn(model, tests[0].samples[0].path, layer, each, pictures)
        results = core.measure_importance(
            model, tests, layer=layer, draws=each, per_class=limit, progress=cli.progress
        )
        found = with_layer(found, results)
    if options.json:
        cli.say_json(importance_record(found))
    else:
        _say_results(model, found)
    if options.out:
        save_importance(options.out, model, found)
    return status


def _test_pictures(
    model: "core.Model", options: argparse.Namespace
) -> "tuple[list[core.HeldOut], list[FileError]]":
    """A task whose pictures lie elsewhere is no failure, as long as another's are here."""
    tests, absent, failures = [], list[FileError](), list[FileError]()
    edits = _inputs.read_edits(options.edits)
    for task in [model.task(options.task)] if options.task else model.tasks:
        try:
            # Without --task, the corrections are the first task's.
            own = task is model.task(options.task)
            matches = cli.corrections(options.match, task) if own else None
            test = core.find_held_out(
                model, options.folders, task.name, cli.progress, matches, edits
            )
            for line in test.notes:
                cli.note(line)
            failures += test.failures
            test.usable()
            tests.append(test)
        except DatasetError as error:
            (absent if isinstance(error, core.NoTestPicturesError) else failures).append(error)
    if tests:
        cli.note_list("Tasks left out:", [str(error) for error in absent])
    return tests, list({str(f): f for f in (failures if tests else failures + absent)}.values())


def _forewarn(
    model: "core.Model", sample: "Path | Floats", layer: str, draws: "core.Draws", pictures: int
) -> None:
    from core.analysis.importance.measuring import shared_seconds

    time = duration(pictures * shared_seconds(model, sample, layer, draws))
    cli.note(
        f"The {model.network.parameter_set(layer).plural} will take about {time} for "
        f"{counted(pictures, 'picture')}. For less, lower --s1-per-class or --s1-samples."
    )


def _say_results(model: "core.Model", found: "ByTask") -> None:
    from core.analysis.importance.ablation import ORDERS
    from core.reports.importance import basis, sharing_chart, task_sharings

    network = model.network
    if hint := network.parameter_set().sigma_hint:
        cli.say(hint)
    for name, task in found.items():
        test, curves = task.test, task.curves
        assert test
        assert curves
        cli.say(
            f"{name}: {counted(len(test.samples), 'test picture')}, "
            f"{percent(test.correct.mean())} right; {counted(test.trained_on, 'training picture')} "
            "left out"
        )
        for layer, result in task.layers.items():
            cli.say(f"The most important {network.parameter_set(layer).plural}. {basis(result)}")
            _say_top(model, layer, result)
        cli.say(f"With a tenth of the {network.feature_noun}s switched off:")
        tenths = {"none off": curves.at(0, ORDERS[0]), **{o: curves.at(0.1, o) for o in ORDERS}}
        rows = [(o, f"{p.accuracy:.1%}", signed(p.margin, 3)) for o, p in tenths.items()]
        cli.say_table([("", "accuracy", "margin"), *rows], "  ")
        cli.say()
    for layer, sharing in task_sharings(found):
        parameters, names = network.parameter_set(layer), (sharing.first.name, sharing.second.name)
        caption = sharing_chart(sharing, parameters.noun).caption
        cli.say(f"{parameters.title} shared by {' and '.join(names)}: {caption}")


def _say_top(model: "core.Model", layer: str, found: "core.Estimate | core.Evidence") -> None:
    from core.reports.importance import about_parameter, bits_words

    copied = model.feature_origins and not model.network.parameter_set(layer).labels
    top = (-abs(found.bits)).argsort(kind="stable")[:_LISTED]
    names = (f"{n:>5}  {'from ' * bool(copied)}{about_parameter(model, layer, n)}" for n in top)
    cli.say_table([(name, bits_words(found, n)) for name, n in zip(names, top, strict=True)])


def _of_picture(
    model: "core.Model", draws: "dict[str, core.Draws]", options: argparse.Namespace
) -> int:
    from core.reports.importance import evidence_chart, save_charts, save_evidence_csv

    (path,), task, network = options.folders, options.task, model.network
    why, own = model.explain(path, task=task), network.parameter_set().name
    found: dict[str, core.Evidence] = {}
    for layer, each in draws.items():
        if layer != own:
            _forewarn(model, why.image, layer, each, 1)
        found[layer] = core.picture_evidence(
            model, why.image, task, options.label, layer=layer, draws=each, progress=cli.progress
        )
    chart, label = evidence_chart(why, found[own]), found[own].label
    if options.json:
        record = {"path": path, "task": why.task.name, "class": label}
        record[network.layers[0].name] = chart.series[0].x
        for layer, evidence in found.items():
            record |= {layer: evidence.bits, f"{layer}_error": evidence.errors}
        cli.say_json(record)
    else:
        for layer, evidence in found.items():
            plural = network.parameter_set(layer).plural
            cli.say(f"The {plural} with most evidence for or against {label}:")
            _say_top(model, layer, evidence)
        cli.say(f"Against propagated contribution: {chart.caption}")
    if options.out:
        with written_together():
            save_evidence_csv(options.out / "evidence.csv", model, why, found)
            save_charts(options.out / "evidence.png", [chart])
    return cli.OK
