"""Tasks whose classes are each present or absent by themselves."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import core
from core.imaging.resizing import Resizing
from core.model.model import model_digest
from core.model.task import verdict_sentence, verdict_word
from tests.tiny import tiny_model

TASK = core.Task("tags", ("boat", "not boat", "dusk"), np.eye(3), np.zeros(3), 1, multi_label=True)


def test_each_label_keeps_its_own_probability():
    verdict = TASK.verdict(np.log([9, 1 / 9, 3]))
    assert list(verdict.probabilities.values()) == pytest.approx([0.9, 0.1, 0.75])
    assert verdict_sentence(verdict) == "The model finds boat (90%), dusk (75%)."
    assert (verdict.says("dusk"), verdict.undecided) == (True, False)
    assert verdict.about("dusk").label == "dusk"
    assert verdict.score(TASK.pair(verdict)) == pytest.approx(np.log(9))  # Not against a namesake.


def test_the_likeliest_label_is_no_answer_if_it_is_absent():
    features = np.log([1 / 9, 1 / 9, 1 / 3])
    verdict = TASK.verdict(features)
    assert (verdict_word(verdict), verdict.about("dusk").label) == ("no label", "not dusk")
    assert "none of its labels. The likeliest is dusk (25%)" in verdict_sentence(verdict)
    alone = TASK.about("dusk").verdict(features)
    assert alone.probabilities == pytest.approx(verdict.about("dusk").probabilities)


def test_a_label_is_explained_against_its_absence():
    plain = tiny_model(("a", "b", "c"))
    model = plain.with_task(replace(plain.task(), multi_label=True))
    image = np.random.default_rng(0).random(model.network.input.shape, np.float32)
    why = model.explain(image, classes=["b"])
    assert (why.classes, why.score) == (("b", "not b"), why.verdict.scores["b"])
    assert why.totals["pixels"] == pytest.approx(why.score - why.bias - why.elsewhere, abs=1e-4)
    assert model.explain(image).classes == (why.label, f"not {why.label}")
    assert model_digest(model) != model_digest(plain)
    with pytest.raises(core.UsageError, match="no class 'd'"):
        model.explain(image, classes=["d"])


def test_a_stored_model_keeps_its_labels_apart_and_its_resizing():
    model = core.Model.load(Path(__file__).parents[2] / "samples/model-v3-onnx-multi-label.hmax")
    verdict = model.predict(np.full((30, 30, 3), (60, 40, 0), np.uint8))
    assert list(verdict.probabilities.values()) == pytest.approx([0.8808, 0.7311, 0.5], abs=1e-4)
    assert model.network.input.resizing == Resizing("bicubic")
    assert model.network.fingerprint.startswith("4996e3a0a5add5f6")
