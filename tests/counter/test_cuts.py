"""Which functions of a real program become its phases."""

import subprocess

import pytest

from phasewatch.core.call_analysis.names import phase_names
from phasewatch.core.structure.cuts import MAX_PHASES, cut, share_of_other

HELPER = "volatile long sink; void spin(long n) { for (long i = 0; i < n; i++) sink = i; }\n"


@pytest.fixture
def tree_of(bench, tmp_path):
    def record(source):
        argv = ["g++", "-x", "c++", "-", "-o", tmp_path / "toy"]
        subprocess.run(argv, input=HELPER + source, text=True, check=True)
        return bench.count(tmp_path / "toy", calls=True, seed=1).calls.profile

    return record


def stages(**millions):
    return "".join(f"void {name}() {{ spin({n}00000); }}\n" for name, n in millions.items())


def test_wrappers_and_a_shared_helper_are_no_phases_and_the_driver_keeps_its_own_work(tree_of):
    source = stages(parse=3, check=4, emit=3) + (
        "void compile() { parse(); check(); emit(); }\n"
        "void run() { compile(); spin(80000); }\n"
        "int main() { run(); }"
    )
    assert list(cut([tree_of(source)])) == ["run", "parse", "check", "emit"]


def test_a_large_stage_is_split_into_its_own(tree_of):
    source = stages(parse=2, fold=4, unroll=4) + (
        "void optimise() { fold(); unroll(); }\nint main() { parse(); optimise(); }"
    )
    assert list(cut([tree_of(source)])) == ["parse", "fold", "unroll"]


def test_a_timer_around_each_stage_is_looked_through(tree_of):
    source = stages(parse=3, check=4, emit=3) + (
        "void timed(void (*work)()) { work(); }\n"
        "void back() { timed([] { emit(); }); }\n"
        "int main() { timed([] { parse(); }); timed([] { check(); }); back(); }"
    )
    assert list(cut([tree_of(source)])) == ["parse", "check", "back"]


def test_a_recursive_pass_is_a_phase_though_another_also_runs_it(tree_of):
    rules = [f"rule{number}" for number in range(50)]
    source = "".join(f"void {name}() {{ spin(2000); }}\n" for name in rules) + (
        f"void resolve(int n) {{ if (n) resolve(n - 1); else {{ {'(); '.join(rules)}(); }} }}\n"
        "void parse() { spin(300000); }\n"
        "void fold() { spin(200000); resolve(1); }\n"
        "int main() { parse(); resolve(500); resolve(500); fold(); }"
    )
    assert list(cut([tree_of(source)])) == ["parse", "resolve", "fold"]


def test_of_many_stages_the_largest_are_kept(tree_of):
    sizes = {f"pass{n}": 1 + (n >= 4) for n in range(20)}
    tree = tree_of(stages(**sizes) + f"int main() {{ {'(); '.join(sizes)}(); }}")
    chosen = cut([tree])
    assert list(chosen) == list(sizes)[-MAX_PHASES:]
    assert share_of_other([tree], chosen) == pytest.approx(4 / 36, abs=0.01)


def test_a_program_of_one_stage_has_no_phases(tree_of):
    assert cut([tree_of("int main() { spin(500000); }")]) == {}


def test_the_lexer_of_a_single_file_is_a_phase_and_a_nameless_wrapper_is_not(tree_of):
    source = stages(check=3, emit=3) + (
        "void next_token() { spin(100); }\n"
        "void parse() { for (int i = 0; i < 2000; i++) { next_token(); spin(100); } }\n"
        "void call() { emit(); }\n"
        "int main() { parse(); check(); call(); }"
    )
    found = cut([tree_of(source)])
    assert list(found) == ["parse", "lexer", "check", "emit"]
    assert found["lexer"] == ["next_token"]


def test_without_debug_information_classes_are_the_modules(tree_of):
    source = """
        struct StringTable { static void find() { spin(100); } };
        struct Scanner { static void peek() { StringTable::find(); } };
        struct Parser {
            static void all() { for (int i = 0; i < 2000; i++) { Scanner::peek(); spin(50); } }
        };
        namespace sema {
            struct Names { static void run() { for (int i = 500; i--;) StringTable::find(); } };
            struct Flow { static void run() { spin(20000); } };
        }
        struct CodeGenVisitor { static void visit() { spin(90000); } };
        int main() {
            Parser::all(); sema::Names::run(); sema::Flow::run(); CodeGenVisitor::visit();
        }
    """
    assert cut([tree_of(source)]) == {
        name: [f"{name}::*"] for name in ("Parser", "Scanner", "sema", "CodeGenVisitor")
    }


def test_a_tree_with_a_method_for_each_pass_is_cut_by_those_methods(tree_of):
    source = """
        struct Lexer { static void all() { spin(100000); } };
        struct Parser { static void all() { spin(100000); } };
        struct Program {
            static void check() { spin(200000); }
            static void emit() { spin(200000); }
        };
        int main() { Lexer::all(); Parser::all(); Program::check(); Program::emit(); }
    """
    assert list(cut([tree_of(source)])) == ["Lexer", "Parser", "Program::check", "Program::emit"]


def test_names_are_short_but_differ():
    walker = "wasm::WalkerPass<wasm::PostWalker<wasm::{0}, void> >::runOnFunction"
    names = [walker.format("Vacuum"), walker.format("Precompute"), "other", "*src/cc.py:parse"]
    assert phase_names([*names, "<rustc_interface::queries::Linker>::codegen_and_build"]) == [
        "WalkerPass::runOnFunction (Vacuum)",
        "WalkerPass::runOnFunction (Precompute)",
        "other'",
        "parse",
        "Linker::codegen_and_build",
    ]
