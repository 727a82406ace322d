"""Choosing what to count on the sides that are built, while the others are not yet."""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import replace
from functools import partial

from phasewatch.core.errors import PhasewatchError
from phasewatch.core.records import grouped
from phasewatch_workers.measure.git.sources import Sources
from phasewatch_workers.measure.host.workbench import Workbench
from phasewatch_workers.measure.plan.cases import Case
from phasewatch_workers.measure.run.batch import CASES_PER_BATCH, JobSettings
from phasewatch_workers.measure.run.calls.discovery import Discovery, is_discoverable, workload_of
from phasewatch_workers.measure.run.count_pool import Counting, shares_a_folder
from phasewatch_workers.measure.run.head_start import HeadStart
from phasewatch_workers.measure.run.native_runs import NativeRuns, judges_times
from phasewatch_workers.measure.run.own_code import OwnCode
from phasewatch_workers.measure.run.runnable import Runnable, place
from phasewatch_workers.measure.sides import Side

# No native run has yet shown how long a case takes. One that needs longer is counted again.
_ASSUMED_NATIVE_S = 30


class EarlyCounts:
    """It asks for the runs that `Trials` will ask for, and records nothing."""

    def __init__(
        self,
        bench: Workbench,
        sources: Sources,
        sides: Sequence[Side],
        cases: Sequence[Case],
        settings: JobSettings,
        head_start: HeadStart,
    ) -> None:
        self._bench, self._sources, self._sides, self._settings = bench, sources, sides, settings
        # A judged time needs the machine alone, and so would have to wait for these runs.
        self._cases = () if any(map(judges_times, cases)) else cases[:CASES_PER_BATCH]
        self._head_start = head_start
        self._counting = Counting(
            Executor(),
            fresh=bench.cache.fresh,
            is_one_off=False,
            head_start=head_start,
            is_early=True,
        )
        self._seen: set[tuple[Side, str | None]] = set()
        self._discoveries: dict[tuple[str, str | None], Discovery] = {}

    def start(self) -> None:
        for side in self._sides:
            # Without the base, nobody would see the numbers.
            for name in side.builds.keys() & self._sides[0].builds.keys():
                if (side, name) not in self._seen:
                    self._seen.add((side, name))
                    self._head_start.plan(partial(self._count, side, self._placed(side, name)))

    def _placed(self, side: Side, build_name: str | None) -> list[Runnable]:
        built = side.builds[build_name]
        cases = [case for case in self._cases if case.variant.for_build.name == build_name]
        try:
            own_code = OwnCode(side.revision, built, self._sources)
            placed = [own_code.watched(place(self._bench, c, built, self._sources)) for c in cases]
        except PhasewatchError:
            return []
        return [each for each in placed if each.digest and not shares_a_folder(each)]

    def _count(self, side: Side, runnables: Sequence[Runnable]) -> None:
        settings = self._settings
        unnamed = grouped(filter(is_discoverable, runnables), workload_of)
        for workload, own in unnamed.items() if side is self._sides[0] else ():
            cases = [NativeRuns(each, {"wall": [_ASSUMED_NATIVE_S]}) for each in own]
            found = Discovery(side.revision, cases, settings.known_cuts, may_cut=settings.discovers)
            self._discoveries[workload] = found
            found.start(self._counting)
        engine = self._bench.machine.engine
        wants_trees = settings.call_trees and engine and engine.abilities.sees_functions
        for runnable in runnables:
            if discovery := self._discoveries.get(workload_of(runnable)):
                runnable = discovery.applied(runnable)
            runnable = replace(runnable, records_calls=bool(wants_trees))
            self._counting.start(runnable, side.name, _ASSUMED_NATIVE_S)
