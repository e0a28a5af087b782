"""One pass over the gallery's pictures under one model, off the window's thread."""

from collections import deque
from collections.abc import Iterator, Sequence
from pathlib import Path

from core.gallery.judging import Judge, Judgement
from core.gallery.reading import Reading, read_features
from core.images import Picture
from core.network.network import Network
from core.progress import OnProgress, Progress
from core.workers import map_in_workers
from explorer.state.gallery import Ledger


class Scoring:
    """Results wait in `ready`. Dropping the pass drops them, so none outlives its model."""

    def __init__(self, ledger: Ledger, judge: Judge, network: Network | None) -> None:
        """Without a `network`, only the pictures whose features are known are judged."""
        self.urgent: Sequence[int] = ()
        """These go first. Any thread may replace them."""
        self.ready: deque[tuple[int, Reading, Judgement | None]] = deque()
        self.finished = False
        self._judge, self._network = judge, network
        self._items, self._hashes = ledger.items[:], ledger.hashes[:]
        self._features = ledger.features[:]
        self._open = ~ledger.facts["judged"]
        self._open[list(ledger.failures)] = False

    def run(self, progress: OnProgress) -> None:
        for number in self._take(known=True):
            self._deliver(number, Reading(self._hashes[number], self._features[number]), progress)
        if self._network is not None and self._open.any():
            self._run_network(self._network, progress)
        self.finished = True

    def _run_network(self, network: Network, progress: OnProgress) -> None:
        sent: deque[int] = deque()

        def sources() -> Iterator[Path | Picture]:
            for number in self._take(known=False):
                sent.append(number)
                yield self._items[number].source

        for reading in map_in_workers(read_features, sources(), network):
            self._deliver(sent.popleft(), reading, progress)

    def _take(self, known: bool) -> Iterator[int]:
        def wanted(number: int) -> bool:
            waits = number < len(self._open) and bool(self._open[number])
            return waits and (self._features[number] is not None) == known

        rest = filter(wanted, range(len(self._items)))
        urgent = self.urgent
        first = filter(wanted, urgent)
        while True:
            if urgent is not self.urgent:
                urgent = self.urgent
                first = filter(wanted, urgent)
            number = next(first, None)
            if number is None and (number := next(rest, None)) is None:
                return
            self._open[number] = False
            yield number

    def _deliver(self, number: int, reading: Reading, progress: OnProgress) -> None:
        item, features = self._items[number], reading.features
        said = None if features is None else self._judge.judge(item, reading.content_hash, features)
        self.ready.append((number, reading, said))
        progress(Progress("Scoring", 0, 0))
