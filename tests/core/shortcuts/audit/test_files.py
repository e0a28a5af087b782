import shutil
from pathlib import Path

import pytest

from core.base.errors import FileError
from core.shortcuts.audit import exchanges, running
from core.shortcuts.audit.cases import summarise
from core.shortcuts.files import AUDIT_FORMAT, load_audit, save_audit
from tests.core.shortcuts.audit.planted import colour_shortcut
from tests.stored import assert_same
from tests.tiny import tiny_model

SAMPLE = Path(__file__).parents[3] / "samples" / "audit-v1.hmaxaudit"


@pytest.fixture
def audit(tmp_path):
    model = colour_shortcut(tmp_path, tiny_model(), count=12)
    audit = running.run_audit(tmp_path / "pictures", model, masks=tmp_path / "masks")
    save_audit(audit, tmp_path / "a")
    return audit


def test_it_comes_back_whole_without_the_network_and_only_for_its_model(
    audit, tmp_path, monkeypatch
):
    assert any(case.exchanges for case in audit.cases)
    monkeypatch.setattr(exchanges, "map_in_workers", None)
    (tmp_path / "masks/chair/1.png").touch()
    assert_same(load_audit(tmp_path / "a", audit.model), audit)
    with pytest.raises(FileError, match="another model"):
        load_audit(tmp_path / "a", tiny_model())
    (tmp_path / "pictures").rename(tmp_path / "elsewhere")
    with pytest.raises(FileError, match="pictures: has been moved"):
        load_audit(tmp_path / "a", audit.model)


def test_what_changed_is_named_and_counts_no_more(audit, tmp_path):
    shutil.copy(tmp_path / "pictures/chair/3.png", tmp_path / "pictures/chair/1.png")
    shutil.copy(tmp_path / "pictures/chair/3.png", tmp_path / "pictures/chair/late.png")
    (tmp_path / "masks/dalmatian/2.png").unlink()
    with pytest.warns(UserWarning, match="Left out of the audit") as caught:
        found = load_audit(tmp_path / "a", audit.model)
    for words in ("chair/1.png has changed", "dalmatian/2.png has been moved", "late.png is new"):
        assert words in str(caught[0].message)
    stale = {"chair/1.png", "dalmatian/2.png"}
    assert {case.name for case in found.cases if case.failed and not case.verdict} == stale
    donors = {each.donor for case in found.cases for each in case.exchanges}
    assert donors
    assert not stale & {*donors, *found.backgrounds}


def test_version_1_opens():
    audit = AUDIT_FORMAT.load(SAMPLE, lambda _: tiny_model()).audit
    assert (len(audit.cases), audit.rejected) == (24, {"chair/1.png"})
    assert summarise(audit).right.count == 12
    assert audit.masks.plan.is_plain
    assert all(case.mask.pixels.any() and case.exchanges for case in audit.cases)
