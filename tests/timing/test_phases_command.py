import json
import subprocess
import sys

import pytest

from tests.timing.reading import run_phases, span


@pytest.fixture
def trace(tmp_path):
    def write(*events):
        (tmp_path / "trace").write_text(json.dumps(events))
        return tmp_path / "trace"

    return write


def test_the_table_lists_the_slowest_phase_first(trace):
    result = run_phases(trace(span("parse", 0, 1000), span("compile", 0, 4000)))
    assert result.stdout.splitlines() == [
        "Self (us)   Share  Runs  Inclusive (us)  Phase",
        "    3,000  75.00%     1           4,000  compile",
        "    1,000  25.00%     1           1,000  parse",
        "    4,000                                Total",
    ]


def test_json_has_the_files_own_names_and_unit(trace):
    path = trace(span("a\x1b", 0, 100), span("a\x1b", 100, 300))
    printed = json.loads(run_phases(path, "--format", "json").stdout)
    assert (printed["unit"], printed["total"]) == ("us", 400)
    assert printed["phases"] == {
        "a\x1b": {"self": 400, "runs": 2, "inclusive": 400, "each": [100, 300]}
    }


def test_a_hostile_name_stays_text(trace):
    path = trace(span("@team | `x`\n\x1b]0;title\x07[bold]", 0, 1))
    assert run_phases(path).stdout.splitlines()[1].endswith("`x` \ufffd]0;title\ufffd[bold]")
    assert run_phases(path, "--format", "markdown").stdout.splitlines() == [
        "| Phase | Self (us) | Share | Runs | Inclusive (us) |",
        "| --- | --: | --: | --: | --: |",
        "| `@team \\| 'x' \ufffd]0;title\ufffd[bold]` | 1 | 100.00% | 1 | 1 |",
        "| **Total** | 1 |  |  |  |",
    ]


def test_a_report_can_be_piped_in_and_read_by_a_pattern():
    command = [sys.executable, "-c", "from phasewatch_cli.main import app; app()", "phases"]
    options = ["--pattern", r"(?P<phase>\w+)=(?P<value>\S+)", "--unit", "ms"]
    printed = subprocess.check_output(
        [*command, "/dev/stdin", *options], input="lex=1.5\nemit=0.25\n", text=True
    )
    assert printed.splitlines()[:2] == [
        "Self (ms)   Share  Runs  Phase",
        "     1.50  85.71%     1  lex",
    ]


def test_bad_files_and_usage_exit_with_status_2_and_print_no_result(trace, tmp_path):
    for arguments, cause in [
        ([tmp_path / "missing"], "No such file"),
        ([tmp_path], "Is a directory"),
        ([trace()], "has no phases"),
        ([trace(), "--unit", "ms"], "--unit goes with --pattern"),
    ]:
        result = run_phases(*arguments)
        assert (result.exit_code, result.stdout) == (2, "")
        assert cause in result.stderr
