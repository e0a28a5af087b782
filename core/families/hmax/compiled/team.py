"""Running a job on the calling thread, with whichever helper threads are free to join in."""

import ctypes
import itertools
import os
import queue
import sys
import threading
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

import numpy as np

from core.base.processes import usable_cores
from core.families.hmax.compiled import job
from core.families.hmax.compiled.layouts import aligned

_MOST_THREADS = 4

_local = threading.local()


def _thread_count() -> int:
    """The usual limit on numerical libraries holds here too. Worker processes set it to 1."""
    limit = os.environ.get("OMP_NUM_THREADS", "")
    return min(usable_cores(), int(limit) if limit.isdecimal() else _MOST_THREADS, _MOST_THREADS)


def run(entry: Any, tickets: Mapping[str, int], fields: job.Fields) -> None:
    """Do the given number of tickets of each stage. The result does not depend on who helps."""
    ends = itertools.accumulate(tickets.get(stage, 0) for stage in job.STAGES)
    counters, record = np.array([0, 0, 0, *ends], np.int64), job.record(fields)

    # A helper may come late or be left alone with the job, so it keeps the arrays alive.
    def work(stay: bool = False, arrays: object = fields) -> None:
        entry(record, counters.ctypes.data, _scratch(), _nap(), stay)

    for inbox in _helpers(os.getpid()):
        if inbox.empty():
            inbox.put(work)
    work(stay=True)


@cache
def _helpers(process: int) -> list["queue.SimpleQueue[Callable[[], None]]"]:
    """Keyed by process, because threads do not survive a fork."""
    inboxes: list[queue.SimpleQueue[Callable[[], None]]] = []
    for _ in range(_thread_count() - 1):
        inboxes.append(queue.SimpleQueue())
        threading.Thread(target=_help, args=inboxes[-1:], name="hmax-helper", daemon=True).start()
    return inboxes


def _help(inbox: "queue.SimpleQueue[Callable[[], None]]") -> None:
    while True:
        inbox.get()()


def _scratch() -> int:
    if not hasattr(_local, "scratch"):
        _local.scratch = aligned((job.SCRATCH_BYTES,), np.uint8)
    return int(_local.scratch.ctypes.data)


@cache
def _nap() -> ctypes.c_void_p:
    """The system's function that gives up the core for a moment."""
    if sys.platform == "win32":
        return ctypes.cast(ctypes.windll.kernel32.SwitchToThread, ctypes.c_void_p)
    return ctypes.cast(ctypes.CDLL(None).usleep, ctypes.c_void_p)
