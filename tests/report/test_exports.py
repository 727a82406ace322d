"""Each export, in its real reader, with names that are meant to confuse it."""

from phasewatch.core.calls.graph import CallGraph
from phasewatch.report.trees.callgrind import callgrind_lines
from phasewatch.report.trees.flame import MAX_FRAMES, flame_data
from phasewatch.report.trees.folded import folded_lines
from phasewatch.report.trees.pprof import pprof_bytes
from tests.support.readers import callgrind_costs, flame_titles, pprof_costs
from tests.support.results import result_with, tree

ODD = "(1) copy([u8; 4])\nfn=x 12"
BASE = tree({("main",): (100, 0), ("main", "parse"): (900, 7), ("main", "old"): (300, 0)})
HEAD = tree({("main",): (100, 0), ("main", "parse"): (900, 7), ("main", "parse", ODD): (500, 2)})


def written(tmp_path, lines):
    (file := tmp_path / "export").write_text("".join(f"{line}\n" for line in lines))
    return file


def test_pprof_reads_each_side_and_the_change(tmp_path):
    file = tmp_path / "calls.pb.gz"
    file.write_bytes(pprof_bytes([result_with(BASE), result_with(HEAD, "b")]))
    odd = ODD.replace("\n", " ")
    assert pprof_costs(file) == {"main": (100, 1500), "parse": (900, 1400), odd: (500, 500)}
    assert pprof_costs(file, "-sample_index=instructions_base")["main"] == (100, 1300)
    assert pprof_costs(file, "-sample_index=instructions_change")["old"] == (-300, -300)
    assert pprof_costs(file, "-sample_index=allocations")["parse"] == (7, 9)


def test_pprof_tells_workloads_apart_by_a_tag(tmp_path):
    file = tmp_path / "calls.pb.gz"
    file.write_bytes(pprof_bytes([result_with(BASE, workloads=["one", "two"])]))
    assert pprof_costs(file)["main"] == (200, 2600)
    assert pprof_costs(file, "-tagfocus=workload=two")["main"] == (100, 1300)


def test_flamegraph_pl_reads_one_revision(tmp_path):
    titles = flame_titles(written(tmp_path, folded_lines([result_with(HEAD)])))
    assert {name: text.split()[0] for name, text in titles.items()} == {
        "all": "1,500",
        "main": "1,500",
        "parse": "1,400",
        "(1) copy([u8, 4]) fn=x_12": "500",
    }


def test_flamegraph_pl_draws_two_revisions_as_their_difference(tmp_path):
    results = [result_with(side, workloads=["one", "two"]) for side in (BASE, HEAD)]
    titles = flame_titles(written(tmp_path, folded_lines(results)))
    assert titles["two"].startswith("1,500 samples")
    assert titles["(1) copy([u8, 4]) fn=x_12"].endswith("+16.67%")


def test_callgrind_annotate_follows_the_calls(tmp_path):
    graph = CallGraph(
        names=["main", "parse", ODD],
        callers=[0, 1],
        callees=[1, 2],
        calls=[1, 41],
        costs={"instructions": [1400, 500]},
    )
    result = result_with(HEAD.model_copy(update={"graph": graph}))
    file, odd = written(tmp_path, callgrind_lines([result])), ODD.replace("\n", " ")
    assert callgrind_costs(file) == {"parse": 900, odd: 500, "main": 100}
    assert callgrind_costs(file, "--inclusive=yes") == {"main": 1500, "parse": 1400, odd: 500}


def test_a_large_flame_graph_keeps_a_small_call_that_changed():
    wide = {("main",): (1, 0)} | {("main", f"f{n}"): (1000, 0) for n in range(MAX_FRAMES)}
    data = flame_data([tree(wide), tree(wide | {("main", "f9", "new"): (3, 0)})])
    assert (len(data["callers"]), data["left_out"]) == (MAX_FRAMES, 2)
    assert data["names"][data["functions"][data["callers"][-1]]] == "f9"
    assert [side[-1] for side in data["metrics"][0]["costs"]] == [0, 3]
