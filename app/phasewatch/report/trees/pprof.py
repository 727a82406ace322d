"""Call trees in pprof's format: a gzipped `Profile` message of pprof's profile.proto."""

import gzip
from collections.abc import Iterable, Iterator, Sequence

from phasewatch.core.metrics import metric_named
from phasewatch.core.results import RevisionResult
from phasewatch.report.text_safety import printable
from phasewatch.report.trees.merged import MergedTree, case_title, merge_trees, profiles_by_case

# The fields of `Profile`. Those of the messages in it are named where they are written.
_SAMPLE_TYPE, _SAMPLE, _MAPPING, _LOCATION, _FUNCTION, _STRING, _DEFAULT_TYPE = 1, 2, 3, 4, 5, 6, 14


def pprof_bytes(results: Sequence[RevisionResult]) -> bytes:
    trees = {case: merge_trees(sides) for case, sides in profiles_by_case(results).items()}
    metrics = list(dict.fromkeys(metric for tree in trees.values() for metric in tree.own))
    strings = {"": 0}

    def string(text: str) -> int:
        return strings.setdefault(text, len(strings))

    fields = []
    for metric in metrics:
        for ending in _endings(len(results)):
            # Its type, and its unit.
            named = _number(1, string(metric + ending))
            fields.append(
                _nested(_SAMPLE_TYPE, named, _number(2, string(metric_named(metric).unit)))
            )
    names = dict.fromkeys(name for tree in trees.values() for name in tree.names)
    ids = {name: number for number, name in enumerate(names, start=1)}
    for case, tree in trees.items():
        label = _nested(3, _number(1, string("workload")), _number(2, string(case_title(case))))
        stacks: list[bytes] = []
        for entry, values in enumerate(_values(tree, metrics)):
            caller = tree.callers[entry]
            outer = b"" if caller is None else stacks[caller]
            stacks.append(_varint(ids[tree.names[entry]]) + outer)
            if any(values):
                # Its locations from the inside out, its values, and its label.
                parts = _nested(1, stacks[entry]), _nested(2, *map(_varint, values)), label
                fields.append(_nested(_SAMPLE, *parts))
    # Its id, and `has_functions`, without which pprof looks for a binary to read names from.
    fields.append(_nested(_MAPPING, _number(1, 1), _number(7, 1)))
    for name, number in ids.items():
        # A location has its id, its mapping and a line of its function, which has an id and a name.
        own_id = _number(1, number)
        fields.append(_nested(_LOCATION, own_id, _number(2, 1), _nested(4, own_id)))
        fields.append(_nested(_FUNCTION, own_id, _number(2, string(printable(name)))))
    fields.append(_number(_DEFAULT_TYPE, string("instructions")))
    fields += (_nested(_STRING, printable(text).encode()) for text in strings)
    return gzip.compress(b"".join(fields), compresslevel=6, mtime=0)


def _endings(revisions: int) -> list[str]:
    """What follows a metric's name in the name of each of its sample types."""
    between = [f"_head{number}" for number in range(1, revisions - 1)]
    return [""] if revisions == 1 else ["_base", *between, "", "_change"]


def _values(tree: MergedTree, metrics: Iterable[str]) -> Iterator[tuple[int, ...]]:
    columns = []
    for metric in metrics:
        sides = tree.own.get(metric) or [[0] * len(tree.names) for _ in tree.calls]
        columns += sides
        if len(sides) > 1:
            columns.append([head - base for base, head in zip(sides[0], sides[-1], strict=True)])
    return zip(*columns, strict=True)


def _varint(value: int) -> bytes:
    value %= 1 << 64
    encoded = bytearray()
    while value > 0x7F:
        encoded.append(value & 0x7F | 0x80)
        value >>= 7
    return bytes([*encoded, value])


def _number(field: int, value: int) -> bytes:
    return _varint(field << 3) + _varint(value)


def _nested(field: int, *parts: bytes) -> bytes:
    content = b"".join(parts)
    return _varint(field << 3 | 2) + _varint(len(content)) + content
