"""How the compiled code reaches a process, and what happens when it cannot."""

import os
import subprocess
import sys

import psutil
import pytest

from core import NetworkConfig, UsageError
from core.base.engine_choice import VARIABLE, serving
from core.families.hmax.compiled import loader, store
from core.families.hmax.compiled.loader import engine_for, warm_up
from core.families.hmax.compiled.machine import Machine
from tests.core.base.processes import wait_until_gone

CONFIG = NetworkConfig()


@pytest.fixture(scope="module")
def key_and_code():
    assert warm_up(wait=True)
    key = Machine.here().key
    return key, store.read(key)


@pytest.fixture
def fresh(key_and_code, tmp_path, monkeypatch):
    """A process that has loaded nothing yet, with an empty store."""
    monkeypatch.setenv(store.FOLDER, str(tmp_path))
    monkeypatch.delenv(VARIABLE, raising=False)
    monkeypatch.setattr(loader, "_loader", loader.Loader())
    yield loader._loader
    loader._loader.stop()


def test_numpy_serves_the_first_call_and_further_calls_get_the_code_compiled(fresh, key_and_code):
    assert engine_for(CONFIG) is None
    assert fresh._thread is None
    assert engine_for(CONFIG) is None
    fresh._thread.join()
    assert engine_for(CONFIG) is not None
    assert store.read(key_and_code[0]) is not None


def test_stored_code_serves_the_very_first_call(fresh, key_and_code):
    store.write(*key_and_code)
    assert engine_for(CONFIG) is not None
    assert fresh._child is None
    with serving("numpy"):
        assert engine_for(CONFIG) is None


@pytest.mark.parametrize("damage", [lambda data: data[:-9], lambda data: data[::-1], lambda _: b""])
def test_damaged_code_is_never_loaded(fresh, key_and_code, damage, tmp_path):
    store.write(*key_and_code)
    (file,) = tmp_path.glob("*/*")
    file.write_bytes(damage(file.read_bytes()))
    assert engine_for(CONFIG) is None


def test_code_for_another_processor_or_source_is_never_loaded(fresh, key_and_code, tmp_path):
    store.write("other", key_and_code[1])
    (other,) = tmp_path.glob("*/*")
    store.write(*key_and_code)
    (own,) = set(tmp_path.glob("*/*")) - {other}
    other.replace(own)
    assert engine_for(CONFIG) is None


def test_old_code_does_not_pile_up(fresh, tmp_path):
    for number in range(20):
        store.write(str(number), bytes(10**6))
    assert len(list(tmp_path.glob("*/*"))) == 8


def test_it_compiles_where_nothing_can_be_stored(fresh, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv(store.FOLDER, str(tmp_path / "file" / "code"))
    assert warm_up(wait=True)


def test_a_compiler_that_fails_leaves_numpy_serving_and_says_so(fresh, monkeypatch, caplog):
    monkeypatch.setattr(sys, "executable", "no-such-python")
    assert not warm_up(wait=True)
    assert engine_for(CONFIG) is None
    assert caplog.text.count("without compiled code") == 1


def test_an_unknown_choice_is_refused_by_name(monkeypatch):
    monkeypatch.setenv(VARIABLE, "fast")
    with pytest.raises(UsageError, match="HMAX_EXPLORER_ENGINE is 'fast'"):
        engine_for(CONFIG)


_COMPILING = """
import sys, time
from core.families.hmax.compiled import loader
loader.warm_up(wait=False)
while loader._loader._child is None:
    time.sleep(0.01)
print(loader._loader._child.pid, flush=True)
sys.stdin.read()
"""


@pytest.mark.skipif(os.name != "posix", reason="it holds the compiler back by a file lock")
@pytest.mark.parametrize("killed", [False, True])
def test_the_compiler_ends_with_the_app(fresh, killed):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with (
        store.one_at_a_time(),
        subprocess.Popen([sys.executable, "-c", _COMPILING], **pipes) as app,
    ):
        compiler = psutil.Process(int(app.stdout.readline()))
        if killed:
            app.kill()
        app.stdin.close()
        wait_until_gone([compiler])
    assert killed or app.returncode == 0
