"""Find the pictures that are right because of their background.

Each object is pasted on other pictures' backgrounds, to see whether its answer survives. Masks come
from outlines drawn in the window, from --masks or Caltech101, or else from --auto-masks.
"""

import argparse
from pathlib import Path

import core
from core.base.errors import PictureError, UsageError
from core.base.files import make_folder, written_together
from core.base.outputs import MODEL, check_output
from core.base.progress import tracked
from explorer.cli import _common as cli
from explorer.cli import _inputs, shortcuts

_WORST = 10
EXAMPLES = [
    "--demo --mend mended.hmax --out report/",
    "pets/ --model pets.hmax --auto-masks --out report/",
    "pets/ --model pets.hmax --masks masks/ --reject dog/two-dogs.jpg",
]


def add_options(parser: argparse.ArgumentParser) -> None:
    source = parser.add_mutually_exclusive_group(required=True)
    cli.add_path(source, "folder", "FOLDER", "holds a folder for each class", nargs="?")
    cli.add_flag(source, "--demo", "audit our own drawings, which have a shortcut planted in them")
    shortcuts.add_reading_options(parser)
    cli.add_path(parser, "--out", "DIR", "write audit.html and audit.csv here")
    text = "refit with exchanged backgrounds, and save as this new model"
    cli.add_path(parser, "--mend", "MODEL", text)
    text = "for --mend: where the training pictures are, if elsewhere"
    cli.add_path(parser, "--training-folder", "DIR", text)
    cli.add_path(parser, "--training-masks", "PATH", "for --mend: their masks, if not in --masks")
    text = "outline the pictures that have no mask; it suits photos of one main object"
    cli.add_flag(parser, "--auto-masks", text)
    text = "as --auto-masks, and also tighten an annotation's boxes to the objects within them"
    cli.add_flag(parser, "--refine-boxes", text)
    _inputs.add_outline_model_option(parser)
    text = "pictures that may not lend their backgrounds, by their paths within FOLDER"
    parser.add_argument("--reject", nargs="+", action="extend", default=[], metavar="P", help=text)
    text = "also blur cell after cell of every picture, and give the agreement with its map"
    cli.add_flag(parser, "--check-maps", text)
    cli.add_json_option(parser, "a line of JSON for each picture")


def run(options: argparse.Namespace) -> int:
    from core.reports.audit_records import case_record
    from core.shortcuts.audit.inspection import NO_MASK

    _check(options)
    report = shortcuts.checked_report(options.out, "audit.html")
    audit = _audit(options)
    agreements = _agreements(audit) if options.check_maps else {}
    cli.note_skipped(audit.skipped)
    for line in audit.remarks:
        cli.note(line)
    if options.json:
        for case in audit.cases:
            checked = {"agreement": agreements[case.name]} if agreements else {}
            cli.say_json(case_record(case) | checked)
    else:
        for seen in sorted({case.seen for case in audit.cases}):
            _say_side(audit, seen, agreements)
    if any(case.reason == NO_MASK for case in audit.cases):
        cli.note("Some pictures have no mask. --auto-masks outlines them.")
    failures = [case.reason for case in audit.cases if case.failed]
    for reason in failures:
        cli.report_error(reason)
    mending, saved = None, None
    try:
        if options.mend:
            mending, saved = _mend(audit, options)
    finally:  # The audit is worth keeping even if mending fails.
        if report:
            with written_together():
                core.save_audit_csv(audit, table := report.with_suffix(".csv"))
                core.save_report(audit, report, mending, cli.progress)
            cli.note(f"Wrote {report} and {table}")
    in_vain = options.masks and not any(case.mask for case in audit.cases)
    return cli.FAILED if failures or in_vain or saved != options.mend else cli.OK


def _check(options: argparse.Namespace) -> None:
    """Whatever can be refused is refused before the long work."""
    if options.demo and (options.model or options.masks or options.labels):
        raise UsageError(
            "the demo has its own model and masks; leave out --model, --masks and --labels"
        )
    if (options.training_folder or options.training_masks) and not options.mend:
        raise UsageError("--training-folder and --training-masks are for --mend; add --mend MODEL")
    options.auto_masks |= options.refine_boxes
    if options.outline_model and not options.auto_masks:
        raise UsageError("--outline-model is for --auto-masks; add that")
    if options.mend:
        make_folder(options.mend.parent)
        check_output(options.mend, MODEL)


def _audit(options: argparse.Namespace) -> "core.Audit":
    from core.shortcuts.audit.planting import make_demo
    from explorer import bundled

    if options.demo:
        demo = make_demo(bundled.resource_path("variety"), progress=cli.progress)
        options.folder, options.masks = demo.pictures, demo.masks
        options.model = str(demo.model_path)
    rejected = [Path(name).as_posix() for name in options.reject]
    given = shortcuts.reading(options, options.auto_masks)
    return core.run_audit(rejected=rejected, refine_boxes=options.refine_boxes, **given)


def _agreements(audit: "core.Audit") -> dict[str, float | None]:
    from core.shortcuts.audit.inspection import reopen

    def agreement(case: "core.Case") -> float | None:
        try:
            image = reopen(case, audit.model).image
        except PictureError:
            return None
        return core.check_map(audit.model, image, task=audit.task_name).agreement

    cases = tracked(audit.cases, "Checking the maps", len(audit.cases), cli.progress)
    return {case.name: agreement(case) for case in cases}


def _say_side(audit: "core.Audit", seen: bool, agreements: dict[str, float | None]) -> None:
    from core.shortcuts.audit import wording

    summary, cases = core.summarise(audit, seen), audit.ranked(seen)
    cli.say(wording.counts_sentence(summary))
    for words in (wording.headline, wording.gap_sentence, wording.chance_sentence):
        if line := words(summary):
            cli.say(f"  {line}")
    if known := [each for case in cases if (each := agreements.get(case.name)) is not None]:
        cli.say(f"  The maps' mean agreement with blurring is {sum(known) / len(known):.2f}.")
    rows = [
        [case.name, wording.title(case), *(wording.of(case.wrong_on(own)) for own in (False, True))]
        for case in cases
        if case.outcome in ("background_driven", "misled")
    ]
    if rows:
        cli.say()
        head = ["Picture", "Verdict", "Wrong on other-class backgrounds", "on own-class"]
        cli.say_table([head, *rows[:_WORST]], "  ")
    if len(rows) > _WORST:
        cli.say(f"  and {len(rows) - _WORST:,} more")
    cli.say()


def _mend(audit: "core.Audit", options: argparse.Namespace) -> "tuple[core.Mending, Path]":
    from core.shortcuts.audit import wording

    try:
        mending = core.mend(audit, options.training_folder, options.training_masks, cli.progress)
    except core.MissingTrainingPicturesError as error:
        raise type(error)(error.path, f"{error.cause} with --training-folder") from None
    saved = cli.save_or_rescue(mending.model, options.mend)
    if not options.json:
        cli.say_table([("Unseen pictures", "before", "after"), *wording.comparison(mending)])
        cli.say()
    (cli.note if options.json else cli.say)(mending.judgement.sentence)
    cli.note(f"{mending.method} Saved as {saved}")
    return mending, saved
