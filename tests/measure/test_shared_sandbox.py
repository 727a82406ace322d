"""Commands that take turns in one sandbox, and must notice as little of each other as in two."""

import tempfile
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import pytest

from phasewatch.core.errors import MeasurementError
from phasewatch_workers.measure.files.cache import Cache
from phasewatch_workers.measure.host.machine import Machine
from phasewatch_workers.measure.host.workbench import RunSetting, Tracker, Workbench
from phasewatch_workers.measure.sandbox.interface import CommandIo
from tests.support.lab import Lab


@pytest.fixture(scope="module")
def machine(tmp_path_factory, tools_folder):
    return Machine.for_service(Lab(tmp_path_factory.mktemp("turns"), tools_folder).home)


@pytest.fixture
def run(machine):
    def run(*scripts, on=machine, setting=None, **io):
        """What each script printed. `run.used` has their usages, and `run.out` their folder."""
        cache = held.enter_context(Cache(on.home, fresh=False))
        bench = Workbench(on, on.testbed, cache, Tracker(), lambda: False)
        workdir = held.enter_context(bench.workdir(setting or RunSetting()))
        run.out = workdir.folder / "out"
        ended = workdir.run_in_turn("It", [["sh", "-c", e] for e in scripts], CommandIo(**io))
        run.used = [usage for usage, _ in ended]
        return [streams.tail() for _, streams in ended]

    with ExitStack() as held:
        yield run


def test_each_has_its_own_log_and_usage(run):
    large = "dd if=/dev/zero of=/dev/null bs=60M count=1 2> /dev/null"
    first_id, second_id = map(int, run(f"echo $$; {large}", "echo $$ >&2"))
    assert first_id == 2 < second_id
    first, second = run.used
    assert first.peak_rss_bytes > 60 << 20 > 10 * second.peak_rss_bytes
    assert first.page_faults > second.page_faults > 0


@pytest.mark.parametrize("folder", ["/tmp", "/dev/shm"])
def test_none_finds_a_temporary_file_of_the_one_before(run, folder):
    assert run(f"touch {folder}/left", f"ls {folder}", "echo last") == ["", "", "last"]


def test_none_finds_the_processes_or_the_logs_of_the_others(run):
    look = "cd /proc; echo [0-9]* self/fd/*"
    *_, printed, _ = run("setsid sleep 300 &", "true", look, "true")
    _, _, *descriptors = printed.split()
    assert descriptors == run(look)[0].split()[2:]


@pytest.mark.parametrize("lacking", ["nothing", "sandbox", "launcher"])
def test_a_failure_has_its_own_log_and_ends_the_turns(run, machine, lacking):
    on = Machine.for_service(machine.home, sandbox=False) if lacking == "sandbox" else machine
    on = replace(on, launcher=None) if lacking == "launcher" else on
    with pytest.raises(MeasurementError, match="exited with status 3") as failure:
        run("echo fine", "echo why; exit 3", "touch later", on=on)
    assert (failure.value.log, [*run.out.iterdir()]) == ("why", [])


def test_an_allowed_status_does_not_end_them(run):
    assert run("echo a; exit 1", "echo b", "echo c; exit 1", exit_codes=(0, 1)) == ["a", "b", "c"]


def test_a_command_that_kills_the_launcher_is_not_run_again(run, machine):
    unconfined = Machine.for_service(machine.home, sandbox=False)
    with pytest.raises(MeasurementError, match="was killed"):
        run("true", "echo x >> runs; kill -9 $PPID", on=unconfined)
    assert (run.out / "runs").read_text() == "x\n"


def test_each_reads_all_of_its_stdin(run):
    first, second = run("wc -c", "wc -c", stdin="/etc/os-release")
    assert first == second != "0"


def test_each_has_the_whole_time_limit(run):
    with pytest.raises(MeasurementError, match="timed out after 2 s") as failure:
        run(*["sleep 0.6"] * 4, "echo hangs; sleep 300", setting=RunSetting(timeout_s=2))
    assert failure.value.log == "hangs"


@pytest.mark.parametrize(("count", "padding"), [(70, 0), (30, 100_000)])
def test_more_than_one_launcher_can_be_given_all_run(run, count, padding):
    scripts = (f"echo {number} #{'x' * padding}" for number in range(count))
    assert run(*scripts) == [*map(str, range(count))]


def test_an_output_that_holds_a_process_id_is_that_of_a_counted_run(lab):
    config = """workload = [{ name = "w", run = ["true", "sh -c 'echo $$ > a'"], output = "a" }]"""
    assert not [note for note in lab.compare(lab.repo(config), "main").notes if "output" in note]


def test_only_the_users_commands_see_what_lies_around_in_tmp(run, machine):
    with tempfile.NamedTemporaryFile(dir="/tmp") as stray:
        own, look = Machine.own(machine.home), f"ls /tmp | grep {Path(stray.name).name}; true"
        assert run(look, on=own) == [Path(stray.name).name]
        assert run(look, on=own, setting=RunSetting(is_tool=True)) == [""]
