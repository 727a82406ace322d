"""Keeping a call tree small enough to store and to draw."""

from phasewatch.core.profiles import Profile

MAX_ENTRIES = 10_000


def pruned(tree: Profile, most: int = MAX_ENTRIES) -> Profile:
    """The calls with the largest share of any metric. The rest become their callers' own cost."""
    if len(tree.names) <= most:
        return tree
    shares = [0.0] * len(tree.names)
    for metric, own in tree.costs.items():
        total = sum(own) or 1
        shares = list(map(max, shares, (cost / total for cost in tree.with_callees(metric))))
    # A caller has at least its callee's share, and comes first among equals.
    kept = set(sorted(range(len(shares)), key=lambda entry: -shares[entry])[:most])
    kept.update(entry for entry, caller in enumerate(tree.callers) if caller is None)
    places = {entry: place for place, entry in enumerate(sorted(kept))}
    owners: list[int] = []
    for entry, caller in enumerate(tree.callers):
        owners.append(places[entry] if entry in places or caller is None else owners[caller])
    costs = {metric: [0] * len(places) for metric in tree.costs}
    for metric, own in tree.costs.items():
        for owner, cost in zip(owners, own, strict=True):
            costs[metric][owner] += cost
    callers = (tree.callers[entry] for entry in places)
    smaller = {
        "names": [tree.names[entry] for entry in places],
        "callers": [None if caller is None else places[caller] for caller in callers],
        "calls": [tree.calls[entry] for entry in places],
        "costs": costs,
    }
    return tree.model_copy(update=smaller)
