"""Globs that name a native function's source file."""

import subprocess

import pytest

SPIN = "for (volatile int i = 0; i < {}; i++);"
C_FILES = {
    "front/lexer.c": f"static void word(void) {{ {SPIN.format(10000)} }}\n"
    "void lex(void) { word(); }",
    "back/lexer.c": f"void emit(void) {{ {SPIN.format(40000)} }}",
    "all.c": '#include "front/lexer.c"\n#include "back/lexer.c"\nint main(void) { lex(); emit(); }',
}
PHASES = {"front": ["*front/lexer.c:*"], "back": ["*back/*:em*"]}


def built(folder, files, command):
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)
    subprocess.run(command.split(), cwd=folder, check=True)
    return folder / "toy"


@pytest.mark.parametrize(
    "compiler", ["gcc -g1", "gcc -gdwarf-4", "gcc -g -gdwarf64", "gcc -gdwarf-2"]
)
def test_each_function_is_in_the_file_that_defines_it(bench, tmp_path, compiler):
    counts = bench.count(built(tmp_path, C_FILES, f"{compiler} all.c -o toy"), phases=PHASES)
    front, back = (counts.phases[name].instructions for name in PHASES)
    assert back / front == pytest.approx(4, rel=0.01)
    assert counts.matches == {
        "front": {"*front/lexer.c:*": ["lexer.c"]},
        "back": {"*back/*:em*": ["emit"]},
    }


def test_damaged_lines_leave_the_count_alone(bench, tmp_path):
    toy = built(tmp_path, C_FILES, "gcc -g all.c -o toy")
    total, lines = bench.count(toy, phases=PHASES).total, tmp_path / "lines"
    subprocess.run(["objcopy", f"--dump-section=.debug_line={lines}", toy], check=True)
    sound = lines.read_bytes()
    for damaged in (sound[:40], sound[:30] + b"\xff" * 200, sound[:16] + b"\0" * 200):
        lines.write_bytes(damaged)
        subprocess.run(["objcopy", f"--update-section=.debug_line={lines}", toy], check=True)
        counts = bench.count(toy, phases=PHASES)
        assert counts.total.instructions == total.instructions
        assert len(counts.unmatched) == 2


def test_a_stripped_go_program_has_its_files(bench, tmp_path):
    files = {
        "main.go": "package main\nfunc main() { println(scan()) }",
        "scanner.go": "package main\n//go:noinline\n"
        "func scan() (n int) { for i := 0; i < 100000; i++ { n ^= i }; return }",
    }
    toy = built(tmp_path, files, "go build -ldflags=-s -o toy main.go scanner.go")
    counts = bench.count(toy, phases={"scan": ["*/scanner.go:*"]}, functions=True)
    assert counts.phases["scan"].instructions == counts.functions["main.scan"]
