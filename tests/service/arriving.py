"""A made-up history with known causes, fed commit by commit while somebody marks what is found."""

import random
from dataclasses import dataclass, field

from tests.service.feeding import Feed, row

WORKLOADS = ("lex", "parse", "check")
# Relative. A step in time is at least eight times this.
NOISE = 0.01
# Between two causes, so that each can be told from the next.
APART = 25


@dataclass
class Story:
    """What it checks after each commit: no finding or mark is lost, and none is doubled."""

    feed: Feed
    seed: int
    # By position, what got slower there.
    planted: dict = field(default_factory=dict)
    # By planted position, or "drift", the id under which it was first listed.
    ids: dict = field(default_factory=dict)
    marks: dict = field(default_factory=dict)
    ever_listed: set = field(default_factory=set)
    # Steps that the noise alone made for a while.
    false_alarms: set = field(default_factory=set)

    def __post_init__(self):
        self._random = random.Random(self.seed)
        self._levels = {(w, m): 1e9 for w in WORKLOADS for m in ("instructions", "wall")}

    def skip_to(self, position):
        while self.feed.last < position:
            self.feed.store(*self._next_rows())

    def run_to(self, position):
        while self.feed.last < position:
            self.feed.add(*self._next_rows())
            self._check(listed := self.feed.regressions())
            if listed and self._random.random() < 0.15:
                chosen, reason = self._random.choice(listed)["id"], f"Seen at {self.feed.last}"
                state = self._random.choice(["accepted", "noise", "fixed", "open"])
                self.feed.mark(f"findings/{chosen}", state, reason)
                self.marks.setdefault(chosen, []).append((state, reason))
        for id in self.ever_listed:
            kept = [(e["state"], e["reason"]) for e in self.feed.get(f"findings/{id}")["marks"]]
            assert set(self.marks.get(id, [])) <= set(kept)

    def _next_rows(self):
        position, chance = self.feed.last + 1, self._random
        if position - max(self.planted, default=0) > APART and chance.random() < 0.1:
            metrics = chance.choice([["instructions"], ["wall"], ["instructions", "wall"]])
            self.planted[position], factor = metrics, chance.uniform(1.08, 1.2)
            for workload in chance.sample(WORKLOADS, chance.randint(1, 3)):
                for metric in metrics:
                    self._levels[workload, metric] *= factor
        rows = [
            row(w, m, level * chance.gauss(1, NOISE) if m == "wall" else level)
            for (w, m), level in self._levels.items()
        ]
        return [*rows, row("creeps", "instructions", 1e9 * 1.0004**position)]

    def _check(self, listed):
        self.ever_listed |= {each["id"] for each in listed}
        by_cause = {}
        for each in listed:
            first, last = (self.feed.positions[each[end]] for end in ("before_sha", "last_sha"))
            causes = [at for at in self.planted if first < at <= last]
            causes = ["drift"] if each["shifts"][0]["series"]["workload"] == "creeps" else causes
            if not causes:
                assert each["change"] < 4 * NOISE, f"{each} is no cause's"
                self.false_alarms.add(each["id"])
            elif each["change"] > 4 * NOISE or causes == ["drift"]:
                assert by_cause.setdefault(causes[0], each) is each, f"{causes} is doubled"
                assert each["blamed"] == ("instructions" in self.planted.get(causes[0], ()))
        due = [at for at in self.planted if at + 5 < self.feed.last]
        for cause in {*due, *self.ids, *by_cause, *(["drift"] * (self.feed.last > 30))}:
            assert cause in by_cause, f"{cause} is lost at {self.feed.last}"
            found = by_cause[cause]
            assert self.ids.setdefault(cause, found["id"]) == found["id"]
            said = self.marks.get(found["id"], [("open", "")])[-1]
            has_doubled = cause == "drift" and "doubled" in found["reason"]
            assert has_doubled or (found["state"], found["reason"]) == said
