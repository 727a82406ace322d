import pytest

from tests.support.lab import Lab, row

PHASES = ("parse", "check", "optimise", "emit", "other")


def counts(comparison, side):
    return {
        (each.metric, each.phase): getattr(each, side)
        for each in comparison.rows
        if each.metric in ("instructions", "allocations", "allocated-bytes")
    }


@pytest.mark.parametrize(
    ("patch", "phase", "verdict"),
    [("slower-check", "check", "regressed"), ("faster-parse", "parse", "improved")],
)
def test_a_change_is_blamed_on_its_phase_and_phases_add_up(lab, patch, phase, verdict):
    repo = lab.repo()
    comparison = lab.compare(repo, repo.branch("change", patch))
    assert row(comparison.rows)["verdict"] == verdict
    verdicts = {name: row(comparison.rows, phase=name)["verdict"] for name in PHASES}
    assert verdicts == dict.fromkeys(PHASES, "unchanged") | {phase: verdict}
    for side in ("base", "head"):
        values = counts(comparison, side)
        for metric in ("instructions", "allocations", "allocated-bytes"):
            assert sum(values[metric, name] for name in PHASES) == values[metric, None] > 0


def test_a_change_to_a_comment_moves_nothing_and_is_not_counted_twice(lab):
    repo = lab.repo()
    comparison = lab.compare(repo, repo.branch("change", "comment-only"))
    assert not comparison.noteworthy
    assert len(lab.did("Building")) == 2
    assert len(lab.did("Counting")) == 1


def test_counts_repeat_from_another_folder_with_the_caches_off(lab, tools_folder):
    elsewhere = lab.folder / "a folder with a much longer name than the first one has"
    elsewhere.mkdir()
    runs = []
    for place in (lab, Lab(elsewhere, tools_folder)):
        comparison = place.compare(place.repo(), "main", fresh=True)
        assert len(place.did("Building")) == len(place.did("Counting")) == 2
        runs += [counts(comparison, "base"), counts(comparison, "head")]
    assert all(each == runs[0] for each in runs)


def test_editing_a_workload_cannot_fake_a_gain(lab):
    repo = lab.repo()
    head = repo.branch("cheat", files={"bench/big.c": "int main() { return 0; }\n"})
    total = row(lab.compare(repo, head).rows)
    assert total["base"] == total["head"] > 10_000_000


def test_the_compilers_own_trace_gives_counts_close_to_those_by_function(lab):
    repo = lab.repo("""
        build = { run = "make", compiler = "build/minic" }
        [[workload]]
        name = "by function"
        run = "{compiler} {inputs}/bench/big.c -o {out}/big.s"
        phases.functions.check = "check_program"
        [[workload]]
        name = "by trace"
        run = "{compiler} {inputs}/bench/big.c -o {out}/big.s"
        phases.flags = "--trace={trace}"
    """)
    comparison = lab.compare(repo, repo.branch("change", "slower-check"))
    for metric in ("instructions", "allocations"):
        exact = row(comparison.rows, metric, "check", workload="by function")
        traced = row(comparison.rows, metric, "check", workload="by trace")
        assert traced["phase_source"] == "trace"
        assert traced["head"] == pytest.approx(exact["head"], rel=0.005)
    totals = [row(comparison.rows, workload=name)["head"] for name in ("by function", "by trace")]
    assert totals[0] == totals[1]
