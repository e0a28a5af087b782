"""Mending after an audit, with each training picture's object on other backgrounds as its twins."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from pathlib import Path
from statistics import fmean

import numpy as np

from core.base.arrays import Bytes
from core.base.errors import DatasetError, PathLike, UsageError
from core.base.hooks import Displayable
from core.base.progress import OnProgress, ignore_progress, tracked
from core.base.text import counted
from core.base.workers import map_in_workers
from core.data.datasets import Sample, list_pictures
from core.imaging.identity import found_in, identify, keyed
from core.model.model import Model
from core.model.task import SplitEntry, Task
from core.model.truth import TrueClasses
from core.shortcuts.audit.backgrounds import exchanged
from core.shortcuts.audit.cases import Audit, Case, Donors
from core.shortcuts.audit.exchanges import EXCHANGING, DonorPlan, run_exchanges, with_backgrounds
from core.shortcuts.audit.inspection import find_cases, reopen
from core.shortcuts.audit.running import audit_unseen_again
from core.shortcuts.audit.verdicts import LOOKS
from core.shortcuts.judgement import Judgement, Trial, judge
from core.shortcuts.refitting import (
    Example,
    method_sentence,
    refit,
    untested,
    with_accuracy,
    with_record,
)
from core.training.classifier import LEAST_PER_CLASS

_OWN_COPIES, _OTHER_COPIES = 1, 2


class MissingTrainingPicturesError(DatasetError):
    """Mending needs the pictures that the task was trained on, and some are elsewhere."""


@dataclass(frozen=True, eq=False)
class Mending(Displayable):
    before: Audit
    after: Audit
    """The unseen pictures only."""
    trained_on: int
    exchanged: int
    """How many of the training pictures had a mask and donors; the rest were used as they are."""
    projected: bool = False

    @property
    def model(self) -> Model:
        return self.after.model

    @property
    def method(self) -> str:
        task, labels = self.after.task, (case.sample.label for case in self.before.cases)
        lacking = untested(task, self.after.matches, labels)
        return method_sentence(task, lacking, self.projected, self.trained_on, self.exchanged)

    @cached_property
    def judgement(self) -> Judgement:
        """From the two audits, so it follows any revision of them."""
        before, trials = {case.name: case for case in self.before.cases}, []
        for new in self.after.cases:
            if (old := before.get(new.name)) and old.verdict and new.verdict:
                trials.append(Trial("untouched", old.family, bool(old.correct), bool(new.correct)))
                if old.exchanges and new.exchanges:
                    trials.append(Trial("twins", old.family, _elsewhere(old), _elsewhere(new)))
        return judge(trials, backgrounds=True)


def _elsewhere(case: Case) -> float:
    """How often it is right on the other class's backgrounds. Stopping early biases nothing."""
    return fmean(each.label == case.sample.label for each in case.side(False)[: LOOKS[0]])


def mend_audit(
    audit: Audit,
    training_folder: PathLike | None = None,
    training_masks: PathLike | None = None,
    progress: OnProgress = ignore_progress,
) -> Mending:
    """Mend on the task's own training pictures, and audit the unseen ones again.

    Training pictures are known by their content, among the audited ones or anywhere within
    `training_folder`. Raises `MissingTrainingPicturesError` unless all of them are found.

    A task that came with its network records none. It is mended on the data set's training part,
    or else on half of the pictures; the rest is audited before and after.
    """
    before, task = audit, audit.task
    if audit.matches:
        taught, cases = _training_families(audit), [case for case in audit.cases if case.verdict]
        training = _among(audit, [replace(c, seen=True) for c in cases if c.family in taught])
        before = run_exchanges(
            _among(audit, [c for c in cases if c.family not in taught]), progress
        )
    else:
        task = _edited_task(audit)
        training = _training_audit(audit, task, training_folder, training_masks, progress)
    training, plan = with_backgrounds(training, _plan, progress)
    _check_exchanges(training, plan)
    cases = [training.case(name) for name in plan]
    jobs = (
        (case, [(d.sample.label, training.backgrounds[d.name].image) for d in plan[case.name]])
        for case in cases
    )
    results = map_in_workers(_examples, jobs, audit.model, task.mirrored, batch=2)
    examples = list(chain.from_iterable(tracked(results, EXCHANGING, len(plan), progress)))
    task, projected, _ = refit(task, audit.matches, examples, True, audit.seed, progress)
    task = with_record(task, [] if projected else [(case.sample, case) for case in cases])
    after = audit_unseen_again(before, audit.model.with_task(task), progress)
    task = with_accuracy(task, ((case, case.correct) for case in after.cases))
    after = replace(after, model=audit.model.with_task(task))
    return Mending(before, after, len(plan), sum(map(bool, plan.values())), projected)


