"""What `doctor` learns by running each workload again."""

import os
import re
import shutil
import sys

import pytest

WORK = "for (volatile long n = 0; n < %s; n++) {}"
BY_CHANCE = f"""
    #include <sys/random.h>
    int main(void) {{
        unsigned short drawn;
        getrandom(&drawn, sizeof drawn, 0);
        {WORK % "300000 + 10L * drawn"}
    }}
"""
FILLS_A_TABLE = f"struct T {{ T() {{ {WORK % 900000} }} }} table; int main() {{ {WORK % 100000} }}"
READS_A_LIBRARY = f"""
    #include <stdio.h>
    int main(int argc, char **argv) {{
        {WORK % 1000000}
        for (FILE *input = fopen(argv[1], "r"); getc(input) != EOF;) {WORK % 1000}
    }}
"""


def examined(lab, source, run="{compiler}", more="", files=None, status=0):
    config = f"""
        build = {{ run = "c++ -w main.cpp -o main", compiler = "main" }}
        [[workload]]
        name = "w"
        run = "{run}"
        {more}
    """
    repo = lab.repo(config, {"main.cpp": source, **(files or {})})
    return lab.run("doctor", cwd=repo.path, status=status).out


def start_up_share(said):
    return float(re.search(r"start-up ([\d.]+)% or more", said)[1])


def test_a_sound_config_gets_its_figures_and_no_warning(lab):
    said = lab.run("doctor", cwd=lab.repo().path).out
    assert "noise 0.000% between two runs" in said
    assert 0 < start_up_share(said) < 5
    assert "WARNING" not in said


def test_noise_is_the_difference_between_two_seeds_also_once_a_count_is_cached(lab):
    said = examined(lab, BY_CHANCE)
    assert "WARNING `w` is noisy" in said
    assert "It draws random numbers" in said
    assert "`thresholds.instructions = " in said
    assert lab.run("doctor", cwd=lab.folder / "repo").out == said


def test_noise_within_the_threshold_is_only_stated(lab):
    said = examined(lab, BY_CHANCE, more="thresholds.instructions = 300")
    assert "noise 0.000%" not in said
    assert "WARNING" not in said


def test_static_initialisers_are_start_up(lab):
    said = examined(lab, FILLS_A_TABLE)
    assert 88 < start_up_share(said) < 93
    assert "in the dynamic loader and static initialisers" in said
    assert "Give it a larger input" in said


@pytest.mark.parametrize(
    ("run", "more", "size", "share"),
    [
        ("{compiler} {inputs}/a", "", 100, 91),
        ("{compiler} {inputs}/a", "", 4000, 20),
        ("{compiler} a", 'cwd = "."', 100, 91),
        ("sh -c '{compiler} {file}'", 'files = "a"', 100, 91),
    ],
)
def test_work_that_an_empty_input_also_takes_is_start_up(lab, run, more, size, share):
    said = examined(lab, READS_A_LIBRARY, run, more, {"a": "x" * size})
    assert start_up_share(said) == pytest.approx(share, abs=4)
    assert ("even if its input files are empty" in said) == (share > 50)


@pytest.mark.parametrize(("steps", "is_warned"), [(10, True), (500_000, False)])
def test_an_interpreters_own_start_is_measured(lab, steps, is_warned):
    script = f"#!{os.path.realpath(sys.executable)}\nfor _ in range({steps}): pass\n"
    lab.write("job/compiler", script, executable=True)
    config = lab.write("job/perf.toml", 'workload = [{ name = "w", run = "{compiler}" }]')
    said = lab.run("doctor", "--config", config, "--prebuilt", config.with_name("compiler")).out
    assert ("even if its interpreter has nothing to run" in said) == is_warned


def test_no_build_runs_nothing(lab):
    repo = lab.repo('build.run = "false"\nworkload = [{ name = "w", run = "false" }]')
    assert "is valid: 1 workload" in lab.run("doctor", "--no-build", cwd=repo.path).out


def test_a_file_that_vanishes_from_tmp_does_not_fail_a_command(lab):
    """The real race cannot be timed, so this bubblewrap reports it once for the build."""
    said = "bwrap: Can't bind mount /oldroot/tmp/a.o on /tmp/a.o: No such file or directory"
    once = f'case "$*" in *make*) mkdir {lab.folder}/seen 2>&- && echo "{said}" >&2 && exit 1; esac'
    lab.write("bin/bwrap", f'#!/bin/sh\n{once}\nexec {shutil.which("bwrap")} "$@"', executable=True)
    env = {"PATH": f"{lab.folder}/bin:{os.environ['PATH']}"}
    assert "`compile big.c` runs" in lab.run("doctor", cwd=lab.repo().path, env=env).out
    assert (lab.folder / "seen").exists()


@pytest.mark.parametrize("build", ["", 'build.run = "touch built"'])
@pytest.mark.parametrize(("cwd", "status"), [(".", 2), ("{src}", 0)])
def test_a_compiler_that_is_run_from_the_inputs_is_a_problem(lab, build, cwd, status):
    config = f'{build}\nworkload = [{{ name = "w", run = "sh compiler.sh", cwd = "{cwd}" }}]'
    repo = lab.repo(config, {"compiler.sh": "true"})
    said = lab.run("doctor", cwd=repo.path, status=status).out
    assert ("Run the compiler as `{compiler}`, or from `{src}`" in said) == bool(status)
