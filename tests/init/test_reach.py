"""The workload that `init` chooses runs much of the compiler."""

import re

import pytest

from phasewatch_cli.local.init.search.documented import optimising_flags
from tests.init.projects import SAMPLES, project, script_project, tried_draft

# Each of the letters a to f has a function. Only --tune runs the two passes, which print nothing.
LETTERS = r"""
#include <stdio.h>
#include <string.h>
#define KEPT __attribute__((noipa)) static
static volatile int seen;
#define STEP(name, n) KEPT void name(void) { seen += n; }
STEP(a, 1) STEP(b, 2) STEP(c, 3) STEP(d, 4) STEP(e, 5) STEP(f, 6) STEP(fold, 7) STEP(hoist, 8)
int main(int argc, char **argv) {
  void (*steps[])(void) = {a, b, c, d, e, f};
  if (argc < 4 || strcmp(argv[1], "translate"))
    return puts("usage: toy translate [--tune] SOURCE OUTPUT\n  --tune  Run the optimiser"), 2;
  if (argc > 4 && strcmp(argv[4], "--tune")) return 2;
  FILE *in = fopen(argv[2], "r"), *out = fopen(argv[3], "w");
  for (int letter; (letter = getc(in)) != EOF; putc(letter, out)) {
    if (letter < 'a' || letter > 'f') return 1;
    steps[letter - 'a']();
  }
  if (argc > 4) fold(), hoist();
}
"""
COPIES = 'read -r line < "$1" && [ "${line%% *}" = v0 ] && echo "$line $4" > "$3"'


def test_files_and_flags_are_chosen_by_the_functions_that_they_run(lab):
    files = {f"tests/dull{n}.toy": "a" * (9000 + n) for n in range(3)}
    files |= {"tests/rich.toy": "ab" * 2500, **{f"tests/{each}.toy": each for each in "acde"}}
    draft = tried_draft(lab, project(lab, {"toy.c": LETTERS, **files}), probing_s=600)
    large, small = draft.config.workloads
    assert large.run == ("{compiler} translate {file} {out}/out --tune",)
    assert large.files[0] == "tests/rich.toy"
    assert small.run == tuple(
        f"{{compiler}} translate {{inputs}}/tests/{each}.toy {{out}}/{each}.out --tune"
        for each in "cde"
    )
    assert "8 of the compiler's 9 functions (88%)" in draft.reach


def test_the_share_of_a_python_compiler_that_nothing_installs(lab):
    main = """
import sys
def parse(text): return text.startswith("v0") or sys.exit(1)
def emit(path): open(path, "w").write("done")
def optimise(): pass
def report(): pass
parse(open(sys.argv[1]).read())
emit(sys.argv[3])
"""
    files = {"toy/__init__.py": "", "toy/__main__.py": main, **SAMPLES}
    draft = tried_draft(lab, project(lab, files), probing_s=600)
    [run] = draft.config.workloads[0].run
    assert run == "env PYTHONPATH={src} python3 -m toy {file} -o {out}/out"
    assert draft.artifacts == ["toy"]
    assert "2 of the compiler's 4 functions (50%)" in draft.reach


def test_benchmarks_go_before_larger_tests_and_a_level_that_changes_the_output_is_added(lab):
    large = SAMPLES["examples/large.toy"]
    files = {"tests/huge.toy": large * 4, "test/benchmarks/sort.toy": large}
    [workload] = tried_draft(lab, script_project(lab, COPIES, files)).config.workloads
    assert (workload.suite, workload.files) == ("benchmarks", ("test/benchmarks/sort.toy",))
    assert workload.run == ("{compiler} {file} -o {out}/out -O2",)


def test_small_files_are_one_workload_without_those_that_fail(lab):
    files = {f"tests/t{n}.toy": "v0 = 1\n" for n in range(6)} | {"tests/t3.toy": "wrong\n"}
    [workload] = tried_draft(lab, script_project(lab, COPIES, files)).config.workloads
    assert workload.name == "tests together"
    assert re.findall(r"tests/t(\d)", " ".join(workload.run)) == [*"01245"]


@pytest.mark.parametrize(
    ("text", "flags"),
    [
        (
            "  -c, --compress [options]  Shrink it\n  -m, --mangle  Rename",
            ["--compress", "--mangle"],
        ),
        (
            "usage: toy [--optimize] FILE\r\n  --fast\n            Enable optimisations",
            ["--fast", "--optimize"],
        ),
        ("  --no-opt  Skip the optimiser\n  --ir  Print it after optimizations\n  --options", []),
    ],
)
def test_only_options_that_turn_optimisation_on_are_tried(text, flags):
    assert optimising_flags(text) == flags
