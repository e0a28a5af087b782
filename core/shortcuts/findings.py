"""What a search for shortcuts holds: findings, each with its experiment and its proof."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import numpy as np

from core.base.errors import UsageError
from core.base.geometry import Region
from core.base.text import counted
from core.data.datasets import Sample, Skipped, interleaved
from core.shortcuts.intervention import Intervention, Kind
from core.shortcuts.study import Study, Tally

Reliance = Literal["relied_on", "cannot_tell", "not_relied_on"]
Anchors = Mapping[str, tuple[float, float, float, float]]
"""Where a finding lies, as the edges of a `Region`, by the start of each picture's pixel hash."""


@dataclass(frozen=True)
class BoxedMark:
    """Something that the user points out, in any picture."""

    picture: Path
    region: Region

    def __post_init__(self) -> None:
        left, top, right, bottom = self.region
        if not (0 <= left < right <= 1 and 0 <= top < bottom <= 1):
            raise UsageError(f"the box on {self.picture.name} is empty, or leaves the picture")


@dataclass(frozen=True)
class Answered:
    """A picture as a JPEG, and what the model calls it."""

    jpeg: bytes = field(repr=False)
    label: str
    probability: float


@dataclass(frozen=True)
class Proof:
    """One pair of the experiment, to show side by side."""

    sample: Sample
    added: bool
    """Whether the twin gained the shortcut, rather than lost it."""
    original: Answered
    twin: Answered


@dataclass(frozen=True)
class Experiment:
    """What adding a shortcut to some pictures, and taking it from others, did to the model."""

    verdict: Reliance = "cannot_tell"
    effect: float = 0.0
    """The mean change of score toward the finding's class, less the control's."""
    interval: tuple[float, float] | None = None
    """Of the effect. None with too few pictures."""
    distance: float = 0.0
    """Between the classes' mean scores. A tenth of it is an effect that matters."""
    added: Tally = field(default_factory=Tally)
    """Of the other classes' pictures that gained it, those that turned into the finding's class."""
    removed: Tally = field(default_factory=Tally)
    """Of the class's own pictures that lost it, those that turned into another."""
    spoiled: int = 0
    """Right answers that it turned wrong in some other way."""
    more_needed: int = 0
    """For `cannot_tell`: about how many more pictures would settle it, or 0 if unknown."""
    proofs: tuple[Proof, ...] = field(default=(), repr=False)
    """A few pairs, the most telling first."""


@dataclass(frozen=True, eq=False)
class Finding:
    """Something that recurs in one class's pictures, and whether the model relies on it."""

    id: str
    """The same for the same folder, model and seed."""
    label: str
    intervention: Intervention = field(repr=False)
    samples: tuple[Sample, ...] = field(repr=False)
    """The pictures that show it, of any class."""
    counts: Mapping[str, Tally] = field(repr=False)
    """By class: the pictures that show it, of those that were looked through."""
    crops: tuple[bytes, ...] = field(default=(), repr=False)
    """JPEGs of it, from the first few `samples`."""
    experiment: Experiment = field(default=Experiment(), repr=False)
    foreign: float = 0.5
    """From 0 to 1: how little it looks like a part of the object. It only orders findings."""
    boxed: BoxedMark | None = field(default=None, repr=False)
    places: Mapping[str, Region] = field(default_factory=dict, repr=False)
    """Where it lies, by the name of each picture that shows it."""
    anchors: Anchors = field(default_factory=dict, repr=False)

    @property
    def kind(self) -> Kind:
        return self.intervention.kind

    @property
    def pictures(self) -> tuple[Path, ...]:
        return tuple(sample.path for sample in self.samples)

    @property
    def verdict(self) -> Reliance:
        return self.experiment.verdict

    @property
    def effect(self) -> float:
        return self.experiment.effect

    @property
    def effect_interval(self) -> tuple[float, float] | None:
        return self.experiment.interval

    @property
    def flips(self) -> int:
        """Of the pictures `tried`, those whose answer followed the shortcut."""
        return self.experiment.added.count + self.experiment.removed.count

    @property
    def tried(self) -> int:
        return self.experiment.added.total + self.experiment.removed.total


Suspect = Finding


@dataclass(frozen=True, eq=False)
class Shortcuts(Study):
    """A search of one folder, as far as it got. Iterating gives its findings."""

    samples: tuple[Sample, ...]
    """Under their true classes, after any label edits."""
    findings: tuple[Finding, ...] = ()
    """The most suspect first."""
    searched: tuple[Kind, ...] = ()
    """The kinds for which the search has ended."""
    complete: bool = False
    """False while it runs, and if it was cancelled."""
    untold: tuple[str, ...] = ()
    """Sentences on what could not be told, and why."""
    failures: tuple[Skipped, ...] = ()
    """The pictures that could not be read."""

    def __repr__(self) -> str:
        return f"<Shortcuts: {counted(len(self.findings), 'finding')} in {self.root.name!r}>"

    def __iter__(self) -> Iterator[Finding]:
        return iter(self.findings)

    @property
    def classes(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(sample.label for sample in self.samples))

    def draw(self, most: int) -> list[Sample]:
        """Up to so many of each class, in seeded order, with the classes taking turns."""
        order = np.random.default_rng(self.seed).permutation(len(self.samples))
        counts, drawn = Counter[str](), []
        for sample in (self.samples[index] for index in order):
            counts[sample.label] += 1
            drawn += [sample] * (counts[sample.label] <= most)
        return interleaved(drawn, len(drawn))

    def finding(self, id: str) -> Finding:
        for each in self.findings:
            if each.id == id:
                return each
        known = ", ".join(each.id for each in self.findings)
        cure = f"choose from {known}" if known else "nothing was found"
        raise UsageError(f"there is no finding {id!r}; {cure}")


def ranked(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """The most suspect first: what is foreign to the object, and moves the score far.

    Each further background or look, and each further idle mark, counts for half as much.
    """

    def suspicion(finding: Finding) -> float:
        if finding.verdict != "relied_on":
            return finding.foreign * (0.9 if finding.verdict == "cannot_tell" else 0.75)
        return finding.foreign * (1 + min(finding.effect / finding.experiment.distance, 1))

    earlier, weights = Counter[Kind](), {}
    for each in sorted(findings, key=lambda each: (-suspicion(each), each.id)):
        weights[each] = suspicion(each)
        if each.kind != "mark" or each.verdict != "relied_on":
            weights[each] *= 0.5 ** earlier[each.kind]
            earlier[each.kind] += 1
    return tuple(sorted(weights, key=lambda each: (not each.boxed, -weights[each])))


def agreement(ours: Anchors, theirs: Anchors) -> float:
    """The share of the smaller set's pictures in which both lie at one place."""
    same = sum(_overlap(ours[key], theirs[key]) for key in ours.keys() & theirs.keys())
    return same / max(min(len(ours), len(theirs)), 1)


def _overlap(*regions: tuple[float, float, float, float]) -> bool:
    """Whether they share a third of the larger."""
    starts, ends = np.array(regions)[:, :2], np.array(regions)[:, 2:]
    shared = (ends.min(axis=0) - starts.max(axis=0)).clip(0).prod()
    return bool(3 * shared > (ends - starts).prod(axis=1).max())
