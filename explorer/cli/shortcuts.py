"""Find marks, looks and backgrounds that give a class away, and test each.

Whatever recurs in one class is added to other pictures and taken from its own, to see whether the
model's answers follow it. No masks are needed.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import core
from core.base.errors import UsageError
from core.base.files import results_folder
from core.base.outputs import REPORT, check_output
from explorer.cli import _common as cli
from explorer.cli import _inputs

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
    add_reading_options(parser)
    text = "also find and test what lies in this box, given in the picture's pixels"
    box = ("PICTURE", "TOP", "LEFT", "BOTTOM", "RIGHT")
    parser.add_argument("--mark", nargs=5, action="append", default=[], metavar=box, help=text)
    text = (
        "outline with this: facebook/dinov2-small (88 MB, downloaded once, and then the default), "
        f'a folder with its files, or "{_inputs.NONE}"'
    )
    parser.add_argument("--outline-model", metavar="MODEL", help=text)


def add_reading_options(parser: argparse.ArgumentParser) -> None:
    """For `reading`."""
    cli.add_model_option(parser)
    cli.add_match_option(parser)
    _inputs.add_labels_options(parser)
    _inputs.add_edits_option(parser)
    text = "a folder of the objects' masks, or a COCO, LabelMe, VOC, YOLO or CVAT file or folder"
    cli.add_path(parser, "--masks", "PATH", text)
    text = "the values in mask images that are not the object, such as 0,255 or white"
    parser.add_argument("--mask-background", metavar="VALUES", help=text)
    cli.add_seed_option(parser)


def reading(options: argparse.Namespace, outlining: bool) -> dict[str, Any]:
    """The arguments that a search and an audit share."""
    model, folder = cli.load_model(options.model), options.folder
    if options.labels or options.column or options.encoding:
        folder = _inputs.scan(options, None, least_classes=0, quiet=True)
    outliner = _inputs.load_outliner(options.outline_model, cli.progress) if outlining else None
    return {
        **{name: getattr(options, name) for name in ("task", "masks", "mask_background", "seed")},
        "folder": folder,
        "model": model,
        "auto_masks": outliner,
        "notebook": _inputs.open_notebook(),
        "matches": cli.corrections(options.match, model.task(options.task)),
        "edits": None if options.edits == _inputs.NOTES else _inputs.read_edits(options.edits),
        "progress": cli.progress,
    }


def run(options: argparse.Namespace) -> int:
    from core.shortcuts.files import save_masks

    report, found = checked_report(options.out, REPORT_NAME), None
    try:
        for found in search(options):  # noqa: B007
            pass
    finally:  # Ctrl+C keeps what was found.
        if found and (found.complete or found.findings):
            note_reading(found)
            _say(found, options.json)
            if report:
                save_masks(found, options.out / "masks", cli.progress)
                core.save_shortcuts_report(found, report)
                cli.note(f"Wrote {options.out}")
    return cli.FAILED if found and found.failures else cli.OK


def checked_report(out: Path | None, name: str) -> Path | None:
    """Where the report goes, if one is wanted. A bad place is refused before the long work."""
    if out:
        check_output(results_folder(out) / name, REPORT)
    return out and out / name


def search(options: argparse.Namespace) -> "Iterator[core.Shortcuts]":
    """What `add_search_options` asks for."""
    marks = [_boxed(options.folder, *each) for each in options.mark]
    return core.search_shortcuts(marks=marks, **reading(options, bool(options.outline_model)))


def _boxed(folder: Path, name: str, *edges: str) -> "core.BoxedMark":
    box = " ".join(edges)
    try:
        top, left, bottom, right = map(float, edges)
    except ValueError:
        raise UsageError(f"--mark takes a picture and four numbers, not {box}") from None
    path = folder / name if not Path(name).exists() and (folder / name).exists() else Path(name)
    width, height = core.open_picture(path).size
    if not (0 <= top < bottom <= height and 0 <= left < right <= width):
        raise UsageError(
            f"the box {box} does not lie in {name}, which is {height} high and {width} "
            "wide; give its top, left, bottom and right, in pixels"
        )
    region = core.Region(left / width, top / height, right / width, bottom / height)
    return core.BoxedMark(path, region)


def note_reading(found: "core.Shortcuts") -> None:
    cli.note_skipped(found.skipped)
    for line in found.remarks:
        cli.note(line)
    for failure in found.failures:
        cli.report_error(f"{failure.path}: {failure.reason}")


def _say(found: "core.Shortcuts", as_json: bool) -> None:
    from core.shortcuts import wording
    from core.shortcuts.calls import read_calls

    calls, say = read_calls(found), cli.note if as_json else cli.say
    say(wording.headline(found))
    for finding in found:
        call = calls[finding.id]
        title = wording.title(finding, call)
        if as_json:
            cli.say_json(_record(finding) | {"name": title, "call": call.decision})
            continue
        decided = f" ({wording.DECISIONS[call.decision]})" if call.decision else ""
        say("")
        say(f"{finding.id}  {title}, {wording.where(finding)}{decided}")
        say(f"  {wording.VERDICTS[finding.verdict]}. {wording.verdict_sentence(finding)}")
        say(f"  {wording.proof_sentence(finding)}")
    for line in [""] * (not as_json) + wording.scope(found):
        say(line)


def _record(finding: "core.Finding") -> dict[str, object]:
    same = ("verdict", "effect", "effect_interval", "flips", "tried")
    record = {"id": finding.id, "kind": finding.kind, "class": finding.label}
    pictures = {"pictures": sorted(map(str, finding.pictures))}
    return {**record, **pictures, **{key: getattr(finding, key) for key in same}}
