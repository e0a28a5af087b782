import numpy as np
import pytest

from core.shortcuts.judgement import Trial, gain, judge


def trials(kind, mended=0, broken=0, right=0, wrong=0):
    pairs = [(0, 1)] * mended + [(1, 0)] * broken + [(1, 1)] * right + [(0, 0)] * wrong
    return [Trial(kind, (kind, n), *pair) for n, pair in enumerate(pairs)]


USUAL = trials("untouched", broken=4, right=96)
TWINS = trials("twins", mended=45, right=50, wrong=5)


def test_a_fall_on_pictures_that_reward_the_cheat_is_a_cost_and_no_veto():
    assert judge(USUAL + TWINS).sentence == (
        "Use the mended model: right answers go from 50% to 95% on 100 edited pictures, and from "
        "100% to 96% on 100 untouched pictures, a cost of 4 points; the gain was seen only on "
        "edited pictures."
    )


@pytest.mark.parametrize(
    ("evidence", "options", "advice"),
    [
        ([], {}, "cannot_tell"),
        (trials("untouched", right=4), {}, "cannot_tell"),
        (USUAL + trials("twins", mended=6, right=94), {}, "cannot_tell"),
        (trials("untouched", broken=20, right=80) + trials("twins", right=99), {}, "keep_original"),
        (trials("untouched", broken=20, right=80), {"seen": True}, "cannot_tell"),
        (USUAL + TWINS + trials("exceptions", 1, 14, 20), {}, "keep_original"),
        (USUAL + TWINS + trials("exceptions", 2, 3, 20), {}, "cannot_tell"),
        (USUAL + trials("exceptions", 18, 2, 30, 10), {}, "use"),
        (USUAL + trials("exceptions", mended=10, wrong=10), {}, "cannot_tell"),
        (USUAL + trials("exceptions", mended=19, wrong=1), {}, "use"),
        (USUAL + trials("twins", 28, 0, 62, 10), {"backgrounds": True}, "cannot_tell"),
        (USUAL + trials("twins", 70, 0, 10, 20), {"backgrounds": True}, "use"),
        (USUAL + TWINS, {"backgrounds": True}, "use"),
    ],
)
def test_advice_is_given_only_where_the_evidence_is_clear(evidence, options, advice):
    judgement = judge(evidence, **options)
    assert judgement.advice == advice
    assert judgement.sentence.startswith(judgement.headline)


def test_copies_of_one_picture_are_one_piece_of_evidence():
    copies = [each._replace(group=each.before) for each in trials("twins", mended=9, right=9)]
    assert gain(copies)[1] > 2 * gain(trials("twins", mended=9, right=9))[1]


def test_equally_good_models_are_seldom_told_apart():
    rng, told = np.random.default_rng(0), 0
    for _ in range(300):
        answers = rng.random((40, 2)) < 0.7
        evidence = [Trial(k, n, *map(float, a)) for n, a in enumerate(answers) for k in KINDS]
        told += judge(evidence).advice != "cannot_tell"
    assert 0 < told <= 300 * 0.07


KINDS = ("untouched", "twins")
