"""What templates/static/flame.js draws: the part of a call tree that is worth a page's weight."""

from collections.abc import Sequence
from typing import Any

from phasewatch.core.metrics import metric_named
from phasewatch.core.profiles import Profile
from phasewatch.report.labels import short_name
from phasewatch.report.text_safety import printable, shorten
from phasewatch.report.trees.aligned import aligned
from phasewatch.report.trees.merged import MergedTree, merge_trees

MAX_FRAMES = 5000
_MAX_NAME_LENGTH = 400
# The library lays frames out by recursion.
_MAX_DEPTH = 500


def flame_data(sides: Sequence[Profile], first_metric: str = "instructions") -> dict[str, Any]:
    """Columns with an entry for each frame. Costs include callees, also those left out."""
    tree = merge_trees(aligned(*sides) if len(sides) == 2 else sides)
    metrics = sorted(tree.own, key=lambda metric: metric != first_metric)
    costs = {m: tree.with_callees(m) for m in metrics if any(map(any, tree.own[m]))}
    kept = _weightiest(tree, list(costs.values()))
    place: dict[int | None, int | None] = {entry: number for number, entry in enumerate(kept)}
    names = {name: n for n, name in enumerate(dict.fromkeys(tree.names[each] for each in kept))}
    return {
        "names": [shorten(printable(name), _MAX_NAME_LENGTH) for name in names],
        # As the report's sentences have them, where a search for that would not find the name.
        "short_names": {
            number: shorten(printable(short), _MAX_NAME_LENGTH)
            for name, number in names.items()
            if (short := short_name(name)) not in name[: _MAX_NAME_LENGTH - 1]
        },
        "functions": [names[tree.names[entry]] for entry in kept],
        "callers": [place.get(tree.callers[entry]) for entry in kept],
        "calls": [[side[entry] for entry in kept] for side in tree.calls],
        "metrics": [
            {
                "name": metric,
                "unit": metric_named(metric).unit,
                "totals": [sum(side) for side in tree.own[metric]],
                "costs": [[side[entry] for entry in kept] for side in columns],
            }
            for metric, columns in costs.items()
        ],
        "left_out": len(tree.names) - len(kept),
    }


def _weightiest(tree: MergedTree, metrics: Sequence[Sequence[Sequence[int]]]) -> list[int]:
    """The entries that cost most or changed most in any metric, with all of their callers."""
    weights = [0.0] * len(tree.names)
    for sides in metrics:
        changes = [abs(head - base) for base, head in zip(sides[0], sides[-1], strict=True)]
        for column in (*sides, changes):
            if largest := max(column):
                weights = [max(w, v / largest) for w, v in zip(weights, column, strict=True)]
    for entry in reversed(range(len(weights))):
        if (caller := tree.callers[entry]) is not None:
            weights[caller] = max(weights[caller], weights[entry])
    depths: list[int] = []
    for caller in tree.callers:
        depths.append(0 if caller is None else depths[caller] + 1)
    # The sort is stable, so a caller stays ahead of a callee that weighs the same.
    shallow = (entry for entry, depth in enumerate(depths) if depth < _MAX_DEPTH)
    return sorted(sorted(shallow, key=lambda entry: -weights[entry])[:MAX_FRAMES])
