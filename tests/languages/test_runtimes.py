"""What each runtime does that a count of phases must follow."""

import os
import subprocess
import sys
from textwrap import dedent

import pytest

from phasewatch.core.structure.outline import outline
from phasewatch_workers.measure.engines.preload import OutOfReach, find_library
from tests.counter.conftest import Bench
from tests.support.languages import TOYS, newest_python, source_program

GO = """
    package main

    var kept []byte

    //go:noinline
    func work(turns int) (sum int) {
        for i := 0; i < turns; i++ { sum ^= i }
        return
    }

    //go:noinline
    func deep(depth int) int {
        if depth == 0 { return 0 }
        return deep(depth-1) + 1
    }

    type lexer[T any] struct{ tokens chan T }

    //go:noinline
    func (l *lexer[T]) lex(token T) {
        for i := 0; i < 100; i++ { work(10000); l.tokens <- token }
        close(l.tokens)
    }

    //go:noinline
    func parse(tokens chan int) {
        deep(2000)
        for range tokens { work(30000); kept = make([]byte, 1000) }
    }

    func main() {
        l := &lexer[int]{make(chan int)}
        go l.lex(1)
        parse(l.tokens)
        work(5000000)
    }
"""
FIBERS = """
    type _ Effect.t += Token : unit Effect.t
    let[@inline never] work turns = for i = 1 to turns do ignore (Sys.opaque_identity i) done
    let[@inline never] rec deep n = if n = 0 then 0 else 1 + deep (n - 1)
    let[@inline never] lex () =
      ignore (deep 20000);
      for _ = 1 to 100 do work 10000; ignore (Hashtbl.hash "calls C"); Effect.perform Token done
    let next = ref (fun () -> ())
    let start () = Effect.Deep.try_with lex () { effc = fun (type a) (e : a Effect.t) ->
      match e with
      | Token -> Some (fun (k : (a, _) Effect.Deep.continuation) ->
          next := fun () -> Effect.Deep.continue k ())
      | _ -> None }
    let[@inline never] parse () =
      ignore (deep 100000);
      start ();
      for _ = 1 to 100 do work 30000; !next () done
    let () = parse (); work 5000000
"""
PYTHON = """
    def work(turns):
        for _ in range(turns): pass
    def lex():
        for _ in range(100):
            work(1000)
            yield
    class Parser:
        def parse(self):
            for _ in lex(): work(3000)
            raise ValueError
    try: Parser().parse()
    except ValueError: work(500000)
"""
JAVA = """
    package cc;
    public class Main {
        static int sum;
        static void work(int turns) { for (int i = 0; i < turns; i++) sum ^= i; }
        static void lex() { work(1000); }
        static class Parser {
            void parse(Object nothing) {
                for (int i = 0; i < 100; i++) { lex(); work(3000); }
                nothing.hashCode();
            }
        }
        public static void main(String[] arguments) {
            try { new Parser().parse(null); } catch (NullPointerException error) { work(500000); }
        }
    }
"""


def build(folder, name, source, *command):
    (folder / name).write_text(dedent(source))
    subprocess.run([*command, name], cwd=folder, check=True)


def assert_parse_has_three_times_the_work_of_lex(counts):
    lex, parse, other = (counts.phases[name].instructions for name in ("lex", "parse", "other"))
    assert parse / lex == pytest.approx(3, rel=0.15)
    assert other > 4 * lex
    assert not any(note.kind == "open-phase" for note in counts.warnings)


@pytest.mark.parametrize("flags", ["", "-s -w"], ids=["symbols", "stripped"])
def test_goroutines_keep_their_phases_and_go_tells_its_allocations(bench, tmp_path, flags):
    build(tmp_path, "main.go", GO, "go", "build", f"-ldflags={flags}")

    phases = {"lex": ["main.lexer.lex"], "parse": ["main.parse"]}
    counts = bench.count("./main", phases=phases, seed=1, heap=True)

    assert_parse_has_three_times_the_work_of_lex(counts)
    assert counts.phases["parse"].allocations == pytest.approx(100, abs=5)
    assert counts.phases["parse"].allocated_bytes == pytest.approx(100_000, rel=0.02)
    assert counts.total.peak_heap_bytes is None


def test_a_go_allocators_size_is_read_where_go_passes_it(bench, tmp_path):
    build(tmp_path, "main.go", GO, "go", "build")

    plain = bench.count("./main", seed=1)
    named = bench.count("./main", seed=1, allocators=["main.deep"])

    assert named.total.allocated_bytes - plain.total.allocated_bytes == 2000


