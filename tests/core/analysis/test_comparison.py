from dataclasses import replace

import pytest
from scipy.stats import binomtest

import core
from core.analysis.comparison import ComparedPicture, ModelComparison, compare_models
from core.data.label_edits import LabelEdit
from tests.drawn import drawn_folder, small_model


def contrary(model):
    return model.with_task(replace(model.task(), weights=-model.task().weights))


def test_only_pictures_that_neither_learned_from_are_compared():
    good, bad = small_model(), contrary(small_model())
    first, *held_out = (entry for entry in good.task().split if entry.held_out)
    split = tuple(replace(e, held_out=False) if e == first else e for e in bad.task().split)
    bad = bad.with_task(replace(bad.task(), split=split))
    found = compare_models(bad, good, drawn_folder())
    assert [each.sample.name for each in found.mended] == [entry.name for entry in held_out]
    assert (found.accuracies, found.broken, found.edits_sentence()) == ((0, 1), [], "")
    assert found.chance_sentence() == "The difference could be chance (p = 0.25)."
    assert len(compare_models(good, bad, core.scan_dataset(drawn_folder())).broken) == 3


def test_both_are_judged_by_the_edited_labels_and_it_is_said():
    good = small_model()
    first, second, *_ = held_out = [entry for entry in good.task().split if entry.held_out]
    edits = {first.content_hash: LabelEdit("rings"), second.content_hash: LabelEdit(None)}
    found = compare_models(good, contrary(good), drawn_folder(), edits=edits)
    assert [(each.sample.name, each.edited) for each in found.mended] == [(first.name, True)]
    assert "1 picture relabelled and 1 excluded" in found.edits_sentence()
    assert "unedited: 0 mended, 2 broken" in found.edits_sentence()

    split = tuple(replace(e, label="rings") if e == first else e for e in good.task().split)
    retrained = good.with_task(replace(good.task(), split=split))
    found = compare_models(good, retrained, drawn_folder())
    assert found.accuracies == (0.75, 0.75)
    assert "1 picture relabelled" in found.edits_sentence()

    nothing = {entry.content_hash: LabelEdit(None) for entry in held_out}
    with pytest.raises(core.DatasetError, match="neither was trained on"):
        compare_models(good, good, drawn_folder(), edits=nothing)


@pytest.mark.parametrize(("mended", "broken"), [(5, 0), (6, 0), (3, 3), (4, 15), (900, 800)])
def test_chance_is_the_exact_sign_test(mended, broken):
    rights = [(False, True)] * mended + [(True, False)] * broken + [(True, True)] * 9
    found = ModelComparison(tuple(ComparedPicture(None, ("", ""), r, False) for r in rights), 0, ())
    expected = binomtest(mended, mended + broken).pvalue
    assert found.p_value == pytest.approx(expected)
    assert found.could_be_chance == (expected > 0.05)
