"""From a commit to its guilty call, its lines and its generated code."""

import pytest

from phasewatch_workers.measure.engines.counter import call_report
from phasewatch_workers.measure.explain import output_diff
from phasewatch_workers.measure.host.machine import Machine
from tests.calls.compiler import SOURCE, config, edited, line_of
from tests.support.lab import row

NEW_CALLER = edited(
    "void check(void) {\n",
    "void check_imports(void) {\n    for (int i = 0; i < 41; i++)\n        lookup(1000);\n}\n\n"
    "void check(void) {\n    check_imports();\n",
)


@pytest.fixture
def change(lab):
    def compare(source, flags="-g", machine=None, **files):
        repo = lab.repo(config(flags, top="phases = {}"), {"src/toy.c": SOURCE})
        head = repo.commit("Change", {"src/toy.c": source, **files})
        comparison = lab.compare(repo, head, base=repo.base, machine=machine)
        assert not comparison.failures
        return comparison

    return compare


@pytest.mark.parametrize("sandbox", [True, False])
def test_a_new_caller_of_a_shared_helper_is_named_with_its_lines(lab, change, sandbox):
    machine = Machine.for_service(lab.home, sandbox=sandbox)
    comparison = change(NEW_CALLER, machine=machine)
    total = row(comparison.rows)
    added = total["head"] - total["base"]
    [workload] = comparison.workloads
    [path] = workload.paths
    assert path.path == ["main", "check", "check_imports", "lookup"]
    assert (path.changed, path.new, path.cause) == ("check", ["check_imports"], "new")
    assert (path.base, path.base_calls, path.head_calls) == (0, 0, 41)
    assert 0.99 * added < path.head < added
    assert path.explains == pytest.approx(added, rel=1e-3)
    assert (path.file, path.line) == ("src/toy.c", line_of(NEW_CALLER, "    check_imports();"))
    costs = {each.line: each.instructions for each in workload.lines}
    assert costs.keys() == {path.line, line_of(NEW_CALLER, "lookup(1000)")}
    assert costs[path.line] == pytest.approx(added, abs=5)
    assert {each.file for each in workload.lines} == {"src/toy.c"}
    assert not [note for note in comparison.notes if "changed line" in note]


def test_without_debug_information_it_names_the_flag_and_still_finds_the_place(change):
    comparison = change(NEW_CALLER, flags="")
    [workload] = comparison.workloads
    assert workload.paths[0].changed == "check"
    assert workload.paths[0].line == line_of(NEW_CALLER, "    check_imports();")
    assert workload.lines == []
    assert "Build with `-g` to see what each changed line costs. (`toy`)" in comparison.notes


def test_a_file_outside_the_repository_is_never_a_place(change):
    comparison = change('#line 1 "/etc/toy.c"\n' + NEW_CALLER, flags="-g")
    [workload] = comparison.workloads
    assert workload.lines == []
    assert workload.paths[0].file in (None, "src/toy.c")


def test_allocations_and_the_peak_have_their_own_guilty_call(change):
    source = edited("    lookup(200);\n", "    lookup(200);\n    kept = malloc(4096);\n")
    paths = {each.metric: each for each in change(source).workloads[0].paths}
    for metric, amount in (
        ("allocations", 100),
        ("allocated-bytes", 409_600),
        ("peak-heap", 409_600),
    ):
        assert paths[metric].changed == "check_name"
        assert paths[metric].explains == pytest.approx(amount, rel=0.01)
        assert paths[metric].line == line_of(source, "malloc(4096)")


def test_nothing_is_recorded_when_nothing_moved(lab, change):
    comparison = change(SOURCE + "\nint unused;\n")
    assert comparison.workloads[0].paths == []
    assert not lab.did("Confirming") + lab.did("Finding")


def test_a_changed_text_output_comes_as_a_diff(change):
    [workload] = change(edited("second", "other!")).workloads
    assert workload.output_diff == "@@ -1,3 +1,3 @@\n first\n-second\n+other!\n third"
    assert not workload.output_diff_is_cut


def test_a_long_diff_is_cut_and_a_binary_one_is_left_out(tmp_path):
    base, head = tmp_path / "base", tmp_path / "head"
    base.write_text("".join(f"{n}\n" for n in range(1000)))
    head.write_text("".join(f"{n} \n" for n in range(1000)))
    diff, is_cut = output_diff.output_diff(base, head)
    assert (len(diff.split("\n")), is_cut) == (output_diff.MAX_DIFF_LINES, True)
    head.write_bytes(b"\0\n@@ ")
    assert output_diff.output_diff(base, head) == (None, False)


def test_a_function_that_grew_too_large_to_inline_is_blamed_and_not_its_callers(lab):
    base = edited("void check_name", "static inline __attribute__((always_inline)) void check_name")
    repo = lab.repo(config(top="phases = {}"), {"src/toy.c": base})
    head = repo.commit("Grow", {"src/toy.c": edited("lookup(200)", "lookup(200), lookup(50)")})
    [path] = lab.compare(repo, head, base=repo.base).workloads[0].paths
    assert (path.path[-1], path.changed, path.cause, path.new) == (*["check_name"] * 2, "cost", [])
    assert path.head / path.base == pytest.approx(1.25, abs=0.02)


def test_a_removed_line_is_where_the_guilty_call_links_to(lab):
    guard = "    static int done;\n    if (done++ > 50) return;\n"
    base = edited("void check_name(void) {\n", "void check_name(void) {\n" + guard)
    repo = lab.repo(config(top="phases = {}"), {"src/toy.c": base})
    head = repo.commit("Lose the cache", {"src/toy.c": SOURCE})
    [workload] = lab.compare(repo, head, base=repo.base).workloads
    [path] = workload.paths
    assert (path.changed, path.line) == ("check_name", line_of(SOURCE, "void check_name"))
    assert workload.lines == []


def test_a_recording_that_fails_costs_the_explanation_and_not_the_verdict(change, monkeypatch):
    monkeypatch.setattr(call_report, "MAX_RECORDS", 10)
    comparison = change(NEW_CALLER)
    assert row(comparison.rows)["verdict"] == "regressed"
    assert comparison.workloads[0].paths == []
    assert [note.kind for note in comparison.notes] == ["no-calls"]
