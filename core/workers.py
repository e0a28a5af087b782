"""Bulk work in low-priority processes, so that it never competes with interaction.

All jobs share one pool of joblib's workers. `joblib.Parallel` is not used because cancelling one
of its calls kills the workers under every other call.
"""

import itertools
import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import BrokenExecutor, Executor, Future
from typing import Any, TypeVar

from core.errors import Cancelled, WorkerError

_Result = TypeVar("_Result")

_MOST_WORKERS = 8
_ONE_THREAD = dict.fromkeys(
    ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)

_lock = threading.Lock()
_pool: Any = None
_resumed = threading.Event()
_resumed.set()


def worker_count() -> int:
    """How many processes share the bulk work."""
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(usable or 1, _MOST_WORKERS)


def map_in_workers(
    function: Callable[..., _Result], items: Iterable[Any], *shared: Any, batch: int = 4
) -> Generator[_Result, None, None]:
    """Yield `function(item, *shared)` for each item, in order, computed in worker processes.

    Only a few batches are under way at a time, so memory does not grow with the number of items,
    and abandoning the iterator cancels the rest. Raises `WorkerError` if a worker dies.
    """
    pool = _shared_pool()
    remaining = iter(items)
    under_way: deque[Future[list[_Result]]] = deque()
    try:
        while chunk := list(itertools.islice(remaining, batch)):
            _resumed.wait()
            under_way.append(pool.submit(_run_batch, function, chunk, shared))
            if len(under_way) > worker_count() + 1:
                yield from under_way.popleft().result()
        while under_way:
            yield from under_way.popleft().result()
    except Exception as error:
        if isinstance(error, BrokenExecutor):
            _discard(pool)
            raise WorkerError(
                "A worker process stopped unexpectedly, perhaps for lack of memory. Try again."
            ) from error
        if pool is not _pool:
            raise Cancelled("The workers were stopped.") from error
        raise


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


def stop_workers() -> None:
    """End all worker processes now. Jobs under way raise `Cancelled`; later ones start anew."""
    if _pool is not None:
        _discard(_pool)
    _resumed.set()


def _shared_pool() -> Executor:
    global _pool
    from joblib.externals.loky import ProcessPoolExecutor

    with _lock:
        if _pool is None:
            _pool = ProcessPoolExecutor(
                worker_count(), initializer=_start_worker, initargs=(os.getpid(),), env=_ONE_THREAD
            )
        pool: Executor = _pool
        return pool


def _discard(pool: Any) -> None:
    global _pool
    with _lock:
        if _pool is pool:
            _pool = None
    pool.shutdown(wait=True, kill_workers=True)


def _run_batch(
    function: Callable[..., _Result], chunk: list[Any], shared: tuple[Any, ...]
) -> list[_Result]:
    return [function(item, *shared) for item in chunk]


def _start_worker(parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is the parent's to handle.
    if hasattr(os, "nice"):
        os.nice(10)
    threading.Thread(target=_exit_with, args=(parent,), daemon=True).start()


def _exit_with(parent: int) -> None:
    """A killed app cannot stop its workers, so they watch for it."""
    while os.getppid() == parent:
        time.sleep(0.25)
    os._exit(0)
