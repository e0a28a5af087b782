"""Real pictures that break a pattern: the user's, a folder's own, and those to collect."""

import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

from core.base.errors import PathLike, UsageError
from core.data.datasets import Dataset, Sample, Skipped
from core.model.matching import Matches
from core.scanning.layouts import scan_dataset
from core.shortcuts import wording
from core.shortcuts.calls import read_calls
from core.shortcuts.findings import Finding, Shortcuts
from core.shortcuts.judgement import Judgement
from core.shortcuts.reading import read_folder

Counterexamples = PathLike | Dataset | Sequence[Sample]

_MOST_SUGGESTED = 10
"""Of each class."""


def read_counterexamples(
    found: Shortcuts, given: Counterexamples
) -> tuple[list[Sample], Matches, list[Skipped]]:
    """Under the search's labels; its matches, with any further classes; and what was left out."""
    if not given:
        return [], found.matches, []
    if found.task.multi_label:
        raise UsageError(
            "a multi-label model cannot learn from counterexamples, since a folder gives each "
            "only one label; mend it against findings"
        )
    if isinstance(given, str | os.PathLike):
        dataset = scan_dataset(given, least_classes=0)
    elif isinstance(given, Dataset):
        dataset = given
    else:
        dataset = Dataset(found.root, tuple(dict.fromkeys(s.label for s in given)), tuple(given))
    unmasked, matches = replace(dataset, masks=None), dict(found.matches)
    truth = read_folder(unmasked, found.model, task=found.task_name, matches=found.matches)

    def label_of(label: str) -> str:
        classes = truth.matches.get(label, [label])
        if not matches:
            return classes[0]
        holder = next((name for name, own in matches.items() if classes[0] in own), label)
        matches.setdefault(holder, classes)
        return holder

    samples = [replace(each, label=label_of(each.label), part=None) for each in truth.samples]
    kept = {each.path for each in samples}
    unknown = (each for each in dataset.samples if each.path not in kept)
    left_out = [Skipped(each.path, f"the model knows no class {each.label!r}") for each in unknown]
    return samples, matches, [*dataset.skipped, *left_out]


def suggest_counterexamples(
    found: Shortcuts, against: Sequence[Finding], mistakes: Sequence[Sample] = ()
) -> tuple[Sample, ...]:
    """Other classes' pictures that show a finding, those of its own that lack it, and mistakes."""
    exceptions = list(mistakes)
    for finding in against:
        showing, own = set(finding.pictures), finding.counts[finding.label]
        exceptions += [each for each in finding.samples if each.label != finding.label]
        if own.total / 2 < own.count < own.total:  # To lack a rare mark is no exception.
            exceptions += [
                s for s in found.samples if s.label == finding.label and s.path not in showing
            ]
    by_class = defaultdict(list)
    for sample in dict.fromkeys(exceptions):
        by_class[sample.label].append(sample)
    return tuple(chain.from_iterable(each[:_MOST_SUGGESTED] for each in by_class.values()))


def pictures_to_collect(found: Shortcuts, judgement: Judgement) -> tuple[str, ...]:
    """Sentences. Twins are enough for a mark or a look, but real scenes need real exceptions."""
    calls, settled, steps = read_calls(found), judgement.advice == "use", []
    for finding in found:
        call, wanted = calls[finding.id], f"Collect ten pictures of “{finding.label}”"
        ground = finding.kind == "background"
        enough = settled and not (ground and judgement.only_edited)
        if enough or finding.verdict == "not_relied_on":
            continue
        if ground:
            place = f"“{call.name}”" if call.name else "its usual surroundings"
            steps.append(f"{wanted} away from {place}.")
        else:
            name = wording.title(finding, call)
            steps.append(f"{wanted} without “{name}”, and ten of another class with it.")
    if not found.findings and not settled:
        steps.append("Collect more counterexamples: ten of each class, or twice as many as now.")
    return tuple(dict.fromkeys(steps))
