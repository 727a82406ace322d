import re
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support.lab import row
from tests.toolchains.profiles import of_command, of_config, phases

BY_PATTERN = r"pattern = '(?P<phase>\w+) took (?P<value>\d+) us', unit = 'us'"
ALL_COUNTS = '["instructions", "allocations", "allocated-bytes", "peak-heap"]'


@pytest.fixture(autouse=True)
def staged(lab):
    source = Path(__file__).with_name("programs") / "staged.c"
    (lab.folder / "job").mkdir()
    subprocess.run(["gcc", "-O1", source, "-o", lab.folder / "job/staged"], check=True)


def job(table, run, metrics=ALL_COUNTS):
    return f"phases = {{ {table} }}\n[[workload]]\nname = 'w'\nrun = {run}\nmetrics = {metrics}\n"


@pytest.mark.parametrize("mode", ["trace", "forked"])
def test_a_chrome_trace_gives_each_phases_exact_allocations_and_peak_heap(lab, mode):
    profile = of_config(lab, job("flags = ['{trace}']", f"'{{inputs}}/staged {mode}'"))
    allocations = phases(profile, "allocations")
    assert allocations.pop("other") >= 1
    assert allocations == {"parse": 100, "optimise": 3, "fold": 7}
    assert phases(profile, "allocations", "runs")["fold"] == [2, 5]
    assert phases(profile, "allocated-bytes")["fold"] == 1_000_100
    peaks = {"parse": 100_000, "optimise": 30, "fold": 1_000_000, "other": 9_000_000}
    assert phases(profile, "peak-heap") == peaks
    assert phases(profile, "peak-heap", "runs")["fold"] == [1_000_000, 100]


def test_several_commands_add_their_counts_and_share_their_peak(lab):
    twice = "['{inputs}/staged trace', '{inputs}/staged trace']"
    profile = of_config(lab, job("flags = ['{trace}']", twice))
    assert phases(profile, "allocations")["parse"] == 200
    assert phases(profile, "peak-heap")["parse"] == 100_000


def test_a_pattern_gives_the_same_counts_as_a_trace_but_no_peaks(lab):
    profile = of_config(lab, job(BY_PATTERN, "'{inputs}/staged text'"))
    assert phases(profile, "allocations")["fold"] == 7
    assert phases(profile, "allocated-bytes")["parse"] == 100_000
    assert phases(profile, "peak-heap") == {}
    assert any("peak heap is not split by phase" in note for note in profile["notes"])
    traced = of_config(lab, job("flags = ['{trace}']", "'{inputs}/staged trace'"))
    assert phases(profile)["fold"] == phases(traced)["fold"]


def test_timers_that_are_not_counted_give_times_and_say_so(lab):
    config = job(f"{BY_PATTERN}, counted = false", "'{inputs}/staged text'", "['wall']")
    profile = of_config(lab, config)
    assert row(profile["rows"], "wall", "parse")["phase_source"] == "timers"
    assert any("Phases are times" in note for note in profile["notes"])


def test_times_stand_beside_the_counts_when_the_config_asks(lab):
    table = f"{BY_PATTERN}, times = true"
    config = lab.write("job/perf.toml", job(table, "'{compiler} text'", "['instructions', 'wall']"))
    sides = [lab.folder / "job/staged"] * 2
    text = lab.run("compare", "--prebuilt", *sides, "--config", config, "--format=markdown").out
    assert "| Phase (instr, self, traced run) | Base | Head | Δ | Δ% | Wall time |" in text
    assert re.search(r"^\| fold \|.* 0.000% \| [\d.]+ [mµ]s → [\d.]+ [mµ]s \|$", text, re.MULTILINE)


def test_instructions_alone_from_such_timers_say_why_there_are_no_phases(lab):
    config = job(f"{BY_PATTERN}, counted = false", "'{inputs}/staged text'", "['instructions']")
    profile = of_config(lab, config)
    assert row(profile["rows"])["value"] > 0
    assert phases(profile) == {}
    assert any("no phases: `phases.counted` is false" in note for note in profile["notes"])


def test_without_valgrind_phases_are_times(lab):
    config = lab.write("job/perf.toml", job(BY_PATTERN, "'{inputs}/staged text'", "['wall']"))
    (lab.folder / "bin").mkdir()
    for name in ("chmod", "cp"):
        (lab.folder / "bin" / name).symlink_to(shutil.which(name))
    text = lab.run("profile", "--config", config, env={"PATH": str(lab.folder / "bin")}).out
    assert "Phase (wall time, self, real clock)" in text
    assert "counter is unavailable here" in " ".join(text.split())


def test_runs_in_the_users_folder_take_turns(lab):
    script = "#!/bin/sh\nset -e\nmkdir busy\n/bin/sleep 1\nrmdir busy\n"
    lab.write("cc", script + 'test -z "$2" || job/staged trace "${3#*=}"\n', executable=True)
    assert phases(of_command(lab, "dmd", "./cc", "instructions"))["other"] > 0


def test_a_silent_command_is_passed_over_but_a_truncated_report_is_not(lab):
    start = "[PassRunner] running passes\n[PassRunner] running pass: dce... 2 seconds.\n"
    lab.write("job/whole", start + "[PassRunner] passes took 2 seconds.\n")
    lab.write("job/cut", start)
    lab.write("job/chatter", "warning: nothing to do\n")

    def after_a_whole_report(name, status):
        run = f"['cat {{inputs}}/whole', 'true', 'cat {{inputs}}/{name}']"
        return of_config(lab, job("report = 'stdout'", run, "['wall']"), status=status)

    assert phases(after_a_whole_report("chatter", 0), "wall") == {"dce": 2}
    failed = after_a_whole_report("cut", 3)
    assert phases(failed, "wall") == {}
    assert "is truncated" in failed["failures"][0]["message"]
