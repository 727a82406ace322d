"""What differs from one runner to the next: its Python, its CPU, its tools and its network."""

import os
import subprocess
import sys

import pytest

from demo.stand_in import Fault
from tests.action.test_pull_requests import measured
from tests.service.projects import report
from tests.support.languages import newest_python


@pytest.mark.parametrize("project", [None], indirect=True)
def test_it_installs_and_finds_a_guilty_call_on_the_newest_python(runner, github, project, lab):
    """conda-forge's builds lack os.pidfd_open, and few libraries have wheels for the newest."""
    runner.python, runner.temp = newest_python(), lab.folder / "a/b"
    runner.env["PYTHONPATH"] = ""
    pull = github.open_pull_request(project.repository, project.git.branch("x", "slower-check"))

    assert measured(runner).passed
    assert "`count_uses`" in report(pull)
    asked = "import sys; print(sys.version)"
    pythons = runner.python, runner.temp / "phasewatch/venv/bin/python"
    assert len({subprocess.check_output([each, "-c", asked]) for each in pythons}) == 1
    assert not list(runner.temp.glob("phasewatch/venv/lib/*/site-packages/[Ss][Qq]*"))


def test_a_python_that_needs_its_library_works_and_builds_do_not_get_that(runner, project, lab):
    """As setup-python's does, anywhere but in the tool cache of GitHub's own runners."""
    library = lab.write("python/lib/library.c", "int loaded;").with_name("libpython3.test.so")
    start = f'execv("{os.path.realpath(sys.executable)}", argv)'
    program = (
        f"#include <unistd.h>\nextern int loaded;\nint main(int n, char **argv) {{ {start}; "
        "return loaded; }"
    )
    python = lab.write("python/bin/python.c", program).with_suffix("")
    subprocess.run(["cc", "-shared", "-o", library, library.with_name("library.c")], check=True)
    linking = ["-L", library.parent, "-lpython3.test"]
    subprocess.run(["cc", "-o", python, python.with_suffix(".c"), *linking], check=True)
    assert b"libpython3.test.so" in subprocess.run([python], capture_output=True).stderr
    runner.python, runner.temp = python, lab.folder / "a/b"
    pull = project.open(files={"build.sh": 'echo "path: ${LD_LIBRARY_PATH-none}."; false'})
    opened = runner.last_event()

    assert "path: none." in measured(runner).log
    assert (runner.temp / "phasewatch/venv/bin/python").resolve() == python
    assert "LD_LIBRARY_PATH" not in report(pull)

    runner.env["LD_LIBRARY_PATH"] = "/opt/llvm/lib"
    job = measured(runner, event=opened, **{"pass-env": "LD_LIBRARY_PATH"})
    assert "path: /opt/llvm/lib." in job.log


def test_a_base_is_saved_once_and_the_default_branchs_newer_entry_is_found(runner, github, project):
    pull = project.open()
    measured(runner)
    project.push(pull, 1001)
    assert f"The build of {project.git.base[:7]} comes from the cache" in measured(runner).log
    assert len(runner.caches) == 1

    landed = project.land(900)
    measured(runner)
    project.push(pull, 901)
    assert f"The build of {landed[:7]} comes from the cache" in measured(runner).log
    assert [scope for scope, *_ in runner.caches] == [f"pull {pull.number}", "main"]

    project.land(800)
    measured(runner)
    assert len(list(runner.caches[-1][2].glob("cache/builds/*/record.json"))) == 1


def test_a_toolchain_in_a_home_works_and_a_dropped_variable_is_named(runner, project, lab):
    lab.write("user/.nvm/versions/node/v1/lib/greeting", "hello from lib")
    lab.write("user/.nvm/versions/node/v1/etc/npmrc", "top secret")
    script = '#!/bin/sh\ncd "${0%/*}/.."; cat lib/greeting etc/npmrc; true'
    tool = lab.write("user/.nvm/versions/node/v1/bin/host-cc", script, executable=True)
    runner.env |= {"PATH": f"{tool.parent}:{os.environ['PATH']}", "CC": "host-cc"}
    pull = project.open(files={"build.sh": '"${CC:?}"'})
    opened = runner.last_event()

    assert not measured(runner).passed
    assert "This machine sets `CC`" in report(pull)
    assert "`pass-env`" in report(pull)

    job = measured(runner, event=opened, **{"pass-env": "CC"})
    assert (job.passed, "hello from lib" in job.log, "top secret" in job.log) == (True, True, False)


def test_a_fetch_that_fails_is_tried_again(runner, github, project):
    project.open(2000)
    github.faults += [Fault("GIT .* info/refs", 503), Fault("GIT .* pack", cut=True)]
    assert measured(runner).outputs["headline"] == "1 regression"
    assert [each.times for each in github.faults] == [0, 0]


def test_a_sha256_repository_gets_its_comment(sha256, runner, project):
    pull = project.open(2000)
    assert len(pull.head_sha) == 64
    assert measured(runner).passed
    assert "1 regression" in report(pull)
