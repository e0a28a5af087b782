"""Hold the figures of `hmax-explorer reproduce` against our targets.

python -m tests.benchmarks.quality FOLDER/reproduce.csv
"""

import csv
import sys
from pathlib import Path
from statistics import fmean

from core.reproduce.experiment import PAIRS
from tests.benchmarks.harness import Row, at_least, print_table


def against_targets(results):
    def by_pair(measure):
        values = [float(row["value"]) for row in results if row["measure"].startswith(measure)]
        assert len(values) == len(PAIRS), f"run all experiments: {measure!r} is missing"
        return values

    decisive, sharp = by_pair("Prediction, decisive"), by_pair("Prediction, sharp")
    gain = min(ours - other for ours, other in zip(decisive, sharp, strict=True))
    slope, measured_slope = fmean(by_pair("Slope, decisive")), fmean(by_pair("Slope, measured"))
    kept = min(by_pair("Background-driven under one seed"))
    planted, control = by_pair("Planted: background-driven"), by_pair("Control: background-driven")
    return [
        at_least("decisive: mean prediction", fmean(decisive), 0.72, 0.85),
        at_least("decisive: its least gain on sharp", gain, 0),
        at_least("decisive: mean slope, at least", slope, 0.7, 0.9),
        Row("decisive: mean slope, at most", slope, 1.5, 1.1, ""),
        at_least("Measured: mean prediction", fmean(by_pair("Prediction, measured")), 0.55, 0.75),
        at_least("Measured: mean slope, at least", measured_slope, 0.6),
        Row("Measured: mean slope, at most", measured_slope, 1.5, None, ""),
        at_least("Background-driven verdicts that survive other seeds, worst pair", kept, 0.95, 1),
        Row("Borderline verdicts, worst pair", max(by_pair("Borderline, by")), 0.4, 0.15, ""),
        at_least("Planted shortcut: background-driven, worst pair", min(planted), 0.9, 1),
        Row("Control: background-driven, worst pair", max(control), 0.03, 0, ""),
    ]


if __name__ == "__main__":
    with Path(sys.argv[1]).open(encoding="utf-8-sig", newline="") as file:
        sys.exit(print_table(against_targets(list(csv.DictReader(file)))))
