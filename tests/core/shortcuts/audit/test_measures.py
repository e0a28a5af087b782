from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import distance_transform_edt, gaussian_filter

from core.data.datasets import Sample
from core.imaging.input_spec import InputSpec
from core.imaging.pictures import load_image, picture_from_array
from core.model.task import Verdict
from core.shortcuts.audit import wording
from core.shortcuts.audit.backgrounds import lift_background, paste
from core.shortcuts.audit.cases import (
    Audit,
    Case,
    Donors,
    Exchange,
    gap_interval,
    summarise,
    typical,
)
from core.shortcuts.audit.mending import Mending
from core.shortcuts.audit.regions import PackedMask, RegionEvidence, weigh, with_rim
from core.shortcuts.study import Tally
from explorer import bundled


def case(name, label="a", says="a", own=(), other=(), **more):
    rival = "b" if says == "a" else "a"
    exchanges = tuple(
        Exchange(f"{name} {side} {n}", side, margin, label if margin > 0 else "other")
        for side, margins in ((True, own), (False, other))
        for n, margin in enumerate(margins)
    )
    fields = {"family": name, "background_share": 0.5, "exchanges": exchanges} | more
    return Case(Sample(Path(name), name, label), name, Verdict(says, rival, {}, {}), **fields)


@given(st.integers(0, 1000))
def test_the_rim_is_every_pixel_within_eight_at_a_side_of_256(seed):
    for shape, rim in [((256, 256), 8), ((80, 115), 3)]:
        mask = np.random.default_rng(seed).random(shape) < 0.003
        mask[seed % 80, seed % 115] = True
        assert np.array_equal(with_rim(mask), distance_transform_edt(~mask) <= rim)


def test_a_packed_mask_comes_back_whole():
    mask = np.random.default_rng(0).random((13, 13)) < 0.5
    assert np.array_equal(PackedMask.of(mask).pixels, mask)


def test_evidence_supports_the_answer_whichever_class_is_red():
    model, image = bundled.load_model(), load_image(bundled.welcome_picture_path())
    mask = np.zeros((256, 256), bool)
    mask[60:200, 30:120] = True
    why = model.explain(image)
    found, swapped = weigh(why, mask), weigh(model.explain(image, classes=why.classes[::-1]), mask)
    assert found.object + found.rim + found.background == pytest.approx(abs(why.score), abs=1e-4)
    assert found.object == pytest.approx(np.sign(why.score) * why.pixels[mask].sum(), abs=1e-4)
    assert swapped.background == pytest.approx(found.background, abs=1e-4)


def test_the_rim_counts_for_the_object():
    assert RegionEvidence(0.2, 0.1, 0.31).flagged
    assert not RegionEvidence(0.2, 0.1, 0.29).flagged


def test_pasting_feathers_the_mask_by_one_pixel():
    image, ground = np.random.default_rng(0).random((2, 256, 256))
    mask = np.zeros((256, 256), bool)
    mask[:30, 20:40] = True
    weight = gaussian_filter(mask.astype(float), 1, mode="mirror")
    assert paste(image, mask, ground) == pytest.approx(
        weight * image + (1 - weight) * ground, abs=1e-5
    )


def test_nothing_of_a_donors_object_or_rim_is_left():
    pixels, mask = np.full((256, 256), 60, np.uint8), np.zeros((256, 256), bool)
    pixels[93:157, 100:150], mask[100:150, 100:150] = 255, True
    for spec in (InputSpec(256, 256), InputSpec(256, 256, 3)):
        lifted = lift_background(picture_from_array(pixels, "donor", spec), mask, spec)
        assert np.array_equal(lifted.image, np.full(spec.shape, 60))


RIGHT, WRONG, UNCLEAR = (1, 1.1, 0.9), (-1, -1.1, -0.9), (1, 1, -1)


@pytest.mark.parametrize(
    ("says", "own", "other", "outcome"),
    [
        ("a", RIGHT, WRONG, "background_driven"),
        ("a", RIGHT, RIGHT, "passes"),
        ("a", WRONG, RIGHT, "fragile"),
        ("a", RIGHT, UNCLEAR, "borderline"),
        ("a", UNCLEAR, WRONG, "borderline"),
        ("a", (-1, -1, 1), WRONG, "borderline"),
        ("b", RIGHT, RIGHT, "misled"),
        ("b", RIGHT, WRONG, "wrong"),
        ("a", RIGHT, (-1, -1), None),
        ("b", (), (), None),
    ],
)
def test_a_verdict_needs_clear_means(says, own, other, outcome):
    found = case("x", says=says, own=own, other=other, mask=PackedMask.of(np.ones((1, 1), bool)))
    assert found.outcome == outcome
    assert found.background_driven is (outcome and outcome == "background_driven")


