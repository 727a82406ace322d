"""What one run or job may hand on to another: counts, noise and discovered phases."""

from dataclasses import replace

import phasewatch
from phasewatch_workers.measure.run.stages import more_seeds
from tests.calls import compiler
from tests.support.lab import row
from tests.support.toy import config, toy

# Each differs from the plain workload in one key, which can change what is counted.
DIFFERENCES = {
    "env": 'env = { LEVEL = "2" }',
    "cwd": 'cwd = "{src}"',
    "setup": 'setup = "touch a"',
    "warm": "warm = true",
    "exit_code": "exit_code = [0, 1]",
    "phases": 'phases.functions = { start = ["_dl_start"] }',
    "allocators": 'phases.allocators = ["malloc"]',
    "seeds": "repeatable = false",
    "metrics": 'metrics = ["instructions", "peak-heap"]',
    "command": 'run = "true again"',
}


def test_only_workloads_that_are_alike_in_every_way_share_a_count(lab):
    def workload(name, own=""):
        plain = ['run = "true"', 'metrics = ["instructions"]']
        kept = [line for line in plain if not own.startswith(line.split()[0])]
        return "\n".join(["[[workload]]", f'name = "{name}"', *kept, own, ""])

    others = [workload(name, line) for name, line in DIFFERENCES.items()]
    repo = lab.repo("".join(["phases = {}\n", workload("plain"), workload("twin"), *others]))

    assert lab.compare(repo, "main").failures == []

    counted = sorted(lab.did("Counting"))
    assert counted == sorted(f"Counting {name} (base)" for name in ["plain", *DIFFERENCES])


def test_a_fresh_job_counts_each_side_although_they_are_the_same(lab):
    repo = lab.repo(config("phases = {}"), toy())
    lab.compare(repo, "main", fresh=True)
    assert sorted(lab.did("Counting")) == ["Counting toy (base)", "Counting toy (head)"]


def test_where_seeds_are_off_no_further_run_is_answered_by_an_earlier_one(lab, monkeypatch):
    monkeypatch.setattr(more_seeds, "next_seed_count", {1: 4}.get)
    repo = lab.repo(config("phases = {}\nrepeatable = false"), toy())
    lab.compare(repo, repo.branch("slower", files=toy(WORK=600_000)))
    assert len(lab.did("Confirming")) == 2 * 3


def test_a_heads_noise_is_not_held_against_the_next_head(lab):
    repo = lab.repo(config("phases = {}"), toy())
    noisy = lab.compare(repo, repo.branch("noisy", files=toy(NOISE=40_000, WORK=900_000)))
    assert row(noisy.rows)["noise"] > 0

    steady = lab.compare(repo, repo.branch("steady", files=toy(WORK=500_100)))

    assert (row(steady.rows)["verdict"], row(steady.rows)["noise"]) == ("unchanged", 0)
    assert lab.did("Confirming") == []


def test_the_phases_of_a_base_from_a_fork_are_not_kept_for_others(lab):
    repo = lab.repo(compiler.config(), {"src/toy.c": compiler.SOURCE})
    # It has the same three functions, but spends next to nothing in the first.
    fork = repo.branch("fork", files={"src/toy.c": compiler.edited("i < 500", "i < 1")})
    repository, _ = phasewatch.Repository.containing(repo.path)
    base = phasewatch.Commit(repository, repo.base)
    settings = phasewatch.parse_config((repo.path / ".phasewatch.toml").read_bytes())

    def phases(commit):
        machine = phasewatch.Machine.for_service(lab.home)
        return list(
            phasewatch.measure(settings, [commit, commit], machine)[0].details[0].discovered
        )

    assert "parse" not in phases(replace(base, sha=fork, foreign_to=repo.base))
    assert phases(base) == ["parse", "check", "emit"]
