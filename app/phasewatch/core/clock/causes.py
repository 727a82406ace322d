"""Why a time moved where the instructions did not."""

from collections.abc import Mapping

from phasewatch.core.calls.findings import ClockCause, FunctionShare

# Of the change in a time, for one cause to stand for it.
_MOST = 0.4
# Of the base's estimated cycles.
_LEAST_STALLS = 0.03
_FUNCTIONS_NAMED = 3
_SHARE_NAMED = 0.1

# The base's and the head's, by name.
_Pairs = Mapping[str, tuple[float, float]]


def cause_outside(metric: str, pairs: _Pairs) -> ClockCause | None:
    """`pairs` has both times, that in the `kernel`, and any counts. None: it is in the program."""
    change = {name: after - before for name, (before, after) in pairs.items()}
    moved = change[metric]
    if not moved:
        return None
    if change["cpu"] / moved < _MOST:
        waits = (max(0, wall - cpu) for wall, cpu in zip(pairs["wall"], pairs["cpu"], strict=True))
        return ClockCause.of("waiting", *waits)
    if change["kernel"] / change["cpu"] < _MOST:
        return None
    # A call and a fault each take a microsecond or so, and never a hundred.
    name = max(("system-calls", "page-faults"), key=lambda name: change.get(name, 0) / moved)
    if change.get(name, 0) / 10_000 / change["kernel"] < 1:
        return ClockCause.of("kernel", *pairs["kernel"])
    return ClockCause.of(name, *pairs[name])


def cause_in_misses(
    is_slower: bool, pairs: _Pairs, stalls: _Pairs, functions: Mapping[str, _Pairs]
) -> ClockCause:
    """`stalls` and `functions` are by the kind of miss, and in the cycles that those cost."""
    sign = 1 if is_slower else -1
    name = max(stalls, key=lambda name: sign * (stalls[name][1] - stalls[name][0]))
    whole = sign * (stalls[name][1] - stalls[name][0])
    if whole < _LEAST_STALLS * pairs["estimated-cycles"][0]:
        return ClockCause.of("instructions", 0, 0)
    moves = {each: sign * (after - before) for each, (before, after) in functions[name].items()}
    named = [
        FunctionShare(function=each, share=min(1, moves[each] / whole))
        for each in sorted(moves, key=lambda each: -moves[each])[:_FUNCTIONS_NAMED]
        if moves[each] > _SHARE_NAMED * whole
    ]
    return ClockCause.of(name, *pairs[name]).model_copy(update={"functions": named})
