"""Which blow-ups a head has brought, and which it has mended."""

from collections.abc import Iterable, Mapping, Sequence

from phasewatch.core.calls.growth import CLEAR_RISE, Growth
from phasewatch.core.growth.culprits import worst_first
from phasewatch.core.profiles import without_parameters
from phasewatch.core.verdicts import Verdict

# A blow-up that only moved to other functions costs at most so many times as much there.
_MOVED = 2
# One that did not matter before is new once it costs so many times as much.
_GROWN = 3

_Functions = Mapping[tuple[str, str], Growth]


def highest_exponent(functions: Iterable[Growth]) -> float:
    """The metric `growth`. Below 1 it would only tell how much of the run is start-up."""
    return max([1.0, *(each.exponent for each in functions if each.matters)])


def growth_changes(base: Sequence[Growth], head: Sequence[Growth]) -> list[Growth]:
    """Each side's functions have their exponents in `head`."""
    before, after = (
        {(without_parameters(each.function), each.metric): each for each in reversed(side)}
        for side in (base, head)
    )
    new, gone = _only_in(after, before), _only_in(before, after)
    changes = []
    for key, known in {**before, **after}.items():
        old, now = before.get(key), after.get(key)
        change = {"base": old and old.head, "head": now and now.head}
        if key in new and (former := _moved_from(known, new, gone)):
            changes.append(known.model_copy(update=change | {"base": former.head}))
        elif key in new:
            changes.append(known.model_copy(update=change | {"verdict": "regressed"}))
        elif old and key in gone and not _moved_from(old, gone, new):
            # The base's line means nothing in the head's source.
            mended = now or Growth(function=old.function, metric=old.metric)
            changes.append(mended.model_copy(update=change | {"verdict": "improved"}))
        elif now and now.matters:
            changes.append(now.model_copy(update=change))
    return sorted(changes, key=worst_first)


def verdict_on(changes: Iterable[Growth]) -> Verdict:
    """By function, since the highest exponent does not rise with a second quadratic."""
    said = {each.verdict for each in changes}
    return next((each for each in Verdict if each in said), Verdict.UNCHANGED)


def _only_in(side: _Functions, other: _Functions) -> _Functions:
    def is_in_other(key: tuple[str, str], growth: Growth) -> bool:
        twin = other.get(key)
        if twin is None or growth.exponent - twin.exponent > CLEAR_RISE:
            return False
        return twin.matters or _GROWN * twin.cost >= growth.cost

    return {key: each for key, each in side.items() if each.blows_up and not is_in_other(key, each)}


def _moved_from(growth: Growth, side: _Functions, other: _Functions) -> Growth | None:
    """A function may have been renamed, inlined or split."""

    def alike(functions: _Functions) -> list[Growth]:
        least = growth.exponent - CLEAR_RISE
        return [e for e in functions.values() if e.metric == growth.metric and e.exponent >= least]

    here, there = (sum(each.cost for each in alike(functions)) for functions in (side, other))
    return max(alike(other), key=lambda each: each.cost) if here <= _MOVED * there else None
