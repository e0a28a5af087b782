import shutil
from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import spearmanr

from core.analysis.importance import measuring
from core.analysis.importance.ablation import ORDERS, performance, removal_curves, without_kernels
from core.analysis.importance.evidence import Estimate, Sharing
from core.analysis.importance.held_out import NoTestPicturesError, find_held_out
from core.analysis.importance.measuring import (
    measure_importance,
    picture_evidence,
    pictures_to_do,
    shared_seconds,
)
from core.base.errors import Cancelled, DatasetError, UsageError
from core.imaging.pictures import load_image
from core.model.draws import Draws
from core.scanning.labels import read_labels
from core.scanning.layouts import scan_dataset
from core.training.pipeline import add_task
from core.training.split import with_known_split
from tests.core.analysis.importance.small import width_labels


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("HMAX_EXPLORER_HOME", str(tmp_path / "home"))
    return tmp_path / "home" / "cache" / "importance" / "00"


def measure(model, test, **options):
    return measure_importance(model, [test], **options)[0]


def test_training_pictures_are_left_out_and_counted(model, held_out):
    assert (len(held_out.samples), held_out.trained_on) == (8, 8)
    assert not any(model.trained_on(digest) for digest in held_out.hashes)


@pytest.mark.parametrize("layer", ["s2", "s1"])
def test_a_task_is_the_mean_of_its_classes_over_correct_pictures(model, held_out, layer):
    wrong = replace(held_out.samples[0], label="upright")
    test, draws = replace(held_out, samples=(wrong, *held_out.samples[1:])), Draws(4)
    found = measure(model, test, layer=layer, draws=draws)
    sizes = {"level": [], "upright": []}
    for sample in held_out.samples[1:]:
        evidence = picture_evidence(model, load_image(sample.path, 32), layer=layer, draws=draws)
        sizes[sample.label].append(np.abs(evidence.bits))
    by_class = [np.mean(each, axis=0) for each in sizes.values()]
    assert [found.images, *(each.images for each in found.classes)] == [7, 3, 4]
    assert np.allclose([each.bits for each in found.classes], by_class, atol=1e-5)
    assert np.allclose(found.bits, np.mean(by_class, axis=0), atol=1e-5)
    spread = np.std(sizes["level"], axis=0, ddof=1) / np.sqrt(3)
    assert np.allclose(found.classes[0].picture_errors, spread, atol=1e-5)


@pytest.mark.parametrize("sigma", [1, 0.05])
def test_seeds_differ_by_about_the_stated_errors(model, held_out, sigma):
    runs = [measure(model, held_out, draws=Draws(100, sigma, seed)) for seed in range(16)]
    seen = np.std([run.bits for run in runs], axis=0, ddof=1)
    stated = np.sqrt(np.mean([run.errors**2 for run in runs], axis=0))
    assert 0.7 < np.median(seen / stated) < 1.4


def test_a_class_without_a_correct_picture_is_named(model, held_out):
    task = replace(model.task(), biases=np.array([100.0, 0]))
    with pytest.raises(DatasetError, match="picture of 'upright', and the model got all 4 wrong"):
        measure(model, replace(held_out, task=task))
    with pytest.raises(DatasetError, match=r"'upright', and there is none \(8 training pictures"):
        measure(model, held_out.select(np.arange(4)))


def test_a_foreign_folder_and_a_broken_picture(model, folder, tmp_path):
    with pytest.raises(NoTestPicturesError, match="'level', 'upright'"):
        find_held_out(model, tmp_path)
    shutil.copytree(folder, tmp_path / "copy")
    (tmp_path / "copy" / "level" / "broken.png").write_bytes(b"no")
    found = find_held_out(model, [tmp_path / "copy", folder])
    assert len(found.samples) == 8
    assert [failure.path[-10:] for failure in found.failures] == ["broken.png"]


def refuse(progress):
    raise Cancelled


def test_results_are_cached_and_damage_is_mended(model, held_out, own_cache):
    with pytest.raises(Cancelled):
        measure(model, held_out, progress=refuse)
    first, again = measure(model, held_out), measure(model, held_out, progress=refuse)
    assert np.array_equal(first.classes[1].errors, again.classes[1].errors)
    assert (again.images, again.classes[1].name) == (8, "upright")
    weaker = replace(held_out, task=replace(held_out.task, weights=held_out.task.weights / 2))
    for test, other in [
        (weaker, {}),
        (held_out, {"per_class": 2}),
        (held_out, {"draws": Draws(9)}),
    ]:
        with pytest.raises(Cancelled):
            measure(model, test, progress=refuse, **other)
    (entry,) = own_cache.iterdir()
    entry.write_bytes(entry.read_bytes()[:100])
    assert np.array_equal(measure(model, held_out).bits, first.bits)


