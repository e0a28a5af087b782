import json

import numpy as np
import pytest
from PIL import Image

from explorer.cli import main
from tests.core.masks.encodings import IMAGES
from tests.core.shortcuts.audit.test_inputs import MODEL, pets


@pytest.fixture
def run(capsys):
    return lambda *words: (main([*map(str, words)]), *capsys.readouterr())


@pytest.fixture
def model(tmp_path):
    MODEL.save(tmp_path / "pets.hmax")
    return tmp_path / "pets.hmax"


def test_audit_says_how_masks_are_read_or_how_to_say_it(run, model, tmp_path):
    drawings, masks = pets(tmp_path / "pets"), tmp_path / "m"
    audit = ("audit", tmp_path / "pets", "--model", model, "--masks", masks)
    masks.mkdir()
    status, _, err = run(*audit)
    assert (status, "were looked for" in err) == (1, True)
    IMAGES["ignored border"](drawings, masks)
    status, _, err = run(*audit)
    assert (status, "255 is taken as an ignored border" in err) == (0, True)
    for each in drawings:
        Image.fromarray(np.uint8(1 + (np.indices((36, 48))[1] > 23))).save(each.file(masks, ".png"))
    status, out, err = run(*audit)
    assert (status != 0, out, "--mask-background" in err) == (True, "", True)
    assert run(*audit, "--mask-background", "2")[0] == 0


def test_a_flat_folder_is_trained_on_evaluated_and_audited(run, tmp_path):
    drawings = pets(tmp_path / "flat", "{number}.png")
    rows = [f"{each.name},{('кошка', 'собака')[n // 4]}" for n, each in enumerate(drawings)]
    (tmp_path / "l.csv").write_text("\n".join(rows), "cp1251")
    folder, model = (tmp_path / "flat", "--labels", tmp_path / "l.csv"), tmp_path / "m.hmax"
    status, _, err = run("train", *folder, "-o", model)
    assert (status != 0, "--encoding" in err, model.exists()) == (True, True, False)
    folder += ("--encoding", "cp1251", "--json")
    for words in (("train", "-o", model), ("evaluate", "--per-class", 2, "--splits", 1)):
        status, out, _ = run(words[0], *folder, *words[1:], "--kernels", 4)
        assert (status, json.loads(out)["classes"]) == (0, ["кошка", "собака"])
    status, out, _ = run("audit", *folder, "--model", model)
    assert (status, len(out.splitlines())) == (0, 8)
