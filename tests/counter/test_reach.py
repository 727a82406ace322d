import subprocess

import pytest

from phasewatch_workers.measure.engines.interface import EnteredFunction
from tests.counter.conftest import Bench

# Each label marks one instruction. x87 is left to Valgrind's own translator.
BRANCHES = r"""
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>
#define MARK(name, what) __asm__ volatile(".globl mark_" #name "\nmark_" #name ": " what)
int main(int argc, char **argv) {
    if (argc == 1) MARK(alone, "nop");
    if (argc == 2) MARK(with_file, "nop");
    if (argc == 3) MARK(never, "nop");
    if (argc == 3) MARK(never_x87, "fldz; fstp %st(0)");
    MARK(always_x87, "fldz; fstp %st(0)");
    if (argc == 2) fopen(argv[1], "r");
    if (fork() == 0) MARK(child, "nop");
    wait(NULL);
    return 0;
}
"""


def marks_that_ran(program, reach):
    ranges = [[int(n, 16) for n in each.split("+")] for each in reach.code[str(program)].split(",")]
    symbols = (line.split() for line in subprocess.getoutput(f"nm {program}").splitlines())
    return {
        words[2].removeprefix("mark_")
        for words in symbols
        if words[-1].startswith("mark_")
        if any(0 <= int(words[0], 16) - start < size for start, size in ranges)
    }


@pytest.mark.parametrize("calls", [False, True])
def test_only_the_code_that_ran_is_listed_and_listing_it_changes_no_count(counter, tmp_path, calls):
    bench, program = Bench(counter, tmp_path), tmp_path / "own/branches"
    program.parent.mkdir()
    subprocess.run(["gcc", "-xc", "-", "-o", program], input=BRANCHES, text=True, check=True)
    (read := program.with_name("a file")).touch()
    asked = {"calls": calls, "lines_path": str(program.parent) if calls else None}

    plain = bench.count(program, **asked)
    alone = bench.count(program, reach_paths=[str(program.parent)], **asked)
    with_file = bench.count(program, read, reach_paths=[str(program.parent)], **asked).reach

    assert (plain.reach, plain.total) == (None, alone.total)
    assert list(alone.reach.code) == [str(program)]
    assert marks_that_ran(program, alone.reach) == {"alone", "always_x87", "child"}
    assert marks_that_ran(program, with_file) == {"with_file", "always_x87", "child"}
    assert with_file.opened == [str(read), str(program)]


def test_an_interpreter_tells_the_functions_that_it_entered(counter, tmp_path):
    (script := tmp_path / "cc.py").write_text("def unused(): pass\ndef used(): pass\nused()\n")
    asked = {"reach_paths": [str(tmp_path)], "source_functions": True}
    reach = Bench(counter, tmp_path).count("python3", "-S", script, **asked).reach
    assert reach.entered == [
        EnteredFunction(str(script), 1, "<module>"),
        EnteredFunction(str(script), 2, "used"),
    ]
