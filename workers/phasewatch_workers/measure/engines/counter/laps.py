"""Keeps only what a benchmark's harness has timed.

The tool cuts a process's report into laps, each from a `start` to its `end`, after such a line:

    stopwatch N        the Nth trigger has fired
    stopwatch ACTION   the program has asked for this itself
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, get_args

from phasewatch.core.config.harnesses import StopwatchAction, StopwatchRule
from phasewatch.core.errors import MeasurementError
from phasewatch_workers.measure.engines.counter import reach_report, schedule_report

NEVER_TIMED = (
    "The harness never timed an iteration. Check that the benchmark is not skipped, "
    "and that its program is not stripped of its symbols."
)
_TOO_MANY = "The benchmark stops and starts its timer over 10,000 times in one run."
# They are written once, whichever lap they are about.
_FACTS = {*reach_report.KINDS, "start", "exec", "end", "match", "own", "set", "uses", "unsized"}


class Trigger(NamedTuple):
    callee: str
    caller: str | None

    @property
    def options(self) -> list[str]:
        within = [f"--trigger-within={self.caller}"] if self.caller else []
        return [f"--trigger={self.callee}", *within]


def triggers_of(rules: Sequence[StopwatchRule]) -> list[Trigger]:
    return list(dict.fromkeys(trigger for rule in rules for trigger in _own_triggers(rule)))


def timed_only(
    processes: Mapping[str, Sequence[str]], rules: Sequence[StopwatchRule]
) -> dict[str, list[str]]:
    """By file name. A process that is started while the stopwatch runs counts whole."""
    laps = {name: _laps(lines) for name, lines in processes.items()}
    timed = {name: _timed(own, rules) for name, own in laps.items()}
    pending = [name for name, own in timed.items() if own]
    if not pending:
        raise MeasurementError(NEVER_TIMED)
    while pending:
        command = (parent := pending.pop()).rsplit(".", 2)[0]
        lines = (line for number in timed[parent] for line in laps[parent][number])
        for pid in (line.split()[-2] for line in lines if line.startswith("step fork ")):
            if timed.get(child := f"{command}.{pid}.counts") == set():
                timed[child] = set(range(len(laps[child])))
                pending.append(child)
    return {name: list(_kept(own, timed[name])) for name, own in laps.items()}


def _own_triggers(rule: StopwatchRule) -> list[Trigger]:
    calls = [rule.call] if isinstance(rule.call, str) else rule.call
    return [Trigger(call, rule.within) for call in calls]


def _laps(lines: Sequence[str]) -> list[list[str]]:
    laps: list[list[str]] = []
    for line in lines:
        if line == "start" or not laps:
            laps.append([])
        laps[-1].append(line)
    return laps


def _timed(laps: Sequence[Sequence[str]], rules: Sequence[StopwatchRule]) -> set[int]:
    so_far, kept, running = set[int](), None, 0
    for number, actions in enumerate(_actions(laps, rules)):
        so_far |= {number} if running else set()
        # A function of the harness may do its work through another one.
        for action in dict.fromkeys(actions):
            kept = set(so_far) if action == "keep" else kept
            so_far = set() if action in ("forget", "reset") else so_far
            steps = {"start": 1, "stop": -1, "reset": -running}
            running = max(0, running + steps.get(action, 0))
    return so_far if kept is None else kept


def _actions(laps: Sequence[Sequence[str]], rules: Sequence[StopwatchRule]) -> list[list[str]]:
    """Those at the end of each lap, in their order."""
    events = [
        [line.removeprefix("stopwatch ") for line in lap if line.startswith("stopwatch ")]
        for lap in laps
    ]
    if any("overflow" in own for own in events):
        raise MeasurementError(_TOO_MANY)
    numbers = {trigger: str(number) for number, trigger in enumerate(triggers_of(rules))}
    meanings = []
    for rule in rules:
        fires = {numbers[each] for each in _own_triggers(rule)}
        where = [number for number, own in enumerate(events) if fires.intersection(own)]
        chosen = where if rule.nth is None else where[rule.nth :][:1]
        meanings.append((rule.action, fires, set(chosen)))

    def actions_of(event: str, lap: int) -> list[str]:
        if event in get_args(StopwatchAction):
            return [event]
        return [action for action, fires, where in meanings if event in fires and lap in where]

    return [[a for event in own for a in actions_of(event, lap)] for lap, own in enumerate(events)]


def _kept(laps: Sequence[Sequence[str]], timed: set[int]) -> Iterator[str]:
    for number, lap in enumerate(laps):
        for line in lap:
            kind = line.partition(" ")[0]
            # Nothing tells who waited for whom between two laps.
            is_count = kind != "stopwatch" and kind not in schedule_report.KINDS
            if kind in _FACTS or (number in timed and is_count):
                yield line
