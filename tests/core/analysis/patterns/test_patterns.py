import numpy as np
import pytest

import core
from core.analysis.patterns.crops import against_rest, mosaic
from core.base.errors import UsageError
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


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return stamped_pictures(tmp_path_factory.mktemp("marks"))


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
