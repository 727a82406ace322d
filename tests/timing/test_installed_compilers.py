"""Output that the installed compilers write afresh, checked against their own totals."""

import json
import os
import subprocess

import pytest

from tests.support.example import MINIC
from tests.timing.reading import read, self_times

BIG = MINIC / "bench" / "big.c"
SMALL = MINIC / "bench" / "collatz.c"


def stderr_of(*command, cwd, **env):
    return subprocess.run(
        command, cwd=cwd, env=os.environ | env, capture_output=True, check=True
    ).stderr


@pytest.mark.parametrize("clang", ["clang-14", "clang-15"])
def test_clangs_trace_agrees_with_its_own_summaries(clang, tmp_path):
    flags = ["-O2", "-c", "-ftime-trace", "-ftime-trace-granularity=0"]
    stderr_of(clang, *flags, SMALL, "-o", "a.o", cwd=tmp_path)
    trace = (tmp_path / "a.json").read_bytes()
    durations = {event["name"]: event.get("dur") for event in json.loads(trace)["traceEvents"]}
    timing = read(trace)
    assert timing.total == sum(self_times(timing).values()) == durations["ExecuteCompiler"]
    for name in ("Frontend", "InstCombinePass"):
        phase = timing.phases[name]
        assert phase.inclusive == pytest.approx(durations[f"Total {name}"], abs=phase.runs)


@pytest.mark.parametrize("clang", ["clang-14", "clang-15"])
def test_clangs_report_gives_passes_without_their_containers(clang, tmp_path):
    timing = read(stderr_of(clang, "-O2", "-c", "-ftime-report", SMALL, cwd=tmp_path))
    assert {"InstCombinePass", "X86 Assembly Printer"} <= timing.phases.keys()
    assert "ModuleInlinerWrapperPass" not in timing.phases
    assert "ModuleInlinerWrapperPass" in timing.details["tables"][0]["phases"]


def test_ldcs_trace_has_its_semantic_passes(tmp_path):
    (tmp_path / "app.d").write_text("int twice(int x) { return 2 * x; }")
    flags = ["--ftime-trace", "--ftime-trace-granularity=0", "--ftime-trace-file=trace"]
    stderr_of("ldc2", "-c", *flags, "app.d", cwd=tmp_path)
    timing = read((tmp_path / "trace").read_bytes(), fold=lambda name: name.partition(":")[0])
    assert {"Sema1", "Sema3"} <= timing.phases.keys()
    assert timing.total == sum(self_times(timing).values())


def test_gccs_reports_on_two_files_add_up(tmp_path):
    report = stderr_of("gcc", "-S", "-Wall", "-ftime-report", BIG, SMALL, cwd=tmp_path)
    timing = read(report)
    assert len(timing.details["reports"]) == 2
    assert timing.phases["phase opt and generate"].self_time > 0
    assert sum(self_times(timing).values()) == pytest.approx(timing.total, abs=0.05)


@pytest.mark.parametrize("level", ["1", "2"])
def test_binaryens_passes_add_up_to_its_total(level, tmp_path):
    (tmp_path / "a.wat").write_text(
        "(module (func $one (result i32) (i32.const 1))"
        ' (func (export "f") (result i32) (call $one)))'
    )
    log = stderr_of(
        "wasm-opt", "-O3", "a.wat", "-o", "a.wasm", cwd=tmp_path, BINARYEN_PASS_DEBUG=level
    )
    timing = read(log)
    assert timing.phases["vacuum"].runs > 1
    assert sum(self_times(timing).values()) == pytest.approx(timing.total, rel=1e-4)
