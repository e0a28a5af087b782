import json

import numpy as np
import pytest
from PIL import Image

import core
from core.base.files import content_hash
from core.data.downloads import DownloadError
from core.data.notebook import Notebook
from core.data.reviews import Review
from core.imaging.outline import Outline
from core.masks.automatic.outliner import Outliner
from explorer.cli import main
from tests.core.masks.automatic.scenes import RED, disc, overlap, save, write_model


@pytest.fixture
def outline(tmp_path, capsys, monkeypatch):
    """Runs in a folder that holds pets/cat/a.png: (status, output, errors)."""
    monkeypatch.chdir(tmp_path)
    save(tmp_path / "pets/cat/a.png", (disc(), RED))
    return lambda *more: (main(["outline", "pets", *more]), *capsys.readouterr())


def mask(path):
    with Image.open(path) as image:
        return np.asarray(image) > 0


def test_each_picture_gets_its_mask_or_a_reason(outline, tmp_path):
    pets, notebook, box = tmp_path / "pets", Notebook(), Outline.box(0, 0, 0.5, 0.5)
    drawn, accepted, rejected = (
        content_hash(save(pets / f"dog/{name}.png", (disc(), RED), seed=seed))
        for seed, name in enumerate("bcd", 1)
    )
    notebook.set_outline(drawn, box)
    notebook.set_review(drawn, Review(None))
    notebook.set_review(accepted, Review(Outline.box(0, 0, 1, 0.5)))
    notebook.set_review(rejected, Review(None))
    for name in ("e.png", "f.jpg", "f.png"):
        save(pets / "dog" / name)
    (pets / "dog/g.png").write_bytes(b"no picture")
    status, out, err = outline("-o", "masks", "--outline-model", "none", "--json")
    outcomes = [json.loads(line)["outcome"] for line in out.splitlines()]
    assert outcomes == ["automatic", "drawn", "automatic", "rejected", "no object", *["failed"] * 3]
    assert status == 1
    assert all(words in err for words in ("rougher", "g.png", "share a mask with f.png"))
    assert overlap(mask("masks/cat/a.png"), disc()) > 0.88
    assert [mask(path).mean() for path in sorted(tmp_path.glob("masks/dog/*"))] == [0.25, 0.5]


def test_a_mask_that_is_there_stays_unless_replaced(outline, tmp_path):
    (mine := tmp_path / "pets/masks/cat/a.png").parent.mkdir(parents=True)
    core.save_mask(~disc(), mine)
    before, options = mine.read_bytes(), ("-o", "pets/masks", "--outline-model", "none")
    assert "Had a mask already" in outline(*options)[1]
    assert mine.read_bytes() == before
    assert outline(*options, "--replace")[:2] == (0, "Outlined automatically  1\n")
    assert overlap(mask(mine), disc()) > 0.88


def test_masks_never_replace_pictures(outline):
    status, _, err = outline("-o", "pets", "--replace")
    assert (status, "a folder of their own" in err) == (2, True)


def test_a_model_comes_from_a_folder_and_only_the_usual_one_may_be_missing(
    outline, tmp_path, monkeypatch
):
    write_model(tmp_path / "dino")
    status, out, _ = outline("-o", "one", "--outline-model", "dino", "--json")
    assert (status, json.loads(out)["rough"]) == (0, False)
    assert outline("-o", "two", "--outline-model", "pets")[0] == 1

    def offline(source, progress):
        raise DownloadError(source, "no connection")

    monkeypatch.setattr(Outliner, "load", offline)
    status, out, err = outline("-o", "two", "--json")
    assert (status, json.loads(out)["rough"]) == (0, True)
    assert "no connection" in err
    assert "rougher" in err
