import pytest

from tests.counter.conftest import bench, counter
from tests.support.languages import SEARCH_PATH

__all__ = ["bench", "counter"]


@pytest.fixture(autouse=True)
def compilers_on_path(monkeypatch):
    monkeypatch.setenv("PATH", SEARCH_PATH)