def _training_families(audit: Audit) -> set[str]:
    """Without a given split, every other one of each class, so that the masks are shared out."""
    readable = [case for case in audit.cases if case.verdict]
    seen = {case.family for case in readable if case.seen}
    if seen and any(case.sample.part == "test" for case in audit.cases):
        return seen
    order = np.random.default_rng(audit.seed).permutation(len(readable))
    families: dict[str, dict[str, None]] = {}
    for case in sorted((readable[n] for n in order), key=lambda case: case.mask is None):
        families.setdefault(case.sample.label, {})[case.family] = None
    halves = (family for each in families.values() for family in list(each)[::2])
    return {*halves, *seen}


def _among(audit: Audit, cases: list[Case]) -> Audit:
    return replace(audit, cases=tuple(cases), rejected=audit.rejected & {c.name for c in cases})


def _edited_task(audit: Audit) -> Task:
    """With its pictures relabelled and excluded as the audit's are."""
    task, split = audit.task, []
    edits = TrueClasses(task, edits=audit.edits).edits
    audited = keyed((case, case.sample.label) for case in audit.cases)
    for entry in task.split:
        if classes := edits.classes(entry, audit.root / entry.name, "", [entry.label]):
            label = found_in(audited, entry) or classes[0]
            split.append(replace(entry, label=label, edited=entry.edited or label != entry.label))
    return replace(task, split=tuple(split))


def _training_audit(
    audit: Audit, task: Task, folder: PathLike | None, masks: PathLike | None, progress: OnProgress
) -> Audit:
    """The training pictures alone, under the names and classes that they were trained with."""
    held_out = {entry.content_hash for entry in task.split if entry.held_out}
    entries = [entry for entry in task.split if entry.content_hash not in held_out]
    known = keyed((case, case) for case in audit.cases)
    if missing := [entry for entry in entries if not found_in(known, entry)]:
        samples = _locate(missing, len(entries), audit.root, folder, progress)
        sources = replace(audit.masks, folder=Path(masks)) if masks else audit.masks
        found = find_cases(samples, audit.model, audit.task_name, sources, progress)
        known |= keyed(zip(missing, found, strict=True))
    cases = tuple(_as_trained(case, e) for e in entries if (case := found_in(known, e)))
    refused = {audit.case(name).content_hash for name in audit.rejected}
    rejected = frozenset(case.name for case in cases if case.content_hash in refused)
    return replace(audit, cases=cases, rejected=rejected, backgrounds={})


def _as_trained(case: Case, entry: SplitEntry) -> Case:
    return replace(case, sample=Sample(case.sample.path, entry.name, entry.label), seen=True)


def _locate(
    missing: list[SplitEntry], total: int, root: Path, folder: PathLike | None, progress: OnProgress
) -> list[Sample]:
    wanted = {entry.pixel_hash or entry.content_hash for entry in missing}
    found: dict[str, Path] = {}
    if folder is not None:
        likely = {Path(folder, entry.name) for entry in missing}
        paths = sorted(list_pictures(folder).paths, key=lambda path: path not in likely)
        for path in tracked(paths, "Looking for the training pictures", len(paths), progress):
            identity = identify(path)
            found |= keyed([(identity, path)])
            wanted.difference_update(identity)
            if not wanted:
                break
    if lacking := [entry for entry in missing if not found_in(found, entry)]:
        raise MissingTrainingPicturesError(
            folder or root,
            f"lacks {len(lacking):,} of the {counted(total, 'picture')} that the model was trained "
            f"on, such as {lacking[0].name}; name the folder that holds them",
        )
    return [Sample(at, e.name, e.label) for e in missing if (at := found_in(found, e))]


def _plan(training: Audit) -> DonorPlan:
    donors = Donors(training.cases, training.seed, training.rejected)

    def chosen(case: Case) -> list[Case]:
        others = donors.choose(case, case.rival, _OTHER_COPIES) if case.mask else []
        return others and donors.choose(case, case.sample.label, _OWN_COPIES) + others

    return {case.name: chosen(case) for case in training.cases}


def _check_exchanges(training: Audit, plan: DonorPlan) -> None:
    """With one class exchanged and not the other, the edges of pasting would be a new shortcut."""
    labels = [training.case(name).sample.label for name in plan if plan[name]]
    for label in dict.fromkeys(case.sample.label for case in training.cases):
        if labels.count(label) < LEAST_PER_CLASS:
            raise UsageError(
                f"too few training pictures of {label!r} have a mask and a donor "
                f"({labels.count(label)}); give masks for the training pictures of every class, "
                "or draw their outlines"
            )


def _examples(
    job: tuple[Case, list[tuple[str, Bytes]]], model: Model, mirrored: bool
) -> list[Example]:
    """The picture as it is, and on each background, which comes with its donor's class."""
    case, grounds = job
    image, label = reopen(case, model).image, case.sample.label
    plain = Example(model.features(image), label, case.family)
    copies = exchanged(image, case.mask.pixels, (each for _, each in grounds)) if case.mask else ()
    twins = (
        replace(plain, features=model.features(copy), source=plain, edit=(label, lender))
        for copy, (lender, _) in zip(copies, grounds, strict=True)
    )
    mirrors = [replace(plain, features=model.features(image[:, ::-1]))] if mirrored else []
    return [plain, *mirrors, *twins]
