"""Do the audit's verdicts on real photos survive another draw of donors?"""

from collections.abc import Iterator, Sequence

from core.reproduce.experiment import PAIRS, Laboratory, Row
from core.shortcuts.audit import wording
from core.shortcuts.audit.cases import Audit, summarise
from core.shortcuts.audit.exchanges import revised
from core.shortcuts.study import Tally

SEEDS = 5
_MOST_AUDITED = 60
"""Photos of a class."""


def rows(lab: Laboratory) -> Iterator[Row]:
    """Each seed in turn takes over the exchanges of those before it."""
    for pair in PAIRS:
        audits = [lab.audit(lab.pair_model(pair, _MOST_AUDITED), lab.caltech)]
        for seed in range(1, SEEDS):
            audits.append(revised(audits[-1], lab.progress, seed=seed))
        yield from _verdict_rows(audits)


def _verdict_rows(audits: Sequence[Audit]) -> Iterator[Row]:
    summaries, classes = [summarise(audit) for audit in audits], audits[0].task.classes
    sizes = " + ".join(str(summarise(audits[0], label=label).pictures) for label in classes)
    title = f"Verdicts under {SEEDS} seeds: {' and '.join(classes)}, {sizes} held-out photos"
    for outcome in ("background_driven", "borderline"):
        counts = [each.outcomes[outcome] for each in summaries]
        share = sum(counts) / sum(each.pictures for each in summaries)
        words = f"{', '.join(map(str, counts))} ({share:.1%})"
        yield Row(title, f"{wording.TITLES[outcome]}, by seed", words, share)
    kept = survivors(audits)
    measure = "Background-driven under one seed, and that or borderline under all the others"
    yield Row(title, measure, wording.of(kept), 1 if kept.share is None else kept.share)


def survivors(audits: Sequence[Audit]) -> Tally:
    """Of the background-driven verdicts under any seed, those that no other seed contradicts."""
    kept = total = 0
    for case in audits[0].cases:
        outcomes = [audit.case(case.name).outcome for audit in audits]
        total += (count := outcomes.count("background_driven"))
        kept += count * (set(outcomes) <= {"background_driven", "borderline"})
    return Tally(kept, total)
