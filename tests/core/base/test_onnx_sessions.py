import os
import sys

import pytest

from core.base.onnx_sessions import GraphSession


def test_telemetry_is_off_before_onnxruntime_loads(monkeypatch):
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY")
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(ImportError):
        GraphSession(b"")
    assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"
