"""What builds expect of a machine, and what machines do that builds do not expect."""

import os
import resource
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from phasewatch.core.errors import InputError
from phasewatch.report.layout.build_logs import cut_log, with_fatal_error
from phasewatch_workers.measure.engines import hardware
from phasewatch_workers.measure.engines.interface import CountRequest
from phasewatch_workers.measure.host import testbed
from phasewatch_workers.measure.host.machine import Machine
from phasewatch_workers.measure.host.toolchain_folders import folders_for, showable
from phasewatch_workers.measure.host.variables import passed_variables
from phasewatch_workers.measure.sandbox import process
from tests.service.projects import emitting, toy_config
from tests.support.lab import row


def toy(lab, build=""):
    repo = lab.repo(toy_config(), emitting(10) | {"build.sh": build})
    repo.branch("head", files=emitting(20))
    return repo


def test_a_build_finds_a_user_localhost_and_var_tmp_but_not_the_machines(lab):
    script = """set -e
    [ "$(id -un)" = phasewatch ]; [ "$(wc -l < /etc/passwd)" = 1 ]
    getent hosts localhost; touch /var/tmp/made-by-a-build
    """
    assert lab.compare(toy(lab, script), "head").failures == []
    assert not Path("/var/tmp/made-by-a-build").exists()


def test_a_variable_is_passed_only_by_name_and_its_value_is_in_the_key(lab):
    repo = toy(lab, 'echo "head -c ${CFLAGS:?} /dev/zero > \\$1" > compiler.sh')

    def compare(size, *words, status=0):
        how = {"cwd": repo.path, "env": {"CFLAGS": size}, "status": status}
        return lab.run("compare", "main", "head", "--format=json", *words, **how).json

    message = compare("5", status=3)["failures"][0]["message"]
    assert "`CFLAGS`" in message and "`--pass-env`" in message
    for size in (5, 7):
        assert row(compare(str(size), "--pass-env", "CFLAGS")["rows"], "size")["base"] == size


@pytest.mark.parametrize("name", ["PHASEWATCH_GITHUB_TOKEN", "github_token", "PATH", "CC=gcc"])
def test_some_variables_are_never_passed(name):
    with pytest.raises(InputError, match="--pass-env"):
        passed_variables([name])


@pytest.mark.parametrize(("build", "builds"), [("", 0), (": -march=native", 2)])
def test_another_runner_builds_again_only_for_the_native_cpu(lab, monkeypatch, build, builds):
    repo, search_path = toy(lab, build), os.environ["PATH"]
    for cpu in ("first", "other"):
        (folder := lab.folder / f"random-{cpu}/bin").mkdir(parents=True)
        monkeypatch.setenv("PATH", f"{folder}:{search_path}")
        monkeypatch.setattr(testbed, "_cpu", lambda cpu=cpu: {"cpu": cpu, "cpu features": cpu})
        machine = Machine.for_runner(lab.home, mounts=[], hidden=[], needs_sandbox=True)
        assert lab.compare(repo, "head", machine=machine).failures == []
    assert len(lab.did("Building")) == builds


@pytest.mark.parametrize(
    ("prefix", "parts"),
    [
        ("miniconda3", "conda-meta/x lib/a share/a x86_64-conda-linux-gnu/sysroot"),
        (".nvm/versions/node/v22.1.0", "lib/node_modules include/node"),
        (".pyenv/versions/3.13.1", "lib/python3.13 include/python3.13"),
        (".opam/default", "lib/ocaml"),
        (".ghcup/ghc/9.6.6", "lib/ghc-9.6.6"),
        (".sdkman/candidates/java/21", "release lib/modules conf/security jmods/a"),
        (".cargo", ""),
    ],
)
def test_a_toolchains_folders_are_shown_and_nothing_else(lab, monkeypatch, prefix, parts):
    monkeypatch.setenv("HOME", str(home := lab.folder / "user"))
    files = [lab.write(f"user/{prefix}/{part}", "") for part in ("bin/cc", *parts.split())]
    private = [lab.write(f"user/{name}", "") for name in (".ssh/key", f"{prefix}/credentials")]
    private.append(lab.write("user/lib/mine", ""))
    shown = showable(folders_for([home / prefix / "bin", home / "bin", home]))
    seen = [each for each in (*files, *private) if any(map(each.is_relative_to, shown))]
    assert seen == [each for each in files if "conda-meta" not in each.parts]


