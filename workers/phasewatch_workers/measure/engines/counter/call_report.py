"""The lines of a report that record calls. Numbers stand for functions within one process:

callee N I A B S NAME           a function's own instructions, allocations, bytes and system calls
bare N NAME                     its name without parameters, where that differs
file N SIZE PATH                its program, library or script, and its bytes of machine code
source N PATH                   the source file of a native function, where that is known
edge N M CALLS OUTER I A B S    N called M; the costs are those of the outer calls
node K PARENT N CALLS I A B S L a call of N in the tree, with L bytes live at the peak
released K TIME                 that call woke threads which had waited so long
in PATH                         the file of the code that follows
code N M START RUNS I LENGTHS   instructions of N, whose last one spent I in calling M
"""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from operator import add, itemgetter

from phasewatch.core.call_analysis.libraries import JAVAS_LIBRARY, is_javas, is_library
from phasewatch.core.call_analysis.trees import pruned
from phasewatch.core.calls.graph import CallGraph
from phasewatch.core.errors import MeasurementError
from phasewatch.core.profiles import Profile
from phasewatch.core.records import storable
from phasewatch_workers.measure.engines.interface import RecordedCalls, Stretch
from phasewatch_workers.measure.engines.report_files import damaged, parse_count, parse_counts

KINDS = frozenset({"callee", "bare", "file", "source", "edge", "node", "released", "in", "code"})
MAX_RECORDS = 2_000_000
_METRICS = ("instructions", "allocations", "allocated-bytes", "system-calls")
# Go's runtime has locks of its own, which are none of the compiler's doing.
_UNLOCKS = re.compile(
    r"(?!runtime\.).*(?:[uU]nlock|lock_wake|[mM]utex|[rR]w[lL]ock|[lL]ock_?[gG]uard)"
)
_LENGTHS = re.compile(r"[0-9a-f]{1,255}")


