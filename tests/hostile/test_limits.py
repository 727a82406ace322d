"""Every program here is bounded, and would be harmless if its limit failed."""

import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

from demo.stand_in import StandIn
from phasewatch.core.errors import InputError, MeasurementError
from phasewatch_workers.measure.files.trees import remove_tree
from phasewatch_workers.measure.git import repository
from phasewatch_workers.measure.git.checkout import Checkouts
from phasewatch_workers.measure.git.mirror import Mirror
from phasewatch_workers.measure.git.repository import Commit
from phasewatch_workers.measure.host.machine import Machine
from phasewatch_workers.measure.sandbox.interface import Command, Mount, Quota
from phasewatch_workers.measure.sandbox.process import Failed, Streams, run_command
from tests.support.lab import Lab, row

MIB = 1 << 20
SMALL = Quota(64 * MIB, 50, 16 * MIB, memory_reserve_bytes=0, disk_reserve_bytes=0)
MEMORY, PROCESSES, DISK = "64 MiB of memory", "50 processes and threads", "16 MiB of disk"


@pytest.fixture(scope="module")
def machines(tmp_path_factory, tools_folder):
    """With a sandbox and without. Both have `greedy` on their PATH."""
    lab = Lab(tmp_path_factory.mktemp("limits"), tools_folder)
    programs = lab.folder / "programs"
    (programs / "hidden").mkdir(parents=True)
    source = Path(__file__).with_name("greedy.c")
    subprocess.run(["cc", "-pthread", "-o", programs / "greedy", source], check=True)
    how = {"mounts": [programs], "hidden": [programs / "hidden"]}
    return {each: Machine.for_service(lab.home, sandbox=each, **how) for each in (True, False)}


@pytest.fixture
def run(machines, tmp_path):
    def run(script, *, sandbox=True, limits=SMALL):
        """Why it failed, and what it printed. None if it succeeded."""
        machine, streams = machines[sandbox], Streams(tmp_path / "log", tmp_path / "log")
        (tmp_path / "out").mkdir()
        mounts = {"out": Mount(tmp_path / "out", writable=True)}
        folder = f"{machine.sandbox.root}/out"
        command = Command(["sh", "-c", script], folder, machine.env, 60, mounts, limits=limits)
        [ended] = run_command(command, streams, machine.sandbox, machine.launcher, lambda: False)
        remove_tree(tmp_path / "out")
        return f"{ended.reason}: {streams.tail()}" if isinstance(ended, Failed) else None

    return run


@pytest.mark.parametrize(
    ("script", "limit"),
    [
        ("greedy memory 200 10", MEMORY),
        ("for i in 1 2 3 4 5; do setsid greedy memory 30 10 & done; wait", MEMORY),
        ("greedy memory-after-main 200 10", MEMORY),
        ("greedy /tmp/hoard 200 10", MEMORY),
        ("greedy /dev/shm/hoard 200 10", MEMORY),
        ("cd /tmp; greedy deleted 200 10", MEMORY),
        ("greedy memfd 200 10", MEMORY),
        ("greedy processes 200 10", PROCESSES),
        ("greedy threads 200 10", PROCESSES),
        ("greedy hoard 200 10", DISK),
        ("greedy deleted 200 10", DISK),
        ("mkdir -m 300 closed; greedy closed/hoard 200 10", DISK),
        ("greedy empty-files 20000 10", DISK),
        ("fallocate -l 200M hoard", DISK),
    ],
)
def test_a_command_that_takes_too_much_is_stopped_and_told_which_limit(run, script, limit):
    assert f"more than the limit of {limit} (`PHASEWATCH_" in run(script)


@pytest.mark.parametrize(
    ("what", "limit"), [("memory", MEMORY), ("processes", PROCESSES), ("deleted", DISK)]
)
def test_the_limits_hold_without_a_sandbox_too(run, what, limit):
    assert limit in run(f"exec greedy {what} 200 10", sandbox=False)


@pytest.mark.parametrize(
    "script",
    [
        "greedy address-space 1000000 0.4",
        "greedy memory-shared-by-forks 40 0.4",
        "greedy processes 40 0.4",
        "truncate -s 10G sparse; greedy hoard 8 0; for i in 1 2 3; do ln hoard $i; done; sleep 0.3",
    ],
)
def test_what_only_looks_large_is_left_alone(run, script):
    assert run(script) is None


