from dataclasses import dataclass, replace

import numpy as np
import pytest
from PIL import Image
from scipy.optimize import minimize

import core
from core.base.progress import ignore_progress
from core.model.task import SplitEntry, Task
from core.shortcuts.calls import Call, save_call
from core.shortcuts.counterexamples import suggest_counterexamples
from core.shortcuts.examples import read_pictures
from core.shortcuts.findings import Experiment, Finding, Shortcuts
from core.shortcuts.intervention import Intervention, Photo, Twins
from core.shortcuts.refitting import Example, Recipe, mended_task, refit
from core.shortcuts.study import Tally
from core.training.classifier import SvmProblem
from tests.tiny import tiny_model

CLASSES, RED = ("light", "dark"), (255, 0, 0)


@dataclass(frozen=True)
class Stripe(Intervention):
    kind, name = "mark", "A stripe"

    def place(self, photo):
        return core.Region(0, 0, 1, 1 / 3) if tuple(photo.rgb[0, 0]) == RED else None

    def twins(self, photo, rng):
        twin, added = photo.rgb.copy(), not self.place(photo)
        twin[:20] = RED if added else twin[-20:]
        return Twins(twin, photo.rgb, added)


def write(folder, count, striped, seed=0):
    rng = np.random.default_rng(seed)
    for label, grey in zip(CLASSES, (150, 110), strict=True):
        (folder / label).mkdir(parents=True)
        for number in range(count):
            blotches = rng.permuted(np.tile(np.linspace(-70, 70, 8), (6, 1)), axis=1)
            pixels = np.uint8(grey + np.kron(blotches[..., None], np.ones((10, 10, 3))))
            if striped(label, number):
                pixels[:20] = RED
            Image.fromarray(pixels).save(folder / label / f"{number}.png")
    return core.scan_dataset(folder, CLASSES).samples


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    """A model that goes by the stripe, and was trained on the even pictures."""
    folder, model = tmp_path_factory.mktemp("striped"), tiny_model(CLASSES)
    samples = write(folder, 24, lambda label, number: label == "light" and number != 1)
    split = [
        SplitEntry(s.name, s.label, core.open_picture(s.path).content_hash, n % 2 == 1)
        for n, s in enumerate(samples)
    ]
    features = np.array([model.features(each.path) for each in samples[::2]])
    task = SvmProblem.of(CLASSES, features, [each.label for each in samples[::2]], bias=True).task(
        "tiny"
    )
    showing = tuple(each for each in samples if Stripe().place(Photo.open(each)))
    counts = {"light": Tally(23, 24), "dark": Tally(0, 24)}
    finding = Finding("m1", "light", Stripe(), showing, counts, (), Experiment("relied_on"))
    finding = replace(finding, anchors={"a": (0, 0, 1, 1)})
    model = model.with_task(replace(task, split=tuple(split)))
    return Shortcuts(model, "tiny", folder, 0, samples, (finding,), complete=True)


def accuracy(model, samples):
    return np.mean([model.predict(each.path).label == each.label for each in samples])


def reversed_pattern(folder, count, seed):
    return write(folder, count, lambda label, _: label == "dark", seed)


def test_only_what_should_not_matter_is_mended_away(found, tmp_path):
    for decision in (None, "part_of_object"):
        save_call(found.findings[0], Call(decision))
        with pytest.raises(core.UsageError, match="nothing to mend against"):
            core.mend(found)
    save_call(found.findings[0], Call("should_not_matter"))
    mended, new = core.mend(found), reversed_pattern(tmp_path, 10, 1)
    assert accuracy(found.model, new) <= 0.5 < 0.95 <= accuracy(mended.model, new)
    judgement, task = mended.judgement, mended.model.task()
    assert (judgement.advice, judgement.untouched.count, mended.collect) == ("use", 24, ())
    assert (task.split, task.held_out_accuracy) == (found.task.split, judgement.untouched.after)


def test_counterexamples_mend_alone_and_never_count_as_unseen_again(found, tmp_path):
    given = reversed_pattern(tmp_path / "given", 8, 2)
    (tmp_path / "given" / "sky").mkdir()
    Image.new("RGB", (9, 9)).save(tmp_path / "given" / "sky" / "0.png")
    mended = core.mend(found, against=[], counterexamples=tmp_path / "given")
    assert accuracy(mended.model, reversed_pattern(tmp_path / "new", 10, 1)) > 0.9
    assert (mended.judgement.advice, mended.judgement.exceptions.count) == ("use", 16)
    assert [each.reason for each in mended.failures] == ["the model knows no class 'sky'"]
    mended.model.save(tmp_path / "mended.hmax")
    assert core.Model.load(tmp_path / "mended.hmax").trained_on(core.open_picture(given[0].path))


def test_the_folders_own_exception_is_suggested_and_is_no_evidence_alone(found):
    (picked,) = suggest_counterexamples(found, found.findings)
    mended = core.mend(found, against=[], counterexamples=[picked])
    assert (picked.name, mended.judgement.advice) == ("light/1.png", "cannot_tell")
    assert (mended.judgement.exceptions, mended.judgement.untouched.count) == (None, 24)
    assert not mended.model.task().split[1].held_out
    assert mended.collect[0].startswith("Collect more counterexamples")


