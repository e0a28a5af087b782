"""Auditing and mending a task that came with its network."""

from dataclasses import replace

import pytest

from core import DatasetError, Model, mend, run_audit
from core.model.task import SplitEntry
from core.shortcuts.audit.cases import summarise
from core.shortcuts.audit.closeups import close_up
from tests.imported import CHAIRS, DOG, coloured_grounds, many_class_model


@pytest.fixture(scope="module")
def audit(tmp_path_factory):
    folder = coloured_grounds(tmp_path_factory.mktemp("imported"), 12)
    masks, model = folder.parent / "masks", many_class_model(folder)
    return run_audit(folder, model, masks=masks, matches={"chair": CHAIRS})


def test_folders_stand_for_their_classes_and_lend_to_each_other(audit):
    assert summarise(audit).outcomes["background_driven"] == len(audit.cases) == 24
    case = audit.case("chair/0.png")
    assert (case.verdict.label, case.rival) == ("chair", "Dalmatians")
    assert audit.match_notes[1] == "Left out, for want of a class: sky."
    closeup = close_up(audit, case)
    assert closeup.why.classes[0] in CHAIRS
    assert closeup.why.classes[1] not in CHAIRS
    assert all((closeup.score(each) > 0) == each.own_class for each in closeup.pasted)


def test_a_class_without_a_folder_can_take_the_answer(audit):
    case = audit.case("chair/0.png")
    verdict = audit.model.predict(case.sample.path)
    lost = replace(verdict, scores={**verdict.scores, "thing 3": verdict.scores[CHAIRS[0]] + 2})
    exchange = case.exchange("donor", True, lost)
    assert (exchange.label, exchange.margin) == ("thing 3", pytest.approx(-2))


def test_mending_keeps_every_class_and_compares_on_the_other_half(audit, tmp_path):
    mending = mend(audit)
    mending.model.save(tmp_path / "mended.hmax")
    (task,) = Model.load(tmp_path / "mended.hmax").tasks
    assert (task.classes, task.split) == (audit.task.classes, ())
    assert [c.name for c in mending.before.cases] == [c.name for c in mending.after.cases]
    before, after = (summarise(each) for each in (mending.before, mending.after))
    assert (before.pictures, before.other.share) == (12, 0)
    assert after.other.share > 0.9
    assert "all 30 classes" in mending.method


def test_a_trained_task_keeps_its_own_names(audit, tmp_path):
    trained = replace(audit.task, split=(SplitEntry(f"{DOG}/0.png", DOG, "", False),))
    model = audit.model.with_task(trained)
    found = run_audit(audit.root, model, masks=audit.masks.folder)
    assert ({c.sample.label for c in found.cases}, found.matches) == ({DOG}, {})
    assert all(case.mask for case in found.cases)
    with pytest.raises(DatasetError, match=r"and 22 more.*match its folders"):
        run_audit(audit.root, model, matches={"Dalmatians": []})
