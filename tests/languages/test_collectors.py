"""Each runtime's collector is told apart, and the bytes taken from its heap are counted."""

import sys

import pytest

from tests.languages.test_runtimes import build
from tests.support.lab import row

OBJECTS = 300_000
# Each keeps as many small objects alive as its argument says, and does nothing else with them.
OCAML = """
    let rec objects n kept = if n = 0 then kept else objects (n - 1) (n :: kept)
    let () = let n = int_of_string Sys.argv.(1) in
      ignore (Sys.opaque_identity (Bytes.create (8 * n), objects n []))
"""
HASKELL = """
    import System.Environment
    data List = Nil | Cons !Int !List
    objects :: Int -> List -> List
    objects 0 kept = kept
    objects n kept = objects (n - 1) $! Cons n kept
    main = do
      [n] <- getArgs
      case objects (read n) Nil of { Nil -> pure (); Cons first _ -> print first }
"""
D = """
    import core.stdc.stdlib;
    struct Node { Node* next; long[3] more; }
    __gshared Node* kept;
    void main(string[] words) { foreach (_; 0 .. atoi(words[1].ptr)) kept = new Node(kept); }
"""
GO = """
    package main
    import ("os"; "strconv")
    type node struct { next *node; more [3]int }
    var kept *node
    func main() { for n, _ := strconv.Atoi(os.Args[1]); n > 0; n-- { kept = &node{next: kept} } }
"""
JAVA = """
    public class Main {
        Main next; long more;
        static Main kept;
        public static void main(String[] words) {
            for (int n = Integer.parseInt(words[0]); n > 0; n--) {
                Main node = new Main(); node.next = kept; kept = node;
            }
        }
    }
"""
JAVASCRIPT = """
    function Node(next) { this.next = next; }
    let kept = null;
    for (let n = +process.argv[2]; n > 0; n--) kept = new Node(kept);
    if (process.argv[3]) process.exit(0);
"""
PYTHON = """
    import itertools, sys
    kept = None
    for _ in itertools.repeat(None, int(sys.argv[1])): kept = [kept]
"""
# The file, its source, how to build and run it, and the bytes of each object.
PROGRAMS = {
    "ocaml": ("main.ml", OCAML, "ocamlopt -o main", "./main {}", 24 + 8),
    "haskell": ("main.hs", HASKELL, "ghc -v0 -O", "./main {}", 24),
    "d": ("main.d", D, "ldc2", "./main {}", 32),
    "go": ("main.go", GO, "go build", "./main {}", 32),
    "java": ("Main.java", JAVA, "javac", "java -Xmn4m Main {}", 24),
    "node": ("main.js", JAVASCRIPT, "true", "node main.js {}", 32),
    "node that exits": ("main.js", JAVASCRIPT, "true", "node main.js {} exit", 32),
    "python": ("main.py", PYTHON, "true", f"{sys.executable} -S main.py {{}}", 56 + 8),
    "stripped python": ("main.py", PYTHON, "true", "/usr/bin/python3 -S main.py {}", 56 + 8),
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_the_collector_and_the_allocated_bytes_are_counted(bench, tmp_path, name):
    file, source, builder, command, object_bytes = PROGRAMS[name]
    build(tmp_path, file, source, *builder.split())

    def total(objects):
        argv = command.format(objects).split()
        return bench.count(*argv, seed=1, source_functions="python" in name).total

    few, many = total(1), total(OBJECTS + 1)

    assert (many.allocated_bytes - few.allocated_bytes) / OBJECTS == pytest.approx(
        object_bytes, rel=0.01
    )
    assert many.runtime.collector - few.runtime.collector > 10 * OBJECTS
    assert 0 < many.runtime.largest["collector"] <= many.runtime.collector
    has_jit = name == "java" or "node" in name
    assert (many.runtime.loader > 0, many.runtime.jit > 0) == (name != "go", has_jit)


def test_a_worker_of_nodes_has_its_bytes_counted_and_a_fork_has_no_heap_to_read(bench):
    script = """
        require("child_process").execSync("true");
        new (require("worker_threads").Worker)("Array(20e6).fill(0)", { eval: true });
    """
    assert 160e6 < bench.count("node", "-e", script, seed=1).total.allocated_bytes < 170e6


def test_a_collection_is_no_cost_of_the_call_that_it_interrupts(bench, tmp_path):
    build(tmp_path, "main.ml", OCAML.replace("let rec", "let[@inline never] rec"), "ocamlopt")

    counts = bench.count("./a.out", OBJECTS, seed=1, calls=True)

    tree = counts.calls.profile
    costs = dict(zip(tree.names, tree.with_callees(), strict=True))
    assert costs["(collector)"] == counts.total.runtime.collector > 5 * costs["Main.objects"]


def test_pythons_bytes_need_no_phases_and_leave_the_instructions_alone(lab):
    workload = '[[workload]]\nname = "{}"\nrun = "/usr/bin/python3 -S {{src}}/main.py 9000"\n'
    text = "phases.discover = false\n"
    text += workload.format("a") + 'metrics = ["instructions", "allocated-bytes"]\n'
    text += workload.format("b") + 'metrics = ["instructions"]\n'
    source = PYTHON.replace("\n    ", "\n")
    repo = lab.repo(text, {"main.py": source})

    head = repo.branch("more", files={"main.py": source.replace("[kept]", "[kept, 0]")})
    rows = lab.compare(repo, head).rows

    allocated = row(rows, "allocated-bytes")
    assert allocated["verdict"] == "regressed"
    assert allocated["head"] - allocated["base"] == pytest.approx(8 * 9000, rel=0.1)
    assert row(rows, workload="a")["base"] == row(rows, workload="b")["base"]
