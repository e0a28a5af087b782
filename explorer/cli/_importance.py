"""The work behind `hmax-explorer importance`."""

import argparse
import itertools
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from core.analysis.importance.ablation import ORDERS, RemovalCurves, removal_curves
from core.analysis.importance.evidence import Estimate, Evidence, Importance, Sharing
from core.analysis.importance.held_out import HeldOut, NoTestPicturesError, find_held_out
from core.analysis.importance.measuring import (
    measure_importance,
    picture_evidence,
    s1_pictures_to_do,
    s1_seconds,
)
from core.base.errors import DatasetError, FileError, UsageError
from core.base.files import results_folder
from core.base.progress import OnProgress
from core.base.text import counted, percent, signed
from core.imaging.pictures import load_image
from core.model.draws import Draws
from core.model.model import Model
from core.reports.importance import (
    Chart,
    SharingGrid,
    basis,
    bits_words,
    evidence_chart,
    filter_name,
    grid_columns,
    ranking_chart,
    removal_chart,
    save_charts,
    save_evidence_csv,
    save_importance_csv,
    save_removal_csv,
    sharing_chart,
)
from explorer.cli import _common as cli

_Results = dict[str, list[Importance]]
"""By layer, then in the order of the tasks."""

_LISTED = 10
_S1_PER_CLASS = 3
_NOUNS = {"s2": "kernel", "s1": "filter"}


def run(options: argparse.Namespace) -> int:
    draws = {"s2": Draws(options.samples, options.sigma, options.seed)}
    if options.s1 or options.s1_per_class or options.s1_samples:
        draws["s1"] = replace(draws["s2"], count=options.s1_samples or options.samples)
    one_picture = len(options.folders) == 1 and options.folders[0].is_file()
    if options.label and not one_picture:
        raise UsageError("--class goes with a single picture; a folder's results have every class")
    model = cli.load_model(options.model)
    if options.out:
        results_folder(options.out)
    return (_of_picture if one_picture else _of_folders)(model, draws, options)


def _of_folders(model: Model, draws: dict[str, Draws], options: argparse.Namespace) -> int:
    with cli.progress_bar() as progress:
        tests, failures = _test_pictures(model, options, progress)
        status = cli.report_failures(failures)
        if not tests:
            return cli.FAILED
        results = {
            layer: _measure(model, tests, layer, each, options, progress)
            for layer, each in draws.items()
        }
    pairs = zip(tests, results["s2"], strict=True)
    curves = {found.name: removal_curves(test, found, options.seed) for test, found in pairs}
    if options.json:
        cli.say_json(_as_json(tests, results, curves))
    else:
        _say_results(model, tests, results, curves)
    if options.out:
        _save(options.out, model, results, curves)
    return status


def _test_pictures(
    model: Model, options: argparse.Namespace, progress: OnProgress
) -> tuple[list[HeldOut], list[FileError]]:
    """A task whose pictures lie elsewhere is no failure, as long as another's are here."""
    tests, absent, failures = [], list[FileError](), list[FileError]()
    for task in [model.task(options.task)] if options.task else model.tasks:
        try:
            test = find_held_out(model, options.folders, task.name, progress)
            failures += test.failures
            test.usable()
            tests.append(test)
        except DatasetError as error:
            (absent if isinstance(error, NoTestPicturesError) else failures).append(error)
    if tests:
        cli.note_list("Tasks left out:", [str(error) for error in absent])
    return tests, list({str(f): f for f in (failures if tests else failures + absent)}.values())


def _measure(
    model: Model,
    tests: list[HeldOut],
    layer: str,
    draws: Draws,
    options: argparse.Namespace,
    progress: OnProgress,
) -> list[Importance]:
    limit = options.per_class
    if layer == "s1":
        limit = options.s1_per_class or min(limit or _S1_PER_CLASS, _S1_PER_CLASS)
        if pictures := s1_pictures_to_do(model, tests, draws, limit):
            _forewarn(pictures, s1_seconds(model, tests[0].samples[0].path, draws))
    return measure_importance(
        model, tests, layer=layer, draws=draws, per_class=limit, progress=progress
    )


def _forewarn(pictures: int, seconds_each: float) -> None:
    seconds = pictures * seconds_each
    time = f"{max(seconds, 1):.0f} s" if seconds < 90 else f"{seconds / 60:.0f} min"
    cli.note(
        f"The S1 filters will take about {time} for {counted(pictures, 'picture')}. "
        "For less, lower --s1-per-class or --s1-samples."
    )


def _sharings(results: list[Importance]) -> list[Sharing]:
    return [Sharing(*pair) for pair in itertools.combinations(results, 2)]


