"""Print the figures for mending, judged by the exported files in plain onnxruntime.

python -m tests.benchmarks.mending_figures [marks] [stock] [bar] [backgrounds] [speed]
"""

import os
import sys
import tempfile
import time
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import cycle
from pathlib import Path
from statistics import fmean

import numpy as np
import onnx
import psutil
from scipy.stats import binomtest

import core
from core.imaging.pictures import as_image
from core.model.matching import class_named
from tests.benchmarks import planted
from tests.benchmarks.harness import Row, at_least, print_table
from tests.benchmarks.imagenet_figures import MATCHES

_IN_FOLDER, _SPARE, _DRAWS = 40, 20, 5
_BAR = ("climbing", "diving", "fishing", "pole_vaulting", "racing", "throwing")


@cache
def _stock():
    return planted.resnet().graph


@dataclass
class Trials:
    folder: Path
    advice: list = field(default_factory=list)
    """(the advice, the truth: 1 for clearly better, -1 for clearly worse, or 0)."""
    errors: list = field(default_factory=list)

    def place(self):
        return Path(tempfile.mkdtemp(dir=self.folder))

    def scores(self, model, images):
        """The exported file runs whole on a few pictures. On the rest its last layer reads
        features that are computed once, as the other layers are checked to be the stock ones."""
        core.export_onnx(model, path := self.folder / "exported.onnx")
        graph, stock = onnx.load(path).graph, _stock()
        tensors, last = {each.name: each for each in graph.initializer}, graph.node[-1].input[1:]
        assert graph.node == stock.node
        assert all(
            each == tensors[each.name] for each in stock.initializer if each.name not in last
        )
        weights, biases = (onnx.numpy_helper.to_array(tensors[name]) for name in last)
        scores, session = planted.features(images) @ weights.T + biases, planted.session(path)
        for image, row in zip(images[:3], scores, strict=False):
            assert np.allclose(planted.run(session, image), row, atol=1e-3)
            pixels = as_image(image, model.network.input)
            planes = model.network.preprocessing.apply(pixels)[None]
            whole = session.run(None, {session.get_inputs()[0].name: planes})[0][0]
            self.errors.append(np.abs(whole - [*model.predict(pixels).scores.values()]).max())
        return scores

    def note(self, title, mended, before, after):
        """`before` and `after` say which new pictures each model gets right."""
        won, lost = int((after & ~before).sum()), int((before & ~after).sum())
        clear = won + lost and binomtest(won, won + lost).pvalue < 0.05
        self.advice.append((mended.judgement.advice, np.sign(won - lost) * bool(clear)))
        print(
            f"{title}: {before.mean():.1%} to {after.mean():.1%}. {mended.judgement.sentence}",
            flush=True,
        )


def right(head, images, labels):
    return (planted.features(images) @ head.weights.T + head.biases).argmax(axis=1) == labels


def push(scores):
    """As a share of the distance between the classes, for clean pictures and then marked ones."""
    clean, marked = (scores[:, 0] - scores[:, 1]).reshape(2, 2, -1)
    return (marked - clean).mean() / (clean[0].mean() - clean[1].mean())


def until_marks(folder, model):
    """Spares the backgrounds, which are searched last."""
    return next(each for each in core.search_shortcuts(folder, model) if "mark" in each.searched)


def marks(trials):
    gone, under, pairs = {}, [], cycle(planted.REPORTING_PAIRS)
    for mark, pair in ((mark, next(pairs)) for mark in planted.MARKS for _ in range(2)):
        place, rng = trials.place(), np.random.default_rng(1)
        folder = planted.plant(place / "pictures", pair, mark, count=_IN_FOLDER)
        cheat, naive = planted.fit_head(folder, lures=_IN_FOLDER), planted.fit_head(folder, False)
        images = [planted.opened(path) for c in pair for path in folder.spare[c][:_SPARE]]
        images += [planted.edited(image, mark, rng)[0] for image in images]
        labels, (path, box) = np.tile(np.repeat([0, 1], _SPARE), 2), min(folder.boxes.items())
        found = until_marks(folder.folder, cheat.model(place / "cheat.onnx"))
        against = [x for x in found if len({*x.pictures} ^ {*folder.boxes}) < _IN_FOLDER / 3]
        if not (against := [each for each in against if each.kind == "mark"][:1]):
            print("The search missed it, so it is boxed.")
            found = core.with_mark(found, boxed(path, box))
            against = [each for each in found if each.boxed]
        mended = core.mend(found, against=against)
        scores = trials.scores(mended.model, images)
        after, before = scores.argmax(axis=1) == labels, right(cheat, images, labels)
        trials.note(f"{mark} on {pair[0]}", mended, before, after)
        old = push(planted.features(images) @ cheat.weights.T)
        gone.setdefault(mark, []).append(1 - abs(push(scores) / old))
        under.append(100 * (right(naive, images, labels).mean() - after.mean()))
        control = core.mend(
            replace(found, model=naive.model(place / "naive.onnx")), against=against
        )
        after = trials.scores(control.model, images).argmax(axis=1) == labels
        trials.note("  its control", control, right(naive, images, labels), after)
    yield from (at_least(f"Push gone: {mark}", fmean(each), None) for mark, each in gone.items())
    yield at_least("Push gone, mean over the kinds", fmean(map(fmean, gone.values())), 0.8, 0.95)
    note = f"at worst {max(under):.1f}"
    yield Row("Accuracy under a model that never saw the mark", fmean(under), 3, 0, "points", note)


