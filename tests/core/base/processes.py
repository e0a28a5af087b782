"""Watching other processes end."""

import time

import psutil


def wait_until_gone(processes, seconds=30):
    """An orphan that nobody has collected yet counts as gone."""
    deadline = time.monotonic() + seconds
    while left := [process for process in processes if _runs(process)]:
        assert time.monotonic() < deadline, f"still running: {left}"
        time.sleep(0.02)


def _runs(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
