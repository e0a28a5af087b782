import base64
import io
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import core
from core.analysis.comparison import compare_models
from tests.core.shortcuts.audit.planted import colour_shortcut
from tests.drawn import draw, drawn_folder, small_model, small_options
from tests.tiny import scoring_model, tiny_model

MANY = [f"class {number}" for number in range(1000)]


@pytest.mark.parametrize(
    ("make", "mapped"), [(small_model, True), (lambda: scoring_model(classes=MANY), False)]
)
def test_an_explanation_is_a_line_and_a_picture(make, mapped):
    model = make()
    why = model.explain(draw("rings", 70))
    assert max(len(repr(each)) for each in (model, why, why.task, why.verdict)) < 120
    assert why.label in repr(why)
    assert len(repr(small_model().network)) < 120
    png = base64.b64decode(why._repr_mimebundle_()["image/png"])
    pixels = np.asarray(Image.open(io.BytesIO(png)).convert("RGB"), int)
    assert (np.ptp(pixels, axis=2) > 60).any() == mapped


def test_results_are_a_line_and_a_table_in_which_names_stay_text(tmp_path):
    model = colour_shortcut(tmp_path, tiny_model(), count=4)
    audit = core.run_audit(tmp_path / "pictures", model, masks=tmp_path / "masks")
    result = core.train(drawn_folder(), options=small_options())
    compared = compare_models(result.model, small_model(), drawn_folder())
    named = model.with_tasks([replace(model.task(), name="<i>x")])
    for value, words in (
        (audit, "chair/1.png"),
        (result, "True class"),
        (compared, "0 mended"),
        (named, "&lt;i&gt;x"),
    ):
        assert len(repr(value)) < 120
        assert words in value._repr_mimebundle_()["text/html"]
