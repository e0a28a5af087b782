import numpy as np
import pytest
from PIL import Image
from sklearn.base import clone
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

import core
from core.model.sklearn_adapter import NetworkFeatures
from tests.drawn import draw, drawn_folder, small_model
from tests.tiny import tiny_model


def test_a_pipeline_cross_validates():
    labels = ["bars", "rings"] * 6
    pictures = [draw(label, 50 + number) for number, label in enumerate(labels)]
    pipeline = make_pipeline(NetworkFeatures(small_model()), LinearSVC(C=100))
    assert cross_val_score(pipeline, pictures, labels, cv=3, error_score="raise").mean() > 0.9
    assert clone(pipeline)[0].model is small_model()


def test_every_form_of_picture_gives_the_models_features():
    model, paths = tiny_model(), sorted((drawn_folder() / "bars").iterdir())[:2]
    step, expected = NetworkFeatures(model), np.array([model.features(path) for path in paths])
    pixels = np.array([np.asarray(Image.open(path)) for path in paths])
    for given in (paths, np.array([[str(path)] for path in paths]), pixels):
        assert step.transform(given) == pytest.approx(expected, abs=1e-5)
    assert len(step.get_feature_names_out()) == expected.shape[1]
    with pytest.raises(core.UsageError, match="list of pictures"):
        step.transform(paths[0])
