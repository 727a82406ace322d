"""Confirms what moved under a shared PGO profile, with the profile that the head would really get.

The base's profile knows nothing of a renamed or edited function, which is then optimised as if it
never ran. Only the cases that moved are measured again, so the others get no noise from training.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Self

from phasewatch.core.comparison import compare
from phasewatch.core.config.variants import Combination
from phasewatch.core.notes.kinds import NoteKind
from phasewatch.core.results import Measurement, RevisionResult, Unmeasured, WorkloadDetails
from phasewatch.frozen import frozen
from phasewatch_workers.measure.build.all_sides import build_sides, measure_builds
from phasewatch_workers.measure.build.builder import Builder
from phasewatch_workers.measure.plan import Plan
from phasewatch_workers.measure.run.flow import run_cases
from phasewatch_workers.measure.run.job import JobContext
from phasewatch_workers.measure.run.scheduler import Scheduler
from phasewatch_workers.measure.sides import Entry, SideBuild

# A workload, or None for the compiler's size, and a variant.
_Place = tuple[str | None, str | None]


@frozen
class Confirmation:
    # With the cases to measure again.
    plan: Plan
    variants: Sequence[Combination]
    places: set[_Place]

    @classmethod
    def called_for(
        cls, plan: Plan, builder: Builder, results: Sequence[RevisionResult]
    ) -> Self | None:
        shared = [each for each in plan.builds if builder.shares_training(each)]
        base, *heads = results
        rows = (row for head in heads if shared for row in compare(base, head).moved)
        # A build's time is not taken again.
        moved = {
            (row.workload, row.variant) for row in rows if row.workload or row.metric == "size"
        }
        # A derived workload stays the difference of its sources.
        families = plan.families | {
            each.name: plan.families[each.workload] for each in plan.derived
        }
        cases = [
            case
            for case in plan.cases
            if case.variant.for_build in shared
            if any(
                variant == case.variant.name and case.name in families.get(name or "", [name])
                for name, variant in moved
            )
        ]
        built = [case.variant.for_build for case in cases]
        variants = [each for each in shared if each in built or (None, each.name) in moved]
        places: set[_Place] = {(case.name, case.variant.name) for case in cases}
        places |= {(d.name, v) for d in plan.derived for name, v in places if name == d.workload}
        places |= {(None, each.name) for each in variants}
        return cls(replace(plan, cases=cases), variants, places) if variants else None

    def measure(
        self, job: JobContext, builder: Builder, scheduler: Scheduler, earlier: Sequence[SideBuild]
    ) -> Iterator[Entry]:
        job, heads = replace(job, plan=self.plan), job.sides[1:]
        job.bench.tracker.log("Something moved, so the head now gets a PGO profile of its own")
        job.bench.tracker.expect(len(self.variants) * len(heads) + len(self.plan.cases))
        builder.train_each_side()
        builds = [each for each in earlier if each.side.is_base and each.variant in self.variants]
        builds += build_sides(job.bench, builder, heads, self.variants)
        yield from ((each.side, each.failure) for each in builds if each.failure)
        yield from measure_builds(job.bench, builder, builds)
        yield from run_cases(job, scheduler, builds)

    def merged(
        self, first: Sequence[RevisionResult], second: Sequence[RevisionResult]
    ) -> list[RevisionResult]:
        """Where a side failed the second time, the first numbers stand beside that failure."""
        measured = [{_place(each) for each in side.measurements} for side in second]
        places = self.places.intersection(*measured)
        note = [NoteKind.OWN_TRAINING.note()] * bool(places)

        def joined(old: RevisionResult, new: RevisionResult) -> RevisionResult:
            update: dict[str, object] = {
                "failures": [*old.failures, *(f for f in new.failures if f not in old.failures)],
                "notes": [*dict.fromkeys([*old.notes, *new.notes, *note * (old is not first[0])])],
            }
            for name in ("measurements", "details", "unmeasured"):
                fresh = [each for each in getattr(new, name) if _place(each) in places]
                update[name] = _swapped(getattr(old, name), fresh, places)
            return old.model_copy(update=update)

        return [joined(*pair) for pair in zip(first, second, strict=True)]


_Item = Measurement | WorkloadDetails | Unmeasured


def _place(item: _Item) -> _Place | None:
    is_build_time = isinstance(item, Measurement) and not item.workload and item.metric != "size"
    return None if is_build_time else (item.workload, item.variant)


def _swapped(old: Sequence[_Item], new: Sequence[_Item], places: set[_Place]) -> list[_Item]:
    """The new items stand where the old ones did, so that a report keeps its order."""
    order = {place: rank for rank, place in enumerate(dict.fromkeys(map(_place, [*old, *new])))}
    items = [*(each for each in old if _place(each) not in places), *new]
    return sorted(items, key=lambda each: order[_place(each)])
