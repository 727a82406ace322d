"""How much of a change in the runtime's work counts.

When a collection comes, or whether a block can grow in place, depends on every byte before it. So
the runtime's work moves with any change, and counts only as far as such luck cannot explain it.
"""

from collections.abc import Mapping, Sequence
from statistics import fmean

from phasewatch.core.metrics import EXACT_THRESHOLD
from phasewatch.core.results import RUNTIME_PARTS, Measurement, RuntimePart, RuntimeWork

# By part, the share of its change that is put down to luck.
Luck = Mapping[RuntimePart, float]

# Besides its largest piece, so much of a part can come and go by luck. For the loader it is no
# luck, but the price of some more symbols.
_LOOSE_SHARE: Luck = {"collector": 0.2, "jit": 0.2, "loader": 0.5, "allocator": 0.2}
# The most instructions that an allocator usually needs for a call, and to copy or clear a byte.
_PRICES = {"allocator_calls": 300, "allocator_bytes": 1}
# Of the threshold. Less luck stays in, so that most changes are simply head minus base.
_NEGLIGIBLE = 0.1
# In instructions, for one that could move the peak by a MiB.
_SMALLEST_COLLECTION = 200_000


def without_luck(base: Measurement, head: Measurement) -> tuple[Measurement, Measurement]:
    """Both as if their runtimes had always had the base's luck. The base keeps its value."""
    if not (base.runtime and head.runtime):
        return base, head
    before, after = base.runtime_parts, head.runtime_parts
    if before is None or after is None:
        return base, head
    luck = luck_between(*(side.runtime_of_total or side.runtime for side in (base, head)))

    def offset(work: RuntimeWork) -> int:
        return round(sum(share * (getattr(work, p) - before[p]) for p, share in luck.items()))

    offsets = [list(map(offset, side.runtime)) for side in (base, head)]
    threshold = EXACT_THRESHOLD if base.threshold is None else base.threshold
    if max(map(abs, offsets[0] + offsets[1])) <= _NEGLIGIBLE * threshold * abs(base.value):
        return base, head
    lucky = {part: round(share * (after[part] - before[part])) for part, share in luck.items()}
    lucky = {part: count for part, count in lucky.items() if count}
    return _less(base, offsets[0], {}), _less(head, offsets[1], lucky)


def _less(side: Measurement, offsets: Sequence[int], luck: dict[RuntimePart, int]) -> Measurement:
    samples = tuple(count - offset for count, offset in zip(side.samples, offsets, strict=True))
    return side.model_copy(update={"samples": samples, "runtime": (), "luck": luck})


def luck_between(base: Sequence[RuntimeWork], head: Sequence[RuntimeWork]) -> Luck:
    """Of two totals, each with its runtime's work under each seed."""
    seeds = min(len(base), len(head))

    def means(field: str) -> list[float]:
        return [fmean([getattr(each, field) for each in side[:seeds]]) for side in (base, head)]

    luck: dict[RuntimePart, float] = {}
    for part in RUNTIME_PARTS:
        before, after = means(part)
        change = after - before
        largest = max(each.largest.get(part, 0) for each in (*base, *head))
        if abs(change) > largest + _LOOSE_SHARE[part] * max(min(before, after), 0):
            continue
        luck[part] = 1.0
        if part == "allocator" and change:
            # What the compiler has asked for in addition, or no longer asks for, is its doing.
            asked = (price * (new - old) for f, price in _PRICES.items() for old, new in [means(f)])
            luck[part] -= min(1, sum(max(0, each / change) for each in asked))
    return luck


def differ_by_a_collection(base: Sequence[RuntimeWork], head: Sequence[RuntimeWork]) -> bool:
    """Whether one side seems to have had a large collection that the other was spared."""
    if not (base and head and "collector" in luck_between(base, head)):
        return False
    largest = max(each.largest.get("collector", 0) for each in (base[0], head[0]))
    return abs(head[0].collector - base[0].collector) > max(largest / 3, _SMALLEST_COLLECTION)


def difference_of(whole: RuntimeWork, part: RuntimeWork) -> RuntimeWork:
    """For a derived workload, which has the luck of both."""
    counts = {name: getattr(whole, name) - count for name, count in part if name != "largest"}
    largest = {
        name: sum(each.largest.get(name, 0) for each in (whole, part))
        + round(_LOOSE_SHARE[name] * count)
        for name, count in part.parts.items()
    }
    return RuntimeWork(**counts, largest=largest)
