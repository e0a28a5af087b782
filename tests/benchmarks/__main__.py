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
    print(f"| {'Work':<66} | {'Measured':>14} | {'Must':>6} | {'Goal':>6} | Result |")
    print(f"|{'-' * 68}|{'-' * 15}:|{'-' * 7}:|{'-' * 7}:|---|", flush=True)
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
    from tests.benchmarks.harness import Floor

    warm_up(wait=True)
    floor = Floor()
    rows = importlib.import_module(f"tests.benchmarks.{topic}").rows(floor)
    for row in rows:
        measured = "" if row.measured is None else f"{_number(row.measured)} {row.unit}"
        result = "; ".join(filter(None, [row.verdict, row.note]))
        limits = f"{_number(row.must):>6} | {_number(row.goal):>6}"
        print(f"| {row.work:<66} | {measured:>14} | {limits} | {result} |")
    if floor.history:
        quickest = f"{min(floor.history) * 1000:.1f} ms"
        steady = statistics.median(floor.history) < _STEADY * min(floor.history)
        warning = "" if steady else "the machine was busy: do not trust these rows "
        title = f"(the floor during {topic})"
        print(f"| {title:<66} | {quickest:>14} | {'':6} | {'':6} | {warning}|")
    sys.exit(any(row.verdict == "MISSED" for row in rows))


def _number(value):
    if value is None:
        return ""
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


if __name__ == "__main__":
    sys.exit(main())
