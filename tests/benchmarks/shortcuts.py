"""Finding planted and real shortcuts, on classes that nothing was tuned on; and what it costs.

Needs ResNet-18 and DINOv2, which it downloads. Each trial prints a line as it ends.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

import core
from core.base.progress import ignore_progress
from core.shortcuts import wording
from core.shortcuts.findings import agreement
from core.shortcuts.sampling import FolderSample
from tests.benchmarks import planted
from tests.benchmarks.harness import Row, at_least, caltech_folder, skipped
from tests.benchmarks.planted import MARKS, REPORTING_PAIRS, fit_head, plant, true_push

_LEARNED, _SWAYED = 0.15, 0.1
"""Of the distance between the classes, by which the true mark moves the score."""
_BAR = ("climbing", "diving", "fishing", "pole_vaulting", "racing", "throwing")
_SEARCH = """
import resource, sys, core, core.base.workers
for found in core.search_shortcuts(sys.argv[1], core.Model.load(sys.argv[2])):
    if found.findings and sys.argv[3]:
        break
core.base.workers.stop_workers()
used = [resource.getrusage(each) for each in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)]
print([sum(each.ru_utime + each.ru_stime for each in used), sum(each.ru_maxrss for each in used)])
"""


def rows(floor):
    if caltech_folder() is None:
        return [skipped("Finding shortcuts")]
    core.Outliner.load()
    with tempfile.TemporaryDirectory() as work:
        return [row for part in (marks, others, cost) for row in part(Path(work))]


def say(*words):
    print(*words, file=sys.stderr, flush=True)


def marks(work):
    both = [
        [mark_trial(work, mark, share, number) for share in (0.9, 0.2)]
        for number, mark in enumerate([*MARKS] * 2)
    ]
    common, rare = zip(*both, strict=True)
    idle = [each["idle"] for each in common + rare if each["idle"]]
    return [
        *(
            at_least(
                f"A mark in {share} of a class: found and proved, of {len(trials)}",
                mean(trials, "ok"),
                must,
            )
            for share, trials, must in (("nine tenths", common, 0.9), ("a fifth", rare, 0.7))
        ),
        at_least("Its pictures against the marked ones", mean(common + rare, "overlap"), 0.85),
        Row(
            f"Relied on, though it sways nothing: of {len(idle)}",
            idle.count("relied_on") / len(idle),
            0.05,
            unit="",
        ),
    ]


def mean(trials, key):
    return float(np.mean([each[key] for each in trials]))


@cache
def _stock():
    return core.import_network(planted.RESNET, stretch=True)


def _model(head):
    return _stock().with_tasks([core.Task("planted", head.classes, head.weights, head.biases, 1.0)])


def mark_trial(work, mark, share, number):
    """With a head that learned the mark, and the same finding before one that never saw it.

    Outlines are rough here, which saves a third of the time.
    """
    classes = REPORTING_PAIRS[number % len(REPORTING_PAIRS)][:: 1 if share > 0.5 else -1]
    folder = plant(work / f"{mark}-{share}-{number}", classes, mark, share, seed=100 + number)
    cheat, honest = fit_head(folder, lures=45), fit_head(folder, sees_it=False)
    found = core.find_shortcuts(folder.folder, _model(cheat), auto_masks=core.Outliner())
    overlaps = [_overlap(each, folder) for each in found]
    push, idle_push = true_push(folder, cheat), true_push(folder, honest)
    if max(overlaps, default=0) < 0.3:
        say(classes, mark, share, "not found")
        return {"ok": False, "overlap": 0, "idle": None}
    finding, idle = found.findings[rank := int(np.argmax(overlaps))], None
    if abs(idle_push) < _SWAYED:
        sample = FolderSample(replace(found, model=_model(honest)), ignore_progress)
        idle = sample.test(finding).verdict
    effect = finding.effect / finding.experiment.distance
    say(
        classes,
        mark,
        share,
        f"rank {rank + 1}, overlap {overlaps[rank]:.2f}, {finding.verdict}",
        f"at {effect:.2f} (truly {push:.2f}); unlearned {idle} (truly {idle_push:.2f})",
    )
    ok = rank < 3 and (finding.verdict == "relied_on" or push < _LEARNED)
    return {"ok": ok, "overlap": overlaps[rank], "idle": idle}


def _overlap(finding, folder):
    """Intersection over union. A picture counts only if the finding lies on its mark."""
    hits = 0
    for sample in finding.samples * (wording.title(finding) == "A mark"):
        if box := folder.boxes.get(sample.path):
            left, top, right, bottom = finding.places[sample.name] * np.tile(
                planted.opened(sample.path).size, 2
            )
            hits += (
                box[0] <= (top + bottom) / 2 <= box[2] and box[1] <= (left + right) / 2 <= box[3]
            )
    return hits / len({*finding.pictures, *folder.boxes})


def others(work):
    """Looks, backgrounds and real marks, each under two seeds."""
    pairs, real = REPORTING_PAIRS, {"shortcut": "logo", "share": 0, "count": 60}
    trials = {
        "A planted colour cast": (plant(work / "cast", pairs[0], "cast"), 45, "colour cast"),
        "A planted blur": (plant(work / "blur", pairs[2], "blur"), 45, "blurred"),
        "Planted backgrounds": (
            planted.plant_backgrounds(work / "streaks", pairs[0]),
            0,
            "backgrounds",
        ),
        "The airplanes' margins": (
            plant(work / "air", ("airplanes", "kangaroo"), **real),
            0,
            "white",
        ),
        "The Leopards' frame": (
            plant(work / "cat", ("Leopards", "elephant"), **real),
            0,
            "dark frame",
        ),
        "BAR's backgrounds": (plant(work / "bar", _BAR, **real), 0, "backgrounds"),
    }
    results, opposites, compared = [], 0, 0
    for name, (folder, lures, title) in trials.items():
        model = _model(fit_head(folder, lures=lures))
        first, second = (core.find_shortcuts(folder.folder, model, seed=n) for n in (0, 1))
        for found in (first, second):
            say(name, [(wording.title(x), x.label, x.verdict) for x in found])
        verdicts = [x.verdict for x in first.findings[:3] if title in wording.title(x)]
        met = "relied_on" in verdicts if "lanted" in name else bool(verdicts)
        results.append(at_least(f"{name}: among the first three", int(met), 1))
        both = [{x.verdict, y.verdict} for x in first for y in second if _same(x, y)]
        opposites, compared = (
            opposites + both.count({"relied_on", "not_relied_on"}),
            compared + len(both),
        )
    return [
        *results,
        Row(f"Verdicts that another seed turns, of {compared}", opposites, 0, unit=""),
    ]


def _same(one, other):
    named = (one.label, wording.title(one)) == (other.label, wording.title(other))
    return named and agreement(one.anchors, other.anchors) > 0.5


def cost(work):
    """From an empty cache: all processes' time, and the memory of the main one and a worker."""
    classes = ("Motorbikes", "airplanes")
    folders = [plant(work / f"cost-{n}", classes, "logo", count=n) for n in (50, 500)]
    fit_head(folders[0], lures=45).model(work / "net.onnx").save(work / "net.hmax")
    session, passes = planted.session(work / "net.onnx"), []
    inputs = {"picture": planted.network_input(planted.opened(next(iter(folders[0].sources))))}

    def measured(folder, until_first=False):
        for _ in range(30):
            start = time.process_time()
            session.run(None, inputs)
            passes.append(time.process_time() - start)
        environment = os.environ | {"HMAX_EXPLORER_HOME": tempfile.mkdtemp(dir=work)}
        command = [
            sys.executable,
            "-c",
            _SEARCH,
            folder.folder,
            work / "net.hmax",
            "1" * until_first,
        ]
        return json.loads(subprocess.check_output(command, env=environment))

    small, large, first = measured(folders[0]), measured(folders[1]), measured(folders[1], True)
    each = 1000 * float(np.median(passes))
    say("seconds and kB:", small, large, first, f"a pass: {each:.1f} ms")
    return [
        Row("1,000 photos: processor time a picture", large[0] / each, 6, 2.5, "passes"),
        Row("The same until the first finding", first[0] / each, 2, 2.5 / 3, "passes"),
        Row("1,000 photos against 100: time", large[0] / small[0], 10, unit="times"),
        Row("1,000 photos against 100: memory", large[1] / small[1], 1.5, unit="times"),
    ]
