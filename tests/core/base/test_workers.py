"""Bulk work in processes."""

import itertools
import operator
import os
import pickle
import stat
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import psutil
import pytest

from core import Cancelled, WorkerError
from core.base import engine_choice, workers
from core.base.engine_choice import serving
from core.base.workers import call_in_worker, map_in_workers, pause_workers, stop_workers
from tests.core.base.processes import wait_until_gone
from tests.platforms import WINDOWS, posix_only


@pytest.fixture(autouse=True)
def resumed():
    yield
    pause_workers(False)


def running_workers():
    found = set()
    while len(found) < workers.worker_count():
        found.update(map_in_workers(own_id, range(2 * workers.worker_count()), batch=1))
    return [psutil.Process(pid) for pid in found]


def own_id(_):
    time.sleep(0.01)
    return os.getpid()


def look_up(at, table):
    return table[at]


def engine(_):
    return engine_choice.engine_choice()


def nap(seconds, _):
    time.sleep(seconds)


def die_halfway(_):
    def send_half(pipe, message):
        pipe.write(pickle.dumps(message)[: len(message) // 2])
        pipe.flush()
        os._exit(1)

    sys.modules["__main__"].send = send_half


class Awkward(Exception):
    def __init__(self, first, second):
        super().__init__(first + second)


def fail_awkwardly(_):
    raise Awkward("hard to ", "unpickle")


def test_results_come_in_order():
    assert list(map_in_workers(operator.mul, range(50), 3)) == list(range(0, 150, 3))


def test_an_error_reaches_the_caller_and_the_workers_live_on():
    with pytest.raises(ZeroDivisionError):
        list(map_in_workers(operator.truediv, range(9), 0))
    assert call_in_worker(abs, -2) == 2


def test_only_a_few_items_are_taken_ahead():
    numbers = itertools.count()
    assert next(map_in_workers(abs, numbers, batch=2)) == 0
    assert next(numbers) <= 2 * (2 * workers.worker_count() + 1)


def test_more_jobs_at_once_than_workers_keep_arguments_for():
    tables = [np.arange(20_000) * factor for factor in range(6)]
    jobs = [map_in_workers(look_up, range(12), t, batch=1) for t in tables]
    assert np.array_equal(np.transpose(list(zip(*jobs, strict=True))), [t[:12] for t in tables])


def test_workers_never_take_whichever_path_is_ready():
    with serving("auto"):
        assert call_in_worker(engine, None) == "compiled"
    with serving("numpy"):
        assert call_in_worker(engine, None) == "numpy"


def test_a_paused_job_still_reaches_the_point_where_it_can_be_cancelled(monkeypatch):
    monkeypatch.setattr(workers, "_LONGEST_PAUSE", 0.05)
    running_workers()
    pause_workers(True)
    start = time.monotonic()
    assert call_in_worker(abs, -1) == 1
    assert time.monotonic() - start >= 0.05


def test_a_worker_that_dies_fails_its_own_job_alone():
    other = map_in_workers(abs, range(40), batch=1)
    next(other)
    with pytest.raises(WorkerError, match="stopped unexpectedly"):
        call_in_worker(os._exit, 1)
    assert list(other) == list(range(1, 40))
    assert len(running_workers()) == workers.worker_count()


def test_a_worker_that_dies_halfway_through_its_answer_is_reported():
    with pytest.raises(WorkerError):
        call_in_worker(die_halfway, None)


def test_a_worker_that_died_while_idle_is_replaced_unnoticed():
    for process in running_workers():
        process.kill()
        process.wait()
    assert list(map_in_workers(abs, range(9), batch=1)) == list(range(9))


def test_an_error_that_cannot_be_unpickled_keeps_its_words():
    with pytest.raises(RuntimeError, match="hard to unpickle"):
        call_in_worker(fail_awkwardly, None)


def test_printing_does_not_garble_the_answers():
    assert list(map_in_workers(print, ["noise" * 9000] * 3)) == [None] * 3


def test_workers_follow_the_working_folder(tmp_path, monkeypatch):
    for name in ("first", "second"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "file").write_text(name)
        monkeypatch.chdir(tmp_path / name)
        assert set(map_in_workers(Path.read_text, [Path("file")] * 9, batch=1)) == {name}


@posix_only("way to delete a working folder")
def test_a_working_folder_that_is_gone_does_not_stand_for_an_earlier_one(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.chdir(tmp_path)
    assert set(map_in_workers(Path.read_text, [Path("file")] * 9, batch=1)) == {""}
    (tmp_path / "gone").mkdir()
    monkeypatch.chdir(tmp_path / "gone")
    (tmp_path / "gone").rmdir()
    with pytest.raises(FileNotFoundError):
        call_in_worker(Path.read_text, Path("file"))


@pytest.mark.parametrize("paused", [False, True])
def test_stopping_cancels_a_job_and_leaves_no_process(paused):
    before = running_workers()
    naps = itertools.chain([0], itertools.repeat(600))
    job = map_in_workers(nap, naps, np.zeros(200_000), batch=1)
    next(job)
    pause_workers(paused)
    with ThreadPoolExecutor(1) as thread:
        rest = thread.submit(list, job)
        stop_workers()
        assert isinstance(rest.exception(30), Cancelled)
    wait_until_gone(before, seconds=0)


_BUSY_APP = """
import time
from core.base.workers import map_in_workers
for _ in map_in_workers(time.sleep, [0, 600, 600], batch=1):
    print(flush=True)
"""


def test_workers_end_when_the_app_is_killed():
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([sys.executable, "-c", _BUSY_APP], **pipes) as app:
        app.stdout.readline()
        family = psutil.Process(app.pid).children(recursive=True)
        app.kill()
    assert len(family) >= workers.worker_count()
    wait_until_gone(family)


class Meddler:
    """Gives its owner an attribute while that is pickled, as another thread's first use would."""

    def __init__(self, owner):
        self.owner = owner

    def __reduce__(self):
        self.owner.cached = 1
        return int, ()


class Owner:
    def __init__(self):
        self.meddler, self.size = Meddler(self), 7


def test_a_shared_value_may_gain_a_cached_attribute_while_it_is_sent():
    assert call_in_worker(operator.call, operator.attrgetter("size"), Owner()) == 7


class Heavy:
    most_workers = 1


def process_of(_item, _shared):
    time.sleep(0.02)
    return os.getpid()


def test_a_heavy_value_goes_to_few_workers():
    assert len(set(workers.map_in_workers(process_of, range(20), [Heavy()], batch=1))) == 1


def surroundings(_):
    import scipy.linalg  # noqa: F401  (On Windows it loaded only once the parent's pipe closed.)

    return stat.S_ISFIFO(os.fstat(0).st_mode), psutil.Process().nice()


def test_a_worker_has_low_priority_and_no_pipe_as_its_standard_input():
    piped, priority = call_in_worker(surroundings, None)
    assert not piped
    lowered = psutil.BELOW_NORMAL_PRIORITY_CLASS if WINDOWS else min(os.nice(0) + 10, 19)
    assert priority == lowered
