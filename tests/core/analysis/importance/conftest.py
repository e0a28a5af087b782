import pytest

from core.analysis.importance.held_out import find_held_out
from tests.core.analysis.importance.small import stripes_folder, stripes_model


@pytest.fixture(scope="package")
def folder(tmp_path_factory):
    return stripes_folder(tmp_path_factory.mktemp("stripes"))


@pytest.fixture(scope="package")
def model(folder):
    return stripes_model(folder)


@pytest.fixture(scope="package")
def held_out(model, folder):
    return find_held_out(model, folder)
