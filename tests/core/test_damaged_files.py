"""Whatever is done to a valid file, its reader gives a usable result or an error that names it."""

import io
import random
import sqlite3
from contextlib import closing
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from core.base.errors import FileError
from core.data.notebook import Notebook
from core.imaging.pictures import open_picture
from core.importing.class_names import read_class_names
from core.masks.search import find_mask
from core.model.model import Model
from core.scanning.labels import read_labels
from core.shortcuts.files import AUDIT_FORMAT
from tests.core.masks.encodings import BOXES, OUTLINES, Drawing
from tests.mutation import mutated, with_entry
from tests.tiny import tiny_model

SAMPLES = Path(__file__).parents[1] / "samples"
DRAWING = Drawing("a.png", (12, 9), ("cat", [(1, 1), (6, 2), (2, 8)]))


def survivors(path, read, count=20, damage=mutated):
    """What `read` makes of those damaged copies that it does not refuse, as it must some."""
    whole, found, blamed = path.read_bytes(), [], set()
    for seed in range(count):
        path.write_bytes(damage(whole, random.Random(seed)))
        try:
            found.append(read())
        except FileError as error:
            blamed.add(Path(error.path))
    assert blamed == {path}
    return found


@pytest.mark.parametrize("form", sorted((OUTLINES | BOXES).keys() - {"VOC maps"}))
def test_annotations(form, tmp_path):
    Image.new("L", DRAWING.size).save(tmp_path / "a.png")
    picture = open_picture(tmp_path / "a.png", 8)
    (OUTLINES | BOXES)[form]([DRAWING], tmp_path / "m")
    (path,) = (x for x in (tmp_path / "m").rglob("*.*") if x.suffix != ".yaml")
    for mask in survivors(path, lambda: find_mask(picture, masks_folder=tmp_path / "m"), 12):
        assert mask is None or (mask.pixels.shape == (9, 12) and mask.pixels.any())


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_labels(encoding, tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.png").touch()
    (path := tmp_path / "l.csv").write_text("file,label\na.png,cat\nb.png,dog\n", encoding)
    for labels in survivors(path, lambda: read_labels(path, tmp_path).labels(), 40):
        assert len(labels.dataset.samples) == len(labels.dataset.classes) == 2
        assert "\ufffd" not in "".join(labels.dataset.classes)


@pytest.mark.parametrize("text", ["0: cat\n1: dog\n2: owl", '{"cat": 0, "dog": 1}', '["a", "b"]'])
def test_class_names(text, tmp_path):
    (path := tmp_path / "names.txt").write_text(text)
    for names in survivors(path, lambda: read_class_names(path), 150):
        assert len({name.encode() for name in names} - {b""}) == len(names) > 0


def test_an_onnx_model_never_opens_with_another_graph(tmp_path):
    def in_array(entry, rng):
        text, file = mutated(np.load(io.BytesIO(entry)).tobytes(), rng), io.BytesIO()
        np.save(file, np.frombuffer(text, np.uint8))
        return file.getvalue()

    def damage(data, rng):
        return with_entry(data, "metadata.npy", partial(in_array, rng=rng))

    (model := Model.load(SAMPLES / "model-v2-onnx-checksum.hmax")).save(path := tmp_path / "m")
    found = [Model.load(path), *survivors(path, lambda: Model.load(path), 30, damage)]
    assert {each.network.definition.digest for each in found} == {model.network.definition.digest}


def test_a_saved_audit(tmp_path):
    def damage(data, rng):
        return with_entry(data, "snapshot.json", partial(mutated, rng=rng))

    (path := tmp_path / "a").write_bytes((SAMPLES / "audit-v1.hmaxaudit").read_bytes())
    model = tiny_model()
    for stored in survivors(path, lambda: AUDIT_FORMAT.load(path, lambda _: model), 6, damage):
        assert all(case.mask.pixels.ndim == 2 for case in stored.audit.cases if case.mask)


@pytest.mark.parametrize("column", ["review", "label_edit"])
def test_a_notebooks_later_columns(column, tmp_path):
    def damage(data, rng):
        with closing(sqlite3.connect(":memory:")) as database:
            database.deserialize(data)
            database.create_function("spoilt", 1, lambda text: text and mutated(text, rng))
            spoilt = f"CAST(spoilt(CAST({column} AS BLOB)) AS TEXT)"
            database.execute(f"UPDATE entries SET {column} = {spoilt}")
            database.commit()
            return database.serialize()

    (path := tmp_path / "n").write_bytes((SAMPLES / "notebook-v2.sqlite").read_bytes())
    book = Notebook(tmp_path / "own")
    survivors(path, lambda: book.import_from(path), 10, damage)
    assert Notebook(book.path).entries() == book.entries()
