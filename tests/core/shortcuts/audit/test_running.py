import shutil
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from core.base.errors import Cancelled, DatasetError, MaskError, UsageError
from core.base.progress import ignore_progress
from core.data.notebook import Notebook
from core.imaging.outline import Outline
from core.imaging.pictures import load_image
from core.shortcuts.audit import wording
from core.shortcuts.audit.backgrounds import paste
from core.shortcuts.audit.cases import summarise
from core.shortcuts.audit.exchanges import revised
from core.shortcuts.audit.running import reject_donors, run_audit, with_outline
from tests.core.shortcuts.audit.planted import colour_shortcut, copy_some, demo, demo_audit
from tests.tiny import tiny_model


def steps(stage, work):
    """How many steps of a stage `work(progress)` takes, and its result."""
    totals = [0]
    result = work(lambda step: step.stage == stage and totals.append(step.total))
    return totals[-1], result


def test_the_planted_shortcut_is_found_and_proven():
    summary = summarise(demo_audit())
    assert summary.pictures == 24
    assert summary.driven.count >= 22
    assert summary.interval[0] < summary.gap <= summary.interval[1]
    assert summary.gap >= 0.8
    swings = [case.swing for case in demo_audit().ranked() if case.background_driven]
    assert swings == sorted(swings, reverse=True)


def test_training_pictures_are_kept_apart():
    audit = demo_audit()
    for case in audit.cases:
        side = case.name.split("/")[0]
        assert case.seen == (side == "train")
        assert {each.donor.split("/")[0] for each in case.exchanges} == {side}
        assert min(len(case.side(True)), len(case.side(False))) >= 8
        assert case.name not in {each.donor for each in case.exchanges}


def test_an_exchange_is_the_models_score_of_the_pasted_picture():
    audit = demo_audit()
    case = next(each for each in audit.cases if each.sample.label == "dalmatian")
    for exchange in case.exchanges[::7]:
        ground = audit.backgrounds[exchange.donor]
        image = paste(load_image(case.sample.path), case.mask.pixels, ground.image / 255)
        assert exchange.margin == pytest.approx(-audit.model.score(image), abs=1e-4)


def test_rejecting_a_donor_redoes_only_its_exchanges_and_can_be_undone():
    audit = demo_audit()
    donor = audit.ranked()[0].exchanges[0].donor
    users = [case.name for case in audit.cases if donor in {e.donor for e in case.exchanges}]
    count, after = steps("Exchanging backgrounds", lambda p: reject_donors(audit, [donor], p))
    assert 0 < count <= len(users)
    assert summarise(after).rejected == 1
    for old, new in zip(audit.cases, after.cases, strict=True):
        assert donor not in {each.donor for each in new.exchanges}
        assert (old.exchanges != new.exchanges) == (old.name in users)
    count, restored = steps("Exchanging backgrounds", lambda p: reject_donors(after, [], p))
    assert (count, restored.cases) == (0, audit.cases)


def test_another_seed_reuses_exchanges_and_gives_what_a_fresh_audit_does(tmp_path):
    model = colour_shortcut(tmp_path, tiny_model(), count=24)
    first, afresh = (
        run_audit(tmp_path / "pictures", model, masks=tmp_path / "masks", seed=seed)
        for seed in (0, 1)
    )
    redrawn = revised(first, ignore_progress, seed=1)
    assert first.cases != redrawn.cases == afresh.cases
    for case in redrawn.cases:
        donors = [each.donor for each in (*case.exchanges, *case.spare_exchanges)]
        assert len(set(donors)) == len(donors) > len(case.exchanges) - 1
    assert steps("Exchanging backgrounds", lambda p: revised(redrawn, p, seed=0))[0] == 0


def test_bad_files_cost_only_their_own_rows(tmp_path):
    pictures, masks = copy_some(tmp_path, 6)
    first, second = sorted((masks / "chair").iterdir())[:2]
    first.write_text("no mask")
    second.unlink()
    (pictures / "dalmatian" / "broken.png").write_text("no picture")
    audit = run_audit(pictures, demo().model, masks=masks)
    summary = summarise(audit)
    assert (summary.failed, summary.without_mask, summary.driven.total) == (2, 1, 10)
    damaged = audit.case(f"chair/{first.name}")
    assert first.name in damaged.reason
    assert damaged.correct
    assert damaged.background_driven is None