def test_the_cache_has_a_version_and_a_limit(model, held_out, own_cache, monkeypatch):
    measure(model, held_out)
    monkeypatch.setattr(measuring, "MOST_BYTES", 2 * 4096)
    monkeypatch.setattr(measuring, "VERSION", 2)
    with pytest.raises(Cancelled):
        measure(model, held_out, progress=refuse)
    for seed in range(3):
        measure(model, held_out, draws=Draws(seed=seed))
    assert len(list(own_cache.iterdir())) == 2
    measure(model, held_out, draws=Draws(seed=2), progress=refuse)


def test_the_time_for_s1_is_told_beforehand(model, held_out):
    draws = Draws(3)
    assert shared_seconds(model, held_out.samples[0].path, "s1", draws) > 0
    assert pictures_to_do(model, [held_out], "s1", draws, per_class=1) == 2
    measure(model, held_out, layer="s1", draws=draws, per_class=1)
    assert pictures_to_do(model, [held_out], "s1", draws, per_class=1) == 0


def test_a_task_from_a_csv_keeps_the_split_and_shares_the_work(model, folder, held_out, tmp_path):
    dataset = read_labels(width_labels(folder, tmp_path / "w.csv"), folder).labels().dataset
    both = add_task(model, with_known_split(dataset, model), name="width").model
    widths = find_held_out(both, folder, "width")
    assert both.network is model.network
    assert set(widths.hashes) == set(held_out.hashes)
    assert {sample.label for sample in widths.samples} == {"narrow", "wide"}
    steps = []
    together = measure_importance(both, [held_out, widths], progress=steps.append)
    assert steps[-1].total == 8
    assert [each.name for each in together] == [model.task().name, "width"]


def test_other_pictures_get_a_split_of_their_own(model, folder):
    dataset = scan_dataset(folder)
    assert with_known_split(dataset, model.with_task(replace(model.task(), split=()))) is dataset


def estimate(*bits):
    return Estimate("task", 1, np.array(bits, float), np.zeros(len(bits)), np.zeros(len(bits)))


def test_the_grid_has_the_papers_colours():
    grid = Sharing(estimate(2, 0, 2, 0), estimate(0, 5, 5, 0)).grid(3)
    yellow, blue, white, black, nothing, _ = grid.reshape(-1, 4).tolist()
    assert (yellow, blue) == ([255, 199, 0, 255], [0, 56, 255, 255])
    assert (white, black, nothing) == ([255] * 4, [0, 0, 0, 255], [0] * 4)


def test_correlations():
    a, b = (3, 1, 1, 7, 9, 0), (2, 2, 5, 6, 6, 1)
    assert Sharing(estimate(*a), estimate(*b)).rank_correlation == pytest.approx(spearmanr(a, b)[0])
    assert Sharing(estimate(0, 0), estimate(1, 2)).correlation is None


def test_switching_off_takes_exactly_those_contributions_away(model, held_out):
    image = load_image(held_out.samples[0].path, 32)
    why, lesser = model.explain(image), without_kernels(model, {1, 5}).explain(image)
    assert lesser.score == pytest.approx(why.score - why.c2[[1, 5]].sum(), abs=1e-6)
    assert lesser.pixels.sum() == pytest.approx(lesser.score, abs=1e-4)
    with pytest.raises(UsageError, match="no kernel 30"):
        without_kernels(model, [30])


def test_the_curves_are_what_switching_off_gives(model, held_out):
    importance = measure(model, held_out)
    curves = removal_curves(held_out, importance)
    for order, ranking in zip(ORDERS, (importance.ranking, importance.ranking[::-1]), strict=False):
        for point, count in enumerate(curves.removed):
            wanted = performance(held_out, ranking[:count].tolist())
            assert curves.accuracy[order][point] == wanted.accuracy
            assert curves.margin[order][point] == pytest.approx(wanted.margin, abs=1e-6)
    most, least, random = (curves.at(0.1, order).margin for order in ORDERS)
    assert most < random < least
