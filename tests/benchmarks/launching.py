"""From starting the program to the first map painted, in a process of its own."""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time

from tests.benchmarks.harness import Row

_RUNS = 5
_PROGRAM = """
import os, sys
from explorer.cli import main
from explorer.widgets.canvas import PictureCanvas

def paint_then_leave(canvas, event, paint=PictureCanvas.paintEvent):
    paint(canvas, event)
    if canvas.layer_map is not None:
        print("painted", flush=True)
        os._exit(0)

PictureCanvas.paintEvent = paint_then_leave
main([])
"""


def rows(floor):
    first = statistics.median(_launch(compiled=False) for _ in range(_RUNS))
    later = statistics.median(_launch(compiled=True) for _ in range(_RUNS))
    return [
        Row("Launch to the first map, the very first time", floor.of_seconds(first), 250, 120),
        Row("Launch to the first map, later", floor.of_seconds(later), 250, 120),
    ]


def _launch(compiled):
    """Seconds. The home folder is empty but for, if `compiled`, the machine code."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        if compiled:
            shutil.copytree(f"{os.environ['HMAX_EXPLORER_HOME']}/cache/code", f"{home}/cache/code")
        settings = {k: v for k, v in os.environ.items() if not k.startswith("HMAX_EXPLORER_")}
        settings["HMAX_EXPLORER_HOME"] = home
        if not settings.get("DISPLAY"):
            settings.setdefault("QT_QPA_PLATFORM", "offscreen")
        start, command = time.perf_counter(), [sys.executable, "-c", _PROGRAM]
        with subprocess.Popen(command, env=settings, stdout=subprocess.PIPE, text=True) as program:
            assert program.stdout.readline() == "painted\n"
            seconds = time.perf_counter() - start
        time.sleep(0.5)  # Its compiling process follows it out.
        return seconds
