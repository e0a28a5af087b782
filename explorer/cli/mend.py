"""Change a model's last layer to ignore a shortcut, and say whether that helped.

It mends against the findings of --against, or else those marked "Shouldn't matter" in the window,
and against whatever --mark boxes. Every class is kept.
"""

import argparse
from collections import deque
from dataclasses import asdict
from pathlib import Path

import core
from core.base.errors import UsageError
from core.base.files import make_folder
from core.base.outputs import MODEL, check_output
from explorer.cli import _common as cli
from explorer.cli import shortcuts

EXAMPLES = [
    "boats/ --model boats.hmax -o mended.hmax --against ID",
    "sports/ --model sports.hmax -o mended.hmax --counterexamples unusual/",
]


def add_options(parser: argparse.ArgumentParser) -> None:
    shortcuts.add_search_options(parser)
    cli.add_output(parser, "MODEL", "the mended model's file")
    text = "findings, as `shortcuts` lists them for the same folder, model and seed"
    parser.add_argument("--against", nargs="+", action="extend", metavar="ID", help=text)
    text = "real pictures that break the pattern, in a folder for each class; ten a class is good"
    cli.add_path(parser, "--counterexamples", "FOLDER", text)
    cli.add_path(parser, "--out", "DIR", f"write {shortcuts.REPORT_NAME} here")
    cli.add_json_option(parser)


def run(options: argparse.Namespace) -> int:
    from core.shortcuts.calls import any_unwanted

    make_folder(options.output.parent)
    check_output(options.output, MODEL)
    report = shortcuts.checked_report(options.out, shortcuts.REPORT_NAME)
    given = options.counterexamples and core.scan_dataset(options.counterexamples, least_classes=0)
    # For counterexamples alone, the folder need only be read.
    whole = options.against or options.mark or report or not given or any_unwanted()
    steps = shortcuts.search(options)
    found = deque(steps, 1).pop() if whole else next(steps)
    shortcuts.note_reading(found)
    against = _chosen(found, options)
    mended = core.mend(found, against=against, counterexamples=given or (), progress=cli.progress)
    saved = cli.save_or_rescue(mended.model, options.output)
    cli.note_skipped(each for each in mended.failures if each not in found.failures)
    _say(mended, saved, options.json)
    if report:
        core.save_shortcuts_report(found, report, mended)
        cli.note(f"Wrote {report}")
    return cli.FAILED if found.failures or saved != options.output else cli.OK


def _chosen(found: "core.Shortcuts", options: argparse.Namespace) -> "list[core.Finding]":
    from core.shortcuts import wording
    from core.shortcuts.mending import unwanted

    named = map(found.finding, options.against) if options.against else unwanted(found)
    chosen = [*named, *(finding for finding in found if finding.boxed)]
    if not chosen and not options.counterexamples:
        for each in found:
            verdict = wording.VERDICTS[each.verdict]
            cli.note(f"{each.id}  {wording.title(each)}, {wording.where(each)}. {verdict}.")
        first = "name what should not matter with --against" if found.findings else "none was found"
        raise UsageError(
            f"there is no finding to mend against: {first}; or box something with --mark, "
            "or give --counterexamples"
        )
    return chosen


def _say(mended: "core.MendedModel", saved: Path, as_json: bool) -> None:
    judgement, suggested = mended.judgement, [str(each.path) for each in mended.suggested]
    if as_json:
        words = {"sentence": judgement.sentence, "method": mended.method, "collect": mended.collect}
        rest = {"against": mended.against, "suggested": suggested, "model": saved}
        cli.say_json(asdict(judgement) | words | rest)
    else:
        cli.say_table([("", "before", "after"), *judgement.rows()])
        for line in ("", judgement.sentence, *mended.collect):
            cli.say(line)
        cli.note_list("These of the folder's own pictures may serve as counterexamples:", suggested)
    cli.note(f"{mended.method} Saved as {saved}")