class CallReport:
    """Adds up all processes. Functions of one name are one function."""

    def __init__(self) -> None:
        self._functions: dict[str, int] = {}
        self._own: list[list[int]] = []
        self._edges: dict[tuple[int, int], list[int]] = {}
        # By the caller's entry and the function.
        self._entries: dict[tuple[int | None, int], int] = {}
        self._entry_costs: list[list[int]] = []
        self._at_peak: dict[int, int] = {}
        self._released = Counter[int]()
        self._code: defaultdict[str, list[Stretch]] = defaultdict(list)
        self._bare: dict[int, str] = {}
        self._files: dict[int, str] = {}
        self._sources: dict[int, str] = {}
        self._sizes: dict[int, int] = {}
        self._records = 0
        self._start_process()

    def _start_process(self) -> None:
        self._callees: dict[int, int] = {}
        self._nodes: dict[int, int] = {}
        self._live: dict[int, int] = {}
        self._path = ""

    def end_process(self) -> None:
        self._at_peak = max(self._at_peak, self._live, key=lambda live: sum(live.values()))
        self._start_process()

    def add(self, kind: str, rest: str) -> None:
        self._records += 1
        if self._records > MAX_RECORDS:
            raise MeasurementError(f"The processes left over {MAX_RECORDS:,} records of calls.")
        try:
            self._add(kind, rest)
        except (KeyError, ValueError) as error:
            raise damaged("a record of calls is not as the counter writes it") from error

    def _add(self, kind: str, rest: str) -> None:
        match kind:
            case "edge":
                caller, callee, *counts = parse_counts(rest, 8)
                key = self._callees[caller], self._callees[callee]
                known = self._edges.get(key)
                self._edges[key] = list(map(add, known, counts)) if known else counts
            case "node":
                self._add_node(*parse_counts(rest, 9))
            case "released":
                node, waited = parse_counts(rest, 2)
                self._released[self._nodes[node]] += waited
            case "callee":
                *fields, name = rest.split(" ", 5)
                number, *own = parse_counts(" ".join(fields), 5)
                function = self._functions.setdefault(storable(name), len(self._own))
                self._callees[number] = function
                _add_to(self._own, function, own)
                if is_javas(name[:200]):
                    self._files.setdefault(function, JAVAS_LIBRARY)
            case "bare":
                field, _, name = rest.partition(" ")
                self._bare[self._callees[parse_count(field)]] = storable(name)
            case "file":
                field, size, file = rest.split(" ", 2)
                function = self._callees[parse_count(field)]
                self._files[function], self._sizes[function] = storable(file), parse_count(size)
            case "source":
                field, _, source = rest.partition(" ")
                self._sources[self._callees[parse_count(field)]] = storable(source)
            case "in":
                self._path = storable(rest)
            case _:
                numbers, _, lengths = rest.rpartition(" ")
                function, called, start, runs, spent = parse_counts(numbers, 5)
                if not _LENGTHS.fullmatch(lengths):
                    raise ValueError(lengths)
                functions = self._callees[function], self._callees[called] if called else None
                self._code[self._path].append(Stretch(*functions, start, lengths, runs, spent))

    def _add_node(self, number: int, parent: int, callee: int, *counts: int) -> None:
        # The root stands beside the outermost calls, and is no caller of theirs.
        key = self._nodes[parent] if parent else None, self._callees[callee]
        entry = self._nodes[number] = self._entries.setdefault(key, len(self._entries))
        *costs, self._live[entry] = counts
        _add_to(self._entry_costs, entry, costs)

    def recorded(self, instructions: int, metrics: Sequence[str]) -> RecordedCalls | None:
        """With those of `metrics` that it has. None if no call could be followed."""
        for rows, column in ((self._own, 0), (self._entry_costs, 1)):
            if sum(row[column] for row in rows) != instructions:
                raise damaged("its calls do not add up to its total")
        if not self._edges:
            return None
        (names, bare), kept = self._names(), [each for each in _METRICS if each in metrics]

        def columns(rows: Sequence[Sequence[int]], first: int) -> dict[str, list[int]]:
            return {
                name: list(map(itemgetter(first + _METRICS.index(name)), rows)) for name in kept
            }

        tree = Profile.model_construct(
            names=[names[function] for _, function in self._entries],
            callers=[caller for caller, _ in self._entries],
            calls=[row[0] for row in self._entry_costs],
            costs=columns(self._entry_costs, 1),
        )
        counts = list(self._edges.values())
        graph = CallGraph.model_construct(
            names=names,
            bare=bare,
            files=[self._files.get(function, "") for function in range(len(names))],
            sources=[self._sources.get(function, "") for function in range(len(names))],
            sizes=[self._sizes.get(function, 0) for function in range(len(names))],
            own=columns(self._own, 0),
            callers=[caller for caller, _ in self._edges],
            callees=[callee for _, callee in self._edges],
            calls=[row[0] for row in counts],
            outer_calls=[row[1] for row in counts],
            costs=columns(counts, 2),
        )
        if "peak-heap" in metrics:
            self._add_peak(tree, graph)
        return RecordedCalls(pruned(tree), graph, dict(self._code), self._lock_waits(graph))

    def _lock_waits(self, graph: CallGraph) -> dict[str, int]:
        """A lock's holder is the innermost of the compiler's functions that is no lock itself."""
        entries, waits = list(self._entries), Counter[str]()
        # By entry: that function, and whether a lock is given up below it. Callers come first.
        holders: list[tuple[int | None, bool]] = []
        for caller, function in entries if self._released else ():
            holder, unlocks = (None, False) if caller is None else holders[caller]
            if _UNLOCKS.match(graph.bare[function][:200]):
                holders.append((holder, True))
            elif is_library(graph.bare[function], graph.files[function]):
                holders.append((holder, unlocks))
            else:
                holders.append((function, False))
        for entry, waited in self._released.items():
            holder, unlocks = holders[entry]
            if holder is not None and unlocks:
                waits[graph.names[holder]] += waited
        return dict(waits)

    def _names(self) -> tuple[list[str], list[str]]:
        """Full and bare. A script's function keeps its file only if its name is shared."""
        names = list(self._functions)
        bare = [self._bare.get(function, name) for function, name in enumerate(names)]
        uses = Counter(bare)
        for function, file in self._files.items():
            if names[function] != f"{file}:{bare[function]}":
                continue
            if uses[bare[function]] == 1:
                names[function] = bare[function]
            else:
                # Two packages often have a file of one name, but seldom in folders of one name.
                names[function] = f"{'/'.join(file.split('/')[-2:])}:{bare[function]}"
                bare[function] = f"*{names[function]}"
        return names, bare

    def _add_peak(self, tree: Profile, graph: CallGraph) -> None:
        """No function is twice on a path of the tree, so its sums are those of outer calls."""
        tree.costs["peak-heap"] = [self._at_peak.get(entry, 0) for entry in range(len(tree.names))]
        own, by_edge = [0] * len(graph.names), dict.fromkeys(self._edges, 0)
        functions = [function for _, function in self._entries]
        for entry, live in enumerate(tree.with_callees("peak-heap")):
            own[functions[entry]] += self._at_peak.get(entry, 0)
            caller = tree.callers[entry]
            if (edge := (0 if caller is None else functions[caller], functions[entry])) in by_edge:
                by_edge[edge] += live
        graph.own["peak-heap"], graph.costs["peak-heap"] = own, list(by_edge.values())


def _add_to(rows: list[list[int]], index: int, counts: list[int]) -> None:
    if index == len(rows):
        rows.append(counts)
    else:
        rows[index] = list(map(add, rows[index], counts))
