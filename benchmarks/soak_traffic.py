"""What people do on GitHub during a soak, and a record of it, which tells what is right."""

from collections.abc import Callable
from dataclasses import dataclass, field
from random import Random
from typing import Any

from demo.stand_in import PullRequest
from demo.stand_in.state import Comment
from tests.service.bot import Bot
from tests.service.history_tools import call, new_token, settle_history
from tests.service.projects import BASE_SIZE, Project, emitting, toy_config

COUNTED_WORKLOAD = """
[[workload]]
name = "loop"
run = "{src}/loop"
metrics = ["instructions"]
"""
WORKLOAD_OF = {"size": "emit", "instructions": "loop"}
_STEPS_A_PUSH = 0.25


@dataclass
class Landed:
    """A commit of the default branch."""

    sha: str
    size: int
    merged_by: PullRequest
    is_step: bool = False
    is_tip_of_push: bool = False


class Toy:
    """A repository whose compiler emits a known size and, if it is counted, loops in proportion."""

    def __init__(self, bot: Bot, name: str, *, is_counted: bool) -> None:
        self.metrics = ["size", "instructions"] if is_counted else ["size"]
        config = toy_config(more=COUNTED_WORKLOAD * is_counted)
        self.project = Project(bot, bot.folder / name, config, private=True)
        self.name, self._token = self.project.name, new_token(bot, self.project.name)
        self.landed: list[Landed] = []
        self._calm_counts: list[int] = []

    def calibrate(self) -> None:
        """Before any fault, two commits show what the loop costs, and what the rest does."""
        if "instructions" in self.metrics:
            self._calm_counts = [each["value"] for each in self.history("instructions")]

    def right_value(self, metric: str, size: int) -> int:
        if metric == "size":
            return size
        first, second = self._calm_counts
        return first + (second - first) * (size - BASE_SIZE) // BASE_SIZE

    def files(self, size: int, pause_s: float = 0) -> dict[str, str]:
        if "instructions" not in self.metrics:
            return emitting(size) | {"build.sh": f"sleep {pause_s:.2f}"}
        loop = f"int main(void) {{ for (volatile int n = {size * 50}; n; n--); }}\n"
        return emitting(size) | {"build.sh": "cc -O1 loop.c -o loop", "loop.c": loop}

    def push(self, sizes: list[int]) -> None:
        """A commit for each size. Each has a merged pull request, which a blame can go to."""
        github, repository = self.project.github, self.project.repository
        for size in sizes:
            files = self.files(size) | {"note": str(len(self.landed))}
            sha = self.project.git.commit(f"Emit {size}", files)
            # Unseen by the bot, so that no report has told of the step before.
            github.hook.held = []
            github.mark_merged(pull := github.open_pull_request(repository, sha), sha)
            github.hook.held = None
            is_step = bool(self.landed) and size != self.landed[-1].size
            self.landed.append(Landed(sha, size, pull, is_step))
        self.landed[-1].is_tip_of_push = True
        github.announce_push(repository, self.landed[-1].sha)

    def history(self, metric: str) -> list[dict[str, Any]]:
        return self.listed(f"history?workload={WORKLOAD_OF[metric]}&metric={metric}")

    def listed(self, path: str) -> list[dict[str, Any]]:
        answer = call(self.project.bot, "GET", f"/repos/{self.name}/{path}&limit=1000", self._token)
        assert answer.ok and "next" not in answer.links, answer.text
        return answer.json()["items"]


@dataclass
class Change:
    """A pull request that the bot is to measure."""

    toy: Toy
    pull: PullRequest
    base: Landed
    # By commit, what each of its pushes emits.
    sizes: dict[str, int]
    commands: list[Comment] = field(default_factory=list)
    # For each `/perf bisect`, the steps in its range.
    bisections: list[list[str]] = field(default_factory=list)
    was_closed: bool = False

    def has_said(self, command: str) -> bool:
        return any(each.body == command for each in self.commands)


class Traffic:
    def __init__(self, bot: Bot, counted: int, others: int) -> None:
        self.bot, self.github = bot, bot.github
        self.toys = [Toy(bot, f"toy-{n}", is_counted=n < counted) for n in range(counted + others)]
        self.changes: list[Change] = []
        for toy in self.toys:
            toy.push([BASE_SIZE])
            toy.push([2 * BASE_SIZE])
        settle_history(bot)
        for toy in self.toys:
            toy.calibrate()

    def act(self, rng: Random) -> None:
        """Does one thing, at random."""
        weights: dict[Callable[[Random], None], int] = {
            self.open: 12,
            self.push_to_pull_request: 10,
            self.push_to_default_branch: 12,
            self.close_or_reopen: 5,
            lambda rng: self.command(rng, "/perf"): 4,
            lambda rng: self.command(rng, "/perf status"): 4,
            lambda rng: self.command(rng, "/perf cancel"): 1,
            self.bisect: 2,
        }
        [action] = rng.choices(list(weights), list(weights.values()))
        (action if self.changes else self.open)(rng)

    def open(self, rng: Random) -> None:
        base = (toy := rng.choice(self.toys)).landed[-1]
        sha, size = _slower_commit(toy, base, rng)
        pull = self.github.open_pull_request(toy.project.repository, sha)
        self.changes.append(Change(toy, pull, base, {sha: size}))

    def push_to_pull_request(self, rng: Random) -> None:
        change = self._recent(rng)
        if change.pull.state != "open":
            self.github.set_open(change.pull, True)
        sha, change.sizes[sha] = _slower_commit(change.toy, change.base, rng)
        self.github.push_to(change.pull, sha)

    def push_to_default_branch(self, rng: Random) -> None:
        toy = rng.choice(self.toys)
        sizes = [toy.landed[-1].size] * rng.randint(1, 4)
        if rng.random() < _STEPS_A_PUSH:
            at, larger = rng.randrange(len(sizes)), round(sizes[0] * rng.uniform(1.05, 1.2))
            sizes[at:] = [larger] * (len(sizes) - at)
        toy.push(sizes)

    def close_or_reopen(self, rng: Random) -> None:
        closed = [each for each in self.changes[-12:] if each.pull.state != "open"]
        change = rng.choice(closed) if closed and rng.random() < 0.4 else self._recent(rng, among=2)
        change.was_closed = True
        self.github.set_open(change.pull, change.pull.state != "open")

    def command(self, rng: Random, text: str) -> None:
        change = self._recent(rng)
        change.commands.append(self.github.comment(change.pull, text))

    def bisect(self, rng: Random) -> None:
        change = self._recent(rng)
        good, *later = change.toy.landed[-rng.randint(2, 12) :]
        change.bisections.append([each.sha for each in later if each.is_step])
        text = f"/perf bisect {good.sha}..{later[-1].sha}"
        change.commands.append(self.github.comment(change.pull, text))

    def _recent(self, rng: Random, among: int = 6) -> Change:
        return rng.choice(self.changes[-among:])


def _slower_commit(toy: Toy, base: Landed, rng: Random) -> tuple[str, int]:
    size = round(base.size * rng.uniform(1.1, 3))
    return toy.project.change(size, toy.files(size, pause_s=rng.random()), start=base.sha), size
