import os
from types import SimpleNamespace

import pytest

from demo.stand_in import StandIn
from tests.action.runner import Runner
from tests.measure.test_sandbox import REFUSING
from tests.service.projects import Project, toy_config


@pytest.fixture
def github():
    with StandIn() as github:
        github.hook.held = []
        yield github


@pytest.fixture
def project(github, tmp_path, request):
    """Private, so that fetching takes the token. Parametrize it with a config."""
    config = getattr(request, "param", toy_config())
    project = Project(SimpleNamespace(github=github), tmp_path / "project", config, private=True)
    project.git.git("config", "uploadpack.allowFilter", "true")
    return project


@pytest.fixture(scope="session")
def runners_machine(tmp_path_factory):
    return tmp_path_factory.mktemp("runner")


@pytest.fixture
def runner(github, project, runners_machine, tmp_path, tools_folder):
    runner = Runner(github, project.repository, runners_machine, tmp_path, tools_folder)
    yield runner
    runner.close()


@pytest.fixture
def without_a_sandbox(runner, lab):
    lab.write("bin/bwrap", REFUSING, executable=True)
    runner.env["PATH"] = f"{lab.folder}/bin:{os.environ['PATH']}"
