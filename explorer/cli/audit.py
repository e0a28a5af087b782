"""Find the pictures that are right because of their background.

Each object is pasted on other pictures' backgrounds, to see whether its answer survives. Masks come
from outlines drawn in the window, from --masks or Caltech101, or else from --auto-masks.
"""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from core.base.errors import PictureError, UsageError
from core.base.files import written_together
from core.base.outputs import MODEL, REPORT, check_output
from explorer.cli import _common as cli
from explorer.cli import _inputs

if TYPE_CHECKING:
    from core.base.progress import OnProgress
    from core.shortcuts.audit.cases import Audit, Case
    from core.shortcuts.audit.mending import Mending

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
    cli.add_model_option(parser)
    cli.add_match_option(parser)
    _inputs.add_labels_options(parser)
    _inputs.add_edits_option(parser)
    for name, metavar, text in (
        (
            "--masks",
            "PATH",
            "a folder of masks, or a COCO, LabelMe, VOC, YOLO or CVAT file or folder",
        ),
        ("--out", "DIR", "write audit.html and audit.csv here"),
        ("--mend", "MODEL", "refit with exchanged backgrounds, and save as this new model"),
        ("--training-folder", "DIR", "for --mend: where the training pictures are, if elsewhere"),
        ("--training-masks", "PATH", "for --mend: their masks, if not in --masks"),
    ):
        parser.add_argument(name, type=cli.path, metavar=metavar, help=text)
    text = "the values in mask images that are not the object, such as 0,255 or white"
    parser.add_argument("--mask-background", metavar="VALUES", help=text)
    text = "outline the pictures that have no mask; it suits photos of one main object"
    cli.add_flag(parser, "--auto-masks", text)
    text = "as --auto-masks, and also tighten an annotation's boxes to the objects within them"
    cli.add_flag(parser, "--refine-boxes", text)
    _inputs.add_outline_model_option(parser)
    text = "pictures that may not lend their backgrounds, by their paths within FOLDER"
    parser.add_argument("--reject", nargs="+", action="extend", default=[], metavar="P", help=text)
    text = "also blur cell after cell of every picture, and give the agreement with its map"
    cli.add_flag(parser, "--check-maps", text)
    cli.add_seed_option(parser)
    cli.add_json_option(parser, "a line of JSON for each picture")


def run(options: argparse.Namespace) -> int:
    from core.shortcuts.audit.inspection import NO_MASK
    from core.shortcuts.audit.mask_checks import input_notes

    _check(options)
    audit = _audit(options, cli.progress)
    agreements = _agreements(audit, cli.progress) if options.check_maps else {}
    cli.note_skipped(audit.skipped)
    for line in (*audit.match_notes, *input_notes(audit)):
        cli.note(line)
    (_say_records if options.json else _say_finding)(audit, agreements)
    if any(case.reason == NO_MASK for case in audit.cases):
        cli.note("Some pictures have no mask. --auto-masks outlines them.")
    failures = [case.reason for case in audit.cases if case.failed]
    for reason in failures:
        cli.report_error(reason)
    mending, saved = None, None
    try:
        if options.mend:
            mending, saved = _mend(audit, options, cli.progress)
    finally:  # The audit is worth keeping even if mending fails.
        if options.out:
            _save(audit, mending, options.out, cli.progress)
    in_vain = options.masks and not any(case.mask for case in audit.cases)
    return cli.FAILED if failures or in_vain or saved != options.mend else cli.OK


def _check(options: argparse.Namespace) -> None:
    """Whatever can be refused is refused before the long work."""
    from core.base.files import make_folder, results_folder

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
    if options.out:
        check_output(results_folder(options.out) / "audit.html", REPORT)


