"""The arm64 Valgrind under QEMU, which scripts/install-arm64-valgrind sets up."""

import os

import pytest

from phasewatch_workers.measure.engines.choice import find_counter
from tests.counter.conftest import Bench, program_builder
from tests.support.paths import ROOT

ARM_ROOT = ROOT / ".venv/arm64"
PREFIX = "aarch64-linux-gnu-"
ON_ARM = {"PATH": f"{ARM_ROOT}/usr/bin:{os.environ['PATH']}", "CC": f"{PREFIX}gcc"}


@pytest.fixture(scope="session")
def counter(tools_folder):
    with pytest.MonkeyPatch.context() as patch:
        for name, value in ON_ARM.items():
            patch.setenv(name, value)
        found = find_counter(tools_folder)
    assert (found.kind, found.note) == ("counter", None)
    assert (found.directory / "phasewatch-arm64-linux").exists(), "Run `make test`."
    return found


@pytest.fixture(scope="session")
def program(tmp_path_factory):
    return program_builder(tmp_path_factory, PREFIX)


@pytest.fixture
def bench(counter, tmp_path):
    return Bench(counter, tmp_path)
