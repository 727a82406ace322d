"""Real compilers' files, against values that were computed without these readers."""

import json

import pytest

from phasewatch.core.errors import InputError
from phasewatch_workers.measure.timing import read_timing
from tests.support.paths import SHARED

SAMPLES = [
    pytest.param(index.parent / name, expected, id=f"{index.parent.name}/{name}")
    for index in sorted((SHARED / "phase-samples").glob("*/expected.json"))
    for name, expected in json.loads(index.read_text())["files"].items()
    if expected["format"] == "chrome-trace"
]


@pytest.mark.parametrize(("path", "expected"), SAMPLES)
def test_a_trace_gives_the_expected_times(path, expected):
    with path.open("rb") as f:
        if "error" in expected:
            with pytest.raises(InputError, match="truncated"):
                read_timing(f, name="x")
            return
        t = read_timing(f, name="x")
    assert not t.warnings
    assert t.total == pytest.approx(expected["total"], abs=1e-6)
    assert set(t.phases) == set(expected["phases"])
    for k, v in t.details.items():
        assert v == pytest.approx(expected[k], abs=1e-6)
    for k, v in t.phases.items():
        assert {"self": v.self_time, "runs": v.runs, "inclusive": v.inclusive} == pytest.approx(
            expected["phases"][k], abs=1e-6
        )