def test_typical_exchanges_lie_at_the_quartiles():
    exchanges = case("x", own=(9, -9, 1, 2, 3, 4, 5, 6, 7)).exchanges
    assert [each.margin for each in typical(exchanges)] == [6, 4, 2]


def audit_of(*cases):
    masked = (replace(each, mask=PackedMask.of(np.ones((1, 1), bool))) for each in cases)
    return Audit(None, "", Path(), 0, tuple(masked))


def test_the_gap_counts_the_first_eight_donors_and_the_sentence_all_of_them():
    long = case("long", own=(1,) * 8, other=(1,) * 4 + (-1,) * 26)
    summary = summarise(audit_of(long, case("short", own=(1,) * 8, other=(1,) * 8)))
    assert (summary.other, summary.gap) == (Tally(12, 16), 0.25)
    assert wording.case_sentence(long) == (
        "Wrong on 26 of 30 b backgrounds, and on 0 of 8 a backgrounds."
    )


def test_advice_on_an_audit_weighs_untouched_pictures_and_exchanges_alike():
    def audit(answer, other):
        cases = (case(f"{c}{n}", c, answer(c), RIGHT, other(c)) for c in "ab" for n in range(8))
        return audit_of(*(replace(each, family=each.name) for each in cases))

    cheat, sound = audit(str, lambda _: WRONG), audit(str, lambda _: RIGHT)
    constant = audit(lambda _: "a", {"a": RIGHT, "b": WRONG}.get)
    pairs = ((cheat, sound), (sound, cheat), (cheat, constant))
    advice = [Mending(*pair, 0, 0).judgement.advice for pair in pairs]
    assert advice == ["use", "keep_original", "cannot_tell"]


@pytest.mark.parametrize(
    ("driven", "passing", "finding", "chance", "advice"),
    [
        (40, 0, "decides the model's answers", False, "Mend the model"),
        (10, 30, "sways", False, "Collect training pictures of “a” in surroundings"),
        (1, 39, "decides 1 answer, but no general reliance", True, "Collect"),
        (0, 4, "too few to rule it out", True, "Audit more pictures"),
        (0, 40, "shows no reliance", True, "Nothing needs doing"),
    ],
)
def test_the_finding_and_the_advice_follow_the_figures(driven, passing, finding, chance, advice):
    others = [WRONG] * driven + [RIGHT] * passing
    audit = audit_of(*(case(str(n), own=RIGHT, other=other) for n, other in enumerate(others)))
    assert finding in wording.finding(summarise(audit))
    assert ("could be chance" in wording.chance_sentence(summarise(audit))) is chance
    assert advice in " ".join(wording.advice(audit, None))


def test_donors_are_never_copies_crowded_or_from_the_other_side():
    picture = case("picture")
    unfit = [
        case("copy", family="picture"),
        case("crowded", background_share=0.24),
        case("trained", seen=True),
        case("rejected"),
        case("other class", label="b"),
    ]
    twins = [case("twin 1", family="twins"), case("twin 2", family="twins")]
    donors = Donors([picture, *unfit, *twins, case("fit")], 0, {"rejected"})
    assert sorted(donors.choose(picture, "a", 9)) in (["fit", "twin 1"], ["fit", "twin 2"])


def test_the_seed_decides_the_donors_and_the_order_of_files_does_not():
    cases = [case(str(n)) for n in range(30)]

    def chosen(among, seed):
        return Donors(among, seed, ()).choose(cases[0], "a", 3)

    assert chosen(cases, 1) == chosen(cases[::-1], 1) != chosen(cases, 2)


def test_the_interval_stays_open_where_all_agree():
    low, high = gap_interval([case(str(n), own=(1,) * 3, other=(-1,) * 3) for n in range(20)])
    assert 0.6 < low < 0.9
    assert high == 1


def test_the_interval_covers_the_true_gap_though_donors_differ():
    rng, covered = np.random.default_rng(0), 0
    for _ in range(100):
        misleads = rng.random(20) < 0.3  # Such a donor turns every answer: the true gap is 0.3.
        cases = []
        for n in range(40):
            own = case(str(n), own=(1, 1, 1))
            other = tuple(
                Exchange(f"donor {d}", False, 0.0, "b" if misleads[d] else "a")
                for d in rng.choice(20, 3, replace=False)
            )
            cases.append(replace(own, exchanges=own.exchanges + other))
        low, high = gap_interval(cases)
        covered += low <= 0.3 <= high
    assert covered >= 90