def test_a_task_with_further_classes_keeps_them_and_its_options(found):
    task = found.task
    weights, biases = np.vstack([task.weights, 0 * task.weights]), [*task.biases, -9, -9]
    wide = Task("tiny", (*CLASSES, "x", "y"), weights, biases, 0.5, mirrored=True)
    mended = core.mend(replace(found, model=found.model.with_task(wide)), against="m1")
    new = mended.model.task()
    assert (new.classes, new.temperature, new.mirrored) == (wide.classes, 0.5, True)
    assert "2 had no picture" in mended.method
    assert mended.judgement.twins.after > mended.judgement.twins.before + 0.5


def random_examples(rng, count, width):
    plain = [Example(rng.random(width) + n % 2, "ab"[n % 2], n) for n in range(count)]
    steps = 1 + 0.1 * rng.normal(size=(count, width))
    steps[:, ::2] = 0
    return plain, [
        replace(each, features=each.features + step, source=each)
        for each, step in zip(plain, steps, strict=True)
    ]


@pytest.mark.parametrize("width", [4, 30])
def test_projection_minimises_its_loss(width):
    rng = np.random.default_rng(0)
    plain, twins = random_examples(rng, 6, width)
    task = Task("t", ("a", "b"), rng.normal(size=(2, width)), np.zeros(2), 2.0)
    means = {c: np.mean([e.features for e in plain + twins if e.label == c], 0) for c in "ab"}
    spread = [each.features - means[each.label] for each in plain]
    steps = [each.features - each.source.features for each in twins]

    def loss(weights):
        moved = weights - task.weights[0]
        total = sum((moved @ x) ** 2 + 5 * (x @ x) * (moved @ moved) / (width + 1) for x in spread)
        total += sum(2 * (weights @ x) ** 2 for x in steps)
        total = total / 6 + sum((moved @ x) ** 2 for x in means.values()) / 2
        return total + 6 * (weights @ np.mean(steps, axis=0)) ** 2

    mended = mended_task(Recipe(2, 5), task, {}, plain + twins)
    assert np.allclose(mended.weights[0], minimize(loss, task.weights[0]).x, atol=1e-3)
    assert not mended.has_bias


def test_cross_validation_cannot_learn_labels_that_are_noise():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(60, 200))
    examples = [Example(rows[n], "ab"[n % 2], n, True) for n in range(60) for _ in "xy"]
    task = Task("t", ("a", "b"), np.zeros((2, 200)), np.zeros(2), 1.0)
    mended, _, right = refit(task, {}, examples, True, 0, ignore_progress)
    assert (mended.class_scores(rows).argmax(axis=1) == np.arange(60) % 2).all()
    assert right.mean() < 0.7
    assert mended.verdict(rng.normal(size=200)).undecided


def test_classes_that_share_a_folder_stay_apart():
    rng = np.random.default_rng(0)
    plain = [replace(each, exception=True) for each in random_examples(rng, 20, 4)[0]]
    task = Task("t", ("pug", "beagle", "cat"), rng.normal(size=(3, 4)), np.zeros(3), 1.0)
    mended = refit(task, {"a": ("pug", "beagle"), "b": ("cat",)}, plain, True, 0, ignore_progress)
    assert np.allclose(*(each.difference(("pug", "beagle"))[0] for each in (task, mended.task)))


def test_a_large_folder_is_sampled(found, monkeypatch):
    monkeypatch.setattr("core.shortcuts.examples._PICTURES", 40)
    monkeypatch.setattr("core.shortcuts.examples._LEAST_OF_A_CLASS", 1)
    mended = core.mend(replace(found, model=imported(found)), against="m1")
    assert (mended.judgement.advice, mended.judgement.untouched.count) == ("use", 40)


def imported(found):
    return found.model.with_task(replace(found.task, split=()))


def test_a_task_that_learned_from_mirror_images_does_so_again(found):
    mirrored = replace(found, model=found.model.with_task(replace(found.task, mirrored=True)))
    for each in read_pictures(mirrored, [], ignore_progress)[0][:2]:
        image = core.load_image(each.sample.path, found.model.network.input)
        wanted = [found.model.features(image[:, ::-1])] * each.seen
        assert len(each.mirror) == len(wanted)
        assert np.allclose([example.features for example in each.mirror], wanted)


def test_independent_labels_stay_so_and_are_only_projected(found):
    task = replace(found.task, split=(), multi_label=True)
    several = replace(found, model=found.model.with_task(task))
    mended = core.mend(several, against="m1")
    assert mended.model.task().multi_label
    assert "made blind" in mended.method
    assert mended.judgement.twins.after > mended.judgement.twins.before
    with pytest.raises(core.UsageError, match="multi-label"):
        core.mend(several, against=[], counterexamples=found.samples[:2])
