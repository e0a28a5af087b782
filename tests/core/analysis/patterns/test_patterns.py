import numpy as np
import pytest

import core
from core.analysis.patterns.crops import against_rest, mosaic
from core.base.errors import DatasetError, UsageError
from core.data.datasets import Sample, interleaved
from core.model.maps import find_firing
from tests.core.analysis.patterns.marks import (
    ALSO_RED,
    BLUE,
    GREEN,
    RED,
    colour_model,
    stamped_pictures,
)
from tests.core.model.test_contract import FAMILIES, picture
from tests.tiny import scoring_model


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return stamped_pictures(tmp_path_factory.mktemp("marks"))


@pytest.fixture(scope="module")
def audit(folder):
    return core.run_audit(folder, colour_model(), masks=folder.parent / "masks")


def colour_of(crop):
    pixels = crop.pixels.astype(float)
    return (pixels - pixels.mean(axis=2, keepdims=True)).mean(axis=(0, 1)).argmax()


@pytest.mark.parametrize("family", ["hmax", "tiny", "onnx"])
def test_a_peak_is_where_the_feature_responds_most(family):
    run = FAMILIES[family]().explain(picture()).run
    for feature, peak in enumerate(run.peaks()):
        values = find_firing(run, feature).map.values
        assert values[tuple(peak)] == pytest.approx(values.max(), rel=1e-3)


def test_crops_show_what_excites_a_feature_with_their_classes(folder):
    atlas = core.make_atlas(colour_model(), folder)
    crops = atlas.crops(RED, 20)
    assert [crop.response for crop in crops] == sorted(atlas.features[:, RED])[::-1][:7]
    assert sorted(crop.sample.label for crop in crops) == ["plain", *["stamped"] * 6]
    for feature, colour in ((RED, 0), (GREEN, 1), (BLUE, 2)):
        assert {colour_of(crop) for crop in atlas.crops(feature)} == {colour}
    assert mosaic(crops[:4], 50).shape == (50, 50, 3)
    with pytest.raises(UsageError, match="no motif 20"):
        atlas.crops(20)


def test_an_atlas_deals_from_all_classes_and_passes_over_bad_files(folder):
    samples = [Sample(path, path.name, path.parent.name) for path in sorted(folder.glob("*/*"))]
    assert [each.label for each in interleaved(samples * 2, 3)] == ["plain", "stamped", "plain"]
    lost = Sample(folder / "gone.png", "gone.png", "plain")
    assert len(core.make_atlas(colour_model(), [lost, *samples], 5).pictures) == 4


def test_a_class_is_set_against_the_mean_of_the_others(folder):
    model = colour_model(("stamped", "plain", "third"))
    task, atlas = model.task(), core.make_atlas(model, folder)
    weights = task.weights[2] - (task.weights[0] + task.weights[1]) / 2
    assert against_rest(task, "third") == pytest.approx(weights)
    found = core.class_patterns(task, "third", atlas)
    assert [feature for feature, _ in found.speaking_for] == [BLUE, GREEN]
    assert [feature for feature, _ in found.speaking_against] == [RED, ALSO_RED]
    sway = weights[RED] * np.std(atlas.features[:, RED])
    assert found.speaking_against[0][1] == pytest.approx(sway)
    with pytest.raises(UsageError, match="no class 'cat'"):
        core.class_patterns(task, "cat")


def test_suspects_are_the_things_outside_the_object_each_once(audit):
    found = core.find_suspects(audit)
    red, green = found["stamped"]
    assert (red.features, green.features, found["plain"]) == ((RED, ALSO_RED), (GREEN,), ())
    assert set(red.pictures) == {"plain/0.png", *(f"stamped/{n}.png" for n in range(6))}
    assert set(green.pictures) == {f"stamped/{n}.png" for n in (1, 3, 5)}
    assert [{colour_of(crop) for crop in each.crops} for each in (red, green)] == [{0}, {1}]


def test_a_suspects_figures_are_those_of_the_explanations(audit):
    red, given = core.find_suspects(audit)["stamped"][0], {"stamped": [], "plain": []}
    without = core.without_kernels(audit.model, red.features)
    right = dict.fromkeys(given, 0)
    for case in audit.cases:
        outside = audit.model.explain(case.sample.path).evidence_in(~case.mask.pixels)
        given[case.sample.label].append(outside[list(red.features)].sum())
        right[case.sample.label] += without.predict(case.sample.path).label == case.sample.label
    assert red.evidence == pytest.approx(np.mean(given["stamped"]) - np.mean(given["plain"]), 1e-4)
    assert red.outside == pytest.approx(1, abs=1e-4)
    assert [each.count for each in red.right] == [6, right["stamped"]] == [6, 0]
    assert [each.count for each in red.others_right] == [5, right["plain"]] == [5, 6]


def test_suspects_need_masks_of_two_classes_and_a_way_back(folder, audit):
    with pytest.raises(DatasetError, match="two classes with masks"):
        core.find_suspects(audit, seen=True)
    with pytest.raises(UsageError, match="no patterns to suspect"):
        core.find_suspects(core.Audit(scoring_model(), "tiny", folder, 0, audit.masks, ()))
