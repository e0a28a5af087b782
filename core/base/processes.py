"""Starting Python processes that run our own modules."""

import ctypes
import os
import subprocess
import sys
from pathlib import Path
from typing import Any, BinaryIO

_ONE_THREAD = dict.fromkeys(
    ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)


def start_python(module: str, *arguments: str, **options: Any) -> "subprocess.Popen[bytes]":
    """Run `module` with pipes for its input and output. `options` are those of `Popen`.

    It finds this very `core` whatever the working folder holds, and never runs the user's script.
    Ctrl+C does not reach it, so it should exit when `take_input` closes, as if we are killed.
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


def take_input() -> BinaryIO:
    """In a child: the pipe from the parent, which stops being standard input.

    On Windows, any use of a pipe waits while another thread reads it, and many libraries inspect
    standard input as they load (NumPy issue 24290). So none may find the pipe there.
    """
    pipe, nothing = os.fdopen(os.dup(0), "rb"), os.open(os.devnull, os.O_RDONLY)
    os.dup2(nothing, 0)
    os.close(nothing)
    if sys.platform == "win32":  # Without a console, `dup2` leaves the system's own record stale.
        import msvcrt

        handle = ctypes.c_void_p(msvcrt.get_osfhandle(0))
        ctypes.windll.kernel32.SetStdHandle(subprocess.STD_INPUT_HANDLE, handle)
    return pipe


def lower_priority(steps: int) -> None:
    """Let the app's own threads go first. Windows has one step that still makes headway."""
    if sys.platform == "win32":
        this_process = ctypes.c_void_p(-1)
        ctypes.windll.kernel32.SetPriorityClass(
            this_process, subprocess.BELOW_NORMAL_PRIORITY_CLASS
        )
    else:
        os.nice(steps)
