"""A project's own benchmarks, each with its real harness."""

import re

import pytest

from phasewatch.core.config.harnesses import harness_named
from phasewatch.report.formats import render_comment
from phasewatch.report.layout.comparison import headline
from phasewatch_workers.measure.explain.benchmark_code import code_digests
from phasewatch_workers.measure.files.cache import Cache
from phasewatch_workers.measure.git.repository import Commit, Repository
from phasewatch_workers.measure.host.machine import Machine
from phasewatch_workers.measure.host.workbench import Tracker, Workbench
from phasewatch_workers.measure.purpose import Purpose
from tests.harnesses.projects import CRITERION, GO, GOOGLE, PYTEST
from tests.init.projects import project as bare_project
from tests.support.lab import row


def compare(lab, repo, files):
    """As a local run, which keeps the built dependencies for the head."""
    head = repo.commit("Change", files)
    machine = Machine.own(lab.home)
    comparison = lab.compare(
        repo, head, repo.base, machine=machine, purpose=Purpose.LOCAL_COMPARISON
    )
    assert not comparison.failures
    return comparison


@pytest.mark.parametrize("project", [GO, GOOGLE, CRITERION, PYTEST], ids=lambda it: it.compiles)
def test_a_benchmark_is_one_iteration_without_its_setup(lab, project):
    comparison = compare(lab, lab.repo(files=project.files()), project.files(passes=2))
    compiles = f"bench: {project.compiles}"
    total, scan, check = (
        row(comparison.rows, phase=phase, workload=compiles) for phase in (None, "scan", "check")
    )
    # The setup would be a hundred times `scan`, and both loops cost about the same.
    assert scan["base"] == pytest.approx(check["base"], rel=0.15)
    assert total["base"] == pytest.approx(scan["base"] + check["base"], rel=0.02)
    assert check["head"] == pytest.approx(2 * check["base"], rel=0.02)
    assert (total["verdict"], total["suite"]) == ("regressed", "bench")
    for name in project.scans:
        other = row(comparison.rows, workload=f"bench: {name}")
        assert other["base"] == pytest.approx(scan["base"], rel=0.06)
        assert other["verdict"] == "unchanged"
    assert {each.workload for each in comparison.workloads} == {
        f"bench: {name}" for name in (project.compiles, *project.scans)
    }
    [path, *_] = next(each.paths for each in comparison.workloads if each.workload == compiles)
    assert path.path[-1].endswith("check") or path.path[-1] == "check()"
    assert (path.base_calls, path.head_calls) == (1, 2)
    assert comparison.benchmarks == []
    assert not {"wall", "peak-rss"} & {each.metric for each in comparison.rows if each.workload}


def test_a_change_to_the_benchmarks_is_said_and_blames_nobody(lab):
    path, source = GOOGLE.benchmarks
    edited = source.replace("state) compile();", "state) compile(), compile();")
    edited = edited.replace(
        "BENCHMARK(Scan)->Arg(20000)->Iterations(3);", "BENCHMARK(Scan)->Arg(7);"
    )
    comparison = compare(lab, lab.repo(files=GOOGLE.files()), {path: edited})
    assert {(each.workload, each.change) for each in comparison.benchmarks} == {
        ("bench: Compile", "edited"),
        ("bench: Scan/20000/iterations:3", "removed"),
        ("bench: Scan/7", "added"),
    }
    doubled = row(comparison.rows, workload="bench: Compile")
    assert doubled["head"] == pytest.approx(2 * doubled["base"], rel=0.01)
    assert (doubled["verdict"], doubled["doubt"]) == ("inconclusive", "edited-benchmark")
    assert row(comparison.rows, workload="bench: Scan/20000")["verdict"] == "unchanged"
    assert not comparison.regressed
    assert comparison.noteworthy
    assert headline(comparison).endswith(
        "1 benchmark edited, 1 benchmark removed, 1 benchmark added"
    )
    assert "Added by this change" in render_comment(comparison)


