"""From a commit to its guilty call, its lines and its generated code."""

import pytest

from phasewatch.report.layout.guilty_calls import culprits, sentence
from phasewatch.report.terminal import plain_line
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


INLINE = "static inline __attribute__((always_inline)) "
HASHING = """#include <string.h>
const char *slots[4096], *volatile found;
char names[1000][8];

static unsigned hash(const char *name) {
    return (name[0] * 977 + name[1] * 131 + name[2] * 17) * 2654435761u >> 20;
}

void probe(unsigned at, const char *name) {
    while (slots[at] && strcmp(slots[at], name)) at = (at + 1) % 4096;
    found = slots[at] = name;
}

int main(int argc, char **argv) {
    for (int i = 0; i < 1000; i++) {
        memcpy(names[i], (char[]){'a' + i % 10, 'a' + i / 10 % 10, 'a' + i / 100}, 3);
        probe(hash(names[i]), names[i]);
    }
    return fclose(fopen(argv[1], "w"));
}
"""


def compared(lab, base, head, flags="-g"):
    repo = lab.repo(config(flags, top="phases = {}"), {"src/toy.c": base})
    return lab.compare(repo, repo.commit("Change", {"src/toy.c": head}), base=repo.base)


def first_sentence(comparison):
    return plain_line(sentence(culprits(comparison)[0]))


def test_an_inlined_function_answers_for_all_that_it_is_inlined_into(lab):
    base = edited("long lookup", INLINE + "long lookup")
    # Its hosts are edited too, at no cost.
    head = edited("sum += i;", "sum += i * i / 3;", "int i = 0;", "int i = 00;", source=base)
    comparison = compared(lab, base, head)
    [path] = comparison.workloads[0].paths
    assert (path.path, path.changed) == (["main", "parse", "lookup"], "lookup")
    assert (path.line, round(path.share, 2)) == (line_of(head, "i * i"), 1)
    assert first_sentence(comparison).startswith("lookup (inlined into 4 functions) costs more: +")


def test_an_inlined_function_is_not_blamed_for_the_edit_of_its_host(lab):
    base = edited("void check_name", INLINE + "void check_name")
    harmless = "lookup(200)", "lookup(100 + 100)"
    more = "expression(8);", "expression(8); for (int i = 0; i < 40; i++) lookup(100);"
    head = edited(*harmless, *more, source=base)
    [path] = compared(lab, base, head).workloads[0].paths
    assert (path.changed, path.inlined_in, path.edit) == ("check", 0, None)


def test_a_call_from_an_inlined_function_is_that_functions(lab):
    base = edited("void check_name", INLINE + "void check_name")
    comparison = compared(lab, base, edited("lookup(200)", "lookup(200), lookup(200)", source=base))
    assert first_sentence(comparison).startswith(
        "lookup is called 100 more times from check_name (inlined into check): +"
    )


@pytest.mark.parametrize("flags", ["-g", "-O1 -fno-inline-functions"])
def test_a_worse_hash_is_named_beside_the_lookups_that_pay_for_it(lab, flags):
    base = "#include <stdio.h>\n" + HASHING
    head = edited(" + name[1] * 131 + name[2] * 17", "", source=base)
    comparison = compared(lab, base, head, flags)
    path = comparison.workloads[0].paths[0]
    assert (path.changed, path.edit, path.line) == ("probe", "hash", line_of(head, "977"))
    assert first_sentence(comparison).endswith(". The nearest edit is in hash")


def test_a_line_that_calls_its_own_function_costs_no_more_than_that_function(lab):
    twice = "        expression(depth - 1);\n" * 2
    head = edited(twice, f"        {'expression(depth - 1); ' * 3}\n", "(8)", "(5)")
    [workload] = compared(lab, edited("(8)", "(5)"), head).workloads
    # It now runs 364 times, and ran 63 times.
    added = next(each.explains for each in workload.paths if each.metric == "instructions")
    whole = added * 364 / (364 - 63)
    assert 0.8 * whole < workload.lines[0].instructions <= 1.01 * whole


def test_a_large_slowdown_is_named_beside_a_larger_gain(lab):
    comparison = compared(lab, SOURCE, edited("i < 500", "i < 100", "i < 300", "i < 330"))
    assert row(comparison.rows)["verdict"] == "improved"
    gain, slowdown = (plain_line(sentence(each)) for each in culprits(comparison))
    assert gain.startswith("lookup is called 400 fewer times from parse: -")
    assert slowdown.startswith("lookup is called 30 more times from emit: +")
    assert slowdown.endswith("against the change")
