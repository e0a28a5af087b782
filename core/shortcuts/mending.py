"""Mending a model against findings of any kind, and with counterexamples."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import overload

from core.base.errors import PathLike, UsageError
from core.base.hooks import Displayable
from core.base.progress import OnProgress, ignore_progress
from core.data.datasets import Sample, Skipped
from core.model.model import Model
from core.shortcuts.audit.cases import Audit
from core.shortcuts.audit.mending import Mending, mend_audit
from core.shortcuts.calls import read_calls
from core.shortcuts.counterexamples import (
    Counterexamples,
    pictures_to_collect,
    read_counterexamples,
    suggest_counterexamples,
)
from core.shortcuts.examples import ReadPicture, make_twins, read_pictures
from core.shortcuts.findings import Finding, Shortcuts
from core.shortcuts.judgement import Judgement, judge
from core.shortcuts.refitting import (
    Example,
    answered_rightly,
    method_sentence,
    refit,
    trials,
    with_accuracy,
    with_record,
)
from core.training.classifier import LEAST_PER_CLASS

_TWINS = 200
"""To learn from. Half as many again are made of held-out pictures."""
_LEAST_UNSEEN = 20


@dataclass(frozen=True, eq=False)
class MendedModel(Displayable):
    model: Model
    task_name: str
    against: tuple[str, ...]
    """The findings' ids."""
    judgement: Judgement
    method: str
    """How it was mended, in words."""
    collect: tuple[str, ...] = ()
    """Which pictures to collect, where those at hand were not enough."""
    suggested: tuple[Sample, ...] = field(default=(), repr=False)
    """In that case also the folder's own exceptions and mistakes, which may serve."""
    failures: tuple[Skipped, ...] = field(default=(), repr=False)
    """Counterexamples and other pictures that were left out."""


@overload
def mend(
    audit: Audit,
    training_folder: PathLike | None = None,
    training_masks: PathLike | None = None,
    progress: OnProgress = ignore_progress,
) -> Mending: ...
@overload
def mend(
    audit: Shortcuts,
    *,
    progress: OnProgress = ignore_progress,
    against: Iterable[Finding | str] | None = None,
    counterexamples: Counterexamples = (),
) -> MendedModel: ...
def mend(
    audit: Audit | Shortcuts,
    training_folder: PathLike | None = None,
    training_masks: PathLike | None = None,
    progress: OnProgress = ignore_progress,
    *,
    against: Iterable[Finding | str] | None = None,
    counterexamples: Counterexamples = (),
) -> Mending | MendedModel:
    """Change the last layer so that it ignores a shortcut, and judge whether that helped.

    For what `find_shortcuts` returns, `against` names findings or their ids: by default those
    marked "Shouldn't matter". `counterexamples` are real pictures that break the pattern, as a
    folder with one for each class, or as samples.

    An audit is mended against backgrounds. If it lacks the task's training pictures,
    `training_folder` must hold them, and `training_masks` may hold their masks.
    """
    if isinstance(audit, Audit):
        if against or counterexamples:
            raise UsageError("against and counterexamples need the result of find_shortcuts")
        return mend_audit(audit, training_folder, training_masks, progress)
    if training_folder or training_masks:
        raise UsageError("training_folder and training_masks are for an audit; search that folder")
    against = unwanted(audit) if against is None else against
    named = [against] if isinstance(against, str) else against
    findings = (audit.finding(each) if isinstance(each, str) else each for each in named)
    return mend_findings(audit, list(dict.fromkeys(findings)), counterexamples, progress)


def unwanted(found: Shortcuts) -> list[Finding]:
    """The findings that the user has marked "Shouldn't matter"."""
    calls = read_calls(found)
    return [each for each in found if calls[each.id].decision == "should_not_matter"]


