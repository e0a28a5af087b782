import json
import struct
import zipfile
from pathlib import Path

import numpy as np
import pytest

from core import scene as sc
from core.base.errors import SaveError, SceneError
from core.base.files import content_hash
from core.imaging.pictures import load_image
from core.scene import archives
from core.scene.files import is_scene_file, open_picture_or_scene
from core.tour import load_tour, save_tour
from tests.core.scene.helpers import edit_history, sample_scene

SAMPLES = Path(__file__).parents[2] / "samples"
SAMPLE = SAMPLES / "scene-v1.hmaxscene"


def sample_entries():
    with zipfile.ZipFile(SAMPLE) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(folder, entries):
    path = folder / "changed.hmaxscene"
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in entries.items():
            archive.writestr(name, data)
    return path


def with_fields(folder, **changes):
    entries = sample_entries()
    document = json.loads(entries["scene.json"]) | changes
    return zipped(folder, entries | {"scene.json": json.dumps(document)})


def refusal(path):
    with pytest.raises(SceneError) as caught:
        sc.load_scene(path)
    assert path.name in str(caught.value)
    return caught.value.cause


def test_version_1_opens_and_looks_as_it_did():
    assert sc.load_scene(SAMPLE) == sample_scene()
    now = open_picture_or_scene(SAMPLE).rgba.astype(int)
    assert np.abs(now - open_picture_or_scene(SAMPLES / "scene-v1.png").rgba).max() <= 2


@pytest.mark.parametrize("seed", range(4))
def test_a_saved_scene_comes_back_the_same_under_any_name(tmp_path, seed):
    scene, path = edit_history(seed, 30)[-1], tmp_path / "scène.png"
    sc.save_scene(scene, tmp_path / "saved")
    (tmp_path / "saved").rename(path)
    assert sc.load_scene(path) == scene
    picture = open_picture_or_scene(path)
    assert (picture.name, picture.path) == ("scène.png", path)
    assert picture.content_hash == content_hash(path)
    assert np.array_equal(picture.image, sc.scene_picture(scene).image)


@pytest.mark.parametrize("suffix", [".png", ".TIF", ".bmp"])
def test_an_export_gives_the_very_same_network_input(tmp_path, suffix):
    path = tmp_path / f"out{suffix}"
    sc.export_scene(sample_scene(), path)
    assert np.array_equal(load_image(path), sc.scene_picture(sample_scene()).image)
    assert not is_scene_file(path)


def test_a_failed_save_says_why_and_keeps_the_old_file(tmp_path, monkeypatch):
    with pytest.raises(SaveError, match=r"\.png"):
        sc.export_scene(sample_scene(), tmp_path / "out.doc")
    path = tmp_path / "kept.hmaxscene"
    sc.save_scene(sc.Scene(), path)
    monkeypatch.setattr(archives, "MOST_PIXELS", 100)
    with pytest.raises(SaveError, match="too large"):
        sc.save_scene(sample_scene(), path)
    assert sc.load_scene(path) == sc.Scene()


def test_unpacked_and_zipped_again_it_still_opens(tmp_path):
    entries = dict(reversed(sample_entries().items())) | {"pictures/": b""}
    assert sc.load_scene(zipped(tmp_path, entries)) == sample_scene()


def test_foreign_missing_and_newer_files_are_refused(tmp_path):
    assert "no such file" in refusal(tmp_path / "missing")
    assert "not a file" in refusal(tmp_path)
    assert "not an HMAX Explorer scene" in refusal(SAMPLES / "scene-v1.png")
    assert "not an HMAX Explorer scene" in refusal(SAMPLES / "tour-v1.hmaxtour")
    assert "newer" in refusal(with_fields(tmp_path, version=2))
    assert "size" in refusal(with_fields(tmp_path, size=[10**6, 10**6]))
    (tmp_path / "cut").write_bytes(SAMPLE.read_bytes()[:-100])
    assert "cut off" in refusal(tmp_path / "cut")


@pytest.mark.parametrize(("side", "count"), [(60_000, 1), (2048, 16)])
def test_oversized_pictures_are_refused_from_their_headers(tmp_path, side, count):
    header = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + struct.pack(">II", side, side)
    entries = sample_entries() | {f"pictures/{n}.png": header for n in range(count)}
    assert "too large" in refusal(zipped(tmp_path, entries))


def test_an_oversized_document_or_drawing_is_refused(tmp_path):
    assert "too large" in refusal(with_fields(tmp_path, title=" " * 9 * 2**20))
    first = json.loads(sample_entries()["scene.json"])["objects"][0]
    giants = [first | {"id": n + 1, "scale": 500} for n in range(100)]
    assert "too large" in refusal(with_fields(tmp_path, size=[2048, 2048], objects=giants))


def test_damaged_bytes_are_refused_or_harmless(tmp_path):
    rng, path, refused = np.random.default_rng(0), tmp_path / "hurt.hmaxscene", 0
    for _ in range(300):
        data = bytearray(SAMPLE.read_bytes())
        data[rng.integers(len(data))] ^= rng.integers(1, 256)
        path.write_bytes(data)
        try:
            assert sc.load_scene(path) == sample_scene()
        except SceneError:
            refused += 1
    assert refused > 200


def fields_of(node):
    for key in node if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from fields_of(node[key])


def test_any_wrong_value_is_refused_or_can_be_drawn(tmp_path):
    rng, entries = np.random.default_rng(0), sample_entries()
    wrong = [None, "x", -1, 0, 1e-300, 0.5, 10**6, 1e9, 1e300, float("nan"), [], {}, True]
    opened = 0
    for _ in range(400):
        document = json.loads(entries["scene.json"])
        fields = list(fields_of(document))
        node, key = fields[rng.integers(len(fields))]
        node[key] = wrong[rng.integers(len(wrong))]
        try:
            scene = sc.load_scene(zipped(tmp_path, entries | {"scene.json": json.dumps(document)}))
        except SceneError:
            continue
        opened += 1
        assert sc.render_scene(scene).shape[1::-1] == scene.size
        assert sc.shares(scene, np.ones((256, 256))).total == 256**2
    assert 40 < opened < 300


@pytest.mark.parametrize(
    "name", ["scene-v1.hmaxscene", "scene-v1-model.hmaxscene", "tour-v1.hmaxtour"]
)
def test_version_1_is_written_as_it_was(tmp_path, name):
    def document(path):
        with zipfile.ZipFile(path) as archive:
            return json.loads(archive.read(archive.namelist()[0]))

    load, save = (load_tour, save_tour) if "tour" in name else (sc.load_scene, sc.save_scene)
    save(load(SAMPLES / name), tmp_path / name)
    assert document(tmp_path / name) == document(SAMPLES / name)


def test_a_missing_field_is_named_and_not_given_its_default(tmp_path):
    objects = json.loads(sample_entries()["scene.json"])["objects"]
    del objects[1]["opacity"]
    assert "'opacity' is missing" in refusal(with_fields(tmp_path, objects=objects))


def test_a_scene_keeps_its_model_through_a_file_and_an_edit(tmp_path):
    assert sc.load_scene(SAMPLE).model is None
    scene = sc.load_scene(SAMPLES / "scene-v1-model.hmaxscene")
    assert (scene.model.name, scene.model.fingerprint) == ("pets", "ab" * 32)
    sc.save_scene(sc.set_backdrop(scene, sc.Backdrop("dots")), tmp_path / "s")
    assert sc.load_scene(tmp_path / "s").model == scene.model
