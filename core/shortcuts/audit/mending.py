"""Mending after an audit, with each training picture's object on other backgrounds as its twins."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from pathlib import Path
from statistics import fmean

import numpy as np

from core.base.errors import DatasetError, PathLike, UsageError
from core.base.hooks import Displayable
from core.base.progress import OnProgress, ignore_progress, tracked
from core.base.text import counted
from core.base.workers import map_in_workers
from core.data.datasets import Sample, list_pictures
from core.imaging.identity import found_in, identify_all, keyed
from core.model.model import Model
from core.model.task import SplitEntry, Task
from core.model.truth import TrueClasses
from core.shortcuts.audit.backgrounds import exchanged
from core.shortcuts.audit.cases import Audit, Case
from core.shortcuts.audit.exchanges import EXCHANGING, Ground, grounds_of, revised, with_donors
from core.shortcuts.audit.inspection import explain_again, find_cases, reopen
from core.shortcuts.judgement import Judgement, Trial, judge
from core.shortcuts.refitting import Example, method_sentence, refit, with_accuracy, with_record
from core.shortcuts.study import Study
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
        labels = {case.sample.label for case in self.before.cases}
        return method_sentence(self.after, labels, self.projected, self.trained_on, self.exchanged)

    @cached_property
    def judgement(self) -> Judgement:
        """From the two audits, so it follows any revision of them."""
        before, trials = {case.name: case for case in self.before.cases}, []
        for new in self.after.cases:
            if (old := before.get(new.name)) and old.verdict and new.verdict:
                trials.append(Trial("untouched", old.family, bool(old.correct), bool(new.correct)))
                if old.exchanges and new.exchanges:
                    right = (fmean(each.right_on(own_class=False)) for each in (old, new))
                    trials.append(Trial("twins", old.family, *right))
        return judge(trials, backgrounds=True)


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
    if audit.matches:
        taught, readable = _training_families(audit), [c for c in audit.cases if c.verdict]
        task, cases = audit.task, [c for c in readable if c.family in taught]
        rest = tuple(c for c in readable if c.family not in taught)
        before = revised(audit, progress, cases=rest)
    else:
        before, task = audit, _edited_task(audit)
        cases = _training_cases(audit, task, training_folder, training_masks, progress)
    examples = _examples(audit, cases, progress)
    task, projected, _ = refit(task, audit.matches, examples, True, audit.seed, progress)
    task = with_record(task, [] if projected else [(case.sample, case) for case in cases])
    model = audit.model.with_task(task)
    unseen = [case for case in before.cases if case.verdict and not case.seen]
    results = map_in_workers(explain_again, unseen, Study(model, task.name, audit.root, audit.seed))
    unseen = list(tracked(results, "Auditing the mended model", len(unseen), progress))
    model = model.with_task(with_accuracy(task, ((case, case.correct) for case in unseen)))
    after = revised(before, progress, model=model, cases=tuple(unseen))
    with_twins = {each.source for each in examples if each.source}
    return Mending(before, after, len(cases), len(with_twins), projected)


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


def _training_cases(
    audit: Audit, task: Task, folder: PathLike | None, masks: PathLike | None, progress: OnProgress
) -> list[Case]:
    """Under the classes that they were trained with."""
    held_out = {entry.content_hash for entry in task.split if entry.held_out}
    entries = [entry for entry in task.split if entry.content_hash not in held_out]
    known = keyed((case, case) for case in audit.cases)
    if missing := [entry for entry in entries if not found_in(known, entry)]:
        paths = _locate(missing, Path(folder), progress) if folder else {}
        if lacking := [entry for entry in missing if not found_in(paths, entry)]:
            raise MissingTrainingPicturesError(
                folder or audit.root,
                f"lacks {len(lacking):,} of the {counted(len(entries), 'picture')} that the model "
                f"was trained on, such as {lacking[0].name}; name the folder that holds them",
            )
        # Their whole paths name them, as an audited picture may have the name that they had.
        found = {at: entry.label for entry in missing if (at := found_in(paths, entry))}
        samples = [Sample(at, str(at.absolute()), label) for at, label in found.items()]
        sources = replace(audit.masks, folder=Path(masks)) if masks else audit.masks
        study = audit.recast(Study, masks=sources.planned(samples, progress))
        known |= keyed((case, case) for case in find_cases(study, samples, progress))
    cases = ((found_in(known, entry), entry.label) for entry in entries)
    return [replace(c, sample=replace(c.sample, label=label)) for c, label in cases if c]


def _locate(entries: list[SplitEntry], folder: Path, progress: OnProgress) -> dict[str, Path]:
    """For `found_in`. The whole folder is read only if some are no longer under their names."""
    for paths in ([folder / entry.name for entry in entries], list_pictures(folder).paths):
        found = keyed(zip(identify_all(paths, progress), paths, strict=True))
        if all(found_in(found, entry) for entry in entries):
            break
    return found


def _examples(audit: Audit, cases: list[Case], progress: OnProgress) -> list[Example]:
    refused = {audit.case(name).content_hash for name in audit.rejected}
    rejected = frozenset(case.name for case in cases if case.content_hash in refused)
    training = replace(audit, cases=tuple(replace(c, seen=True) for c in cases), rejected=rejected)
    training, plan = with_donors(training, _OWN_COPIES, _OTHER_COPIES, progress)
    donors = {name: own + other for name, (own, other) in plan.items() if other}
    # With one class exchanged and not the other, the edges of pasting would be a new shortcut.
    counts = Counter(case.sample.label for case in training.cases if case.name in donors)
    for case in training.cases:
        if counts[label := case.sample.label] < LEAST_PER_CLASS:
            raise UsageError(
                f"too few training pictures of {label!r} have a mask and a donor "
                f"({counts[label]}); give masks for the training pictures of every class, "
                "or draw their outlines"
            )
    jobs = [(case, grounds_of(training, donors.get(case.name, ()))) for case in training.cases]
    results = map_in_workers(_versions, jobs, training.model, training.task.mirrored, batch=2)
    return list(chain.from_iterable(tracked(results, EXCHANGING, len(jobs), progress)))


def _versions(job: tuple[Case, list[Ground]], model: Model, mirrored: bool) -> list[Example]:
    """The picture as it is, and on each background."""
    case, grounds = job
    image, label = reopen(case, model).image, case.sample.label
    plain = Example(model.features(image), label, case.family)
    copies = exchanged(image, case.mask.pixels, (each for *_, each in grounds)) if case.mask else ()
    twins = (
        replace(plain, features=model.features(copy), source=plain, edit=(label, lender))
        for copy, (_, lender, _) in zip(copies, grounds, strict=True)
    )
    mirrors = [replace(plain, features=model.features(image[:, ::-1]))] if mirrored else []
    return [plain, *mirrors, *twins]