def test_the_machine_keeps_a_reserve_whatever_the_limits(run):
    roomy = Quota(1 << 50, 50, 1 << 50, memory_reserve_bytes=0, disk_reserve_bytes=0)
    short_of_memory = replace(roomy, memory_reserve_bytes=1 << 50)
    assert "running out of memory" in run("greedy memory 900 10", limits=short_of_memory)
    short_of_disk = replace(roomy, disk_reserve_bytes=1 << 50)
    assert "disk was filling up" in run("fallocate -l 900M hoard", limits=short_of_disk)


def test_code_has_no_other_place_to_keep_memory_in(run, machines):
    assert "unshare failed" in run("unshare --user true")
    hidden = machines[True].home.parent / "programs/hidden"
    assert "Read-only file system" in run(f"touch {hidden}/hoard")


def test_the_kernel_would_kill_the_command_before_the_worker(run):
    assert run("cat /proc/self/oom_score_adj; false").endswith(": 1000")


def test_a_log_that_was_made_unreadable_is_still_shown(run, tmp_path):
    assert run("echo why; chmod 0 /dev/stdout; false").endswith(": why")
    assert (tmp_path / "log").stat().st_mode & 0o400


def test_limits_change_no_count(lab):
    repo = lab.repo('[[workload]]\nname = "w"\nrun = "sleep 0.2"\nmetrics = ["instructions"]\n')
    machine = Machine.for_service(lab.home)
    counts = [
        row(lab.compare(repo, "main", machine=each, fresh=True).rows)["head"]
        for each in (machine, replace(machine, limits=None))
    ]
    assert counts[0] == counts[1] > 0


def test_a_commit_too_large_to_check_out_is_refused_before_it_is_written(lab, monkeypatch):
    monkeypatch.setenv("PHASEWATCH_DISK_LIMIT", "2M")
    repo = lab.repo('build.run = "true"\n[[check]]\nname = "c"\nrun = "true"\n')
    repo.branch("copies", files={f"copy-{n}": "x" * 100_000 for n in range(50)})
    [failure] = lab.compare(repo, "copies").failures
    assert failure.side == "head"
    assert "is larger than the limit of 2 MiB" in failure.message

    monkeypatch.setattr("phasewatch_workers.measure.git.repository.MAX_FILES", 50)
    with pytest.raises(InputError, match="more than 50 files"):
        repository.Repository.containing(repo.path)[0].changed_paths("main", "copies")


def test_a_pull_requests_own_submodules_come_without_history_and_in_bounded_number(lab):
    repo, library = lab.repo(), lab.repo(files={"note": "a second commit"}, name="library")
    with StandIn() as github:
        url, library_url = (
            github.shapes.repository(github.add_repository(name, each.path))["clone_url"]
            for name, each in (("acme/compiler", repo), ("acme/library", library))
        )
        entry = f'[submodule "{{0}}"]\npath = {{0}}\nurl = {library_url}\n'
        many = repo.branch("many", files={".gitmodules": "".join(map(entry.format, range(501)))})
        repo.git("clone", "--quiet", library.path, "library")
        head = repo.commit("Add one", {".gitmodules": entry.format("library")})
        mirror = Mirror(lab.home, "compiler")
        mirror.fetch(url, ["+refs/heads/*:refs/heads/*"])
        checkouts = Checkouts(lab.home, Commit(mirror, repo.base), trust_all=False)
        _, (_, fetched, sha) = checkouts.parts(mirror, head)
        assert fetched.git("rev-list", "--all") == sha == library.base
        with pytest.raises(MeasurementError, match="more than 500 submodules"):
            list(checkouts.parts(mirror, many))


@pytest.mark.parametrize("text", ["1.5G", " 1536 m ", "1.5GiB", "1536MB"])
def test_a_size_is_read_however_it_is_typed(monkeypatch, tmp_path, text):
    monkeypatch.setenv("PHASEWATCH_MEMORY_LIMIT", text)
    assert Quota.from_environment(tmp_path).memory_bytes == 1536 * MIB


@pytest.mark.parametrize(
    ("name", "text"), [("MEMORY", "8"), ("DISK", "0G"), ("PROCESS", "many"), ("CACHE", "1,5G")]
)
def test_a_limit_that_cannot_be_read_is_named(lab, monkeypatch, name, text):
    monkeypatch.setenv(f"PHASEWATCH_{name}_LIMIT", text)
    with pytest.raises(InputError, match=f"PHASEWATCH_{name}_LIMIT is '{text}'. Give a"):
        Machine.own(lab.home)
