"""Counting again with more seeds, until each verdict is earned or the budget is spent."""

import time
from collections.abc import Iterable, Mapping, Sequence

from phasewatch.core.config.tables import Derived
from phasewatch.core.errors import MeasurementError
from phasewatch.core.records import grouped
from phasewatch.core.results import Measurement
from phasewatch.core.seeds import is_beyond, next_seed_count
from phasewatch.core.verdicts import needs_another_seed
from phasewatch_workers.measure.run.count_pool import Counting
from phasewatch_workers.measure.run.draws import Draws
from phasewatch_workers.measure.run.noise_memory import NoiseMemory
from phasewatch_workers.measure.sides import Side, derive

# For a batch of cases. The second seed is taken whatever it costs.
_BUDGET_S = 600
# With no other side to hold it against, nothing says when a commit has enough.
_SEEDS_FOR_HISTORY = 8


class Sampler:
    def __init__(
        self,
        sides: Sequence[Side],
        derived: Sequence[Derived],
        memory: NoiseMemory,
        *,
        is_history: bool,
        confirms_first_count: bool,
    ) -> None:
        self._sides, self._derived, self._memory = sides, derived, memory
        self._is_history, self._confirms_first_count = is_history, confirms_first_count
        # The sources of a derived workload are subtracted seed by seed, so they go together.
        self._family: dict[str, frozenset[str]] = {}
        for rule in derived:
            names = rule.workload, rule.minus
            family = frozenset(each for name in names for each in self._family.get(name, [name]))
            self._family |= dict.fromkeys(family, family)

    def is_a_source(self, case_name: str) -> bool:
        return case_name in self._family

    def settle(self, everything: Sequence[Draws], counting: Counting) -> None:
        if len(self._sides) == 1 and not self._is_history:
            return
        for draws in everything:
            draws.known_noise = self._memory.noise(draws.runnable, draws.totals())
        groups = list(grouped(everything, self._group_of).values())
        deadline = time.monotonic() + _BUDGET_S
        while groups:
            has_time = time.monotonic() < deadline
            wanted = {k: n for group in groups for k, n in self._wanted(group, has_time).items()}
            _draw(wanted, counting)
            groups = [group for group in groups if any(each in wanted for each in group)]
        for draws in everything:
            if draws.seeds > 1:
                self._memory.keep_noise(
                    draws.runnable, draws.totals(), draws.side is self._sides[0]
                )
            if self._is_history:
                self._memory.keep_counts(draws.runnable, draws.totals())

    def _group_of(self, draws: Draws) -> object:
        case = draws.runnable.case
        return self._family.get(case.name, case.name), case.variant.name, draws.runnable.subject

    def _wanted(self, group: Sequence[Draws], has_time: bool) -> dict[Draws, int]:
        """Those that need more seeds, with how many each is to have."""
        by_side = grouped((each for each in group if not each.error), lambda each: each.side)
        if not (base := by_side.pop(self._sides[0], [])):
            return {}
        seeds = max(each.seeds for each in base)
        more = next_seed_count(seeds) if has_time or seeds == 1 else None
        before = {each.key: each for each in self._totals(base)}
        is_noisy = any(map(is_noisy_total, before.values()))
        if self._is_history:
            is_wanted = is_noisy or (seeds == 1 and any(map(self._is_news, base)))
            is_wanted = is_wanted and seeds < _SEEDS_FOR_HISTORY
            return dict.fromkeys(base, more) if more and is_wanted else {}
        # A noisy count is shown as a mean, which compares only with one over the same seeds.
        behind = [each for each in group if each.seeds < seeds and not each.error]
        if is_noisy and behind:
            return dict.fromkeys(behind, seeds)
        unsettled = [
            draws
            for head in by_side.values()
            if any(
                needs_another_seed(before[total.key], total)
                for total in self._totals(head)
                if total.key in before
            )
            for draws in head
        ]
        return dict.fromkeys([*base, *unsettled], more) if more and unsettled else {}

    def _totals(self, of_one_side: Iterable[Draws]) -> list[Measurement]:
        totals = [total for draws in of_one_side for total in draws.totals()]
        return [*totals, *derive(self._derived, totals)]

    def _is_news(self, draws: Draws) -> bool:
        """Whether history could take this count for a step."""
        last = self._memory.last_counts(draws.runnable)
        if not last:
            return self._confirms_first_count or bool(draws.counts.chances)
        return any(
            # A derived workload may move with less than its sources' thresholds.
            total.value != before
            if self.is_a_source(draws.runnable.case.name) or (total.chances and total.noise is None)
            else abs(total.value - before) > total.threshold * abs(before)
            for total in draws.totals()
            if total.threshold is not None and (before := last.get(total.metric)) is not None
        )


def is_noisy_total(each: Measurement) -> bool:
    is_judged = each.phase is None and each.threshold is not None
    return is_judged and is_beyond(each.noise, each.threshold)


def _draw(wanted: Mapping[Draws, int], counting: Counting) -> None:
    started = [
        (draws, counting.again(draws.with_seed(seed), draws.side.name, draws.native_s))
        for draws, last in wanted.items()
        for seed in range(draws.seeds + 1, last + 1)
    ]
    for draws, future in started:
        try:
            counts = future.result()[0].counts
        except MeasurementError as error:
            draws.error = draws.error or error
        if not draws.error:
            draws.add(counts)
