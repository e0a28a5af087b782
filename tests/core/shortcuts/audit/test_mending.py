import shutil

import numpy as np
import pytest

from core import MissingTrainingPicturesError, mend
from core.base.errors import UsageError
from core.model.model import Model
from core.shortcuts.audit.cases import summarise
from core.shortcuts.audit.planting import make_demo
from core.shortcuts.audit.running import reject_donors, run_audit
from explorer.bundled import resource_path
from tests.core.shortcuts.audit.planted import (
    colour_shortcut,
    demo,
    demo_audit,
    demo_mending,
    tiny_mending,
)
from tests.tiny import tiny_model


def test_mending_breaks_the_shortcut_and_keeps_the_kernels_and_the_split(tmp_path):
    mending, old = demo_mending(), demo().model
    after = summarise(mending.after)
    assert summarise(mending.before).other.share <= 0.1
    assert min(after.other.share, after.right.share) >= 0.9
    assert (mending.trained_on, mending.exchanged) == (36, 36)
    assert [case.name for case in mending.after.cases] == [
        case.name for case in demo_audit().cases if not case.seen
    ]
    mending.model.save(tmp_path / "mended.hmax")
    saved = Model.load(tmp_path / "mended.hmax")
    assert saved.network.fingerprint == old.network.fingerprint
    assert saved.task().split == old.task().split
    assert saved.task().held_out_accuracy == after.right.share


def test_training_pictures_are_found_by_content_and_held_out_ones_play_no_part(tmp_path):
    whole = tiny_mending().before
    for case in whole.cases:
        for source, seen, unseen in (
            ("pictures", "moved", "new"),
            ("masks", "their masks", "masks"),
        ):
            place = tmp_path / (seen if case.seen else unseen) / case.sample.label
            place.mkdir(parents=True, exist_ok=True)
            name = f"renamed {case.sample.path.name}"
            shutil.copy(whole.root.with_name(source) / case.name, place / name)
    (tmp_path / "new" / "chair" / "renamed 1.png").unlink()
    audit = run_audit(tmp_path / "new", whole.model, masks=tmp_path / "masks")
    with pytest.raises(MissingTrainingPicturesError, match="12 of the 12"):
        mend(audit)
    with pytest.raises(UsageError, match="have a mask"):
        mend(audit, tmp_path / "moved")
    task = mend(audit, tmp_path / "moved", tmp_path / "their masks").model.task()
    assert np.allclose(task.weights, tiny_mending().model.task().weights, atol=1e-2)
    assert task.held_out_accuracy is None


def test_the_demo_is_made_once_and_holds_drawings_out_whole():
    again = make_demo(resource_path("variety"), demo().pictures.parent, progress=pytest.fail)
    sides = [
        {
            entry.name.split("/")[-1][:-5]
            for entry in again.model.task().split
            if entry.held_out == side
        }
        for side in (True, False)
    ]
    assert len(sides[0]) == len(sides[1]) == 12
    assert not sides[0] & sides[1]


def test_a_rejected_donor_lends_nothing_through_its_copy(tmp_path):
    model = colour_shortcut(tmp_path, tiny_model(), 12)
    for kind in ("pictures", "masks"):
        shutil.copy(tmp_path / kind / "chair/0.png", tmp_path / kind / "chair/copy.png")
    audit = run_audit(tmp_path / "pictures", model, masks=tmp_path / "masks")
    first, copy, neither = (
        mend(reject_donors(audit, names)).model.task().weights
        for names in (["chair/0.png"], ["chair/copy.png"], [])
    )
    assert np.array_equal(first, copy)
    assert not np.array_equal(first, neither)
