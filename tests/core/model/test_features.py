"""Features on disk, and the files that they stand for."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image

import core
from core import NetworkConfig, PictureError, load_image
from core.base.disk_cache import DiskCache
from core.base.engine_choice import serving
from core.families.hmax.network import HmaxNetwork
from core.imaging.identity import read_identified
from core.model.features import feature_matrix, file_features, source_files
from tests.core.families.hmax.cases import random_model

CONFIG = NetworkConfig(image_size=32)
NETWORK = random_model(config=CONFIG).network


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr("core.base.disk_cache.cache_folder", lambda: tmp_path / "cache")
    with serving("compiled"):
        yield tmp_path / "cache"


@pytest.fixture
def passes_run(monkeypatch):
    calls, real = [], HmaxNetwork.features
    monkeypatch.setattr(HmaxNetwork, "features", lambda *given: calls.append(1) or real(*given))
    return calls


def draw(path, seed=0):
    Image.fromarray(np.random.default_rng(seed).integers(256, size=(40, 40), dtype="u1")).save(path)
    return path


def entries(folder):
    return list(folder.glob("features/*/*"))


def test_a_picture_is_known_by_its_content(tmp_path, passes_run):
    first = file_features(draw(tmp_path / "a.png"), NETWORK)
    assert_array_equal(file_features(draw(tmp_path / "copy.png"), NETWORK), first)
    assert len(passes_run) == 1
    assert not np.array_equal(file_features(draw(tmp_path / "a.png", seed=1), NETWORK), first)


def test_each_network_and_each_path_has_entries_of_its_own(tmp_path, folder):
    path = draw(tmp_path / "a.png")
    file_features(path, NETWORK)
    file_features(path, random_model(seed=1, config=CONFIG).network)
    with serving("numpy"):
        file_features(path, NETWORK)
    assert len(entries(folder)) == 3


@pytest.mark.parametrize("damage", [lambda b: b"", lambda b: b[:-4], lambda b: b[:-1] + b"\xff"])
def test_a_damaged_entry_is_computed_again_and_mended(tmp_path, folder, passes_run, damage):
    path = draw(tmp_path / "a.png")
    wanted = file_features(path, NETWORK)
    (entry,) = entries(folder)
    entry.write_bytes(damage(entry.read_bytes()))
    for _ in range(2):
        assert_array_equal(file_features(path, NETWORK), wanted)
    assert len(passes_run) == 2


def test_a_file_that_changes_while_it_is_read_is_not_cached(tmp_path, folder, monkeypatch):
    monkeypatch.setattr(
        "core.model.features.read_identified", lambda path: read_identified(draw(path, 1))
    )
    file_features(draw(tmp_path / "a.png"), NETWORK)
    assert not entries(folder)


def test_the_limit_holds_and_what_was_used_last_stays(folder):
    cache, features = DiskCache("features", most_bytes=256 * 2 * 4096), bytes(20)
    cache.write("favourite", features)
    for number in range(1500):
        assert cache.read("favourite") is not None
        cache.write(str(number), features)
        os.utime(cache._path(str(number)), (number, number))
    assert 450 < len(entries(folder)) <= 512


def test_a_cache_that_cannot_be_written_is_no_error(tmp_path, folder):
    folder.touch()
    path = draw(tmp_path / "a.png")
    assert_array_equal(file_features(path, NETWORK), NETWORK.features(load_image(path, 32)))


def test_a_bad_file_is_refused_by_name(tmp_path):
    (tmp_path / "text.png").write_text("no picture")
    for path in (tmp_path / "text.png", tmp_path / "missing.png", tmp_path):
        with pytest.raises(PictureError, match=path.name):
            file_features(path, NETWORK)


def test_workers_give_the_same_bits_as_this_process(tmp_path):
    paths = [draw(tmp_path / f"{seed}.png", seed) for seed in range(6)]
    wanted = [NETWORK.features(load_image(path, 32)) for path in paths]
    for _ in ("computed", "cached"):
        assert_array_equal(feature_matrix(NETWORK, paths), wanted)


@pytest.mark.parametrize(
    ("module", "old", "new"),
    [
        ("imaging/stretching.py", "_LOBES = 3", "_LOBES = 1"),
        ("families/hmax/rules.py", "np.exp(2 * beta", "np.exp(3 * beta"),
    ],
)
def test_a_change_to_the_code_is_noticed(tmp_path, module, old, new):
    shutil.copytree(Path(core.__file__).parent, tmp_path / "core")
    random_model(config=CONFIG).save(tmp_path / "model")
    draw(tmp_path / "a.png")
    program = (
        "from core import Model; from core.model.features import file_features;"
        "print(file_features('a.png', Model.load('model').network))"
    )
    setting = {"HMAX_EXPLORER_HOME": str(tmp_path / "home"), "HMAX_EXPLORER_ENGINE": "numpy"}

    def features():
        command = [sys.executable, "-c", program]
        return subprocess.check_output(command, cwd=tmp_path, env=os.environ | setting)

    before, source = features(), tmp_path / "core" / module
    assert len(list(tmp_path.glob("home/**/features/*/*"))) == 1
    source.write_text(source.read_text("utf-8").replace(old, f"{new} "), "utf-8")
    assert features() != before


def test_all_code_between_a_file_and_its_features_is_watched(tmp_path):
    path, root, called = draw(tmp_path / "a.png"), Path(core.__file__).parent, set()
    with serving("numpy"):
        sys.setprofile(lambda frame, *_: called.add(Path(frame.f_code.co_filename)))
        try:
            NETWORK.features(load_image(path, NETWORK.input))
        finally:
            sys.setprofile(None)
    # `base` holds no arithmetic, and the engine's key stands for the compiled code.
    ours = {each for each in called if root in each.parents}
    ours = {each for each in ours if each.parent.name not in ("base", "compiled")}
    assert len(ours) > 6
    assert ours <= set(source_files(type(NETWORK)))
