"""Find marks, looks and backgrounds that give a class away, and test each.

Whatever recurs in one class is added to other pictures and taken from its own, to see whether the
model's answers follow it. No masks are needed.
"""

import argparse
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from core.base.errors import UsageError
from explorer.cli import _common as cli
from explorer.cli import _inputs

if TYPE_CHECKING:
    from core.base.progress import OnProgress
    from core.shortcuts.findings import BoxedMark, Finding, Shortcuts

REPORT_NAME = "shortcuts.html"
EXAMPLES = [
    "boats/ --model boats.hmax --out report/",
    "boats/ --model boats.hmax --mark boats/ketch/7.jpg 10 200 60 290",
]


def add_options(parser: argparse.ArgumentParser) -> None:
    add_search_options(parser)
    cli.add_path(parser, "--out", "DIR", f"write {REPORT_NAME} here, and each mark's masks")
    cli.add_json_option(parser, "a line of JSON for each finding")


def add_search_options(parser: argparse.ArgumentParser) -> None:
    cli.add_folder_argument(parser)
    cli.add_model_option(parser)
    cli.add_match_option(parser)
    _inputs.add_labels_options(parser)
    _inputs.add_edits_option(parser)
    text = "also find and test what lies in this box, given in the picture's pixels"
    parser.add_argument(
        "--mark",
        nargs=5,
        action="append",
        default=[],
        metavar=("PICTURE", "TOP", "LEFT", "BOTTOM", "RIGHT"),
        help=text,
    )
    text = "the objects' masks or annotations, in place of automatic outlines"
    cli.add_path(parser, "--masks", "PATH", text)
    text = "the values in mask images that are not the object, such as 0,255 or white"
    parser.add_argument("--mask-background", metavar="VALUES", help=text)
    text = (
        "outline with this: facebook/dinov2-small (88 MB, downloaded once, and then the default), "
        f'a folder with its files, or "{_inputs.NONE}"'
    )
    parser.add_argument("--outline-model", metavar="MODEL", help=text)
    cli.add_seed_option(parser)


def search(options: argparse.Namespace, progress: "OnProgress", whole: bool) -> "Shortcuts":
    """What `add_search_options` asks for. Unless it is to be `whole`, the folder is only read."""
    steps = _steps(options, progress)
    found = deque(steps, 1).pop() if whole else next(steps)
    _note_reading(found)
    return found


def run(options: argparse.Namespace) -> int:
    from core.base.files import results_folder
    from core.base.outputs import REPORT, check_output

    if options.out:
        check_output(results_folder(options.out) / REPORT_NAME, REPORT)
    found = None
    try:
        for found in _steps(options, cli.progress):  # noqa: B007
            pass
    finally:  # Ctrl+C keeps what was found.
        if found and (found.complete or found.findings):
            _note_reading(found)
            _say(found, options.json)
            if options.out:
                _save(found, options.out, cli.progress)
    return cli.FAILED if found and found.failures else cli.OK


def _steps(options: argparse.Namespace, progress: "OnProgress") -> "Iterator[Shortcuts]":
    from core.shortcuts.searching import search_shortcuts

    marks = [_boxed(options.folder, *each) for each in options.mark]
    model, source = cli.load_model(options.model), options.outline_model
    labelled = options.labels or options.column or options.encoding
    return search_shortcuts(
        _inputs.scan(options, None, least_classes=0, quiet=True) if labelled else options.folder,
        model,
        task=options.task,
        masks=options.masks,
        marks=marks,
        seed=options.seed,
        auto_masks=_inputs.load_outliner(source, progress) if source else None,
        notebook=_inputs.open_notebook(),
        matches=cli.corrections(options.match, model.task(options.task)),
        mask_background=options.mask_background,
        edits=None if options.edits == _inputs.NOTES else _inputs.read_edits(options.edits),
        progress=progress,
    )


def _boxed(folder: Path, name: str, *edges: str) -> "BoxedMark":
    from core.base.geometry import Region
    from core.imaging.pictures import open_picture
    from core.shortcuts.findings import BoxedMark

    try:
        top, left, bottom, right = map(float, edges)
    except ValueError:
        raise UsageError(
            f"--mark takes a picture and four numbers, not {' '.join(edges)}"
        ) from None
    path = folder / name if not Path(name).exists() and (folder / name).exists() else Path(name)
    width, height = open_picture(path).size
    if not (0 <= top < bottom <= height and 0 <= left < right <= width):
        raise UsageError(
            f"the box {' '.join(edges)} does not lie in {name}, which is {height} high and {width} "
            "wide; give its top, left, bottom and right, in pixels"
        )
    return BoxedMark(path, Region(left / width, top / height, right / width, bottom / height))


def _note_reading(found: "Shortcuts") -> None:
    cli.note_skipped(found.skipped)
    for line in found.notes:
        cli.note(line)
    for failure in found.failures:
        cli.report_error(f"{failure.path}: {failure.reason}")


def _say(found: "Shortcuts", as_json: bool) -> None:
    from core.shortcuts import wording
    from core.shortcuts.calls import read_calls

    calls, say = read_calls(found), cli.note if as_json else cli.say
    say(wording.headline(found))
    for finding in found:
        call = calls[finding.id]
        if as_json:
            cli.say_json(
                _record(finding) | {"name": wording.title(finding, call), "call": call.decision}
            )
            continue
        decided = f" ({wording.DECISIONS[call.decision]})" if call.decision else ""
        say("")
        say(f"{finding.id}  {wording.title(finding, call)}, {wording.where(finding)}{decided}")
        say(f"  {wording.VERDICTS[finding.verdict]}. {wording.verdict_sentence(finding)}")
        say(f"  {wording.proof_sentence(finding)}")
    for line in [""] * (not as_json) + wording.scope(found):
        say(line)


def _record(finding: "Finding") -> dict[str, object]:
    same = ("verdict", "effect", "effect_interval", "flips", "tried")
    record = {"id": finding.id, "kind": finding.kind, "class": finding.label}
    pictures = {"pictures": sorted(map(str, finding.pictures))}
    return {**record, **pictures, **{key: getattr(finding, key) for key in same}}


def _save(found: "Shortcuts", out: Path, progress: "OnProgress") -> None:
    from core.reports.shortcuts import save_shortcuts_report
    from core.shortcuts.files import save_masks

    save_masks(found, out / "masks", progress)
    save_shortcuts_report(found, out / REPORT_NAME)
    cli.note(f"Wrote {out}")