def _audit(options: argparse.Namespace, progress: "OnProgress") -> "Audit":
    from core.shortcuts.audit.planting import make_demo
    from core.shortcuts.audit.running import run_audit
    from explorer import bundled

    if options.demo:
        demo = make_demo(bundled.resource_path("variety"), progress=progress)
        folder, model, masks = demo.pictures, demo.model, demo.masks
    else:
        folder, model, masks = options.folder, cli.load_model(options.model), options.masks
    labelled = not options.demo and (options.labels or options.column or options.encoding)
    notebook = _inputs.open_notebook()
    outliner = (
        _inputs.load_outliner(options.outline_model, progress) if options.auto_masks else None
    )
    return run_audit(
        _inputs.scan(options, None, least_classes=0, quiet=True) if labelled else folder,
        model,
        task=options.task,
        matches=cli.corrections(options.match, model.task(options.task)),
        masks=masks,
        mask_background=options.mask_background,
        notebook=notebook,
        edits=None if options.edits == _inputs.NOTES else _inputs.read_edits(options.edits),
        seed=options.seed,
        rejected=[Path(name).as_posix() for name in options.reject],
        auto_masks=outliner,
        refine_boxes=options.refine_boxes,
        progress=progress,
    )


def _agreements(audit: "Audit", progress: "OnProgress") -> dict[str, float | None]:
    from core.analysis.faithfulness import check_map
    from core.base.progress import tracked
    from core.shortcuts.audit.inspection import reopen

    def agreement(case: "Case") -> float | None:
        try:
            image = reopen(case, audit.model).image
        except PictureError:
            return None
        return check_map(audit.model, image, task=audit.task_name).agreement

    cases = tracked(audit.cases, "Checking the maps", len(audit.cases), progress)
    return {case.name: agreement(case) for case in cases}


def _say_records(audit: "Audit", agreements: dict[str, float | None]) -> None:
    from core.reports.audit_records import case_record

    for case in audit.cases:
        cli.say_json(
            case_record(case) | ({"agreement": agreements[case.name]} if agreements else {})
        )


def _say_finding(audit: "Audit", agreements: dict[str, float | None]) -> None:
    from core.shortcuts.audit import wording
    from core.shortcuts.audit.cases import summarise

    for seen in (False, True):
        summary, cases = summarise(audit, seen), audit.ranked(seen)
        if not cases:
            continue
        cli.say(wording.counts_sentence(summary))
        lines = (wording.headline, wording.gap_sentence, wording.chance_sentence)
        for line in filter(None, (words(summary) for words in lines)):
            cli.say(f"  {line}")
        if known := [each for case in cases if (each := agreements.get(case.name)) is not None]:
            cli.say(f"  The maps' mean agreement with blurring is {sum(known) / len(known):.2f}.")
        _say_worst([case for case in cases if case.outcome in ("background_driven", "misled")])
        cli.say()


def _say_worst(cases: "list[Case]") -> None:
    from core.shortcuts.audit import wording

    rows = [
        [case.name, wording.title(case), *(wording.of(case.wrong_on(own)) for own in (False, True))]
        for case in cases[:_WORST]
    ]
    if rows:
        cli.say()
        head = ["Picture", "Verdict", "Wrong on other-class backgrounds", "on own-class"]
        cli.say_table([head, *rows], "  ")
    if len(cases) > _WORST:
        cli.say(f"  and {len(cases) - _WORST:,} more")


def _mend(
    audit: "Audit", options: argparse.Namespace, progress: "OnProgress"
) -> "tuple[Mending, Path]":
    from core.shortcuts.audit import wording
    from core.shortcuts.audit.mending import MissingTrainingPicturesError, mend_audit

    try:
        mending = mend_audit(audit, options.training_folder, options.training_masks, progress)
    except MissingTrainingPicturesError as error:
        raise MissingTrainingPicturesError(
            error.path, f"{error.cause} with --training-folder"
        ) from None
    saved = cli.save_or_rescue(mending.model, options.mend)
    if not options.json:
        cli.say_table([("Unseen pictures", "before", "after"), *wording.comparison(mending)])
        cli.say()
    (cli.note if options.json else cli.say)(mending.judgement.sentence)
    cli.note(f"{mending.method} Saved as {saved}")
    return mending, saved


def _save(audit: "Audit", mending: "Mending | None", out: Path, progress: "OnProgress") -> None:
    from core.reports.audit import save_report
    from core.reports.audit_records import save_audit_csv

    with written_together():
        save_audit_csv(audit, out / "audit.csv")
        save_report(audit, out / "audit.html", mending, progress)
    cli.note(f"Wrote {out / 'audit.html'} and {out / 'audit.csv'}")
