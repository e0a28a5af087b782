"""Bulk work in low-priority processes, so that it never competes with interaction.

All jobs share one pool, and cancelling one job leaves the others running.
"""

import atexit
import hashlib
import io
import itertools
import os
import pickle
import sys
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from core.base.engine_choice import serving, steady_choice
from core.base.processes import usable_cores
from core.base.worker_pool import Pool, WorkerProcess, awaited

_Result = TypeVar("_Result")

_MOST_WORKERS = 8
_MOST_KEPT = 3
_SMALL_BYTES = 50_000
_LONGEST_PAUSE = 1.0
"""Seconds. A paused job still creeps on, because only its next result lets it be cancelled."""

_lock = threading.Lock()
_pool: Pool | None = None
_resumed = threading.Event()
_resumed.set()
_kept: dict[bytes, tuple[Any, ...]] = {}
"""In a worker: the shared arguments of the latest jobs, oldest first."""


def worker_count() -> int:
    """How many processes share the bulk work."""
    return min(usable_cores(), _MOST_WORKERS)


def map_in_workers(
    function: Callable[..., _Result], items: Iterable[Any], *shared: Any, batch: int = 4
) -> Generator[_Result, None, None]:
    """Yield `function(item, *shared)` for each item, in order, computed in worker processes.

    Only a few batches are under way at a time, so memory does not grow with the number of items,
    and abandoning the iterator cancels the rest. Workers keep `shared` from batch to batch, so the
    function must not change it. Everything is pickled, so the function must be importable. A shared
    value with `most_workers` goes to no more workers than that, which bounds their memory.
    Raises `WorkerError` if a worker dies.
    """
    pool, packer = _shared_pool(), _Packer(file := io.BytesIO())
    packer.dump(shared)
    pickled, remaining = file.getvalue(), iter(items)
    job = _Job(function, hashlib.sha256(pickled).digest(), steady_choice(), _working_folder())
    under_way: deque[Future[list[Any]]] = deque()
    try:
        while chunk := list(itertools.islice(remaining, batch)):
            _resumed.wait(_LONGEST_PAUSE)
            errand = partial(_hand_over, job, pickle.dumps(chunk), pickled)
            under_way.append(pool.submit(packer.width, errand))
            if len(under_way) > 2 * worker_count():
                yield from awaited(under_way.popleft())
        while under_way:
            yield from awaited(under_way.popleft())
    finally:
        for pending in under_way:
            pending.cancel()


class _Packer(pickle.Pickler):
    """Notes the `most_workers` of anything that it pickles, such as a network of 100 MB."""

    width = _MOST_WORKERS

    def reducer_override(self, value: Any) -> Any:
        if hasattr(type(value), "most_workers"):
            self.width = min(self.width, value.most_workers)
        if hasattr(type(value), "reduced_for_workers"):
            return value.reduced_for_workers()
        if callable(value) or not hasattr(value, "__dict__"):
            return NotImplemented
        # Another thread may fill a `cached_property` meanwhile, so attributes go as a copy.
        parts, own = value.__reduce_ex__(pickle.DEFAULT_PROTOCOL), vars(value)
        if isinstance(parts, str):
            return parts
        return tuple(own.copy() if part is own else part for part in parts)


class _Job(NamedTuple):
    function: Callable[..., Any]
    shared: bytes
    """The digest of its shared arguments."""
    engine: str
    folder: Path | None


def _hand_over(job: _Job, chunk: bytes, shared: bytes, worker: WorkerProcess) -> list[Any]:
    """A model is megabytes, so it is sent only to a worker that turns out to lack it."""
    run = partial(worker.ask, _run_batch, job, chunk)
    return run(shared if len(shared) < _SMALL_BYTES else None) or run(shared)


def call_in_worker(function: Callable[..., _Result], first: Any, *rest: Any) -> _Result:
    """Run one call in a worker process: for work that would hold the interpreter lock for long."""
    (result,) = map_in_workers(function, [first], *rest)
    return result


def pause_workers(paused: bool) -> None:
    """Hold back, or let go, further batches. The window does so during a drag."""
    if paused:
        _resumed.clear()
    else:
        _resumed.set()


@atexit.register
def stop_workers() -> None:
    """End all worker processes now. Jobs under way raise `Cancelled`; later ones start anew."""
    with _lock:
        if _pool is not None:
            _pool.end()
    _resumed.set()


def _shared_pool() -> Pool:
    global _pool
    with _lock:
        if _pool is None or _pool.ended:
            _pool = Pool(worker_count())
        return _pool


def _forget_pool() -> None:
    """A forked process has neither the pool's threads nor the right to end its workers."""
    global _pool, _lock
    _pool, _lock = None, threading.Lock()


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_forget_pool)


def _working_folder() -> Path | None:
    with suppress(OSError):  # It may have been deleted.
        return Path.cwd()
    return None


def _enter(folder: Path | None) -> None:
    """A relative path must name the caller's file or none, never one of an earlier folder."""
    if folder != _working_folder():
        try:
            os.chdir(folder or "")
        except OSError:
            os.chdir(Path(__file__).parent)


def _run_batch(job: _Job, chunk: bytes, pickled: bytes | None) -> list[Any]:
    """Empty if this worker does not have the shared arguments."""
    _enter(job.folder)
    if job.shared not in _kept:
        if pickled is None:
            return []
        _kept[job.shared] = pickle.loads(pickled)
    shared = _kept[job.shared] = _kept.pop(job.shared)
    if len(_kept) > _MOST_KEPT:
        del _kept[next(iter(_kept))]
    with serving(job.engine):
        return [job.function(item, *shared) for item in pickle.loads(chunk)]