def mend_findings(
    found: Shortcuts,
    against: Sequence[Finding],
    counterexamples: Counterexamples,
    progress: OnProgress,
) -> MendedModel:
    """No picture is judged by a model that learned from it: where need be, by cross-validation."""
    if not against and not counterexamples:
        raise UsageError(
            "there is nothing to mend against; say which findings should not matter, "
            "or give counterexamples"
        )
    given, matches, skipped = read_counterexamples(found, counterexamples)
    task, found = found.task, replace(found, findings=tuple(against), matches=matches)
    pictures, failures = read_pictures(found, given, progress)
    trained = Counter(each.sample.label for each in pictures if each.seen)
    at_hand = all(trained[label] >= LEAST_PER_CLASS for label in found.classes)
    pool = [each for each in pictures if not at_hand or each.seen or each.taught]
    held_out = [each for each in pictures if at_hand and not (each.seen or each.taught)]
    twins = make_twins(found, pool, _TWINS, progress)
    rare = sum(each.example.exception for each in pool)
    if not twins and not rare:
        raise UsageError("no picture could be edited to mend with; give counterexamples")
    lessons = [*chain.from_iterable((each.example, *each.mirror) for each in pool), *twins]
    training = at_hand or not task.split
    task, projected, right = refit(task, matches, lessons, training, found.seed, progress)
    tests = make_twins(found, held_out, _TWINS // 2, progress)
    tests += [each.example for each in held_out]
    answers = dict(zip(lessons, right.tolist(), strict=True))
    answers.update(zip(tests, answered_rightly(task, matches, tests).tolist(), strict=True))
    judgement = _judged(found, pictures, answers)
    task = with_record(task, [] if projected else [(each.sample, each.identity) for each in pool])
    task = with_accuracy(task, ((each.identity, answers[each.example]) for each in pictures))
    labels = {each.sample.label for each in pictures}
    paired = len({each.source for each in twins})
    method = method_sentence(found, labels, projected, len(pool) - rare, paired, rare)
    collect = pictures_to_collect(found, judgement)
    fair = "Judged only on pictures that the mending had not learned from"
    fair += ", by cross-validation where need be" if held_out else " (by cross-validation)"
    fair += ". Edited pictures, or twins, have a finding added or taken away" * bool(twins)
    return MendedModel(
        found.model.with_task(task),
        task.name,
        tuple(finding.id for finding in against),
        judgement,
        f"{fair}. {method}",
        collect,
        _suggested(found, pictures) if collect else (),
        (*skipped, *failures),
    )


def _judged(
    found: Shortcuts, pictures: Sequence[ReadPicture], answers: Mapping[Example, bool]
) -> Judgement:
    """On the pictures that the original model has not seen, if there are enough."""
    too_few = sum(each.own and not each.seen for each in pictures) < _LEAST_UNSEEN
    # Whatever was picked out of the folder is no fair sample, except among those drawn by chance.
    paths = {sample.path for sample in found.samples}
    fair = (each for each in pictures if each.own or each.sample.path not in paths)
    chosen = {each.example: each for each in fair if too_few or not each.seen}
    examples = [each for each in answers if (each.source or each) in chosen]
    before = answered_rightly(found.task, found.matches, examples)
    tried = trials(examples, before, (answers[each] for each in examples))
    tried = [
        trial._replace(kind="untouched") if each.exception and chosen[each].own else trial
        for trial, each in zip(tried, examples, strict=True)
    ]
    backgrounds = any(finding.kind == "background" for finding in found)
    return judge(tried, backgrounds, seen=any(each.seen for each in chosen.values()))


def _suggested(found: Shortcuts, pictures: Sequence[ReadPicture]) -> tuple[Sample, ...]:
    right = answered_rightly(found.task, found.matches, [each.example for each in pictures])
    mistakes = [each.sample for each, ok in zip(pictures, right, strict=True) if not ok]
    taught = {each.sample.path for each in pictures if each.taught}
    suggested = suggest_counterexamples(found, found.findings, mistakes)
    return tuple(sample for sample in suggested if sample.path not in taught)
