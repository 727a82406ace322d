import shutil
import subprocess
from dataclasses import replace

import pytest

from phasewatch.core.errors import MeasurementError
from phasewatch_workers.measure.engines import preload
from phasewatch_workers.measure.engines.cachegrind import Cachegrind
from phasewatch_workers.measure.engines.choice import find_counter
from phasewatch_workers.measure.engines.interface import CountRequest, Tally
from phasewatch_workers.measure.sandbox import process
from tests.arm.conftest import ARM_ROOT, ON_ARM, PREFIX
from tests.counter.test_exact_counts import plain
from tests.measure.test_preload import PROGRAM
from tests.support.lab import row
from tests.support.paths import ROOT

QEMU = ["/usr/bin/qemu-aarch64-static", "-L", ARM_ROOT]


def cross_compile(output, *words):
    subprocess.run([f"{PREFIX}gcc", "-Wall", "-Werror", "-o", output, *words], check=True)
    return output


def test_a_program_of_known_counts_gives_exactly_those(bench, program):
    phases = {name: [f"{name}*"] for name in ("parse", "check", "emit", "write", "choose")}
    exact = program("exact_arm.c", "-nostdlib", "-static")

    counts = bench.count(exact, phases=phases, functions=True, heap=True, calls=True)

    assert {name: plain(each) for name, each in counts.phases.items()} == {
        "parse": Tally(2 * (44 + 30), 20, 480, 60, 480),
        "check": Tally(10 + 201 + 5 + 1, 1, 150, 6, 630),
        "emit": Tally(2, 0, 0, 0, 480),
        "write": Tally(101, 0, 0, 0, 480),
        "choose": Tally(5 + 21, 0, 0, 0, 480),
        "other": Tally(9 + 2001, 0, 0, 0, 480),
    }
    assert counts.functions["helper"] == 2001 + 201 + 21
    assert counts.warnings == []


def test_a_compilers_total_is_cachegrinds(bench, counter, tmp_path):
    example = ROOT / "examples/minic"
    minic = cross_compile(tmp_path / "minic", "-O2", *example.glob("src/*.c"))
    command = minic, example / "bench/primes.c", "-o", "/dev/null"
    # The tools' folder is part of the program's environment, so both must come from one.
    both = shutil.copytree(counter.directory, tmp_path / "tools")
    shutil.copy(ARM_ROOT / "usr/libexec/valgrind/cachegrind-arm64-linux", both)
    bench.counter = replace(counter, directory=both)

    counts = bench.count(*command, phases={"parse": ["parse_program"]})
    bench.counter = Cachegrind(**vars(bench.counter))

    assert counts.total.instructions == bench.count(*command).total.instructions
    assert counts.phases["parse"].allocations > 0


def test_the_series_that_cachegrind_began_go_on(counter, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", ON_ARM["PATH"])
    monkeypatch.setenv("CC", "no-such-cc")

    stand_in = find_counter(tmp_path)

    assert (stand_in.kind, stand_in.fingerprint) == ("cachegrind", counter.fingerprint)


@pytest.mark.parametrize("stack", ["heap", "local"])
def test_a_coroutine_keeps_its_phase_while_it_rests(bench, program, stack):
    expected = {"lex": 1_000_000, "parse": 2_000_000, "finish": 500_000}

    counts = bench.count(program("coroutines.c"), stack, phases={n: [n] for n in expected})

    found = {name: counts.phases[name].instructions for name in expected}
    assert found == pytest.approx(expected, rel=0.01)


def test_an_instruction_that_valgrind_lacks_is_named(bench, program):
    bench.run(program("flow.cpp"), "sve")

    with pytest.raises(MeasurementError, match="such as one of SVE"):
        bench.read()


def test_a_whole_comparison_finds_the_phase_and_the_call(lab, counter):
    repo = lab.repo()
    config = (repo.path / ".phasewatch.toml").read_text().replace("-j{jobs}", f"CC={PREFIX}gcc")
    # Only Valgrind's runs go through QEMU, so there can be no native run.
    repo.commit("For ARM", {".phasewatch.toml": config.replace('output = "{out}/big.s"', "")})
    repo.branch("change", "slower-check")

    command = "compare", "main", "change", "--metric", "instructions", "--format", "json"
    result = lab.run(*command, cwd=repo.path, env=ON_ARM).json

    verdicts = {name: row(result["rows"], phase=name)["verdict"] for name in ("parse", "check")}
    assert verdicts == {"parse": "unchanged", "check": "regressed"}
    assert "count_uses" in str(result["workloads"][0]["paths"][0])


def test_a_build_that_cannot_be_observed_just_runs(tmp_path):
    source = ROOT / "workers/phasewatch_workers/measure/sandbox/observer.c"
    observer = cross_compile(tmp_path / "observer", "-O1", "-static", source)
    # QEMU has no ptrace, so this is also a machine on which nothing can be observed.
    with (tmp_path / "records").open("wb") as records:
        command = [*QEMU, observer, str(records.fileno()), tmp_path, "steps", "sh", "-c", "exit 7"]
        done = subprocess.run(command, pass_fds=[records.fileno()])
    assert (done.returncode, (tmp_path / "records").read_bytes()) == (7, b"")


def test_the_launcher_reports_how_a_command_ended(tmp_path):
    source = ROOT / "workers/phasewatch_workers/measure/sandbox/launcher.c"
    launcher = cross_compile(tmp_path / "launcher", "-Os", "-static", source)

    with (tmp_path / "report").open("wb") as report:
        descriptor = report.fileno()
        how = [str(descriptor), "0", "", "summed", "1", "2", "3"]
        command = [*QEMU, launcher, *how, "sh", "-c", "exit 7"]
        subprocess.run(command, pass_fds=[descriptor], check=True)

    status, usage = process.read_report((tmp_path / "report").read_bytes())
    assert status == 7
    assert usage.peak_rss_bytes > 0


def test_the_preloaded_library_counts_allocations_and_answers_the_clock(tmp_path):
    source = ROOT / "workers/phasewatch_workers/measure/engines/preload/library.c"
    library = cross_compile(tmp_path / "library", "-O2", "-shared", "-fPIC", "-fno-builtin", source)
    (tmp_path / "program.c").write_text(PROGRAM)
    flags = "-w", "-O0", "-fno-builtin", "-pthread"
    built = cross_compile(tmp_path / "program", *flags, tmp_path / "program.c")
    (reports := tmp_path / "reports").mkdir()
    engine, request = preload.Preload(library, None, False), CountRequest(clock="allocations")
    command = [*QEMU, "-E", f"LD_PRELOAD={library}", built, tmp_path / "trace"]
    argv, env = engine.wrap(command, request, directory=str(tmp_path), report_dir=str(reports))

    subprocess.run(argv, env=env, check=True)

    assert 1500 <= engine.read(reports, request).total.allocations < 1510
    assert '"name": "allocate", "ts": 0, "dur": 1000}' in (tmp_path / "trace").read_text()
