"""Real compilers' files, against values that were computed without these readers."""

import json
import re

import pytest

from tests.support.paths import SHARED
from tests.timing.reading import read, run_phases

SAMPLES = {
    index.parent / name: expected
    for index in sorted((SHARED / "phase-samples").glob("*/expected.json"))
    for name, expected in json.loads(index.read_text())["files"].items()
}
# These describe a sample, or another way to read it.
NOT_PRINTED = {"command", "crossing_spans", "valid_utf8", "phases_without_async", "phases_grouped"}
NAMED_ROWS = {"phases", "passes", "overlapping", "other_thread"}


def samples(is_wanted):
    paths = [path for path, expected in SAMPLES.items() if is_wanted(expected)]
    return pytest.mark.parametrize(
        "path", paths, ids=lambda path: f"{path.parent.name}/{path.name}"
    )


def assert_holds(printed, expected, where=()):
    if isinstance(expected, dict):
        if where and where[-1] in NAMED_ROWS:
            assert printed.keys() == expected.keys(), where
        for key in expected.keys() - NOT_PRINTED:
            assert_holds(printed[key], expected[key], (*where, key))
    elif isinstance(expected, list):
        for index, pair in enumerate(zip(printed, expected, strict=True)):
            assert_holds(*pair, (*where, index))
    elif not isinstance(expected, int | float):
        assert printed == expected, where
    else:
        assert printed == pytest.approx(expected, rel=1e-12, abs=5e-9), where


@samples(lambda expected: "error" not in expected)
def test_the_command_prints_the_expected_values(path):
    printed = json.loads(run_phases(path, "--format", "json").stdout)
    assert_holds(printed, SAMPLES[path])
    assert (
        0.7 < sum(phase["self"] for phase in printed["phases"].values()) / printed["total"] < 1.02
    )


@samples(lambda expected: "error" in expected)
def test_a_bad_file_is_refused_with_its_cause(path):
    result = run_phases(path)
    assert (result.exit_code, result.stdout) == (2, "")
    assert f"is {SAMPLES[path]['error']}" in result.stderr


@samples(lambda expected: "phases_grouped" in expected)
def test_folded_names_give_the_grouped_values(path):
    group = re.compile(r"Import|Codegen func|Codegen module|[^:]*")
    timing = read(path.read_bytes(), fold=lambda name: group.match(name)[0])
    assert {
        name: {"self": phase.self_time, "inclusive": phase.inclusive, "runs": phase.runs}
        for name, phase in timing.phases.items()
    } == SAMPLES[path]["phases_grouped"]


@samples(lambda expected: "error" not in expected and expected["format"] != "chrome-trace")
def test_a_report_reads_the_same_with_other_output_between_all_its_lines(path):
    noise = "\x1b[0m  \r\n[3/7] a.c:1:2: warning: took 1.50 seconds: 2.00\r\n \x1b[1;35m"
    assert read(path.read_text().replace("\n", noise).encode("utf-16")) == read(path.read_bytes())
