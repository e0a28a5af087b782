"""How long work reports its progress, and is cancelled."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import TypeVar

_Item = TypeVar("_Item")


@dataclass(frozen=True)
class Progress:
    """`done` of `total` steps of a stage, named in plain words. `total` is 0 when unknown."""

    stage: str
    done: int
    total: int


OnProgress = Callable[[Progress], None]
"""Called often during long work. It cancels the work by raising `core.Cancelled`."""


def ignore_progress(progress: Progress) -> None:
    """The default `OnProgress`."""


def tracked(
    items: Iterable[_Item], stage: str, total: int, progress: OnProgress
) -> Iterator[_Item]:
    """Yield `items`, reporting before the first and after each."""
    progress(Progress(stage, 0, total))
    for done, item in enumerate(items, start=1):
        yield item
        progress(Progress(stage, done, total))
