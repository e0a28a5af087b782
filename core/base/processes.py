"""Starting Python processes that run our own modules."""

import os
import subprocess
import sys
from pathlib import Path
from typing import Any

_ONE_THREAD = dict.fromkeys(
    ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)


def start_python(module: str, *arguments: str, **options: Any) -> "subprocess.Popen[bytes]":
    """Run `module` with pipes for its input and output. `options` are those of `Popen`.

    It finds this very `core` whatever the working folder holds, and never runs the user's script.
    Ctrl+C does not reach it, so it should exit when its input closes, as it does if we are killed.
    """
    roots = [str(Path(__file__).parents[2]), *(str(p) for p in sys.path if Path(p).is_absolute())]
    if sys.platform == "win32":
        options["creationflags"] = subprocess.CREATE_NO_WINDOW
    else:
        options["process_group"] = 0
    return subprocess.Popen(
        [sys.executable, "-P", "-m", module, *arguments],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ | _ONE_THREAD | {"PYTHONPATH": os.pathsep.join(dict.fromkeys(roots))},
        **options,
    )


def usable_cores() -> int:
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return usable or 1
