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
    ("seed", "address", "asked"),
    [
        (1, 0x400000, {}),
        (2, 0x400000, {"functions": True}),
        (3, 0x7000_0000_0000, {"functions": True, "calls": True}),
        (4, 0x9000_0000, {"functions": True, "phases": {"a": ["*_*"]}}),
        (5, 0x400000, WITH_LINES),
    ],
)
def test_random_code_computes_what_the_cpu_does_and_counts_as_cachegrind_does(
    bench, tmp_path, seed, address, asked
):
    source, program, output = tmp_path / "random.s", tmp_path / "random", tmp_path / "output"
    source.write_text(random_program(seed, stretches=400))
    flags = ["-nostdlib", "-static", f"-Wl,-Ttext-segment={address:#x}"]
    subprocess.run(["gcc", *flags, source, "-o", program], check=True)
    expected = subprocess.run([program], capture_output=True, check=True).stdout
    peer = ["--tool=cachegrind", "--cache-sim=no", "--vex-guest-chase=no"]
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
