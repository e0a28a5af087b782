from dataclasses import replace

import numpy as np
import pytest

from core import UsageError, find_held_out, measure_importance, performance, picture_evidence
from core.analysis.importance import evidence
from core.model.matching import by_folder, match_folders, without_overlap
from core.model.task import SplitEntry
from tests.imported import CHAIRS, DOG, coloured_grounds, many_class_model
from tests.tiny import tiny_model

TASK = tiny_model((*CHAIRS, DOG, "sky")).task()


def test_only_clear_names_match_unless_the_user_says():
    folders = ["chair", "Dalmatians", "sky", "Skies", "0"]
    assert match_folders(folders, TASK) == {"Dalmatians": (DOG,), "sky": ("sky",), "0": CHAIRS[:1]}
    corrected = match_folders(folders[:3], TASK, {"chair": ["rocking_chair", "0"], "sky": []})
    assert corrected == {"chair": CHAIRS[::-1], "Dalmatians": (DOG,)}
    assert not match_folders(["0"], replace(TASK, split=(SplitEntry("a", "sky", "", False),)))
    with pytest.raises(UsageError, match="choose from folding chair, rocking chair"):
        match_folders(folders, TASK, {"sky": ["chair"]})


def test_a_folder_has_its_best_class_score_and_all_their_probability():
    verdict = TASK.verdict(np.arange(20.0) / 20)
    matches = without_overlap({"things": (*CHAIRS, DOG), "sky": (DOG,)})
    merged = by_folder(verdict, matches)
    assert merged.scores == {
        "things": max(verdict.scores[name] for name in CHAIRS),
        "sky": verdict.scores[DOG],
        "sky (the model's class)": verdict.scores["sky"],
    }
    assert merged.probabilities["things"] == sum(verdict.probabilities[name] for name in CHAIRS)


def test_importance_is_of_the_classes_that_have_pictures(tmp_path):
    model = many_class_model(folder := coloured_grounds(tmp_path, 3))
    test = find_held_out(model, folder, matches={"chair": CHAIRS})
    assert test.classes == (CHAIRS[0], DOG)
    assert test.notes[1] == "Left out, for want of a class: sky."
    assert performance(test).accuracy == 1
    each = [abs(picture_evidence(model, s.path, label=s.label).bits) for s in test.samples]
    for _ in ("measured", "cached"):
        (found,) = measure_importance(model, [test])
        assert [part.name for part in found.classes] == [CHAIRS[0], DOG]
        assert found.bits == pytest.approx(np.mean(each, axis=0), abs=1e-6)


def test_many_classes_are_weighed_as_few_are(monkeypatch):
    model, image = tiny_model(list("abcdefghijklmnopqrstuvwxyz")), np.full((24, 36, 3), 0.7)
    quick = picture_evidence(model, image, label="k")
    monkeypatch.setattr(evidence, "_FEW_CLASSES", 99)
    plain = picture_evidence(model, image, label="k")
    assert abs(plain.bits).max() > 0.1
    assert quick.bits == pytest.approx(plain.bits, abs=1e-5)
    assert quick.errors == pytest.approx(plain.errors, abs=1e-5)


def test_synonyms_are_dropped_only_where_nothing_is_confused():
    names = ("mole, benign", "mole, malignant", DOG)
    task = tiny_model((*names, *map(str, range(30)))).task()
    assert [task.short_name(name) for name in names] == [*names[:2], "dalmatian"]
    assert TASK.short_name(DOG) == DOG
