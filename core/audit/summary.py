"""The counts of an audit, and the data set's background gap."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from core.audit.values import Audit, Case

_Z95 = 1.96


@dataclass(frozen=True)
class Tally:
    count: int
    total: int

    @property
    def share(self) -> float | None:
        return self.count / self.total if self.total else None


@dataclass(frozen=True)
class Summary:
    """Of the unseen pictures, or of the training ones: never both together."""

    seen: bool
    pictures: int
    right: Tally
    """Of the readable pictures, untouched."""
    flagged: Tally
    """Of those with a mask."""
    driven: Tally
    """Of the right answers that have a verdict."""
    own: Tally
    """Exchanges answered rightly, on backgrounds of the picture's own class."""
    other: Tally
    interval: tuple[float, float] | None
    """95%, of the gap."""
    without_mask: int
    without_donors: int
    failed: int
    rejected: int

    @property
    def gap(self) -> float | None:
        """Accuracy on own-class backgrounds less that on the other class's, as a fraction."""
        own, other = self.own.share, self.other.share
        return None if own is None or other is None else own - other


def summarise(audit: Audit, seen: bool = False) -> Summary:
    cases = [case for case in audit.cases if case.seen == seen]
    proven = [case for case in cases if case.exchanges]
    return Summary(
        seen,
        len(cases),
        right=_tally([case.correct for case in cases]),
        flagged=_tally([case.flagged for case in cases]),
        driven=_tally([case.background_driven for case in cases if case.correct]),
        own=_tally([right for case in proven for right in _answers(case, True)]),
        other=_tally([right for case in proven for right in _answers(case, False)]),
        interval=gap_interval(proven) if proven else None,
        without_mask=sum(case.status == "no mask" for case in cases),
        without_donors=sum(case.mask is not None and not case.exchanges for case in cases),
        failed=sum(case.failed for case in cases),
        rejected=sum(case.name in audit.rejected for case in cases),
    )


def gap_interval(cases: Sequence[Case]) -> tuple[float, float]:
    """A 95% interval that counts pictures, not exchanges, and allows for shared donors.

    Two imagined pictures, with gaps of +1 and −1, keep it from closing where all agree.
    """
    gaps = [np.mean(_answers(case, True)) - np.mean(_answers(case, False)) for case in cases]
    padded = np.array([*gaps, 1.0, -1.0])
    reach = _Z95 * np.sqrt(padded.var() / len(padded) + _donor_variance(cases))
    low, high = padded.mean() - reach, padded.mean() + reach
    return float(np.clip(low, -1, np.mean(gaps))), float(np.clip(high, np.mean(gaps), 1))


def _donor_variance(cases: Sequence[Case]) -> float:
    """The covariance of exchanges that share a donor, as in two-way clustered errors."""
    by_donor: dict[str, list[float]] = defaultdict(list)
    for own_class, sign in ((True, 1), (False, -1)):
        answers = np.array([right for case in cases for right in _answers(case, own_class)])
        donors = [e.donor for case in cases for e in case.exchanges if e.own_class == own_class]
        for donor, residual in zip(donors, answers - answers.mean(), strict=True):
            by_donor[donor].append(sign * residual / len(answers))
    return max(sum(sum(each) ** 2 - np.dot(each, each) for each in by_donor.values()), 0.0)


def _answers(case: Case, own_class: bool) -> list[bool]:
    return [e.label == case.sample.label for e in case.exchanges if e.own_class == own_class]


def _tally(answers: Sequence[bool | None]) -> Tally:
    known = [answer for answer in answers if answer is not None]
    return Tally(sum(known), len(known))
