from types import SimpleNamespace

from core.base.progress import ignore_progress
from core.reproduce import erasure, seeds, shortcuts
from core.reproduce.experiment import Laboratory, held_out
from core.shortcuts.study import Tally
from explorer import bundled
from tests.core.families.hmax.cases import random_model


def test_maps_of_held_out_photos_beat_a_random_one(caltech):
    model = bundled.load_model()
    photos = held_out(caltech, model)
    assert photos.counts == {"chair": 30, "dalmatian": 30}
    rows = erasure.rows_for(photos.samples[::15], model, ignore_progress)
    found = {row.measure: row.value for row in rows}
    for rule in ("paper", "sharp"):
        for measure in ("Agreement with erasure", "Deletion"):
            assert found[f"{measure}, {rule} rule"] > found[f"{measure}, random map"] + 0.2
    assert found["Prediction, decisive rule"] > found["Prediction, random map"] + 0.4
    assert found["Slope, sharp rule"] < 0.5 < found["Slope, decisive rule"] < 2
    assert 0.5 < found["Slope, measured map"] < 2


def test_the_audit_tells_a_planted_shortcut_from_the_control(caltech, monkeypatch):
    monkeypatch.setattr(shortcuts, "_PER_CLASS", 12)
    monkeypatch.setattr(shortcuts, "PAIRS", shortcuts.PAIRS[:1])
    rows = shortcuts.rows(Laboratory(caltech, random_model(kernels=100)))
    found = {row.measure: row.value for row in rows}
    assert found["Planted: gap"] >= 0.8
    assert abs(found["Control: gap"]) < 0.3
    assert abs(found["Planted, after mending: gap"]) < 0.3


def test_a_verdict_survives_unless_another_seed_clearly_contradicts_it():
    driven, close, passes = "background_driven", "borderline", "passes"
    by_picture = {
        "a": (driven, driven, close),
        "b": (driven, close, passes),
        "c": (close, passes, passes),
    }
    audits = []
    for outcomes in zip(*by_picture.values(), strict=True):
        cases = {
            n: SimpleNamespace(name=n, outcome=o) for n, o in zip("abc", outcomes, strict=True)
        }
        audits.append(SimpleNamespace(cases=cases.values(), case=cases.get))
    assert seeds.survivors(audits) == Tally(2, 3)
