"""Which runs take turns, which have the machine to themselves, and how they are stopped."""

import threading

import pytest

from phasewatch.core.errors import Cancelled
from phasewatch_workers.measure.host.machine import Machine

# It notes when each of its runs starts and ends. A counted run lasts longer, as a real one does.
SCRIPT = """
kind=${LD_PRELOAD:+counted}
echo "start ${kind:-native} $1 SIDE" >> DIARY
test -z "$kind" || sleep 0.3
echo "end ${kind:-native} $1 SIDE" >> DIARY
"""


class Diary:
    def __init__(self, lab, **workloads):
        self.lab, self._file = lab, lab.write("diary", "")
        self.machine = Machine.own(lab.home, writable=True)
        script = SCRIPT.replace("DIARY", str(self._file))
        text = "phases = {}\n" + "".join(
            f'[[workload]]\nname = "{name}"\nrun = "sh {{src}}/script {name}"\n{keys}\n'
            for name, keys in workloads.items()
        )
        self.repo = lab.repo(text, {"script": script.replace("SIDE", "base")})
        self.repo.branch("change", files={"script": script.replace("SIDE", "head")})

    def compare(self, **options):
        return self.lab.compare(self.repo, "change", machine=self.machine, **options)

    def lines(self):
        return self._file.read_text().splitlines()


def test_the_sides_take_turns_to_go_first(lab):
    diary = Diary(lab, w='metrics = ["wall"]\nbest_of = 4')
    diary.compare()
    sides = [line.split()[-1] for line in diary.lines() if line.startswith("start")]
    assert sides == ["base", "head", "head", "base"] * 2


def test_nothing_runs_beside_a_time_that_is_judged(lab):
    judged = 'metrics = ["wall"]\nthresholds.wall = "1000%"'
    diary = Diary(lab, counted='metrics = ["instructions", "wall"]', judged=judged)

    diary.compare()

    running, company = set(), []
    for line in diary.lines():
        event, run = line.split(maxsplit=1)
        (running.add if event == "start" else running.remove)(run)
        if any("judged" in each for each in running):
            company.append(len(running))
    assert company == [1] * len(company) and len(company) >= 12
    assert "start counted counted head" in diary.lines()


def test_a_time_that_is_judged_keeps_other_jobs_off_the_machine(lab):
    repo = lab.repo(f"""
        [[workload]]
        name = "w"
        run = "sh -c 'flock --shared --nonblock {lab.home}/locks/cpu true; test $? = 1'"
        metrics = ["wall"]
        thresholds.wall = "1000%"
    """)
    assert lab.compare(repo, "main", machine=Machine.own(lab.home, writable=True)).failures == []


def test_cancelling_ends_the_counted_runs_and_starts_no_others(lab):
    names = [f"w{number}" for number in range(8)]
    diary = Diary(lab, **dict.fromkeys(names, 'metrics = ["instructions"]'))
    threads = threading.enumerate()

    with pytest.raises(Cancelled):
        diary.compare(cancelled=lambda: bool(diary.lines()))

    assert 0 < len(diary.lines()) < len(names) * 2
    assert {each.name for each in threading.enumerate() if each not in threads} <= {"locks", "exit"}
    assert list((lab.home / "scratch").iterdir()) == []
