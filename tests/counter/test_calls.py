"""The call graph and the call tree that the counter records."""

import pytest

from phasewatch.core.call_analysis.trees import MAX_ENTRIES, pruned
from phasewatch.core.errors import MeasurementError

SHAPES = ["recursion", "jump", "signal", "heap", "wide", "threads", "fork"]


class Recorded:
    def __init__(self, counts):
        self.counts, self.graph, self.tree = counts, counts.calls.graph, counts.calls.tree

    def edge(self, caller, callee, metric="instructions"):
        """Its calls and their cost."""
        graph = self.graph
        for first, second, calls, cost in zip(
            graph.callers, graph.callees, graph.calls, graph.costs[metric], strict=True
        ):
            if (graph.names[first], graph.names[second]) == (caller, callee):
                return calls, cost
        return None

    def below(self, *path, metric="instructions"):
        """The calls and the cost of the tree's entry at the end of this path."""
        entry = self.tree.names.index(path[0])
        for name in path[1:]:
            entry = list(zip(self.tree.callers, self.tree.names, strict=True)).index((entry, name))
        return self.tree.calls[entry], self.tree.with_callees(metric)[entry]


@pytest.fixture
def record(bench, program):
    def run(shape, *flags, **request):
        asked = {"calls": True, "functions": True, "heap": True, "seed": 1, **request}
        return Recorded(bench.count(program("calls.c", *flags), shape, **asked))

    return run


@pytest.mark.parametrize("shape", SHAPES)
def test_recording_changes_no_count_and_all_of_it_adds_up(bench, program, record, shape):
    plain = bench.count(program("calls.c"), shape, functions=True, heap=True, seed=1)
    found = record(shape)
    assert found.counts.total == plain.total
    assert found.counts.functions == plain.functions
    for metric, total in plain.total.by_metric().items():
        if metric not in ("allocator-instructions", "critical-path"):
            assert sum(found.tree.costs[metric]) == sum(found.graph.own[metric]) == total, metric
    own = dict(zip(found.graph.names, found.graph.own["instructions"], strict=True))
    assert own.get("leaf") == plain.functions.get("leaf")


def test_recursion_is_folded_and_counted_once(record):
    found = record("recursion")
    assert [found.tree.names.count(name) for name in ("even", "odd", "leaf")] == [1, 1, 1]
    whole = sum(found.counts.functions[name] for name in ("even", "odd", "leaf"))
    assert found.edge("main", "even") == (1, whole)
    assert found.edge("odd", "even") == (1000, 0)
    assert found.below("main", "even") == (1001, whole)


def test_a_longjmp_ends_the_calls_that_it_leaves(record):
    found = record("jump")
    assert found.edge("catcher", "leaf") == (1, found.counts.functions["leaf"])
    assert found.edge("thrower", "leaf") is None


def test_a_signal_handler_ends_when_it_returns(record):
    found = record("signal")
    assert found.edge("handler", "leaf")[0] == found.edge("main", "catcher")[0] == 1


def test_a_call_holds_only_its_own_threads_work(record):
    found = record("threads")
    _, of_late = found.edge("late", "leaf")
    calls, of_worker = found.edge("worker", "leaf")
    assert calls == 50
    assert of_late + of_worker == found.counts.functions["leaf"]
    assert of_late == pytest.approx(2 * of_worker, rel=0.001)


def test_a_forked_child_reports_only_what_it_did_itself(record):
    found = record("fork")
    assert found.edge("main", "catcher")[0] == found.edge("main", "handler")[0] == 1


def test_a_block_belongs_to_the_allocators_caller(record):
    found = record("heap")
    assert found.edge("main", "borrows", "allocated-bytes") == (1, 1000)
    assert found.below("main", "borrows", metric="peak-heap") == (1, 0)
    assert found.below("main", "holds", metric="peak-heap") == (1, 1 << 20)


def test_a_tree_too_large_to_keep_still_has_what_is_dear(record):
    found = record("wide")
    assert len(found.tree.names) <= MAX_ENTRIES + 10
    assert found.edge("left1", "left0")[0] == 2**16
    assert found.below("main", "late", "leaf") == (1, found.counts.functions["leaf"])
    smaller = pruned(found.tree, 50)
    assert "late" in smaller.names
    assert sum(smaller.costs["instructions"]) == found.counts.total.instructions


def test_code_is_counted_by_address_only_in_the_folder_asked_for(record, program):
    path = program("calls.c")
    found = record("jump", lines_path=path.rpartition("/")[0])
    assert list(found.counts.calls.code) == [path]
    leaf = found.graph.names.index("leaf")
    code = found.counts.calls.code[path]
    own = sum(each.runs * len(each.lengths) for each in code if each.function == leaf)
    assert own == found.counts.functions["leaf"]
    assert [each.called_instructions for each in code if each.called == leaf] == [own]


@pytest.mark.parametrize(
    "line",
    ["edge 999999 0 1 1 1 1 1", "node 1", "node 7 6 0 1 1 0 0 0", "code 0 0 1 1 1 xyz", "file 0"],
)
def test_a_forged_record_is_refused(bench, record, line):
    record("jump")
    [report] = bench.report_dir.glob("*.counts")
    report.write_text(report.read_text().replace("\nend\n", f"\n{line}\nend\n"))
    with pytest.raises(MeasurementError, match="damaged"):
        bench.read()