def _say_results(
    model: Model, tests: list[HeldOut], results: _Results, curves: dict[str, RemovalCurves]
) -> None:
    for number, test in enumerate(tests):
        cli.say(
            f"{test.task.name}: {counted(len(test.samples), 'test picture')}, "
            f"{percent(test.correct.mean())} right; {counted(test.trained_on, 'training picture')} "
            "left out"
        )
        for layer, found in results.items():
            heading = f"The most important {layer.upper()} {_NOUNS[layer]}s."
            cli.say(f"{heading} {basis(found[number])}")
            _say_top(model, layer, found[number])
        cli.say("With a tenth of the kernels switched off:")
        tenths = {o: curves[test.task.name].at(0.1, o) for o in ORDERS}
        tenths = {"none off": curves[test.task.name].at(0, ORDERS[0]), **tenths}
        rows = [(o, f"{p.accuracy:.1%}", signed(p.margin, 3)) for o, p in tenths.items()]
        cli.say_table([("", "accuracy", "margin"), *rows], "  ")
        cli.say()
    for layer, found in results.items():
        for sharing in _sharings(found):
            names = f"{sharing.first.name} and {sharing.second.name}"
            cli.say(f"{layer.upper()} shared by {names}: {sharing_chart(sharing).caption}")


def _say_top(model: Model, layer: str, found: Estimate | Evidence) -> None:
    def name(n: int) -> str:
        about = f"from {model.origins[n].name}" if layer == "s2" else filter_name(model.config, n)
        return f"{n:>5}  {about}"

    top = np.argsort(-np.abs(found.bits), kind="stable")[:_LISTED]
    cli.say_table([(name(n), bits_words(found, n)) for n in top])


def _as_json(
    tests: list[HeldOut], results: _Results, curves: dict[str, RemovalCurves]
) -> dict[str, Any]:
    tasks: dict[str, Any] = {}
    for test in tests:
        tenth = {order: vars(curves[test.task.name].at(0.1, order)) for order in ORDERS}
        tasks[test.task.name] = {
            "test_images": len(test.samples),
            "training_images_left_out": test.trained_on,
            "accuracy": test.correct.mean(),
            "without_a_tenth": tenth,
            "classes": {label: {} for label in test.task.classes},
        }
    for layer, found in results.items():
        for each in found:
            tasks[each.name] |= _estimate_json(layer, each)
            for part in each.classes:
                tasks[each.name]["classes"][part.name] |= _estimate_json(layer, part)
    sharing = [
        {"tasks": [s.first.name, s.second.name], "layer": layer}
        | {"rank_correlation": s.rank_correlation, "correlation": s.correlation}
        for layer, found in results.items()
        for s in _sharings(found)
    ]
    return {"tasks": tasks, "sharing": sharing}


def _estimate_json(layer: str, estimate: Estimate) -> dict[str, Any]:
    return {
        "images" if layer == "s2" else "s1_images": estimate.images,
        layer: estimate.bits,
        f"{layer}_error": estimate.errors,
        f"{layer}_picture_error": estimate.picture_errors,
    }


def _save(out: Path, model: Model, results: _Results, curves: dict[str, RemovalCurves]) -> None:
    everything = [each for found in results.values() for each in found]
    save_importance_csv(out / "importance.csv", model, everything)
    save_removal_csv(out / "removal.csv", curves)
    panels: list[Chart | SharingGrid] = []
    for each in results["s2"]:
        panels += [ranking_chart(each), removal_chart(curves[each.name], "accuracy")]
    for layer, found in results.items():
        for sharing in _sharings(found):
            columns = grid_columns(model.config, layer, len(sharing.first.bits))
            panels.append(SharingGrid(f"{layer.upper()} {_NOUNS[layer]}s", sharing, columns))
            panels.append(sharing_chart(sharing, _NOUNS[layer]))
    panels += [ranking_chart(each) for each in results.get("s1", ())]
    save_charts(out / "importance.png", panels)


def _of_picture(model: Model, draws: dict[str, Draws], options: argparse.Namespace) -> int:
    (path,), task = options.folders, options.task
    image = load_image(path, model.config.image_size)
    why, found = model.explain(image, task=task), dict[str, Evidence]()
    with cli.progress_bar() as progress:
        for layer, each in draws.items():
            if layer == "s1":
                _forewarn(1, s1_seconds(model, image, each))
            found[layer] = picture_evidence(
                model, image, task, options.label, layer=layer, draws=each, progress=progress
            )
    chart, label = evidence_chart(why, found["s2"]), found["s2"].label
    if options.json:
        record = {"path": path, "task": why.task.name, "class": label, "c2": chart.series[0].x}
        for layer, evidence in found.items():
            record |= {layer: evidence.bits, f"{layer}_error": evidence.errors}
        cli.say_json(record)
    else:
        for layer, evidence in found.items():
            cli.say(
                f"The {layer.upper()} {_NOUNS[layer]}s with most evidence for or against {label}:"
            )
            _say_top(model, layer, evidence)
        cli.say(f"Against propagated contribution: {chart.caption}")
    if options.out:
        save_evidence_csv(options.out / "evidence.csv", model, why, found)
        save_charts(options.out / "evidence.png", [chart])
    return cli.OK
