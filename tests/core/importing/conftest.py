import onnx
import pytest

from tests.networks import colour_network, import_in_process


@pytest.fixture
def in_process(monkeypatch):
    import_in_process(monkeypatch)


@pytest.fixture
def net(tmp_path):
    onnx.save(colour_network(), tmp_path / "net.onnx")
    return tmp_path / "net.onnx"
