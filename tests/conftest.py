import os
import tempfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
# Set before any worker process starts, so that no test touches the user's own folders.
_home = tempfile.TemporaryDirectory(prefix="hmax-tests-", ignore_cleanup_errors=True)
os.environ["HMAX_EXPLORER_HOME"] = _home.name
os.environ["HMAX_EXPLORER_CALTECH_URL"] = "off"

settings.register_profile(
    "quick",
    max_examples=20,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")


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
