import numpy as np
import pytest
from PIL import Image

from core.base.errors import MaskError
from core.reports.audit import report_html
from core.reports.audit_records import case_record
from core.scanning.layouts import scan_dataset
from core.shortcuts.audit.mask_checks import tallied_notes
from core.shortcuts.audit.running import run_audit
from tests.core.masks.encodings import BOXES, IMAGES, OUTLINES, Drawing
from tests.tiny import tiny_model

SIZE = (48, 36)
MODEL = tiny_model(("cat", "dog"))


def pets(root, name="{label}/{label}{number}.png"):
    """Four noisy pictures a class, each with an outline of its own."""
    rng, drawings = np.random.default_rng(0), []
    for number, label in enumerate(["cat"] * 4 + ["dog"] * 4):
        corners = [(5 + number, 6), (22, 4), (25, 14 + number), (9, 20)]
        drawings.append(Drawing(name.format(label=label, number=number), SIZE, (label, corners)))
        noise = rng.integers(0, 256, (*SIZE[::-1], 3), np.uint8)
        Image.fromarray(noise).save(drawings[-1].file(root, ".png"))
    return drawings


def findings(audit):
    return [(case.mask, case.evidence, case.outcome, case.swing) for case in audit.cases]


def test_every_encoding_of_the_same_outlines_gives_the_same_audit(tmp_path):
    drawings, found = pets(tmp_path / "pets"), {}
    for form, save in (IMAGES | OUTLINES).items():
        audit = run_audit(tmp_path / "pets", MODEL, masks=save(drawings, tmp_path / form))
        assert all(case.exchanges for case in audit.cases), form
        found[form] = findings(audit)
    assert [form for form in found if found[form] != found["black and white"]] == []


def test_a_flat_folder_is_audited_by_its_own_annotations(tmp_path):
    BOXES["YOLO boxes"](pets(tmp_path / "images", "{number}.png"), tmp_path)
    audit = run_audit(tmp_path, MODEL)
    assert [case.sample.label for case in audit.cases if case.exchanges] == ["cat"] * 4 + [
        "dog"
    ] * 4
    assert "only a box" in case_record(audit.cases[0])["mask_notes"][0]
    assert "8 of 8 pictures (YOLO)" in report_html(audit)


def test_a_flat_folder_with_a_csv_and_flat_masks(tmp_path):
    drawings = pets(tmp_path / "flat", "{number}.png")
    IMAGES["trimap"](drawings, tmp_path / "flat" / "masks")
    (tmp_path / "l.csv").write_text("\n".join(f"{x.name},{x.objects[0][0]}" for x in drawings))
    audit = run_audit(scan_dataset(tmp_path / "flat", labels=tmp_path / "l.csv"), MODEL)
    assert sum(bool(case.exchanges) for case in audit.cases) == 8
    assert "3 is taken as an ignored border" in audit.notes[-1]


def test_an_audit_does_not_start_on_masks_with_two_readings(tmp_path):
    drawings = pets(tmp_path / "pets")
    IMAGES["labels from 1"](drawings[:4], tmp_path / "m")
    for each in drawings[4:]:
        Image.fromarray(np.uint8([7, 1])[each.pixels() * 1]).save(each.file(tmp_path / "m", ".png"))
    with pytest.raises(MaskError, match="--mask-background"):
        run_audit(tmp_path / "pets", MODEL, masks=tmp_path / "m")
    audit = run_audit(tmp_path / "pets", MODEL, masks=tmp_path / "m", mask_background="edge")
    assert all(case.mask.pixels.mean() < 0.25 for case in audit.cases)


def test_notes_are_counted_by_kind():
    notes = [("a", ["Odd"]), ("b", ["Rare", "Odd"]), ("c", [])]
    assert tallied_notes(notes) == ["Odd (a and 1 more).", "Rare (b)."]
