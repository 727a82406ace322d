"""The configs of examples/jobs/, run as the manual says."""

import subprocess

import pytest

from tests.support.lab import row
from tests.support.manual import recipe
from tests.support.paths import ROOT

JOBS = ROOT / "examples/jobs"


@pytest.fixture
def minic(lab):
    subprocess.run([ROOT / "examples/create-repositories", lab.folder], check=True)
    return lab.folder / "minic"


def test_a_compilers_ci_with_a_library_a_fetch_step_and_pgo(lab, minic):
    command = recipe(lab.folder, "compiler-ci.toml")
    done = lab.run(*command, "--format", "json", cwd=minic)
    rows = done.json["rows"]
    whole, front, derived = (
        row(rows, workload=name) for name in ("compile big.c", "front end only", "codegen")
    )
    assert derived["head"] == whole["head"] - front["head"]
    assert (front["verdict"], derived["verdict"]) == ("unchanged", "improved")
    assert row(rows, "size", workload="hello")["head"] > 0
    assert row(rows, "wall", workload=None)["best_of"] == 3
    library = subprocess.check_output(
        ["git", "rev-parse", "HEAD"], cwd=f"{minic}-library", text=True
    )
    recorded = [done.json[side]["repositories"] for side in ("base", "head")]
    assert recorded == [{"library": library.strip()}] * 2
    assert (done.err.count("Running the fetch step"), done.err.count("Training on")) == (1, 2)

    again = lab.run(*command, "--training", "per-side", "--format", "markdown", cwd=minic)
    assert (again.err.count("Running the fetch step"), again.err.count("Training on")) == (0, 0)
    assert "; of the whole, codegen -" in again.out
    assert "best of 3" in again.out
    assert "its own PGO profile" in again.out


def test_the_fetch_step_never_runs_the_heads_code(lab):
    repo = lab.repo(
        """
        fetch.run = "sh fetch.sh {fetched}"
        check = [{ name = "flags", run = "echo {vars.flags}", expect = "-DBASE two words" }]
        """,
        {"fetch.sh": "printf 'FLAGS = -DBASE \"two words\"\\r\\n' > $1/vars"},
    )
    head = repo.branch("change", files={"fetch.sh": "echo flags=-DHEAD > $1/vars"})
    assert [check.state for check in lab.compare(repo, head).checks] == ["passing"]


def test_a_pass_manager_switch_is_caught_variant_by_variant(lab, minic):
    done = lab.run(*recipe(lab.folder, "variants-and-checks.toml"), "--format", "json", status=3)
    result = done.json
    for build in ("plain", "LTO"):
        slow, fine = (row(result["rows"], variant=f"{level}, {build}") for level in ("O0", "O1"))
        assert slow["head"] > 1.5 * slow["base"]
        assert fine["head"] < 1.05 * fine["base"]
    assert done.err.count("Building") == 4
    [failure] = result["failures"]
    assert (failure["workload"], failure["side"]) == ("fibonacci.c", "head")
    broken = {each["variant"] for each in result["checks"] if each["state"] == "newly-failing"}
    changed = {each["variant"] for each in result["workloads"] if each["output_changed"]}
    assert broken == changed == {"O0, plain", "O0, LTO"}


def test_a_suite_shows_the_cost_beside_the_gain(lab, minic):
    command = recipe(lab.folder, "suite.toml")
    result = lab.run(*command, "--format", "json", cwd=minic).json
    assert {each["workload"] for each in result["workloads"]} == {
        "big",
        "collatz",
        "fibonacci",
        "primes",
    }
    verdicts = [
        row(result["rows"], workload="primes", subject=subject)["verdict"]
        for subject in ("compiler", "program")
    ]
    assert verdicts == ["regressed", "improved"]
    [gain] = [
        m for m in result["suites"] if (m["subject"], m["metric"]) == ("program", "instructions")
    ]
    assert f"{gain['change']:.3%}" in lab.run(*command, cwd=minic).out.partition("geomean")[2]


def test_a_linkers_modes_stand_in_one_table(lab, minic):
    config = JOBS / "link-order.toml"
    rows = lab.run(*recipe(lab.folder, config.name), "--format", "json").json["rows"]

    def values(metric, phase=None):
        return [row(rows, metric, phase, variant=name)["value"] for name in ("default", "shuffled")]

    for metric in ("code-pages", "compressed-size"):
        default, shuffled = values(metric)
        assert 0 < default < shuffled
    assert values("symbols")[0] == values("symbols")[1] > 100
    assert 0 < values("size", ".text")[0] < values("size")[0]
    options = (
        "--config",
        config,
        "--reference",
        "ordered",
        "--metric",
        "size",
        "--format",
        "markdown",
    )
    for command in (["profile"], ["compare", "main", "main"]):
        assert (
            "| Metric | ordered | default | shuffled |"
            in lab.run(*command, *options, cwd=minic).out
        )
