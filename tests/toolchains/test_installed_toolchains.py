import subprocess

import pytest

from tests.support.lab import row
from tests.toolchains.profiles import SUM_C, of_command, phases

MAIN_C = "int sum(int *, int);\nint main(int count, char **words) { return sum(&count, 1) - 1; }\n"


@pytest.fixture
def project(lab):
    lab.write("project/main.c", MAIN_C)
    return lab.write("project/sum.c", SUM_C).parent


def make(project, command):
    subprocess.run(command.split(), cwd=project, check=True)


def test_gcc_gives_its_passes_as_counts_that_add_up(lab, project):
    profile = of_command(lab, "gcc", "gcc -O2 -c sum.c", "instructions", cwd=project)
    passes = phases(profile)
    assert passes["integrated RA"] > 0
    assert not any(name.startswith("phase ") for name in passes)
    assert sum(passes.values()) == pytest.approx(row(profile["rows"])["value"], rel=0.1)
    assert profile["notes"] == []


def test_a_compile_too_short_for_gccs_clock_is_no_failure(lab):
    lab.write("empty.c", "")
    assert "other" in phases(of_command(lab, "g++", "gcc -c empty.c", "wall"), "wall")


def test_lld_is_counted_by_phase(lab, project):
    make(project, "gcc -c sum.c")
    command = "ld.lld-14 -shared sum.o -o /dev/null"
    profile = of_command(lab, "lld", command, "instructions", "peak-heap", cwd=project)
    assert phases(profile)["Parse input files"] > 0
    assert phases(profile, "peak-heap")["Parse input files"] > 0
    assert profile["notes"] == []


def test_lld_gets_its_flags_through_a_driver(lab, project):
    make(project, "gcc -c sum.c main.c")
    command = "clang-14 -fuse-ld=lld sum.o main.o -o app"
    times = phases(of_command(lab, "lld", command, "wall", cwd=project), "wall")
    assert times["ExecuteLinker"] > 0
    assert {path.name for path in project.glob("app*")} == {"app"}


def test_llcs_timers_are_counts(lab, project):
    make(project, "clang-14 -S -emit-llvm sum.c")
    profile = of_command(lab, "llc", "llc-14 sum.ll", "instructions", cwd=project)
    assert phases(profile)["X86 Assembly Printer"] > 10_000


def test_opts_timers_are_read(lab, project):
    make(project, "clang-14 -O1 -S -emit-llvm sum.c")
    profile = of_command(lab, "opt", "opt-14 -O2 sum.ll -o /dev/null", "wall", cwd=project)
    assert "InstCombinePass" in phases(profile, "wall")


@pytest.mark.parametrize(
    ("arguments", "compiles", "written"),
    [
        ("-c sum.c", 1, {"sum.o"}),
        ("-c sum.c -o /dev/null", 1, set()),
        ("-c -- sum.c", 1, {"sum.o"}),
        ("-c -include stdio.h sum.c main.c", 2, {"sum.o", "main.o"}),
        ("sum.c main.c", 2, {"a.out"}),
        ("sum.c main.c -o sum", 2, {"sum"}),
    ],
)
def test_clangs_traces_stay_out_of_the_users_folder(lab, project, arguments, compiles, written):
    own = lab.write("project/sum.json", "the user's own")
    profile = of_command(lab, "clang", f"clang-14 {arguments}", "wall", cwd=project)
    assert len(phases(profile, "wall", "runs")["ExecuteCompiler"] or [0]) == compiles
    assert "X86 Assembly Printer" in phases(profile, "wall")
    assert "RunPass" not in phases(profile, "wall")
    assert {path.name for path in project.iterdir()} == {"sum.c", "main.c", "sum.json", *written}
    assert own.read_text() == "the user's own"


def test_the_phases_command_keeps_a_traces_own_names(lab, project):
    make(project, "clang-14 -c sum.c -ftime-trace -ftime-trace-granularity=0")
    assert "RunPass" in lab.run("phases", project / "sum.json", "--format", "json").json["phases"]


def test_ldc_does_not_pass_its_flags_to_the_program_that_it_runs(lab):
    lab.write("app.d", "extern(C) int main(int count, char** words) { return count - 2; }\n")
    profile = of_command(lab, "ldc2", "ldc2 -betterC -run app.d argument", "wall")
    assert phases(profile, "wall")["codegen"] > 0
