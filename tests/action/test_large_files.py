"""GitHub bills each download of a Git LFS file."""

import hashlib
from types import SimpleNamespace

from demo.stand_in import Fault
from tests.action.test_pull_requests import measured
from tests.measure.test_real_repositories import TRACKED, downloads, pointer
from tests.service.projects import report


def test_a_run_downloads_only_the_files_that_the_cache_lacks(runner, github, project):
    def stored(content):
        return pointer(SimpleNamespace(served=project.repository), content)

    project.land(files=TRACKED | {"a.bin": stored(b"one"), "build.sh": "cat *.bin; echo"})
    assert "| one" in measured(runner).log.splitlines()
    assert len(downloads(github)) == 1

    github.git_requests.clear()
    project.open(files={"b.bin": stored(b"two")})
    assert "| onetwo" in measured(runner).log.splitlines()
    assert downloads(github) == [hashlib.sha256(b"two").hexdigest()]

    pull = project.open(files={"b.bin": stored(b"three")})
    github.faults.append(Fault("objects/batch", 403, "The budget is used up."))
    assert not measured(runner).passed
    assert "`The budget is used up.`" in report(pull)
