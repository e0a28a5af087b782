"""An audit's second stage: paste each object on donors' backgrounds until its verdict is clear."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from core.base.arrays import Bytes, Floats
from core.base.errors import PictureError
from core.base.progress import OnProgress, Progress, tracked
from core.base.workers import map_in_workers
from core.model.model import Model
from core.shortcuts.audit.backgrounds import (
    Background,
    exchanged,
    lift_background,
)
from core.shortcuts.audit.cases import (
    Audit,
    Case,
    Donors,
    Exchange,
    shortage,
)
from core.shortcuts.audit.inspection import failed_case, reopen
from core.shortcuts.audit.verdicts import LEAST_DONORS, MOST_DONORS, donors_needed

EXCHANGING = "Exchanging backgrounds"

DonorPlan = dict[str, list[Case]]
"""The donors that each picture may use, in order, by its name."""


def run_exchanges(audit: Audit, progress: OnProgress) -> Audit:
    """Bring every case's exchanges up to date, computing only those that it lacks."""
    audit, plan = with_backgrounds(audit, _plan, progress)
    donors = Donors(audit.cases, audit.seed, audit.rejected)
    cases = {case.name: case for case in audit.cases}
    waiting: deque[_Round] = deque()
    for case in audit.cases:
        if case.name in plan:
            cases[case.name], lacking = _advanced(case, plan[case.name])
            if lacking:
                waiting.append(_Round(case, _grounds(audit, lacking, case)))
        elif case.mask:
            spare, reason = tuple(known_exchanges(case).values()), _shortage(case, donors)
            cases[case.name] = replace(case, exchanges=(), spare_exchanges=spare, reason=reason)
    cases |= {case.name: case for case in _run_rounds(audit, plan, waiting, progress)}
    return replace(audit, cases=tuple(cases.values()))


class _Round(NamedTuple):
    """The exchanges that take one picture to the test's next look."""

    case: Case
    grounds: list[tuple[str, bool, Bytes]]
    """Each donor's name, whether it is of the picture's own class, and its background."""
    image: Floats | None = None
    """From the round before, so that a large photo is decoded only once."""


def _run_rounds(
    audit: Audit, plan: DonorPlan, waiting: deque[_Round], progress: OnProgress
) -> Iterator[Case]:
    """Yield each case when its test is over. Short rounds keep memory small and Cancel quick."""
    done, total = 0, len(waiting)
    progress(Progress(EXCHANGING, done, total))
    while waiting:  # The last rounds under way may still call for more.
        rounds = (waiting.popleft() for _ in iter(waiting.__len__, 0))
        for case, image in map_in_workers(_exchange, rounds, audit.model, audit.task_name, batch=1):
            case, lacking = (case, []) if case.failed else _advanced(case, plan[case.name])
            if lacking:
                waiting.appendleft(_Round(case, _grounds(audit, lacking, case), image))
            else:
                done += 1
                yield case
            progress(Progress(EXCHANGING, done, total))


def _advanced(case: Case, donors: list[Case]) -> tuple[Case, list[Case]]:
    """The donors that the test needs next; if none, the case with the exchanges that count."""
    known, truth = known_exchanges(case), case.sample.label
    own = [donor.name for donor in donors if donor.sample.label == truth]
    other = [donor.name for donor in donors if donor.sample.label != truth]
    margins = {name: each.margin for name, each in known.items()}
    needed = donors_needed(bool(case.correct), own, other, margins)
    if lacking := set(needed) - known.keys():
        return case, [donor for donor in donors if donor.name in lacking]
    counted = tuple(known.pop(name) for name in needed)
    return replace(case, exchanges=counted, spare_exchanges=tuple(known.values()), reason=""), []


def known_exchanges(case: Case) -> dict[str, Exchange]:
    return {each.donor: each for each in (*case.exchanges, *case.spare_exchanges)}


def _grounds(audit: Audit, donors: list[Case], case: Case) -> list[tuple[str, bool, Bytes]]:
    truth = case.sample.label
    return [(d.name, d.sample.label == truth, audit.backgrounds[d.name].image) for d in donors]


def _exchange(job: _Round, model: Model, task: str) -> tuple[Case, Floats | None]:
    """In a worker: the case with the round's exchanges among its spare ones."""
    case, grounds, image = job
    assert case.mask
    try:
        image = reopen(case, model).image if image is None else image
    except PictureError as error:
        return failed_case(case, error), None
    images, new = exchanged(image, case.mask.pixels, (ground for *_, ground in grounds)), []
    for (donor, own_class, _), each in zip(grounds, images, strict=True):
        new.append(case.exchange(donor, own_class, model.predict(each, task)))
    return replace(case, spare_exchanges=(*case.spare_exchanges, *new)), image


def exchanges_on(audit: Audit, case: Case, image: Floats, donors: Sequence[str]) -> list[Exchange]:
    """On exactly these donors, whether or not the verdict rests on them."""
    lacking = [audit.case(name) for name in donors if name not in known_exchanges(case)]
    job = _Round(case, _grounds(audit, lacking, case), image)
    known = known_exchanges(_exchange(job, audit.model, audit.task_name)[0])
    return [known[name] for name in donors]


def with_backgrounds(
    audit: Audit, planner: Callable[[Audit], DonorPlan], progress: OnProgress
) -> tuple[Audit, DonorPlan]:
    """A plan, and the audit with all of its backgrounds. A donor that has gone is replaced."""
    while True:
        plan = planner(audit)
        wanted = {donor.name: donor for donors in plan.values() for donor in donors}
        new = [donor for name, donor in wanted.items() if name not in audit.backgrounds]
        if not new:
            return audit, plan
        results = map_in_workers(_lift, new, audit.model)
        lifted = tracked(results, "Taking the objects out", len(new), progress)
        backgrounds, gone = dict(audit.backgrounds), {}
        for donor, result in zip(new, lifted, strict=True):
            if isinstance(result, PictureError):
                gone[donor.name] = failed_case(donor, result)
            else:
                backgrounds[donor.name] = result
        cases = tuple(gone.get(case.name, case) for case in audit.cases)
        audit = replace(audit, cases=cases, backgrounds=backgrounds)


def _plan(audit: Audit) -> DonorPlan:
    donors, plan = Donors(audit.cases, audit.seed, audit.rejected), {}
    for case in audit.cases:
        if case.mask:
            own, other = (
                donors.choose(case, c, MOST_DONORS) for c in (case.sample.label, case.rival)
            )
            if min(len(own), len(other)) >= LEAST_DONORS:
                plan[case.name] = own + other
    return plan


def _shortage(case: Case, donors: Donors) -> str:
    labels = (case.sample.label, case.rival)
    found, label = min((len(donors.choose(case, each, LEAST_DONORS)), each) for each in labels)
    return shortage(label, found, case.seen)


def _lift(donor: Case, model: Model) -> Background | PictureError:
    assert donor.mask
    try:
        return lift_background(reopen(donor, model), donor.mask.pixels, model.network.input)
    except PictureError as error:
        return error