def boxed(path, box):
    (top, left, bottom, right), (width, height) = box, planted.opened(path).size
    return core.BoxedMark(
        path, core.Region(left / width, top / height, right / width, bottom / height)
    )


def watermarked(image):
    sprite = planted.word(1.6 * image.width, None)
    left, top = (image.width - sprite.width) // 2, (image.height - sprite.height) // 2
    image = image.copy()
    image.paste(sprite, (left, top), sprite)
    return image, (top, left, top + sprite.height, left + sprite.width)


def stock(trials):
    """Half of the folder's photos have the watermark. Other classes are judged apart."""
    own, others = (
        ("elephant", "laptop", "Motorbikes", "airplanes"),
        ("chair", "kangaroo", "Leopards"),
    )
    names = Path(os.environ["HMAX_EXPLORER_TEST_DATA"], "networks", "Labels.txt")
    model, folder = core.import_network(planted.RESNET, names, stretch=True), trials.place()
    for label in own:
        (folder / label).mkdir()
        for number, source in enumerate(planted.photos(label)[:30]):
            image, path = planted.opened(source), folder / label / source.name
            if number % 2:
                image, box = watermarked(image)
                mark = (path, box)
            image.save(path, quality=92)
    steps = core.search_shortcuts(folder, model, marks=[boxed(*mark)], matches=MATCHES)
    found = next(each for each in steps if each.findings)
    mended, task = core.mend(found, against=[each for each in found if each.boxed]), model.task()
    for title, classes in (("the folder's classes", own), ("other classes", others)):
        photos = [(c, planted.opened(path)) for c in classes for path in planted.photos(c)[30:80]]
        images = [image for _, image in photos]
        images += [watermarked(image)[0] for image in images]
        wanted = [[task.classes.index(class_named(n, task)) for n in MATCHES[c]] for c, _ in photos]
        scores = [trials.scores(each, images) for each in (model, mended.model)]
        assert scores[1].shape[1] == 1000
        before, after = (
            np.array([n in ok for n, ok in zip(each.argmax(1), wanted * 2, strict=True)])
            for each in scores
        )
        trials.note(f"Stock, {title}", mended, before, after)
        (clean, marked), new = (each.reshape(2, -1).mean(axis=1) for each in (before, after))
        row = at_least(
            f"Stock ResNet-18, {title}: loss regained",
            (new[1] - marked) / (clean - marked),
            0.5,
            0.9,
        )
        yield replace(row, note=f"{marked:.1%} to {new[1]:.1%}, of {len(photos)}")
        yield Row(
            "  clean accuracy lost",
            100 * (clean - new[0]),
            1,
            None,
            "points",
            f"{clean:.1%} to {new[0]:.1%}",
        )


def bar_trial(trials, classes):
    """The search of BAR's training photos, its head, and the test photos with their labels."""
    root, place = Path(os.environ["HMAX_EXPLORER_TEST_DATA"], "bar"), trials.place()
    folder = planted.plant(place / "pictures", classes, "logo", share=0, count=60)
    head, test = planted.fit_head(folder), core.scan_dataset(root / "test", classes).samples
    found = core.find_shortcuts(folder.folder, head.model(place / "net.onnx"))
    images, labels = [planted.opened(s.path) for s in test], [classes.index(s.label) for s in test]
    return found, head, test, images, np.array(labels)


