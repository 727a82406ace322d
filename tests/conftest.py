import gc

import pytest

from tests.support.example import ExampleRepo
from tests.support.lab import Lab

# GitHub's API descriptions are a million objects, which the collector would search over and over.
gc.set_threshold(50_000)


@pytest.fixture(scope="session")
def tools_folder(tmp_path_factory, worker_id):
    base = tmp_path_factory.getbasetemp()
    folder = (base if worker_id == "master" else base.parent) / "counter-cache"
    folder.mkdir(exist_ok=True)
    return folder


@pytest.fixture
def lab(tmp_path, tools_folder):
    return Lab(tmp_path, tools_folder)


@pytest.fixture
def sha256(monkeypatch):
    """The test's repositories use SHA-256, as new ones do from Git 3 on."""
    monkeypatch.setattr(ExampleRepo, "object_format", "sha256")
