"""Show what a second model mends and breaks.

Both are judged by the same labels, on the pictures of FOLDER that neither learned from.
"""

import argparse
from typing import TYPE_CHECKING

import core
from core.base.errors import UsageError
from explorer.cli import _common as cli
from explorer.cli import _inputs

if TYPE_CHECKING:
    from core.analysis.comparison import ComparedPicture, ModelComparison
    from core.model.matching import Matches

EXAMPLES = ["pets.hmax better.hmax pets/", "pets.hmax better.hmax pets/ --edits none"]


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("before", metavar="BEFORE", help="a model file, or a bundled model")
    parser.add_argument("after", metavar="AFTER", help="the model to set against it")
    cli.add_folder_argument(parser)
    parser.add_argument("--task", metavar="T", help="a task of both (default: each one's first)")
    cli.add_match_option(parser)
    _inputs.add_edits_option(parser)
    cli.add_json_option(parser)


def run(options: argparse.Namespace) -> int:
    before, after = cli.load_model(options.before), cli.load_model(options.after)
    tasks, edits = (options.task, options.task), _inputs.read_edits(options.edits)
    matches = _matches(options.match, [model.task(options.task) for model in (before, after)])
    found = core.compare_models(
        before,
        after,
        options.folder,
        tasks=tasks,
        edits=edits,
        matches=matches,
        progress=cli.progress,
    )
    status = cli.report_failures(found.failures)
    if options.json:
        cli.say_json(_record(found))
    else:
        _describe(found)
    return status


def _matches(asked: list[str], tasks: list["core.Task"]) -> list["Matches"]:
    """Each goes to whichever models know its class, as one may name it and the other its folder."""
    known: list[list[str]] = [[] for _ in tasks]
    for match in asked:
        refusals = []
        for own, task in zip(known, tasks, strict=True):
            try:
                cli.corrections([match], task)
                own.append(match)
            except UsageError as error:
                refusals.append(error)
        if len(refusals) == len(tasks):
            raise refusals[0]
    return [cli.corrections(own, task) for own, task in zip(known, tasks, strict=True)]


def _record(found: "ModelComparison") -> dict[str, object]:
    return {
        "pictures": len(found.pictures),
        "accuracy_before": found.accuracies[0],
        "accuracy_after": found.accuracies[1],
        "mended": [_picture_record(each) for each in found.mended],
        "broken": [_picture_record(each) for each in found.broken],
        "p_value": found.p_value,
        "could_be_chance": found.could_be_chance,
        "relabelled": sum(each.edited for each in found.pictures),
        "excluded": found.excluded,
        "errors": [{"path": each.path, "error": str(each)} for each in found.failures],
    }


def _picture_record(picture: "ComparedPicture") -> dict[str, object]:
    answers = dict(zip(("before", "after"), picture.answers, strict=True))
    sample = picture.sample
    return {"path": sample.path, "true_label": sample.label, **answers, "edited": picture.edited}


def _describe(found: "ModelComparison") -> None:
    lines = (f"{found.headline()}.", found.chance_sentence(), found.edits_sentence())
    for line in filter(None, lines):
        cli.say(line)
    for title, pictures in (("Mended", found.mended), ("Broken", found.broken)):
        if pictures:
            rows = [(each.sample.name, each.sample.label, *each.answers) for each in pictures]
            cli.say_table([(title, "true class", "before", "after"), *rows], "  ")
