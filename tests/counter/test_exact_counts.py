import shutil
from dataclasses import replace

import pytest

from phasewatch_workers.measure.engines.cachegrind import Cachegrind
from phasewatch_workers.measure.engines.interface import Tally
from phasewatch_workers.measure.engines.valgrind import PLATFORM, find_valgrind

BARE = ("-nostdlib", "-static")
PHASES = {"parse": ["parse"], "check": ["check"], "emit": ["emit"], "write": ["write_*"]}


def plain(tally):
    """Without what the runtime, the kernel and waiting add."""
    return replace(tally, runtime=None, system_calls=None, path=None, path_runtime=None)


def test_a_program_of_known_counts_gives_exactly_those(bench, program):
    counts = bench.count(program("exact.c", *BARE), phases=PHASES)

    assert {name: plain(each) for name, each in counts.phases.items()} == {
        "parse": Tally(2 * (42 + 30), 20, 480, 60, None),
        "check": Tally(9 + 201 + 5 + 1, 1, 150, 6, None),
        "emit": Tally(2, 0, 0, 0, None),
        "write": Tally(101, 0, 0, 0, None),
        "other": Tally(8 + 2001, 0, 0, 0, None),
    }
    assert plain(counts.total) == Tally(2472, 21, 630, 66, None)
    assert (counts.total.runtime.instructions, counts.total.system_calls) == (0, 1)
    assert (counts.unmatched, counts.warnings, counts.threads) == ([], [], 1)


def test_each_function_gets_its_own_instructions(bench, program):
    counts = bench.count(program("exact.c", *BARE), functions=True)

    assert counts.functions == {
        "_start": 8,
        "helper": 2202,
        "parse": 84,
        "check": 9,
        "emit": 2,
        "write_out": 101,
        "malloc": 63,
        "calloc": 2,
        "free": 1,
    }
    assert counts.phases == {}


def test_only_code_pages_that_ran_are_counted(bench, program):
    assert bench.count(program("pages.c", *BARE), pages=True).code_pages == 3


def test_pages_of_libraries_and_of_a_second_run_are_not_added(bench, program):
    assert bench.count(program("processes.c"), "spawn", pages=True).code_pages == 1


def test_a_stripped_static_program_has_no_allocations_rather_than_zero(bench, program):
    counts = bench.count(program("exact.c", *BARE, "-s"), phases=PHASES, functions=True, heap=True)

    assert plain(counts.total) == Tally(2472, None, None, None, None)
    assert counts.unmatched == ["parse", "check", "emit", "write_*"]
    assert counts.functions == {"(unknown in exact)": 2472}


def test_clangs_total_agrees_with_cachegrind(bench, counter, tmp_path):
    (tmp_path / "tiny.c").write_text("int twice(int n) { return 2 * n; }\n")
    compile_tiny = ["clang-14", "-S", "tiny.c", "-o", "-"]
    # The tools' folder is part of the program's environment, so both must come from one.
    both = shutil.copytree(counter.directory, tmp_path / "tools")
    shutil.copy(find_valgrind().tools / f"cachegrind-{PLATFORM}", both)
    bench.counter = replace(counter, directory=both)

    counts = bench.count(*compile_tiny, phases={"parse": ["clang::ParseAST"]}, functions=True)
    bench.counter = Cachegrind(**vars(bench.counter))

    by_turns = counts.total.instructions + counts.repeat_discount
    assert by_turns == bench.count(*compile_tiny).total.instructions
    assert counts.phases["parse"].instructions > 100_000
    assert sum(tally.instructions for tally in counts.phases.values()) == counts.total.instructions
    assert sum(counts.functions.values()) == counts.total.instructions


def test_two_runs_give_the_same_counts(bench, program):
    request = {"phases": {"inner": ["inner"]}, "functions": True, "heap": True}

    first, second = (bench.count(program("flow.cpp"), "throw", **request) for _ in range(2))

    assert first == second


@pytest.mark.parametrize("is_copied", [True, False])
def test_a_repeated_move_counts_by_its_bytes(bench, program, is_copied):
    built = program("repeats.c")
    # Code that is counted by address leaves each `rep` to Valgrind's translator.
    asked = {} if is_copied else {"calls": True, "lines_path": built.rpartition("/")[0]}

    functions = bench.count(built, functions=True, **asked).functions

    costs = {name: functions[name] - 2 for name in ("none", "bytes", "words", "longs", "quads")}
    assert costs == {"none": 16, **dict.fromkeys(("bytes", "words", "longs", "quads"), 16 + 250)}


def test_system_calls_are_counted_by_phase_and_by_call_but_waits_are_not(bench, program):
    phases = {name: [name] for name in ("write_lines", "dawdle", "allocate")}

    counts = bench.count(program("kernel.c"), phases=phases, calls=True, seed=1)

    found = {name: counts.phases[name].system_calls for name in phases}
    assert found == {"write_lines": 302, "dawdle": 0, "allocate": 0}
    assert sum(each.system_calls for each in counts.phases.values()) == counts.total.system_calls
    tree = counts.calls.tree
    assert tree.with_callees("system-calls")[tree.names.index("write_lines")] == 302
