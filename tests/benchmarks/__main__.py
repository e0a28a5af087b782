"""Print the speed table: `python -m tests.benchmarks [TOPIC ...]`.

A topic is a module of this folder that defines `rows(floor) -> list[Row]`.
"""

import argparse
import importlib
import os
import re
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

# A forced older core type doubles the floor, and flatters every ratio.
_FLATTERING = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")
_FIRST = "explaining"
_STEADY = 1.2


def topics():
    """Found by their text, so that a topic's imports cost the others nothing."""
    files = Path(__file__).parent.glob("[a-z]*.py")
    found = [f.stem for f in files if re.search(r"^def rows\(", f.read_text("utf-8"), re.M)]
    return sorted(found, key=lambda name: (name != _FIRST, name))


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.benchmarks", description=__doc__)
    parser.add_argument("topic", nargs="*", help=f"any of {', '.join(topics())}; all by default")
    chosen = parser.parse_args().topic or topics()
    if unknown := set(chosen) - set(topics()):
        parser.error(f"no topic is called {', '.join(sorted(unknown))}")
    for name in _FLATTERING:
        os.environ.pop(name, None)
    with tempfile.TemporaryDirectory(prefix="hmax-benchmarks-") as home:
        os.environ["HMAX_EXPLORER_HOME"] = home
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        return max(_in_own_process(topic) for topic in chosen)


def _in_own_process(topic):
    """No topic inherits another's threads, memory or window."""
    call = f"from tests.benchmarks.__main__ import print_topic; print_topic({topic!r})"
    return int(subprocess.run([sys.executable, "-c", call], check=False).returncode != 0)


def print_topic(topic):
    from core.families.hmax.compiled.loader import warm_up
    from tests.benchmarks.harness import Floor, print_table

    warm_up(wait=True)
    floor = Floor()
    rows = importlib.import_module(f"tests.benchmarks.{topic}").rows(floor)
    quickest = min(floor.history, default=0)
    missed = print_table(rows, quickest)
    if floor.history:
        steady = statistics.median(floor.history) < _STEADY * quickest
        warning = "" if steady else " The machine was busy: do not trust these rows."
        print(f"During {topic}, a floor was {quickest * 1000:.1f} ms.{warning}")
    sys.exit(missed)


if __name__ == "__main__":
    sys.exit(main())
