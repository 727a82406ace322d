"""A workload that goes on until its time is up."""

from phasewatch.report.layout.comparison import headline
from tests.harnesses.projects import GO
from tests.support.lab import row

SOURCE = """\
#include <time.h>
volatile int sink;
static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec / 1e9;
}
int main(int count, char **arguments) {
    double start = now();
    for (int round = 0; count > 1 ? now() - start < 0.1 : round < 20; round++)
        for (int i = 0; i < WORK; i++) sink++;
    return now() < start;
}
"""
CONFIG = """
phases = {}
[build]
run = "cc -O1 -o toy toy.c"
compiler = "toy"

[[workload]]
name = "timed"
run = "{compiler} --for-a-while"

[[workload]]
name = "fixed"
run = "{compiler}"
"""


def test_it_is_told_so_and_gets_no_figure_but_one_that_only_reads_the_clock_does(lab):
    repo = lab.repo(CONFIG, {"toy.c": SOURCE.replace("WORK", "50000")})
    head = repo.commit("Twice the work", {"toy.c": SOURCE.replace("WORK", "100000")})
    comparison = lab.compare(repo, head, repo.base)
    assert not [each for each in comparison.rows if each.workload == "timed"]
    assert {(each.workload, each.cause) for each in comparison.unmeasured} == {("timed", "clock")}
    assert "not measured" in headline(comparison)
    assert any("times itself" in note and "`timed`" in note for note in comparison.notes)
    assert row(comparison.rows, workload="fixed")["verdict"] == "regressed"
    assert lab.did("Trying fixed")

    lab.compare(repo, repo.base, head)
    assert not lab.did("Trying fixed")


def test_a_go_benchmark_without_its_harness_is_told_so(lab):
    config, _, _ = GO.config.partition("harness =")
    run = 'run = "{src}/cc.test -test.bench Compile -test.benchtime 50ms"'
    repo = lab.repo(files=GO.files() | {".phasewatch.toml": config + run})
    result = lab.run("profile", "--format=json", cwd=repo.path).json
    assert not [each for each in result["rows"] if each["workload"]]
    assert any("times itself" in note for note in result["notes"])
