import errno
import io
import json
import os
import subprocess
import sys
import tracemalloc
import zipfile
from pathlib import Path

import numpy as np
import pytest

from core import Model, ModelFileError, SaveError, picture_from_array
from core.base.errors import HmaxError
from core.base.onnx_sessions import GraphSession
from core.model.network import FAMILIES
from tests.drawn import draw

SAMPLE = Path(__file__).parents[2] / "samples" / "model-v1.hmax"
NOBODY = 65534
ODD_VALUES = [None, True, -1, 0, 10**30, 1e308, float("nan"), "", "text", [], [[]], {}]


@pytest.fixture
def path(tmp_path):
    (tmp_path / "mine.hmax").write_bytes(SAMPLE.read_bytes())
    return tmp_path / "mine.hmax"


def rewrite(path, change):
    with np.load(SAMPLE, allow_pickle=False) as file:
        arrays = dict(file)
    metadata = json.loads(arrays["metadata"].tobytes())
    change(metadata)
    arrays["metadata"] = np.frombuffer(json.dumps(metadata).encode(), np.uint8)
    with path.open("wb") as file:
        np.savez(file, **arrays)


def refusal(path):
    """The message, or None for a model that loads and works."""
    try:
        model = Model.load(path)
    except ModelFileError as error:
        return str(error)
    size = model.network.config.image_size
    assert np.isfinite(model.score(np.eye(size, dtype=np.float32)))
    return None


def test_version_1_opens_and_still_knows_its_drawings():
    model = Model.load(SAMPLE)
    assert [task.classes for task in model.tasks] == [("bars", "rings"), ("slants", "rings")]
    image = picture_from_array(np.asarray(draw("rings", 100)), "rings", 64).image
    assert [model.predict(image, task.name).label for task in model.tasks] == ["rings", "rings"]


def test_saving_loses_nothing(tmp_path):
    model = Model.load(SAMPLE)
    model.save(tmp_path / "again")
    again = Model.load(tmp_path / "again")
    assert (again.network.fingerprint, again.feature_origins) == (
        model.network.fingerprint,
        model.feature_origins,
    )
    for old, new in zip(model.tasks, again.tasks, strict=True):
        np.testing.assert_equal(vars(old), vars(new))


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda path: path.unlink(), "no such file"),
        (lambda path: path.write_bytes(b""), "is empty"),
        (lambda path: path.write_bytes(SAMPLE.read_bytes()[:-40]), "damaged"),
        (lambda path: path.write_text("hello"), "not an HMAX"),
        (lambda path: zipfile.ZipFile(path, "w").close(), "not an HMAX"),
        (lambda path: rewrite(path, lambda m: m.update(format="other")), "not an HMAX"),
        (lambda path: rewrite(path, lambda m: m.update(version=4)), "newer"),
        (lambda path: rewrite(path, lambda m: m.update(version=2, family="later")), "unknown"),
        (lambda path: rewrite(path, lambda m: m.pop("tasks")), "damaged"),
    ],
)
def test_a_bad_file_is_refused_by_name_and_cause(path, spoil, cause):
    spoil(path)
    assert refusal(path).startswith(str(path))
    assert cause in refusal(path)


def test_changed_bytes_load_or_are_refused_by_name(path):
    rng, original = np.random.default_rng(0), np.frombuffer(SAMPLE.read_bytes(), np.uint8)
    for _ in range(300):
        data = original.copy()
        # The archive's directory, at the end, has no checksum to guard it.
        data[rng.integers(rng.choice([0, len(data) - 400]), len(data), 2)] = rng.integers(256)
        path.write_bytes(data.tobytes())
        assert (refusal(path) or str(path)).startswith(str(path))


def test_changed_metadata_loads_or_is_refused_by_name(path):
    rng = np.random.default_rng(0)

    def change(node):
        key = str(rng.choice(list(node))) if isinstance(node, dict) else rng.integers(len(node))
        if isinstance(node[key], dict | list) and rng.random() < 0.85:
            change(node[key])
        else:
            node[key] = ODD_VALUES[rng.integers(len(ODD_VALUES))]

    for _ in range(200):
        rewrite(path, change)
        assert (refusal(path) or str(path)).startswith(str(path))


def test_a_header_that_claims_gigabytes_allocates_none(path):
    claim = io.BytesIO()
    header = {"descr": "<f4", "fortran_order": False, "shape": (10**7, 4, 5, 5)}
    np.lib.format.write_array_header_1_0(claim, header)
    with zipfile.ZipFile(SAMPLE) as old, zipfile.ZipFile(path, "w") as new:
        for name in old.namelist():
            new.writestr(name, claim.getvalue() if name == "kernels.npy" else old.read(name))
    tracemalloc.start()
    message, (_, peak) = refusal(path), tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert "damaged" in message
    assert peak < 10**7


def test_a_process_killed_while_saving_leaves_the_earlier_file(path):
    script = (
        "import sys, numpy, core\n"
        "def stall(file, **arrays):\n"
        "    file.write(b'half'); file.flush(); print(flush=True); sys.stdin.read()\n"
        "numpy.savez_compressed = stall\n"
        "core.Model.load(sys.argv[1]).save(sys.argv[1])"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script, path], **pipes) as saver:
        assert saver.stdout.readline()
        saver.kill()
    assert path.read_bytes() == SAMPLE.read_bytes()


def test_a_full_disk_leaves_the_earlier_file_and_the_model(path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    model = Model.load(path)
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        with pytest.raises(SaveError, match=r"mine\.hmax: could not be saved: no space"):
            model.save(path)
    assert list(path.parent.iterdir()) == [path]
    assert path.read_bytes() == SAMPLE.read_bytes()
    model.save(path.with_name("elsewhere.hmax"))
    assert refusal(path.with_name("elsewhere.hmax")) is None


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")
def test_a_read_only_folder_is_named(path):
    model, user = Model.load(path), os.geteuid()
    path.parent.chmod(0o555)
    os.seteuid(user or NOBODY)  # Root may write anywhere.
    try:
        with pytest.raises(SaveError, match=r"mine\.hmax: could not be saved: permission denied"):
            model.save(path)
    finally:
        os.seteuid(user)
        path.parent.chmod(0o755)
    assert path.read_bytes() == SAMPLE.read_bytes()


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX files")
def test_saving_keeps_a_file_private_and_replaces_only_files(path):
    path.chmod(0o600)
    Model.load(path).save(path)
    assert path.stat().st_mode & 0o777 == 0o600
    os.mkfifo(path.with_name("pipe"))
    with pytest.raises(SaveError, match="name a file"):
        Model.load(path).save(path.with_name("pipe"))


def test_a_library_that_does_not_load_is_not_blamed_on_the_file(monkeypatch):
    monkeypatch.delitem(FAMILIES, "onnx", raising=False)
    for module in ("core.families.onnx.network", "onnxruntime"):
        monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(ModelFileError, match="needs a library that cannot be loaded"):
        Model.load(Path(__file__).parents[2] / "samples" / "model-v2-onnx.hmax")
    with pytest.raises(HmaxError, match="onnxruntime cannot be loaded"):
        GraphSession(b"")