def test_a_process_counts_only_if_it_is_started_while_the_harness_times(lab):
    source = """\
#include <benchmark/benchmark.h>
#include <cstdlib>
static void Starts(benchmark::State &state) {
    if (std::system("i=0; while [ $i -lt 3000 ]; do i=$((i+1)); done")) abort();
    for (auto _ : state)
        if (std::system("exec true")) abort();
}
BENCHMARK(Starts);
static void Skips(benchmark::State &state) { state.SkipWithError("no input"); }
BENCHMARK(Skips);
static void Unwanted(benchmark::State &) { abort(); }
BENCHMARK(Unwanted);
BENCHMARK_MAIN();
"""
    files = GOOGLE.files() | {"bench.cpp": source}
    files[".phasewatch.toml"] += 'benchmarks = "S*"\n'
    repo = lab.repo(files=files)
    result = lab.run("profile", "--format=json", cwd=repo.path, status=3).json
    # A shell and `true` take about 0.3 M each to start, and the shell's loop 30 M.
    assert 200_000 < row(result["rows"], workload="bench: Starts")["value"] < 2_000_000
    [failure] = result["failures"]
    assert failure["workload"] == "bench: Skips"
    assert "never timed an iteration" in failure["message"]


def test_a_program_of_another_kind_is_a_failure_that_says_so(lab):
    config = '[[workload]]\nname = "bench"\nharness = "Go"\nrun = "true"\n'
    lab.write(".phasewatch.toml", config)
    assert "It lists no benchmark" in lab.run("profile", status=3).out


@pytest.mark.parametrize("project", [GO, PYTEST], ids=lambda it: it.compiles)
def test_what_init_offers_works_once_it_is_taken_up(lab, project):
    files = project.files()
    del files[".phasewatch.toml"]
    repo = bare_project(lab, files)
    assert "The project has benchmarks for" in lab.run("init", "--no-build", cwd=repo.path).out
    offer = (repo.path / ".phasewatch.toml").read_text().partition("init has not tried")[2]
    build = "\n".join(re.findall(r"^#   (.*)", offer, re.MULTILINE)) or "true"
    workload = "\n".join(re.findall(r"^# (\[\[.*|\w+ = .*)", offer, re.MULTILINE))
    config = f"[build]\nrun = '''{build}'''\n{workload}\nbenchmarks = '*ompile'\n"
    (repo.path / ".phasewatch.toml").write_text(config)
    rows = lab.run("profile", "--metric=instructions", "--format=json", cwd=repo.path).json["rows"]
    assert row(rows)["workload"].endswith(project.compiles)


@pytest.mark.parametrize(
    ("old", "new", "edited"),
    [
        ("long = 2000000", "long = 5", {"BenchmarkCompile", "BenchmarkScan/a"}),
        ("func helper() {}", "func helper() { scan(1) }", {"BenchmarkScan/a"}),
        ("func unused() {}", "// A comment\nfunc TestNew(t *testing.T) {}", set()),
    ],
)
def test_a_benchmarks_code_is_what_it_uses_of_the_harnesss_files(lab, old, new, edited):
    path, source = GO.benchmarks
    source = source.replace("b.StopTimer()", "helper()")
    source += f"\n/*\n {'*' * 150}\n */\nfunc helper() {{}}\n\nfunc unused() {{}}\n"
    repo = lab.repo(files={path: source})
    repository, _ = Repository.containing(repo.path)
    machine, names = Machine.for_service(lab.home), ["BenchmarkCompile", "BenchmarkScan/a"]
    with Cache(lab.home, fresh=False) as cache:
        bench = Workbench(machine, machine.testbed, cache, Tracker(lambda _: None), lambda: False)
        before, after = (
            code_digests(bench, Commit(repository, sha), harness_named("go"), names)
            for sha in (repo.base, repo.commit("Edit", {path: source.replace(old, new)}))
        )
    assert {name for name in names if before[name] != after[name]} == edited