def test_too_few_donors_give_no_verdict_until_an_outline_is_drawn(tmp_path):
    pictures, masks = copy_some(tmp_path, 4)
    lacking = sorted((masks / "chair").iterdir())[0]
    lacking.unlink()
    audit, name = run_audit(pictures, demo().model, masks=masks), f"chair/{lacking.name}"
    assert [case.background_driven for case in audit.cases[:4]] == [None] * 4
    assert "Too few donors" in audit.cases[1].reason
    assert audit.cases[1].flagged is not None

    outline = Outline.box(0.2, 0.2, 0.8, 0.8)
    drawn = with_outline(audit, name, outline)
    assert all(len(case.exchanges) == 7 and not case.reason for case in drawn.cases)
    notebook = Notebook(tmp_path / "notes.sqlite")
    notebook.set_outline(audit.case(name).content_hash, outline)
    afresh = run_audit(pictures, demo().model, masks=masks, notebook=notebook)
    assert summarise(afresh) == summarise(drawn)
    assert summarise(with_outline(drawn, name, None)) == summarise(audit)


def test_a_copy_is_no_donor_and_a_copy_of_a_training_picture_is_not_unseen(tmp_path):
    pictures, masks = copy_some(tmp_path, 4)
    original = sorted((pictures / "chair").iterdir())[0]
    Image.open(original).save(pictures / "chair" / "again.jpg", quality=90)
    shutil.copy(masks / "chair" / original.name, masks / "chair" / "again.png")
    trained = next((demo().pictures / "train" / "chair").iterdir())
    shutil.copy(trained, pictures / "chair" / "trained.png")
    Image.open(trained).save(pictures / "chair" / "resaved.jpg", quality=90)
    audit = run_audit(pictures, demo().model, masks=masks)
    donors = {each.donor for each in audit.case("chair/again.jpg").exchanges}
    assert len(donors) == 7
    assert f"chair/{original.name}" not in donors
    assert {case.name for case in audit.ranked(seen=True)} == {
        "chair/trained.png",
        "chair/resaved.jpg",
    }


def test_with_three_classes_the_other_is_the_runner_up(tmp_path):
    pictures, masks = copy_some(tmp_path, 6)
    for folder in (pictures, masks):
        (folder / "pup").mkdir()
        for path in sorted((folder / "dalmatian").iterdir())[:3]:
            path.rename(folder / "pup" / path.name)
    old = demo().model.task()
    weights = np.vstack([old.weights, old.weights[1] / 2])
    task = replace(old, classes=(*old.classes, "pup"), weights=weights, biases=np.zeros(3))
    audit = run_audit(pictures, demo().model.with_task(task), masks=masks)
    for case in audit.cases[:6]:
        assert case.verdict.runner_up == "pup"
        assert [e.donor.split("/")[0] for e in case.exchanges] == ["chair"] * 5 + ["pup"] * 3


def test_a_donor_that_changed_on_disk_is_dropped_not_trusted(tmp_path):
    pictures, masks = copy_some(tmp_path, 6)
    audit = run_audit(pictures, demo().model, masks=masks)
    victim = audit.cases[0]
    shutil.copy(audit.cases[-1].sample.path, victim.sample.path)
    after = with_outline(audit, victim.exchanges[0].donor, Outline.box(0.2, 0.2, 0.8, 0.8))
    assert "has changed" in after.case(victim.name).reason


def test_without_masks_the_finding_says_so(tmp_path):
    summary = summarise(run_audit(copy_some(tmp_path, 1)[0], demo().model))
    assert summary.gap is None
    assert "no picture has a mask" in wording.headline(summary)


def test_wrong_arguments_are_named(tmp_path):
    pictures, _ = copy_some(tmp_path, 1)
    with pytest.raises(DatasetError, match="chair, dalmatian"):
        run_audit(pictures / "chair", demo().model)
    with pytest.raises(MaskError, match="nowhere"):
        run_audit(pictures, demo().model, masks=tmp_path / "nowhere")
    with pytest.raises(UsageError, match="nobody"):
        run_audit(pictures, demo().model, rejected=["nobody"])


def test_progress_can_cancel(tmp_path):
    def cancel(step):
        if step.done:
            raise Cancelled

    with pytest.raises(Cancelled):
        run_audit(copy_some(tmp_path, 1)[0], demo().model, progress=cancel)
