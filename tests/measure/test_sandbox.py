import os
import shutil
import socket
import subprocess
import threading
import time
import uuid
from pathlib import Path

import pytest

from phasewatch.core.errors import Cancelled, SandboxUnavailable
from phasewatch_workers.measure.host.machine import Machine
from tests.support.lab import COMMAND, row

REFUSING = "#!/bin/sh\necho 'bwrap: setting up uid map: Permission denied' >&2\nexit 1\n"


def as_check(script):
    return f"[[check]]\nname = 'c'\nrun = '''{script}'''\n"


def running(marker):
    found = []
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        try:
            found += [path] * (path.read_bytes().split(b"\0")[:2] == [b"sleep", marker.encode()])
        except OSError:
            continue
    return found


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.fixture
def marker():
    """A duration for `sleep` that no other process has."""
    return f"300.{uuid.uuid4().int % 10**9}"


def test_code_sees_neither_the_workers_files_nor_its_environment(lab, monkeypatch):
    secret = lab.write("key.pem", "the key")
    in_a_mount = lab.write("host/service.env", "the password")
    lab.write("host/tool", "the toolchain\n")
    monkeypatch.setenv("PHASEWATCH_WEBHOOK_SECRET", "the secret")
    files = f"{secret} {lab.folder}/host/* /proc/*/environ /etc/shadow"
    script = f"cat {files} || ls {lab.home} || env; false"
    machine = Machine.for_service(lab.home, mounts=[lab.folder / "host"], hidden=[in_a_mount])
    repo = lab.repo(as_check(f"({script}) 2>/dev/null"))
    [check] = lab.compare(repo, "main", machine=machine).checks
    assert "the toolchain" in check.log
    assert not any(
        word in check.log for word in ("the key", "password", "the secret", "root:", "scratch")
    )


def test_code_has_no_network_but_the_fetch_step_does(lab):
    with socket.create_server(("127.0.0.1", 0)) as server:
        connect = f"bash -c ': < /dev/tcp/127.0.0.1/{server.getsockname()[1]}'"
        repo = lab.repo(f'fetch.run = "{connect}"\nbuild.run = "! {connect}"\n' + as_check(connect))
        comparison = lab.compare(repo, "main")
    assert comparison.failures == []
    assert "Connection refused" in comparison.checks[0].log


def test_a_workload_cannot_write_to_its_build_or_its_inputs(lab):
    repo = lab.repo(as_check("touch {src}/a {inputs}/a /usr/a"))
    [check] = lab.compare(repo, "main").checks
    assert check.log.count("Read-only file system") == 3


@pytest.mark.parametrize("sandbox", [True, False])
def test_what_a_build_leaves_running_ends_with_it(lab, marker, sandbox):
    repo = lab.repo(f'build.run = "setsid sleep {marker} & sleep 0.2"\n' + as_check("true"))
    machine = Machine.for_service(lab.home, sandbox=sandbox)
    assert lab.compare(repo, "main", machine=machine).checks[0].state == "passing"
    assert running(marker) == []


@pytest.mark.parametrize("sandbox", [True, False])
def test_cancelling_ends_the_process_tree_and_leaves_no_files(lab, marker, sandbox):
    repo = lab.repo(f'build.run = "setsid sleep {marker} & sleep 300"\n' + as_check("true"))
    machine = Machine.for_service(lab.home, sandbox=sandbox)
    cancel = threading.Event()
    watcher = threading.Thread(target=lambda: (wait_until(lambda: running(marker)), cancel.set()))
    watcher.start()
    with pytest.raises(Cancelled):
        lab.compare(repo, "main", machine=machine, cancelled=cancel.is_set)
    watcher.join()
    assert running(marker) == []
    assert list((lab.home / "scratch").iterdir()) == []


@pytest.mark.parametrize("sandbox", [True, False])
def test_the_process_tree_dies_with_a_killed_phasewatch(lab, marker, sandbox):
    repo = lab.repo(f'build.run = "setsid sleep {marker} & sleep 300"\n' + as_check("true"))
    if not sandbox:
        lab.write("bin/bwrap", REFUSING, executable=True)
    path = f"{lab.folder}/bin:{os.environ['PATH']}"
    env = {**os.environ, "PHASEWATCH_HOME": str(lab.home), "PATH": path}
    with subprocess.Popen([COMMAND, "compare", "main", "main"], cwd=repo.path, env=env) as process:
        try:
            wait_until(lambda: running(marker))
        finally:
            process.kill()
    wait_until(lambda: not running(marker))


def test_without_bubblewrap_the_service_refuses_and_compare_says_so(lab, monkeypatch):
    lab.write("bin/bwrap", REFUSING, executable=True)
    monkeypatch.setenv("PATH", f"{lab.folder}/bin:{os.environ['PATH']}")
    with pytest.raises(SandboxUnavailable, match=r"Permission denied.*PHASEWATCH_SANDBOX=off"):
        Machine.for_service(lab.home)
    config = (lab.repo(name="plain").path / ".phasewatch.toml").read_text()
    where = """
[[workload]]
name = "where"
run = "sh -c 'realpath . {compiler} {inputs} > paths'"
output = "paths"
"""
    repo = lab.repo(config + where)
    repo.branch("change", "slower-check")
    result = lab.run("compare", "main", "change", "--format", "json", cwd=repo.path).json
    assert "There was no sandbox" in result["notes"][0]
    parse = row(result["rows"], phase="parse")
    assert parse["base"] == parse["head"]
    assert row(result["rows"], phase="check")["verdict"] == "regressed"
    assert [each["output_changed"] for each in result["workloads"]] == [False, False]


def only_these_programs(lab, *names):
    (lab.folder / "bin").mkdir()
    for name in (*names, "bwrap", "git", "cp", "chmod", "strip"):
        (lab.folder / "bin" / name).symlink_to(shutil.which(name))
    (lab.folder / "own-home").mkdir()
    return {"PATH": str(lab.folder / "bin"), "PHASEWATCH_HOME": str(lab.folder / "own-home")}


def test_without_valgrind_the_native_metrics_remain(lab):
    env = only_these_programs(lab, "cc", "as", "ld")
    result = lab.run("profile", "--format", "json", "--", "/bin/true", env=env).json
    assert {each["metric"] for each in result["rows"]} == {"wall", "cpu", "peak-rss", "page-faults"}
    assert "Valgrind is not installed" in result["notes"][0]


def test_without_a_c_compiler_totals_come_from_cachegrind(lab):
    env = only_these_programs(lab, "valgrind")
    result = lab.run("profile", "--format", "json", "--", "/bin/true", env=env).json
    assert {each["metric"] for each in result["rows"]} == {
        "instructions",
        "wall",
        "cpu",
        "page-faults",
    }
    assert "cachegrind" in result["notes"][0]
