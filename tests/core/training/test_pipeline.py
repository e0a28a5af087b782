import shutil

import numpy as np
import pytest
from PIL import Image

import core
from core.base.files import content_hash
from core.training.classifier import SvmProblem, fit_temperature
from tests.drawn import draw, drawn_folder, small_model, small_options, write_folder


def sides(result):
    return {entry.name: entry.held_out for entry in result.task.split}


@pytest.mark.parametrize(("classes", "bias"), [(2, False), (2, True), (3, False), (3, True)])
def test_a_model_knows_new_drawings(classes, bias):
    model = small_model(classes, bias)
    assert model.task().has_bias == bias
    for label in model.task().classes:
        image = core.picture_from_array(np.asarray(draw(label, 100)), "new", 64).image
        verdict = model.predict(image)
        assert verdict.label == label
        assert sum(verdict.probabilities.values()) == pytest.approx(1)


def test_the_first_class_named_is_the_positive_one():
    model = core.train(drawn_folder(), ["rings", "bars"], small_options()).model
    assert model.score(core.load_image(drawn_folder() / "rings/00.png", 64)) > 0


def test_the_same_seed_gives_the_same_file_and_another_does_not(tmp_path):
    for name, seed in (("a", 0), ("b", 0), ("c", 1)):
        core.train(drawn_folder(), options=small_options(seed=seed)).model.save(tmp_path / name)
    assert content_hash(tmp_path / "a") == content_hash(tmp_path / "b")
    assert content_hash(tmp_path / "a") != content_hash(tmp_path / "c")


def test_each_kernel_matches_a_training_picture_where_its_origin_says():
    model = small_model()
    for kernel, origin in enumerate(model.feature_origins):
        picture = core.open_picture(drawn_folder() / origin.name, 64)
        node = core.Node("s2", (kernel, origin.scale, origin.row, origin.column))
        assert model.explain(picture.image).value(node) == pytest.approx(1, abs=1e-4)
        assert origin.content_hash == picture.content_hash
        assert origin.name.startswith(origin.label)
        assert model.task().trained_on(origin.content_hash)


@pytest.mark.parametrize("seed", range(3))
def test_copies_stay_on_one_side(tmp_path, seed):
    write_folder(tmp_path, {"bars": 4, "rings": 4})
    for number in range(4):
        draw("rings", number).save(tmp_path / f"rings/copy{number}.jpg", quality=95)
    result = core.train(tmp_path, options=small_options(seed=seed, held_out=0.5))
    held = sides(result)
    assert all(held[f"rings/{n:02}.png"] == held[f"rings/copy{n}.jpg"] for n in range(4))
    assert held.keys() > {name for name in held if held[name]} > set()


def test_train_and_test_folders_are_the_split_unless_a_copy_leaks(tmp_path):
    write_folder(tmp_path / "train", {"bars": 3, "rings": 3})
    write_folder(tmp_path / "test", {"bars": 2, "rings": 2}, first_seed=50)
    shutil.copy(tmp_path / "train/bars/00.png", tmp_path / "test/bars/leak.png")
    held = sides(core.train(tmp_path, options=small_options()))
    assert not held.pop("test/bars/leak.png")
    assert held == {name: name.startswith("test/") for name in held}


def test_a_small_class_is_not_given_up(tmp_path):
    write_folder(tmp_path, {"bars": 24, "rings": 6})
    result = core.train(tmp_path, options=small_options(held_out=0.5))
    assert result.training_counts == {"bars": 12, "rings": 3}
    assert result.chance == 0.8
    assert result.confusion.sum(axis=1).tolist() == [12, 3]
    assert result.balanced_accuracy > 0.8


def test_an_added_task_shares_the_kernels_and_never_tests_on_their_sources():
    model, options = small_model(), small_options(held_out=0.5, seed=3)
    result = core.add_task(model, drawn_folder(3), ["slants", "rings"], "more", options)
    assert result.model.network is model.network
    assert [task.name for task in result.model.tasks] == ["bars against rings", "more"]
    assert not any(sides(result).get(origin.name) for origin in model.feature_origins)
    with pytest.raises(core.UsageError, match="already has"):
        core.add_task(model, drawn_folder())


def test_too_few_or_blank_pictures_say_what_is_needed(tmp_path):
    with pytest.raises(core.DatasetError, match="'bars': 8, where at least 9"):
        core.train(drawn_folder(), options=small_options(per_class=9))
    for number in range(6):
        (tmp_path / "ab"[number % 2]).mkdir(exist_ok=True)
        Image.new("L", (9, 9), 40 * number).save(tmp_path / "ab"[number % 2] / f"{number}.png")
    with pytest.raises(core.UsageError, match="blank"):
        core.train(tmp_path, options=small_options())


def test_progress_can_cancel():
    def cancel(progress):
        if progress.stage == "Imprinting":
            raise core.Cancelled

    with pytest.raises(core.Cancelled):
        core.train(drawn_folder(), options=small_options(), progress=cancel)


def test_evaluation_tells_real_classes_from_one_class_under_two_names(tmp_path):
    real = core.evaluate(drawn_folder(), options=small_options(per_class=4), splits=3)
    assert len(real.accuracies) == 3
    assert real.accuracy_mean > 0.9
    for name, first in (("a", 0), ("b", 50)):
        (write_folder(tmp_path, {"rings": 20}, first) / "rings").rename(tmp_path / name)
    null = core.evaluate(tmp_path, options=small_options(per_class=10), splits=6)
    assert 0.3 < null.accuracy_mean < 0.7


def test_the_temperature_recovers_the_true_one():
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(5000, 3))
    targets = (scores / 0.5 + rng.gumbel(size=scores.shape)).argmax(axis=1)
    assert fit_temperature(scores, targets) == pytest.approx(0.5, rel=0.1)


def test_separable_classes_get_platts_probability_not_certainty():
    features = np.repeat(np.eye(2), 10, axis=0)
    task = SvmProblem.of("ab", features, "a" * 10 + "b" * 10).task("t")
    assert task.verdict(features[0]).probability == pytest.approx(11 / 12, abs=0.01)


def test_choosing_the_red_class_changes_nothing_but_the_sign():
    one, other = (
        core.train(drawn_folder(), order, small_options())
        for order in (["bars", "rings"], ["rings", "bars"])
    )
    assert sides(one) == sides(other)
    assert one.model.network.fingerprint == other.model.network.fingerprint
    np.testing.assert_allclose(one.task.weights[0], other.task.weights[1], atol=1e-3)
