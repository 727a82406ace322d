import subprocess

import pytest

from tests.support.lab import row


@pytest.fixture
def built(lab):
    repo = lab.repo()
    subprocess.run(["make", "-j2"], cwd=repo.path, check=True, capture_output=True)
    return repo.path


COMPILE = ("--", "build/minic", "bench/big.c", "-o", "big.s")


def test_a_command_runs_in_the_current_folder_and_is_split_by_phase(lab, built):
    phases = ("--phase", "front=parse_program", "--phase", "front=check_program")
    rows = lab.run("profile", *phases, "--format", "json", *COMPILE, cwd=built).json["rows"]
    assert (built / "big.s").stat().st_size > 0
    assert (
        row(rows, phase="front")["value"] + row(rows, phase="other")["value"] == row(rows)["value"]
    )
    assert 0 < row(rows, "peak-heap", "front")["value"] <= row(rows, "peak-heap")["value"]
    assert not {"base", "head", "verdict"} & set(rows[0])
    text = lab.run("profile", "--all", *phases, *COMPILE, cwd=built).out
    assert "The allocator takes" in text
    assert "Function (instr, self)" in text


def test_metric_keeps_to_those_metrics(lab, built):
    done = lab.run("profile", "--metric", "allocations", "--format", "json", *COMPILE, cwd=built)
    assert [each["metric"] for each in done.json["rows"]] == ["allocations"]


def test_without_a_command_the_configs_revision_is_profiled(lab):
    repo = lab.repo()
    result = lab.run("profile", "--format", "json", cwd=repo.path).json
    assert result["revision"]["sha"] == repo.base
    assert row(result["rows"], phase="parse")["value"] > 0


def test_a_failing_command_gives_its_output_and_no_number(lab):
    command = ("--env", "WORDS=last words", "--", "sh", "-c", "echo $WORDS; exit 4")
    result = lab.run("profile", "--format", "json", *command, status=3).json
    assert result["rows"] == []
    assert result["failures"][0]["log"] == "last words"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--", "absent"], "no program `absent`"),
        (["--phase", "parse", "--", "true"], "NAME=GLOB"),
        (["--toolchain", "clan", "--", "true"], "Did you mean `clang`"),
        (["--metric", "wal", "--", "true"], "Did you mean `wall`"),
        (["--toolchain", "clang"], "Give the command"),
    ],
)
def test_bad_usage_is_explained(lab, arguments, message):
    assert message in lab.run("profile", *arguments, status=2).err


SKIPS_WHAT_IS_DONE = """
#include <stdio.h>
int main(void) {
    if (fopen("a.s", "r")) return 0;
    for (volatile long i = 0; i < 100000000; i++) {}
    return !fopen("a.s", "w");
}
"""


@pytest.mark.parametrize("options", [[], ["--phase=all=main"]], ids=["two counts", "one count"])
def test_a_command_that_finds_its_work_done_is_shown_by_its_first_run(lab, options):
    subprocess.run(
        ["cc", lab.write("cc.c", SKIPS_WHAT_IS_DONE), "-o", lab.folder / "cc"], check=True
    )
    profile = lab.run("profile", "--format=json", *options, "--", "./cc").json
    totals = {each["metric"]: each["value"] for each in profile["rows"] if not each["phase"]}
    assert totals["instructions"] > 300_000_000
    assert "wall" not in totals
    assert "only its first run is shown" in " ".join(profile["notes"])


def test_a_command_that_hangs_ends_at_its_timeout(lab):
    done = lab.run("profile", "--timeout=1s", "--format=json", "--", "sleep", "1000", status=3)
    assert "1 s" in done.json["failures"][0]["message"]
