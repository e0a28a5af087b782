import pytest
from threadpoolctl import threadpool_limits


@pytest.fixture(autouse=True, scope="module")
def one_thread():
    """As in a worker. On a busy machine, BLAS's threads wait for each other far longer."""
    with threadpool_limits(1):
        yield
