import threading

import pytest
from PyQt6.QtCore import QObject

from core.base.progress import Progress
from explorer.jobs.pool import Jobs
from explorer.jobs.worker import Channel
from tests.explorer.driving import wait_until


@pytest.fixture
def jobs(qapp):
    failures = []
    made = Jobs(failures.append)
    made.failures = failures
    yield made
    made.close()


@pytest.mark.parametrize(("trailing", "expected"), [(False, [3]), (True, [0, 3])])
def test_the_newest_request_wins(jobs, trailing, expected):
    owner, entered, gate, results = QObject(), threading.Event(), threading.Event(), []
    channel = Channel(jobs.interaction, owner)
    channel.request(lambda: (entered.set(), gate.wait(), 0)[-1], results.append)
    entered.wait()
    for number in (1, 2, 3):
        channel.request(lambda number=number: number, results.append, trailing=trailing)
    gate.set()
    wait_until(lambda: jobs.idle)
    assert results == expected


def test_a_failure_is_reported_and_the_worker_carries_on(jobs):
    results = []
    jobs.files.run(lambda: 1 / 0, results.append)
    jobs.files.run(lambda: "next", results.append)
    wait_until(lambda: jobs.idle)
    assert results == ["next"]
    assert [type(error) for error in jobs.failures] == [ZeroDivisionError]


def test_closing_finishes_the_errands(jobs):
    written = []
    for number in range(50):
        jobs.files.run(lambda number=number: written.append(number))
    jobs.close()
    assert written == list(range(50))


def test_a_cancelled_job_gives_no_result(jobs):
    def endless(progress):
        while True:
            progress(Progress("Counting", 0, 0))

    events = []
    job = jobs.start("Count", endless, events.append)
    job.cancelled.connect(lambda: events.append("cancelled"))
    job.cancel()
    wait_until(lambda: jobs.idle)
    assert events == ["cancelled"]
    assert not jobs.failures
