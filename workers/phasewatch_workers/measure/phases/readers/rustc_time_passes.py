"""rustc's -Z time-passes, as text or as JSON lines.

A pass is printed when it ends, after its children and without indentation. So the nesting comes
from a list of known children, checked against the times.
"""

import re
from dataclasses import replace
from decimal import Decimal

from phasewatch.core.notes.kinds import NoteKind
from phasewatch.frozen import frozen
from phasewatch.resources import table_beside
from phasewatch_workers.measure.phases.lines import NUMBER, Lines, squeezed
from phasewatch_workers.measure.phases.model import Names, PhaseOf, Timing, truncated
from phasewatch_workers.measure.phases.tally import ZERO, PhaseTally, TimeTable, plain

MARKER = re.compile(rf'time: ?(?:{NUMBER} ?; ?rss|\{{ ?"pass")')

_TEXT = re.compile(
    rf"time: ?(?P<time>{NUMBER}) ?; ?rss[^(]{{0,80}}MB(?: ?\([^)]{{1,30}}\))? (?P<name>.+)"
)
_JSON = re.compile(
    rf'time: ?\{{ ?"pass" ?: ?"(?P<name>[^"]{{1,500}}+)" ?, ?"time" ?: ?(?P<time>{NUMBER}) ?[,}}]'
)
_ON_OTHER_THREADS = "LLVM_"
_ROUNDING = {"text": Decimal("0.0005"), "json": ZERO}
# How many unknown passes in a row may lie between known children.
_MAX_STRANGERS = 64

_CHILDREN = table_beside(__file__)


def _descendants(name: str) -> set[str]:
    # Not only children: the text form omits short passes, and versions differ.
    children = _CHILDREN.get(name, ())
    return set(children).union(*map(_descendants, children))


_DESCENDANTS = {name: _descendants(name) for name in _CHILDREN}


@frozen
class _Pass:
    name: str
    inclusive: Decimal
    self_time: Decimal


def read(lines: Lines, fold: PhaseOf) -> Timing:
    tally, other_thread = PhaseTally(fold), TimeTable(Names())
    orphans: list[_Pass] = []  # ended passes whose parent has not ended yet
    total = rounding = ZERO
    style, is_open = "text", False
    for line in map(squeezed, lines):
        is_open |= bool(MARKER.search(line))
        if not (found := _JSON.search(line) or _TEXT.search(line)):
            continue
        style = "json" if found.re is _JSON else "text"
        name, time = found["name"], Decimal(found["time"])
        rounding += _ROUNDING[style]
        if name == "total":
            for orphan in orphans:
                tally.add(orphan.name, orphan.self_time, orphan.inclusive)
            total, orphans, is_open = total + time, [], False
        elif name.startswith(_ON_OTHER_THREADS):
            other_thread.add(name, inclusive=time)
        else:
            self_time = time
            for child in _take_children(orphans, name, time, _ROUNDING[style]):
                tally.add(child.name, child.self_time, child.inclusive, parent=name)
                self_time -= child.inclusive
            orphans.append(_Pass(name, time, self_time))
    if is_open:
        raise truncated('it does not end with the pass "total"')
    warnings = (NoteKind.PASSES_OVERLAP.note(),) if tally.total > total + rounding else ()
    details = {"unattributed": plain(total - tally.total), "other_thread": other_thread.as_json()}
    timing = Timing("rustc-time-passes", "s", plain(total), tally.phases(), warnings, style=style)
    return replace(timing, details=details)


def _take_children(
    orphans: list[_Pass], name: str, time: Decimal, rounding: Decimal
) -> list[_Pass]:
    """Remove the earliest known child that fits in `time`, and all that ended after it."""
    if (known := _DESCENDANTS.get(_without_argument(name))) is None:
        return []
    first, room = len(orphans), time + rounding
    for index in reversed(range(len(orphans))):
        room += rounding - orphans[index].inclusive
        if room < 0 or first - index > _MAX_STRANGERS:
            break
        if _without_argument(orphans[index].name) in known:
            first = index
    children = orphans[first:]
    del orphans[first:]
    return children


def _without_argument(name: str) -> str:
    return name.partition("(")[0]
