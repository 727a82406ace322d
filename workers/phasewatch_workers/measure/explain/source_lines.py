"""Putting the head's costs and guilty calls on its lines of source."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from functools import cache, cached_property
from itertools import accumulate

from phasewatch.core.call_analysis.names import last_word
from phasewatch.core.calls.findings import GuiltyPath, TouchedLine
from phasewatch.core.calls.graph import CallGraph
from phasewatch.core.records import grouped
from phasewatch_workers.measure.engines.interface import RecordedCalls, Stretch
from phasewatch_workers.measure.explain.debug_info import Places, SourcePlace
from phasewatch_workers.measure.explain.source_diff import SourceDiff

# Reading them takes a second or two with LLVM.
_MAX_ADDRESSES = 60_000
_DIGITS = bytes.maketrans(b"0123456789abcdef", bytes(range(16)))


def addresses_to_read(base: CallGraph, head: RecordedCalls) -> dict[str, set[int]]:
    """The addresses to look up, by program. Edited and much changed functions go first."""
    sizes, before, after = (
        dict(zip(base.names, base.sizes, strict=True)),
        _costs(base),
        _costs(head.graph),
    )

    def interest(function: int) -> tuple[bool, int]:
        name = head.graph.names[function]
        change = abs(after[name] - before[name])
        return bool(change) and sizes.get(name) != head.graph.sizes[function], change

    code = [(program, each) for program, own in head.code.items() for each in own]
    by_function = grouped(code, lambda each: each[1].function)
    wanted: dict[str, set[int]] = defaultdict(set)
    for function in sorted(by_function, key=interest, reverse=True):
        if sum(map(len, wanted.values())) > _MAX_ADDRESSES:
            break
        for program, stretch in by_function[function]:
            wanted[program].update(addresses_of(stretch))
    return wanted


def addresses_in(side: RecordedCalls, functions: Collection[str]) -> dict[str, set[int]]:
    wanted: dict[str, set[int]] = defaultdict(set)
    for program, stretches in side.code.items():
        own = (each for each in stretches if side.graph.names[each.function] in functions)
        for stretch in own:
            if len(wanted[program]) < _MAX_ADDRESSES:
                wanted[program].update(addresses_of(stretch))
    return wanted


def _costs(graph: CallGraph) -> Counter[str]:
    costs: Counter[str] = Counter()
    for callee, cost in zip(graph.callees, graph.costs["instructions"], strict=True):
        costs[graph.names[callee]] += cost
    return costs


def addresses_of(stretch: Stretch) -> list[int]:
    lengths = stretch.lengths[:-1].encode().translate(_DIGITS)
    return list(accumulate(lengths, initial=stretch.start))


def without_repeats(side: RecordedCalls) -> RecordedCalls:
    """Each process of a workload lists the same code again."""
    return replace(side, code={program: _merged(own) for program, own in side.code.items()})


def _merged(stretches: Iterable[Stretch]) -> list[Stretch]:
    costs: dict[tuple[int, int | None, int, str], tuple[int, int]] = {}
    for function, called, start, lengths, runs, called_instructions in stretches:
        before = costs.get(code := (function, called, start, lengths), (0, 0))
        costs[code] = before[0] + runs, before[1] + called_instructions
    return [Stretch(*code, *cost) for code, cost in costs.items()]


class SourceLines:
    def __init__(self, head: RecordedCalls, places: Places, diff: SourceDiff) -> None:
        self._graph, self._diff, self.places = head.graph, diff, places
        # Of each edited line: its own instructions, the functions that hold it, and by the address
        # of each of its calls, the callee and the cost.
        self._own: Counter[SourcePlace] = Counter()
        self._holders: dict[SourcePlace, set[int]] = defaultdict(set)
        self._called: dict[SourcePlace, dict[tuple[str, int], tuple[int, int]]] = defaultdict(dict)
        self._touched: dict[str, Counter[SourcePlace]] = defaultdict(Counter)
        self._near: dict[str, SourcePlace] = {}
        self._calls: dict[tuple[str, str], Counter[SourcePlace]] = defaultdict(Counter)
        self._starts: dict[str, tuple[int, SourcePlace]] = {}
        self._edit_near = cache(diff.edit_near)
        self._is_touched = cache(lambda place: place.line in diff.touched_lines(place.file))
        for program, stretches in head.code.items() if places else ():
            for stretch in stretches:
                self._add(program, stretch, places)

    def _add(self, program: str, stretch: Stretch, places: Places) -> None:
        name, addresses = self._graph.names[stretch.function], addresses_of(stretch)
        before: Sequence[SourcePlace] = ()
        for address in addresses:
            is_call = address == addresses[-1] and stretch.called is not None
            if not (chain := places.get((program, address))):
                continue
            if chain != before:
                before, touched = chain, list(dict.fromkeys(filter(self._is_touched, chain)))
                self._note(name, address, chain)
            cost = stretch.runs + is_call * stretch.called_instructions
            for place in touched:
                self._own[place] += stretch.runs
                self._holders[place].add(stretch.function)
                self._touched[name][place] += cost
                if is_call and stretch.called is not None:
                    spent = self._called[place].get((program, address), (0, 0))[1]
                    spent += stretch.called_instructions
                    self._called[place][program, address] = stretch.called, spent
            if is_call and stretch.called is not None:
                self._calls[name, self._graph.names[stretch.called]][(touched or chain)[0]] += cost

    def _note(self, name: str, address: int, chain: Sequence[SourcePlace]) -> None:
        """For the first of the instructions that follow each other on one line."""
        for place in () if name in self._near else chain:
            if line := self._edit_near(*place):
                self._near.setdefault(name, SourcePlace(place.file, line))
        start = address, chain[-1]
        self._starts[name] = min(self._starts.get(name, start), start)

    @property
    def touched_functions(self) -> set[str]:
        return {*self._touched, *self._near}

    @property
    def edited_functions(self) -> dict[str, SourcePlace]:
        """Those in which an edited line ran, each with the dearest."""
        return {name: lines.most_common(1)[0][0] for name, lines in self._touched.items()}

    def has_lines(self, function: str) -> bool:
        return function in self._starts

    def edit_within(self, file: str, lines: range) -> int:
        """The dearest edited line, or else the first."""
        ran = [place for line in lines if (place := SourcePlace(file, line)) in self._costs]
        if ran:
            return max(ran, key=self._costs.__getitem__).line
        return self._diff.first_edit_within(file, lines) or lines.start

    @cached_property
    def _costs(self) -> Counter[SourcePlace]:
        """Calls that can come back to their line overlap each other and the rest of it. So only the
        largest counts, and such a line costs at least this much."""
        graph, costs = self._graph, Counter[SourcePlace]()
        callers = grouped(zip(graph.callees, graph.callers, strict=True), lambda edge: edge[0])
        above: dict[frozenset[int], set[int]] = {}
        for place, own in self._own.items():
            holders, calls = frozenset(self._holders[place]), self._called[place].values()
            if calls and holders not in above:
                above[holders], pending = set(holders), list(holders)
                while pending:
                    new = {caller for _, caller in callers.get(pending.pop(), ())} - above[holders]
                    above[holders] |= new
                    pending += new
            apart = own + sum(cost for callee, cost in calls if callee not in above[holders])
            costs[place] = max([apart, *(cost for _, cost in calls)])
        return costs

    def touched_lines(self, least_instructions: float) -> list[TouchedLine]:
        """The edited lines that cost at least so much, the dearest first."""
        graph, whole = self._graph, _costs(self._graph)
        total, found = sum(graph.own["instructions"]), []
        for place, cost in self._costs.items():
            # A call through a pointer is known only by its last callee, and may have come back.
            most = min(
                total, sum(whole[graph.names[each]] or total for each in self._holders[place])
            )
            found.append(
                TouchedLine(file=place.file, line=place.line, instructions=min(cost, most))
            )
        found.sort(key=lambda each: -each.instructions)
        return [each for each in found if each.instructions >= least_instructions]

    def placed(self, path: GuiltyPath) -> GuiltyPath:
        if path.edit or path.inlined_in:
            return path
        if place := self._place_of(path):
            return path.model_copy(update=place._asdict())
        graph = self._graph
        function = graph.names.index(path.changed) if path.changed in graph.names else None
        if path.file or function is None or graph.sizes[function]:
            return path
        script = self._diff.repository_path(graph.files[function])
        line = script and self._diff.definition_of(last_word(graph.bare[function]), script)
        return path.model_copy(update={"file": script, "line": line})

    def _place_of(self, path: GuiltyPath) -> SourcePlace | None:
        """The best of: an edited guilty call, another edit, the call, and the function's start."""
        name = path.changed
        callee = path.path[path.path.index(name) + 1 :][:1]
        calls = [place for place, _ in self._calls[name, "".join(callee)].most_common()]
        places = [
            *filter(self._is_touched, calls),
            *(place for place, _ in self._touched.get(name, Counter()).most_common(1)),
            self._near.get(name),
            *calls,
            self._starts[name][1] if name in self._starts else None,
        ]
        return next(filter(None, places), None)
