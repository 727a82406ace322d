from collections import Counter
from pathlib import Path

import pytest

from tests.support.lab import row
from tests.toolchains.profiles import of_config, phases

CONFIG = Path(__file__).parents[2] / "examples/jobs/optimiser-profile.toml"
# The log without nested passes, read as one that gives only sums.
PASSES_BY_PATTERN = r"""flags = ["--no-validation"]
env = { BINARYEN_PASS_DEBUG = "1", BINARYEN_CORES = "1" }
report = "stderr"
unit = "s"
pattern = 'running pass: (?P<phase>[\w-]+)\.\.\. +(?P<value>\S+) seconds'"""


def test_the_example_profiles_wasm_opt_pass_by_pass(lab):
    profile = lab.run("profile", "--config", CONFIG, "--format", "json").json
    rows = profile["rows"]
    assert profile["notes"] == []
    for metric in ("wall", "instructions", "allocations"):
        vacuum = row(rows, metric, "vacuum")
        assert vacuum["phase_source"] == ("timers" if metric == "wall" else "trace")
        assert len(vacuum["runs"]) == 4
        assert sum(vacuum["runs"]) == pytest.approx(vacuum["value"])
    assert sum(phases(profile).values()) == pytest.approx(row(rows)["value"], rel=0.1)
    allocations = phases(profile, "allocations")
    inside = {k: v for k, v in allocations.items() if k.startswith("inlining-optimizing > ")}
    assert sum(inside.values()) > 5 * allocations["inlining-optimizing"] > 0
    assert len(row(rows, "allocations", "inlining-optimizing > vacuum")["runs"]) == 4
    peaks = phases(profile, "peak-heap")
    assert peaks["vacuum"] == max(row(rows, "peak-heap", "vacuum")["runs"])
    assert max(peaks[name] for name in inside) > peaks["vacuum"]
    assert max(peaks.values()) == pytest.approx(row(rows, "peak-heap")["value"], rel=0.05)

    text = lab.run("profile", "--config", CONFIG, "--all").out
    for heading in (
        "wall time, self, real clock",
        "allocs, self, traced",
        "peak heap, self, traced",
    ):
        assert heading in text
    assert ", ".join(f"{run:,}" for run in row(rows, "allocations", "vacuum")["runs"]) in text
    share = row(rows, "allocator-instructions")["value"] / row(rows)["value"]
    assert f"The allocator takes {share:.1%} of the instructions." in text


def test_one_logged_run_agrees_with_a_run_on_the_allocation_clock(lab):
    lab.write("job/gcd.wat", CONFIG.with_name("gcd.wat").read_text())
    found = []
    for table in ('toolchain = "binaryen"', PASSES_BY_PATTERN):
        text = CONFIG.read_text().replace('toolchain = "binaryen"', table)
        found.append(phases(of_config(lab, text, "--metric", "allocations"), "allocations"))
    outermost = Counter()
    for name, allocations in found[0].items():
        outermost[name.partition(" > ")[0]] += allocations
    # The command line is longer, and a runner that logs keeps its passes in another way.
    for name in ("other", "inlining-optimizing"):
        assert outermost.pop(name) == pytest.approx(found[1].pop(name), abs=20)
    assert outermost == found[1]


def test_a_pull_request_shows_the_same_profile(lab):
    repo = lab.repo(CONFIG.read_text(), {"gcd.wat": CONFIG.with_name("gcd.wat").read_text()})
    comment = lab.run("compare", "main", "main", "--format", "markdown", cwd=repo.path).out
    for part in ("wall time, self", "allocs, self", "peak heap, self", "Each run", "The allocator"):
        assert part in comment
