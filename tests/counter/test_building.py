import shutil
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from phasewatch.core.errors import MeasurementError
from phasewatch_workers.measure.engines import counter as build
from phasewatch_workers.measure.engines.choice import find_counter
from phasewatch_workers.measure.engines.interface import Tally
from tests.counter.conftest import Bench


@pytest.fixture
def fallback(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("CC", "no-such-cc")
        return Bench(find_counter(tmp_path / "cache"), tmp_path)


def test_several_callers_at_once_compile_the_tool_once(counter, tmp_path, monkeypatch):
    compiler = tmp_path / "logging-cc"
    compiler.write_text(f'#!/bin/sh\necho ran >> "{tmp_path}/calls"\nexec gcc "$@"\n')
    compiler.chmod(0o755)
    monkeypatch.setenv("CC", f"{compiler} -Wall -Werror")

    with ThreadPoolExecutor() as pool:
        [found] = set(pool.map(find_counter, [tmp_path / "cache"] * 4))

    assert found.kind == "counter", found.note
    assert (tmp_path / "calls").read_text() == "ran\n" * 2  # the tool, and its hook for Python
    assert found.fingerprint == counter.fingerprint
    assert found.directory != counter.directory


def test_a_new_source_is_built_anew_but_only_a_new_version_counts_anew(
    counter, tmp_path, monkeypatch
):
    sources = shutil.copytree(build.SOURCES, tmp_path / "tool")
    with (sources / "base/base.h").open("a") as header:
        header.write("\n")
    monkeypatch.setattr(build, "SOURCES", sources)
    monkeypatch.setenv("CC", "clang-14")

    changed = find_counter(tmp_path / "cache")

    assert (changed.kind, changed.note) == ("counter", None)
    assert changed.directory.name != counter.directory.name
    assert changed.fingerprint == counter.fingerprint

    monkeypatch.setattr(build, "COUNTING_VERSION", build.COUNTING_VERSION + 1)
    assert find_counter(tmp_path / "cache").fingerprint != counter.fingerprint


def cost_of_calls(recorded):
    """By the end of the instruction that made them. The two translators cut blocks differently."""
    costs = Counter()
    for path, stretches in recorded.code.items():
        for each in stretches:
            end = each.start + sum(int(length, 16) for length in each.lengths)
            costs[path, end] += each.called_instructions
    return +costs


def test_the_shortcuts_are_optional_and_change_no_count(counter, program, tmp_path, monkeypatch):
    sources = shutil.copytree(build.SOURCES, tmp_path / "tool")
    (sources / "shortcuts/dispatch.c").write_text("#error another Valgrind\n")
    monkeypatch.setattr(build, "SOURCES", sources)
    plain = find_counter(tmp_path / "cache")
    assert (plain.kind, plain.note.kind, counter.note) == ("counter", "slow-counter", None)
    assert "another Valgrind" in plain.note

    counts, calls = [], []
    for each in (counter, plain):
        # The folder's path is in the program's environment, so both must use the same.
        place = tmp_path / "place"
        shutil.rmtree(place, ignore_errors=True)
        moved = replace(each, directory=shutil.copytree(each.directory, place / "lib"))
        bench = Bench(moved, place)
        request = {"phases": {"inner": ["inner"]}, "functions": True, "heap": True}
        counts.append(bench.count(program("flow.cpp"), "throw", **request))
        # Copied code records the usual call by itself, where VEX's blocks leave all to C.
        runs = [("flow.cpp", "throw"), ("flow.cpp", "recurse"), ("coroutines.c", "heap")]
        runs += [("calls.c", shape) for shape in ("recursion", "signal", "heap", "wide")]
        for lines in (None, "/"):
            recorded = [
                bench.count(program(name), way, calls=True, lines_path=lines, **request).calls
                for name, way in runs
            ]
            calls.append([(run.graph, run.profile, cost_of_calls(run)) for run in recorded])

    assert counts[0] == counts[1]
    assert calls[:2] == calls[2:]
    assert all(costs for *_, costs in calls[1])


def test_without_valgrind_there_is_no_counter(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))

    assert find_counter(tmp_path / "cache") is None


def test_without_a_compiler_cachegrind_gives_the_total_and_a_note(fallback, program, counter):
    counts = fallback.count(program("exact.c", "-nostdlib", "-static"), phases={"a": ["parse"]})

    assert (counts.total, counts.phases, counts.unmatched) == (Tally(2472), {}, [])
    assert fallback.counter.kind == "cachegrind"
    assert "no-such-cc cannot be run" in fallback.counter.note
    assert fallback.counter.fingerprint != counter.fingerprint
    assert fallback.stderr == ""


def test_cachegrind_follows_children(fallback, program):
    alone = fallback.count(program("processes.c"), "nothing")
    both = fallback.count(program("processes.c"), "spawn")

    assert both.total.instructions == pytest.approx(2 * alone.total.instructions, rel=0.05)
    assert both.warnings == []


def test_cachegrind_warns_that_it_counts_a_fork_twice(fallback, program):
    assert "too high" in fallback.count(program("processes.c"), "fork").warnings[0]


def test_cachegrind_gives_no_count_when_a_child_is_killed(fallback, program):
    fallback.run(program("processes.c"), "kill")

    with pytest.raises(MeasurementError, match="never finished"):
        fallback.read()


def test_cachegrind_does_not_pass_real_time_off_as_counts(fallback):
    with pytest.raises(MeasurementError, match="timers cannot be made to count"):
        fallback.run("true", clock="instructions")
