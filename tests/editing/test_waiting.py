"""What is shown during a job, what runs beside what, and which build times compare."""

import os
import re
from dataclasses import replace

import pytest

from phasewatch_cli.local.progress import progress_display
from phasewatch_workers.measure.host.machine import Machine
from phasewatch_workers.measure.host.workbench import StepOutput
from phasewatch_workers.measure.purpose import Purpose
from tests.editing.conftest import Checkout
from tests.support.lab import row


def build_times(rows):
    plain = [each if isinstance(each, dict) else each.model_dump() for each in rows]
    return [each for each in plain if each["workload"] is None and each["metric"] == "wall"]


def test_a_log_gets_a_long_builds_latest_line_and_its_estimate(capsys):
    with progress_display() as display:
        for second in range(1, 31):
            lines = [f"\x1b[1mfile {second}\x07", " "] * (second < 15)
            display.follow(StepOutput("Building x", second, 75 if second < 15 else 9, lines, False))

    assert capsys.readouterr().err.splitlines() == [
        "Building x, 0:05 of about 1:15: file 5\ufffd",
        "Building x, 0:10 of about 1:15: file 10\ufffd",
        "Building x, 0:20: file 14\ufffd",
    ]


def test_a_build_is_followed_line_by_line_and_the_next_has_an_estimate(lab):
    repo = Checkout(lab, build="printf 'one\\ntw'; sleep 0.5; printf 'o\\nend'; make -s").repo
    repo.branch("change", "slower-check")
    heard = []

    lab.compare(repo, "change", follow=heard.append)

    assert [line for each in heard for line in each.lines] == ["one", "two", "end"] * 2
    first, second = (each.expected_s for each in heard if each.has_ended)
    assert (first, second > 0.5) == (None, True)


def test_jobs_limits_a_build_even_if_that_asks_the_system(lab):
    checkout = Checkout(lab, build="echo cores {jobs} $(nproc); make")

    one = checkout.head_count("--jobs", "1")

    assert "cores 1 1" in checkout.said
    assert checkout.head_count("--no-cache") == one
    assert "cores {0} {0}".format(len(os.sched_getaffinity(0))) in checkout.said


@pytest.mark.parametrize("has_phases", [True, False])
def test_the_base_is_counted_while_the_head_is_built_and_only_once(lab, has_phases):
    counted = lab.folder / "shown/counted"
    counted.parent.mkdir()
    wait = f"timeout 60 sh -c 'until test -e {counted}; do sleep 0.1; done'"
    checkout = Checkout(lab, build=f"make; ! grep -q count_uses src/check.c || {wait}")
    if not has_phases:
        config = (checkout.path / ".phasewatch.toml").read_text()
        without = re.sub(r"\[phases.functions\].*?\n\n", "", config, flags=re.DOTALL)
        checkout.repo.commit("Name no phases", {".phasewatch.toml": without})
    checkout.repo.branch("change", "slower-check")

    def let_the_build_end(_output):
        if lab.did("Counting") and not counted.exists():
            assert told[-1].step == "Building head"
            counted.touch()

    machine, told = Machine.for_service(lab.home, mounts=[counted.parent]), []
    options = {"machine": machine, "progress": told.append, "follow": let_the_build_end}
    result = lab.compare(checkout.repo, "change", **options)

    assert row(result.rows)["verdict"] == "regressed"
    assert lab.did("Counting") == [f"Counting compile big.c ({side})" for side in ("base", "head")]
    assert len(lab.did("Finding")) == (not has_phases)


@pytest.mark.parametrize("purpose", [Purpose.PULL_REQUEST, Purpose.LOCAL_COMPARISON])
def test_the_head_is_counted_beside_the_native_runs_and_only_once(lab, purpose):
    counting = lab.folder / "shown/counting"
    counting.parent.mkdir()
    config = f"""
        [build]
        run = "true"
        [[workload]]
        name = "w"
        run = "sh -c 'cat {{src}}/text; until test -e {counting}; do sleep 0.1; done'"
        timeout = "60s"
        metrics = ["instructions", "wall"]
    """
    repo = lab.repo(config, {"text": "one"})
    machine = replace(Machine.for_service(lab.home, mounts=[counting.parent]), is_own=True)
    counting.touch()
    lab.compare(repo, "main", machine=machine, purpose=purpose)
    counting.unlink()
    repo.branch("change", files={"text": "two"})

    def let_the_runs_end(progress):
        if progress.step == "Counting w (head)":
            counting.touch()

    options = {"machine": machine, "purpose": purpose, "progress": let_the_runs_end}
    result = lab.compare(repo, "change", **options)

    assert row(result.rows)["head"] > 0
    assert lab.did("Counting") == ["Counting w (head)"]


def test_a_time_that_only_informs_is_taken_once_where_it_is_long(lab):
    lab.write(".phasewatch.toml", '[[workload]]\nname = "w"\nrun = "sleep 1.1"\nmetrics = ["wall"]')

    assert len(row(lab.run("profile", "--format", "json").json["rows"], "wall")["samples"]) == 1


def test_a_fresh_builds_time_never_stands_beside_a_cached_ones(lab):
    repo = lab.repo()
    repo.branch("first", "slower-check")
    repo.branch("second", "faster-parse")

    assert len(build_times(lab.compare(repo, "first").rows)) == 1
    assert build_times(lab.compare(repo, "second").rows) == []


def test_a_threshold_has_the_builds_time_judged(lab):
    config = """
        [build]
        run = "sleep $(cat seconds)"
        threshold = "100%"
        [[workload]]
        name = "w"
        run = "cat {src}/seconds"
        metrics = ["instructions"]
    """
    repo = lab.repo(config, {"seconds": "0.1"})
    repo.branch("slow", files={"seconds": "1.0"})

    result = lab.compare(repo, "slow")

    assert [each["verdict"] for each in build_times(result.rows)] == ["regressed"]
    assert result.regressed
    (repo.path / "seconds").write_text("0.2")
    assert "only between commits" in lab.run("compare", cwd=repo.path).err
