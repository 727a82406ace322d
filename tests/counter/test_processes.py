import shutil
import subprocess

import pytest

from phasewatch.core.errors import MeasurementError

WORK = {"work": ["work"]}


@pytest.mark.parametrize("way", ["fork", "vfork", "spawn", "exec", "failed-exec"])
def test_work_on_both_sides_of_a_fork_or_exec_is_counted_once(bench, program, way):
    counts = bench.count(program("processes.c"), way, phases=WORK, functions=True)

    assert counts.phases["work"].instructions == counts.functions["work"] == 2 * 2001
    assert counts.warnings == []


def test_a_script_and_the_programs_it_starts_are_followed(bench, program, tmp_path):
    script = tmp_path / "driver"
    script.write_text('#!/bin/sh\n"$1" nothing; (:); (:); "$1" nothing | cat\n')
    script.chmod(0o755)

    counts = bench.count(script, program("processes.c"), phases=WORK)

    assert counts.phases["work"].instructions == 2 * 2001


def test_commands_in_fresh_sandboxes_add_up_although_their_pids_repeat(bench, program):
    sandbox = ["bwrap", "--unshare-all", "--dev-bind", "/", "/", "--proc", "/proc"]
    for _ in range(3):
        done = bench.run(program("processes.c"), "fork", launcher=sandbox, phases=WORK)
        assert done.returncode == 0, done.stderr

    assert bench.read().phases["work"].instructions == 6 * 2001


def test_a_workers_instructions_do_not_go_to_the_thread_that_waits(bench, program):
    counts = bench.count(program("processes.c"), "threads", phases=WORK | {"join": ["join_*"]})

    assert counts.phases["work"].instructions == 2001 + 3 * 2_000_001
    assert counts.phases["join"].instructions < 100_000
    assert counts.phases["other"].instructions > 3 * 2_000_001
    assert counts.threads == 4
    assert "may not repeat" in counts.warnings[0]


def test_a_killed_child_gives_no_count(bench, program):
    assert bench.run(program("processes.c"), "kill").returncode == 0

    with pytest.raises(MeasurementError, match="never finished"):
        bench.read()


def test_a_command_that_does_not_exist_gives_no_count(bench):
    assert bench.run("/no/such/compiler").returncode != 0

    with pytest.raises(MeasurementError, match="left no count"):
        bench.read()


def test_a_setuid_child_is_refused_by_name(bench, tmp_path):
    shutil.copy("/bin/true", tmp_path / "privileged")
    (tmp_path / "privileged").chmod(0o4755)

    bench.run("sh", "-c", "./privileged; true")

    with pytest.raises(MeasurementError, match="setuid"):
        bench.read()


def test_a_32_bit_child_is_refused_rather_than_left_out(bench, tmp_path):
    source = ".globl _start; _start: mov $1, %eax; xor %ebx, %ebx; int $0x80\n"
    build = ["gcc", "-m32", "-nostdlib", "-static", "-xassembler", "-", "-o", tmp_path / "old"]
    subprocess.run(build, input=source, text=True, check=True)

    bench.run("sh", "-c", "./old; true")

    with pytest.raises(MeasurementError, match="64-bit"):
        bench.read()


def test_the_programs_output_holds_nothing_of_the_counters(bench):
    bench.count("sh", "-c", "echo out; /bin/echo err >&2", phases=WORK, functions=True)

    assert (bench.stdout, bench.stderr) == ("out\n", "err\n")
    assert bench.counter.log(bench.report_dir) == ""


def test_valgrinds_settings_files_and_variable_have_no_effect(bench, program, tmp_path):
    (tmp_path / ".valgrindrc").write_text("--trace-children-skip=*\n")
    env = {"HOME": str(tmp_path), "VALGRIND_OPTS": "--no-such-option"}

    counts = bench.count(program("processes.c"), "spawn", env=env, phases=WORK)

    assert counts.phases["work"].instructions == 2 * 2001


@pytest.mark.parametrize(
    ("script", "is_used"),
    [("cat link", True), ("own/true", True), ("ls own", False), ("cat owner", False)],
)
def test_it_tells_whether_a_file_of_the_own_paths_was_used(bench, tmp_path, script, is_used):
    (tmp_path / "own").mkdir()
    shutil.copy("/bin/true", tmp_path / "own")
    (tmp_path / "link").symlink_to("own/true")
    (tmp_path / "owner").touch()

    counts = bench.count("sh", "-c", f"{script} >/dev/null", own_paths=[f"{tmp_path}/own"])

    assert counts.used_own_paths is is_used


def test_a_program_behind_several_links_finds_its_own_file(bench, tmp_path):
    (tmp_path / "alternative").symlink_to("/usr/bin/readlink")
    (tmp_path / "command").symlink_to("alternative")

    bench.count("./command", "/proc/self/exe")

    assert bench.stdout == "/usr/bin/readlink\n"
