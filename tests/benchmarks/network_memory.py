"""Memory while browsing with a ResNet-50: the real window, and its workers as they score."""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

import core
from tests.benchmarks import browsing
from tests.benchmarks.harness import Row, caltech_folder, skipped

_WORK = "Peak memory, browsing 1,000 pictures with ResNet-50, with workers"
_MUST, _GOAL = 2500, 1200


class Driver(browsing.Driver):
    def script(self):
        yield from self.browse()


def megabytes(process):
    """Pages that several of the processes share count once."""
    total = 0
    for each in [process, *process.children(recursive=True)]:
        with suppress(psutil.Error):
            total += each.memory_full_info().pss
    return total / 2**20


def rows(floor):
    if (caltech := caltech_folder()) is None or sys.platform != "linux":
        return [skipped(_WORK, _MUST, _GOAL, "MB", "needs Linux and HMAX_EXPLORER_TEST_DATA")]
    with tempfile.TemporaryDirectory(prefix="hmax-browsing-") as scratch:
        try:
            core.import_network("timm/resnet50.a1_in1k").save(Path(scratch, "model.hmax"))
        except core.DownloadError:
            return [skipped(_WORK, _MUST, _GOAL, "MB", "it could not be downloaded")]
        browsing.write_folders(Path(scratch), caltech)
        command, peak = [sys.executable, "-m", __name__, scratch], 0
        environment = {"QT_QPA_PLATFORM": "offscreen"} | dict(os.environ)
        window = psutil.Popen(command, env=environment, stdout=subprocess.DEVNULL)
        while window.poll() is None:
            peak = max(peak, megabytes(window))
            time.sleep(0.25)
        assert window.returncode == 0
    return [Row(_WORK, peak, _MUST, _GOAL, "MB")]


if __name__ == "__main__":
    browsing.drive(Path(sys.argv[1]), Driver, Path(sys.argv[1], "model.hmax"))