def test_a_folder_on_path_that_cannot_be_read_leaves_the_sandbox_on(lab):
    (closed := lab.folder / "closed/bin").mkdir(parents=True)
    closed.parent.chmod(0)
    script = f"""
from pathlib import Path
from phasewatch_workers.measure.host.machine import Machine
Machine.for_runner(Path("{lab.home}"), mounts=[], hidden=[], needs_sandbox=True)
"""
    # Root reads anything, unless it gives that right up.
    without = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] * (os.geteuid() == 0)
    env = os.environ | {"PATH": f"{closed}:{os.environ['PATH']}"}
    try:
        subprocess.run([*without, sys.executable, "-c", script], env=env, check=True)
    finally:
        closed.parent.chmod(0o755)


def test_commands_get_a_limit_on_open_files_that_valgrind_can_bear(lab, monkeypatch):
    """Few kernels allow 2^30 as they come, so the bearable limit is lowered instead."""
    before = resource.getrlimit(resource.RLIMIT_NOFILE)
    monkeypatch.setattr(process, "MAX_OPEN_FILES", 900)
    try:
        assert lab.compare(toy(lab, '[ "$(ulimit -n)" = 900 ]'), "head").failures == []
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, before)


def test_with_two_kinds_of_core_a_run_stays_on_those_that_count(lab, monkeypatch):
    core = max(os.sched_getaffinity(0))
    monkeypatch.setattr(hardware, "FAST_CORES", lab.write("cpus", f"{core}\n"))
    engine = hardware.find_hardware(lab.home / "tools", event=(1, 2))  # Page faults stand in.
    where = {"directory": str(engine.directory), "report_dir": str(lab.folder)}
    asked = ["grep", "Cpus_allowed_list", "/proc/self/status"]
    argv, env = engine.wrap(asked, CountRequest(), **where)
    assert subprocess.check_output(argv, env=os.environ | env).split()[-1] == b"%d" % core


@pytest.mark.parametrize("knows", ["-Zno-parallel-backend", "--jobs-backend=1"])
def test_rustc_gets_the_flag_that_it_knows(lab, knows):
    lab.write(
        "rustc",
        f"""\
        #!/bin/sh
        case "$*" in
        *{knows}*) ;;
        *no-parallel*) echo 'error: unknown unstable option: `no-parallel-backend`' >&2; exit 1 ;;
        *) exit 1 ;;
        esac
        """,
        executable=True,
    )
    config = '[phases]\ntoolchain = "rustc"\n[[workload]]\nname = "a"\nmetrics = ["cpu"]\n'
    repo = lab.repo(config + 'run = "{src}/rustc a.rs {trace_flags}"')
    shutil.copy(lab.folder / "rustc", repo.path)
    repo.commit("Add it")
    comparison = lab.compare(repo, "main")
    assert comparison.failures == []
    assert row(comparison.rows, "cpu")["head"] >= 0


@pytest.mark.parametrize(
    "line",
    [
        "a.c:1:2: \x1b[1;31merror: \x1b[0mexpected ';'",
        "error[E0308]: mismatched types",
        "src/a.d(3): Error: undefined identifier `x`",
        "a.ts(1,2): error TS2304: Cannot find name",
        "./a.go:3:2: undefined: x",
        "a.c:(.text+0x5): undefined reference to `f'",
        "sh: 1: ninja: not found",
    ],
)
def test_the_first_error_survives_any_cut(line):
    harmless = ["cc -Werror -c error.c", "Compiling thiserror v1.0", "0 errors, 2 warnings"]
    lines = [*harmless, line, *map(str, range(5000)), "error: the last"]
    cut = cut_log("\n".join(lines), 600)
    assert cut.startswith(harmless[-1])
    assert (len(cut), line[-10:] in cut, cut.endswith("the last")) == (600, True, True)


@pytest.mark.parametrize("lines_after", [0, 20, 5000])
@pytest.mark.parametrize("lines_between", [12, 5000])
def test_an_early_harmless_error_does_not_displace_the_fatal_one(lines_between, lines_after):
    lines = ["conftest.c:9:1: error: a probe", *["checking for more... yes"] * lines_between]
    lines += ["parse.c:3:1: error: the cause", *["cc -c another_file.c"] * lines_after]
    lines += ["make: *** [Makefile:2: parse.o] Error 1"]
    quoted = with_fatal_error("\n".join(lines), "\n".join(lines[-30:]))
    for text in (quoted, cut_log(quoted, 400), cut_log("\n".join(lines), 400)):
        assert text.count("the cause") == 1
        assert text.endswith("Error 1")
    assert ("a probe" in quoted) == (lines_between == 12)