def test_a_users_own_setting_stays(bench, tmp_path):
    source = 'package main\nimport "os"\nfunc main() { os.Stdout.WriteString(os.ExpandEnv("%s")) }'
    build(tmp_path, "main.go", source % "$GOMAXPROCS $GODEBUG", "go", "build")

    counts = bench.count("./main", seed=1, env={"GOMAXPROCS": "2", "GODEBUG": "madvdontneed=1"})

    assert bench.stdout == "2 gcstoptheworld=1,asyncpreemptoff=1,madvdontneed=1"
    assert "GOMAXPROCS" not in counts.warnings[0]


def test_ocamls_fibers_keep_their_phases(bench, tmp_path):
    if subprocess.check_output(["ocamlopt", "-version"], text=True).startswith("4."):
        pytest.skip("OCaml 5 comes from conda-forge, and this machine has no conda")
    build(tmp_path, "main.ml", FIBERS, "ocamlopt", "-o", "main")

    counts = bench.count("./main", phases={"lex": ["Main.lex"], "parse": ["Main.parse"]}, seed=1)

    assert_parse_has_three_times_the_work_of_lex(counts)


def test_an_ocaml_phase_outlasts_a_call_that_directly_follows_one_into_c(bench, tmp_path):
    source = """
    let names = ref []
    let[@inline never] spin n = for _ = 1 to n do ignore (Sys.opaque_identity n) done
    let[@inline never] check name = names := name; spin 1_000_000; spin 1_000_000; ()
    let () = check (Array.to_list Sys.argv)
    """
    build(tmp_path, "main.ml", source, "ocamlopt", "-o", "main")

    counts = bench.count("./main", phases={"all": ["Main.entry"]}, seed=1)

    assert counts.phases["all"].instructions > 0.8 * counts.total.instructions


def test_an_ocaml_call_through_a_closure_hangs_from_its_caller(bench, tmp_path):
    source = """
    let[@inline never] lex n _ = for _ = 1 to n do ignore (Sys.opaque_identity n) done
    let[@inline never] parse n m = (Sys.opaque_identity lex) n m; print_string ""
    let () = (Sys.opaque_identity parse) 1_000_000 0; print_string ""
    """
    build(tmp_path, "main.ml", source, "ocamlopt", "-o", "main")

    tree = bench.count("./main", calls=True, seed=1).calls.profile

    caller = tree.callers[tree.names.index("Main.lex")]
    assert [tree.names[caller], tree.names[tree.callers[caller]]] == ["Main.parse", "Main.entry"]


@pytest.mark.parametrize("python", [sys.executable, "/usr/bin/python3"], ids=["ours", "debian"])
def test_pythons_generators_and_exceptions_end_their_phases(bench, tmp_path, python):
    (tmp_path / "cc.py").write_text(dedent(PYTHON))
    request = {"phases": {"lex": ["*/cc.py:lex"], "parse": ["*Parser.parse"]}, "seed": 1}

    plain = bench.count(python, "-I", "cc.py", **request)
    counts = bench.count(python, "-I", "cc.py", **request, source_functions=True)

    assert plain.hides_functions
    assert_parse_has_three_times_the_work_of_lex(counts)


def test_python_recurses_as_deeply_as_it_does_without_the_counter(bench):
    script = "import sys\nsys.setrecursionlimit(10**6)\ndef f(n): return n and f(n - 1)\nf(40_000)"

    # From 3.12 on, calls that pass through C have a limit of their own.
    for python in {sys.executable, str(newest_python())}:
        counts = bench.count(python, "-S", "-c", script, phases={"f": ["f"]}, source_functions=True)

        assert counts.phases["f"].instructions > 40_000 * 100


def test_a_phase_in_node_outlasts_the_loss_of_its_optimised_code(bench):
    # The inner loop is optimised before the outer one has turned, which then undoes that.
    script = """
    const isOdd = n => n & 1;
    function scan(turns) {
        let odd = 0;
        for (let turn = 0; turn < turns; turn++) for (let i = 0; i < 1e5; i++) odd += isOdd(i);
        return odd;
    }
    scan(4);
    """
    request = {"phases": {"scan": ["scan"]}, "seed": 1, "source_functions": True, "calls": True}

    counts = bench.count("node", "-e", script, **request)

    graph = counts.calls.graph
    edges = zip(graph.callers, graph.callees, graph.calls, graph.costs["instructions"], strict=True)
    [(caller, calls, cost)] = [
        (graph.bare[a], calls, cost) for a, b, calls, cost in edges if graph.bare[b] == "isOdd"
    ]
    assert (caller, calls) == ("scan", 400_000)
    assert counts.phases["scan"].instructions > cost


