"""Whether a mended model is the better one, from both models' answers on the same pictures.

Pictures that share a shortcut reward the cheat. So they count for half, and those that break the
pattern for the other half: real ones where they settle it, and otherwise twins.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from math import sqrt
from statistics import fmean
from typing import Literal, NamedTuple

from core.base.text import counted, percent

Advice = Literal["use", "keep_original", "cannot_tell"]
Kind = Literal["untouched", "twins", "exceptions"]

_HEADLINES: dict[Advice, str] = {
    "use": "Use the mended model",
    "keep_original": "Keep the original model",
    "cannot_tell": "Cannot tell whether mending helped",
}
_NOUNS: dict[Kind, str] = {
    "exceptions": "counterexample",
    "twins": "edited picture",
    "untouched": "untouched picture",
}
_Z95 = 1.96


class Trial(NamedTuple):
    """How often each model is right on one picture, which the mended one did not learn from."""

    kind: Kind
    group: Hashable
    """Shared by all copies of one picture, which are not independent evidence."""
    before: float
    after: float


@dataclass(frozen=True)
class Paired:
    """The shares of `count` pictures that the original and the mended model get right."""

    before: float
    after: float
    count: int


@dataclass(frozen=True)
class Judgement:
    advice: Advice
    untouched: Paired | None
    twins: Paired | None
    """Pictures that were edited to break the pattern."""
    exceptions: Paired | None
    """Real ones that break it."""
    gain: float
    """In accuracy, on untouched pictures and those that break the pattern in equal parts."""
    interval: tuple[float, float]
    """95%, of the gain."""
    only_edited: bool
    """Whether twins gained clearly, and no real pictures did."""

    @property
    def headline(self) -> str:
        return _HEADLINES[self.advice]

    @property
    def sentence(self) -> str:
        """The advice, with the gain and the cost."""
        parts = [
            f"from {percent(each.before)} to {percent(each.after)} on {counted(each.count, noun)}"
            for noun, each in self._measures()
        ]
        if not parts:
            return f"{self.headline}: there is no picture left to judge it on."
        figures = ", and ".join(filter(None, (", ".join(parts[:-1]), parts[-1])))
        if plain := self.untouched:
            cost = round(100 * plain.before) - round(100 * plain.after)
            words = f"a cost of {counted(cost, 'point') if cost else 'under a point'}"
            figures += f", {words if plain.after < plain.before else 'at no cost'}"
        if self.only_edited:
            figures += "; the gain was seen only on edited pictures"
        elif self.advice == "cannot_tell" and self.interval[1] < 0:
            figures += "; but the original has learned from these very pictures"
        elif self.advice == "cannot_tell":
            figures += "; the difference could be chance"
        return f"{self.headline}: right answers go {figures}."

    def rows(self) -> list[tuple[str, str, str]]:
        """(measure, before, after)."""
        return [
            (f"Right on {counted(each.count, noun)}", percent(each.before), percent(each.after))
            for noun, each in self._measures()
        ]

    def _measures(self) -> list[tuple[str, Paired]]:
        return [(noun, each) for kind, noun in _NOUNS.items() if (each := getattr(self, kind))]


def judge(trials: Sequence[Trial], backgrounds: bool = False, seen: bool = False) -> Judgement:
    """`backgrounds` says that some twins have exchanged ones, which real scenes may not resemble.

    `seen` says that the original model learned from these pictures, which flatters it.
    """
    by_kind = {kind: [each for each in trials if each.kind == kind] for kind in _NOUNS}
    untouched, twins, exceptions = by_kind["untouched"], by_kind["twins"], by_kind["exceptions"]
    plain, edited, rare = map(_paired, (untouched, twins, exceptions))
    # Pictures that were picked for being wrong cannot get worse, so they count only beyond half.
    fair = [t._replace(before=0.5) for t in exceptions] if rare and not rare.before else exceptions
    real = _clear_sign([*untouched, *fair]) > 0
    worse = _clear_sign([*untouched, *exceptions]) < 0 and bool(exceptions)
    decisive = [*untouched, *(exceptions if real or worse or not twins else twins)]
    change, error = gain(decisive)
    unproven = backgrounds and edited and not _carries_over(edited)
    against = exceptions and gain([*untouched, *exceptions])[0] < 0
    doubted = against or (unproven and _clear_sign(fair) <= 0)
    advice: Advice = "cannot_tell"
    if _clear_sign(decisive) < 0:
        advice = "cannot_tell" if seen else "keep_original"
    elif real or (twins and _clear_sign(decisive) > 0 and not doubted):
        advice = "use"
    on_real = real or _clear_sign(fair) > 0 or _clear_sign(untouched) > 0
    only_edited = _clear_sign(twins) > 0 and not on_real
    interval = (change - _Z95 * error, change + _Z95 * error)
    return Judgement(advice, plain, edited, rare, change, interval, only_edited)


def gain(trials: Sequence[Trial]) -> tuple[float, float]:
    """The mean change over the kinds, and its standard error with each group as one draw.

    Two imagined pictures of each kind, one mended and one broken, keep the error from vanishing.
    """
    sizes, by_group = Counter(each.kind for each in trials), defaultdict[Hashable, float](float)
    means = {k: fmean(t.after - t.before for t in trials if t.kind == k) for k in sizes}
    for each in trials:
        by_group[each.group] += (each.after - each.before - means[each.kind]) / sizes[each.kind]
    variance = sum(x**2 for x in by_group.values()) + sum(2 / n**2 for n in sizes.values())
    return (fmean(means.values()), sqrt(variance) / len(sizes)) if trials else (0.0, 0.0)


def _carries_over(exchanged: Paired) -> bool:
    """A partial gain on exchanged backgrounds has been seen to go with a loss on real scenes.

    So the objects alone must now suffice, or else the backgrounds must have decided outright.
    """
    return exchanged.after >= 0.95 or exchanged.before < 1 / 3 < 2 / 3 < exchanged.after


def _clear_sign(trials: Sequence[Trial]) -> int:
    """That of the gain, or 0 if it could be chance."""
    change, error = gain(trials)
    return (change > _Z95 * error) - (change < -_Z95 * error)


def _paired(trials: Sequence[Trial]) -> Paired | None:
    if not trials:
        return None
    return Paired(fmean(t.before for t in trials), fmean(t.after for t in trials), len(trials))
