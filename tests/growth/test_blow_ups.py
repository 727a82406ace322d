"""From a commit that adds a quadratic to its function and line."""

import pytest

from phasewatch.report.formats import render_comment, standalone_html
from phasewatch.report.layout.annotations import annotations_of
from phasewatch.report.layout.comparison import comparison_document
from tests.support.lab import row

SOURCE = """\
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
volatile long sink;
static char names[9999][8];
static int count;

static inline __attribute__((always_inline)) void find_duplicate(void) {
    /* DUPLICATES */
}

__attribute__((noinline)) void declare(int number) {
    sprintf(names[count], "%d", 10000 + number * 7919 % 9973);
    for (int i = 0; i < 20000; i++) sink += i;
    find_duplicate();
    count++;
}

__attribute__((noinline)) void emit(void) {
    /* EMIT */
}

int main(int argc, char **argv) {
    for (int i = atoi(argv[1]); i > 0; i--) declare(i);
    emit();
}
"""
SEARCH = "for (int i = 0; i < count; i++) if (!strcmp(names[i], names[count])) abort();"
PAIRS = "for (int i = 0; i < count; i++) for (int j = 0; j < count; j++) sink += i ^ j;"
MATRIX = "sink = (long)calloc(count * 8, count);"
SORT = """for (int r = 0; r < 9; r++) {
        for (int i = 0; i < count; i++) names[i][0] = 1 + (i * 7919 + r) % 97;
        qsort(names, count, 8, (void *)strcmp);
    }"""
CONFIG = """
phases.functions = { declare = "declare" }

[build]
run = "cc -O1 -g -o toy toy.c"
compiler = "toy"

[[workload]]
name = "many names"
sizes = [100, 25, 50]
run = "{compiler} {n}"
metrics = ["instructions"]
"""


def source(duplicates="", emit=""):
    return SOURCE.replace("/* DUPLICATES */", duplicates).replace("/* EMIT */", emit)


@pytest.fixture
def change(lab):
    def compare(before, after, more=""):
        repo = lab.repo(CONFIG + more, {"toy.c": before})
        comparison = lab.compare(repo, repo.commit("Change", {"toy.c": after}), repo.base)
        assert not comparison.failures
        return comparison

    return compare


def test_a_new_quadratic_is_named_while_it_is_small_and_inlined(change):
    comparison = change(source(), source(SEARCH), "max_growth = 1.5")
    total, growth = row(comparison.rows), row(comparison.rows, "growth")
    assert total["base"] == pytest.approx(100 * 20000 * 6, rel=0.2)
    assert total["head"] < 1.02 * total["base"]
    assert (growth["base"], growth["verdict"]) == (1, "regressed")
    assert growth["head"] == pytest.approx(2, abs=0.05)
    worst = comparison.model_dump()["workloads"][0]["growth"][0]
    expected = {"function": "find_duplicate", "metric": "instructions", "base": None}
    assert expected.items() <= worst.items()
    assert (worst["head"], worst["file"], worst["line"]) == (growth["head"], "toy.c", 9)
    # From there on, n * n * c is more than n * a.
    assert worst["half_at"] == pytest.approx(100 / worst["share"], rel=0.1)
    assert [each.state for each in comparison.checks] == ["newly-failing"]
    assert "`find_duplicate` blows up in many names" in render_comment(comparison)
    assert (annotations_of(comparison)[0].line, annotations_of(comparison)[0].level) == (
        9,
        "warning",
    )
    page = standalone_html(lambda limits: comparison_document(comparison, limits))
    assert page.count("<polyline") >= 4


def test_a_second_blow_up_regresses_although_the_highest_exponent_stays(change):
    comparison = change(source(emit=PAIRS), source(SEARCH, PAIRS + MATRIX))
    growth = row(comparison.rows, "growth")
    assert growth["head"] == pytest.approx(growth["base"], abs=0.05)
    assert growth["verdict"] == "regressed"
    new = {(e.function, e.metric) for e in comparison.workloads[0].growth if e.verdict}
    assert new == {("find_duplicate", "instructions"), ("emit", "peak-heap")}
    assert "a new blow-up" in render_comment(comparison)


def test_a_sort_is_no_finding_nor_is_a_blow_up_that_gets_another_name(change):
    renamed = source(SEARCH, SORT).replace("find_duplicate", "reject_twins")
    comparison = change(source(SEARCH), renamed, "max_growth = 1.5")
    assert row(comparison.rows)["verdict"] == "regressed"
    assert row(comparison.rows, "growth")["verdict"] == "unchanged"
    assert [each.function for each in comparison.workloads[0].growth if each.blows_up] == [
        "reject_twins"
    ]
    assert [each.state for each in comparison.checks] == ["already-failing"]


def test_a_mended_blow_up_is_an_improvement(change):
    comparison = change(source(SEARCH), source(), 'suite = "large"')
    assert row(comparison.rows, "growth")["verdict"] == "improved"
    assert "`find_duplicate` no longer blows up" in render_comment(comparison)


def test_profile_does_the_same_for_one_command_of_a_script(lab):
    script = """\
        import sys
        def find_duplicate(name, names):
            return name in names
        names = []
        for name in open(sys.argv[1]):
            find_duplicate(name, names) or names.append(name)
    """
    lab.write("toy.py", script)
    options = "--sizes", "200, 400, 800", "--setup", "seq 1000 $((1000 + {n})) > {out}/a"
    command = "--", "/usr/bin/python3", "-S", "toy.py", "{out}/a"
    result = lab.run("profile", "--format=json", "--metric=instructions", *options, *command).json
    worst = result["workloads"][0]["growth"][0]
    assert worst["function"] == "find_duplicate"
    assert worst["head"] == row(result["rows"], "growth")["value"] == pytest.approx(2, abs=0.1)


def test_sizes_that_change_nothing_earn_no_verdict(lab):
    done = lab.run("profile", "--sizes=1,2,4", "--format=json", "--", "true", "{n}")
    assert "growth" not in {each["metric"] for each in done.json["rows"]}
    assert any("There is no `growth`" in note for note in done.json["notes"])


def test_bisect_follows_a_second_blow_up_that_moves_no_other_total(lab):
    repo = lab.repo(f"{CONFIG}thresholds.instructions = 20", {"toy.c": source(emit=PAIRS)})
    repo.commit("Before", {"notes": "1"})
    guilty = repo.commit("Reject duplicates", {"toy.c": source(SEARCH, PAIRS)})
    repo.commit("After", {"notes": "2"})
    found = lab.run("bisect", f"{repo.base}..", "--format=json", cwd=repo.path).json
    assert found["followed"]["metric"] == "growth"
    assert [each["sha"] for each in found["culprits"]] == [guilty]