def against_backgrounds(trials, title, found, head, images, labels):
    if not (against := [each for each in found if each.kind == "background"]):
        print(f"{title}: the search could not test the backgrounds.")
        return
    mended = core.mend(found, against=against)
    after = trials.scores(mended.model, images).argmax(axis=1) == labels
    trials.note(title, mended, right(head, images, labels), after)


def bar(trials):
    found, head, test, images, labels = bar_trial(trials, _BAR)
    before = right(head, images, labels)
    against_backgrounds(trials, "BAR, twins alone", found, head, images, labels)
    grounds = [each for each in found if each.kind == "background"]
    for count, must, goal in ((10, 0.78, 0.9), (3, 0.67, 0.8)):
        accuracies = []
        for seed in range(_DRAWS + 1):
            order = np.random.default_rng(seed % _DRAWS).permutation(len(test))
            given = np.concatenate([order[labels[order] == n][:count] for n in range(len(_BAR))])
            rest, against = np.setdiff1d(order, given), grounds * (seed == _DRAWS)
            mended = core.mend(found, against=against, counterexamples=[test[n] for n in given])
            after = trials.scores(mended.model, images).argmax(axis=1) == labels
            title = f"BAR, {count} a class{', and twins' * bool(against)}"
            trials.note(title, mended, before[rest], after[rest])
            accuracies += [] if against else [after[rest].mean()]
        row = at_least(f"BAR with {count} counterexamples a class", fmean(accuracies), must, goal)
        yield replace(row, note=f"{before.mean():.1%} before")


def backgrounds(trials):
    """Only the advice is counted here."""
    for pair in planted.REPORTING_PAIRS[2:]:
        found, head, _, images, labels = bar_trial(trials, pair)
        against_backgrounds(trials, f"Real backgrounds of {pair}", found, head, images, labels)
    for pair in planted.REPORTING_PAIRS[:2]:
        place = trials.place()
        folder = planted.plant_backgrounds(place / "pictures", pair, _IN_FOLDER)
        mixed = planted.plant_backgrounds(place / "mixed", pair, 60, seed=1, telling=False)
        new = [path for path in mixed.sources if int(path.stem) >= _IN_FOLDER]
        labels, head = np.array([pair.index(p.parent.name) for p in new]), planted.fit_head(folder)
        found = core.find_shortcuts(folder.folder, head.model(place / "net.onnx"))
        images = list(map(planted.opened, new))
        against_backgrounds(trials, f"Planted backgrounds of {pair}", found, head, images, labels)
    return []


def _processor_seconds():
    own = psutil.Process()
    return sum(sum(each.cpu_times()[:4]) for each in (own, *own.children(recursive=True)))


def speed(trials):
    place, pair = trials.place(), ("Motorbikes", "airplanes")
    folder = planted.plant(place / "pictures", pair, "logo", count=500)
    few = replace(folder, sources=dict(list(folder.sources.items())[::12]))
    model = planted.fit_head(few, lures=_IN_FOLDER).model(place / "net.onnx")
    found = until_marks(folder.folder, model)
    session, image = planted.session(place / "net.onnx"), planted.opened(min(folder.boxes))
    feed = {session.get_inputs()[0].name: planted.network_input(image)}

    def one_pass():
        start = time.thread_time()
        for _ in range(30):
            session.run(None, feed)
        return (time.thread_time() - start) / 30

    logo = max(
        found, key=lambda each: (each.kind == "mark", len({*each.pictures} & {*folder.boxes}))
    )
    first, start = one_pass(), _processor_seconds()
    core.mend(found, against=[logo])
    passes = (_processor_seconds() - start) / fmean([first, one_pass()]) / len(found.samples)
    yield Row("Mending and judging 1,000 photos against a mark", passes, 3, 1, "passes")


def main(parts):
    with tempfile.TemporaryDirectory(prefix="hmax-mending-") as folder:
        os.environ["HMAX_EXPLORER_HOME"], trials = folder, Trials(Path(folder))
        every = {each.__name__: each for each in (marks, stock, bar, backgrounds, speed)}
        missed = [print_table(list(every[name](trials))) for name in parts or every]
    rows = []
    if trials.advice:
        wrong = sum(each in (("use", -1), ("keep_original", 1)) for each in trials.advice)
        better = [advice for advice, truth in trials.advice if truth == 1]
        note = f"“use” for {better.count('use')} of {len(better)} clearly better"
        rows.append(Row(f"Wrong advice in {len(trials.advice)} trials", wrong, 0, None, "", note))
        rows.append(Row("Exported scores against the app's", max(trials.errors), 1e-4, None, ""))
    return print_table(rows) or any(missed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
