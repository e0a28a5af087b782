import os
import tempfile
from importlib.util import find_spec
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from explorer.app.qt_libraries import start_up_problem

_ROOT = Path(__file__).parents[1]

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
# Set before any worker process starts, so that no test touches the user's own folders.
_home = tempfile.TemporaryDirectory(prefix="hmax-tests-", ignore_cleanup_errors=True)
os.environ["HMAX_EXPLORER_HOME"] = _home.name
os.environ["HF_HUB_CACHE"] = f"{_home.name}/hub"  # A downloaded outline model would be used.
os.environ["HMAX_EXPLORER_CALTECH_URL"] = "off"
os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # Some tests import onnxruntime themselves.

# One path throughout, compiled once: the two differ in their last bits.
os.environ.setdefault("HMAX_EXPLORER_ENGINE", "compiled")
os.environ.setdefault("HMAX_EXPLORER_CODE_CACHE", str(_ROOT / ".pytest_cache" / "code"))
os.environ["PYTEST_QT_API"] = "pyqt6"

_QT_PROBLEM = start_up_problem() if find_spec("PyQt6") else "PyQt6 is not installed."
pytest_plugins = [] if _QT_PROBLEM else ["pytestqt.plugin"]
collect_ignore = ["explorer"] if _QT_PROBLEM else []

settings.register_profile(
    "quick",
    max_examples=20,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")


def pytest_terminal_summary(terminalreporter):
    if _QT_PROBLEM:
        terminalreporter.write_line(f"tests/explorer was left out. {_QT_PROBLEM}", yellow=True)


@pytest.fixture(scope="session")
def test_data():
    """The folder of public pictures, which are read in place and never copied into the project."""
    folder = os.environ.get("HMAX_EXPLORER_TEST_DATA")
    if not folder:
        pytest.skip("set HMAX_EXPLORER_TEST_DATA to the folder of public test data")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def caltech(test_data):
    return test_data / "caltech101" / "101_ObjectCategories"
