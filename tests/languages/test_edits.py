"""Which edited functions ran. In each program `parse` runs, and `fold` needs an argument."""

import pytest

from phasewatch.core.config.policy import GitHubPolicy
from phasewatch.github.checks import conclusion
from phasewatch.report.formats import render_comment
from phasewatch.report.layout.comparison import headline
from phasewatch_workers.measure.host.machine import Machine

C = """
volatile int sink;
LINKAGE void parse(int n) {
    for (int i = 0; i < 300000; i++) sink += n * PARSE;
}
LINKAGE void fold(int n) {
    for (int i = 0; i < n; i++) sink += n * FOLD;
}
int main(int argc, char **argv) {
    parse(argc);
    if (argc > 1) fold(argc);
    return 0;
}
"""
INLINED, APART = "static inline", "__attribute__((noinline))"
GO = """package main
import "os"
var sink int
func parse(n int) {
    sink += n * PARSE
}
func fold(n int) {
    sink += n * FOLD
}
func main() {
    parse(len(os.Args))
    if len(os.Args) > 1 { fold(len(os.Args)) }
}
"""
RUST = """use std::hint::black_box;
fn parse(n: usize) {
    black_box(n * PARSE);
}
fn fold(n: usize) {
    black_box(black_box(n) * FOLD);
}
fn main() {
    let n = std::env::args().count();
    parse(n);
    if n > 1 { fold(n) }
}
"""
OCAML = """let[@inline never] parse n = n * PARSE
let[@inline never] fold n = n * FOLD
let () = let n = Array.length Sys.argv in print_int (parse n + if n > 1 then fold n else 0)
"""
PYTHON = """import sys
def parse(): return PARSE
def fold(): return FOLD
parse()
if len(sys.argv) > 1: fold()
"""
JAVASCRIPT = """function fold() { return FOLD; }
function parse() { return PARSE; }
function start() { parse(); if (process.argv.length > 2) fold(); }
start();
"""
JAVA = """class toy {
    static int parse() { return PARSE; }
    static int fold() { return FOLD; }
    public static void main(String[] words) { parse(); if (words.length > 0) fold(); }
}
"""
EVALUATING = """node -e 'new Function("\\n\\n" + fs.readFileSync("{src}/toy.js"))()'"""
# The file, its source, how to build it and how to run it.
PROGRAMS = {
    "C, inlined": ("toy.c", C.replace("LINKAGE", INLINED), "cc -O2 -g toy.c -o toy", "{src}/toy"),
    "C, by symbols": ("toy.c", C.replace("LINKAGE", APART), "cc -O2 toy.c -o toy", "{src}/toy"),
    "Go, inlined": ("toy.go", GO, "go build toy.go", "{src}/toy"),
    "Rust, inlined": ("toy.rs", RUST, "rustc -O -Cdebuginfo=1 toy.rs", "{src}/toy"),
    "OCaml": ("toy.ml", OCAML, "ocamlopt -g toy.ml -o toy", "{src}/toy"),
    "Python": ("toy.py", PYTHON, "true", "python3 -S {src}/toy.py"),
    "JavaScript, bundled": ("toy.js", JAVASCRIPT, "(echo; cat toy.js) >a.js", "node {src}/a.js"),
    "JavaScript, evaluated": ("toy.js", JAVASCRIPT, "true", EVALUATING),
    "Java": ("toy.java", JAVA, "javac toy.java", "java -cp {src} toy"),
}


def compared(lab, name, *, parse=3, fold=3, more=None, program=None):
    file, source, build, run = program or PROGRAMS[name]
    # No second seed is needed, since no count can pass this threshold.
    config = f"""phases = {{}}\nthresholds = {{ instructions = "10%" }}\nbuild.run = '{build}'
[[workload]]\nname = "toy"\nmetrics = ["instructions"]\nrun = '''{run} '''"""

    def written(parse, fold):
        return {file: source.replace("PARSE", str(parse)).replace("FOLD", str(fold))}

    repo = lab.repo(config, written(3, 3) | {"limits.h": "int limit = 1;\n"})
    head = repo.branch("change", files=written(parse, fold) | (more or {}))
    comparison = lab.compare(repo, head, machine=Machine.own(lab.home))
    assert not comparison.failures
    return comparison


def outcomes(comparison):
    return {each.function.removeprefix("toy."): each.ran for each in comparison.edits}


@pytest.mark.parametrize("name", PROGRAMS)
def test_an_edited_function_that_ran_is_told_from_one_that_did_not(lab, name):
    comparison = compared(lab, name, parse=5, fold=5)
    assert outcomes(comparison) == {"parse": True, "fold": False}
    assert {each.file for each in comparison.edits} == {PROGRAMS[name][0]}
    assert "no workload runs" not in headline(comparison)


@pytest.mark.parametrize("name", ["C, inlined", "C, by symbols"])
def test_a_change_that_no_workload_runs_is_said_and_passes_in_silence(lab, name):
    beside = {"tests/fold.c": "int main(void) { return 0; }\n", "README.md": "More.\n"}
    comparison = compared(lab, name, fold=5, more=beside)
    assert headline(comparison) == "no workload runs the changed code"
    assert comparison.model_dump()["edits"] == [{"file": "toy.c", "function": "fold", "ran": False}]
    assert (conclusion(comparison, GitHubPolicy(), None), comparison.noteworthy) == (
        "success",
        False,
    )
    assert "Edited, but run by no workload: `fold`." in render_comment(comparison)


def test_a_comment_claims_nothing(lab):
    comparison = compared(lab, "C, inlined", fold="3 /* of course */")
    assert (headline(comparison), comparison.edits) == ("no change", [])


def test_a_changed_constant_may_have_been_used(lab):
    comparison = compared(lab, "C, inlined", fold=5, more={"limits.h": "int limit = 2;\n"})
    assert (headline(comparison), outcomes(comparison)) == ("no change", {"fold": False})


@pytest.mark.parametrize("flags", ["", "-g"])
def test_a_function_that_became_a_constant_in_its_caller_is_not_said_to_be_idle(lab, flags):
    source = """int parse(void) { return PARSE00000; }
int main(void) {
    for (volatile int i = 0; i < parse(); i++) {}
}"""
    program = "toy.c", source, f"cc -O2 {flags} toy.c -o toy", "{src}/toy"
    comparison = compared(lab, "", parse=9, program=program)
    assert (headline(comparison), outcomes(comparison)) == ("1 regression", {"parse": None})


def test_without_debug_information_an_inlined_function_is_not_said_to_be_idle(lab):
    program = "toy.c", C.replace("LINKAGE", ""), "cc -O2 toy.c -o toy", "{src}/toy"
    comparison = compared(lab, "", parse="12345 * n", program=program)
    assert (headline(comparison), outcomes(comparison)) == ("no change", {"parse": None})
