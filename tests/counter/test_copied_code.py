import re
import shutil
import subprocess
from dataclasses import replace

import pytest

from phasewatch_workers.measure.engines import counter as build
from phasewatch_workers.measure.engines.choice import find_counter
from tests.counter.random_code import random_program

WITH_LINES = {"functions": True, "calls": True, "lines_path": None}


@pytest.mark.parametrize(
    ("seed", "address", "generated_at", "asked"),
    [
        (1, 0x400000, None, {}),
        (2, 0x400000, None, {"functions": True}),
        (3, 0x7000_0000_0000, None, {"functions": True, "calls": True}),
        (4, 0x9000_0000, None, {"functions": True, "phases": {"a": ["*_*"]}}),
        (5, 0x400000, None, WITH_LINES),
        (6, 0x400000, 0x2000_0000, {}),
        (7, 0x400000, 0x9000_0000, {"functions": True}),
        (8, 0x400000, 0x7000_0000_0000, WITH_LINES),
    ],
)
def test_random_code_computes_what_the_cpu_does_and_counts_as_cachegrind_does(
    bench, tmp_path, seed, address, generated_at, asked
):
    source, program, output = tmp_path / "random.s", tmp_path / "random", tmp_path / "output"
    source.write_text(random_program(seed, stretches=400, generated_at=generated_at))
    flags = ["-nostdlib", "-static", f"-Wl,-Ttext-segment={address:#x}"]
    subprocess.run(["gcc", *flags, source, "-o", program], check=True)
    expected = subprocess.run([program], capture_output=True, check=True).stdout
    peer = ["--tool=cachegrind", "--cache-sim=no", "--vex-guest-chase=no"]
    # An unrolled loop would miss its own patches.
    peer += ["--vex-iropt-unroll-thresh=0"] if generated_at else []
    subprocess.run(
        [bench.counter.launcher, *peer, f"--cachegrind-out-file={tmp_path}/peer", program],
        capture_output=True,
        check=True,
    )

    if "lines_path" in asked:
        asked = asked | {"lines_path": str(tmp_path)}
    done = bench.run(program, launcher=["sh", "-c", f'exec "$@" > "{output}"', "sh"], **asked)

    assert done.returncode == 0, bench.counter.log(bench.report_dir)
    assert len(expected) == 400 * 512
    assert output.read_bytes() == expected
    summary = re.search(r"^summary: (\d+)", (tmp_path / "peer").read_text(), re.MULTILINE)
    counts = bench.read()
    assert counts.total.instructions + counts.repeat_discount == int(summary[1])
    assert sum(counts.functions.values()) == (counts.total.instructions if asked else 0)


def test_a_return_into_code_that_was_replaced_runs_the_new_code(bench, program):
    bench.count(program("reload.c", "-w"))

    assert bench.stdout == "1122"


@pytest.mark.parametrize(
    ("way", "printed", "generated"),
    [
        ("often", str(sum(range(300_000))), 4 * 300_000),
        ("by_the_kernel", "1 2", 4),
        ("through_another_mapping", "12", 4),
        ("never_writable_and_executable", "123", 6),
        ("between_kinds_of_block", "1234", 12),
        ("by_the_instruction_before", "12", 2 * (3 + 16 + 2)),
        ("taken_away", "1 fault at 4096 fault at 4096 2", 8),
        ("half_replaced_by_a_file", "12", 6),
    ],
)
def test_rewritten_code_runs_and_counts_as_it_is_now(bench, program, way, printed, generated):
    counts = bench.count(program("rewrite.c"), way, functions=True)

    assert bench.stdout == printed
    assert counts.functions["(unknown in generated code)"] == generated
    assert sum(counts.functions.values()) == counts.total.instructions


def test_a_fault_in_generated_code_is_exact_too(bench, program):
    counts = bench.count(program("mend.c"), "generated", functions=True)

    assert bench.stdout == "4 faults, 1 2 3 7"
    assert counts.functions["(unknown in generated code)"] == 13 + 16 + 8192 // 16


@pytest.mark.parametrize("asked", [{}, {"calls": True}])
def test_a_handler_may_mend_a_fault_and_the_count_stays_exact(bench, program, asked):
    counts = bench.count(program("mend.c"), functions=True, phases={"a": ["write_*"]}, **asked)

    assert bench.stdout == "4 faults, 1 2 3 7"
    assert counts.functions["write_pages"] == 13 + 16 + 8192 // 16
    assert sum(counts.functions.values()) == counts.total.instructions


def test_a_signal_reaches_a_loop_that_makes_no_system_call(bench, program):
    bench.count(program("mend.c"), "spin")

    assert bench.stdout == "woken twice"


def test_a_full_cache_is_emptied_and_the_count_goes_on(bench, counter, tmp_path, monkeypatch):
    sources = shutil.copytree(build.SOURCES, tmp_path / "tool")
    cache = sources / "shortcuts/x86_64/cache.c"
    assert "hot[128 * MIB]" in cache.read_text()
    cache.write_text(cache.read_text().replace("hot[128 * MIB]", "hot[MIB]"))
    monkeypatch.setattr(build, "SOURCES", sources)
    (tmp_path / "tiny.c").write_text("int twice(int n) { return 2 * n; }\n")

    counts = []
    for each in (counter, find_counter(tmp_path / "cache")):
        shutil.rmtree(tmp_path / "lib", ignore_errors=True)
        bench.counter = replace(each, directory=shutil.copytree(each.directory, tmp_path / "lib"))
        counts.append(bench.count("clang-14", "-S", "tiny.c", "-o", "-", functions=True))

    assert bench.counter.note is None
    assert counts[0] == counts[1]


def test_a_files_code_may_take_the_place_of_generated_code(bench, program):
    counts = bench.count(program("overlay.c"), functions=True)

    assert bench.stdout == "1 7"
    assert sum(counts.functions.values()) == counts.total.instructions
