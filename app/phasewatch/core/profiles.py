"""Which functions' own instruction counts changed."""

import re
from collections.abc import Mapping

from phasewatch.core.results import Record, Text

# Innermost parentheses that follow a name, unlike those of "(anonymous namespace)".
_PARAMETERS = re.compile(r"(?<=[^\s:(,<])\([^()]*\)")
_MAX_NESTING = 8


class FunctionChange(Record):
    """A function's own instructions. It did not run on a side that has None."""

    name: Text
    base: int | None
    head: int | None

    @property
    def difference(self) -> int:
        return (self.head or 0) - (self.base or 0)


def function_changes(
    base: Mapping[str, int], head: Mapping[str, int], limit: int | None = None
) -> list[FunctionChange]:
    """The largest change first. Empty unless both sides have their functions counted."""
    if not base or not head:
        return []
    # A function whose signature changed is one function, not a removed and a new one.
    removed, added = (
        {name: without_parameters(name) for name in one if name not in other}
        for one, other in ((base, head), (head, base))
    )
    on_both = set(removed.values()) & set(added.values())
    renamed = {name: short for name, short in (removed | added).items() if short in on_both}
    before, after = dict(base), dict(head)
    for counts in (before, after):
        for name in renamed.keys() & counts.keys():
            count = counts.pop(name)
            counts[renamed[name]] = counts.get(renamed[name], 0) + count
    changed = {name for name, _ in before.items() ^ after.items()}
    ranked = sorted(
        changed, key=lambda name: (-abs(after.get(name, 0) - before.get(name, 0)), name)
    )
    return [
        FunctionChange(name=name, base=before.get(name), head=after.get(name))
        for name in ranked[:limit]
    ]


def without_parameters(name: str) -> str:
    for _ in range(_MAX_NESTING):
        name, removed = _PARAMETERS.subn("", name)
        if not removed:
            break
    return name
