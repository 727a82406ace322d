"""Which commit a bisection measures next. The service and `phasewatch bisect` both ask here."""

from collections.abc import Collection, Sequence
from itertools import groupby

# With so many commits in one gap that give no number, the rest will hardly give one.
MAX_SKIPPED = 16


def next_commit(
    between: Sequence[str], skipped: Collection[str], postponed: Collection[str] = ()
) -> str | None:
    """Of the commits between two measured ones, in their order. None when the search is over.

    `skipped` were tried and gave no number. `postponed` get their turn after all the others.
    """
    failures = sum(sha in skipped for sha in between)
    if failures >= MAX_SKIPPED:
        return None
    for avoided in ({*skipped, *postponed}, {*skipped}):
        if left := [sha for sha in between if sha not in avoided]:
            # The next commit often mends a broken one. Two hint at a stretch, so go far from it.
            if failures > 1:
                runs = groupby(between, avoided.__contains__)
                left = max((list(own) for is_out, own in runs if not is_out), key=len)
            return left[len(left) // 2]
    return None
