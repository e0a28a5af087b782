"""Prove: put each object on other pictures' backgrounds, and see whether the answer survives."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from core.arrays import Floats
from core.audit.donors import DONORS_PER_SIDE, Donors, shortage
from core.audit.finding import lost, reopen
from core.audit.pasting import Background, exchanged, lift_background
from core.audit.values import Audit, Case, Exchange
from core.errors import PictureError
from core.model import Model
from core.progress import OnProgress, tracked
from core.workers import map_in_workers

Plan = dict[str, list[Case]]
"""The donors for each picture, by its name."""


def prove(audit: Audit, progress: OnProgress) -> Audit:
    """Bring every case's exchanges up to date, computing only those that it lacks."""
    audit, plan = with_backgrounds(audit, _plan, progress)
    lacking = {name: _lacking(audit.case(name), donors) for name, donors in plan.items()}
    lacking = {name: donors for name, donors in lacking.items() if donors}
    results = dict(zip(lacking, exchange_features(audit, lacking, progress), strict=True))
    donors = Donors(audit.cases, audit.seed, audit.rejected)

    def proven(case: Case) -> Case:
        if case.mask is None:
            return case
        if case.name not in plan:
            return replace(case, exchanges=(), reason=_shortage(case, donors))
        features = results.get(case.name, ())
        if isinstance(features, PictureError):
            return lost(case, features)
        known = {each.donor: each for each in case.exchanges}
        for donor, row in zip(lacking.get(case.name, ()), features, strict=True):
            known[donor.name] = _exchange(audit, case, donor, row)
        return replace(case, exchanges=tuple(known[d.name] for d in plan[case.name]), reason="")

    return replace(audit, cases=tuple(map(proven, audit.cases)))


def with_backgrounds(
    audit: Audit, planner: Callable[[Audit], Plan], progress: OnProgress
) -> tuple[Audit, Plan]:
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
                gone[donor.name] = lost(donor, result)
            else:
                backgrounds[donor.name] = result
        cases = tuple(gone.get(case.name, case) for case in audit.cases)
        audit = replace(audit, cases=cases, backgrounds=backgrounds)


def exchange_features(
    audit: Audit, plan: Mapping[str, Sequence[Case | None]], progress: OnProgress
) -> Iterator[Floats | PictureError]:
    """For each picture, (donor, kernel) C2 values. None for a donor leaves the picture as it is."""
    jobs = (
        (audit.case(name), [audit.backgrounds[donor.name] if donor else None for donor in donors])
        for name, donors in plan.items()
    )
    results = map_in_workers(_features, jobs, audit.model, batch=2)
    return tracked(results, "Exchanging backgrounds", len(plan), progress)


def _plan(audit: Audit) -> Plan:
    donors = Donors(audit.cases, audit.seed, audit.rejected)
    chosen = {
        case.name: donors.choose(case, case.sample.label, DONORS_PER_SIDE)
        + donors.choose(case, case.rival, DONORS_PER_SIDE)
        for case in audit.cases
        if case.mask
    }
    return {name: found for name, found in chosen.items() if len(found) == 2 * DONORS_PER_SIDE}


def _shortage(case: Case, donors: Donors) -> str:
    labels = (case.sample.label, case.rival)
    found, label = min((len(donors.choose(case, each, DONORS_PER_SIDE)), each) for each in labels)
    return shortage(label, found, case.seen)


def _lacking(case: Case, donors: list[Case]) -> list[Case]:
    known = {each.donor for each in case.exchanges}
    return [donor for donor in donors if donor.name not in known]


def _exchange(audit: Audit, case: Case, donor: Case, features: Floats) -> Exchange:
    verdict, truth = audit.task.verdict(features), case.sample.label
    margin = verdict.score((truth, case.rival))
    return Exchange(donor.name, donor.sample.label == truth, margin, verdict.label)


def _lift(donor: Case, model: Model) -> Background | PictureError:
    assert donor.mask
    try:
        return lift_background(reopen(donor, model), donor.mask.pixels)
    except PictureError as error:
        return error


def _features(job: tuple[Case, list[Background | None]], model: Model) -> Floats | PictureError:
    case, backgrounds = job
    try:
        image = reopen(case, model).image
    except PictureError as error:
        return error
    images = (
        exchanged(image, case.mask.pixels, each) if each and case.mask else image
        for each in backgrounds
    )
    return np.array([model.features(each) for each in images])
