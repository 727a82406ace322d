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
from collections.abc import Iterable, Sequence
from itertools import compress

from phasewatch.core.call_analysis.libraries import JAVAS_LIBRARY, is_javas, is_library
from phasewatch.core.call_analysis.trees import pruned
from phasewatch.core.calls.graph import CallGraph
from phasewatch.core.errors import MeasurementError
from phasewatch.core.profiles import Profile
from phasewatch.core.records import all_storable, storable
from phasewatch_workers.measure.engines.interface import RecordedCalls, Stretch
from phasewatch_workers.measure.engines.report_files import (
    damaged,
    parse_columns,
    parse_named_columns,
)

KINDS = frozenset({"callee", "bare", "file", "source", "edge", "node", "released", "in", "code"})
MAX_RECORDS = 2_000_000
_METRICS = ("instructions", "allocations", "allocated-bytes", "system-calls")
# Go's runtime has locks of its own, which are none of the compiler's doing.
_UNLOCKS = re.compile(
    r"(?!runtime\.).*(?:[uU]nlock|lock_wake|[mM]utex|[rR]w[lL]ock|[lL]ock_?[gG]uard)"
)
_LENGTHS = re.compile(r"[0-9a-f]{1,255}")


class _Sums:
    """Columns of counts, to which each process adds its own."""

    def __init__(self, *names: str) -> None:
        self.columns: dict[str, list[int]] = {name: [] for name in names}

    def add(self, rows: Sequence[int], columns: Iterable[Sequence[int]]) -> None:
        length = max(rows, default=-1) + 1
        for sums, counts in zip(self.columns.values(), columns, strict=True):
            sums += [0] * (length - len(sums))
            for row, count in zip(compress(rows, counts), filter(None, counts), strict=True):
                sums[row] += count

    def of(self, metrics: Sequence[str]) -> dict[str, list[int]]:
        return {name: self.columns[name] for name in _METRICS if name in metrics}


class CallReport:
    """Adds up all processes. Functions of one name are one function."""

    def __init__(self) -> None:
        self._functions: dict[str, int] = {}
        self._own = _Sums(*_METRICS)
        self._edges: dict[tuple[int, int], int] = {}
        self._edge_sums = _Sums("calls", "outer-calls", *_METRICS)
        # By the caller's entry and the function.
        self._entries: dict[tuple[int | None, int], int] = {}
        self._entry_sums = _Sums("calls", *_METRICS)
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
        # It has many thousand lines, so those of each kind are read together at its end.
        self._lines = defaultdict[str, list[str]](list)
        self._code_lines = {"": self._lines["code"]}

    def add(self, kind: str, rest: str) -> None:
        self._records += 1
        if self._records > MAX_RECORDS:
            raise MeasurementError(f"The processes left over {MAX_RECORDS:,} records of calls.")
        if kind == "in":
            self._lines["code"] = self._code_lines.setdefault(storable(rest), [])
        else:
            self._lines[kind].append(rest)

    def end_process(self) -> None:
        if not any([*self._lines.values(), *self._code_lines.values()]):
            return
        try:
            functions = self._add_functions()
            self._add_edges(functions)
            self._add_nodes(functions)
            self._add_code(functions)
        except (KeyError, ValueError) as error:
            raise damaged("a record of calls is not as the counter writes it") from error
        self._start_process()

    def _add_functions(self) -> dict[int, int]:
        """Which function each number stands for in this process."""
        (numbers, *own), names = parse_named_columns(self._lines["callee"], 5)
        known = self._functions
        rows = [known.setdefault(name, len(known)) for name in all_storable(names)]
        functions = dict(zip(numbers, rows, strict=True))
        self._own.add(rows, own)
        for row, name in zip(rows, names, strict=True):
            if is_javas(name[:200]):
                self._files.setdefault(row, JAVAS_LIBRARY)
        for kind, found in (("bare", self._bare), ("source", self._sources)):
            [numbers], texts = parse_named_columns(self._lines[kind], 1)
            found.update(zip(map(functions.__getitem__, numbers), all_storable(texts), strict=True))
        (numbers, sizes), files = parse_named_columns(self._lines["file"], 2)
        rows = [functions[number] for number in numbers]
        self._files.update(zip(rows, map(storable, files), strict=True))
        self._sizes.update(zip(rows, sizes, strict=True))
        return functions

    def _add_edges(self, functions: dict[int, int]) -> None:
        callers, callees, *counts = parse_columns(self._lines["edge"], 8)
        edges = zip(*(map(functions.__getitem__, each) for each in (callers, callees)), strict=True)
        known = self._edges
        self._edge_sums.add([known.setdefault(edge, len(known)) for edge in edges], counts)

    def _add_nodes(self, functions: dict[int, int]) -> None:
        numbers, parents, callees, *counts, live = parse_columns(self._lines["node"], 9)
        entries: dict[int, int] = {}
        for number, parent, callee in zip(numbers, parents, callees, strict=True):
            # The root stands beside the outermost calls, and is no caller of theirs.
            key = entries[parent] if parent else None, functions[callee]
            entries[number] = self._entries.setdefault(key, len(self._entries))
        self._entry_sums.add(list(entries.values()), counts)
        if sum(live) > sum(self._at_peak.values()):
            self._at_peak = dict(zip(entries.values(), live, strict=True))
        for number, waited in zip(*parse_columns(self._lines["released"], 2), strict=True):
            self._released[entries[number]] += waited

    def _add_code(self, functions: dict[int, int]) -> None:
        for path, lines in self._code_lines.items():
            columns, all_lengths = parse_named_columns(lines, 5)
            rows = zip(zip(*columns, strict=True), all_lengths, strict=True)
            for (function, called, start, runs, spent), lengths in rows:
                if not _LENGTHS.fullmatch(lengths):
                    raise ValueError(lengths)
                ends = functions[function], functions[called] if called else None
                self._code[path].append(Stretch(*ends, start, lengths, runs, spent))

    def recorded(self, instructions: int, metrics: Sequence[str]) -> RecordedCalls | None:
        """With those of `metrics` that it has. None if no call could be followed."""
        for sums in (self._own, self._entry_sums):
            if sum(sums.columns["instructions"]) != instructions:
                raise damaged("its calls do not add up to its total")
        if not self._edges:
            return None
        names, bare = self._names()
        tree = Profile.model_construct(
            names=[names[function] for _, function in self._entries],
            callers=[caller for caller, _ in self._entries],
            calls=self._entry_sums.columns["calls"],
            costs=self._entry_sums.of(metrics),
        )
        graph = CallGraph.model_construct(
            names=names,
            bare=bare,
            files=[self._files.get(function, "") for function in range(len(names))],
            sources=[self._sources.get(function, "") for function in range(len(names))],
            sizes=[self._sizes.get(function, 0) for function in range(len(names))],
            own=self._own.of(metrics),
            callers=[caller for caller, _ in self._edges],
            callees=[callee for _, callee in self._edges],
            calls=self._edge_sums.columns["calls"],
            outer_calls=self._edge_sums.columns["outer-calls"],
            costs=self._edge_sums.of(metrics),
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