def test_a_star_does_not_reach_into_the_interpreter(bench):
    request = {"phases": {"any": ["*Py*"], "named": ["Py_RunMain"]}, "source_functions": True}

    counts = bench.count("/usr/bin/python3", "-S", "-c", "0", **request)

    assert counts.matches["named"] == {"Py_RunMain": ["Py_RunMain"]}
    assert not any(name.startswith(("Py", "_Py")) for name in counts.matches["any"]["*Py*"])


def test_javas_methods_are_found_in_the_plain_run(bench, tmp_path):
    build(tmp_path, "Main.java", JAVA, "javac", "-d", ".")

    phases = {"lex": ["cc.Main.lex"], "parse": ["Main.Parser.parse"]}
    counts = bench.count("java", "-XX:+UseParallelGC", "cc.Main", phases=phases, seed=1, calls=True)

    assert not counts.hides_functions
    assert_parse_has_three_times_the_work_of_lex(counts)
    shown = {name for line in outline(counts.calls.profile, 50) for name in line.functions}
    assert {name.partition(".")[0] for name in shown} == {"Main"}


def test_a_java_phase_that_compiled_code_calls_outlasts_the_compiling_of_its_loop(bench, tmp_path):
    # The long product keeps `check` from being inlined.
    source = f"""
    public class Main {{
        static int check(int turns, int a, int b) {{
            int sum = {" * ".join("ab" * 12)};
            for (int i = 0; i < turns; i++) sum = sum * 31 ^ i;
            return sum;
        }}
        static int drive(int i) {{ return i == 3000 ? check(9000000, 1, 2) : i; }}
        public static void main(String[] words) {{ for (int i = 0; i <= 3000; i++) drive(i); }}
    }}
    """
    build(tmp_path, "Main.java", source, "javac", "-d", ".")

    counts = bench.count("java", "Main", phases={"check": ["Main.check"]}, seed=1)

    assert counts.phases["check"].instructions > 3 * 9_000_000


@pytest.fixture(scope="module")
def haskell(tmp_path_factory):
    folder = tmp_path_factory.mktemp("haskell")
    (folder / "program.txt").write_text(source_program(2000))
    sources = TOYS / "haskell"
    command = ["ghc", "-v0", "-O", "-threaded", "-outputdir=.", f"-i{sources}", "-o", "toy"]
    subprocess.run([*command, sources / "Main.hs"], cwd=folder, check=True)
    return folder / "toy", folder / "program.txt"


def test_haskell_is_split_by_its_own_code_and_the_report_says_so(bench, haskell):
    counts = bench.count(*haskell, phases={"check": ["Check.*"]}, functions=True, seed=1)

    own = sum(count for name, count in counts.functions.items() if name.startswith("Check."))
    assert counts.phases["check"].instructions == own > 0
    assert "Check.isUnknown" in counts.functions
    assert [note.kind for note in counts.warnings] == ["took-turns", "own-code-only"]


def test_haskell_can_mark_its_phases_instead(bench, haskell):
    counts = bench.count(*haskell, seed=1)

    assert list(counts.phases) == ["emit", "other"]
    assert [note.kind for note in counts.warnings] == ["took-turns"]


def test_a_stripped_program_still_shows_its_runtime(bench, haskell, tmp_path):
    build(tmp_path, "main.ml", "let () = ()", "ocamlopt", "-o", "ml")

    for built, runtime in ((haskell[0], "GHC"), ("ml", "OCaml")):
        subprocess.run(["strip", "-R", ".comment", built, "-o", "bare"], cwd=tmp_path, check=True)
        counts = bench.count("./bare", haskell[1], seed=1)
        assert (counts.runtimes, counts.total.allocations) == ([runtime], None)


def test_the_native_counter_leaves_a_managed_heap_to_valgrind(tools_folder, tmp_path, haskell):
    build(tmp_path, "main.ml", "let () = ()", "ocamlopt", "-o", "ml")
    build(tmp_path, "main.go", GO, "go", "build")
    commands = [haskell, ["./ml"], ["./main"], ["node", "-e", "0"], ["java", "-version"]]
    native = Bench(find_library(tools_folder), tmp_path)

    assert native.count("ls").total.allocations
    for command in [*commands, [sys.executable, "-c", "0"]]:
        with pytest.raises(OutOfReach):
            native.count(*command, env={"PATH": os.environ["PATH"]})
