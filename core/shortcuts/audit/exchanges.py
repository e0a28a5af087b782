"""An audit's second stage: paste each object on donors' backgrounds until its verdict is clear."""

from collections import deque
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from core.base.arrays import Bytes, Floats
from core.base.errors import PictureError
from core.base.progress import OnProgress, Progress, tracked
from core.base.workers import map_in_workers
from core.model.model import Model
from core.shortcuts.audit.backgrounds import Background, exchanged, lift_background
from core.shortcuts.audit.cases import Audit, Case, Donors, Exchange
from core.shortcuts.audit.inspection import failed_case, reopen
from core.shortcuts.audit.verdicts import LEAST_DONORS, MOST_DONORS, donors_needed

EXCHANGING = "Exchanging backgrounds"

Ground = tuple[str, str, Bytes]
"""A donor's name, its class, and its background."""
_Round = tuple[Case, list[Ground], Floats | None]
"""What takes a picture to the test's next look. Its image is handed on, to be decoded only once."""


def revised(audit: Audit, progress: OnProgress, **changes: Any) -> Audit:
    """The audit with these fields changed, and every verdict up to date.

    Only the exchanges that it lacks are computed. Short rounds keep memory small and Cancel quick.
    """
    audit = _carried_over(audit, replace(audit, **changes))
    audit, plan = with_donors(audit, MOST_DONORS, MOST_DONORS, progress)
    cases, waiting = {case.name: case for case in audit.cases}, deque[_Round]()

    def advance(case: Case, image: Floats | None = None) -> bool:
        """Keep the case, and say whether its test is over. If not, its round is next in line."""
        cases[case.name], lacking = _advanced(case, *plan[case.name]) if case.mask else (case, [])
        if lacking:
            waiting.appendleft((case, grounds_of(audit, lacking), image))
        return not lacking

    for case in reversed(audit.cases):
        advance(case)
    done, total = 0, len(waiting)
    progress(Progress(EXCHANGING, done, total))
    while waiting:  # The last rounds under way may still call for more.
        rounds = (waiting.popleft() for _ in iter(waiting.__len__, 0))
        for case, image in map_in_workers(_play, rounds, audit.model, audit.task_name, batch=1):
            done += advance(case, image)
            progress(Progress(EXCHANGING, done, total))
    return replace(audit, cases=tuple(cases.values()))


def _carried_over(old: Audit, new: Audit) -> Audit:
    """The new audit, with the backgrounds and exchanges that still hold, the latter as spare."""
    before, now = (
        {case.name: (case.content_hash, case.mask, case.sample.label) for case in each.cases}
        for each in (old, new)
    )
    same = {name for name in now if now[name] == before.get(name)}
    answers_hold = new.model is old.model and new.matches == old.matches

    def carried(case: Case) -> Case:
        known = _known(old.case(case.name)) if answers_hold and case.name in same else {}
        spare = tuple(each for donor, each in known.items() if donor in same)
        return replace(case, exchanges=(), spare_exchanges=spare)

    cases, rejected = tuple(map(carried, new.cases)), new.rejected.intersection(now)
    backgrounds = {name: each for name, each in old.backgrounds.items() if name in same}
    return replace(new, cases=cases, rejected=rejected, backgrounds=backgrounds)


def _known(case: Case) -> dict[str, Exchange]:
    return {each.donor: each for each in (*case.exchanges, *case.spare_exchanges)}


def _advanced(case: Case, own: list[str], other: list[str]) -> tuple[Case, list[str]]:
    """The donors that the test needs next; if none, the case with the exchanges that count."""
    found, label = min((len(own), case.sample.label), (len(other), case.rival))
    if found < LEAST_DONORS:
        wanted = f"{LEAST_DONORS} other {'training' if case.seen else 'unseen'} pictures of {label}"
        need = f"it needs {wanted} with a mask and a quarter of background, and has {found}"
        return replace(case, reason=f"Too few donors: {need}."), []
    known = _known(case)
    margins = {name: each.margin for name, each in known.items()}
    needed = donors_needed(bool(case.correct), own, other, margins)
    if lacking := [name for name in needed if name not in known]:
        return case, lacking
    counted = tuple(known.pop(name) for name in needed)
    return replace(case, exchanges=counted, spare_exchanges=tuple(known.values()), reason=""), []


def _play(job: _Round, model: Model, task: str) -> tuple[Case, Floats | None]:
    """In a worker: the case with the round's exchanges among its spare ones."""
    case, grounds, image = job
    try:
        image = reopen(case, model).image if image is None else image
    except PictureError as error:
        return failed_case(case, error), None
    assert case.mask
    pasted = exchanged(image, case.mask.pixels, (each for *_, each in grounds))
    new = (
        case.exchange(donor, label == case.sample.label, model.predict(each, task))
        for (donor, label, _), each in zip(grounds, pasted, strict=True)
    )
    return replace(case, spare_exchanges=(*case.spare_exchanges, *new)), image


def grounds_of(audit: Audit, donors: Iterable[str]) -> list[Ground]:
    return [(x, audit.case(x).sample.label, audit.backgrounds[x].image) for x in donors]


def exchanges_on(audit: Audit, case: Case, image: Floats, donors: list[str]) -> list[Exchange]:
    """On exactly these donors, whether or not the verdict rests on them."""
    lacking = grounds_of(audit, (name for name in donors if name not in _known(case)))
    known = _known(_play((case, lacking, image), audit.model, audit.task_name)[0])
    return [known[name] for name in donors]


def with_donors(
    audit: Audit, own: int, other: int, progress: OnProgress
) -> tuple[Audit, dict[str, tuple[list[str], list[str]]]]:
    """The audit with its donors' backgrounds, and by name each masked picture's donors, in order:
    up to so many of its `own` class, and of the `other`. A donor that has gone is replaced."""
    while True:
        choose = Donors(audit.cases, audit.seed, audit.rejected).choose
        plan = {
            case.name: (choose(case, case.sample.label, own), choose(case, case.rival, other))
            for case in audit.cases
            if case.mask
        }
        wanted = {name for sides in plan.values() for side in sides for name in side}
        if not (new := [audit.case(name) for name in sorted(wanted - audit.backgrounds.keys())]):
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


def _lift(donor: Case, model: Model) -> Background | PictureError:
    assert donor.mask
    try:
        return lift_background(reopen(donor, model), donor.mask.pixels, model.network.input)
    except PictureError as error:
        return error
